package cli

import (
	"bufio"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"safesh/internal/fsx"
	"safesh/internal/history"
	"safesh/internal/report"
	"safesh/internal/store"
)

const (
	// listedSteps is how many the table has without --all.
	listedSteps = 20
	// pipeWidth is the table's when no terminal says otherwise.
	pipeWidth = 160
)

func runList(c command, args []string) int {
	flags := c.flags()
	all, asJSON, complete := flags.Bool("all", false, ""), flags.Bool("json", false, ""), flags.Bool("complete", false, "")
	operands, status, ok := c.parse(flags, args, 0, 1)
	if !ok {
		return status
	}
	asked := strings.Join(operands, "")
	if *complete {
		printCompletions(history.New(openStore()), asked)
		return 0
	}
	h := openHistory()
	defer h.Store.Release()
	listing := report.Listing{Asked: asked, All: *all, Dir: workDir(h), Width: pipeWidth}
	rows := rowsFor(h, listing)
	if *all || asked != "" { // the project's own disk is within reach
		defer func() { fmt.Fprint(os.Stderr, report.Unreachable(h.Store.Unreachable)) }()
	}
	if *asJSON {
		out := bufio.NewWriter(os.Stdout)
		defer out.Flush()
		for row := range rows {
			fmt.Fprint(out, report.ListJSON(row.Step))
		}
		return 0
	}
	if *all {
		listing.Rows = slices.Collect(rows)
	} else if listing.Rows = first(rows, listedSteps+1); len(listing.Rows) > listedSteps {
		listing.Rows = listing.Rows[:listedSteps]
		listing.More = true
	}
	if width, _, err := term.GetSize(1); err == nil && width > 0 {
		listing.Width = width
	}
	fmt.Print(report.List(listing))
	return 0
}

// isListed reports whether a record changed work in this project. An undo shows in the step that it took back.
func isListed(h *history.History, r *store.Record) bool {
	return (r.Meant || r.Damage != nil) && !history.IsUndo(&r.Header) && h.InProject(r)
}

// rowsFor yields the steps to list. A bare name that no step has changed here is looked
// for in every folder.
func rowsFor(h *history.History, l report.Listing) iter.Seq[history.Found] {
	// An undo that displaced nothing holds nothing to look for.
	isWorthListing := func(h *store.Header) bool { return !history.IsUndo(h) || h.Files > 0 }
	switch {
	case l.Asked == "" && l.All:
		return h.Where(func(r *store.Record) bool { return isWorthListing(&r.Header) })
	case l.Asked == "":
		return h.Where(func(r *store.Record) bool { return isListed(h, r) })
	}
	return func(yield func(history.Found) bool) {
		found := false
		for row := range h.At(recordedPath(h, l.Asked)) {
			if found = true; isWorthListing(row.Header()) && !yield(row) {
				return
			}
		}
		if name := strings.TrimRight(l.Asked, "/"); !found && !strings.Contains(name, "/") {
			h.Named(name)(yield)
		}
	}
}

// printCompletions prints the IDs and the kept paths that begin with a word, one to
// a line. A folder that has more in it ends in a slash.
func printCompletions(h *history.History, word string) {
	const mostSteps = 200
	spelled := word[:strings.LastIndexByte(word, '/')+1]
	dir := recordedPath(h, spelled+".")
	var words []string
	for _, step := range first(h.At(dir), mostSteps) {
		if step.Undone || history.IsUndo(step.Header()) {
			continue
		}
		words = append(words, step.Header().ID)
		for _, name := range namesIn(h, step.Step, dir) {
			words = append(words, spelled+name)
		}
	}
	for _, r := range h.Latest().Records {
		words = append(words, r.ID)
	}
	slices.Sort(words)
	for _, candidate := range slices.Compact(words) {
		if strings.HasPrefix(candidate, word) && !strings.Contains(candidate, "\n") {
			fmt.Println(candidate)
		}
	}
}

// namesIn lists the entries of a folder at or below which a step changed something.
func namesIn(h *history.History, step history.Step, dir string) (names []string) {
	add := func(c history.Change) {
		rest, isInside := strings.CutPrefix(c.Path, fsx.Join(dir, ""))
		name, _, hasMore := strings.Cut(rest, "/")
		if hasMore || c.Before.Mode.IsDir() {
			name += "/"
		}
		if isInside && name != ".git/" {
			names = append(names, name)
		}
	}
	operations, _ := h.Operations(step.Records, dir)
	for _, o := range operations {
		if add(o.Change); o.Path == dir {
			for _, c := range history.Entries(h.Store, o.Change) {
				add(c)
			}
		}
	}
	return names
}
