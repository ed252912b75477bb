package setup

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// lookUp returns the text of a setting in a JSON or TOML file. What cannot be
// read holds no setting; readError says why.
func lookUp(path string, k key) (value string, isSet bool) {
	if filepath.Ext(path) == ".toml" {
		data, _ := readSettings(path)
		return lookUpTOML(data, k)
	}
	doc := readDocument(path)
	if doc == nil {
		return "", false
	}
	found := doc.find(k)
	if found != nil && found.Value.Kind() == '"' {
		return stringValue(found), true
	}
	return doc.text(found), found != nil
}

// readError says why a settings file cannot be read. A missing one has no fault.
func readError(path string) error {
	data, err := readSettings(path)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return nil
	case data == nil || err != nil:
		return err
	case filepath.Ext(path) != ".toml":
		_, err = parseDocument(data)
		return err
	}
	err = toml.Unmarshal(bytes.TrimPrefix(data, []byte(byteOrderMark)), &struct{}{})
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return fmt.Errorf("it is not valid TOML at line %d", line)
	}
	return err
}

// readDocument returns nil for a file that is missing or cannot be read.
func readDocument(path string) *document {
	data, err := readSettings(path)
	if data == nil || err != nil {
		return nil
	}
	doc, _ := parseDocument(data)
	return doc
}

func lookUpTOML(data []byte, k key) (value string, isSet bool) {
	var parser unstable.Parser
	parser.Reset(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	var table key
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.Table || node.Kind == unstable.ArrayTable {
			table = extend(nil, node)
		} else if value, isSet := lookUpPair(table, node, k); isSet {
			return value, true
		}
	}
	return "", false
}

// lookUpPair looks for k in one NAME = VALUE of a table.
func lookUpPair(table key, pair *unstable.Node, k key) (value string, isSet bool) {
	if pair.Kind != unstable.KeyValue {
		return "", false
	}
	name := extend(table, pair)
	if slices.Equal(name, k) {
		return string(pair.Value().Data), true
	}
	if pair.Value().Kind != unstable.InlineTable || len(name) >= len(k) {
		return "", false
	}
	for inner := pair.Value().Children(); inner.Next(); {
		if value, isSet := lookUpPair(name, inner.Node(), k); isSet {
			return value, true
		}
	}
	return "", false
}

// extend returns prefix and then the parts of a node's dotted name.
func extend(prefix key, node *unstable.Node) key {
	name := slices.Clone(prefix)
	for parts := node.Key(); parts.Next(); {
		name = append(name, string(parts.Node().Data))
	}
	return name
}
