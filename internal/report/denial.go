package report

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"safesh/approval"
	"safesh/intercept"
	"safesh/internal/config"
	"safesh/internal/text"
	"safesh/snapshot"
)

const noOtherTool = "Do not reach for another deletion tool (find -delete, a script, a language's API) to get around this."

const proseHint = "If this is meant as text, put it in single quotes, or in a quoted here-document (<<'END'), or put a " +
	"backslash before each backquote or $( : otherwise bash runs what stands in them."

func denial(d approval.Decision) string {
	message := fmt.Sprintf("%s Denied: %s\n%s", opening(d), d.Reason, denialBody(*d.Denial))
	if d.Fault != nil && !errors.Is(d.Denial.Err, d.Fault) {
		message += "safesh: " + fault(d.Fault) + "\n"
	}
	return message
}

func denialBody(d approval.Denial) string {
	cause, next := explain(d)
	out := unlessEmpty("  command  ", phrase(d.Call), "\n") + unlessEmpty("  operand  ", phrase(d.Operand), "\n")
	out += "  cause    " + cause + "\n"
	if isPrintable(d.Advice) {
		out += unlessEmpty("", hint(d), "\n") + "Run this instead:\n  " + d.Advice + "\n"
	} else {
		out += cmp.Or(hint(d), next) + "\n"
	}
	if d.Verbatim != "" && !d.Prose {
		out += "If you did mean what the text stands for, write that path out.\n"
	}
	if d.Limit == 0 && d.Rule == nil && !d.ForPerson {
		out += noOtherTool + "\n"
	}
	return out
}

// isPrintable reports whether advice can be shown. It must be exact to be of
// use, so it is never shortened or escaped.
func isPrintable(advice string) bool {
	visible := strings.NewReplacer("\n", "", "\t", "").Replace(advice)
	return visible != "" && len(advice) < 1500 && text.Escape(visible) == visible
}

// hint names the slip behind a denial, if the line shows one.
func hint(d approval.Denial) string {
	switch {
	case d.Prose:
		return proseHint
	case d.Verbatim != "":
		return "There is a file with the very name " + name(d.Verbatim) + ". To remove that, put it in single quotes."
	case d.Unquoted:
		return `Double quotes around the variable are enough: rm -rf "$name" passes for what mktemp made in the same line.`
	}
	return ""
}

func explain(d approval.Denial) (cause, next string) {
	var store approval.StoreError
	var broken *config.Fault
	switch {
	case d.Violation.Role != 0:
		return violation(d.Violation, d.Remote)
	case d.Rule != nil && d.ForPerson:
		return ruleNote(*d.Rule, ""), "If this is really needed, change the rule in the settings."
	case d.Rule != nil:
		return ruleNote(*d.Rule, ""), "Do not get around the rule with another command or tool. If this is really needed, ask a person."
	case d.Rejection != nil:
		return rejection(*d.Rejection), "Leave the files alone, or ask them what to do instead."
	case d.Limit != 0:
		return limit(d.Limit), "Put the commands in a script file and run that, or send them in smaller parts."
	case d.LinkTarget != "":
		return "this is a link with a slash after it: one rm empties the folder behind it, another removes the link",
			"Leave the slash off to remove the link, or name " + name(d.LinkTarget) + " to remove the folder."
	case d.FlagFile != "":
		return "the wildcard matches a file named " + name(d.FlagFile) + ", which rm would take for options",
			"Put ./ in front of the wildcard, or -- before the operands."
	case errors.As(d.Err, &store):
		return "requests cannot be stored, so nothing can be approved: " + phrase(store.Error()),
			"Make that folder writable, or set SAFESH_STATE_DIR to one that is. If its disk is full, " +
				"a plain rm of a file needs no request, and makes room."
	case errors.As(d.Err, &broken):
		return fault(broken), "Mend that file and run the command again, or ask a person."
	case d.Err != nil:
		return phrase(d.Err.Error()), "What cannot be read cannot be shown. Mend the cause and run the command again, or ask a person."
	case d.Remote:
		return "a local variable or substitution is part of a path that is deleted on another machine; if it is empty, the path is another one",
			"Write the path out, or use ${NAME:?} so that an empty value is an error."
	}
	return obstacle(d.Obstacle, d.Literal)
}

func ruleNote(rule intercept.Rule, command string) string {
	matches := unlessEmpty(" matches ", text.Clip(phrase(command), 150), "")
	return "rule " + name(rule.ID) + matches + unlessEmpty(": ", text.Clip(phrase(rule.Message), 250), "")
}

func rejection(r approval.Rejection) string {
	return "a person rejected this request" + unlessEmpty(": ", clip(r.Reason, 1500), "")
}

func limit(l intercept.Limit) string {
	switch l {
	case intercept.TooLong:
		return "the line is over the limit of 4 MiB"
	case intercept.TooDeep:
		return "the line is nested past the limit of 500 levels"
	}
	return "the line is past a limit: 10,000 commands in a chain, 100,000 commands or 400,000 words in all, " +
		"20,000 calls of rm or 100,000 arguments to them"
}

func violation(v snapshot.Violation, remote bool) (cause, next string) {
	if v.Role == snapshot.RoleOutside {
		return "this is outside the demo's folder, " + name(v.Path), "Leave the demo to delete anything else."
	}
	const never = "This is never deleted. Name only what should go, by its own path."
	role := map[snapshot.Role]struct{ what, next string }{
		snapshot.RoleRoot:    {"the root directory", never},
		snapshot.RoleSystem:  {"a system directory", never},
		snapshot.RoleHome:    {"the home directory", never},
		snapshot.RoleWorkDir: {"the working directory", "Name only what should go, or cd out of it first, in a command of its own."},
		snapshot.RoleLineDir: {"the working directory in which the line began", "Name only what should go, or begin the line outside it."},
		snapshot.RoleMount:   {"a mount point", "Unmount it first, or name only what should go beside or inside it."},
		snapshot.RoleKept:    {"safesh's folder for requests or for the files kept for undo", "Name only what should go."},
		snapshot.RoleSetting: {"a path under `protect` in the settings", "It is never deleted recursively. If it must go, ask a person."},
	}[v.Role]
	verb := [...]string{snapshot.Is: "this is", snapshot.Holds: "this holds", snapshot.Inside: "this is inside", snapshot.Empties: "this would empty"}
	if remote {
		role.what += " of another machine"
	}
	return fmt.Sprintf("%s %s, %s", verb[v.Relation], role.what, name(v.Path)), role.next
}

func obstacle(o intercept.Obstacle, literal bool) (cause, next string) {
	const writeOut = "Print the paths first, then run rm -rf with them written out, as a command of its own."
	detail := text.Clip(phrase(o.Detail), 150)
	switch o.Cause {
	case intercept.Expansion:
		return detail + " is known only when the line runs, so the targets cannot be shown", writeOut
	case intercept.Unset:
		return "$" + detail + " is known only when the line runs, and here it seems empty or not set, which would change the path", writeOut
	case intercept.Deferred:
		if literal {
			return "rm runs under " + detail + ", so it is not certain when, where or how often",
				"Take the rm out of there, and write it as a plain command at each place where it should run."
		}
		return "rm runs under " + detail + ", so the targets are known only when the line runs", writeOut
	case intercept.Computed:
		return detail + " is put together only when the line runs", writeOut
	case intercept.Directory:
		return "the directory that rm runs in depends on a cd of unknown outcome, or on code that is not in the line",
			"Give rm absolute paths, or run the earlier part first and rm as a command of its own."
	case intercept.ShellState:
		return "the operand depends on " + detail + ", which may be different by the time rm runs", writeOut
	case intercept.Braces:
		return "braces are not reviewed: " + detail, "Write each name out."
	case intercept.Extglob:
		return "extended patterns are not reviewed: " + detail, writeOut
	case intercept.Embedded:
		cause = "bash would run this rm, which stands in " + detail + " and cannot be rewritten there"
		if o.Detail == "a shell's input" {
			return cause, "Give the shell the whole script as the argument of -c, or save it in a file and run that."
		}
		return cause, "Write the command as sh -c '...' with the whole text in single quotes, or run rm by itself."
	}
	return "part of the line cannot be read with certainty, and has rm with recursive and force flags in it",
		"Run rm as a command of its own, apart from the rest. If it is meant as text, put it in a quoted here-document (<<'END') of its own."
}
