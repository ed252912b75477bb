package run

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"safesh/internal/report"
	"safesh/internal/tty"
)

// Progress says at a terminal how far some work is, once it has taken a while. It goes by
// the clock, since one entry may be a large copy. count may be nil, and done clears it away.
func Progress(describe func(entries int64, took time.Duration) string) (count func(entries int64), done func()) {
	if !tty.Is(os.Stderr) {
		return nil, func() {}
	}
	var entries atomic.Int64
	var shower sync.WaitGroup
	began, stop := time.Now(), make(chan struct{})
	shower.Go(func() {
		ticks, width := time.NewTicker(300*time.Millisecond), 0
		defer ticks.Stop()
		for {
			select {
			case <-ticks.C:
				shown := describe(entries.Load(), time.Since(began))
				width = max(width, len(shown))
				fmt.Fprintf(os.Stderr, "\r%-*s", width, shown)
			case <-stop:
				if width > 0 {
					fmt.Fprintf(os.Stderr, "\r%*s\r", width, "")
				}
				return
			}
		}
	})
	return entries.Store, func() {
		close(stop)
		shower.Wait()
	}
}

// progress is for a checkpoint that a person waits for at the prompt. Elsewhere stderr is the line's.
func (st *Step) progress() (count func(entries int64), done func()) {
	if !st.atPrompt {
		return nil, func() {}
	}
	return Progress(report.Checkpointing)
}
