package undo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"safesh/internal/text"
)

const (
	recordVersion = 1
	recordName    = "record.jsonl"
	ignoreName    = ".gitignore"
)

// A header is the first line of a record.
type header struct {
	Version int `json:"version"`
	// Area is where the bundle was made, and Until how long it was promised.
	Area  text.Raw  `json:"area"`
	Until time.Time `json:"until"`
}

// An item is a further line: one root.
type item struct {
	Slot  text.Raw `json:"slot"`
	Path  text.Raw `json:"path"`
	Bytes int64    `json:"bytes"`
	// ParentMode is for making its folder again, if that is gone too.
	ParentMode fs.FileMode `json:"parent_mode"`
}

// slotName includes the root's own name, so that a person can find it even
// without the record.
func slotName(number int, path string) string {
	name := filepath.Base(path)
	return strconv.Itoa(number) + "-" + strings.ToValidUTF8(name[:min(len(name), 100)], "")
}

func (it item) valid() bool {
	path := string(it.Path)
	number, _, _ := strings.Cut(string(it.Slot), "-")
	n, err := strconv.Atoi(number)
	return err == nil && filepath.IsAbs(path) && filepath.Clean(path) == path && string(it.Slot) == slotName(n, path)
}

// contents is what a bundle holds now.
type contents struct {
	header
	items []item
	// damage is set if it holds something that the record does not explain.
	damage error
}

func (c contents) bytes() (total int64) {
	for _, it := range c.items {
		total += it.Bytes
	}
	return total
}

func (c contents) paths() []text.Raw {
	paths := make([]text.Raw, len(c.items))
	for i, it := range c.items {
		paths[i] = it.Path
	}
	return paths
}

// read matches a bundle's slots with its record. It needs no lock: it lists the
// slots first, and a slot's line is older than the slot.
func (b bundle) read() contents {
	names, err := listDir(b.path())
	if err != nil {
		if isMissing(err) {
			err = nil
		}
		return contents{damage: err}
	}
	slots := map[text.Raw]bool{}
	for _, name := range names {
		if name != recordName && name != ignoreName {
			slots[text.Raw(name)] = true
		}
	}
	if len(slots) == 0 {
		return contents{}
	}
	data, err := os.ReadFile(filepath.Join(b.path(), recordName))
	if err != nil {
		return contents{damage: err}
	}
	var c contents
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	if json.Unmarshal(first, &c.header) != nil || c.Version == 0 {
		return contents{damage: errors.New("its record is damaged")}
	}
	if c.Version != recordVersion {
		return contents{damage: fmt.Errorf("its record has version %d, and this safesh reads version %d", c.Version, recordVersion)}
	}
	for line := range bytes.Lines(rest) {
		var it item
		if json.Unmarshal(line, &it) == nil && it.valid() && slots[it.Slot] {
			delete(slots, it.Slot)
			it.Path = text.Raw(rebase(string(it.Path), string(c.Area), b.area))
			c.items = append(c.items, it)
		}
	}
	if len(slots) > 0 {
		c.damage = errors.New("its record is damaged")
	}
	return c
}

// rebase follows an area that has moved with the folder around it: a disk
// mounted elsewhere, or a workspace seen from outside its container.
func rebase(path, oldArea, area string) string {
	if oldArea == area || filepath.Base(area) == homeAreaName {
		return path
	}
	inside, err := filepath.Rel(filepath.Dir(oldArea), path)
	if err != nil || !filepath.IsLocal(inside) {
		return path
	}
	return filepath.Join(filepath.Dir(area), inside)
}

// appendLine adds a header or an item to a record.
func appendLine[T header | item](record *os.File, line T) error {
	data, err := json.Marshal(line)
	if err == nil {
		_, err = record.Write(append(data, '\n'))
	}
	return err
}
