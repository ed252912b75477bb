package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// A Store is all of one user's areas, as one line sees them. Several goroutines may at once
// Create versions that are no items. Nothing else is safe for them.
type Store struct {
	places.Line
	// Unreachable lists the areas that a search could not look into.
	Unreachable []Unreachable

	// realState and realTemp are safesh's own folders, without links.
	realState, realTemp string
	// digest is in the name of each area outside the state folder. Users, and state
	// folders such as the demo's, never share one.
	digest string
	// Unless looksEverywhere is set, it touches no mount that may stall but those of the project
	// and of worksAt. hasPassedOver is set once it has left out an area for that.
	looksEverywhere, hasPassedOver bool
	worksAt                        []string
	// known has the areas that exist, once they have been looked for.
	known   []area
	mounts  []fsx.Mount
	answers map[string]bool // whether a mount that may stall has answered
	// avoided has the areas that are about to be deleted, or could not be made.
	avoided fsx.PathSet
	class   classifier

	// held has the shared lock of each area in use, and packs each folder of packs that is open.
	held      map[area]int
	packs     map[string]*packs
	reindexed bool
	opening   sync.Mutex
	// items is open at the folder of the last item that was looked up.
	items fsx.Cursor
	// uncounted is how many bytes this process has put in the store, that the usage file lacks.
	uncounted int64
	// hasCopier is set while a checkpoint may have content that nothing names yet.
	hasCopier bool
	// cannotTidy is set if its line is an undo, which holds the lock of tidying, or has waited in vain.
	cannotTidy bool
	// unsaved are the records for which there was no room.
	unsaved []*Record
}

// Open returns the store. It creates nothing.
func Open(line places.Line) *Store {
	s := &Store{
		Line: line, digest: places.Digest(strconv.Itoa(os.Geteuid()), line.StateDir),
		realTemp: fsx.Physical(state.TempDir()), answers: map[string]bool{},
		avoided: fsx.PathSet{}, held: map[area]int{}, packs: map[string]*packs{},
	}
	if line.StateDir != "" {
		s.realState = fsx.Physical(line.StateDir)
	}
	s.class.line = &s.Line
	return s
}

// Writable reports whether the state folder can be written to, as it cannot in an
// agent's sandbox.
func (s *Store) Writable() bool {
	_, writable := s.homeVolume()
	return writable
}

// use makes an area if need be, and holds it.
func (s *Store) use(a area) (err error) {
	if _, ok := s.held[a]; ok {
		return nil
	}
	const tries = 5 // another process may be removing it
	for range tries {
		if err = s.makeArea(a); err == nil {
			err = s.hold(a)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

// packsAt opens a folder of packs, in an area that is held.
func (s *Store) packsAt(dir string) (*packs, error) {
	if p := s.packs[dir]; p != nil {
		return p, nil
	}
	p, err := openPacks(dir)
	if err != nil {
		return nil, err
	}
	p.size = min(max(s.Settings.KeepMax/32, minPackSize), maxPackSize)
	if filepath.Base(dir) == packsDir { // or it is scratch
		p.count = s.count
	}
	s.packs[dir] = p
	return p, nil
}

// packsOf holds an area, and opens its packs.
func (s *Store) packsOf(a area) (*packs, error) {
	if err := s.hold(a); err != nil {
		return nil, err
	}
	return s.packsAt(a.path(packsDir))
}

// allPacks returns those of each area that can be read.
func (s *Store) allPacks() (all []*packs) {
	for _, a := range s.areas() {
		if p, err := s.packsOf(a); err == nil {
			all = append(all, p)
		}
	}
	return all
}

// Sync puts on the disk the content that this process has kept.
func (s *Store) Sync() error {
	for _, p := range s.packs {
		if err := p.sync(); err != nil {
			return err
		}
	}
	return nil
}

// Release lets go of every lock and descriptor, so that the store can be compacted and
// its disks unmounted. Content that no record, journal or checkpoint names may then go.
// The Store can be used again.
func (s *Store) Release() {
	for _, p := range s.packs {
		p.close()
	}
	clear(s.packs)
	s.items.Close()
	s.hasCopier = false
	s.writeCount()
	for a, lock := range s.held {
		unix.Close(lock)
		heldInProcess.Add(-1)
		if a.site != InStateFolder {
			s.removeIfEmpty(a)
		}
	}
	clear(s.held)
	s.known = nil
}

// ProjectID stands for the project's folder under whatever name, or is "".
func (s *Store) ProjectID() string {
	stat, err := fsx.Lstat(s.Project)
	if err != nil || stat.Born == 0 { // an inode's number alone is used again too soon
		return ""
	}
	return places.Digest(strconv.FormatUint(stat.Inode, 10), strconv.FormatInt(stat.Born, 10))
}

// For returns the store as another line of the same user sees it.
func (s *Store) For(line places.Line) *Store {
	other := Open(line)
	other.looksEverywhere = s.looksEverywhere
	other.answers = s.answers
	return other
}

// TakeUnsaved takes over the records that another view of the store could not save.
func (s *Store) TakeUnsaved(other *Store) {
	s.unsaved = append(s.unsaved, other.unsaved...)
	s.known = nil
}
