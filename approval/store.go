package approval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/snapshot"
)

// A store is a private folder of requests:
//
//	ID.json       a request
//	ID.list       the entries of its snapshot, to say what changed
//	ID-N.grant    what call N of an approved line may remove
//	line-*, like-*  links to an ID, so that no lookup reads the whole folder
//	answer-*      what an agent's hook has answered, which quotes the line
//
// Files are replaced whole, so reading needs no lock. Changes are made under a
// lock on the folder.
type store string

// A StoreError is a failure of the folder that holds requests.
type StoreError struct{ Err error }

func (e StoreError) Error() string { return e.Err.Error() }
func (e StoreError) Unwrap() error { return e.Err }

// storeError marks an error, if there is one, as the store's.
func storeError(err error) error {
	if err == nil {
		return nil
	}
	return StoreError{err}
}

func openStore(workDir string) (store, error) {
	dir, err := state.RequestDir(workDir)
	return store(dir), storeError(err)
}

// lookup finds a request in any store. It gives fs.ErrNotExist if there is none.
func lookup(id ID, workDir string) (*request, store, error) {
	if !id.valid() {
		return nil, "", fs.ErrNotExist
	}
	for _, dir := range state.RequestDirs(workDir) {
		if r, err := store(dir).load(id); !errors.Is(err, fs.ErrNotExist) {
			return r, store(dir), err
		}
	}
	return nil, "", fs.ErrNotExist
}

func (s store) path(name string) string { return filepath.Join(string(s), name) }

func (s store) locked(change func() error) error {
	unlock, err := state.Lock(string(s))
	if err != nil {
		return StoreError{err}
	}
	defer unlock()
	return change()
}

// readRecord decodes a stored record of the current version.
func readRecord[T request | Grant | listing](path string) (*T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var head struct{ Version int }
	if json.Unmarshal(data, &head) == nil && head.Version != recordVersion {
		return nil, fmt.Errorf("%s has format version %d, which this safesh does not read", path, head.Version)
	}
	record := new(T)
	if err := json.Unmarshal(data, record); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return record, nil
}

func writeRecord[T request | Grant | listing](path string, record *T) error {
	data, err := json.Marshal(record)
	if err == nil {
		err = state.WriteFile(path, data)
	}
	return storeError(err)
}

func (s store) load(id ID) (*request, error) {
	r, err := readRecord[request](s.path(string(id) + ".json"))
	if err == nil && r.ID != id {
		return nil, fmt.Errorf("%s is damaged: it holds another request", s.path(string(id)+".json"))
	}
	return r, err
}

func (s store) save(r *request) error { return writeRecord(s.path(string(r.ID)+".json"), r) }

// update loads a request under the lock, for change to save.
func (s store) update(id ID, change func(*request) error) error {
	return s.locked(func() error {
		r, err := s.load(id)
		if err != nil {
			return StoreError{err}
		}
		return change(r)
	})
}

// index makes key lead to a request.
func (s store) index(key string, id ID) error {
	return storeError(fsx.ReplaceLink(string(id)+".json", s.path(key)))
}

// find follows an index. A damaged request is as good as none: it approves nothing.
func (s store) find(key string) (*request, bool) {
	target, _ := os.Readlink(s.path(key))
	id := ID(strings.TrimSuffix(target, ".json"))
	if !id.valid() {
		return nil, false
	}
	r, err := s.load(id)
	return r, err == nil && (r.key() == key || r.retired() || strings.HasPrefix(key, "like-"))
}

// all returns the requests that can be read.
func (s store) all() (requests []*request) {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok && ID(id).valid() {
			if r, err := s.load(ID(id)); err == nil {
				requests = append(requests, r)
			}
		}
	}
	return requests
}

// A listing is the entries of a snapshot.
type listing struct {
	Version int              `json:"version"`
	Entries []snapshot.Entry `json:"entries"`
}

// saveListing is best effort: without it, a difference is told by its counts.
func (s store) saveListing(id ID, entries []snapshot.Entry) {
	s.dropListing(id)
	if len(entries) > 0 {
		_ = writeRecord(s.path(string(id)+".list"), &listing{recordVersion, entries})
	}
}

func (s store) loadListing(id ID) []snapshot.Entry {
	if l, err := readRecord[listing](s.path(string(id) + ".list")); err == nil {
		return l.Entries
	}
	return nil
}

func (s store) dropListing(id ID) { _ = os.Remove(s.path(string(id) + ".list")) }
