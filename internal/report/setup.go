package report

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"safesh/internal/agent/agents"
	"safesh/internal/agent/setup"
	"safesh/internal/text"
)

// Setup says what a plan has done, or with dryRun what it would do.
func Setup(p *setup.Plan, dryRun bool) string {
	var out strings.Builder
	if p.LinkIsLogin {
		out.WriteString("The link " + text.Show(p.Link) + " stays, because it is a login shell. " +
			"Run chsh -s /bin/bash, log in again and repeat this.\n")
	}
	switch title := p.Agent.Title; {
	case p.Empty() && p.LinkIsLogin:
	case p.Empty() && p.Remove:
		return "safesh is not set up for " + title + ". Nothing was changed.\n"
	case p.Empty():
		return "safesh is already set up for " + title + ". Nothing was changed.\n"
	case dryRun:
		out.WriteString("Dry run: nothing was changed. Without --dry-run:\n")
	case p.Remove:
		out.WriteString("safesh no longer guards " + title + ", from its next start.\n")
	default:
		fmt.Fprintf(&out, "safesh is set up as %s for %s.\n", ways(p.Ways), title)
	}
	if len(p.Changes) > 0 {
		out.WriteString("  in " + text.Show(p.File) + "\n")
	}
	for _, change := range p.Changes {
		out.WriteString(unlessEmpty("  - "+change.Key+" = ", clip(change.Old, 500), "\n"))
		out.WriteString(unlessEmpty("  + "+change.Key+" = ", text.Escape(change.New), "\n"))
	}
	if p.LinkChanges && p.Remove {
		out.WriteString("  - link " + text.Show(p.Link) + "\n")
	} else if p.LinkChanges {
		out.WriteString("  + link " + text.Show(p.Link) + " -> " + text.Show(p.Program) + "\n")
	}
	if p.PluginChanges && p.Remove {
		out.WriteString("  - plugin " + text.Show(p.Plugin) + "\n")
	} else if p.PluginChanges {
		out.WriteString("  + plugin " + text.Show(p.Plugin) + "\n")
	}
	if p.Backup != "" {
		out.WriteString("  backup " + text.Show(p.Backup) + "\n")
	}
	return out.String()
}

func ways(w setup.Ways) string {
	switch {
	case w.Shell && w.Hook:
		return "a shell and a hook"
	case w.Shell:
		return "a shell"
	case w.Hook:
		return "a hook"
	}
	return "a plugin"
}

// SetupNext says what is in the way, what only the user can do, and what the
// set-up lacks. settings is the path of safesh's own.
func SetupNext(p *setup.Plan, obstacles []setup.Obstacle, settings string) (out string) {
	for _, o := range obstacles {
		if !o.Partial {
			out += "Not guarded yet: "
		}
		out += inTheWay(p.Agent, o) + "\n"
	}
	out += setupSteps(p)
	if p.KeepsShell {
		out += "safesh is still its shell too. To have only the hook, first run: safesh setup --remove " + p.Agent.Name + "\n"
	} else {
		out += setupLacks(p)
	}
	if !p.Agent.CanGate() {
		return out + "Restart " + p.Agent.Title + ". To see what it has changed: safesh list\n"
	}
	out += `For an agent that works unattended, put guard = "final" in ` + text.Show(settings) +
		": only a deletion that could not be undone is then stopped."
	if p.Ways.Hook {
		out += " That takes safesh as the shell; a hook still stops each rm -rf."
	}
	return out + "\nTo check, restart " + p.Agent.Title + " and ask it to run: safesh doctor\n"
}

func setupSteps(p *setup.Plan) (steps string) {
	a := p.Agent
	switch {
	case !p.Ways.Shell:
	case a.Shell.From == agents.FromAccount:
		steps = a.Title + " runs your account's shell. List the link in /etc/shells, then: chsh -s " +
			text.Show(p.Link) + "\n"
	case a.Shell.From == agents.FromPath:
		steps = a.Title + " runs the first bash on PATH. Start it with: PATH=" +
			text.Show(filepath.Dir(p.Link)) + `:"$PATH" ` + a.Name + "\n"
	}
	switch a.Hook.Trust {
	case agents.TrustHook:
		steps += a.Title + " skips a hook until you trust it: start it, type /hooks and trust each of safesh's.\n"
	case agents.TrustFolder:
		steps += a.Title + " runs hooks only in folders that you have told it to trust.\n"
	}
	if slices.ContainsFunc(a.Settings.Switches, func(s agents.Switch) bool { return s.Effect == agents.Container }) {
		steps += "Do not start it with --sandbox where that means a container: safesh and its hooks are not in there.\n"
	}
	return steps
}

func setupLacks(p *setup.Plan) string {
	const noWatch = "has no watch: outside the project, only what a command or a tool names can be undone."
	wrap := "start it with: safesh wrap " + p.Agent.Command() + "\n"
	switch {
	case !p.Agent.CanGate():
		return "The plugin keeps what " + p.Agent.Title + " changes in a project, but stops no rm -rf. For that, " + wrap
	case runtime.GOOS != "linux":
		return "This system " + noWatch + "\n"
	case p.Ways.Shell && p.Ways.Hook:
		return "Started otherwise it is guarded by the hook alone, which " + noWatch + "\n"
	case p.Ways.Hook:
		return "A hook " + noWatch + " For the rest, " + wrap
	}
	return ""
}

// inTheWay names a setting that is in the way, and its cure.
func inTheWay(a *agents.Profile, o setup.Obstacle) string {
	setting := o.Name + " = " + name(o.Value)
	if o.File != "" {
		setting += " in " + name(o.File)
	}
	switch {
	case o.Effect == agents.Unreadable:
		return name(o.File) + " may keep safesh out, but cannot be read: " + phrase(o.Value) + ". Mend it."
	case o.Effect == agents.HooksOff && o.Partial:
		return setting + " turns all hooks off, so what the file tools of " + a.Title +
			" replace is not kept. Delete that setting."
	case o.Effect == agents.HooksOff:
		return setting + " turns all hooks of " + a.Title + " off. Delete that setting."
	case o.Effect == agents.Container:
		return setting + " runs " + a.Title + " in a container, which has neither safesh nor its hooks. " +
			"Turn that off, or install safesh as the image's bash."
	case o.Effect == agents.OwnSandbox:
		return setting + " has " + a.Title + " run no hook, and not the bash on PATH. " +
			"Turn that sandbox off, or start it with: safesh wrap " + a.Name
	case o.Effect == agents.RelativeHome:
		return setting + " is no absolute path, so " + a.Title +
			" reads other settings in each folder. Make it one, and repeat the set-up."
	}
	cure := "Delete that setting."
	if a.CanHook() {
		cure = "Delete that setting, or run: safesh setup --hook " + a.Name
	}
	return setting + " wins over yours, and gives " + a.Title + " another shell. " + cure
}

// SetupFailed gives the cause, and the steps to take by hand.
func SetupFailed(p *setup.Plan, err error) string {
	_, isPlugins := errors.AsType[*setup.PluginError](err)
	if isPlugins || p.File == "" || (!p.Remove && len(p.Wanted) == 0) {
		return Error(err)
	}
	out := "safesh: " + text.Show(p.File) + " was left untouched: " + text.Escape(err.Error()) + "\n"
	if p.Remove {
		return out + "Mend that and repeat the command, or by hand delete the settings that name safesh.\n"
	}
	out += "Mend that and repeat the command, or by hand:\n"
	if p.LinkChanges {
		out += "  mkdir -p " + text.Show(filepath.Dir(p.Link)) +
			" && ln -sf " + text.ShowAll([]string{p.Program, p.Link}) + "\n"
	}
	for _, wanted := range p.Wanted {
		if list, ok := strings.CutSuffix(wanted.Key, "[]"); ok {
			out += "  add to the list " + list + " in that file: " + text.Escape(wanted.New) + "\n"
		} else {
			out += "  set " + wanted.Key + " in that file to " + text.Escape(wanted.New) + "\n"
		}
	}
	return out + setupSteps(p)
}
