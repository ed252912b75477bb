package report

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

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
}

// Patch writes a pair as git does. Paths are from top.
func Patch(p FilePair, top string) string {
	from, to := strings.TrimPrefix(shortPath(p.Path, top), "/"), strings.TrimPrefix(shortPath(p.To, top), "/")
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
		return fmt.Sprintf("# %s: mode %04o -> %04o\n", gitName(from), p.Before.Mode.Perm(), p.After.Mode.Perm())
	}
	switch {
	case p.Unread != nil:
		return "# " + gitName(from) + ": " + string(p.Verb) + ", and not compared: " + text.Escape(p.Unread.Error()) + "\n"
	case bytes.Equal(p.Old, p.New):
		return out
	case bytes.IndexByte(p.Old, 0) >= 0 || bytes.IndexByte(p.New, 0) >= 0:
		return out + "Binary files " + oldName + " and " + newName + " differ\n"
	}
	_, hunks, _ := bytes.Cut(diff.Diff("", p.Old, "", p.New), []byte("\n@@"))
	return out + "--- " + endName(oldName) + "\n+++ " + endName(newName) + "\n@@" + string(hunks)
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

// PatchForReading escapes what a terminal would act on in a patch.
func PatchForReading(patch string) string {
	var out strings.Builder
	for line := range strings.Lines(patch) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, cell := range cells {
			cells[i] = text.Escape(cell)
		}
		out.WriteString(strings.Join(cells, "\t") + "\n")
	}
	return out.String()
}
