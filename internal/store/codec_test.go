package store

import (
	"bytes"
	"crypto/sha256"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"safesh/internal/fsx"
)

func framesOf(data []byte) (payloads []string, intact bool) {
	read := 0
	for _, payload := range frames(data) {
		payloads = append(payloads, string(payload))
		read += frameHeaderSize + len(payload)
	}
	return payloads, read == len(data)
}

func TestAFlippedBitCostsOnlyItsFrame(t *testing.T) {
	payloads := []string{"first", "with a mark " + frameMark + " inside", "last"}
	var data []byte
	var frameOf []int
	for i, payload := range payloads {
		data = appendFrame(data, []byte(payload))
		frameOf = append(frameOf, slices.Repeat([]int{i}, len(data)-len(frameOf))...)
	}
	if got, intact := framesOf(data); !intact || !slices.Equal(got, payloads) {
		t.Fatalf("read %q", got)
	}
	for bit := range 8 * len(data) {
		damaged := slices.Clone(data)
		damaged[bit/8] ^= 1 << (bit % 8)
		want := slices.Delete(slices.Clone(payloads), frameOf[bit/8], frameOf[bit/8]+1)
		if got, intact := framesOf(damaged); intact || !slices.Equal(got, want) {
			t.Fatalf("bit %d: read %q, intact %v", bit, got, intact)
		}
	}
}

func TestAFrameAfterATornOneIsFound(t *testing.T) {
	torn := appendFrame(nil, []byte("never finished"))
	for length := 1; length < len(torn); length++ {
		got, intact := framesOf(appendFrame(slices.Clone(torn[:length]), []byte("next")))
		if intact || !slices.Equal(got, []string{"next"}) {
			t.Fatalf("torn at %d: read %q", length, got)
		}
	}
}

func randomVersion(r *rand.Rand) Version {
	number := func() int64 { return []int64{0, 1, -1, math.MaxInt64, math.MinInt64, r.Int64()}[r.IntN(6)] }
	text := func() string { return string(noise(r.IntN(1000), r.IntN(2)*r.IntN(40))) }
	if r.IntN(5) == 0 {
		return Version{}
	}
	v := Version{
		Mode: fsx.Mode(1 + r.IntN(0o177777)), Whole: r.IntN(2) == 0, Linked: r.IntN(2) == 0, Packed: r.IntN(2) == 0,
		Owner: int(r.Uint32()), Group: int(r.Uint32()), Modified: number(), Born: number(), Inode: uint64(number()),
		Size: number(), Disk: number(), Files: number(), Item: text(), Target: text(), Attributes: text(),
	}
	copy(v.Hash[:], text())
	return v
}

func TestChangesAreReadAsTheyWereWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		c := Change{Path: "/odd \xff\n", Before: randomVersion(r), After: randomVersion(r), Flags: Flags(r.Uint32()), Missed: "why"}
		var e encoder
		e.change(c)
		d := decoder{data: string(e.data)}
		if got := d.change(); got != c || d.failed || d.more() {
			t.Fatalf("wrote %+v\nread %+v", c, got)
		}
		short := decoder{data: string(e.data[:r.IntN(len(e.data))])}
		if short.change(); !short.failed {
			t.Fatalf("a part of %+v passed for all of it", c)
		}
	}
}

func TestListingsAreReadAsTheyWereWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var entries []Entry
	for i := range 300 {
		entries = append(entries, Entry{string(noise(i, 5)), randomVersion(r), r.Int64(), uint8(r.IntN(16)), uint8(r.IntN(4))})
	}
	if got := NewListing(entries).AppendTo(nil); !slices.Equal(got, entries) {
		t.Fatalf("read %d other entries", len(got))
	}
}

func TestBlobsComeBackOrAreRefused(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for round := range 300 {
		data := make([]byte, r.IntN(1<<(round%20)))
		variety := 1 + r.IntN(1<<(round%9))
		for i := range data {
			data[i] = byte(r.IntN(variety))
		}
		payload, err := appendBlob(nil, sha256.Sum256(data), data)
		if got, ok := appendDecoded(nil, payload); err != nil || !ok || !bytes.Equal(got, data) {
			t.Fatalf("%d bytes of %d values have not come back: %v", len(data), variety, err)
		}
		payload[r.IntN(len(payload))]++
		if got, ok := appendDecoded(nil, payload[:len(payload)-round%2]); ok && !bytes.Equal(got, data) {
			t.Fatalf("a damaged blob of %d bytes has given others", len(data))
		}
	}
}
