package editor

import "slices"

// maxMacroKeys bounds a macro that calls itself.
const maxMacroKeys = 1 << 16

// A keyboard yields the keys of macros, and then those that were typed. A macro's
// keys stay here, where no command can read them, and outlast the line.
type keyboard struct {
	terminal Terminal
	macro    []byte
	// played counts the keys that macros have given since one was typed.
	played int
	// taken holds the keys of the function that is being read or run.
	taken []byte
	// recorded is the macro of Ctrl-X (, which grows while recording is set.
	recorded  []byte
	recording bool
}

// pending returns the keys that have not been taken.
func (k *keyboard) pending() []byte {
	if len(k.macro) == 0 {
		return k.terminal.Keys()
	}
	return slices.Concat(k.macro, k.terminal.Keys())
}

func (k *keyboard) take(n int) {
	fromMacro := min(n, len(k.macro))
	typed := k.terminal.Keys()[:n-fromMacro]
	k.taken = append(append(k.taken, k.macro[:fromMacro]...), typed...)
	if k.recording {
		k.recorded = append(k.recorded, typed...)
	}
	if len(typed) > 0 {
		k.played = 0
	}
	k.macro = k.macro[fromMacro:]
	k.terminal.Take(len(typed))
}

// play puts keys before all others.
func (k *keyboard) play(keys string) {
	k.played += len(keys)
	if k.played < maxMacroKeys {
		k.macro = append([]byte(keys), k.macro...)
	}
}

// abandon drops what is left of any macro.
func (k *keyboard) abandon() {
	k.macro = nil
	k.recording = false
}

// record runs a function that records or plays the keyboard macro.
func (e *Editor) record(b binding) bool {
	k := &e.keys
	switch {
	case b.function == "start-kbd-macro" && !k.recording:
		k.recorded = nil
		k.recording = true
	case b.function == "end-kbd-macro" && k.recording:
		k.recorded = k.recorded[:max(len(k.recorded)-len(k.taken), 0)]
		k.recording = false
	case b.function == "call-last-kbd-macro" && !k.recording:
		k.play(string(k.recorded))
	default:
		return false
	}
	return true
}
