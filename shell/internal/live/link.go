package live

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/shell/internal/bashcode"
)

// A Link is safesh's end of the socket that a live bash has as its input.
// Commands and requests go one way, and messages (see serve.bash) the other.
//
// An interactive bash reads ahead, and after an error or an interrupt it takes
// whatever follows for new commands: the body of a heredoc, say. So its link
// carries packets, none with more than one line. What it has not asked for is
// then still in the socket when the hook runs, and the hook throws it away.
type Link struct {
	// Closed is set once either end has been closed.
	Closed bool
	// Turn is that of bash's last report, which requests answer.
	Turn string
	// Posix is set while bash is in the mode in which `read` takes single bytes.
	Posix bool

	fd     int
	unread sendQueue
	outbox []string // packets that did not fit yet
	inbox  []byte
	buffer []byte
	calls  []string // for the next request
	// taken is set once bash is known to have read all of the last command.
	taken bool
}

// packetSize is below the size of any buffer that bash reads into.
const packetSize = 512

// largestPacket is above the size of any buffer that bash writes from.
const largestPacket = 256 << 10

// A Message is one report or reply from bash.
type Message struct {
	Kind   string
	Fields []string
	// Preface is what stood between it and the message before.
	Preface string
}

// NewLink also returns bash's end.
func NewLink(packets bool) (l *Link, theirs int, err error) {
	kind := unix.SOCK_STREAM
	if packets {
		kind = packetSocket
	}
	ends, err := socketPair(kind)
	l = &Link{fd: ends[0], buffer: make([]byte, largestPacket)}
	if err == nil {
		l.unread, err = newSendQueue(ends[0], ends[1])
	}
	if err != nil {
		return nil, 0, fmt.Errorf("making a socket for bash: %w", err)
	}
	return l, ends[1], os.NewSyscallError("fcntl", unix.SetNonblock(ends[0], true))
}

// Write queues text for bash's parser.
func (l *Link) Write(text string) {
	l.taken = false
	for line := range strings.Lines(text) {
		for ; len(line) > packetSize; line = line[packetSize:] {
			l.outbox = append(l.outbox, line[:packetSize])
		}
		l.outbox = append(l.outbox, line)
	}
}

// WriteBytewise queues text for a reader that may take one byte of each packet.
func (l *Link) WriteBytewise(text string) {
	for i := range len(text) {
		l.outbox = append(l.outbox, text[i:i+1])
	}
}

// WriteEnd queues an empty packet, which bash reads as one end of file.
func (l *Link) WriteEnd() { l.outbox = append(l.outbox, "") }

// AddCall makes a call of a bash function part of the next request, which is cheaper than its own.
func (l *Link) AddCall(function string, args ...string) {
	l.calls = append(l.calls, bashcode.Call(function, args...))
}

// Request queues the calls that have been added, for the hook.
func (l *Link) Request() {
	body := "#" + l.Turn + ";" + strings.Join(l.calls, ";") + "\n"
	l.calls = nil
	if !l.Consumed() {
		// What is left over might end in half a character, and swallow the NUL.
		l.outbox = append(l.outbox, "\n")
	}
	send := l.Write
	if l.Posix {
		send = l.WriteBytewise
	}
	l.outbox = append(l.outbox, "\x00")
	send(fmt.Sprintf("#%08d", len(body)))
	send(body)
}

// Flush sends as much as the socket takes.
func (l *Link) Flush() {
	for len(l.outbox) > 0 && !l.Closed {
		n, err := unix.Write(l.fd, []byte(l.outbox[0]))
		switch {
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.ENOBUFS):
			return
		case err != nil:
			l.outbox = nil
		case n < len(l.outbox[0]):
			l.outbox[0] = l.outbox[0][n:]
		default:
			l.outbox = l.outbox[1:]
		}
	}
}

// Consumed reports whether bash has read all that was queued.
func (l *Link) Consumed() bool {
	all := l.Closed || (len(l.outbox) == 0 && l.unread.isEmpty())
	l.taken = l.taken || all
	return all
}

// Receive takes in what bash has sent.
func (l *Link) Receive() {
	for !l.Closed {
		n, err := unix.Read(l.fd, l.buffer)
		switch {
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
			return
		case n <= 0:
			l.Closed = true
			l.outbox = nil
		default:
			l.inbox = append(l.inbox, l.buffer[:n]...)
		}
	}
}

const (
	openMark  = "\x00\x1esafesh\x00"
	closeMark = "\x00\x1fsafesh\x00"
)

// HasMessage reports whether Next has one.
func (l *Link) HasMessage() bool { return bytes.Contains(l.inbox, []byte(closeMark)) }

// Next returns the oldest whole message. One that bash was interrupted in has no
// end, and is dropped.
func (l *Link) Next() (m Message, ok bool) {
	for {
		before, after, found := bytes.Cut(l.inbox, []byte(closeMark))
		if !found {
			return Message{}, false
		}
		l.inbox = after
		if start := bytes.LastIndex(before, []byte(openMark)); start >= 0 {
			fields := strings.Split(string(before[start+len(openMark):]), "\x00")
			return Message{Kind: fields[0], Fields: fields[1:], Preface: string(before[:start])}, true
		}
	}
}

// Holds reports whether bash has sent a text outside any whole message.
func (l *Link) Holds(text string) bool { return bytes.Contains(l.inbox, []byte(text)) }

// CloseOnceSent sends what it can, and closes the link if that was all.
func (l *Link) CloseOnceSent() {
	l.Flush()
	if len(l.outbox) == 0 {
		l.Close()
	}
}

// Close closes safesh's end.
func (l *Link) Close() {
	if l.fd >= 0 {
		unix.Close(l.fd)
		l.unread.close()
	}
	l.fd = -1
	l.Closed = true
	l.outbox = nil
}

// socketPair returns two joined sockets that no child inherits.
func socketPair(kind int) (ends [2]int, err error) {
	ends, err = unix.Socketpair(unix.AF_UNIX, kind, 0)
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	return ends, os.NewSyscallError("socketpair", err)
}
