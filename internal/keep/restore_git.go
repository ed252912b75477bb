package keep

import (
	"bytes"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// trimStashLog follows a step that has put refs/stash back. The list of stashes is that
// ref's log, to which git appends unseen. With entries beyond the ref, `git stash pop`
// would apply one stash and drop another.
func (r *restorer) trimStashLog(st *step) {
	gitFolder, isStash := strings.CutSuffix(st.Path, "/refs/stash")
	if !isStash || !st.ByGit || strings.HasSuffix(gitFolder, "/logs") {
		return
	}
	ref, err := r.entryAt(&r.to, st.Path)
	if err != nil {
		return
	}
	top := bytes.TrimSpace(readGitFile(ref))
	log, err := r.entryAt(&r.to, gitFolder+"/logs/refs/stash")
	if err != nil {
		return
	}
	var read, fitting int64
	for entry := range bytes.Lines(readGitFile(log)) {
		read += int64(len(entry))
		if words := bytes.SplitN(entry, []byte(" "), 3); len(words) == 3 && bytes.Equal(words[1], top) {
			fitting = read
		}
	}
	if fitting == 0 || fitting == read {
		return
	}
	file, err := fsx.OpenFile(log.Dir, log.Name, unix.O_WRONLY)
	if err != nil {
		return
	}
	defer file.Close()
	if op := r.record(r.line).Copy(log, Routine); op.reason != "" || file.Truncate(fitting) != nil {
		r.recorder.Void(op)
	}
}

// gitStates are the names by which git knows that a merge or the like is under way.
var gitStates = [...]string{
	"MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD",
	"rebase-merge", "rebase-apply", "sequencer",
}

// clearGitState follows a step that has put git's index back, and keeps aside what the line
// left under way. With the old index, the next commit would end a merge and take nothing of it.
func (r *restorer) clearGitState(st *step) {
	if !st.ByGit || !isGitIndex(st.Path) || r.line.Began == 0 {
		return
	}
	for _, name := range gitStates {
		e, err := r.entryAt(&r.to, fsx.Join(fsx.Parent(st.Path), name))
		byLine := r.line.Began < e.Stat.Born && e.Stat.Born <= r.line.ended
		if err == nil && byLine && !r.hasPlaced(e.Path) && r.keepAside(e, st) == nil {
			r.Displaced = append(r.Displaced, e.Path)
		}
	}
}
