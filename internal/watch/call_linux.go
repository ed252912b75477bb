package watch

import (
	"encoding/binary"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
	"safesh/internal/parent"
)

// errHarm is for a call that would damage the store.
var errHarm = errors.New("it would harm the store")

// A call is one that has been stopped, while the listener prepares for it.
type call struct {
	*Watch
	n       *notification
	form    form
	process *process
	// takes is set once it is known that the call destroys what it names.
	takes bool
	// subject is the latest path that was resolved.
	subject string
}

func (c *call) prepare() answer {
	if len(c.folders.known) > maxFolders {
		c.folders.forget()
	}
	switch {
	case c.form.act == actMount:
		c.letGo()
		parent.AwaitCompanions()
		return proceed
	case c.form.act == actExec:
		c.beforeExec()
		return proceed
	case isQuestion(c.n, c.form):
		return c.answerQuestion()
	case isGuardsUnlink(c.n, c.form):
		if c.removeForGuard() != nil {
			return failWith(unix.EAGAIN)
		}
		return proceed
	}
	err := c.attempt()
	if errors.Is(err, errStale) {
		c.forgetProcess(int(c.n.tid))
		err = c.attempt()
	}
	switch {
	case errors.Is(err, errHarm):
		return failWith(unix.EPERM)
	case err == nil, !c.takes, errors.Is(err, errMoot), fsx.IsMissing(err):
	case errors.Is(err, errUnreadable):
		c.line().missUnseen(c.isHeir || c.process.holdsKeys())
	case errors.Is(err, unix.EACCES) && !c.process.hasMoreRights():
	case errors.Is(err, unix.ENAMETOOLONG), errors.Is(err, unix.ELOOP), errors.Is(err, errStale):
	default:
		c.line().miss("", err)
	}
	return proceed
}

func (c *call) attempt() (err error) {
	if c.process, err = c.attach(c.n); err != nil {
		return err
	}
	flags := c.n.arg(c.form.flags)
	switch c.form.act {
	case actOpen:
		return c.open(flags, "root")
	case actCreat:
		return c.open(unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, "root")
	case actTruncate:
		return c.open(unix.O_WRONLY|unix.O_TRUNC, "root")
	case actOpenHow:
		return c.openHow(flags)
	case actTruncateOpen:
		return c.truncateOpen()
	case actUnlink:
		return c.remove(flags&unix.AT_REMOVEDIR != 0)
	case actRmdir:
		return c.remove(true)
	case actRename:
		return c.rename(flags)
	case actLink:
		return c.link(flags)
	case actMake:
		return c.make()
	}
	return nil
}

// find resolves one of the call's paths.
func (c *call) find(dir, path arg, follow bool, root string) (target, error) {
	text, err := c.process.text(c.n.arg(path), unix.PathMax)
	if err != nil {
		return target{}, err
	}
	if follow && (text == os.DevNull || text == "/dev/tty") { // which every bash opens
		return target{}, errMoot
	}
	t, err := (&lookup{call: c, root: root}).find(startLink(c.n.dir(dir)), text, follow)
	c.subject = t.Path
	return t, err
}

func (c *call) line() *line {
	s := c.seatOf(c.process)
	if s.churn != nil && c.subject != "" && c.isChurn(c.subject) {
		s = s.churn
	}
	return c.lineAt(s)
}

func (c *call) openHow(address uint64) error {
	var how [unix.SizeofOpenHow]byte
	if _, err := c.process.read(how[:], address); err != nil {
		return err
	}
	flags, resolve, root := binary.LittleEndian.Uint64(how[:]), binary.LittleEndian.Uint64(how[16:]), "root"
	if resolve&unix.RESOLVE_IN_ROOT != 0 {
		root = startLink(c.n.dir(c.form.dir))
	}
	if !mayChange(flags) {
		return nil
	}
	return c.open(flags, root)
}

func (c *call) open(flags uint64, root string) error {
	const exclusive = unix.O_CREAT | unix.O_EXCL
	onlyNew := flags&exclusive == exclusive
	c.takes = flags&unix.O_TRUNC != 0 && !onlyNew
	t, err := c.find(c.form.dir, c.form.path, !onlyNew && flags&unix.O_NOFOLLOW == 0, root)
	switch {
	case err != nil:
		return err
	case !t.exists() && flags&unix.O_CREAT != 0:
		c.expect(t)
	case t.Stat.Mode.IsFile() && !onlyNew && flags&(unix.O_TRUNC|unix.O_WRONLY|unix.O_RDWR) != 0:
		return c.overwrite(t)
	}
	return nil
}

func (c *call) truncateOpen() error {
	t, err := (&lookup{call: c, root: "root"}).openFile(c.process.dir, startLink(c.n.dir(c.form.dir)))
	if c.takes = !errors.Is(err, errUnreadable); err != nil { // it may be no more than shared memory
		return err
	}
	c.subject = t.Path
	return c.overwrite(t)
}

func (c *call) make() error {
	t, err := c.find(c.form.dir, c.form.path, false, "root")
	if err == nil && !t.exists() {
		c.expect(t)
	}
	return err
}

// expect notes that the line is about to make a file.
func (c *call) expect(t target) {
	if !c.process.runs().isSafesh {
		c.line().made.expect(t)
	}
}

// letGo closes all that would keep a mount busy.
func (w *Watch) letGo() {
	w.settleAll()
	w.folders.forget()
	for _, l := range w.lines {
		w.rest(l)
	}
	_ = unix.Chdir("/")
}
