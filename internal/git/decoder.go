package git

import (
	"encoding/binary"
	"math"
	"strings"
)

// moreDigits is set in each byte of a varint but the last.
const moreDigits = 0x80

// A decoder reads the fields of one of git's binary files. A field past the end fails it.
type decoder struct {
	rest   string
	failed bool
}

// take returns the next bytes. Past the end it fails, and returns enough zeros for any fixed field.
func (d *decoder) take(n int) string {
	if n < 0 || n > len(d.rest) {
		d.failed = true
		return strings.Repeat("\x00", statSize)
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) uint16() uint16 { return binary.BigEndian.Uint16([]byte(d.take(2))) }

// varint reads git's own kind, in which each further byte adds one to the number so far.
func (d *decoder) varint() int {
	b := d.take(1)[0]
	n := int(b &^ moreDigits)
	for b&moreDigits != 0 {
		if n >= math.MaxInt>>8 {
			d.failed = true
			return 0
		}
		b = d.take(1)[0]
		n = (n+1)<<7 | int(b&^moreDigits)
	}
	return n
}

// text reads a string that follows its length.
func (d *decoder) text() string { return d.take(d.varint()) }

func appendVarint(data []byte, n int) []byte {
	digits := []byte{byte(n) &^ moreDigits}
	for n >>= 7; n > 0; n >>= 7 {
		n--
		digits = append([]byte{byte(n) | moreDigits}, digits...)
	}
	return append(data, digits...)
}

func appendText(data []byte, text string) []byte {
	return append(appendVarint(data, len(text)), text...)
}
