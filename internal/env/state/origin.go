package state

import (
	"encoding/base64"
	"os"
	"strconv"
	"strings"
	"time"
)

// OriginVar carries an Origin from a front end to the rm guard. Without it the
// guard is outside safesh.
const OriginVar = "SAFESH_LINE"

// An Origin says which line is running, and when and where it began.
type Origin struct {
	Began time.Time
	Dir   string
	// Review is set when the gate left a call of this line for the rm guard
	// to review (dynamic = "runtime").
	Review bool
	// ID is what undo takes.
	ID string
	// Owner is the process that will mark the line's end, or 0.
	Owner int
	// Command is the line's text, shortened and without evident secrets.
	Command string
}

// String returns the value for OriginVar. The command is encoded, or a line such
// as `env | grep word` would find itself.
func (o Origin) String() string {
	return strings.Join([]string{
		"2", strconv.FormatInt(o.Began.UnixNano(), 10), o.ID, strconv.Itoa(o.Owner),
		base64.RawURLEncoding.EncodeToString([]byte(o.Command)), strconv.FormatBool(o.Review), o.Dir,
	}, ":")
}

// CurrentOrigin reads the Origin of the line that started this process.
func CurrentOrigin() (Origin, bool) { return ParseOrigin(os.Getenv(OriginVar)) }

// ParseOrigin is the inverse of String.
func ParseOrigin(value string) (Origin, bool) {
	fields := strings.SplitN(value, ":", 7)
	if len(fields) != 7 || fields[0] != "2" {
		return Origin{}, false
	}
	nanos, err := strconv.ParseInt(fields[1], 10, 64)
	if err != nil {
		return Origin{}, false
	}
	owner, _ := strconv.Atoi(fields[3])
	command, _ := base64.RawURLEncoding.DecodeString(fields[4])
	return Origin{
		Began: time.Unix(0, nanos), ID: fields[2], Owner: owner, Command: string(command), Review: fields[5] == "true", Dir: fields[6],
	}, true
}

// HandledVar is set for a real rm whose files the guard has kept, or has decided
// not to keep. The watch lets it through.
const HandledVar = "SAFESH_SEEN_TO"

// WrapVar is set below a `safesh wrap` that has the watch.
const WrapVar = "SAFESH_WRAP"
