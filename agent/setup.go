package agent

import (
	"safesh/internal/agents"
	"safesh/internal/setup"
	"safesh/internal/state"
)

// A Change is one setting before and after, as JSON. "" means that it is absent.
type Change struct {
	Key      string
	Old, New string
}

// A Plan is what set-up would do. Making one changes nothing.
type Plan struct {
	Agent  *Agent
	Method Method
	// Remove is set if the plan takes safesh out again.
	Remove bool

	// File is the settings file, and Changes what happens in it.
	File    string
	Changes []Change
	// Backup is where the file is kept as it was, if the plan writes one.
	Backup string
	// Wanted is the setting to add by hand if the plan cannot be carried out.
	Wanted Change
	// HooksOff names a setting of the user's that turns every hook off.
	HooksOff string

	// Link is the link named bash that leads to Program, if the agent needs one.
	// LinkChanges is set if it has to be made, or removed.
	Link, Program string
	LinkChanges   bool
	// LinkIsLogin is set if the link stays because removing it would lock an
	// account out.
	LinkIsLogin bool

	plan *setup.Plan
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && !p.LinkChanges }

// PlanSetup works out how to guard the agent by a method that it has. With an
// error, the plan still says what to do by hand, as far as that is known.
func (a *Agent) PlanSetup(method Method) (*Plan, error) {
	plan, err := setup.Add(a.profile, setup.Ways{Shell: method != ByHook, Hook: method == ByHook})
	p := a.publish(plan)
	p.Method = method
	for _, obstacle := range setup.Obstacles(a.profile, plan.Ways, state.WorkDir()) {
		if obstacle.Effect == agents.HooksOff && method == ByHook {
			p.HooksOff = obstacle.Name
		}
	}
	// The file tools' hook comes last, and is not the method's own setting.
	if len(plan.Wanted) > 1 || len(plan.Wanted) == 1 && !plan.Ways.FileHook {
		p.Wanted = Change(plan.Wanted[0])
	}
	return p, err
}

// PlanRemoval works out how to undo set-up, by whichever method it was done.
func (a *Agent) PlanRemoval() (*Plan, error) {
	plan, err := setup.Remove(a.profile)
	return a.publish(plan), err
}

func (a *Agent) publish(plan *setup.Plan) *Plan {
	p := &Plan{
		Agent: a, Remove: plan.Remove, File: plan.File, Backup: plan.Backup, plan: plan,
		Link: plan.Link, Program: plan.Program, LinkChanges: plan.LinkChanges, LinkIsLogin: plan.LinkIsLogin,
	}
	for _, change := range plan.Changes {
		p.Changes = append(p.Changes, Change(change))
	}
	return p
}

// Apply carries the plan out. The settings never name a link that is not there.
func (p *Plan) Apply() error {
	if p.plan == nil {
		return nil
	}
	return p.plan.Apply()
}
