package monitor

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/regen"
)

const (
	eventMask = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE |
		unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK
	// mostChanged bounds the folders that are remembered. With more, a scan of all is as quick.
	mostChanged = 50_000
	// mostSilent bounds the files that are looked at for each answer, which has to come quickly.
	mostSilent = 20_000
	// generationSpan is how often all is scanned in any case. That finds a write through a link
	// that was made outside the project, and tries again what could not be copied. A monitor that has given up ends then.
	generationSpan = 10 * time.Minute
)

// databaseEndings are those of files that programs write to through a mapping, which makes no event.
var databaseEndings = [...]string{".db", ".sqlite", ".sqlite3", ".mdb", ".duckdb"}

// journalEndings are those of the files that SQLite makes and removes again.
var journalEndings = [...]string{"-journal", "-wal", "-shm"}

// A tree follows the folders of a project.
type tree struct {
	project, identity string
	quota             *quota
	// inotify is -1 if the project cannot be followed.
	inotify int
	// mounts is the list of them, which poll finds changed.
	mounts  int
	folders map[int]string // by watch
	// unwatched has the tops of what is not followed. Those of tools have a watch, as they may cease to be such.
	unwatched fsx.PathSet
	// silent has the ctime of each file that may change without an event.
	silent map[string]int64
	// folderOf has the folder of each file that had one name when it was last seen, by its inode.
	// Files that have gone stay in it, so the monitor ends once it has grown to mostFiles.
	folderOf  map[uint64]string
	mostFiles int
	// vanished has the names that were made, and had gone before they could be looked at. It is true of
	// a folder and of a file that was written to: that may have been another name of any file.
	vanished map[string]bool
	// movedFrom has the paths of those that were renamed, by the cookie that the new name's event has too.
	movedFrom map[uint32]string
	// left has the paths from which folders have been renamed, perhaps out of the project.
	left fsx.PathSet
	// A token is the generation and a count of questions. changed has the count at which each folder last changed.
	generation string
	began      time.Time
	count      int
	changed    map[string]int
	// isStale is set if events were lost.
	isStale bool
}

func newTree(project string, quota *quota) *tree {
	t := &tree{
		project: project, identity: identity(project), quota: quota, folders: map[int]string{}, unwatched: fsx.PathSet{},
		silent: map[string]int64{}, folderOf: map[uint64]string{}, vanished: map[string]bool{}, changed: map[string]int{},
		movedFrom: map[uint32]string{}, left: fsx.PathSet{},
	}
	t.inotify, _ = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	t.mounts, _ = fsx.Open(fsx.Cwd, "/proc/self/mountinfo", unix.O_RDONLY, 0)
	t.follow(project)
	t.mostFiles = 2*len(t.folderOf) + mostChanged
	t.renew()
	return t
}

// isSound reports whether the project is still there, and no event has been lost.
func (t *tree) isSound() bool { return !t.isStale && identity(t.project) == t.identity }

func (t *tree) close() {
	if t.inotify >= 0 {
		unix.Close(t.inotify)
		unix.Close(t.mounts)
		t.quota.release()
		t.inotify = -1
	}
}

// renew makes all tokens void.
func (t *tree) renew() {
	t.generation = places.NewID() + places.NewID()
	t.began = time.Now()
	clear(t.changed)
}

// follow watches a folder and those below it. Each is watched before it is read, so nothing
// falls between, and counts as changed, since it may have done so before.
func (t *tree) follow(dir string) {
	if t.inotify < 0 {
		return
	}
	t.changed[dir] = t.count
	t.unwatched[dir] = true
	watch, err := unix.InotifyAddWatch(t.inotify, dir, eventMask)
	if errors.Is(err, unix.ENOSPC) || !t.quota.allows(len(t.folders)+1) {
		t.close()
	}
	if err == nil {
		t.folders[watch] = dir
	}
	if dir != t.project && regen.Folder(fsx.Cwd, dir) {
		return
	}
	names, listErr := fsx.List(fsx.Cwd, dir)
	here, statErr := fsx.Lstat(dir)
	if errors.Join(err, listErr, statErr) != nil {
		return
	}
	delete(t.unwatched, dir)
	for _, name := range names {
		path := fsx.Join(dir, name)
		switch stat, err := fsx.Lstat(path); {
		case fsx.IsMissing(err):
		case err != nil:
			t.unwatched[dir] = true
		case stat.Mode.IsDir() && stat.Volume == here.Volume:
			t.follow(path)
		case stat.Mode.IsDir():
			t.unwatched[path] = true
		default:
			t.noteFile(dir, name, stat)
		}
	}
}

// noteFile remembers a file that may change without an event in its folder: a database, or one
// with several names. No event tells the folder of a file that it has been given a second.
func (t *tree) noteFile(dir, name string, stat fsx.Stat) {
	if first := t.remember(dir, name, stat); first != "" {
		t.noteLinks(first)
	}
}

// remember returns the folder in which a file with several names was last seen with one, or "".
func (t *tree) remember(dir, name string, stat fsx.Stat) string {
	isLinked := stat.Links > 1 && !strings.Contains(dir+"/", "/.git/")
	if isLinked || slices.Contains(databaseEndings[:], filepath.Ext(name)) {
		t.silent[fsx.Join(dir, name)] = stat.Changed
	}
	if !isLinked {
		t.folderOf[stat.Inode] = dir
	} else if first, hadOneName := t.folderOf[stat.Inode]; hadOneName {
		delete(t.folderOf, stat.Inode)
		return first
	}
	return ""
}

// noteLinks looks again at the files of a folder.
func (t *tree) noteLinks(dir string) {
	t.changed[dir] = t.count
	names, _ := fsx.List(fsx.Cwd, dir)
	for _, name := range names {
		if stat, err := fsx.Lstat(fsx.Join(dir, name)); err == nil && stat.Mode.IsFile() && stat.Links > 1 {
			if first := t.remember(dir, name, stat); first != "" && first != dir {
				t.noteLinks(first)
			}
		}
	}
}

// drain takes in the events that wait, and reports whether there were any.
func (t *tree) drain() (hadAny bool) {
	var buffer [64 << 10]byte
	for t.inotify >= 0 {
		n, err := unix.Read(t.inotify, buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			break
		}
		hadAny = true
		for events := buffer[:n]; len(events) > 0; {
			event := (*unix.InotifyEvent)(unsafe.Pointer(&events[0]))
			end := unix.SizeofInotifyEvent + event.Len
			t.note(int(event.Wd), event.Mask, event.Cookie, unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end]))
			events = events[end:]
		}
	}
	t.unfollowLeft()
	return hadAny
}

// unfollowLeft gives up the watches of the folders that are no longer at their paths.
func (t *tree) unfollowLeft() {
	if len(t.left) == 0 || t.inotify < 0 {
		return
	}
	for watch, dir := range t.folders {
		if !t.left.Covers(dir) {
			continue
		}
		if now, err := unix.InotifyAddWatch(t.inotify, dir, eventMask); err != nil || now != watch {
			_, _ = unix.InotifyRmWatch(t.inotify, uint32(watch))
			delete(t.folders, watch)
		}
	}
	clear(t.left)
}

func (t *tree) note(watch int, mask, cookie uint32, name string) {
	dir, isFollowed := t.folders[watch]
	switch {
	case mask&unix.IN_Q_OVERFLOW != 0, len(t.changed)+len(t.vanished) > mostChanged, len(t.folderOf) > t.mostFiles:
		t.isStale = true
		return
	case t.isStale, !isFollowed:
		return
	case mask&unix.IN_IGNORED != 0:
		delete(t.folders, watch)
		t.isStale = dir == t.project // another may get its path and its inode, and no event would tell
	}
	t.changed[dir] = t.count
	path := fsx.Join(dir, name)
	if mask&unix.IN_MOVED_FROM != 0 && mask&unix.IN_ISDIR != 0 {
		t.left[path] = true
	}
	_, hasVanished := t.vanished[path]
	switch {
	case t.unwatched[dir]:
	case mask&unix.IN_MODIFY != 0 && hasVanished:
		t.vanished[path] = true
	case mask&(unix.IN_DELETE|unix.IN_MOVED_FROM) != 0:
		delete(t.unwatched, path)
		if hasVanished && cookie != 0 {
			t.movedFrom[cookie] = path
		}
	case mask&unix.IN_CREATE != 0:
		if !t.noteNew(dir, name) && !isScratch(path) {
			t.vanished[path] = t.vanished[path] || mask&unix.IN_ISDIR != 0
		}
	case mask&unix.IN_MOVED_TO != 0:
		if t.noteNew(dir, name) {
			delete(t.vanished, t.movedFrom[cookie])
		}
	}
}

// noteNew looks at what has come into a folder, and reports whether it is still there.
func (t *tree) noteNew(dir, name string) bool {
	path := fsx.Join(dir, name)
	delete(t.silent, path)
	stat, err := fsx.Lstat(path)
	switch {
	case fsx.IsMissing(err):
		return false
	case err != nil:
		t.unwatched[dir] = true
	case stat.Mode.IsDir():
		t.follow(path)
	default:
		t.noteFile(dir, name, stat)
	}
	return true
}

// isScratch reports whether a path is one that programs often make and remove, and never as a link.
func isScratch(path string) bool {
	isJournal := slices.ContainsFunc(journalEndings[:], func(ending string) bool { return strings.HasSuffix(path, ending) })
	return isJournal || regen.File(path) || strings.Contains(path, "/.git/")
}

// mayHaveMissed reports whether anything may have changed without an event, since it was last asked.
func (t *tree) mayHaveMissed() bool {
	defer clear(t.vanished)
	defer clear(t.movedFrom)
	haveMountsChanged, _ := unix.Poll([]unix.PollFd{{Fd: int32(t.mounts), Events: unix.POLLPRI}}, 0)
	return haveMountsChanged != 0 || slices.Contains(slices.Collect(maps.Values(t.vanished)), true)
}

// since answers for all that has happened up to now.
func (t *tree) since(token string) Answer {
	t.drain()
	if len(t.silent) > mostSilent {
		t.close()
	}
	isOld := time.Since(t.began) > generationSpan
	if t.inotify < 0 && isOld {
		t.isStale = true // so that another monitor tries
	}
	if t.isStale {
		return Answer{}
	}
	if t.inotify < 0 {
		return Answer{Token: t.generation}
	}
	if t.mayHaveMissed() || isOld {
		t.renew()
	}
	for path, was := range t.silent {
		stat, err := fsx.Lstat(path)
		t.silent[path] = stat.Changed
		if stat.Changed != was {
			t.changed[fsx.Parent(path)] = t.count
		}
		if err != nil {
			delete(t.silent, path)
		}
	}
	t.count++
	a := Answer{Token: t.generation + " " + strconv.Itoa(t.count)}
	digits, isOurs := strings.CutPrefix(token, t.generation+" ")
	from, err := strconv.Atoi(digits)
	a.IsKnown = isOurs && err == nil
	if !a.IsKnown {
		return a
	}
	for dir, count := range t.changed {
		if count >= from {
			a.Changed = append(a.Changed, dir)
		}
	}
	a.Unwatched = slices.Collect(maps.Keys(t.unwatched))
	return a
}
