package repl

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/env/state"
	"safesh/shell/internal/invoke"
)

// A job is what a line has left running, or stopped.
type job struct {
	origin state.Origin
	pids   []int
	// announced is set if its line has had a notice.
	announced bool
}

// mayLeaveJob reports whether a line has a lone &, or was stopped.
func mayLeaveJob(line string, status int) bool {
	stops := []unix.Signal{unix.SIGTSTP, unix.SIGSTOP, unix.SIGTTIN, unix.SIGTTOU}
	others := strings.NewReplacer("&&", "", ">&", "", "<&", "", "|&", "", "&>", "")
	stopped := slices.Contains(stops, unix.Signal(status-invoke.StatusSignal))
	return stopped || (strings.Contains(line, "&") && strings.Contains(others.Replace(line), "&"))
}

// noteJobs is called when a line is over. Those of bash's children that are new are its jobs.
func (s *session) noteJobs(origin state.Origin, announced bool) {
	pids := slices.DeleteFunc(s.bash.Children(), func(pid int) bool {
		return slices.ContainsFunc(s.jobs, func(j job) bool { return slices.Contains(j.pids, pid) })
	})
	// One that has ended already may have done so after its line was looked at.
	s.jobs = append(s.jobs, job{origin, pids, announced})
}

// endJobs sees to the lines whose jobs have all ended, and returns their notices.
func (s *session) endJobs() (notices string) {
	if len(s.jobs) == 0 {
		return ""
	}
	children := s.bash.Children()
	var running []job
	for _, j := range s.jobs {
		if slices.ContainsFunc(j.pids, func(pid int) bool { return slices.Contains(children, pid) }) {
			running = append(running, j)
		} else if notice := s.runner.EndJobs(j.origin); !j.announced {
			notices += notice
		}
	}
	s.jobs = running
	return notices
}
