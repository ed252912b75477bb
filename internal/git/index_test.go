package git

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func inShell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a", "EMAIL=a@example.org"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func indexOf(t *testing.T, dir string) (Index, []byte) {
	t.Helper()
	data, err := os.ReadFile(dir + "/.git/index")
	if err != nil {
		t.Fatal(err)
	}
	index, err := ParseIndex(data, FormatOf(dir+"/.git"))
	if err != nil {
		t.Fatal(err)
	}
	return index, data
}

const someFiles = "; mkdir -p d/e; long=d/$(printf %0200d 0); echo 1 >a; echo 2 >$long; echo 3 >d/e/f; ln -s a z; git add .; git commit -qm one; "

// Git is the oracle: it has to list the same from an index that was read and written here.
func TestIndexIsReadAndWritten(t *testing.T) {
	for name, script := range map[string]string{
		"version 2":  "git init -q" + someFiles,
		"flags":      "git init -q" + someFiles + "echo >n; git add -N n; git update-index --skip-worktree a; git update-index --assume-unchanged z",
		"version 4":  "git init -q" + someFiles + "git update-index --index-version 4",
		"SHA-256":    "git init -q --object-format=sha256" + someFiles,
		"sparse":     "git init -q" + someFiles + "git sparse-checkout set --cone --sparse-index x",
		"a conflict": "git init -q" + someFiles + "echo x >a; git stash -q; echo y >a; git commit -qam y; ! git stash pop",
	} {
		t.Run(name, func(t *testing.T) {
			const listing = "git ls-files --stage -v; git --no-optional-locks status --short; git fsck --no-dangling"
			dir := t.TempDir()
			inShell(t, dir, script)
			want := inShell(t, dir, listing)
			index, data := indexOf(t, dir)
			format := FormatOf(dir + "/.git")
			rebuilt := Index{}.With(index, Index{}.Diff(index))
			if err := os.WriteFile(dir+"/.git/index", rebuilt.Encode(format), 0o644); err != nil {
				t.Fatal(err)
			}
			if got := inShell(t, dir, listing); got != want {
				t.Errorf("git lists\n%s\nwant\n%s", got, want)
			}
			if got := index.At("a"); len(got) == 1 && got[0].Object() != format.BlobName([]byte("1\n")) {
				t.Errorf("a is %s", got[0].Object())
			}
			for size := 1; size < statSize*len(index.Entries); size++ {
				if _, err := ParseIndex(data[:size], format); !errors.Is(err, ErrIndexFormat) {
					t.Fatalf("its first %d bytes gave %v", size, err)
				}
			}
		})
	}
}

func TestIndexesDifferOnlyInWhatIsStaged(t *testing.T) {
	dir := t.TempDir()
	inShell(t, dir, "git init -q"+someFiles)
	before, _ := indexOf(t, dir)
	inShell(t, dir, "touch -t 200001010000 d/e/f; git status; chmod +x a; git add a; git rm -q z; mkdir z; echo >z/in; git add z")
	after, _ := indexOf(t, dir)
	if got := before.Diff(after); !slices.Equal(got, []string{"a", "z", "z/in"}) {
		t.Errorf("they differ at %q", got)
	}
	if mixed := after.With(before, []string{"z"}); !mixed.Clashes("z") || !mixed.Clashes("z/in") || mixed.Clashes("d/e/f") {
		t.Error("z and z/in alone should clash")
	}
}

func TestPackedRefGoesWithItsPeeledValue(t *testing.T) {
	const head, tag, last = "# pack-refs with: peeled sorted \n11 refs/heads/a\n", "22 refs/tags/v1\n^33\n", "44 refs/tags/v2\n^55\n"
	left := WithoutPackedRefs([]byte(head+tag+last), func(name string) bool { return strings.HasSuffix(name, "v1") })
	if refs := ParsePackedRefs(left); string(left) != head+last || len(refs) != 2 || refs["refs/tags/v2"] != "44" {
		t.Errorf("left %q, which has %v", left, refs)
	}
}

func FuzzParseIndex(f *testing.F) {
	f.Add(Index{Entries: []IndexEntry{{Path: "a", staged: staged{object: strings.Repeat("x", 20)}}}}.Encode(SHA1))
	f.Fuzz(func(t *testing.T, data []byte) {
		if index, err := ParseIndex(data, SHA1); err == nil {
			again, err := ParseIndex(index.Encode(SHA1), SHA1)
			if err != nil || len(index.Diff(again)) > 0 {
				t.Errorf("it is not the same once it is written: %v", err)
			}
		}
	})
}
