package watch

import (
	"encoding/binary"
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/fsx"
	"safesh/internal/parent"
	"safesh/internal/regen"
)

// errHarm is for a call that would damage the store.
var errHarm = errors.New("it would harm the store")

// errNothingThere is for an unlink of a name that has no file. The watch gives the kernel's
// answer itself: by the time that the call went on, another could have moved a file there.
var errNothingThere = errors.New("there is nothing to remove")

// A call is one that has been stopped, while the listener prepares for it.
type call struct {
	*Watch
	trap
	n       *notification
	process *process
	// root is the link in /proc that its absolute paths start from.
	root string
	// destroys is set once it is known that the call destroys what it names.
	destroys bool
	// subject is the latest path that was resolved.
	subject string
}

func (c *call) prepare() answer {
	if len(c.folders.known) > maxFolders || c.foldersMoved {
		c.foldersMoved = false
		c.folders.forget()
	}
	switch {
	case c.action == actMount:
		c.releaseMounts()
		parent.AwaitHelpers()
		return proceed
	case c.action == actExec:
		c.beforeExec()
		return proceed
	case c.action == actSetUpRing:
		return c.beforeRing()
	case c.isQuestion():
		return c.answerQuestion()
	case c.isGuardsUnlink():
		return c.removeForGuard()
	}
	err := c.attempt()
	if errors.Is(err, errStale) {
		c.forgetProcess(int(c.n.tid))
		err = c.attempt()
	}
	switch {
	case errors.Is(err, errHarm):
		return failWith(unix.EPERM)
	case errors.Is(err, errNothingThere):
		return failWith(unix.ENOENT)
	case err == nil, !c.destroys, errors.Is(err, errNothingToKeep), fsx.IsMissing(err): // nothing is lost
	case errors.Is(err, errUnreadable):
		c.line().missUnseen(c.isSuccessor || c.process.holdsKeys())
	case errors.Is(err, unix.EACCES) && !c.process.hasMoreRights(): // the call will fail too
	case errors.Is(err, unix.ENAMETOOLONG), errors.Is(err, unix.ELOOP), errors.Is(err, errStale):
	default:
		c.line().miss(err)
	}
	return proceed
}

func (c *call) attempt() error {
	if err := c.attach(); err != nil {
		return err
	}
	flags := c.n.arg(c.flags) | c.implied
	switch c.action {
	case actOpen:
		return c.open(flags)
	case actOpenHow:
		return c.openHow(flags)
	case actTruncateOpen:
		return c.truncateOpen()
	case actUnlink:
		return c.remove(flags&unix.AT_REMOVEDIR != 0)
	case actRename:
		return c.rename(flags)
	case actLink:
		return c.link(flags)
	case actMake:
		return c.make()
	case actSetMode:
		return c.setMode(c.source(flags&unix.AT_SYMLINK_NOFOLLOW == 0))
	case actSetModeOpen:
		return c.setMode(c.findOpen())
	}
	return nil
}

// source resolves the call's path, and destination its second.
func (c *call) source(follow bool) (target, error) { return c.find(c.dir, c.path, follow) }
func (c *call) destination() (target, error)       { return c.find(c.toDir, c.to, false) }

func (c *call) find(dir, path arg, follow bool) (target, error) {
	text, err := c.process.text(c.n.arg(path), unix.PathMax)
	if err != nil {
		return target{}, err
	}
	if follow && (text == os.DevNull || text == "/dev/tty") { // which every bash opens
		return target{}, errNothingToKeep
	}
	if c.action == actSetMode {
		if text == "" && c.n.arg(c.flags)&unix.AT_EMPTY_PATH != 0 {
			return c.findOpen()
		}
		follow = follow || strings.HasSuffix(text, "/")
	}
	t, err := c.resolve(c.root, startLink(c.n.dir(dir)), text, follow)
	if err == nil && c.awaitOthersAt(t.Path) {
		t, err = c.resolve(c.root, startLink(c.n.dir(dir)), text, follow)
	}
	c.subject = t.Path
	c.revisit(t)
	return t, err
}

// findOpen finds the file or folder of the call's descriptor.
func (c *call) findOpen() (target, error) {
	t, err := c.openFile(c.process.dir, startLink(c.n.dir(c.dir)))
	c.subject = t.Path
	c.revisit(t)
	return t, err
}

func (c *call) line() *line {
	tree := c.treeOf(c.process)
	if c.isChurning(tree) {
		tree = tree.churn
	}
	l := c.lineAt(tree)
	l.forgetIfFolded()
	return l
}

func (c *call) openHow(address uint64) error {
	var how [unix.SizeofOpenHow]byte
	if _, err := c.process.read(how[:], address); err != nil {
		return err
	}
	if resolve := binary.LittleEndian.Uint64(how[16:]); resolve&unix.RESOLVE_IN_ROOT != 0 {
		c.root = startLink(c.n.dir(c.dir))
	}
	if flags := binary.LittleEndian.Uint64(how[:]); mayChange(flags) {
		return c.open(flags)
	}
	return nil
}

func (c *call) open(flags uint64) error {
	const exclusive = unix.O_CREAT | unix.O_EXCL
	onlyNew := flags&exclusive == exclusive
	c.destroys = flags&unix.O_TRUNC != 0 && !onlyNew
	t, err := c.source(!onlyNew && flags&unix.O_NOFOLLOW == 0)
	if err == nil && flags&unix.O_APPEND == 0 {
		c.splitEdits(t)
	}
	switch {
	case err != nil:
		return err
	case !t.exists() && flags&unix.O_CREAT != 0:
		c.expect(t, newFile)
	case flags&(unix.O_APPEND|unix.O_TRUNC) == unix.O_APPEND && c.isLog(t):
	case t.Stat.Mode.IsFile() && !onlyNew && flags&(unix.O_TRUNC|unix.O_WRONLY|unix.O_RDWR) != 0:
		return c.overwrite(t)
	}
	return nil
}

// isLog reports whether a target is one that programs append to for themselves. That loses
// nothing, and nobody would take it back.
func (c *call) isLog(t target) bool {
	s := c.baseStore()
	if fsx.Within(t.Path, s.Project) {
		return false
	}
	if isProgramsOwn := s.IsChurn(t.Path) || s.Owns(t.Path) || regen.File(t.Path); !isProgramsOwn {
		return false
	}
	l := c.line()
	if l.project == "" { // a shell goes from one to another
		l.project = places.ProjectOf(fsx.Physical(l.origin.Dir))
	}
	return !l.names(t.Path) && (s.Owns(t.Path) || !fsx.Within(t.Path, l.project))
}

func (c *call) truncateOpen() error {
	t, err := c.findOpen()
	c.destroys = !errors.Is(err, errUnreadable)
	if err != nil || !t.Stat.Mode.IsFile() { // it may be no more than shared memory
		return err
	}
	return c.overwrite(t)
}

func (c *call) make() error {
	t, err := c.source(false)
	if err == nil && !t.exists() {
		c.expect(t, newFolder)
	}
	return err
}

// expect notes that the line is about to make something.
func (c *call) expect(t target, entry newEntry) {
	if !c.process.runs().isSafesh {
		l := c.line()
		l.made.expect(t)
		l.noteMade(t, entry)
		c.addPending(&pending{line: l, source: t})
	}
}

// beforeRing is for io_uring, through which a program changes files unseen. Node does without
// it as on an older kernel. With any other, the line owns what its checkpoint finds.
func (c *call) beforeRing() answer {
	if c.attach() != nil {
		return proceed
	}
	if c.process.runs().name == "node" {
		return failWith(unix.ENOSYS)
	}
	if r := c.line().open(); r.Exact {
		r.Exact = false
		_ = r.Begin() // this process knows in any case
	}
	return proceed
}

// releaseMounts closes all that would keep a mount busy.
func (w *Watch) releaseMounts() {
	w.awaitAllCalls()
	w.folders.forget()
	for _, l := range w.lines {
		l.releaseStore()
	}
	_ = unix.Chdir("/")
}
