package intercept

import (
	"runtime"
	"strings"
	"testing"
)

func TestBracesOnALongWordTakeBoundedMemory(t *testing.T) {
	line := "echo {1..1000}" + strings.Repeat("a", 300_000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	TraceOf(line, Shell{})
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 100<<20 {
		t.Errorf("reading it allocated %d MiB", used>>20)
	}
}
