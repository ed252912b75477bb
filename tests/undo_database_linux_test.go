package tests

import "testing"

// To open a file for writing is enough for an overlay to copy it up, under another inode.
func TestBareUndoPassesOverAQueryOnAnOverlay(t *testing.T) {
	t.Parallel()
	need(t, "sqlite3")
	ownMounts(t)
	w := newWorld(t)
	layers := w.base + "/layers"
	mount(w, layers, "tmpfs", "tmpfs", 0, "")
	w.create(layers+"/lower/notes", layers+"/upper/", layers+"/work/")
	w.in(layers + "/lower").mustBash("sqlite3 app.db 'create table u(n)'")
	mount(w, "merged", "overlay", "overlay", 0, "lowerdir="+layers+"/lower,upperdir="+layers+"/upper,workdir="+layers+"/work")
	w.in("merged").sh("unlink notes").wantStatus(0)
	w.in("merged").sh("sqlite3 app.db 'select n from u'").wantStatus(0)
	w.in("merged").safesh("undo").wantStatus(0).wantStdout("restored  notes")
}
