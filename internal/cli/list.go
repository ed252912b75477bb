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
	"safesh/internal/keep"
	"safesh/internal/report"
)

const (
	// listedLines is how many the table has without --all.
	listedLines = 20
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
	store := openStore()
	listing := report.Listing{Asked: strings.Join(operands, ""), All: *all, Dir: fsx.Physical(store.Dir), Width: pipeWidth}
	if *complete {
		printCompletions(store, listing.Asked)
		return 0
	}
	rows := rowsFor(store, listing)
	if *all || listing.Asked != "" { // the project's own disk is within reach
		defer func() { fmt.Fprint(os.Stderr, report.Unreachable(store.Unreachable)) }()
	}
	if *asJSON {
		out := bufio.NewWriter(os.Stdout)
		defer out.Flush()
		for row := range rows {
			_, _ = out.WriteString(report.ListJSON(row.Line))
		}
		return 0
	}
	if *all {
		listing.Rows = slices.Collect(rows)
	} else if listing.Rows = first(rows, listedLines+1); len(listing.Rows) > listedLines {
		listing.Rows, listing.More = listing.Rows[:listedLines], true
	}
	if width, _, err := term.GetSize(1); err == nil && width > 0 {
		listing.Width = width
	}
	fmt.Print(report.List(listing))
	return 0
}

// rowsFor yields the lines to list. A bare name that is not kept here is looked for
// in every folder.
func rowsFor(store *keep.Store, l report.Listing) iter.Seq[keep.Found] {
	lines, changes := store.InProject(), (*keep.Line).Shown
	if l.Asked != "" {
		path := keptPath(store, l.Asked)
		lines, changes = store.AtPath(path), func(line *keep.Line) []*keep.Change { return line.Touching(path) }
	} else if l.All {
		lines = store.All()
	}
	return func(yield func(keep.Found) bool) {
		found := false
		for line := range lines {
			// An undo that displaced nothing holds nothing to look for.
			if line.Kind == keep.Undoing && !line.Keeps() {
				continue
			}
			row := keep.Found{Line: line, Changes: changes(line)}
			for _, c := range row.Changes {
				c.Weigh()
			}
			if found = true; !yield(row) {
				return
			}
		}
		if !found && l.Asked != "" && !strings.Contains(strings.TrimRight(l.Asked, "/"), "/") {
			store.ByName(strings.TrimRight(l.Asked, "/"))(yield)
		}
	}
}

// printCompletions prints the IDs and the kept paths that begin with a word, one to
// a line. A folder that has more in it ends in a slash.
func printCompletions(store *keep.Store, word string) {
	const mostLines = 200
	spelled := word[:strings.LastIndexByte(word, '/')+1]
	dir := keptPath(store, spelled+".")
	var words []string
	for _, line := range first(store.AtPath(dir), mostLines) {
		if line.Kind == keep.Undoing {
			continue
		}
		words = append(words, line.ID)
		for _, name := range line.NamesIn(dir) {
			words = append(words, spelled+name)
		}
	}
	for _, line := range first(store.InSession(), mostLines) {
		if line.Traits.Has(keep.Loss) {
			words = append(words, line.ID)
		}
	}
	slices.Sort(words)
	for _, candidate := range slices.Compact(words) {
		if strings.HasPrefix(candidate, word) && !strings.Contains(candidate, "\n") {
			fmt.Println(candidate)
		}
	}
}
