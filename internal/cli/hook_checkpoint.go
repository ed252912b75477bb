package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"safesh/internal/agent/agents"
	"safesh/internal/agent/hook"
	"safesh/internal/report"
	"safesh/internal/run"
)

// The hooks in this file never block and never grant: whatever happens, their status is 0.

// runCheckpointHook begins and ends the turns and the steps of an agent.
func runCheckpointHook(host *agents.Profile) int {
	attempt(hook.Limit(host), func() {
		event, err := hook.Read(host, os.Stdin)
		if err != nil {
			complain(err)
			return
		}
		notice, failure := event.Record()
		answer, err := event.Tell(notice)
		complain(errors.Join(failure, err, sendAnswer(answer)))
	})
	return 0
}

// runFileHook is what earlier releases have set up for file tools.
func runFileHook(host *agents.Profile) int {
	time.AfterFunc(hook.Limit(host), func() { os.Exit(0) })
	event, err := hook.Read(host, os.Stdin)
	if err != nil {
		complain(err)
		return 0
	}
	return passTool(event, true)
}

// passTool lets by whatever the event announces. With keeps, a file tool's files are kept first.
func passTool(event *hook.Event, keeps bool) int {
	var err error
	if keeps && event.Moment == hook.BeforeTool && !run.UnderWrap() { // whose watch keeps them
		err = event.KeepTargets()
	}
	complain(errors.Join(err, sendAnswer(event.Pass())))
	return 0
}

// attempt waits for some work no longer than limit, and outlives a panic in it. A process
// that ends in the middle of a checkpoint loses nothing.
func attempt(limit time.Duration, work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				complain(fmt.Errorf("internal error: %v", cause))
			}
		}()
		work()
	}()
	select {
	case <-done:
	case <-time.After(limit):
		complain(errors.New("the checkpoint was not done in time"))
	}
}

func complain(err error) {
	if err != nil {
		fmt.Fprint(os.Stderr, report.FileHookFailed(err))
	}
}
