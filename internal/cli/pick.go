package cli

import (
	"os"
	"strings"

	"safesh/internal/browse"
	"safesh/internal/history"
	"safesh/internal/report"
	"safesh/internal/store"
	"safesh/internal/tty"
)

// What the full-screen history shows at most.
const (
	browsedSteps = 1000
	browsedBytes = 1 << 20
)

// pick has a person choose from the history, and makes that the arguments of the undo.
func (c *call) pick() error {
	if !tty.Is(os.Stdin, os.Stdout) {
		return c.misuse("-i needs a terminal. Without one, use safesh list and safesh undo ID")
	}
	h := openHistory()
	listing := report.Listing{Dir: h.Store.RealDir()}
	listing.Rows = first(h.Where(func(r *store.Record) bool { return isListed(h, r) }), browsedSteps)
	listing.Prompts = promptsOf(h, listing.Rows)
	h.Store.Release()
	if len(listing.Rows) == 0 {
		return refuse(report.List(listing))
	}
	source := browse.Source{
		Diff:  func(id, path string) string { return browsedDiff(h, id, path) },
		Files: func(id string) []browse.File { return browsedFiles(h, id) },
	}
	for _, row := range listing.Outline() {
		source.Rows = append(source.Rows, browse.Row(row))
	}
	choice, err := browse.Run(source, func(lines []string) []string {
		return strings.Split(report.PatchForReading(strings.Join(lines, "\n")+"\n", useColour()), "\n")
	})
	switch {
	case err != nil:
		return err
	case choice.ID == "":
		return refuse(report.UndoDeclined)
	case choice.Since:
		c.since.word = choice.ID
	default:
		c.args = append([]string{choice.ID}, choice.Paths...)
	}
	return nil
}

func browsedDiff(h *history.History, id, path string) string {
	defer h.Store.Release()
	selection, err := h.ByID(id)
	if err != nil || len(selection.Records) == 0 {
		return "# It is no longer kept."
	}
	request := history.Request{Records: selection.Records}
	if path != "" {
		request.Paths = []string{path}
	}
	comments, top, damage := preamble(h, request)
	if damage != nil {
		comments = "# Its record is damaged.\n" + comments
	}
	diff := []byte(comments)
	for pair := range filePairs(h, request, top) {
		if len(diff) > browsedBytes {
			diff = append(diff, "# For the rest: safesh diff\n"...)
			break
		}
		diff = append(diff, report.Patch(pair, top)...)
	}
	return report.PatchForReading(string(diff), false)
}

func browsedFiles(h *history.History, id string) (files []browse.File) {
	defer h.Store.Release()
	selection, _ := h.ByID(id)
	for _, o := range h.Edits(history.Request{Records: selection.Records}) {
		isFolder := o.Before.IsFolder() || o.After.IsFolder()
		if o.Path != "" && (!isFolder || o.Verb == history.ModeSet) {
			files = append(files, browse.File{Path: o.Path, Label: report.Operation(o, h.Store.RealDir())})
		}
	}
	return files
}
