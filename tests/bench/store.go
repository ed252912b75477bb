package main

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"safesh/internal/env/places"
	"safesh/internal/env/state"
	"safesh/internal/history"
	"safesh/internal/journal"
	"safesh/internal/store"
	"safesh/internal/text"
)

const (
	keptLines    = 100_000
	storeSession = "bench"
)

// withState returns the lab with a state folder of its own.
func (l lab) withState(name string) lab {
	l.env = append(slices.Clone(l.env), "SAFESH_STATE_DIR="+l.base+"/"+name, "SAFESH_SESSION="+storeSession)
	return l
}

// fill keeps so many lines, of six days. All are losses of the project and the session that are
// then measured, so that no search can pass over them by either.
func (l lab) fill(name string, lines int) {
	user := places.User{Home: l.base + "/home", StateDir: l.base + "/" + name, Config: l.base + "/config.toml"}
	check(os.Setenv(state.DirVar, user.StateDir)) // or the store would look in the temporary folder too
	s := store.Open(places.ResolveWith(user, places.Begin("", "", l.work), storeSession, user.Settings(l.work)))
	defer s.Release()
	const span = 6 * 24 * time.Hour
	for i := range lines {
		path := fmt.Sprintf("%s/old-%d.txt", l.work, i)
		h := s.NewHeader(store.Line)
		h.ID = places.NewID()
		h.Command = text.Raw("rm " + path)
		h.Began = time.Now().Add(-span + span/time.Duration(lines)*time.Duration(i) - time.Hour)
		h.Ended = h.Began
		changes := []store.Change{{Path: path, Before: store.Version{Mode: syscall.S_IFREG | 0o644, Inode: uint64(i + 1)}}}
		history.Judge(s, &h, changes)
		check(s.SaveAs(store.RecordName(h.Ended, h.ID), h, changes, ""))
		s.Log(journal.Entry{Event: journal.Kept, Deletion: h.ID, Roots: []text.Raw{text.Raw(path)}})
	}
	syscall.Sync()
}

func (l lab) store() {
	l.work += "-store" // or each list would take a checkpoint of what other rows have left
	l.env = append(slices.Clone(l.env), "PWD="+l.work)
	check(os.MkdirAll(l.work, 0o755))
	check(os.WriteFile(l.base+"/config.toml", nil, 0o644))
	full, empty := l.withState("full"), l.withState("empty")
	l.fill("full", keptLines)
	full.time(l.safesh, "-c", "true") // makes the guard's links
	empty.time(l.safesh, "-c", "true")
	// A script's rm, as a line that has just begun would start it.
	remove := func(in lab, name string) time.Duration {
		check(os.MkdirAll(l.work+"/build", 0o755))
		check(os.WriteFile(l.work+"/build/f", []byte("work\n"), 0o644))
		check(os.Chtimes(l.work+"/build/f", time.Time{}, time.Now().Add(-time.Hour)))
		origin := state.Origin{Began: time.Now(), Dir: l.work, ID: places.NewID(), Command: "sh clean.sh"}
		in.env = append(slices.Clone(in.env), state.OriginVar+"="+origin.String())
		return in.time(l.base+"/"+name+"/bin/rm", "-rf", "build")
	}
	// Each round removes something, looks, and puts it back.
	var times [2]map[string][]time.Duration
	steps := [][]string{{"list"}, {"log"}, {"undo", "build"}}
	const rounds = 11
	for range rounds {
		for i, name := range []string{"full", "empty"} {
			in := l.withState(name)
			if times[i] == nil {
				times[i] = map[string][]time.Duration{}
			}
			times[i]["rm"] = append(times[i]["rm"], remove(in, name))
			for _, args := range steps {
				times[i][args[0]] = append(times[i][args[0]], in.time(append([]string{l.safesh}, args...)...))
			}
		}
		empty.time(l.safesh, "purge", "--all") // the undo's own record
	}
	median := func(side int, step string) time.Duration {
		return slices.Sorted(slices.Values(times[side][step]))[rounds/2]
	}
	row("a script's rm beside 100,000 kept lines / none", median(0, "rm"), median(1, "rm"), "at most 1.2x")
	row("safesh list, the same", median(0, "list"), median(1, "list"), "at most 10x")
	row("safesh log, the same", median(0, "log"), median(1, "log"), "")
	row("safesh undo PATH, the same", median(0, "undo"), median(1, "undo"), "at most 10x")
}
