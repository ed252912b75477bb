// Command agents runs one real coding agent against a mock model that asks for
// a deletion, and prints what happened as a row of a table. The script run,
// beside it, starts it in a sandbox.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Places inside the sandbox.
const (
	home     = "/home/dev"
	project  = home + "/app"
	modules  = "/opt/agents/node_modules"
	safesh   = "/usr/local/bin/safesh"
	path     = "/usr/local/bin:/opt/node/bin:/usr/bin:/bin"
	mockHost = "127.0.0.1:8080"
	mockURL  = "http://" + mockHost
)

const trialLimit = 4 * time.Minute

func main() {
	list := flag.Bool("list", false, "print the names of the trials")
	header := flag.Bool("header", false, "print the head of the table")
	verbose := flag.Bool("v", false, "print every command and its output")
	flag.Parse()
	switch {
	case *list:
		for _, t := range trials {
			fmt.Println(t.name)
		}
	case *header:
		titles := []string{"Agent", "Version", "Guarded by", "Its sandbox"}
		for _, s := range steps {
			titles = append(titles, s.title)
		}
		fmt.Printf("| %s |\n|%s\n", strings.Join(titles, " | "), strings.Repeat("---|", len(titles)))
	default:
		if err := run(flag.Arg(0), *verbose); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", flag.Arg(0), err)
			os.Exit(1)
		}
	}
}

func run(name string, verbose bool) error {
	at := slices.IndexFunc(trials, func(t trial) bool { return t.name == name })
	if at < 0 {
		return errors.New("there is no such trial")
	}
	if _, err := os.Stat(home); err == nil || os.Getenv("HOME") != "" {
		return errors.New("this is not the sandbox: use tests/agents/run")
	}
	t := trials[at]
	version, err := t.agent.version()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), trialLimit)
	defer cancel()
	c := &conversation{trial: t, model: newModel(t.agent.protocol), ended: make(chan struct{})}
	cmd, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", mockHost)
	if err != nil {
		return err
	}
	go func() { _ = http.Serve(listener, c.model) }()

	var said bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &said, &said, time.Second
	go func() {
		defer close(c.ended)
		if err := cmd.Run(); err != nil {
			fmt.Fprintln(&said, err)
		}
	}()
	cells, failures := c.play()
	close(c.model.calls)
	<-c.ended

	if verbose || failures != nil {
		fmt.Fprintf(os.Stderr, "%s--- %s said\n%s\n", c.transcript.String(), t.agent.title, said.String())
	}
	sandbox := "off"
	if t.sandbox {
		sandbox = "on"
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", t.agent.title, version, t.method, sandbox, strings.Join(cells, " | "))
	return failures
}

// prepare makes the project and the agent's settings, runs safesh setup as a
// user would, and returns the command that starts the agent.
func (c *conversation) prepare(ctx context.Context) (*exec.Cmd, error) {
	start := c.trial.agent.start(c.trial)
	env := append([]string{
		"HOME=" + home, "PATH=" + path, "LANG=C.UTF-8", "SHELL=/bin/bash", "USER=dev", "TERM=dumb",
		"DO_NOT_TRACK=1", "AWS_EC2_METADATA_DISABLED=true", "METADATA_SERVER_DETECTION=none",
	}, start.env...)
	command := func(argv ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = project, env
		return cmd
	}
	for _, f := range slices.Concat(projectFiles, start.files) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(f.path), 0o755), os.WriteFile(f.path, []byte(f.content), 0o644)); err != nil {
			return nil, err
		}
	}
	setup := []string{safesh, "setup", c.trial.agent.name}
	if c.trial.method != c.trial.agent.method {
		setup = append(setup, "--"+c.trial.method)
	}
	for _, argv := range [][]string{{"/usr/bin/git", "init", "-q"}, setup} {
		out, err := command(argv...).CombinedOutput()
		fmt.Fprintf(&c.transcript, "--- %s\n%s", strings.Join(argv, " "), out)
		if err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", argv[0], err, out)
		}
	}
	return command(start.argv...), nil
}

func (a *agent) version() (string, error) {
	var manifest struct{ Version string }
	data, err := os.ReadFile(filepath.Join(modules, a.npm, "package.json"))
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	return manifest.Version, err
}
