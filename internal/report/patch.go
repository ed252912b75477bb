package report

import (
	"bytes"
	"fmt"
	"iter"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/history"
	"safesh/internal/store"
	"safesh/internal/text"
)

// MaxDiffed is the size of the largest file that is compared.
const MaxDiffed = 4 << 20

// A FilePair is an operation on a file or a link, with the content before and after it.
type FilePair struct {
	history.Operation
	Old, New []byte
	// Unread says why the content is not there.
	Unread error
	// WithData is set if the patch of a binary file is to have its content.
	WithData bool
	// Format is that of the repository.
	Format git.ObjectFormat
}

// Patch writes a pair as git does. Paths are from top, and what git would refuse is a comment:
// what lies elsewhere, and the .git of a submodule or a worktree.
func Patch(p FilePair, top string) string {
	isRefused := func(path string) bool { return !fsx.Within(path, top) || strings.HasSuffix(path, "/.git") }
	if isRefused(p.Path) || (p.Verb == history.Moved && isRefused(p.To)) {
		p.WithData = false
		var out strings.Builder
		for line := range strings.Lines(patchFrom(p, "/")) {
			out.WriteString("# " + strings.TrimPrefix(line, "# "))
		}
		return out.String()
	}
	return patchFrom(p, top)
}

func patchFrom(p FilePair, top string) string {
	from, to := strings.TrimPrefix(p.Path, fsx.Join(top, "")), strings.TrimPrefix(p.To, fsx.Join(top, ""))
	if p.Verb != history.Moved {
		to = from
	}
	oldName, newName := gitName("a/"+from), gitName("b/"+to)
	out := "diff --git " + oldName + " " + newName + "\n"
	switch {
	case p.Verb == history.Moved:
		return out + "similarity index 100%\nrename from " + gitName(from) + "\nrename to " + gitName(to) + "\n"
	case !p.Before.Exists():
		out += "new file mode " + gitMode(p.After) + "\n"
		oldName = "/dev/null"
	case !p.After.Exists():
		out += "deleted file mode " + gitMode(p.Before) + "\n"
		newName = "/dev/null"
	case gitMode(p.Before) != gitMode(p.After):
		out += "old mode " + gitMode(p.Before) + "\nnew mode " + gitMode(p.After) + "\n"
	case p.Verb == history.ModeSet: // git has no word for it
		what, values := rightsChange(p.Change.Change)
		return "# " + gitName(from) + ": " + what + " " + values + "\n"
	}
	switch {
	case p.Unread != nil:
		return "# " + gitName(from) + ": " + string(p.Verb) + ", and not compared: " + text.Escape(p.Unread.Error()) + "\n"
	case bytes.Equal(p.Old, p.New) && p.Before.Mode == p.After.Mode:
		return ""
	case bytes.Equal(p.Old, p.New):
		return out
	case p.isBinary():
		differ := "Binary files " + oldName + " and " + newName + " differ\n"
		if p.WithData { // the whole of both versions, as `git diff --binary` may have
			return "# " + differ + out + indexLine(p) + "GIT binary patch\n" + literal(p.New) + literal(p.Old)
		}
		return out + indexLine(p) + differ
	}
	return out + "--- " + endName(oldName) + "\n+++ " + endName(newName) + "\n@@" + p.hunks()
}

func (p FilePair) isBinary() bool {
	return bytes.IndexByte(p.Old, 0) >= 0 || bytes.IndexByte(p.New, 0) >= 0
}

// hunks returns them without the mark that begins the first.
func (p FilePair) hunks() string {
	_, hunks, _ := bytes.Cut(diff.Diff("", p.Old, "", p.New), []byte("\n@@"))
	return string(hunks)
}

func gitMode(v store.Version) string {
	switch {
	case v.Mode.IsLink():
		return "120000"
	case v.Mode.Perm()&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// gitName quotes a name as C does, if it has anything in it that is not plain text.
func gitName(name string) string {
	if text.Escape(name) == name && !strings.ContainsAny(name, `"\`) {
		return name
	}
	quoted := []byte{'"'}
	for _, b := range []byte(name) {
		switch {
		case b == '"' || b == '\\':
			quoted = append(quoted, '\\', b)
		case b < ' ' || b > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}

// endName marks the end of a name with a blank in it, as patch needs.
func endName(name string) string {
	if strings.Contains(name, " ") && name[0] != '"' {
		return name + "\t"
	}
	return name
}

// PatchForReading escapes what a terminal would act on in a patch, and may colour it as git does.
func PatchForReading(patch string, colour bool) string {
	var out strings.Builder
	inHunks := false
	for line := range strings.Lines(patch) {
		code := ""
		inHunks = inHunks && !strings.HasPrefix(line, "diff ")
		switch {
		case strings.HasPrefix(line, "@@"):
			inHunks = true
			code = cyan
		case line[0] == '#':
			code = yellow
		case !inHunks:
			code = bold
		case line[0] == '+':
			code = green
		case line[0] == '-':
			code = plainRed
		}
		out.WriteString(paint(escapeAround(strings.TrimSuffix(line, "\n"), "\t"), code, colour) + "\n")
	}
	return out.String()
}

// escapeAround escapes all but a separator.
func escapeAround(s, separator string) string {
	parts := strings.Split(s, separator)
	return strings.Join(each(parts, len(parts), text.Escape), separator)
}

const (
	bold     = "1"
	red      = "1;31"
	plainRed = "31"
	green    = "32"
	yellow   = "33"
	cyan     = "36"
)

func paint(words, code string, colour bool) string {
	if !colour || code == "" || words == "" {
		return words
	}
	return "\x1b[" + code + "m" + words + "\x1b[0m"
}

// Preamble has comments on what a patch cannot show. withRoutine is set if the patch has routine files.
func Preamble(operations []history.Operation, withRoutine bool, top string) string {
	var out strings.Builder
	var routine int64
	for _, g := range history.Groups(operations) {
		_, isInGitFolder := history.GitFolderOf(g.Path)
		isTree := g.After.Whole || (g.Before.Whole && g.Verb == history.Moved)
		switch {
		case isInGitFolder:
		case g.Flags.Has(store.Routine) && !withRoutine:
			routine++
		case g.Path == "":
			out.WriteString("# not kept: " + miss("", g.Missed) + "\n")
		case g.IsDir() && (isTree || g.Files == 0 || g.Missed != ""):
			out.WriteString("# " + strings.TrimLeft(operation(g, top), " "))
		}
	}
	if routine > 0 {
		out.WriteString("# not shown: " + count(routine, "change") + " to what tools make again\n")
	}
	return out.String()
}

// DiffStat lists how many lines each pair adds and removes.
func DiffStat(pairs iter.Seq[FilePair], top string, colour bool) string {
	const barWidth = 40
	type row struct {
		name, note     string
		added, removed int64
	}
	var rows []row
	var all row
	var most int64
	width := 0
	for p := range pairs {
		r := row{name: name(shortPath(p.Path, top))}
		switch {
		case p.Verb == history.Moved:
			r.name += " => " + name(shortPath(p.To, top))
		case p.Verb == history.ModeSet:
			what, values := rightsChange(p.Change.Change)
			r.note = what + " " + values
		case p.Unread != nil, p.isBinary():
			r.note = fmt.Sprintf("%s -> %s", size(p.Before.Size), size(p.After.Size))
		default:
			hunks := p.hunks()
			r.added = int64(strings.Count(hunks, "\n+"))
			r.removed = int64(strings.Count(hunks, "\n-"))
		}
		rows = append(rows, r)
		all.added += r.added
		all.removed += r.removed
		most = max(most, r.added+r.removed)
		width = max(width, text.Width(r.name))
	}
	if len(rows) == 0 {
		return ""
	}
	bar := func(sign string, lines int64) string {
		if most > barWidth {
			lines = (lines*barWidth + most - 1) / most
		}
		return strings.Repeat(sign, int(lines))
	}
	var out strings.Builder
	for _, r := range rows {
		if r.note == "" {
			bars := paint(bar("+", r.added), green, colour) + paint(bar("-", r.removed), plainRed, colour)
			r.note = strings.TrimRight(fmt.Sprintf("%*d %s", len(fmt.Sprint(most)), r.added+r.removed, bars), " ")
		}
		fmt.Fprintf(&out, " %s | %s\n", cell(r.name, width), r.note)
	}
	return fmt.Sprintf("%s %s changed, %s(+), %s(-)\n", out.String(), count(len(rows), "file"),
		count(all.added, "insertion"), count(all.removed, "deletion"))
}

// rightsChange tells the mode of a change, or else its owner and group.
func rightsChange(c store.Change) (what, values string) {
	if c.Before.Mode == c.After.Mode {
		return "owner", fmt.Sprintf("%d:%d -> %d:%d", c.Before.Owner, c.Before.Group, c.After.Owner, c.After.Group)
	}
	return "mode", fmt.Sprintf("%04o -> %04o", c.Before.Mode.Perm(), c.After.Mode.Perm())
}
