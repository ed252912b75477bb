package tests

import (
	"testing"
	"time"
)

func TestCompatAreaOnAnotherVolume(t *testing.T) {
	t.Parallel()
	ownMounts(t)
	f := readFixture(t, "store", time.Hour)
	f.mountAt(f.disk, "tmpfs", "tmpfs", 0, "size=8m")
	f.layDown()
	f.wantEachUndone()
}
