// Package snapshot turns operands into facts: the roots that they name, whether
// those are protected, and what lies beneath them. It changes no file, reads none
// but git's own, and follows no link below a root.
package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"safesh/internal/fsx"
)

// An Identity is a file, under whatever name.
type Identity struct {
	Dev uint64 `json:"dev"`
	Ino uint64 `json:"ino"`
}

func identityOf(info fs.FileInfo) Identity {
	stat := info.Sys().(*syscall.Stat_t)
	return Identity{Dev: uint64(stat.Dev), Ino: stat.Ino} //nolint:unconvert // Dev is narrower on macOS
}

// identityAt gives the zero Identity if there is nothing at path.
func identityAt(path string) Identity {
	info, err := os.Lstat(path)
	if err != nil {
		return Identity{}
	}
	return identityOf(info)
}

// identities remembers what paths lead to.
type identities map[string]Identity

// at follows links, and gives the zero Identity if the path leads nowhere.
func (known identities) at(path string) Identity {
	id, ok := known[path]
	if !ok {
		if info, err := os.Stat(path); err == nil {
			id = identityOf(info)
		}
		known[path] = id
	}
	return id
}

// A Root is the file that an operand names.
type Root struct {
	// Path is absolute. Links in its parents are resolved; its last name is not. It is
	// spelled as the disk has it.
	Path     string
	Identity Identity
	IsDir    bool
}

// With these errors Resolve also returns the folder that the operand leads to.
var (
	// ErrDotName is for an operand that ends in . or .., which rm refuses.
	ErrDotName = errors.New("rm refuses a name that ends in . or ..") //nolint:staticcheck // the dots are the name
	// ErrLinkSlash is for link/: GNU rm empties the folder behind it, and
	// busybox removes the link.
	ErrLinkSlash = errors.New("a link with a slash after it")
)

// Resolve finds what an operand names in dir, as the kernel would. An operand
// is never cleaned as text: that would turn nope/../d or file/, which name
// nothing and give fs.ErrNotExist, into real deletions.
func Resolve(dir, operand string) (Root, error) {
	return new(Resolver).Resolve(dir, operand)
}

// A Resolver resolves many operands, and looks at each parent once.
type Resolver struct {
	parents map[string]string
	speller fsx.Speller
}

// Resolve is the function of that name.
func (r *Resolver) Resolve(dir, operand string) (Root, error) {
	if operand == "" {
		return Root{}, fs.ErrNotExist
	}
	path := operand
	if !filepath.IsAbs(path) {
		path = dir + "/" + operand
	}
	info, err := os.Lstat(path)
	if errors.Is(err, syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Root{}, err
	}
	root := Root{Path: "/", Identity: identityOf(info), IsDir: info.IsDir()}
	bare := strings.TrimRight(path, "/")
	if bare == "" {
		return root, nil
	}
	parent, name := filepath.Split(bare)
	var refusal error
	if name == "." || name == ".." {
		refusal = ErrDotName
	} else if bare != path {
		if _, err := os.Readlink(bare); err == nil {
			refusal = ErrLinkSlash
		}
	}
	if refusal != nil {
		parent = bare
		name = ""
	}
	if parent, err = r.physical(parent); err != nil {
		return Root{}, err
	}
	root.Path = r.speller.Spell(filepath.Join(parent, name))
	return root, refusal
}

func (r *Resolver) physical(dir string) (string, error) {
	if known, ok := r.parents[dir]; ok {
		return known, nil
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err == nil {
		if r.parents == nil {
			r.parents = map[string]string{}
		}
		r.parents[dir] = resolved
	}
	return resolved, err
}

// followLinks resolves those in a path that need not be clean, if it can.
func followLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return new(fsx.Speller).Spell(resolved)
	}
	return path
}

// Outermost leaves out the roots that repeat another or lie inside one.
func Outermost(roots []Root) []Root {
	listed := make(fsx.PathSet, len(roots))
	for _, root := range roots {
		listed[root.Path] = true
	}
	taken := make(map[string]bool, len(roots))
	return slices.DeleteFunc(slices.Clone(roots), func(root Root) bool {
		if root.Path != "/" && listed.Covers(fsx.Parent(root.Path)) {
			return true
		}
		repeated := taken[root.Path]
		taken[root.Path] = true
		return repeated
	})
}

// Paths lists the paths of roots.
func Paths(roots []Root) []string {
	paths := make([]string, len(roots))
	for i, root := range roots {
		paths[i] = root.Path
	}
	return paths
}
