package watch

import (
	"encoding/json"
	"os"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
)

// A safesh asks the watch above it by an unlinkat that the kernel would refuse: it
// has these for its folder and its flags. The path is the question, whose fields end
// in NUL. The other arguments are its length, a buffer for the reply, and the size of that.
const (
	questionDir   = -0x5afe
	questionFlags = 0x5afe0004 // the low bits are the version
)

func ask(replySize int, fields ...string) (reply []byte, ok bool) {
	question, reply := []byte(strings.Join(fields, "\x00")+"\x00"), make([]byte, replySize)
	dir := questionDir
	for {
		n, _, errno := unix.Syscall6(unix.SYS_UNLINKAT, uintptr(dir), uintptr(unsafe.Pointer(&question[0])), questionFlags,
			uintptr(len(question)), uintptr(unsafe.Pointer(&reply[0])), uintptr(len(reply)))
		runtime.KeepAlive(question)
		if errno == 0 {
			return reply[:min(int(n), len(reply))], true
		} else if errno != unix.EINTR {
			return nil, false
		}
	}
}

func (c *call) isQuestion() bool {
	return c.name == "unlinkat" && c.n.dir(c.dir) == questionDir && uint32(c.n.arg(c.flags)) == questionFlags
}

// answerQuestion lets the call proceed, and so fail, if it has no answer.
func (c *call) answerQuestion() answer {
	c.forgetProcess(int(c.n.tid))
	if c.attach() != nil || c.n.argument[3] > maxQuestion {
		return proceed
	}
	question := make([]byte, c.n.argument[3])
	if _, err := c.process.read(question, c.n.argument[1]); err != nil {
		return proceed
	}
	reply, ok := c.replyTo(append(strings.Split(string(question), "\x00"), "", "", "", ""))
	if !ok {
		return proceed
	}
	if len(reply) == 0 || uint64(len(reply)) > c.n.argument[5] {
		return answer{}
	}
	// The end of a line has closed c.process.
	memory, err := fsx.Open(fsx.Cwd, fsx.ProcFile(int(c.n.tid), "mem"), unix.O_WRONLY, 0)
	if err != nil {
		return answer{}
	}
	defer unix.Close(memory)
	if !c.queue.isWaiting(c.n) {
		return proceed
	}
	n, _ := unix.Pwrite(memory, reply, int64(c.n.argument[4]))
	return answer{value: int64(max(n, 0))}
}

func (c *call) replyTo(fields []string) (reply []byte, ok bool) {
	switch fields[0] {
	case askLine:
		return c.describeLine(), c.baseStore().Writable()
	case askPause:
		c.finishWhere((*line).isUnnamed)
		return nil, true
	case askMade:
		t, err := c.resolve("root", "cwd", fields[1], false)
		return nil, err == nil && t.exists() && c.line().made.ageOf(t) != notMade
	}
	pid, ok := c.speaker(fields[1])
	if !ok {
		return nil, false
	}
	if fields[0] == askJoin {
		return nil, c.join(pid, fields[2], fields[3], fields[4])
	}
	tree := c.trees[pid]
	origin, ok := state.ParseOrigin(fields[2])
	switch {
	case !ok || tree == nil || !tree.isAlive():
		return nil, false
	case fields[0] == askBegin:
		var scope Scope
		_ = json.Unmarshal([]byte(fields[3]), &scope) // without it, the step begins at its first call
		scope.AtPrompt = false                        // this process's terminal is not that prompt's
		c.begin(tree, origin, scope)
		return nil, true
	case fields[0] == askEnd:
		return c.endFor(tree, origin), true
	}
	return nil, false
}

// speaker returns the process that a question is asked for: the caller, or one above it.
func (c *call) speaker(named string) (pid int, ok bool) {
	pid = threadGroup(c.process)
	if named == "0" {
		return pid, true
	}
	for p := range session.Lineage(pid) {
		if p.PID == os.Getpid() { // what is above the watch is not under it
			break
		}
		if strconv.Itoa(p.PID) == named {
			return p.PID, true
		}
	}
	return 0, false
}

// join gives a tree to a safesh that runs lines, or with a name, that wraps a program.
func (c *call) join(pid int, stateDir, session, name string) bool {
	if stateDir != c.config.Line.StateDir {
		return false
	}
	tree := &processTree{role: Shell, session: session, run: c.treeOf(c.process).run}
	c.addTree(pid, tree)
	if name != "" {
		c.wrap(tree, name)
	}
	return true
}

// describeLine is for the guard, which is about to record in that line, unless it has another state folder.
func (c *call) describeLine() []byte {
	if dir := c.process.getenv(places.StateVar); dir != "" && dir != c.config.Line.StateDir {
		return nil
	}
	l := c.line()
	l.open()
	return []byte(l.origin.String())
}

// endFor ends the line of a safesh that has joined, which may be unable to tidy after it.
func (c *call) endFor(tree *processTree, origin state.Origin) []byte {
	l := c.lines[origin.ID]
	outcome := c.end(tree, origin)
	if outcome.Recorded && l != nil {
		l.step.Tidy(false)
	}
	reply, _ := json.Marshal(outcome) // it has nothing that could fail
	return reply
}
