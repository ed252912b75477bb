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

	"safesh/internal/agent/envelope"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/text"
	"safesh/snapshot"
)

// GrantFlag, with a reference after it, is the first argument of an approved
// call. It tells the rm guard what was shown and promised, whatever the line
// has done to PATH and the environment.
const GrantFlag = envelope.GrantFlag

// maxInlineRootBytes is the most text that roots may add to a line. Beyond it they
// are in the grants only, because the kernel limits the size of arguments.
const maxInlineRootBytes = 32 << 10

// A Grant is what one call of an approved line may remove.
type Grant struct {
	Version int        `json:"version"`
	Request ID         `json:"request"`
	Session session.ID `json:"session"`
	// Dir is where the line began, and DataDir where its state is.
	Dir     text.Raw `json:"dir"`
	DataDir text.Raw `json:"data_dir"`
	// CallDir is the directory against which relative operands were resolved.
	CallDir text.Raw `json:"call_dir,omitempty"`
	// Undo is set if the summary promised that these roots can be put back.
	Undo bool `json:"undo"`
	// Keep and KeepMax are the settings at the time of approval.
	Keep    time.Duration  `json:"keep"`
	KeepMax int64          `json:"keep_max"`
	Roots   []ReviewedRoot `json:"roots"`
	Terms   GrantTerms     `json:"operands,omitzero"`
}

// GrantTerms say how the rm guard is to treat the operands of an approved call.
type GrantTerms struct {
	// Written is set if the call has its operands as they were written. They may
	// name more than the roots, and less.
	Written bool `json:"written,omitempty"`
	// Scratch is the number of operands, at the front, that are from mktemp.
	Scratch int `json:"scratch,omitempty"`
	// Late is what becomes of what they name besides.
	Late Late `json:"late,omitempty"`
	// Home and Config say what is protected, whatever the line does to the environment.
	Home   text.Raw `json:"home,omitempty"`
	Config text.Raw `json:"config,omitempty"`
}

// LoadGrant returns a grant for the rm guard to carry out, and uses it up: a
// rewritten line that is run again, from a trace or a transcript, deletes nothing.
func LoadGrant(ref string) (Grant, error) {
	if filepath.Ext(ref) != ".grant" {
		return Grant{}, fmt.Errorf("%s is not an approval", ref)
	}
	grant, err := readRecord[Grant](ref)
	// A sandbox may let the guard read the store but not write to it, so only losing a race counts.
	lostRace := err == nil && errors.Is(os.Remove(ref), fs.ErrNotExist)
	if lostRace || errors.Is(err, fs.ErrNotExist) {
		return Grant{}, errors.New("this approval has been used already; run the original command again for a new review")
	}
	if err != nil {
		return Grant{}, err
	}
	// A function or a sourced file may have changed directory unseen by the gate.
	if dir, err := syscall.Getwd(); err == nil && grant.CallDir != "" && dir != string(grant.CallDir) {
		if _, err := os.Stat(string(grant.CallDir)); err == nil || grant.Terms.Written {
			return Grant{}, fmt.Errorf("rm was reviewed for %s but runs in %s; run it again with absolute paths",
				grant.CallDir, dir)
		}
	}
	return *grant, nil
}

// approved is what was shown and promised for a line. roots is nil if it needed no review.
type approved struct {
	id    ID
	undo  bool
	roots map[string]ReviewedRoot // by path
}

func (r *request) approved() approved {
	a := approved{id: r.ID, undo: r.Undo, roots: map[string]ReviewedRoot{}}
	for _, root := range r.Roots {
		a.roots[string(root.Path)] = root
	}
	return a
}

// grant writes down what each call of an approved plan may remove, and points the calls at
// the rm guard. Without a store, none goes through the guard.
func (g *Gate) grant(p *plan, store store, a approved) error {
	if p.argv != nil { // the guard is the caller, and has one call
		if len(p.roots) == 0 {
			return nil
		}
		_, err := g.addGrant(p, p.deletions[0], a)
		return err
	}
	size := 0
	for _, d := range p.deletions {
		for _, root := range d.roots {
			size += len(root.Path) + 4
		}
	}
	tooLong := size > maxInlineRootBytes
	guardDir, guardErr := state.GuardDir()
	guardRequired := a.undo || tooLong || len(p.rerouted) > 0
	if guardErr != nil && guardRequired {
		return StoreError{guardErr}
	}
	canGrant := guardErr == nil && store != ""
	replacements := rerouteToGuard(p.rerouted, guardDir)
	for n, d := range p.deletions {
		rootsOnlyInGrant := tooLong && len(d.roots) > 0 && !d.call.Mounted
		useGuard := rootsOnlyInGrant || (canGrant && d.needsGuard())
		if !useGuard {
			replacements = append(replacements, d.unguarded())
			continue
		}
		grant, err := g.addGrant(p, d, a)
		if err != nil {
			return err
		}
		ref := store.path(fmt.Sprintf("%s-%d.grant", a.id, n))
		if err := writeRecord(ref, &grant); err != nil {
			return err
		}
		replacement := d.toRoots()
		if !d.rootsSuffice() {
			replacement = d.asWritten()
		} else if tooLong {
			replacement.Roots = nil
		}
		replacement.Name = []string{filepath.Join(guardDir, "rm"), GrantFlag + ref}
		replacements = append(replacements, replacement)
	}
	var err error
	if len(replacements) > 0 {
		p.Run, err = p.analysis.Rewrite(replacements)
	}
	return err
}

func (g *Gate) addGrant(p *plan, d deletion, a approved) (Grant, error) {
	grant := Grant{
		Version: recordVersion, Request: a.id, Session: g.Session,
		Dir: text.Raw(p.line.Dir), DataDir: text.Raw(p.user.StateDir),
		Undo: a.undo, Keep: p.settings.Keep, KeepMax: p.settings.KeepMax,
	}
	grant.Terms = GrantTerms{
		Written: !d.rootsSuffice(), Scratch: len(d.scratch), Late: p.late(d),
		Home: text.Raw(p.user.Home), Config: text.Raw(p.user.Config),
	}
	if d.relative && len(d.roots) > 0 {
		grant.CallDir = text.Raw(fsx.Physical(d.call.Dir))
	}
	for _, root := range snapshot.Outermost(d.roots) {
		shown, err := a.asReviewed(root)
		if err != nil {
			return Grant{}, err
		}
		grant.Roots = append(grant.Roots, shown)
	}
	p.Grants = append(p.Grants, grant)
	return grant, nil
}

// asReviewed returns a root as the review saw it.
func (a approved) asReviewed(root snapshot.Root) (ReviewedRoot, error) {
	if len(a.roots) == 0 {
		return ReviewedRoot{Path: text.Raw(root.Path), Identity: root.Identity}, nil
	}
	if shown, ok := a.roots[root.Path]; ok {
		return shown, nil
	}
	// It lies inside a root of another call.
	tree, err := snapshot.Walk(context.Background(), root, snapshot.WalkOptions{Sizes: true})
	if err != nil {
		return ReviewedRoot{}, err
	}
	return reviewedRoots(tree)[0], nil
}
