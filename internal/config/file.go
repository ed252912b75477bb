package config

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pelletier/go-toml/v2"
)

const maxFileSize = 1 << 20

// readText returns a file as UTF-8 with plain line ends, however an editor saved it.
func readText(path string) ([]byte, error) {
	// A pipe in the file's place must not hang the shell.
	opened, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	if info, err := opened.Stat(); err == nil && !info.Mode().IsRegular() && path != os.DevNull {
		return nil, errors.New("it is not a regular file")
	}
	content, err := io.ReadAll(io.LimitReader(opened, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxFileSize {
		return nil, errors.New("it is larger than 1 MiB")
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))), err
}

// A file is a settings file as it is being applied.
type file struct {
	path     string
	project  bool
	settings Settings
	lines    []string
}

// An entry is a key of a table, with its value.
type entry struct {
	key   string
	value value
	line  int
}

func (f *file) apply(content []byte) *Fault {
	var table map[string]any
	if err := toml.Unmarshal(content, &table); err != nil {
		fault := &Fault{Path: f.path, Cause: "not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, _ = syntax.Position()
		}
		return fault
	}
	f.lines = strings.Split(string(content), "\n")
	for _, e := range f.entries(table, 0) {
		if e.key == "rule" {
			if fault := f.addRules(e); fault != nil {
				return fault
			}
		} else if err := f.set(e); err != nil {
			return &Fault{f.path, e.line, err.Error()}
		}
	}
	return nil
}

// entries returns the entries of the table that starts after a line, in the file's order.
func (f *file) entries(table map[string]any, after int) (entries []entry) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		entries = append(entries, entry{key, value{table[key]}, f.lineOf(key, after)})
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.line, b.line) })
	return entries
}

// lineOf returns the first line past after that starts with key, or 0. The library
// keeps no positions of what it has decoded, and only messages depend on this.
func (f *file) lineOf(key string, after int) int {
	for i := after; i < len(f.lines); i++ {
		line := strings.TrimLeft(f.lines[i], " \t[\"'")
		if end := strings.IndexAny(line, " \t]\"'=."); end >= 0 && line[:end] == key {
			return i + 1
		}
	}
	return 0
}
