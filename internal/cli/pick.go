package cli

import (
	"errors"
	"fmt"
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

var errLongDiff = errors.New("the diff is too long to browse")

// pick has a person choose from the history. It returns the arguments of an undo, or the
// exit status if there is to be none.
func (c command) pick() (from since, operands []string, status int) {
	if !tty.Is(os.Stdin, os.Stdout) {
		return from, nil, c.misuse("-i needs a terminal. Without one, use safesh list and safesh undo ID")
	}
	h := openHistory()
	listing := report.Listing{Dir: h.Store.RealDir()}
	listing.Rows = first(h.Where(func(r *store.Record) bool { return isListed(h, r) }), browsedSteps)
	listing.Prompts = promptsOf(h, listing.Rows)
	h.Store.Release()
	if len(listing.Rows) == 0 {
		fmt.Fprint(os.Stderr, report.List(listing))
		return from, nil, 1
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
		fmt.Fprint(os.Stderr, report.Error(err))
		return from, nil, 1
	case choice.ID == "":
		fmt.Fprint(os.Stderr, report.UndoDeclined)
		return from, nil, 1
	case choice.Since:
		return since{word: choice.ID}, nil, 0
	}
	return from, append([]string{choice.ID}, choice.Paths...), 0
}

// A shortText takes no more once it is long enough to browse.
type shortText struct{ text strings.Builder }

func (t *shortText) Write(more []byte) (int, error) {
	if t.text.Len() > browsedBytes {
		t.text.WriteString("# For the rest: safesh diff\n")
		return 0, errLongDiff
	}
	return t.text.Write(more)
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
	var diff shortText
	if damage := writeDiff(&diff, h, request, func(patch string) string { return report.PatchForReading(patch, false) }); damage != nil {
		return "# Its record is damaged.\n" + diff.text.String()
	}
	return diff.text.String()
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
