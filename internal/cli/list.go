package cli

import (
	"iter"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"safesh/internal/history"
	"safesh/internal/report"
	"safesh/internal/store"
	"safesh/internal/text"
)

const (
	// listedSteps is how many the table has without --all.
	listedSteps = 20
	// pipeWidth is the table's when no terminal says otherwise.
	pipeWidth = 160
)

func runList(c *call) error {
	h := openHistory(c.args...)
	defer h.Store.Release()
	named, err := c.named(h)
	switch words := named.Operands; {
	case err != nil:
		return err
	case len(words) > 1 && history.LooksLikeID(words[0]):
		return notKept(h, words[0])
	case len(words) > 1:
		return c.misuse("unexpected argument " + text.Show(words[1]))
	}
	moment, err := c.since.moment(h)
	if err != nil {
		return err
	}
	listing := report.Listing{
		Asked: strings.Join(named.Operands, ""), All: c.all, Within: named.Selection.ID, Since: c.since.word,
		Dir: h.Store.RealDir(), Width: pipeWidth,
	}
	rows := within(rowsFor(h, listing), listing.Within, moment)
	if c.all || listing.Asked != "" { // the project's own disk is within reach
		defer func() { warn(report.Unreachable(h.Store.Unreachable)) }()
	}
	if c.json {
		for row := range rows {
			if err := printResult(report.ListJSON(row.Step)); err != nil {
				return err
			}
		}
		return nil
	}
	isWhole := c.all || listing.Within != "" || listing.Since != ""
	for row := range rows {
		if !isWhole && len(listing.Rows) == listedSteps {
			listing.More = true
			break
		}
		listing.Rows = append(listing.Rows, row)
	}
	if width, _, err := term.GetSize(1); err == nil && width > 0 {
		listing.Width = width
	}
	listing.Prompts = promptsOf(h, listing.Rows)
	return printResult(report.List(listing))
}

// within leaves the steps of a run or a turn, if an ID is given, from a moment on.
func within(rows iter.Seq[history.Found], id string, moment history.Moment) iter.Seq[history.Found] {
	return func(yield func(history.Found) bool) {
		for row := range rows {
			isPart := id == "" || isPartOf(row.Header(), id)
			if isPart && moment.Precedes(row.Records[0]) && !yield(row) {
				return
			}
		}
	}
}

// isPartOf reports whether an ID is that of a step, or of its turn or its run.
func isPartOf(h *store.Header, id string) bool { return id == h.ID || id == h.Turn || id == h.Run }

// promptsOf returns the record that each turn among some steps began with, by its ID.
func promptsOf(h *history.History, rows []history.Found) map[string]*store.Record {
	prompts := map[string]*store.Record{}
	for _, row := range rows {
		if turn := row.Header().Turn; turn != "" && prompts[turn] == nil {
			prompts[turn] = h.Prompt(turn)
		}
	}
	return prompts
}

// isListed reports whether a record changed work in this project. An undo shows in the step that it took back.
func isListed(h *history.History, r *store.Record) bool {
	return (r.Meant || r.Damage != nil) && !r.IsUndo() && h.InProject(r)
}

// rowsFor yields the steps to list. A bare name that no step has changed here is looked
// for in every folder.
func rowsFor(h *history.History, l report.Listing) iter.Seq[history.Found] {
	// An undo that displaced nothing holds nothing to look for.
	isWorthListing := func(h *store.Header) bool { return h.Kind != store.Turn && (!h.IsUndo() || h.Files > 0) }
	switch {
	case l.Asked == "" && l.All:
		return h.Where(func(r *store.Record) bool { return isWorthListing(&r.Header) })
	case l.Asked == "" && l.Within != "": // wherever they ran
		return h.Where(func(r *store.Record) bool { return r.Meant && !r.IsUndo() && isPartOf(&r.Header, l.Within) })
	case l.Asked == "":
		return h.Where(func(r *store.Record) bool { return isListed(h, r) })
	}
	return func(yield func(history.Found) bool) {
		found := false
		for row := range h.At(recordedPath(h, l.Asked)) {
			found = true
			if isWorthListing(row.Header()) && !yield(row) {
				return
			}
		}
		switch name := strings.TrimRight(l.Asked, "/"); {
		case found:
		case !strings.Contains(name, "/"):
			if projects := h.Store.ProjectsLacking(history.NameFits(name)); len(projects) > 0 { // it went outside safesh
				h = catchUp(h.Store, projects)
			}
			h.Named(history.NameFits(name))(yield)
		case strings.ContainsAny(filepath.Base(name), "*?"):
			h.Named(history.PathFits(recordedPath(h, name)))(yield)
		}
	}
}
