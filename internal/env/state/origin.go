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
	// ID is what undo takes. It is "" for a line of the first release.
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

// ParseOrigin is the inverse of String. It also reads version 1, which a shell
// that was started before an upgrade still hands out.
func ParseOrigin(value string) (Origin, bool) {
	var o Origin
	var fields []string
	switch version, _, _ := strings.Cut(value, ":"); version {
	case "1":
		if fields = strings.SplitN(value, ":", 4); len(fields) != 4 {
			return o, false
		}
	case "2":
		if fields = strings.SplitN(value, ":", 7); len(fields) != 7 {
			return o, false
		}
		command, _ := base64.RawURLEncoding.DecodeString(fields[4])
		o.ID, o.Command = fields[2], string(command)
		o.Owner, _ = strconv.Atoi(fields[3])
	default:
		return o, false
	}
	nanos, err := strconv.ParseInt(fields[1], 10, 64)
	o.Began, o.Review, o.Dir = time.Unix(0, nanos), fields[len(fields)-2] == "true", fields[len(fields)-1]
	return o, err == nil
}

// SeenToVar is set for a real rm whose files the guard has kept, or has decided
// not to keep. The watch lets it through.
const SeenToVar = "SAFESH_SEEN_TO"
