package main

import (
	"fmt"
	"time"
)

func (l lab) script() {
	for _, watch := range []string{"on", "off"} {
		l := l.with("SAFESH_WATCH=" + watch)
		ours, theirs := compare(7, l.removals(l.safesh), l.removals(lookPath("bash")))
		row("a script's 1,000 rm calls, watch "+watch+" / rm", ours, theirs, "at most 2.5x")
	}
}

// removals times a script that calls rm for each of many files.
func (l lab) removals(shell string) func() time.Duration {
	const files = 1000
	l.write("clean.sh", fmt.Sprintf("i=0\nwhile [ $i -lt %d ]; do rm file-$i; i=$((i + 1)); done\n", files))
	return func() time.Duration {
		for i := range files {
			l.write(fmt.Sprint("file-", i), "work\n")
		}
		time.Sleep(50 * time.Millisecond) // so that they are older than the line
		return l.time(shell, "-c", "sh clean.sh")
	}
}
