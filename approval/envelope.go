package approval

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/internal/agent/envelope"
	"safesh/internal/env/state"
	"safesh/internal/text"
)

// maxSnapshotSize bounds what is read of a file that an envelope sources.
const maxSnapshotSize = 4 << 20

// AdmitWrapped is Admit for a line that a coding agent may have put in an
// envelope. The request is bound to the model's own command, and Run is the
// envelope with that command's Run inside. If the envelope hands the command to
// another safesh, that one decides, so that an approval is spent once.
func (g *Gate) AdmitWrapped(line Input) Decision {
	return g.admitInside(line, envelope.MaxDepth)
}

func (g *Gate) admitInside(line Input, depth int) Decision {
	line.Text = envelope.StripEchoes(line.Text)
	outer, ok := envelope.Peel(line.Text, line.Args, line.getenv)
	if !ok || depth == 0 {
		return g.Admit(line)
	}
	inner := line
	inner.Text = outer.Wrap("", ":")
	if !g.Ignores(inner) {
		return g.Admit(line)
	}
	switch {
	case outer.Shell == "":
		if strings.ContainsAny(outer.Command, "*?[") && strings.Contains(outer.Command, "rm") {
			inner.Options = optionsAfter(outer.Setup, line.Options)
		}
	case outer.ToSafesh():
		return Decision{Verdict: Allow, Run: line.Text}
	case outer.ToBash():
		inner.Options = nil
		inner.Args = nil
	default:
		return g.Admit(line)
	}
	inner.Text = outer.Command
	d := g.admitInside(inner, depth-1)
	if d.Verdict == Allow {
		d.Run = outer.Wrap(restorePath(), d.Run)
	}
	return d
}

// Ignores reports whether a line holds nothing that the gate would act on.
func (g *Gate) Ignores(line Input) bool {
	d := g.Check(line)
	deletes := d.Runtime || len(d.Roots) > 0
	return d.Verdict == Allow && !deletes && d.Run == line.Text
}

// restorePath returns a command that puts the rm guard first on PATH, which an agent's
// snapshot of the user's shell has replaced. It is one line, which leaves the line
// numbers in bash's messages as they were.
func restorePath() string {
	guard, err := state.GuardDir()
	if err != nil {
		return "" // the front end says so
	}
	return "PATH=" + text.Quote(guard) + ":$PATH"
}

// optionsAfter returns the options that are on once an envelope's set-up has run.
func optionsAfter(setup []envelope.SetupStep, options []string) []string {
	options = slices.Clone(options)
	turn := func(option string, on bool) {
		if strings.Contains(option, "glob") {
			options = slices.DeleteFunc(options, func(o string) bool { return o == option })
			if on {
				options = append(options, option)
			}
		}
	}
	for _, step := range setup {
		turn(step.Option, step.On)
		// A snapshot holds the user's options as `shopt -p` and `set +o` print them.
		for line := range strings.Lines(readSnapshot(step.Source)) {
			words := strings.Split(strings.TrimSuffix(line, "\n"), " ")
			if len(words) == 3 && (words[0] == "shopt" || words[0] == "set") {
				turn(words[2], words[1] == "-s" || words[1] == "-o")
			}
		}
	}
	return options
}

func readSnapshot(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSnapshotSize {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}
