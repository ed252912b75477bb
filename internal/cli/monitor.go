package cli

import "safesh/internal/monitor"

// runMonitor is the process that follows a large project. Nobody hears it.
func runMonitor(argv []string) int {
	if len(argv) != 3 {
		return statusUsage
	}
	if monitor.Serve(argv[1], argv[2]) != nil {
		return 1
	}
	return 0
}
