package intercept

import (
	"path"
	"slices"
	"strings"
)

// Action is what a Rule does to a line that it matches.
type Action string

// The actions.
const (
	ActionDeny   Action = "deny"
	ActionReview Action = "review"
)

// A Rule matches the arguments of one command, never those of two.
type Rule struct {
	ID string
	// Command is a program's name, and may go on with subcommands: "git push".
	Command string
	// Flags must all be satisfied, in any order, each by one of its spellings.
	Flags [][]string
	// Operands, as written, of which one must be present. Empty matches any.
	Operands []string
	Action   Action
	Message  string

	// Pack names the bundled set that it is from, if any. Such a rule can say more: its
	// Command and Operands may be patterns, and unless lists flags that make it harmless.
	Pack   string
	unless string
}

// abbreviating lists the programs that take any prefix of a long option.
const abbreviating = "rm chmod chown chgrp cp mv git"

func (r *Rule) names(name string) bool {
	program, _, _ := strings.Cut(r.Command, " ")
	if prefix, ok := strings.CutSuffix(program, "*"); ok && r.Pack != "" {
		return strings.HasPrefix(name, prefix)
	}
	return path.Base(program) == name || (program == "rm" && isRm(name))
}

func (a *analyzer) hasRule(name string) bool {
	return slices.ContainsFunc(a.rules, func(r Rule) bool { return r.names(name) })
}

func (a *analyzer) matchRules(name string, args []arg, text string) {
	for i := range a.rules {
		rule := &a.rules[i]
		same := func(m Match) bool {
			return m.Rule.ID == rule.ID && m.Rule.Action == rule.Action && m.Rule.Pack == rule.Pack
		}
		if rule.names(name) && !slices.ContainsFunc(a.Matches, same) && rule.matches(name, args) {
			a.Matches = append(a.Matches, Match{*rule, text})
		}
	}
}

func (r *Rule) matches(name string, args []arg) bool {
	subcommand := strings.Fields(r.Command)[1:]
	// It is known which of git's options before the subcommand take a value. Any of another program's may.
	isGit := name == "git"
	var flags []string
	var operands []arg
	for i, ended := 0, false; i < len(args); i++ {
		text := args[i].knownText()
		afterOption := i > 0 && strings.HasPrefix(args[i-1].text, "-") && !strings.Contains(args[i-1].text, "=")
		switch {
		case len(subcommand) > 0 && isGit && listed(gitValues, text):
			i++
		case !ended && len(text) > 1 && text[0] == '-':
			flags = append(flags, r.withoutValue(text))
			ended = text == "--"
		case len(subcommand) == 0:
			operands = append(operands, args[i])
		case text == subcommand[0]:
			subcommand = subcommand[1:]
		case isGit || !afterOption:
			return false
		}
	}
	given := func(spelling string) bool {
		return slices.ContainsFunc(flags, func(flag string) bool { return spells(flag, spelling, listed(abbreviating, name)) })
	}
	for _, spellings := range r.Flags {
		if !slices.ContainsFunc(spellings, given) {
			return false
		}
	}
	harmless := slices.ContainsFunc(strings.Fields(r.unless), given)
	hasOperand := len(r.Operands) == 0 || slices.ContainsFunc(operands, r.hasOperand)
	return len(subcommand) == 0 && hasOperand && !harmless
}

// withoutValue ends a cluster of short options at the first that takes the rest, as in git clean -fe.env.
func (r *Rule) withoutValue(flag string) string {
	end := strings.IndexAny(flag, valueLetters(r.Command))
	if end < 0 || flag[1] == '-' {
		return flag
	}
	return flag[:end+1]
}

// spells reports whether a flag, as given, is or includes spelling.
func spells(flag, spelling string, abbreviations bool) bool {
	name, _, _ := strings.Cut(flag, "=")
	switch {
	case flag == spelling || name == spelling:
		return true
	case len(spelling) == 2 && spelling != "--":
		return flag[1] != '-' && strings.Contains(name[1:], spelling[1:])
	}
	isLong := len(name) > 2 && name[1] == '-'
	return abbreviations && isLong && strings.HasPrefix(spelling, name)
}

func (r *Rule) hasOperand(operand arg) bool {
	return slices.ContainsFunc(r.Operands, func(wanted string) bool {
		if prefix, ok := strings.CutSuffix(wanted, "..."); ok && r.Pack != "" {
			return strings.HasPrefix(operand.text, prefix)
		}
		// A quoted wildcard is just a name.
		return operand.text == wanted && (operand.glob() || !strings.HasSuffix(wanted, "/*"))
	})
}
