package main

import (
	"fmt"
	"os"
	"time"
)

// script has a script remove 1,000 files, one rm each. Under safesh each is kept.
func (l lab) script() {
	const files = 1000
	text := fmt.Sprintf("i=0\nwhile [ $i -lt %d ]; do rm file-$i; i=$((i + 1)); done\n", files)
	check(os.WriteFile(l.work+"/clean.sh", []byte(text), 0o644))
	remove := func(shell string) func() time.Duration {
		return func() time.Duration {
			for i := range files {
				check(os.WriteFile(fmt.Sprintf("%s/file-%d", l.work, i), []byte("work\n"), 0o644))
			}
			time.Sleep(50 * time.Millisecond) // so that they are older than the line
			return l.time(shell, "-c", "sh clean.sh")
		}
	}
	for _, watch := range []string{"on", "off"} {
		l.env = append(l.env, "SAFESH_WATCH="+watch)
		ours, theirs := compare(7, remove(l.safesh), remove(lookPath("bash")))
		row("a script's 1,000 rm calls, watch "+watch+" / rm", ours, theirs, "at most 2.5x")
	}
}
