package git

import (
	"bytes"
	"strings"
	"testing"
)

func exampleFiles() map[string][]byte {
	object := strings.Repeat("ab", 20)
	return map[string][]byte{
		"HEAD": []byte("ref: refs/heads/main"), "refs/heads/main": []byte(object),
		"logs/HEAD": EncodeLog([]LogEntry{{strings.Repeat("0", 40), object, "A B <a@b> 1798670000 -0330", "commit: one"}}),
	}
}

func TestALaterTableHidesAnEarlierOne(t *testing.T) {
	var stack Stack
	for _, files := range []map[string][]byte{exampleFiles(), {"logs/HEAD": nil}, {"refs/heads/main": nil}, exampleFiles()} {
		_, data, err := stack.NextTable(files, stack, SHA1)
		if err != nil {
			t.Fatal(err)
		}
		table, err := OpenReftable(data, SHA1)
		if err != nil {
			t.Fatal(err)
		}
		stack = append(stack, table)
		for name, want := range files {
			if got := stack.File(name); !bytes.Equal(got, want) {
				t.Errorf("with %d tables, %s is %q, want %q", len(stack), name, got, want)
			}
		}
	}
}

// FuzzOpenReftable wants no panic, and no table from a file that is cut short.
func FuzzOpenReftable(f *testing.F) {
	_, data, _ := Stack{}.NextTable(exampleFiles(), nil, SHA1)
	for at := range data {
		f.Add(uint(at), byte(0xff))
	}
	f.Fuzz(func(t *testing.T, at uint, value byte) {
		at %= uint(len(data))
		if _, err := OpenReftable(data[:at], SHA1); err == nil {
			t.Errorf("it takes the first %d of %d bytes", at, len(data))
		}
		damaged := bytes.Clone(data)
		damaged[at] = value
		if table, err := OpenReftable(damaged, SHA1); err == nil {
			Stack{table}.Names("")
		}
	})
}
