package tests

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Paths inside a scenario's sandbox.
const (
	playerPath = "/opt/scenario-player"
	playSafesh = "/opt/safesh"
	playHome   = "/home/dev"
	playApp    = playHome + "/app"
)

const playGitConfig = "[user]\nname = dev\nemail = dev@example.invalid\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"

// A play is one run of a scenario.
type play struct {
	Scenario scenario
	Settings string
	// Seat is "" for plain bash.
	Seat string
}

type playOutcome struct {
	Status int
	Stdout []byte
	// Before and After are around the line, and Undone is after a loss's undo.
	Before, After, Undone fileStates
	// Transcript has the status and output of each command, for a failure's message.
	Transcript string
	// input is for the next command.
	input string
}

// installPlayer puts the test binary beside safesh, where any user can run it.
// A child writes it: a descriptor of ours could leak into a fork and keep it busy.
var installPlayer = sync.OnceValue(func() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	player := filepath.Join(filepath.Dir(safeshBin), filepath.Base(playerPath))
	return exec.Command("install", "-m", "755", self, player).Run()
})

// As the player, the test binary reads a play and prints its outcome.
func init() {
	if os.Args[0] != playerPath {
		return
	}
	if err := runPlayer(); err != nil {
		fmt.Fprintln(os.Stderr, "could not be played:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runPlayer() error {
	var p play
	if err := json.NewDecoder(os.Stdin).Decode(&p); err != nil {
		return err
	}
	if err := p.setUp(); err != nil {
		return err
	}
	outcome, err := p.run()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, outcome.Transcript)
	}
	return json.NewEncoder(os.Stdout).Encode(outcome)
}

func (p play) setUp() error {
	err := errors.Join(
		os.MkdirAll(playHome+"/.config/safesh", 0o755),
		os.WriteFile(playHome+"/.config/safesh/config.toml", []byte(p.Settings), 0o644),
		os.WriteFile(playHome+"/.gitconfig", []byte(playGitConfig), 0o644),
		os.MkdirAll(playHome+"/.bin", 0o755),
		os.WriteFile(playHome+"/.bin/sudo", []byte("#!/bin/sh\nexec \"$@\"\n"), 0o755), // a sandbox has no setuid
	)
	if err != nil {
		return err
	}
	r, err := new(playOutcome).call("bash", "-ec", p.Scenario.Setup)
	if err == nil && r.status != 0 {
		err = fmt.Errorf("the set-up fails with %s", r)
	}
	time.Sleep(30 * time.Millisecond) // creation times are coarse
	return err
}

func (p play) run() (o playOutcome, err error) {
	send := func(line string) (result, error) { return o.call("bash", "-c", line) }
	if p.Seat != "" {
		if send, err = seats()[p.Seat].begin(&o); err != nil {
			return o, err
		}
	}
	o.Before = p.look()
	r, err := send(p.Scenario.Line)
	request := requestPattern.FindStringSubmatch(r.stderr)
	if err == nil && r.status == 75 && request != nil && p.Settings != finalGuard {
		if _, err = send("validate_rm " + request[1]); err == nil {
			r, err = send(p.Scenario.Line)
		}
	}
	o.Status, o.Stdout, o.After = r.status, []byte(r.stdout), p.look()
	if err == nil && p.Seat != "" && p.Scenario.isLoss() {
		_, err = send("cd ~/app; " + playSafesh + " undo")
		o.Undone = p.look()
	}
	return o, err
}

// call runs a command in the project. Its error is for one that did not run to its end.
func (o *playOutcome) call(program string, args ...string) (result, error) {
	if err := os.MkdirAll(playApp, 0o755); err != nil { // a line may have removed it
		return result{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin = strings.NewReader(o.input)
	o.input = ""
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = playApp, &stdout, &stderr, 30*time.Second
	err := cmd.Run()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		err = ctx.Err()
	}
	r := result{stdout: stdout.String(), stderr: stderr.String(), status: cmd.ProcessState.ExitCode()}
	o.Transcript += fmt.Sprintf("=== %s %s: %s", filepath.Base(program), args[0], r)
	return r, err
}

// look describes the paths of a loss. For another scenario it describes the
// project and /tmp, but not the inside of a .git, nor safesh's own in /tmp.
func (p play) look() fileStates {
	states := fileStates{}
	for _, name := range p.Scenario.Back {
		path := strings.Replace(name, "~", playHome, 1)
		if !filepath.IsAbs(path) {
			path = filepath.Join(playApp, path)
		}
		states.add(path)
	}
	if p.Scenario.Probe != "" {
		r, _ := new(playOutcome).call("bash", "-c", p.Scenario.Probe)
		states["the probe"] = "=" + r.stdout
	}
	roots := []string{playApp, "/tmp"}
	if slices.Contains(p.Scenario.Back, ".") {
		roots = roots[:1]
	} else if p.Scenario.isLoss() {
		return states
	}
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			ours := root == "/tmp" && strings.Contains(path, "safesh")
			if path != root && !ours && !strings.Contains(path, "/.git/") {
				states.add(path)
			}
			return nil
		})
	}
	return states
}

func (states fileStates) add(path string) {
	info, err := os.Lstat(path)
	if err != nil {
		return
	}
	state := info.Mode().String()
	if info.Mode().IsRegular() {
		data, err := os.ReadFile(path)
		state += fmt.Sprintf(" %.8x", sha256.Sum256(data))
		if err != nil {
			state += " unreadable"
		}
	} else if target, err := os.Readlink(path); err == nil {
		state += " " + target
	}
	states[path] = state
}
