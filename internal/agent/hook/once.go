package hook

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// A memo is an answer that one of safesh's hooks has given, for the others.
type memo struct {
	Version int             `json:"version"`
	Host    string          `json:"host"`
	Answer  json.RawMessage `json:"answer"`
}

const memoVersion = 1

// Shared reports whether more than one of safesh's hooks may get this event:
// the agent runs those that it finds in other agents' settings.
func (e *Event) Shared() bool { return e.Agent.Hook.Guest && e.sent.Use != "" }

// Once returns the answer of decide, unless another of safesh's hooks has just
// answered for the same use of the tool. The first would otherwise spend an
// approval, and the second stop the command again. A memo is swept with the requests.
func (e *Event) Once(decide func() ([]byte, error)) ([]byte, error) {
	dir, err := state.RequestDir(e.Dir)
	if err != nil {
		return decide() // which says why
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", e.conversation(), e.sent.Use, e.Dir, e.Command))
	path := filepath.Join(dir, fmt.Sprintf("%s%x", state.MemoPrefix, sum[:12]))
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := fsx.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, fsx.PathError("lock", path, err)
	}

	var earlier memo
	err = json.NewDecoder(file).Decode(&earlier)
	if err == nil && earlier.Version == memoVersion && earlier.Host != e.Host.Name {
		return earlier.Answer, os.Remove(path)
	}
	answer, err := decide()
	if err != nil || answer == nil {
		return answer, err
	}
	data, err := json.Marshal(memo{memoVersion, e.Host.Name, answer})
	if err != nil {
		return nil, err
	}
	return answer, os.WriteFile(path, data, 0o600) // in place: the lock is on this file
}
