package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestWalkAgreesWithWalkDir(t *testing.T) {
	dir := t.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	folders := []string{dir}
	for i := range 4000 {
		path := fmt.Sprintf("%s/n%d", folders[random.IntN(len(folders))], i)
		switch n := random.IntN(100); {
		case n < 3:
			folders = append(folders, must(path, os.Mkdir(path, 0o755)))
		case n < 6:
			must(0, os.Symlink("..", path))
		default:
			must(0, os.WriteFile(path, make([]byte, n), 0o644))
		}
	}
	var counts Counts
	var bytes int64
	shares := map[string]int64{}
	must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		counts.add(map[fs.FileMode]Kind{0: File, fs.ModeDir: Dir, fs.ModeSymlink: Symlink}[entry.Type()])
		if entry.Type().IsRegular() {
			top, _, _ := strings.Cut(path[len(dir)+1:], "/")
			bytes += must(entry.Info()).Size()
			shares[dir+"/"+top] += must(entry.Info()).Size()
		}
		return err
	}))
	root := must(Resolve("/", dir))
	tree := must(Walk(t.Context(), root, WalkOptions{Sizes: true}))
	if tree.Counts != counts || tree.Bytes != bytes || len(tree.Largest) == 0 {
		t.Errorf("found %+v and %d bytes, want %+v and %d", tree.Counts, tree.Bytes, counts, bytes)
	}
	for _, folder := range tree.Largest {
		if folder.Bytes != shares[folder.Path] {
			t.Errorf("%+v, want %d bytes", folder, shares[folder.Path])
		}
	}
	for range 5 {
		if again := must(Walk(t.Context(), root, WalkOptions{Sizes: true})); !reflect.DeepEqual(again, tree) {
			t.Fatal("two walks of one tree differ")
		}
	}
	if quick := must(Walk(t.Context(), root, WalkOptions{})); quick.Parts[0].Fingerprint != tree.Parts[0].Fingerprint {
		t.Error("the fingerprint depends on the options")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Walk(ctx, root, WalkOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled walk gave %v", err)
	}
}

func TestWalkGoesPastPathMax(t *testing.T) {
	dir := t.TempDir()
	fd := must(unix.Open(dir, unix.O_RDONLY, 0))
	name := strings.Repeat("d", 199) + "é"
	for range 50 {
		must(0, unix.Mkdirat(fd, name, 0o755))
		next := must(unix.Openat(fd, name, unix.O_RDONLY, 0))
		must(0, unix.Close(fd))
		fd = next
	}
	must(0, unix.Close(fd))
	if tree := must(Walk(t.Context(), must(Resolve("/", dir)), WalkOptions{Sizes: true})); tree.Counts.Dirs != 51 {
		t.Errorf("found %+v", tree.Counts)
	}
}

func TestProtectionIsByIdentity(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	for _, name := range []string{"real/home/a", "real/home/b", "real/home/.c", "real/other"} {
		must(0, os.MkdirAll(dir+"/"+name, 0o755))
	}
	must(0, os.Symlink("real/home", dir+"/home"))
	must(0, os.Symlink("real/home", dir+"/shortcut"))
	p := NewProtection()
	p.Add(RoleHome, dir+"/home")
	for operand, want := range map[string]bool{"home": true, "real/home": true, "real": true, "shortcut": false, "real/other": false, "home/a": false} {
		if _, got := p.Check(must(Resolve(dir, operand))); got != want {
			t.Errorf("%s: protected is %v", operand, got)
		}
	}
	for operands, want := range map[string]bool{"a b": true, "a .c": false} {
		var roots []Root
		for operand := range strings.FieldsSeq(operands) {
			roots = append(roots, must(Resolve(dir+"/shortcut", operand)))
		}
		if _, got := p.CheckExpanded(roots); got != want {
			t.Errorf("%s: taken for a bare wildcard is %v", operands, got)
		}
	}
}
