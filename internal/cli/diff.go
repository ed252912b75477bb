package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"

	"safesh/internal/env/session"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/history"
	"safesh/internal/report"
	"safesh/internal/store"
	"safesh/internal/tty"
)

var (
	errTooLargeToCompare = errors.New("it is larger than 4 MiB")
	errIgnored           = errors.New("git ignores it, so it may hold secrets")
	errOutside           = errors.New("it is outside the project, so it may hold secrets")
)

func runDiff(c *call) error {
	h := openHistory(c.args...)
	defer h.Store.Release()
	chosen, err := c.choose(h)
	if err != nil {
		return err
	}
	if !chosen.Selection.IsStep() { // a later turn goes on from where the undo of an earlier one has left its files
		if standing := h.Standing(chosen.Records); len(standing) > 0 {
			chosen.Records = standing
		}
	}
	out, closePager := pager()
	show := func(patch string) string { return patch }
	if tty.Is(os.Stdout) {
		show = func(patch string) string { return report.PatchForReading(patch, useColour()) }
	}
	comments, top, damage := preamble(h, chosen.Request)
	fmt.Fprint(out, show(comments))
	if pairs := filePairs(h, chosen.Request, top); c.stat {
		fmt.Fprint(out, report.DiffStat(pairs, top, useColour()))
	} else {
		for pair := range pairs {
			if _, err := io.WriteString(out, show(report.Patch(pair, top))); err != nil {
				break // closePager tells of it
			}
		}
	}
	h.Store.Release() // a reader may take a while
	if err := closePager(); err != nil {
		return fmt.Errorf("write the patch: %w", err)
	}
	if damage != nil {
		return fmt.Errorf("not all can be shown: %w", damage)
	}
	return nil
}

// preamble returns comments on what a patch cannot show, and the folder that its paths are from.
func preamble(h *history.History, request history.Request) (comments, top string, damage error) {
	operations, damage := h.Changes(request)
	top = h.Store.Project
	if !slices.ContainsFunc(request.Records, h.InProject) {
		top = string(request.Records[len(request.Records)-1].Project)
	}
	return report.GitPreamble(h.GitChanges(operations), top) + report.Preamble(operations, len(request.Paths) > 0, top), top, damage
}

// pager returns standard output, through the user's pager at a terminal. done waits for the reader.
func pager() (out io.Writer, done func() error) {
	command := cmp.Or(os.Getenv("PAGER"), "less")
	program, _, _ := strings.Cut(command, " ")
	if _, err := exec.LookPath(program); err != nil || !tty.Is(os.Stdout) || session.UnderAgent() {
		buffer := bufio.NewWriter(os.Stdout)
		return buffer, buffer.Flush
	}
	// It is all written first, so that the store is not held while a person reads.
	var whole bytes.Buffer
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Stdin = &whole
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(), "LESS="+cmp.Or(os.Getenv("LESS"), "FRX"))
	return &whole, func() error {
		signal.Ignore(os.Interrupt) // that is for the pager
		_ = cmd.Run()               // its reader may quit at any time
		return nil
	}
}

// filePairs yields the files and links that some records changed, with their content.
func filePairs(h *history.History, request history.Request, top string) iter.Seq[report.FilePair] {
	edits := splitMovesAcross(h.Edits(request), top)
	_, gitFolder := git.Folders(top)
	format := git.FormatOf(gitFolder)
	forAgent := isAgent(h.Store)
	var ignored fsx.PathSet
	if forAgent {
		ignored = h.Ignored(request, edits)
	}
	// A binary file's data is for git apply. Nobody reads it.
	withData := !tty.Is(os.Stdout) && !forAgent
	return func(yield func(report.FilePair) bool) {
		for _, o := range edits {
			isInside := fsx.Within(o.Path, h.Store.Project) && fsx.Within(cmp.Or(o.To, o.Path), h.Store.Project)
			for _, pair := range pairsOf(o) {
				pair.WithData = withData
				pair.Format = format
				if ignored[o.Path] {
					pair.Unread = errIgnored
				} else if forAgent && !isInside {
					pair.Unread = errOutside
				}
				if !yield(withContent(h, pair)) {
					return
				}
			}
		}
	}
}

// splitMovesAcross makes a deletion and a new file of each move into or out of a folder, as a patch
// has no other paths. Each has the other's path as its To.
func splitMovesAcross(edits []history.Operation, top string) (split []history.Operation) {
	for _, o := range edits {
		if o.Verb != history.Moved || fsx.Within(o.Path, top) == fsx.Within(o.To, top) {
			split = append(split, o)
			continue
		}
		made := history.Operation{Verb: history.Created, To: o.Path}
		made.Path = o.To
		made.After = o.Before
		split = append(split, history.Operation{Change: o.Change, Verb: history.Deleted, To: o.To}, made)
	}
	return split
}

// pairsOf leaves out what git has no word for. Like git, it takes a file that becomes a link for two changes.
func pairsOf(o history.Operation) []report.FilePair {
	for _, v := range []*store.Version{&o.Before, &o.After} {
		if !v.Mode.IsFile() && !v.Mode.IsLink() {
			*v = store.Version{}
		}
	}
	if !o.Before.Exists() && !o.After.Exists() {
		return nil
	}
	changesType := o.Before.Exists() && o.After.Exists() && o.Before.Mode.Type() != o.After.Mode.Type()
	if !changesType || o.Verb == history.Moved {
		return []report.FilePair{{Operation: o}}
	}
	gone, made := o, o
	gone.After = store.Version{}
	made.Before = store.Version{}
	return []report.FilePair{{Operation: gone}, {Operation: made}}
}

func withContent(h *history.History, pair report.FilePair) report.FilePair {
	switch {
	case pair.Verb == history.Moved, pair.Verb == history.ModeSet:
		pair.Unread = nil
	case pair.Unread != nil:
	case max(pair.Before.Size, pair.After.Size) > report.MaxDiffed:
		pair.Unread = errTooLargeToCompare
	default:
		// What has only moved away need not be in the store.
		if pair.Old, pair.Unread = h.Content(cmp.Or(pair.To, pair.Path), pair.Before); pair.Unread == nil {
			pair.New, pair.Unread = h.Content(pair.Path, pair.After)
		} else if pair.Missed != "" {
			pair.Unread = errors.New(pair.Missed)
		}
	}
	return pair
}
