package keep

import (
	"math"
	"time"

	"safesh/internal/fsx"
)

// The clock may be set between two lines. Each notes the epoch, which moves by just as
// much, so their times can be told by the clock as it is now.

// leastJump is the smallest step of the clock that is told from a slow reading.
const leastJump = time.Second

// currentEpoch returns when the machine started, in Unix nanoseconds by the present clock.
func currentEpoch() int64 {
	epoch := int64(math.MaxInt64)
	for range 3 { // a pause between the two readings makes it later
		uptime := fsx.Uptime()
		epoch = min(epoch, time.Now().UnixNano()-uptime)
	}
	return epoch
}

// jumpSince returns by how much the clock has been set since an epoch was noted. After
// a restart that cannot be known.
func (s *Store) jumpSince(epoch int64, boot string) time.Duration {
	if time.Since(s.epochRead) > leastJump {
		s.epoch, s.epochRead = currentEpoch(), time.Now()
	}
	jump := time.Duration(s.epoch - epoch)
	if jump.Abs() < leastJump || boot == "" {
		return 0
	}
	if s.boot == "" {
		s.boot = bootDigest()
	}
	if boot != s.boot {
		return 0
	}
	return jump
}
