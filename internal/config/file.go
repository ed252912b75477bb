package config

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"unicode/utf16"

	"github.com/pelletier/go-toml/v2/unstable"

	"safesh/intercept"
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
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(content) >= 2 && order.Uint16(content) == 0xfeff {
			units := make([]uint16, len(content)/2)
			for i := range units {
				units[i] = order.Uint16(content[2*i:])
			}
			content = []byte(string(utf16.Decode(units)))
		}
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))), nil
}

// A file is a settings file as it is being applied. It is read through the
// library's parser rather than its decoder, so that every fault has a line.
type file struct {
	path     string
	project  bool
	settings *Settings
	parser   unstable.Parser
	seen     []string // keys of the current table

	rule     *intercept.Rule // being read
	ruleLine int
}

func (f *file) apply(content []byte) *Fault {
	f.parser.Reset(content)
	for f.parser.NextExpression() {
		if fault := f.expression(f.parser.Expression()); fault != nil {
			return fault
		}
	}
	if err := f.parser.Error(); err != nil {
		fault := &Fault{Path: f.path, Line: bytes.Count(bytes.TrimRight(content, "\n"), []byte("\n")) + 1, Cause: "not valid TOML: " + err.Error()}
		var syntax *unstable.ParserError
		if errors.As(err, &syntax) && len(syntax.Highlight) > 0 {
			fault.Line = f.parser.Shape(f.parser.Range(syntax.Highlight)).Start.Line
		}
		return fault
	}
	return f.endRule()
}

// key returns an expression's dotted key, and its line.
func (f *file) key(node *unstable.Node) (key string, line int) {
	var parts []string
	for names := node.Key(); names.Next(); {
		parts = append(parts, string(names.Node().Data))
		line = f.parser.Shape(names.Node().Raw).Start.Line
	}
	return strings.Join(parts, "."), line
}

func (f *file) expression(node *unstable.Node) *Fault {
	key, line := f.key(node)
	var err error
	switch {
	case node.Kind == unstable.ArrayTable && key == "rule":
		return f.startRule(line)
	case node.Kind != unstable.KeyValue:
		err = fmt.Errorf("unknown table %q: the only one is [[rule]]", key)
	case slices.Contains(f.seen, key):
		err = fmt.Errorf("%s is set twice", key)
	case f.rule != nil:
		err = setRuleKey(f.rule, key, value{node.Value()})
	case key == "rule" && node.Value().Kind == unstable.Array:
		return f.inlineRules(node.Value(), line)
	default:
		err = f.setKey(key, value{node.Value()}, line)
	}
	if f.seen = append(f.seen, key); err != nil {
		return &Fault{f.path, line, err.Error()}
	}
	return nil
}

func (f *file) inlineRules(array *unstable.Node, line int) *Fault {
	seen := f.seen
	for tables := array.Children(); tables.Next(); {
		if tables.Node().Kind != unstable.InlineTable {
			return &Fault{f.path, line, "write each rule as a [[rule]] table"}
		}
		if fault := f.startRule(line); fault != nil {
			return fault
		}
		for entries := tables.Node().Children(); entries.Next(); {
			if fault := f.expression(entries.Node()); fault != nil {
				return fault
			}
		}
	}
	f.seen = seen
	return f.endRule()
}

func (f *file) startRule(line int) *Fault {
	fault := f.endRule()
	f.rule, f.ruleLine, f.seen = &intercept.Rule{Action: intercept.ActionDeny}, line, nil
	return fault
}

func (f *file) endRule() *Fault {
	rule := f.rule
	switch f.rule = nil; {
	case rule == nil:
	case rule.ID == "":
		return &Fault{f.path, f.ruleLine, "this rule has no id"}
	case rule.Command == "":
		return &Fault{f.path, f.ruleLine, fmt.Sprintf("rule %q has no command", rule.ID)}
	default:
		f.settings.Rules = append(slices.Clip(f.settings.Rules), *rule)
	}
	return nil
}
