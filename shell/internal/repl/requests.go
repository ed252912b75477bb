package repl

import (
	"os"
	"time"

	"safesh/approval"
	"safesh/internal/config"
	"safesh/internal/env/presence"
	"safesh/internal/env/state"
	"safesh/internal/report"
)

// An inbox tells the person at the prompt of other sessions' requests, once each.
// It reads them only when their folders have changed.
type inbox struct {
	gate *approval.Gate
	told map[approval.ID]bool
	// modTimes holds each folder's time of change at the last reading.
	modTimes map[string]time.Time
	// held shows others that this prompt, which has raised requests, is still open.
	held map[string]*os.File
}

const clockTick = 20 * time.Millisecond

func newInbox(gate *approval.Gate) *inbox {
	return &inbox{gate: gate, told: map[approval.ID]bool{}, modTimes: map[string]time.Time{}, held: map[string]*os.File{}}
}

// newRequests returns a line for each request that has begun to wait for a person.
func (b *inbox) newRequests(dir string) (lines string) {
	if !b.hasChanged(dir) {
		return ""
	}
	for _, w := range b.gate.Pending() {
		if b.told[w.ID] || w.Validated || w.Session == b.gate.Session {
			continue
		}
		if w.OverCap || config.Load(w.Dir).Approve == config.ApprovePerson {
			b.told[w.ID] = true
			lines += report.WaitsForYou(w)
		}
	}
	return lines
}

func (b *inbox) hasChanged(dir string) (changed bool) {
	for _, store := range state.RequestDirs(dir) {
		info, err := os.Stat(store)
		if err != nil || info.ModTime().Equal(b.modTimes[store]) {
			continue
		}
		changed = true
		// Two changes within one tick of the kernel's clock get the same time.
		if time.Since(info.ModTime()).Abs() > clockTick {
			b.modTimes[store] = info.ModTime()
		}
	}
	return changed
}

// raised is called when a line that was typed in dir has become a request.
func (b *inbox) raised(dir string) {
	store, err := state.RequestDir(dir)
	if err != nil {
		return
	}
	file, err := presence.Hold(store, string(b.gate.Session))
	if err != nil {
		return
	}
	if earlier := b.held[store]; earlier != nil {
		earlier.Close()
	}
	b.held[store] = file
}
