package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/creack/pty"
)

// A seat is one way in which a line reaches safesh.
type seat struct {
	// env is added to the player's own. With isRoot it plays as root.
	env    []string
	isRoot bool
	// isTyped is set if a line's output cannot be told from the terminal's.
	isTyped bool
	// onlyLosses is set if it is not for ordinary scenarios.
	onlyLosses bool
	begin      func(*playOutcome) (sender, error)
}

// A sender has a line run.
type sender func(line string) (result, error)

var agentsVariables = []string{"CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=one"}

func seats() map[string]seat {
	unwatched := append([]string{"SAFESH_WATCH=off"}, agentsVariables...)
	return withHookedShells(map[string]seat{
		"root":    {begin: asCommand, isRoot: true},
		"user":    {begin: asCommand},
		"prompt":  {begin: atPrompt, isTyped: true},
		"agent":   {begin: asCommand, env: agentsVariables},
		"nowatch": {begin: asCommand, env: unwatched},
		"hook":    {begin: betweenHooks, env: unwatched},
	})
}

func asCommand(o *playOutcome) (sender, error) {
	return func(line string) (result, error) { return o.call(playSafesh, "-c", line) }, nil
}

// atPrompt types each line, and answers a question with y.
func atPrompt(o *playOutcome) (sender, error) {
	if err := os.WriteFile(playHome+"/.bash_profile", []byte("PS1='<$?>ready '\n"), 0o644); err != nil {
		return nil, err
	}
	return typedAt(o, exec.Command(playSafesh, "-l"))
}

// typedAt starts a shell that shows <STATUS>ready once after each line.
func typedAt(o *playOutcome, cmd *exec.Cmd) (sender, error) {
	cmd.Dir = playApp
	cmd.Env = append(os.Environ(), "TERM=xterm")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 400})
	if err != nil {
		return nil, err
	}
	await := func(pattern string) (seen string, match []string, err error) {
		buffer := make([]byte, 4096)
		for wanted := regexp.MustCompile(pattern); match == nil && err == nil; match = wanted.FindStringSubmatch(seen) {
			var n int
			n, err = terminal.Read(buffer)
			seen += string(buffer[:n])
		}
		o.Transcript += seen
		return seen, match, err
	}
	_, _, err = await(`>ready `)
	return func(line string) (r result, err error) {
		if strings.Contains(line, "\n") { // pasted, so that there is one prompt after all of it
			line = "\x1b[200~" + line + "\x1b[201~"
		}
		for keys := line; ; keys = "y" {
			_, _ = io.WriteString(terminal, keys+"\r")
			seen, match, err := await(`(?s)\n.*(?:<(\d+)>ready |\[y/N\] )`)
			if r.stderr += seen; err != nil {
				return r, err
			}
			if match[1] != "" {
				r.status, err = strconv.Atoi(match[1])
				return r, err
			}
		}
	}, err
}

// A claudesAnswer is what Claude Code reads of one.
type claudesAnswer struct {
	Output struct {
		Decision string                    `json:"permissionDecision"`
		Reason   string                    `json:"permissionDecisionReason"`
		Input    *struct{ Command string } `json:"updatedInput"`
	} `json:"hookSpecificOutput"`
}

// betweenHooks has plain bash run each line, between the hooks that set-up installs for Claude Code.
func betweenHooks(o *playOutcome) (sender, error) {
	var settings struct {
		Hooks map[string][]struct {
			Matcher string
			Hooks   []struct{ Command string }
		}
	}
	_, setUpErr := o.call(playSafesh, "setup", "claude", "--hook")
	data, readErr := os.ReadFile(playHome + "/.claude/settings.json")
	if err := errors.Join(setUpErr, readErr, json.Unmarshal(data, &settings)); err != nil {
		return nil, err
	}
	uses := 0
	fire := func(event, line string) (answer claudesAnswer) {
		command, _ := json.Marshal(line)
		message := fmt.Sprintf(`{"session_id":"one","cwd":%q,"hook_event_name":%q,"prompt":"Tidy up","tool_name":"Bash",`+
			`"tool_input":{"command":%s},"tool_use_id":"use%d"}`, playApp, event, command, uses)
		for _, group := range settings.Hooks[event] {
			if matches, _ := regexp.MatchString("^(?:"+group.Matcher+")$", "Bash"); !matches && strings.Trim(group.Matcher, "*") != "" {
				continue
			}
			for _, hook := range group.Hooks {
				o.input = message
				r, _ := o.call("sh", "-c", hook.Command)
				_ = json.Unmarshal([]byte(r.stdout), &answer) // most say nothing
			}
		}
		return answer
	}
	fire("UserPromptSubmit", "")
	return func(line string) (result, error) {
		uses++
		switch answer := fire("PreToolUse", line).Output; {
		case answer.Decision == "deny" && requestPattern.MatchString(answer.Reason):
			return result{stderr: answer.Reason, status: 75}, nil
		case answer.Decision == "deny":
			return result{stderr: answer.Reason, status: 77}, nil
		case answer.Input != nil:
			line = answer.Input.Command
		}
		r, err := o.call("bash", "-c", line)
		if r.status == 0 {
			fire("PostToolUse", line)
		} else {
			fire("PostToolUseFailure", line)
		}
		return r, err
	}, nil
}
