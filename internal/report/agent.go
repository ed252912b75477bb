package report

import (
	"fmt"
	"path/filepath"
	"strings"

	"safesh/agent"
	"safesh/approval"
	"safesh/internal/text"
)

// Setup says what a plan has done, or with dryRun what it would do.
func Setup(p *agent.Plan, dryRun bool) string {
	var out strings.Builder
	if p.LinkIsLogin {
		out.WriteString("The link " + text.Show(p.Link) + " stays, because it is a login shell. Run chsh -s /bin/bash, log in again and repeat this.\n")
	}
	switch title := p.Agent.Title; {
	case p.Empty() && p.LinkIsLogin:
	case p.Empty() && p.Remove:
		return "safesh is not set up for " + title + ". Nothing was changed.\n"
	case p.Empty():
		out.WriteString("safesh is already set up for " + title + ". Nothing was changed.\n")
	case dryRun:
		out.WriteString("Dry run: nothing was changed. Without --dry-run:\n")
	case p.Remove:
		out.WriteString("safesh no longer guards " + title + ", from its next start.\n")
	default:
		fmt.Fprintf(&out, "safesh is set up as a %s for %s.\n", p.Method, title)
	}
	if len(p.Changes) > 0 {
		out.WriteString("  in " + text.Show(p.File) + "\n")
	}
	for _, change := range p.Changes {
		if change.Old != "" {
			fmt.Fprintf(&out, "  - %s = %s\n", change.Key, text.Clip(text.Escape(change.Old), 500))
		}
		if change.New != "" {
			fmt.Fprintf(&out, "  + %s = %s\n", change.Key, text.Escape(change.New))
		}
	}
	if p.LinkChanges && p.Remove {
		out.WriteString("  - link " + text.Show(p.Link) + "\n")
	} else if p.LinkChanges {
		out.WriteString("  + link " + text.Show(p.Link) + " -> " + text.Show(p.Program) + "\n")
	}
	if p.Backup != "" {
		out.WriteString("  backup " + text.Show(p.Backup) + "\n")
	}
	if !p.Remove {
		out.WriteString(setupNext(p))
	}
	return out.String()
}

// setupNext lists what only the user can do.
func setupNext(p *agent.Plan) string {
	a, steps := p.Agent, ""
	if p.HooksOff != "" {
		steps += "Not guarded yet: your setting " + p.HooksOff + " turns all hooks off. Change it.\n"
	}
	switch {
	case p.Method == agent.ByHook && a.TrustsHooks:
		steps += a.Title + " skips a hook until you trust it: start it, type /hooks and trust this one.\n"
	case p.Method == agent.ByHook && a.TrustsFolders:
		steps += a.Title + " runs hooks only in folders that you have told it to trust.\n"
	case p.Wanted.Key != "":
	case a.UsesAccountShell:
		steps += a.Title + " runs your account's shell. List the link in /etc/shells, then: chsh -s " + text.Show(p.Link) + "\n"
	default:
		steps += a.Title + " runs the first bash on PATH. Start it with: PATH=" + text.Show(filepath.Dir(p.Link)) + `:"$PATH" ` + a.Name + "\n"
	}
	return steps + "To check, restart " + a.Title + " and ask it to run: safesh doctor\n"
}

// SetupFailed gives the cause, and the steps to take by hand.
func SetupFailed(p *agent.Plan, err error) string {
	if p.File == "" || !p.Remove && p.Wanted.Key == "" {
		return Error(err)
	}
	out := "safesh: " + text.Show(p.File) + " was left untouched: " + text.Escape(err.Error()) + "\n"
	if p.Remove {
		return out + "Mend that and repeat the command, or by hand delete the setting that names safesh.\n"
	}
	out += "Mend that and repeat the command, or by hand:\n"
	if p.LinkChanges {
		out += "  mkdir -p " + text.Show(filepath.Dir(p.Link)) + " && ln -sf " + text.ShowAll([]string{p.Program, p.Link}) + "\n"
	}
	if list, ok := strings.CutSuffix(p.Wanted.Key, "[]"); ok {
		out += "  add to the list " + list + " in that file: " + text.Escape(p.Wanted.New) + "\n"
	} else {
		out += "  set " + p.Wanted.Key + " in that file to " + text.Escape(p.Wanted.New) + "\n"
	}
	return out + setupNext(p)
}

// HookFailed is the message with which a hook blocks on an error of its own.
func HookFailed(err error) string {
	return "safesh: the hook failed, so nothing was run and no files were deleted: " + text.Clip(text.Escape(err.Error()), 1000) + "\n"
}

// HookAnswer frames the output of one of safesh's commands. A hook can hand it
// to the model only as the reason for a refusal.
func HookAnswer(output string, alone bool) string {
	if alone {
		return "safesh answered this itself; it is not an error.\n" + output
	}
	return "safesh answered this itself; the rest of the line was not run.\n" + output
}

// HookNeedsLiterals refuses a line that only the rm guard could review.
func HookNeedsLiterals() string {
	return "safesh: nothing was run and no files were deleted.\n" +
		"  What this line deletes is known only once it runs, and a hook cannot review it then.\n" +
		"Repeat the rm with its paths written out. Do not use another deletion tool.\n"
}

// Diagnosis is the output of safesh doctor.
func Diagnosis(d agent.Diagnosis) string {
	if d.Method == "" {
		return "safesh: NOT GUARDED. This command did not come through safesh, so an rm -rf would run unseen.\n" + unguardedFix(d)
	}
	var out strings.Builder
	row := func(mark, what, detail string) {
		fmt.Fprintf(&out, "  %-4s %-9s %s\n", mark, what, phrase(strings.ReplaceAll(detail, "\n", "; ")))
	}
	who := "this shell"
	if d.Agent != nil {
		who = d.Agent.Title
	}
	if d.Guarded() {
		out.WriteString("safesh: " + who + " is guarded.\n")
	} else {
		out.WriteString("safesh: NOT READY. Commands come through safesh, but what is marked FIX needs mending.\n")
	}
	row("ok", "line gate", "this command came through safesh as a "+string(d.Method))
	row("ok", "session", string(d.Session))
	if d.SettingsErr != nil {
		row("FIX", "settings", d.SettingsErr.Error()+"; no deletion is approved until it is mended")
	}
	if d.RequestsErr != nil {
		row("FIX", "requests", d.RequestsErr.Error()+"\nset SAFESH_STATE_DIR to a folder that the agent may write")
	} else {
		row("ok", "requests", d.Requests)
	}
	switch {
	case d.ProbeErr != nil:
		row("FIX", "trial", "no trial folder can be made: "+d.ProbeErr.Error())
	case d.Probe == approval.Allow:
		row("FIX", "trial", "rm -rf of a trial folder would run without review: narrow skip_review")
	default:
		row("ok", "trial", "rm -rf of a trial folder gets the verdict "+string(d.Probe))
	}
	switch {
	case d.Method == agent.ByHook:
		row("note", "rm guard", "a hook does not see into scripts; `safesh setup --shell "+d.Agent.Name+"` covers them")
	case len(d.Unguarded) > 0:
		row("note", "rm guard", "PATH does not lead to safesh for "+strings.Join(d.Unguarded, " and ")+": look for a PATH= in the shell's start-up files")
	default:
		row("ok", "rm guard", "first on PATH, so scripts are covered")
	}
	if d.UndoErr != nil {
		row("note", "undo", "deletions here would not be kept: "+d.UndoErr.Error())
	} else if d.Probe == approval.Review {
		row("ok", "undo", "deletions here are kept")
	}
	return out.String()
}

func unguardedFix(d agent.Diagnosis) (fix string) {
	if d.Bypass != "" {
		fix = "  " + name(d.Bypass) + " was started from safesh, but runs its commands without it.\n"
	}
	switch a := d.Agent; {
	case a == nil:
		var names []string
		for _, known := range agent.All() {
			names = append(names, known.Name)
		}
		return fix + "For a terminal, start safesh. For an agent, run in a terminal: safesh setup " + strings.Join(names, "|") + "\n"
	case !d.SetUp:
		return fix + "Ask the user to run this in a terminal, and then to restart " + a.Title + ": safesh setup " + a.Name + "\n"
	case a.TrustsHooks:
		return fix + "Set-up is done, but " + a.Title + " skips a hook until it is trusted. Ask the user to type /hooks and trust it.\n"
	case a.TrustsFolders:
		return fix + "Set-up is done, but not in force. Ask the user to restart " + a.Title + ", to trust this folder, and to look at /hooks.\n"
	default:
		return fix + "Set-up is done, but not in force. Ask the user to restart " + a.Title +
			", and to look for a project's or a managed setting that overrides theirs.\n"
	}
}
