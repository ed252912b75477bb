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

// runQuietHook handles an event without blocking or granting anything: whatever happens, the status is 0.
func runQuietHook(host *agents.Profile, handle func(*hook.Event) error) {
	attempt(hook.Limit(host), func() {
		event, err := hook.Read(host, os.Stdin)
		if err == nil {
			err = handle(event)
		}
		complain(err)
	})
}

// recordEvent begins and ends the turns and the steps of an agent.
func recordEvent(event *hook.Event) error {
	notice, failure := event.Record()
	answer, err := event.Tell(notice)
	return errors.Join(failure, err, sendAnswer(answer))
}

// passTool lets by whatever the event announces. With keeps, a file tool's files are kept first.
func passTool(event *hook.Event, keeps bool) (err error) {
	if keeps && event.Moment == hook.BeforeTool && !run.UnderWrap() { // whose watch keeps them
		err = event.KeepTargets()
	}
	return errors.Join(err, sendAnswer(event.Pass()))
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
		warn(report.FileHookFailed(err))
	}
}
