package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const ruleKeys = "id, command, flags, operands, action, message"

// A Rule is a [[rule]] table. The gate gives it its meaning.
type Rule struct {
	ID       string
	Command  string
	Flags    [][]string
	Operands []string
	Action   string // "deny" or "review"
	Message  string
}

// PackNames returns the names of the bundled sets of rules.
func PackNames() []string { return []string{"git", "system"} }

func (f *file) addRules(list entry) *Fault {
	notTables := &Fault{f.path, list.line, "write each rule as a [[rule]] table"}
	items, ok := list.value.raw.([]any)
	if !ok {
		return notTables
	}
	heading := 0
	for _, item := range items {
		table, ok := item.(map[string]any)
		if !ok {
			return notTables
		}
		heading = cmp.Or(f.lineOf("rule", heading), heading) // inline tables share one
		rule := Rule{Action: "deny"}
		for _, e := range f.entries(table, heading) {
			if err := rule.set(e.key, e.value); err != nil {
				return &Fault{f.path, cmp.Or(e.line, heading), err.Error()}
			}
		}
		switch {
		case rule.ID == "":
			return &Fault{f.path, heading, "this rule has no id"}
		case rule.Command == "":
			return &Fault{f.path, heading, fmt.Sprintf("rule %q has no command", rule.ID)}
		}
		f.settings.Rules = append(slices.Clip(f.settings.Rules), rule)
	}
	return nil
}

func (rule *Rule) set(key string, v value) (err error) {
	switch key {
	case "id":
		rule.ID, err = v.text()
	case "command":
		rule.Command, err = v.text()
		rule.Command = strings.Join(strings.Fields(rule.Command), " ")
		if strings.Contains(" "+rule.Command, " -") {
			err = errors.New("cannot hold flags: list them under flags")
		}
	case "flags":
		rule.Flags, err = v.flagSets()
	case "operands":
		rule.Operands, err = v.texts()
	case "action":
		rule.Action, _, err = choose(v, rule.Action, "deny", "review")
	case "message":
		rule.Message, err = v.text()
	default:
		if slices.Contains(strings.Split(settingKeys, ", "), key) {
			return fmt.Errorf("%s is inside a [[rule]]: move it above the first one", key)
		}
		return fmt.Errorf("unknown key %q: a rule has %s", key, ruleKeys)
	}
	if err != nil {
		return fmt.Errorf("%s %w", key, err)
	}
	return nil
}
