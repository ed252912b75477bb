package approval

import (
	"safesh/intercept"
	"safesh/internal/config"
)

// rulesOf returns the rules in force: the built-in ones, the packs, and the user's own.
func rulesOf(settings config.Settings) []intercept.Rule {
	rules := intercept.BuiltinRules()
	for _, name := range settings.Packs {
		rules = append(rules, intercept.Pack(name)...)
	}
	for _, r := range settings.Rules {
		rules = append(rules, intercept.Rule{
			ID: r.ID, Command: r.Command, Flags: r.Flags, Operands: r.Operands, Action: intercept.Action(r.Action), Message: r.Message,
		})
	}
	return rules
}

// refuseIfBroken denies a recursive call while the settings are broken, because they
// may protect what it names.
func (p *plan) refuseIfBroken(call string) {
	p.Fault = p.settings.Fault
	if p.Fault != nil {
		p.deny(Denial{Call: call, Err: p.Fault})
	}
}
