package keep

import (
	"crypto/sha1"
	"strings"
	"testing"
)

// indexOf returns an index of version 2 with the one file "a". times fills the fields
// that a look with `git status` may change.
func indexOf(times, object string) []byte {
	return []byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x01" + strings.Repeat(times, 24) + "\x00\x00\x81\xa4" +
		strings.Repeat(times, 12) + strings.Repeat(object, sha1.Size) + "\x00\x01a\x00")
}

func TestOnlyWhatIsStagedCounts(t *testing.T) {
	digest := digestEntries(indexOf("1", "x"), sha1.Size)
	if digest == "" || digest != digestEntries(indexOf("2", "x"), sha1.Size) {
		t.Error("new times count as a change")
	}
	if digest == digestEntries(indexOf("1", "y"), sha1.Size) {
		t.Error("a new object does not count as a change")
	}
}

// FuzzIndex gives the reader anything. An index that it takes must not be taken when
// it claims more entries than it has bytes.
func FuzzIndex(f *testing.F) {
	f.Add(indexOf("1", "x"))
	f.Add([]byte("DIRC\x00\x00\x00\x04\x00\x00\x00\x01" + strings.Repeat("\xff", 70)))
	f.Fuzz(func(t *testing.T, index []byte) {
		if digestEntries(index, sha1.Size) == "" {
			return
		}
		overstated := []byte(string(index[:8]) + "\xff\xff\xff\xff" + string(index[12:]))
		if digestEntries(overstated, sha1.Size) != "" {
			t.Errorf("%q was taken", overstated)
		}
	})
}
