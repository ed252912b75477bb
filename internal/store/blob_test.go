package store

import (
	"bytes"
	"crypto/sha256"
	"math/rand/v2"
	"testing"
)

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
