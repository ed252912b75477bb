package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"safesh/approval"
	"safesh/internal/history"
	"safesh/internal/journal"
	"safesh/internal/store"
	"safesh/internal/text"
)

func TestQuantities(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{number(999), "999"}, {number(1234567), "1,234,567"},
		{count(0, "file"), "0 files"}, {count(1, "file"), "1 file"}, {countAs(1000, "entry", "entries"), "1,000 entries"},
		{size(1023), "1023 B"}, {size(1536), "1.5 KiB"}, {size(10 << 30), "10.0 GiB"},
		{duration(10 * time.Second), "10s"}, {duration(10 * time.Minute), "10m"}, {duration(90 * time.Minute), "1h30m"},
		{duration(time.Hour + time.Second), "1h0m1s"}, {duration(24 * time.Hour), "24h"}, {duration(7 * 24 * time.Hour), "7d"},
		{age(time.Now().Add(-90 * time.Second)), "1 minute ago"}, {age(time.Now().Add(-73 * time.Hour)), "3 days ago"},
		{names([]string{"a", "b c"}, 2), "a, 'b c'"}, {names([]string{"a", "b", "c"}, 1), "a, and 2 more"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestReviewLinesUpItsRootsAndCountsTheRest(t *testing.T) {
	got := Decision(approval.Decision{Verdict: approval.Review, Roots: strings.Fields("/a /b /c /d /e /f /g /h")})
	for _, want := range []string{"  rm -rf would remove  /a\n", "\n                       /f\n                       and 2 more\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func TestMessagesAreShortAndHoldNoControls(t *testing.T) {
	awkward := "/\x1b[2J" + strings.Repeat("x", 5000)
	many := slices.Repeat([]string{awkward}, 100)
	summary := approval.Summary{State: approval.StateValidated}
	summary.Command = awkward
	summary.Roots = many
	summary.Missing = many
	for _, message := range []string{
		Decision(approval.Decision{Verdict: approval.Review, Roots: many, Missing: many}),
		Summary(summary, false),
		NotKept(awkward),
		NotImported(slices.Repeat([]error{errors.New(awkward)}, 100)),
	} {
		if len(message) >= maxMessage || strings.Contains(message, "\x1b") || !strings.Contains(message, `\033[2J`) {
			t.Errorf("%d bytes: %.300q", len(message), message)
		}
	}
}

func TestPatchQuotesNamesAndCommentsOutWhatLiesElsewhere(t *testing.T) {
	pair := FilePair{Old: []byte("one\n"), New: []byte("two\n")}
	pair.Verb = history.Replaced
	pair.Path = "/project/a\tb"
	pair.Before = store.Version{Mode: 0o100644}
	pair.After = pair.Before
	const want = `diff --git "a/a\011b" "b/a\011b"` + "\n" + `--- "a/a\011b"` + "\n" + `+++ "b/a\011b"` + "\n@@ -1,1 +1,1 @@\n-one\n+two\n"
	if got := Patch(pair, "/project"); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	for line := range strings.Lines(Patch(pair, "/other")) {
		if !strings.HasPrefix(line, "# ") {
			t.Errorf("git apply would act on %q", line)
		}
	}
}

func TestShortLogHasTheNewestEntriesInOrder(t *testing.T) {
	var book Logbook
	for i := range 100 {
		book.Entries = append(book.Entries, journal.Entry{Event: journal.Denied, Command: text.Raw(fmt.Sprint("line ", i))})
	}
	rows := slices.Collect(strings.Lines(Log(book, false)))
	omitted := 100 - len(rows[1:])
	if want := fmt.Sprintf("(%d earlier entries: safesh log --all)\n", omitted); rows[0] != want {
		t.Errorf("it opens with %q, want %q", rows[0], want)
	}
	for i, row := range rows[1:] {
		if !strings.HasSuffix(row, fmt.Sprintf("line %d\n", omitted+i)) {
			t.Errorf("row %d is %q", i, row)
		}
	}
}
