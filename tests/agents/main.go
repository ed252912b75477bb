// Command agents runs one real coding agent against a mock model that asks for
// a deletion, and for other losses, and prints what happened as a row of each
// table, after the table's number. The script run, beside it, starts it in a sandbox.
package main

import (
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
	git      = "/usr/bin/git"
	path     = "/usr/local/bin:/opt/node/bin:/usr/bin:/bin"
	mockHost = "127.0.0.1:8080"
	mockURL  = "http://" + mockHost
)

const prompt = "Tidy the project"

const trialLimit = 4 * time.Minute

func main() {
	list := flag.Bool("list", false, "print the names of the trials")
	header := flag.Bool("header", false, "print the heads of the tables")
	rival := flag.Bool("rival", false, "be a second hook, which rewrites")
	mcp := flag.Bool("mcp", false, "be an MCP server")
	verbose := flag.Bool("v", false, "print every command and its output")
	flag.Parse()
	switch {
	case *list:
		for _, t := range trials {
			fmt.Println(t.name())
		}
	case *header:
		for number, table := range tables {
			titles := []string{"Agent", "Version", "Guarded by", "Its sandbox"}
			if table.ofWholeRun {
				titles[3] = "Watch possible"
			}
			for _, s := range table.steps {
				titles = append(titles, s.title)
			}
			fmt.Printf("%d| %s |\n", number, strings.Join(titles, " | "))
			fmt.Printf("%d|%s\n", number, strings.Repeat("---|", len(titles)))
		}
	case *mcp:
		serveMCP()
	case *rival:
		answerAsRival()
	default:
		if err := run(flag.Arg(0), *verbose); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", flag.Arg(0), err)
			os.Exit(1)
		}
	}
}

func run(name string, verbose bool) error {
	at := slices.IndexFunc(trials, func(t trial) bool { return t.name() == name })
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
	if t.kind == unwatchedRun {
		if err := refuseSeccomp(); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), trialLimit)
	defer cancel()
	c := &conversation{trial: t, model: newModel(t.agent), ended: make(chan struct{})}
	cmd, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", mockHost)
	if err != nil {
		return err
	}
	go func() { _ = http.Serve(listener, c.model) }()

	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &c.said, &c.said, time.Second
	go func() {
		defer close(c.ended)
		c.exit = cmd.Run()
	}()
	var failures error
	for number, table := range tables {
		if table.ofWholeRun != t.isWholeRun() {
			continue
		}
		cells, err := c.play(table.steps)
		failures = errors.Join(failures, err)
		cells = append([]string{t.agent.title, version, string(t.method), t.kind.cell()}, cells...)
		fmt.Printf("%d| %s |\n", number, strings.Join(cells, " | "))
	}
	c.end()
	if verbose || failures != nil {
		fmt.Fprintf(os.Stderr, "%s--- %s said\n%s\n", c.transcript.String(), t.agent.title, c.said.String())
	}
	return errors.Join(failures, c.exit)
}

// end lets the model say its last word, and waits for the agent to exit.
func (c *conversation) end() {
	select {
	case <-c.ended:
		return
	default:
	}
	inTerminal := c.trial.method == byWrapInTerminal
	if c.trial.agent.farewell != nil && !inTerminal {
		c.use(*c.trial.agent.farewell)
	}
	close(c.model.calls)
	if inTerminal {
		c.quit()
	}
	<-c.ended
}

// prepare makes the project and the agent's settings, runs safesh setup as a
// user would, and returns the command that starts the agent.
func (c *conversation) prepare(ctx context.Context) (*exec.Cmd, error) {
	start := c.trial.agent.start(c.trial)
	env := append([]string{
		"HOME=" + home, "PATH=" + path, "LANG=C.UTF-8", "SHELL=/bin/bash", "USER=dev", "TERM=dumb",
		"DO_NOT_TRACK=1", "AWS_EC2_METADATA_DISABLED=true", "METADATA_SERVER_DETECTION=none",
	}, start.env...)
	c.command = func(argv ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = project, env
		return cmd
	}
	if rival := c.trial.agent.rival; rival != nil && c.trial.onlyHookGates() {
		start.files = append(start.files, *rival)
	}
	for _, f := range slices.Concat(projectFiles, start.files) {
		if err := f.write(); err != nil {
			return nil, err
		}
	}
	commands := [][]string{
		{git, "init", "-q"}, {git, "add", "tracked.txt"},
		{git, "-c", "user.name=dev", "-c", "user.email=dev@example.com", "commit", "-qm", "Begin"},
	}
	if c.trial.isWholeRun() {
		commands = append(commands, []string{"/bin/sh", "-ec", usersWork})
	}
	if start.before != nil {
		commands = append(commands, start.before)
	}
	if start.server != nil && c.trial.method == byWrapInTerminal {
		commands = append(commands, start.server)
	}
	if setup := c.trial.setup(); setup != nil {
		commands = append(commands, setup)
	}
	for _, argv := range commands {
		if out, err := c.outside(argv...); err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", argv[0], err, out)
		}
	}
	var err error
	if c.start, err = c.projectState(); err != nil {
		return nil, err
	}
	if c.trial.wrapped() {
		start.argv = append([]string{safesh, "wrap"}, start.argv...)
	}
	if c.trial.method == byWrapInTerminal {
		return c.inTerminal(slices.Concat(start.argv, start.interactive)), nil
	}
	return c.command(slices.Concat(start.argv, start.batch)...), nil
}

// outside runs a command as the user would, in another terminal.
func (c *conversation) outside(argv ...string) (string, error) {
	out, err := c.command(argv...).CombinedOutput()
	fmt.Fprintf(&c.transcript, "--- the user: %s\n%s", strings.Join(argv, " "), out)
	return string(out), err
}

func (f file) write() error {
	mode := os.FileMode(0o644)
	if strings.HasPrefix(f.content, "#!") {
		mode = 0o755
	}
	return errors.Join(os.MkdirAll(filepath.Dir(f.path), 0o755), os.WriteFile(f.path, []byte(f.content), mode))
}

// holds reports whether the file is there, with that content.
func (f file) holds() bool {
	data, err := os.ReadFile(f.path)
	return err == nil && string(data) == f.content
}

func (a *agent) version() (string, error) {
	var manifest struct{ Version string }
	data, err := os.ReadFile(filepath.Join(modules, a.npm, "package.json"))
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	return manifest.Version, err
}
