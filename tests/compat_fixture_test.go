package tests

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"safesh/internal/fsx"
)

// A fixture is a world as a release left it. The READMEs in testdata have the format.
type fixture struct {
	*world
	disk    string
	entries map[string]fixtureEntry // by path in the world
	notes   map[string]string
	before  map[string]fixtureEntry // what was there before the release ran
}

type fixtureEntry struct {
	kind     string // d, f or l
	mode     fs.FileMode
	modified int64 // of a file, in Unix nanoseconds
	content  string
}

var (
	recordedDate = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	// recordedAgent is what an agent added to a session's name.
	recordedAgent = regexp.MustCompile(`\+claude:[0-9a-f]+`)
	// recordedNanos finds the times in the names of format 1, and in the rows of format 2.
	recordedNanos = regexp.MustCompile(`[/\t]\d{19}\b`)
)

// openFixture lays a fixture down in a new world, as if it had been recorded age ago.
func openFixture(t *testing.T, name string, age time.Duration) *fixture {
	t.Helper()
	f := readFixture(t, name, age)
	f.layDown()
	return f
}

func readFixture(t *testing.T, name string, age time.Duration) *fixture {
	t.Helper()
	w := newWorld(t).with("SAFESH_STATE_DIR=")
	w.state = w.home + "/.local/state/safesh"
	f := &fixture{w, w.base + "/disk", map[string]fixtureEntry{}, map[string]string{}, map[string]fixtureEntry{}}

	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	must(t, err)
	recorded, err := strconv.ParseInt(strings.TrimSpace(string(archive.Comment)), 10, 64)
	must(t, err)
	// The recording ended within a second of its stamp, and nothing may lie in the future.
	shift := time.Since(time.Unix(recorded+1, 0)).Truncate(time.Second) - age
	places := f.relocation()
	for _, file := range archive.Files {
		fields := strings.SplitN(places.Replace(shiftTimes(t, file.Name, shift)), " ", 4)
		content := recordedAgent.ReplaceAllString(string(file.Data), "")
		entry := fixtureEntry{kind: fields[0], content: places.Replace(shiftTimes(t, content, shift))}
		_, err := fmt.Sscanf(fields[1], "%o", &entry.mode)
		must(t, err)
		modified, err := time.ParseDuration(fields[2] + "s")
		must(t, err)
		switch entry.kind {
		case "f":
			entry.modified = int64(modified + shift)
		case "l":
			entry = fixtureEntry{kind: "l", content: strings.TrimSuffix(entry.content, "\n")}
		}
		if path, ok := strings.CutPrefix(fields[3], "notes/before/"); ok {
			f.before[w.base+"/"+path] = entry
		} else if note, ok := strings.CutPrefix(fields[3], "notes/"); ok {
			f.notes[note] = strings.TrimSpace(entry.content)
		} else {
			f.entries[w.base+"/"+fields[3]] = entry
		}
	}
	return f
}

func shiftTimes(t *testing.T, text string, shift time.Duration) string {
	text = recordedDate.ReplaceAllStringFunc(text, func(date string) string {
		when, err := time.Parse(time.RFC3339Nano, date)
		must(t, err)
		return when.Add(shift).Format(time.RFC3339Nano)
	})
	return recordedNanos.ReplaceAllStringFunc(text, func(field string) string {
		nanos, err := strconv.ParseInt(field[1:], 10, 64)
		must(t, err)
		return fmt.Sprint(field[:1], nanos+shift.Nanoseconds())
	})
}

// relocation turns what depends on the recording's user and folder into this world's.
func (f *fixture) relocation() *strings.Replacer {
	pairs := []string{"/srv/bin/safesh", safeshBin, "/srv/", f.base + "/", "<E9>", "\xe9"}
	pairs = append(pairs, "\t1000\t1000\t", fmt.Sprintf("\t%d\t%d\t", os.Geteuid(), os.Getegid()))
	here := releasedNames(strconv.Itoa(os.Geteuid()), f.base)
	for i, recorded := range releasedNames("1000", "/srv") {
		pairs = append(pairs, recorded, here[i])
	}
	return strings.NewReplacer(pairs...)
}

// releasedNames derives names as the release did. It shares no code with the
// product, so that a change there cannot pass unseen.
func releasedNames(uid, base string) []string {
	short := func(parts ...string) string {
		sum := fnv.New64a()
		sum.Write([]byte(strings.Join(parts, "\x00")))
		return fmt.Sprintf("%08x", uint32(sum.Sum64()>>32^sum.Sum64()))
	}
	long := func(parts ...string) string {
		sum := sha256.New()
		for _, part := range parts {
			fmt.Fprintf(sum, "%d:%s", len(part), part)
		}
		return fmt.Sprintf("%x", sum.Sum(nil)[:16])
	}
	app := base + "/home/work/app"
	owner := short(uid, base+"/home/.local/state/safesh")
	area, store := ".safesh-kept-"+owner, ".safesh-store-"+owner
	return []string{
		"safesh-" + uid, area, "areas/" + short(base+"/disk/"+area), store, "stores/" + short(base+"/disk/"+store),
		long("test", app, "rm -rf pending", "false"), long(app + "/pending"),
	}
}

func (f *fixture) layDown() {
	f.t.Helper()
	defer f.renumber()
	for _, path := range slices.Sorted(maps.Keys(f.entries)) {
		entry := f.entries[path]
		must(f.t, os.MkdirAll(filepath.Dir(path), 0o755))
		switch entry.kind {
		case "l":
			must(f.t, os.Symlink(entry.content, path))
			continue
		case "d":
			must(f.t, os.MkdirAll(path, 0o700))
		case "f":
			must(f.t, os.WriteFile(path, []byte(entry.content), 0o600))
			must(f.t, os.Chtimes(path, time.Time{}, time.Unix(0, entry.modified)))
		}
		must(f.t, os.Chmod(path, entry.mode))
	}
}

// renumber links the names that were of one file, and gives the records of format 2 the
// inode and birth that each file has now.
func (f *fixture) renumber() {
	f.t.Helper()
	var pairs []string
	firstNames := map[string]string{}
	for row := range strings.Lines(f.notes["inodes"]) {
		identity, name, _ := strings.Cut(strings.TrimSpace(row), "\t ")
		path := f.base + "/" + name
		stat, err := fsx.Lstat(path)
		if first := firstNames[identity]; first != "" && stat.Mode.IsFile() && f.entries[first] == f.entries[path] {
			must(f.t, errors.Join(os.Remove(path), os.Link(first, path)))
		} else if err == nil {
			firstNames[identity] = path
			pairs = append(pairs, "\t"+identity+"\t", fmt.Sprintf("\t%d\t%d\t", stat.Inode, stat.Born))
		}
	}
	identities := strings.NewReplacer(pairs...)
	for path, entry := range f.entries {
		if filepath.Base(path) == "record" {
			f.write(path, identities.Replace(entry.content))
		}
	}
}

// note returns what the recording wrote down, such as an ID.
func (f *fixture) note(name string) string {
	f.t.Helper()
	if f.notes[name] == "" {
		f.t.Fatalf("the fixture has no note %q", name)
	}
	return f.notes[name]
}

// present describes a tree as it is now.
func (f *fixture) present(root string) map[string]fixtureEntry {
	f.t.Helper()
	tree := map[string]fixtureEntry{}
	for path := range f.inventory(root) {
		info, err := os.Lstat(path)
		if err != nil {
			continue // erased in the background
		}
		switch {
		case info.IsDir():
			tree[path] = fixtureEntry{kind: "d", mode: info.Mode().Perm()}
		case info.Mode().IsRegular():
			data, _ := os.ReadFile(path)
			tree[path] = fixtureEntry{"f", info.Mode().Perm(), info.ModTime().UnixNano(), string(data)}
		default:
			target, _ := os.Readlink(path)
			tree[path] = fixtureEntry{kind: "l", content: target}
		}
	}
	return tree
}

// original describes a tree as it was before the release deleted it.
func (f *fixture) original(root string) map[string]fixtureEntry {
	f.t.Helper()
	tree := maps.Clone(f.before)
	maps.DeleteFunc(tree, func(path string, _ fixtureEntry) bool { return !strings.HasPrefix(path+"/", f.path(root)+"/") })
	if len(tree) == 0 {
		f.t.Fatalf("the fixture never had %q", root)
	}
	return tree
}

// wantBack fails unless the trees have every name, byte, mode and file date that they had.
func (f *fixture) wantBack(roots ...string) {
	f.t.Helper()
	for _, root := range roots {
		f.wantFiles(f.original(root), root)
	}
}

// isOnDisk reports whether any file of the trees is anywhere in the world, under whatever name.
func (f *fixture) isOnDisk(roots ...string) bool {
	f.t.Helper()
	contents := map[string]bool{}
	for _, entry := range f.present(f.base) {
		contents[entry.content] = true
	}
	for _, root := range roots {
		for _, entry := range f.original(root) {
			if entry.kind == "f" && entry.content != "" && contents[entry.content] {
				return true
			}
		}
	}
	return false
}

// wantErased allows for erasing in the background.
func (f *fixture) wantErased(roots ...string) {
	f.t.Helper()
	f.eventually(fmt.Sprintf("%q to be erased", roots), func() bool { return !f.isOnDisk(roots...) })
}

// wantFiles fails unless a tree is as present once described it.
func (f *fixture) wantFiles(want map[string]fixtureEntry, root string) {
	f.t.Helper()
	got := f.present(root)
	for _, path := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		if got[path] != want[path] {
			f.t.Fatalf("%s is %+v, want %+v", path, got[path], want[path])
		}
	}
}
