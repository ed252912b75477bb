package checkpoint

import (
	"os"
	"testing"
)

func TestTheFilesOfAMovedFolderAreNotReadAgain(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"src/a", "src/deep/b", "src/deep/edited", "lib/c"} {
		w.write(name, name)
	}
	settle()
	w.scan()
	must(t, os.Rename(w.project+"/src", w.project+"/lib/new"))
	w.write("lib/new/deep/edited", "SRC/DEEP/EDITED")
	settle()
	if copied := w.scan().Copied; copied != 1 {
		t.Errorf("%d files were read, want only the edited one", copied)
	}
	for name, want := range map[string]string{"lib/new/a": "src/a", "lib/new/deep/b": "src/deep/b", "lib/new/deep/edited": "SRC/DEEP/EDITED"} {
		w.remove(name)
		if got := w.content(w.wantChanges("-" + name)[0].Before); got != want {
			t.Errorf("%s had %q, want %q", name, got, want)
		}
	}
}
