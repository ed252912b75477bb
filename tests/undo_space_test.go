package tests

import "math/rand/v2"

// noise returns bytes that do not compress, the same for each seed.
func noise(seed, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return string(data)
}
