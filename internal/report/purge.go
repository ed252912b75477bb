package report

import (
	"safesh/internal/store"
	"safesh/internal/text"
)

// Purge says what was freed, and what is still kept.
func Purge(p store.Purge, left store.Usage, forAgent bool) string {
	out := "purged " + count(p.Steps, "step") + ", " + size(p.Disk) + "\n"
	switch {
	case left.Steps > 0 && forAgent:
		out += "Still kept: " + keptTotal(left) + ". An agent can erase only what a tool makes again.\n"
	case left.Steps > 0:
		out += "Still kept: " + keptTotal(left) + ". To free that too: safesh purge --all\n"
	}
	return out
}

// Purging names the step that a purge with no argument has chosen.
func Purging(records []*store.Record) string { return "The latest step is " + steps(records) + ".\n" }

// PurgedCopies follows the purge of a path that a checkpoint had.
func PurgedCopies(files int) string {
	return "Also erased: a checkpoint's copy of " + count(files, "file") +
		". The next line copies what is still there, unless checkpoint_skip lists it.\n"
}

// StillKeptAs follows the purge of a file that has copies, or had other names. They may be other work.
func StillKeptAs(paths []string, dir string) string {
	const most = 10
	list := lines(paths, most, func(path string) string { return "  " + name(shortPath(path, dir)) + "\n" })
	return unlessEmpty("safesh: the same content is still kept under other names. If it is a secret, purge each of them too:\n",
		list, more("  and # more\n", len(paths)-most))
}

// StillKeptByGit follows the purge of a path in a repository whose objects may be kept.
func StillKeptByGit(folder, dir string) string {
	return "safesh: if it was ever staged or committed, git's copy may be kept too. Once git has let go of that, erase all\n" +
		"that is kept of git's state, which no undo then brings back: safesh purge " + text.Show(shortPath(folder, dir)) + "\n"
}

// PurgedRequests follows a purge of everything that has found open requests.
func PurgedRequests(open int) string {
	return "Also erased: " + count(open, "open request") + " for review.\n"
}

// NotForAgents follows an agent's purge that named work.
const NotForAgents = "safesh: the work in that is still kept. Only a person can erase it, with the same command.\n"

// PurgeFailures says what a purge could not erase.
func PurgeFailures(failures ...error) string {
	return causes("safesh: cannot erase ", failures) + "Some of the space is not free. Mend the cause, and purge again.\n"
}
