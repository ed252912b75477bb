package report

import "safesh/internal/agent/doctor"

// standing is what doctor opens with: what can be undone in this project, and outside it.
func standing(d doctor.Diagnosis) string {
	inside, outside := undoable(d)
	return "In this project (" + name(d.Cover.Project) + "), undo takes back " + inside + ".\nOutside it, undo takes back " + outside + ".\n"
}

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
