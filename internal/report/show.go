package report

import (
	"fmt"
	"strings"
	"time"

	"safesh/internal/history"
	"safesh/internal/text"
)

// routineShown is how many routine files are listed, unless a path asks for them.
const routineShown = 10

// A Shown is what `safesh show` says of a step.
type Shown struct {
	history.Step
	// Groups are all of the step's, or with AtPath those at a path.
	Groups []history.Group
	AtPath bool
	Damage error
	Dir    string
}

// Show lists a step's operations, work first, and what could not be kept.
func Show(s Shown) string {
	var out strings.Builder
	step := toJSON(s.Step)
	fmt.Fprintf(&out, "%s  %s", step.ID, step.Time.Local().Format(time.DateTime))
	if step.Dir != "" { // or its record is damaged
		fmt.Fprintf(&out, "  in %s\n  %s", name(string(step.Dir)), text.Escape(string(step.Command)))
	}
	out.WriteByte('\n')
	var routine, missed []string
	for _, g := range s.Groups {
		switch {
		case g.Missed != "":
			missed = append(missed, "  "+miss(shortPath(g.Path, s.Dir), g.Missed)+"\n")
		case g.IsMinor():
			routine = append(routine, operation(g, s.Dir))
		default:
			out.WriteString(operation(g, s.Dir))
		}
	}
	most := routineShown
	if s.AtPath {
		most = len(routine)
	}
	out.WriteString(unlessEmpty("Routine:\n", strings.Join(head(routine, most), ""), ""))
	out.WriteString(more("  and # more: safesh show "+step.ID+" PATH\n", len(routine)-most))
	out.WriteString(unlessEmpty("Not kept:\n", strings.Join(missed, ""), ""))
	switch {
	case s.Damage != nil:
		fmt.Fprintf(&out, "Not all can be shown: %s\n", undoCause(s.Damage))
	case s.Undone:
		out.WriteString("This has been taken back.\n")
	case step.Files > 0:
		fmt.Fprintf(&out, "Kept: %s, %s on disk. To put back: safesh undo %s [PATH]\n",
			count(step.Files, "file"), size(step.Bytes), step.ID)
	case len(missed) < len(s.Groups):
		fmt.Fprintf(&out, "To take it back: safesh undo %s [PATH]\n", step.ID)
	}
	return out.String()
}

// NotAStep answers the ID of a turn or a run.
func NotAStep(s history.Selection) string {
	return fmt.Sprintf("safesh: %s is a %s. For its steps: safesh list %[1]s. For all that it changed: safesh diff %[1]s\n", s.ID, s.Kind)
}

// Operation words one, with its path from dir.
func Operation(o history.Operation, dir string) string {
	return strings.TrimSpace(operation(history.Groups([]history.Operation{o})[0], dir))
}

func operation(g history.Group, dir string) string {
	out := fmt.Sprintf("  %-8s  %s", g.Verb, pathOf(g, dir))
	switch {
	case g.Verb == history.Moved:
		out += " -> " + name(shortPath(g.To, dir))
	case g.Verb == history.ModeSet:
		what, values := rightsChange(g.Change.Change)
		if what != "mode" { // which the verb has said
			values = what + " " + values
		}
		out += "  (" + values + ")"
	case g.IsDir() && g.Takes():
		out += "  (" + count(g.Files, "file") + ", " + size(g.Disk) + " on disk)"
	case g.IsDir() && g.Files > 0:
		out += "  (" + count(g.Files, "file") + ")"
	case g.Takes():
		out += "  (" + size(g.Before.Size) + ")"
	}
	if g.NotKept {
		out += "  (not all kept)"
	}
	return out + "\n"
}

type shownJSON struct {
	stepJSON
	Operations []operationJSON `json:"operations"`
	Missed     []missedJSON    `json:"missed"`
}

type operationJSON struct {
	Op      history.Verb `json:"op"`
	Path    text.Raw     `json:"path"`
	To      text.Raw     `json:"to"`
	Bytes   int64        `json:"bytes"`
	Size    int64        `json:"size"`
	Routine bool         `json:"routine"`
}

type missedJSON struct {
	Path   text.Raw `json:"path"`
	Reason string   `json:"reason"`
}

// ShowJSON is a step and its operations as one object.
func ShowJSON(step history.Step, operations []history.Operation, damage error) string {
	shown := shownJSON{toJSON(step), []operationJSON{}, []missedJSON{}}
	for _, o := range operations {
		if o.Missed != "" {
			shown.Missed = append(shown.Missed, missedJSON{text.Raw(o.Path), o.Missed})
			continue
		}
		op := operationJSON{Op: o.Verb, Path: text.Raw(o.Path), To: text.Raw(o.To), Routine: (history.Group{Operation: o}).IsMinor()}
		if o.Takes() {
			op.Bytes = o.Before.Disk
			op.Size = o.Before.Size
		}
		shown.Operations = append(shown.Operations, op)
	}
	if damage != nil {
		shown.Missed = append(shown.Missed, missedJSON{Reason: damage.Error()})
	}
	return jsonLine(shown)
}
