package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"safesh/approval"
	"safesh/internal/agent/agents"
	"safesh/internal/agent/doctor"
	"safesh/internal/agent/setup"
)

// StoreOutside is doctor's line about the store, in a sandbox under wrap.
const StoreOutside = "Store: outside this sandbox, where safesh wrap keeps it. From here it can only be read.\n"

// Diagnosis is the output of safesh doctor. wrapped is set under safesh wrap.
func Diagnosis(d doctor.Diagnosis, wrapped bool) string {
	d.Cover.Watched = d.Cover.Watched || wrapped
	inside, outside := undoable(d)
	return "In this project (" + name(d.Cover.Project) + "), undo takes back " + inside + ".\n" +
		"Outside it, undo takes back " + outside + ".\n" + findings(d, wrapped)
}

func findings(d doctor.Diagnosis, wrapped bool) string {
	switch {
	case d.Method == "" && wrapped:
		return "safesh: WATCHED, but NOT GATED. Under safesh wrap, what this command deletes or overwrites is kept.\n" +
			"  But it did not come through safesh as a shell or a hook, so an rm -rf would not be stopped for review.\n" +
			ungatedFix(d)
	case d.Method == "":
		return "safesh: NOT GUARDED. This command did not come through safesh, so an rm -rf would run unseen.\n" +
			unguardedFix(d)
	}
	var out strings.Builder
	row := func(mark, what, detail string) {
		fmt.Fprintf(&out, "  %-4s %-9s %s\n", mark, what, phrase(strings.ReplaceAll(detail, "\n", "; ")))
	}
	who := "this shell"
	if asking := d.Session.Agent(); asking != nil {
		who = asking.Title
	}
	if d.Guarded() {
		out.WriteString("safesh: " + who + " is guarded.\n")
	} else {
		out.WriteString("safesh: NOT READY. Commands come through safesh, but what is marked FIX needs mending.\n")
	}
	switch {
	case d.IsHookLost:
		row("FIX", "hook", "PROMPT_COMMAND was replaced, so the lines since are one step: start a new shell")
	case d.Method == doctor.ByPrompt:
		row("ok", "hook", "each typed line is a step, and the rm guard asks about a typed rm -rf as it runs")
	default:
		row("ok", "line gate", "this command came through safesh as a "+string(d.Method))
	}
	row("ok", "session", string(d.Session))
	if d.SettingsErr != nil {
		row("FIX", "settings", d.SettingsErr.Error()+"; every recursive rm is refused until it is mended")
	}
	for _, ignored := range d.Ignored {
		row("note", "settings", ignored.Error())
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
	case d.Method == doctor.ByHook && wrapped:
		row("ok", "watch", "under safesh wrap, so scripts and other programs are covered")
	case d.Method == doctor.ByHook:
		row("note", "rm guard", "outside the project a hook does not see into scripts or other programs; `safesh wrap PROGRAM` does")
	case len(d.Unguarded) > 0:
		row("note", "rm guard", "PATH does not lead to safesh for "+strings.Join(d.Unguarded, " and ")+
			": look for a PATH= in the shell's start-up files")
	default:
		row("ok", "rm guard", "first on PATH, so scripts are covered")
	}
	if d.UndoErr != nil {
		row("note", "undo", "deletions here would not be kept: "+d.UndoErr.Error())
	} else if d.Probe == approval.Review {
		row("ok", "undo", "deletions here are kept")
	}
	for _, s := range d.SetUps {
		for _, o := range s.Obstacles {
			row("note", "set-up", inTheWay(s.Agent, o))
		}
		if !wrapped && s.SetUp() && !s.Ways.Checkpoints {
			row("note", "set-up", "no checkpoints are taken around the tools of "+s.Agent.Title+": repeat safesh setup "+s.Agent.Name)
		}
	}
	return out.String()
}

func unguardedFix(d doctor.Diagnosis) (fix string) {
	if d.Bypass != "" {
		fix = "  " + name(d.Bypass) + " was started from safesh, but runs its commands without it.\n"
	}
	for _, status := range d.SetUps {
		for _, o := range status.Obstacles {
			fix += "  " + inTheWay(status.Agent, o) + "\n"
		}
	}
	if d.Session.Agent() == nil || len(d.SetUps) == 0 {
		return fix + terminalFix(d) + "For an agent, run in a terminal: safesh setup " +
			agents.Names((*agents.Profile).CanSetUp) + "\nAny agent can be started with: safesh wrap PROGRAM\n"
	}
	return fix + agentFix(d.SetUps[0])
}

func terminalFix(d doctor.Diagnosis) string {
	if d.OwnShell != "" && d.IsOwnShellSetUp {
		return "Your " + d.OwnShell + " is set up. Start a new one, and see that safesh's line comes last in its start-up file.\n"
	}
	return "For a terminal, start safesh, or run: safesh setup " + cmp.Or(d.OwnShell, "zsh|fish|bash") + "\n"
}

// ungatedFix is unguardedFix for an agent that is already under wrap.
func ungatedFix(d doctor.Diagnosis) string {
	if asking := d.Session.Agent(); asking == nil || !asking.CanGate() {
		return "To have that too, the agent has to run its commands with $SHELL, or with the bash on PATH.\n"
	}
	d.Bypass = ""
	return unguardedFix(d)
}

// agentFix tells a model what to ask its user for.
func agentFix(s setup.Status) string {
	const notInForce = "Set-up is done, but not in force. Ask the user to "
	a := s.Agent
	switch {
	case !a.CanGate():
		return "Ask the user to start " + a.Title + " with: safesh wrap PROGRAM\n"
	case !s.SetUp():
		return "Ask the user to run this in a terminal, and then to restart " + a.Title +
			": safesh setup " + a.Name + "\n"
	case slices.ContainsFunc(s.Obstacles, func(o setup.Obstacle) bool { return !o.Partial }):
		return notInForce + "change that, and to restart " + a.Title + ".\n"
	case s.Ways.Hook && a.Hook.Trust == agents.TrustHook:
		return "Set-up is done, but " + a.Title +
			" skips a hook until it is trusted. Ask the user to type /hooks and trust it.\n"
	case s.Ways.Hook && a.Hook.Trust == agents.TrustFolder:
		return notInForce + "restart " + a.Title + ", to trust this folder, and to look at /hooks.\n"
	case !s.Ways.Hook && a.Shell.From != agents.FromSetting:
		return notInForce + "follow what this prints: safesh setup --shell " + a.Name + "\n"
	}
	return notInForce + "restart " + a.Title + ", and to look for a managed setting that overrides theirs.\n"
}

// undoable says what can be undone in this project, and outside it.
func undoable(d doctor.Diagnosis) (inside, outside string) {
	c := d.Cover
	switch {
	case c.KeepsNothing:
		return `nothing, because keep is "0s"`, "nothing"
	case d.Method == "" && !c.Watched && d.Bypass != "":
		return "only all that " + name(d.Bypass) + " has done, as one step", "only what rm removes"
	case d.Method == "" && !c.Watched:
		return "nothing that is run this way", "nothing"
	case c.NoCheckpoint != nil:
		return "only as much as outside it, because " + c.NoCheckpoint.Error(), changesSeen(d)
	case d.IsHookLost:
		return "the latest lines only together", changesSeen(d)
	case c.Left > 0:
		example := name(shortPath(c.LeftExample, c.Project))
		return "any command, but the checkpoint has no copy of " + count(c.Left, "file") + ", such as " + example, changesSeen(d)
	}
	return "any command", changesSeen(d)
}

// changesSeen says what is kept where no checkpoint of a project reaches.
func changesSeen(d doctor.Diagnosis) string {
	seen := "what rm removes"
	switch {
	case d.Cover.Watched:
		return "what any program changes"
	case d.Cover.ToolsWatched:
		seen = "what rm and file tools such as mv and cp do"
	case d.Method == doctor.ByHook:
		seen = "a reviewed rm"
	}
	if d.Cover.NamesAreKept {
		return "changes to the paths that a line names, and " + seen
	}
	return "what a > writes over, and " + seen
}
