package approval

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"safesh/intercept"
	"safesh/internal/state"
	"safesh/internal/text"
	"safesh/snapshot"
)

// GrantFlag, with a reference after it, is the first argument of an approved
// call. It tells the rm guard what was shown and promised, whatever the line
// has done to PATH and the environment.
const GrantFlag = "--safesh-grant="

// inlineRoots is the most text that roots may add to a line. Beyond it they
// are in the grants only, because the kernel limits the size of arguments.
const inlineRoots = 32 << 10

// A Grant is what one call of an approved line may remove.
type Grant struct {
	Version int     `json:"version"`
	Request ID      `json:"request"`
	Session Session `json:"session"`
	// Dir is where the line began, and DataDir where its state is.
	Dir     text.Raw `json:"dir"`
	DataDir text.Raw `json:"data_dir"`
	// CallDir is the directory against which relative operands were resolved.
	CallDir text.Raw `json:"call_dir,omitempty"`
	// Undo is set if the summary promised that these roots can be put back.
	Undo bool `json:"undo"`
	// Keep and KeepMax are the settings at the time of approval.
	Keep    time.Duration `json:"keep"`
	KeepMax int64         `json:"keep_max"`
	Roots   []GrantedRoot `json:"roots"`
}

// A GrantedRoot is a root as it was reviewed.
type GrantedRoot struct {
	Path     text.Raw          `json:"path"`
	Identity snapshot.Identity `json:"identity"`
	// Bytes and Entries are its size at validation, or 0 if it needed no review.
	Bytes       int64  `json:"bytes"`
	Entries     int64  `json:"entries"`
	Fingerprint uint64 `json:"fingerprint,string"`
}

// Changed reports whether the root is no longer what was reviewed.
func (r GrantedRoot) Changed(ctx context.Context) (bool, error) {
	root, err := snapshot.Resolve("/", string(r.Path))
	if err != nil || root.Path != string(r.Path) || root.Identity != r.Identity {
		return true, err
	}
	if r.Entries == 0 {
		return false, nil
	}
	tree, err := recheck(ctx, []snapshot.Root{root}, false)
	return err != nil || tree.Parts[0].Fingerprint != r.Fingerprint || tree.Parts[0].Entries != r.Entries, err
}

// LoadGrant returns a grant for the rm guard to carry out, and uses it up: a
// rewritten line that is run again, from a trace or a transcript, deletes nothing.
func LoadGrant(ref string) (Grant, error) {
	if filepath.Ext(ref) != ".grant" {
		return Grant{}, fmt.Errorf("%s is not an approval", ref)
	}
	grant, err := readRecord[Grant](ref)
	if err == nil {
		// A sandbox may let the guard read the store but not write to it.
		if err = os.Remove(ref); !errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("this approval has been used already; run the original command again for a new review")
	}
	if err != nil {
		return Grant{}, err
	}
	// A function or a sourced file may have changed directory unseen by the gate.
	if dir, err := syscall.Getwd(); err == nil && grant.CallDir != "" && dir != string(grant.CallDir) {
		if _, err := os.Stat(string(grant.CallDir)); err == nil {
			return Grant{}, fmt.Errorf("rm was reviewed for %s but runs in %s; run it again with absolute paths", grant.CallDir, dir)
		}
	}
	return *grant, nil
}

// grant writes down what each call may remove, and points the calls at the rm
// guard. parts is nil for a line that needed no review.
func (g *Gate) grant(p *plan, store store, id ID, undo bool, parts []part) error {
	reviewed := make(map[string]part, len(parts))
	for _, part := range parts {
		reviewed[string(part.Path)] = part
	}
	size := 0
	for _, d := range p.deletions {
		for _, root := range d.roots {
			size += len(root.Path) + 4
		}
	}
	guardDir, guardErr := state.GuardDir()
	if guardErr != nil && (undo || size > inlineRoots) && !p.Midway {
		return StoreError{guardErr}
	}
	var replacements []intercept.Replacement
	for n, d := range p.deletions {
		call := p.analysis.Calls[d.call]
		replacement := intercept.Replacement{Call: d.call, Roots: snapshot.Paths(d.roots)}
		if len(d.roots) > 0 && (p.Midway || size > inlineRoots || call.Bypass == "" && guardErr == nil) {
			grant, err := g.grantFor(p, d, id, undo, reviewed)
			ref := store.path(fmt.Sprintf("%s-%d.grant", id, n))
			if err == nil && !p.Midway {
				err = writeRecord(ref, &grant)
			}
			if err != nil {
				return err
			}
			p.Grants = append(p.Grants, grant)
			replacement.Name = []string{filepath.Join(guardDir, "rm"), GrantFlag + ref}
			if size > inlineRoots {
				replacement.Roots = nil
			}
		}
		replacements = append(replacements, replacement)
	}
	var err error
	if len(p.Grants) > 0 && !p.Midway {
		p.Run, err = p.analysis.Rewrite(replacements)
	}
	return err
}

func (g *Gate) grantFor(p *plan, d deletion, id ID, undo bool, reviewed map[string]part) (Grant, error) {
	grant := Grant{
		Version: recordVersion, Request: id, Session: g.Session, Dir: text.Raw(p.line.Dir), DataDir: text.Raw(state.DataDir()),
		Undo: undo, Keep: p.settings.Keep, KeepMax: p.settings.KeepMax,
	}
	if d.relative {
		grant.CallDir = text.Raw(snapshot.Physical(p.analysis.Calls[d.call].Dir))
	}
	for _, root := range snapshot.Outermost(d.roots) {
		shown, ok := reviewed[root.Path]
		if !ok && len(reviewed) > 0 { // it lies inside a root of another call
			tree, err := snapshot.Walk(context.Background(), root, snapshot.WalkOptions{Sizes: true})
			if err != nil {
				return Grant{}, err
			}
			shown = partsOf(tree)[0]
		}
		grant.Roots = append(grant.Roots, GrantedRoot{text.Raw(root.Path), root.Identity, shown.Bytes, shown.Entries, shown.Fingerprint})
	}
	return grant, nil
}
