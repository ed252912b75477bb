package checkpoint

import (
	"fmt"
	"testing"
)

func BenchmarkScanWithNoChange(b *testing.B) {
	w := newWorld(b)
	w.budget = repositoryBudget
	for i := range 10_000 {
		w.write(fmt.Sprintf("src/%d/%d/file-%d.c", i/240, i/12%20, i), "x")
	}
	settle()
	w.scan()
	b.ReportAllocs()
	for b.Loop() {
		w.scan()
	}
}
