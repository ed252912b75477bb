package state

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// OriginVar carries an Origin from a front end to the rm guard. Without it the
// guard is outside safesh.
const OriginVar = "SAFESH_LINE"

// An Origin says when and where the running line began.
type Origin struct {
	Began time.Time
	Dir   string
	// Review is set when the gate left a call of this line for the rm guard
	// to review (dynamic = "runtime").
	Review bool
}

// String returns the value for OriginVar.
func (o Origin) String() string {
	return "1:" + strconv.FormatInt(o.Began.UnixNano(), 10) + ":" + strconv.FormatBool(o.Review) + ":" + o.Dir
}

// CurrentOrigin reads the Origin of the line that started this process.
func CurrentOrigin() (Origin, bool) {
	fields := strings.SplitN(os.Getenv(OriginVar), ":", 4)
	if len(fields) != 4 || fields[0] != "1" {
		return Origin{}, false
	}
	nanos, err := strconv.ParseInt(fields[1], 10, 64)
	return Origin{Began: time.Unix(0, nanos), Review: fields[2] == "true", Dir: fields[3]}, err == nil
}
