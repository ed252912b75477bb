package tests

import "testing"

// inImage returns a world on an overlay, whose folder image cannot be renamed.
func inImage(t *testing.T) *world {
	ownMounts(t)
	w := newWorld(t)
	layers := w.base + "/layers"
	mount(w, layers, "tmpfs", "tmpfs", 0, "")
	w.create(layers+"/lower/image/f", layers+"/upper/", layers+"/work/")
	mount(w, "merged", "overlay", "overlay", 0, "redirect_dir=off,lowerdir="+layers+"/lower,upperdir="+layers+"/upper,workdir="+layers+"/work")
	return w.in("merged")
}

func TestBrokenPromiseSparesARootThatCannotBeMoved(t *testing.T) {
	t.Parallel()
	w := inImage(t)
	mount(w, "merged/disk", "tmpfs", "tmpfs", 0, "size=1m")
	w.create("merged/disk/build/f")
	w.deleteReviewed("cat /dev/zero >disk/filler; rm -rf image disk/build").wantStatus(77).wantStderr("deleted nothing")
	w.wantPresent("merged/image/f", "merged/disk/build/f")
}

// The real rm here stands for a process that writes between the keeping and the removal.
func TestAPromisedRootLosesOnlyWhatWasKept(t *testing.T) {
	t.Parallel()
	w := inImage(t)
	late, written := w.path("merged/image/late"), w.base+"/written"
	w.writeProgram(w.base+"/racing/rm", "#!/bin/sh\necho work >"+late+" && touch "+written+"\nexec "+need(t, "rm")+" \"$@\"\n")
	w.deleteReviewed("PATH=" + w.base + "/racing:$PATH; rm -rf image").undoID()
	w.wantGone("merged/image")
	w.safesh("undo").wantStatus(0)
	w.wantPresent("merged/image/f")
	if w.exists(written) {
		w.wantPresent(late)
	}
}

func TestARootThatCannotBeMovedIsNamedTwice(t *testing.T) {
	t.Parallel()
	w := inImage(t)
	w.configure(`guard = "recursive"`)
	w.deleteReviewed("touch other; rm -r image image").wantStatus(1).wantStderr("No such file")
	w.safesh("undo").wantStatus(0)
	w.wantPresent("merged/image/f")
}
