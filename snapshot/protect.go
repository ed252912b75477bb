package snapshot

import (
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/fsx"
)

// Role is why a path is protected.
type Role uint8

// The roles.
const (
	RoleRoot Role = iota + 1
	RoleSystem
	RoleHome
	RoleWorkDir
	RoleLineDir // where the line began, if the call runs elsewhere
	RoleMount
	RoleKept
	RoleSetting
	RoleOutside // not inside the folder that deletions are confined to
)

// Relation is how a root stands to a protected path.
type Relation uint8

// The relations.
const (
	Is Relation = iota
	Holds
	Inside
	Empties
)

// A Violation says which protected path a deletion would harm, and how.
type Violation struct {
	Role     Role
	Relation Relation
	Path     string
}

// systemDirs are the standard top-level directories of Linux and macOS.
const systemDirs = "/bin /boot /dev /etc /home /lib /lib32 /lib64 /libx32 /media /mnt /nix /opt /proc /root /run " +
	"/sbin /snap /srv /sys /tmp /usr /var /Applications /Library /System /Users /Volumes /private"

// A Protection knows, by device and inode, what is never deleted.
type Protection struct {
	whole    map[Identity]Violation // not to be deleted
	contents map[Identity]Violation // nor anything inside
	listing  map[Identity]Violation // not to be emptied by a bare wildcard
	mounts   map[string]Violation
	folders  identities
	confine  string
}

// NewProtection protects the root, the system directories and mount points.
func NewProtection() *Protection {
	p := &Protection{
		whole: map[Identity]Violation{}, contents: map[Identity]Violation{}, listing: map[Identity]Violation{},
		mounts: map[string]Violation{}, folders: identities{},
	}
	p.Add(RoleRoot, "/")
	p.Add(RoleSystem, strings.Fields(systemDirs)...)
	// A bind mount has the device number of its source. Without the table, Check has only those.
	mounts, _ := fsx.Mounts()
	for _, mount := range mounts {
		point := mount.Point
		p.mounts[point] = Violation{RoleMount, Is, point}
		for dir := range fsx.Upwards(point) {
			if _, known := p.mounts[dir]; !known {
				p.mounts[dir] = Violation{RoleMount, Holds, point}
			}
		}
	}
	return p
}

// Add protects the paths that exist, and their ancestors. If a path is a link,
// both the link and its target are protected.
func (p *Protection) Add(role Role, paths ...string) {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		is := Violation{role, Is, path}
		p.record(identityAt(path), is)
		physical, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		id := p.folders.at(physical)
		p.record(id, is)
		for dir := range fsx.Upwards(filepath.Dir(physical)) {
			p.record(p.folders.at(dir), Violation{role, Holds, path})
		}
		switch role {
		case RoleKept, RoleSetting:
			p.contents[id] = Violation{role, Inside, path}
		case RoleRoot, RoleSystem, RoleHome:
			if path != "/tmp" || role == RoleHome {
				p.listing[id] = Violation{role, Empties, path}
			}
		}
	}
}

// record keeps the first reason for a file, except that being protected says
// more than holding something that is.
func (p *Protection) record(id Identity, v Violation) {
	old, known := p.whole[id]
	saysMore := !known || (old.Relation == Holds && v.Relation == Is)
	if saysMore && id != (Identity{}) {
		p.whole[id] = v
	}
}

// Confine protects everything that is not inside dir.
func (p *Protection) Confine(dir string) { p.confine = fsx.Physical(dir) }

// Check reports whether deleting root would harm a protected path.
func (p *Protection) Check(root Root) (Violation, bool) {
	if v, ok := p.whole[root.Identity]; ok {
		return v, true
	}
	if v, ok := p.mounts[root.Path]; ok {
		return v, true
	}
	if len(p.mounts) == 0 && root.IsDir && p.folders.at(filepath.Dir(root.Path)).Dev != root.Identity.Dev {
		return Violation{RoleMount, Is, root.Path}, true
	}
	for dir := range fsx.Upwards(filepath.Dir(root.Path)) {
		if v, ok := p.contents[p.folders.at(dir)]; ok {
			return v, true
		}
	}
	if p.confine != "" && !fsx.Within(filepath.Dir(root.Path), p.confine) {
		return Violation{RoleOutside, Is, p.confine}, true
	}
	return Violation{}, false
}

// CheckWildcard reports whether dir must not be emptied by a bare wildcard.
func (p *Protection) CheckWildcard(dir string) (Violation, bool) {
	v, ok := p.listing[p.folders.at(dir)]
	return v, ok
}

// CheckExpanded recognises a bare wildcard after the shell has expanded it:
// several roots that are all that * or .* matches in a protected folder.
func (p *Protection) CheckExpanded(roots []Root) (Violation, bool) {
	named := map[string]map[string]bool{}
	for _, root := range roots {
		dir, name := filepath.Split(root.Path)
		if _, ok := p.CheckWildcard(dir); ok {
			if named[dir] == nil {
				named[dir] = map[string]bool{}
			}
			named[dir][name] = true
		}
	}
	for dir, names := range named {
		entries, _ := fsx.List(fsx.Cwd, dir)
		for _, dotted := range []bool{false, true} {
			matches := slices.DeleteFunc(slices.Clone(entries), func(name string) bool { return (name[0] == '.') != dotted })
			if len(matches) > 1 && !slices.ContainsFunc(matches, func(name string) bool { return !names[name] }) {
				return p.CheckWildcard(dir)
			}
		}
	}
	return Violation{}, false
}

// CheckText judges an operand by its text alone, for a file on another machine.
func CheckText(operand string) (Violation, bool) {
	v := Violation{Path: filepath.Clean(operand)}
	if dir, name := filepath.Split(v.Path); dir != "" && (name == "*" || name == ".*") {
		v.Path = filepath.Clean(dir)
		v.Relation = Empties
	}
	switch {
	case v.Path == "/":
		v.Role = RoleRoot
	case v.Path == "~":
		v.Role = RoleHome
	case slices.Contains(strings.Fields(systemDirs), v.Path) && (v.Path != "/tmp" || v.Relation == Is):
		v.Role = RoleSystem
	}
	return v, v.Role != 0
}
