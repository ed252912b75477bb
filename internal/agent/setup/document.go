package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"safesh/internal/agent/agents"
)

const (
	blanks        = " \t\r\n"
	byteOrderMark = "\xef\xbb\xbf"
	// maxOpenings bounds the nesting, which the parser follows by recursion.
	maxOpenings = 100_000
)

type key = agents.Key

// A document is a JSON settings file. It is edited by splicing its text, so
// comments, order, spacing and line ends stay as they are.
type document struct {
	mark string // the byte order mark, if there was one
	src  string
	root hujson.Value
	// err is the first failure of an edit. Later edits then do nothing.
	err error
}

func parseDocument(data []byte) (*document, error) {
	src := strings.TrimPrefix(string(data), byteOrderMark)
	d := &document{mark: string(data[:len(data)-len(src)])}
	switch {
	case strings.ContainsRune(src, 0):
		return nil, errors.New("it is not UTF-8 text (it may have been saved as UTF-16)")
	case strings.Count(src, "[")+strings.Count(src, "{") > maxOpenings:
		return nil, errors.New("it is too large for a settings file")
	case strings.Trim(src, blanks) == "":
		src = "{}\n"
	}
	if d.load(src); d.err != nil {
		return nil, d.err
	}
	if d.root.Value.Kind() != '{' {
		return nil, errors.New("it does not hold a JSON object")
	}
	return d, nil
}

// readDocument returns an empty one for a file that is missing or cannot be read.
func readDocument(path string) *document {
	data, _ := readSettings(path)
	doc, err := parseDocument(data)
	if err != nil {
		doc, _ = parseDocument(nil)
	}
	return doc
}

func (d *document) load(src string) {
	if d.err != nil {
		return
	}
	// The parser wants a newline after a last comment.
	root, err := hujson.Parse([]byte(src + "\n"))
	if err != nil {
		d.err = errors.New("it is not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
		return
	}
	d.src = src
	d.root = root
}

// text returns a value as it is written, or "" for nil.
func (d *document) text(v *hujson.Value) string {
	if v == nil {
		return ""
	}
	return d.src[v.StartOffset:v.EndOffset]
}

// An entry is a member of an object or an element of an array.
type entry struct {
	start int
	name  string
	value *hujson.Value
}

func entries(container *hujson.Value) (list []entry) {
	if container == nil {
		return nil
	}
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i, member := range c.Members {
			list = append(list, entry{member.Name.StartOffset, stringValue(&member.Name), &c.Members[i].Value})
		}
	case *hujson.Array:
		for i, element := range c.Elements {
			list = append(list, entry{element.StartOffset, "", &c.Elements[i]})
		}
	}
	return list
}

// stringValue returns "" for anything but a string.
func stringValue(v *hujson.Value) string {
	if v != nil {
		if literal, ok := v.Value.(hujson.Literal); ok && literal.Kind() == '"' {
			return literal.String()
		}
	}
	return ""
}

// member returns the last member of that name, which is the one that counts.
func member(object *hujson.Value, name string) (found *hujson.Value) {
	for _, e := range entries(object) {
		if e.name == name {
			found = e.value
		}
	}
	return found
}

// find returns the value at k, or nil.
func (d *document) find(k key) *hujson.Value {
	v := &d.root
	for _, name := range k {
		v = member(v, name)
	}
	return v
}

// set puts JSON text at k, and adds the objects that lead there.
func (d *document) set(k key, value string) {
	if old := d.find(k); old != nil {
		d.replace(old, value)
	} else {
		d.insert(d.container(k[:len(k)-1], "{}"), jsonString(k[len(k)-1])+": ", value)
	}
}

// replace puts JSON text in the place of a value.
func (d *document) replace(old *hujson.Value, value string) {
	d.load(d.src[:old.StartOffset] + value + d.src[old.EndOffset:])
}

// container returns the object or array at k. It adds empty if there is none.
func (d *document) container(k key, empty string) *hujson.Value {
	if v := d.find(k); v == nil || d.text(v) == "null" {
		d.set(k, empty)
	}
	v := d.find(k)
	if d.err == nil && byte(v.Value.Kind()) != empty[0] {
		d.err = fmt.Errorf("%s is not of the form %c...%c", k, empty[0], empty[1])
	}
	return v
}

// insert adds a last entry, laid out like its neighbours.
func (d *document) insert(container *hujson.Value, label, value string) {
	if d.err != nil {
		return
	}
	newline, unit := "\n", "  "
	if strings.Contains(d.src, "\r\n") {
		newline = "\r\n"
	}
	if top := entries(&d.root); len(top) > 0 && d.margin(top[0].start) != "" {
		unit = d.margin(top[0].start)
	}
	list := entries(container)
	from, to := container.StartOffset+1, container.EndOffset-1
	outer := d.margin(container.StartOffset)
	margin := outer + unit
	before, after := "", ""
	if len(list) > 0 {
		last := list[len(list)-1]
		from = last.value.EndOffset
		margin = d.margin(last.start)
		before = ","
		if last.value.AfterExtra != nil { // the file ends its lists with a comma
			before = ""
			after = ","
		}
	}
	comments := strings.TrimRight(d.src[from:to], blanks)
	closing := d.src[from+len(comments) : to]
	if len(list) == 0 {
		closing = newline + outer
	}
	lead := " "
	if len(list) == 0 || d.isSpreadOut(container) {
		var laidOut bytes.Buffer
		d.err = json.Indent(&laidOut, []byte(value), margin, unit)
		lead = newline + margin
		value = strings.ReplaceAll(laidOut.String(), "\n", newline)
	}
	d.load(d.src[:from] + before + comments + lead + label + value + after + closing + d.src[to:])
}

// isSpreadOut reports whether a container has line breaks of its own, between its entries.
func (d *document) isSpreadOut(container *hujson.Value) bool {
	from := container.StartOffset
	for _, e := range entries(container) {
		if strings.Contains(d.src[from:e.start], "\n") {
			return true
		}
		from = e.value.EndOffset
	}
	return strings.Contains(d.src[from:container.EndOffset], "\n")
}

// margin returns the indentation of the line that holds offset.
func (d *document) margin(offset int) string {
	line := d.src[strings.LastIndexByte(d.src[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// remove takes the entry that holds value out of container, with one comma.
func (d *document) remove(container, value *hujson.Value) {
	list := entries(container)
	at := slices.IndexFunc(list, func(e entry) bool { return e.value == value })
	head, tail := d.src[:list[at].start], d.src[value.EndOffset:]
	if at < len(list)-1 || value.AfterExtra != nil {
		tail = string(value.AfterExtra) + tail[len(value.AfterExtra)+1:]
	} else if at > 0 {
		previous := list[at-1].value
		comma := previous.EndOffset + len(previous.AfterExtra)
		head = head[:comma] + head[comma+1:]
	}
	bare := strings.TrimRight(head, blanks)
	closesNext := strings.IndexAny(strings.TrimLeft(tail, blanks), "]}") == 0
	switch {
	case len(bare) == container.StartOffset+1 && len(list) == 1 && closesNext:
		head = bare
		tail = strings.TrimLeft(tail, blanks)
	case !strings.Contains(head[len(bare):], "\n") || strings.HasPrefix(strings.TrimPrefix(tail, "\r"), "\n"):
		// Otherwise the newline stays, since it may be the end of a comment.
		head = bare
	}
	d.load(head + tail)
}

// unset removes the value at k, and then each container above it that is left
// empty and that original does not have.
func (d *document) unset(k key, original *document) {
	parent := k[:len(k)-1]
	d.remove(d.find(parent), d.find(k))
	d.prune(parent, original)
}

func (d *document) prune(k key, original *document) {
	text := d.text(d.find(k))
	isEmpty := text == "{}" || text == "[]"
	if len(k) > 0 && isEmpty && original.find(k) == nil {
		d.unset(k, original)
	}
}

func jsonString(s string) string { return string(hujson.String(s)) }
