package live

import (
	"bytes"
	"errors"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

// A Pipe reads a standard input that is not a terminal. Commands share that input,
// so, like bash, it never reads past the end of a line.
type Pipe struct {
	bash     *Bash
	seekable bool
	// unended is set once the input has ended in the middle of a line.
	unended bool
	buffer  [4096]byte
}

// NewPipe returns the input of a bash.
func NewPipe(bash *Bash) *Pipe {
	_, err := unix.Seek(0, 0, io.SeekCurrent)
	return &Pipe{bash: bash, seekable: err == nil}
}

// CutShort reports whether the input has ended without a newline.
func (p *Pipe) CutShort() bool { return p.unended }

// HasInput reports whether a read would return at once.
func (*Pipe) HasInput() bool { return awaitReadable(0, 0) }

// Wait serves the link and passes on signals, until something happens or the time is up.
func (p *Pipe) Wait(timeout time.Duration) error {
	return p.waitFor(&readiness{}, timeout)
}

func (p *Pipe) waitFor(ready *readiness, timeout time.Duration) error {
	p.bash.wait(ready, timeout)
	if ready.readable(p.bash.signals) {
		for _, sig := range p.bash.takeSignals() {
			p.bash.Signal(sig)
		}
	}
	if p.bash.ended {
		return ErrEnded
	}
	return nil
}

// ReadLine returns the next line, without its newline.
func (p *Pipe) ReadLine() (string, error) {
	var line []byte
	for !bytes.HasSuffix(line, []byte("\n")) {
		var ready readiness
		ready.wantRead(0)
		if err := p.waitFor(&ready, Forever); err != nil {
			return "", err
		}
		if !ready.readable(0) {
			continue
		}
		more, open := p.read()
		line = append(line, more...)
		if !open && len(line) == 0 {
			return "", io.EOF
		} else if !open {
			line = append(line, '\n')
			p.unended = true
		}
	}
	return string(line[:len(line)-1]), nil
}

// read takes what is there, up to the end of a line. It is valid until the next read.
func (p *Pipe) read() (data []byte, open bool) {
	data = p.buffer[:]
	size := 1
	limit := min(max(unreadBytes(0), 1), len(data))
	if p.seekable {
		size = len(data)
		limit = 1
	}
	for have := 0; ; {
		n, err := unix.Read(0, data[have:have+size])
		if n <= 0 {
			return data[:have], have > 0 || errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR)
		}
		if end := bytes.IndexByte(data[have:have+n], '\n'); end >= 0 {
			if end+1 < n {
				_, _ = unix.Seek(0, int64(end+1-n), io.SeekCurrent)
			}
			return data[:have+end+1], true
		}
		have += n
		if have >= limit {
			return data[:have], true
		}
	}
}
