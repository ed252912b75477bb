package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/git"
	"safesh/internal/store"
)

// maxProcesses bounds the threads that are held open.
const maxProcesses = 64

var (
	errUnreadable = errors.New("safesh may not look into the process that did it")
	// errNothingToKeep is for a call that will fail, or takes nothing that could be kept.
	errNothingToKeep = errors.New("there is nothing to keep")
)

// A process is a watched thread, from one exec to the next.
type process struct {
	tid int
	// dir is its folder in /proc, and memory its address space. Both are -1 if refused.
	dir, memory int
	// These are filled in on first use.
	program *program
	env     []string
	tree    *processTree
}

// A program is what a process runs.
type program struct {
	name     string
	isSafesh bool
	// flags go on whatever it removes, so that a real rm counts as it would have through the guard.
	flags store.Flags
}

// attach opens the thread that made the call.
func (c *call) attach() error {
	tid := int(c.n.tid)
	if c.process = c.processes[tid]; c.process != nil {
		return nil
	}
	if len(c.processes) >= maxProcesses {
		c.forgetProcesses()
	}
	p := &process{tid: tid, memory: -1}
	var err error
	if p.dir, err = fsx.Open(fsx.Cwd, "/proc/"+strconv.Itoa(tid), unix.O_PATH|unix.O_DIRECTORY, 0); err == nil {
		p.memory, _ = fsx.Open(p.dir, "mem", unix.O_RDONLY, 0)
	}
	if !c.queue.isWaiting(c.n) {
		p.close()
		return errNothingToKeep
	}
	c.processes[tid] = p
	c.process = p
	return nil
}

func (p *process) close() {
	unix.Close(p.dir)
	unix.Close(p.memory)
}

func (w *Watch) forgetProcess(tid int) {
	if p := w.processes[tid]; p != nil {
		p.close()
		delete(w.processes, tid)
	}
}

func (w *Watch) forgetProcesses() {
	for tid := range w.processes {
		w.forgetProcess(tid)
	}
}

// errStale says that a thread ID has passed to another process, or another program.
var errStale = errors.New("the process is not the one that was opened")

// read fills as much of buffer as is mapped.
func (p *process) read(buffer []byte, address uint64) (n int, err error) {
	const untagged = 1<<56 - 1 // Arm ignores a pointer's top byte
	if p.memory < 0 {
		return 0, errUnreadable
	}
	n, err = unix.Pread(p.memory, buffer, int64(address&untagged))
	switch {
	case err != nil:
		return 0, errNothingToKeep
	case n == 0:
		return 0, errStale
	}
	return n, nil
}

// text reads a string that is shorter than limit.
func (p *process) text(address uint64, limit int) (string, error) {
	var first [256]byte
	for buffer := first[:]; ; buffer = make([]byte, min(16*len(buffer), limit)) {
		n, err := p.read(buffer, address)
		if end := bytes.IndexByte(buffer[:n], 0); end >= 0 || err != nil {
			return string(buffer[:max(end, 0)]), err
		}
		if n < len(buffer) || n >= limit {
			return "", errNothingToKeep
		}
	}
}

// texts reads a list of strings, as a 64-bit program gives it to exec.
func (p *process) texts(address uint64) (list []string) {
	const most, longest = 1024, 128 << 10
	pointers := make([]byte, 8*most)
	n, _ := p.read(pointers, address)
	for i := 0; i+8 <= n; i += 8 {
		text, err := p.text(binary.LittleEndian.Uint64(pointers[i:]), longest)
		if err != nil {
			break // as at the null pointer that ends it
		}
		list = append(list, text)
	}
	return list
}

func (p *process) runs() *program {
	if p.program == nil {
		p.program = programAt(p.dir, "")
		if p.program.name == "rm" && slices.ContainsFunc(p.arguments(), asksForRecursion) {
			p.program.flags = store.Recursive
		}
	}
	return p.program
}

func asksForRecursion(arg string) bool {
	if strings.HasPrefix(arg, "--") {
		return len(arg) > 2 && strings.HasPrefix("--recursive", arg)
	}
	return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, "rR")
}

var self = sync.OnceValues(func() (fsx.Stat, error) { return statThrough(fsx.Cwd, "/proc/self/exe") })

// programAt looks at a process's folder in /proc, given as a descriptor and a prefix.
func programAt(dir int, prefix string) *program {
	path, _ := fsx.ReadLink(dir, prefix+"exe")
	name := filepath.Base(strings.TrimSuffix(path, " (deleted)"))
	if name == "busybox" || name == "coreutils" || name == "toybox" {
		name = strings.TrimSpace(fsx.ReadSmall(dir, prefix+"comm"))
	}
	ours, _ := self()
	theirs, err := statThrough(dir, prefix+"exe")
	return &program{name: name, isSafesh: name == "safesh" || (err == nil && theirs.Same(ours))}
}

// statThrough identifies what a link of /proc leads to.
func statThrough(dir int, link string) (fsx.Stat, error) {
	var x unix.Statx_t
	const flags = unix.AT_NO_AUTOMOUNT | unix.AT_STATX_DONT_SYNC
	err := unix.Statx(dir, link, flags, unix.STATX_TYPE|unix.STATX_INO|unix.STATX_NLINK|unix.STATX_MNT_ID, &x)
	return fsx.Stat{
		Volume: fsx.Volume{Device: unix.Mkdev(x.Dev_major, x.Dev_minor), Mount: x.Mnt_id},
		Inode:  x.Ino, Links: uint64(x.Nlink), Mode: fsx.Mode(x.Mode),
	}, err
}

func (p *process) arguments() []string { return session.Process{PID: p.tid}.Arguments() }

func (p *process) getenv(name string) string {
	if p.env == nil {
		p.env = append(session.Process{PID: p.tid}.Environment(), "")
	}
	return session.Lookup(p.env)(name)
}

// isExempt reports whether nothing is to be kept of what a process takes. shred is
// meant to leave nothing, and the guard has seen to the files of its real rm.
func (p *process) isExempt() bool {
	program := p.runs()
	return program.isSafesh || program.name == "shred" || (program.name == "rm" && p.getenv(state.HandledVar) != "")
}

// isGit is also true of what git has started, such as a hook. What git clean removes is
// no folder of its own, even if it is another repository.
func (p *process) isGit() bool {
	if name := p.runs().name; name != "git" && !strings.HasPrefix(name, "git-") {
		return p.getenv("GIT_EXEC_PATH") != ""
	}
	argv := p.arguments() // none, if it has gone
	_, command, _ := git.Split(argv[min(1, len(argv)):])
	return command != "clean"
}

// keyHolders hide their memory on purpose, and remove only their own sockets and locks.
var keyHolders = [...]string{"ssh-agent", "gpg-agent", "dirmngr", "scdaemon", "keyboxd"}

func (p *process) holdsKeys() bool {
	return slices.Contains(keyHolders[:], strings.TrimSpace(fsx.ReadSmall(p.dir, "comm")))
}

// hasMoreRights reports whether a process may reach files that we may not, as root
// in a user namespace does.
func (p *process) hasMoreRights() bool {
	return strings.Trim(p.status("CapEff"), "0") != ""
}

func (p *process) status(field string) string { return fsx.StatusField(p.dir, "status", field) }

// uid returns the effective one.
func (p *process) uid() int {
	uid := -1
	if ids := strings.Fields(p.status("Uid")); len(ids) > 1 {
		uid, _ = strconv.Atoi(ids[1])
	}
	return uid
}
