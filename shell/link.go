package shell

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A link is safesh's end of the socket that a live bash has as its input.
// Commands and requests go one way, and messages (see serve.bash) the other.
//
// An interactive bash reads ahead, and after an error or an interrupt it takes
// whatever follows for new commands: the body of a heredoc, say. So its link
// carries packets, none with more than one line. What it has not asked for is
// then still in the socket when the hook runs, and the hook throws it away.
type link struct {
	fd        int
	closed    bool
	outbox    []string // packets that did not fit yet
	inbox     []byte
	buffer    []byte
	postponed []string
	// turn is that of bash's last report, which requests answer.
	turn string
	// posix is set while bash is in the mode in which `read` takes single bytes.
	posix bool
	// taken is set once bash is known to have read all of the last command.
	taken bool
}

// packetSize is below the size of any buffer that bash reads into.
const packetSize = 512

// A message is one report or reply from bash.
type message struct {
	kind   string
	fields []string
	// preface is what stood between it and the message before.
	preface string
}

// newLink also returns bash's end.
func newLink(packets bool) (l *link, theirs int, err error) {
	kind := unix.SOCK_STREAM
	if packets {
		kind = packetSocket
	}
	ends, err := socketPair(kind)
	if err != nil {
		return nil, 0, fmt.Errorf("making a socket for bash: %w", err)
	}
	return &link{fd: ends[0], buffer: make([]byte, 256<<10)}, ends[1], unix.SetNonblock(ends[0], true)
}

// write queues text for bash's parser.
func (l *link) write(text string) {
	l.taken = false
	for line := range strings.Lines(text) {
		for ; len(line) > packetSize; line = line[packetSize:] {
			l.outbox = append(l.outbox, line[:packetSize])
		}
		l.outbox = append(l.outbox, line)
	}
}

// spell queues text for a reader that may take one byte of each packet.
func (l *link) spell(text string) {
	for i := range len(text) {
		l.outbox = append(l.outbox, text[i:i+1])
	}
}

// writeEnd queues an empty packet, which bash reads as one end of file.
func (l *link) writeEnd() { l.outbox = append(l.outbox, "") }

// postpone makes a call part of the next request, which is cheaper than its own.
func (l *link) postpone(call string) { l.postponed = append(l.postponed, call) }

// request queues calls for the hook.
func (l *link) request(calls ...string) {
	body := "#" + l.turn + ";" + strings.Join(append(l.postponed, calls...), ";") + "\n"
	l.postponed = nil
	if !l.consumed() {
		// What is left over might end in half a character, and swallow the NUL.
		l.outbox = append(l.outbox, "\n")
	}
	send := l.write
	if l.posix {
		send = l.spell
	}
	l.outbox = append(l.outbox, "\x00")
	send(fmt.Sprintf("#%08d", len(body)))
	send(body)
}

// call writes a function call in ASCII, which bash counts alike in any locale.
func call(function string, args ...string) string {
	var out strings.Builder
	out.WriteString(`\` + function)
	for _, arg := range args {
		out.WriteString(" " + asciiWord(arg))
	}
	return out.String()
}

func asciiWord(s string) string {
	word := make([]byte, 0, len(s)+3)
	word = append(word, "$'"...)
	for _, b := range []byte(s) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			word = append(word, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		} else {
			word = append(word, b)
		}
	}
	return string(append(word, '\''))
}

// flush sends as much as the socket takes.
func (l *link) flush() {
	for len(l.outbox) > 0 && !l.closed {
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

// consumed reports whether bash has read all that was queued.
func (l *link) consumed() bool {
	all := l.closed || len(l.outbox) == 0 && unsentBytes(l.fd) == 0
	l.taken = l.taken || all
	return all
}

// receive takes in what bash has sent.
func (l *link) receive() {
	for !l.closed {
		n, err := unix.Read(l.fd, l.buffer)
		switch {
		case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
			return
		case n <= 0:
			l.closed, l.outbox = true, nil
		default:
			l.inbox = append(l.inbox, l.buffer[:n]...)
		}
	}
}

const (
	openMark  = "\x00\x1esafesh\x00"
	closeMark = "\x00\x1fsafesh\x00"
)

func (l *link) hasMessage() bool { return bytes.Contains(l.inbox, []byte(closeMark)) }

// next returns the oldest whole message. One that bash was interrupted in has no
// end, and is dropped.
func (l *link) next() (m message, ok bool) {
	for {
		before, after, found := bytes.Cut(l.inbox, []byte(closeMark))
		if !found {
			return message{}, false
		}
		l.inbox = after
		if start := bytes.LastIndex(before, []byte(openMark)); start >= 0 {
			fields := strings.Split(string(before[start+len(openMark):]), "\x00")
			return message{kind: fields[0], fields: slices.Clip(fields[1:]), preface: string(before[:start])}, true
		}
	}
}

func (l *link) close() {
	if l.fd >= 0 {
		unix.Close(l.fd)
	}
	l.fd, l.closed, l.outbox = -1, true, nil
}
