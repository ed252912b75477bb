package approval

import (
	_ "embed"
	"slices"
	"strings"

	"safesh/intercept"
	"safesh/internal/config"
	"safesh/snapshot"
)

//go:embed check_operands.bash
var checkOperandsScript string

// A deletion is a call whose targets can be shown.
type deletion struct {
	call  *intercept.Call
	index int // of the call in the analysis
	roots []snapshot.Root
	// These are indexes of operands: those from mktemp, all the others, and of
	// those the ones that name nothing now.
	scratch, named, absent []int
	// relative is set if the call's directory decided what its roots are.
	relative bool
	// mayChange is set if an operand could come to name something else: it is absent,
	// or has a wildcard or a link in it.
	mayChange bool
	// unportable is set for an operand that one rm refuses and another removes, such as
	// d/. or file/; endsInDotName if one ends in a dot name as it is written.
	unportable, endsInDotName bool
}

// rootsSuffice reports whether rm on a deletion's roots does all that the call would.
func (d deletion) rootsSuffice() bool {
	complains := !d.call.Rm.Force && len(d.absent) > 0
	dependsOnRm := d.unportable || d.call.Rm.Unknown
	return !complains && !dependsOnRm && !d.call.Preceded
}

// needsGuard reports whether the call has work for the guard, and can reach it.
func (d deletion) needsGuard() bool {
	return d.call.Bypass == "" && (len(d.roots) > 0 || !d.rootsSuffice())
}

// toRoots returns the call as the review shows it.
func (d deletion) toRoots() intercept.Replacement {
	return intercept.Replacement{Call: d.index, Roots: snapshot.Paths(d.roots), Written: d.scratch}
}

// asWritten returns the call with its own operands, for the guard to sort out.
func (d deletion) asWritten() intercept.Replacement {
	return intercept.Replacement{Call: d.index, Written: slices.Concat(d.scratch, d.named)}
}

// unguarded returns a call that does not go through the guard. It removes only
// its roots, so it must fail if the operands name anything else by then.
func (d deletion) unguarded() intercept.Replacement {
	r := d.toRoots()
	if d.rootsSuffice() || (!d.mayChange && !d.unportable) {
		return r
	}
	dots := "skip"
	if d.endsInDotName {
		dots = "refuse"
	}
	approved := "//" + strings.Join(r.Roots, "////") + "//"
	check := func(outcome string) []string {
		return []string{"/bin/sh", "-c", compact(checkOperandsScript), "safesh", approved, dots, outcome}
	}
	r.Check = check("was stopped and deleted nothing")
	r.Checked = d.named
	if d.call.WrapperMayWrite && !d.call.Mounted {
		r.Recheck = check("left something that its own command made")
	}
	if !d.call.Rm.Force {
		r.Written = slices.Concat(d.scratch, d.absent) // for rm's complaint
	}
	return r
}

// compact takes the comments and the indentation out of a script.
func compact(script string) string {
	var out strings.Builder
	for line := range strings.Lines(script) {
		line = strings.TrimLeft(line, "\t")
		if !strings.HasPrefix(line, "#") {
			out.WriteString(line)
		}
	}
	return out.String()
}

// late says what becomes of a name that a call's operands come to have.
func (p *plan) late(d deletion) Late {
	if p.settings.Strict || p.settings.Approve == config.ApprovePerson || d.call.Bypass != "" {
		return LateRefused
	}
	return LateKept
}
