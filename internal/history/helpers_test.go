package history

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newStore returns an empty one, for a project that has some files. Each holds its own name.
func newStore(t *testing.T, files ...string) *store.Store {
	base := fsx.Physical(t.TempDir())
	t.Setenv("HOME", base+"/home")
	t.Setenv(state.DirVar, base+"/state")
	project := base + "/home/app"
	must(t, os.MkdirAll(project, 0o755))
	for _, name := range files {
		must(t, os.MkdirAll(filepath.Dir(project+"/"+name), 0o755))
		must(t, os.WriteFile(project+"/"+name, []byte(name), 0o644))
	}
	user := places.User{Home: base + "/home", StateDir: base + "/state"}
	origin := state.Origin{Dir: project, ID: places.NewID(), Command: "test"}
	s := store.Open(places.ResolveWith(user, origin, "test", config.LoadFrom(base+"/none.toml", user.Home, project)))
	t.Cleanup(s.Release)
	return s
}

// version reads a short form: "-" is nothing, "dir" a folder, "tree" a whole one, and any other
// word a kept file with that text. Equal words are one file.
func version(word string) store.Version {
	hash := sha256.Sum256([]byte(word))
	v := store.Version{Inode: uint64(hash[0])<<8 | uint64(hash[1]) + 1}
	switch word {
	case "-":
		return store.Version{}
	case "dir", "tree":
		v.Mode = unix.S_IFDIR | 0o755
		if v.Whole = word == "tree"; v.Whole {
			v.Item = "item"
		}
	default:
		v.Mode = unix.S_IFREG | 0o644
		v.Size = int64(len(word))
		v.Hash = hash
		v.Packed = true
		v.Attributes = word // so that a failure can show it
	}
	return v
}

func wordFor(v store.Version) string {
	switch {
	case !v.Exists():
		return "-"
	case v.Whole:
		return "tree"
	case v.IsFolder():
		return "dir"
	}
	return v.Attributes
}

// batch reads changes such as "a: old new, b: - made".
func batch(text string) (changes []store.Change) {
	for part := range strings.SplitSeq(text, ", ") {
		words := strings.Fields(part)
		c := store.Change{Path: "/" + strings.TrimSuffix(words[0], ":"), Before: version(words[1]), After: version(words[2])}
		changes = append(changes, c)
	}
	return appendBatch(nil, changes)
}

// stepsOf makes a step of each batch, one after the other, and returns them newest first.
func stepsOf(texts ...string) (batches [][]Change) {
	for i, text := range texts {
		at := time.Unix(int64(i), 0)
		batches = append(Batches(&store.Record{Header: store.Header{Began: at, Ended: at}}, batch(text)), batches...)
	}
	return batches
}

func describe(rounds []Round) string {
	var all []string
	for _, round := range rounds {
		var changes []string
		for _, c := range round {
			changes = append(changes, fmt.Sprint(c.Path[1:], ": ", wordFor(c.Before), " ", wordFor(c.After)))
		}
		all = append(all, strings.Join(changes, ", "))
	}
	return strings.Join(all, " | ")
}
