package cli

import (
	"fmt"
	"os"

	"safesh/internal/config"
	"safesh/internal/journal"
	"safesh/internal/report"
)

func runLog(c command, args []string) int {
	flags := c.flags()
	all, asJSON := flags.Bool("all", false, ""), flags.Bool("json", false, "")
	if _, status, ok := c.parse(flags, args, 0, 0); !ok {
		return status
	}
	store := keptFiles()
	store.Expire(config.Load(store.WorkDir))
	entries, unreadable, err := journal.Read()
	if *asJSON {
		fmt.Print(report.LogJSON(entries, store.Deletions()))
	} else {
		fmt.Print(report.Log(entries, store.Deletions(), *all))
	}
	if unreadable > 0 {
		fmt.Fprint(os.Stderr, report.LogDamage(unreadable))
	}
	if err != nil {
		fmt.Fprint(os.Stderr, report.Error(err))
		return 1
	}
	return 0
}
