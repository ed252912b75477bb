package run

import (
	"os"
	"slices"
	"strings"
	"testing"

	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/store"
	"safesh/internal/watch"
)

func TestEachChangeHasOneOwner(t *testing.T) {
	base := fsx.Physical(t.TempDir())
	t.Setenv("HOME", base+"/home")
	t.Setenv(state.DirVar, base+"/state")
	project := base + "/home/app"
	write := func(name string) {
		if err := os.MkdirAll(project, 0o755); err != nil || os.WriteFile(project+"/"+name, []byte(name), 0o644) != nil {
			t.Fatal("cannot write", name)
		}
	}
	hook := func(command string) Hook {
		line := places.Resolve(places.Own(), places.Begin("", command, project), "claude:aaaaaaaa1111")
		return Hook{Line: line, Caller: session.Identify(os.Getpid())}
	}
	write("before")
	prompt := hook("Tidy up")
	prompt.BeginTurn()
	hook("ended").Begin(store.Line, watch.Scope{MayWrite: true})
	write("a")
	hook("").End()
	write("mine")
	hook("never ended").Begin(store.Line, watch.Scope{MayWrite: true})
	write("b")
	hook("idle").Begin(store.Line, watch.Scope{MayWrite: true})
	hook("").End()

	s := store.Open(prompt.Line)
	defer s.Release()
	var got []string
	for r := range s.Records() {
		row := string(r.Command) + strings.TrimPrefix(string(r.Top), project)
		if r.Run == "aaaaaaaa" && r.Turn == prompt.Line.ID {
			row += " in the turn"
		}
		got = append(got, row)
	}
	want := []string{"never ended/b in the turn", outsideCommand + "/mine", "ended/a in the turn", "Tidy up in the turn"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
