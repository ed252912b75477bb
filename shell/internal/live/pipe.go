package live

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"safesh/internal/tty"
)

// A Pipe reads a standard input that is not a terminal. Commands share that input,
// so, like bash, it never reads past the end of a line.
type Pipe struct {
	bash *Bash
	// buffer holds one byte, unless what is read too far can be given back by seeking.
	buffer []byte
	// unended is set once the input has ended in the middle of a line.
	unended bool
}

// block is the most that is read between two looks for signals.
const block = 4096

// NewPipe returns the input of a bash.
func NewPipe(bash *Bash) *Pipe {
	size := 1
	if _, err := unix.Seek(0, 0, io.SeekCurrent); err == nil {
		size = block
	}
	return &Pipe{bash: bash, buffer: make([]byte, size)}
}

// CutShort reports whether the input has ended without a newline.
func (p *Pipe) CutShort() bool { return p.unended }

// HasInput reports whether a read would return at once.
func (*Pipe) HasInput() bool { return tty.Readable(0, 0) }

// Wait serves the link and passes on signals, until something happens or the time is up.
func (p *Pipe) Wait(timeout time.Duration) error {
	_, err := p.waitFor(timeout)
	return err
}

func (p *Pipe) waitFor(timeout time.Duration, inputs ...int) (readable []int, err error) {
	readable, signals := p.bash.wait(timeout, inputs...)
	for _, sig := range signals {
		p.bash.Signal(sig)
	}
	if p.bash.Ended {
		return nil, ErrEnded
	}
	return readable, nil
}

// ReadLine returns the next line, without its newline.
func (p *Pipe) ReadLine() (string, error) {
	var line []byte
	for {
		readable, err := p.waitFor(tty.Forever, 0)
		if err != nil {
			return "", err
		}
		if !slices.Contains(readable, 0) {
			continue
		}
		for ready := min(max(unreadBytes(0), 1), block); ready > 0; ready -= len(p.buffer) {
			n, err := unix.Read(0, p.buffer)
			part, beyond, ends := bytes.Cut(p.buffer[:max(n, 0)], []byte("\n"))
			line = append(line, part...)
			if len(beyond) > 0 {
				_, _ = unix.Seek(0, -int64(len(beyond)), io.SeekCurrent)
			}
			switch {
			case ends:
				return string(line), nil
			case n > 0, errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
			case len(line) == 0:
				return "", io.EOF
			default:
				p.unended = true
				return string(line), nil
			}
		}
	}
}

// unreadBytes returns how much can be read from a pipe or terminal at once.
func unreadBytes(fd int) int {
	n, _ := unix.IoctlGetInt(fd, inputCount)
	return n
}
