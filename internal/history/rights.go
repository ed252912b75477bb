package history

import (
	"golang.org/x/sys/unix"

	"safesh/internal/store"
)

// A file's content and its rights, which are its mode and its owner, are taken back apart.

// withLaterWork lets a file keep what it has been given since in another respect than the change's: its
// content if that was of its rights, and its owner if it was not.
func withLaterWork(c Change, now store.Version) Change {
	if !now.Mode.IsFile() || !c.Before.Mode.IsFile() || isPrivileged(c.Before) {
		return c
	}
	if now.SameInode(c.After) && c.Before.SameOwner(c.After) {
		c.Before.Owner = now.Owner
		c.Before.Group = now.Group
	}
	if isOnlyRights(c) && !now.SameContent(c.After) {
		c.Before = now.WithRightsOf(c.Before)
		c.After = now.WithRightsOf(c.After)
		c.Missed = ""
	}
	return c
}

func isOnlyRights(c Change) bool { return c.Before.IsUntouched(c.After) && isChange(c.Change) }

// isPrivileged reports whether a program is setuid or setgid. That mode must not come back with another's content or owner.
func isPrivileged(v store.Version) bool {
	return v.Mode&(unix.S_ISUID|unix.S_ISGID) != 0 && v.Mode&0o111 != 0
}

// hasThirdOwner reports whether a file that a change gave away has been given to yet another user or group.
func hasThirdOwner(c Change, now store.Version) bool {
	if !c.Before.Exists() || c.Before.SameOwner(c.After) || !now.SameInode(c.After) {
		return false
	}
	isThird := func(id, before, after int) bool { return id != before && id != after }
	return isThird(now.Owner, c.Before.Owner, c.After.Owner) || isThird(now.Group, c.Before.Group, c.After.Group)
}
