package hook

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"safesh/internal/agent/agents"
)

func TestLimitIsShortOfEveryAgentsPatience(t *testing.T) {
	for _, a := range agents.All() {
		if Limit(a) >= a.Hook.Patience || Limit(a) < 10*time.Second {
			t.Errorf("%s waits for %v, and the limit is %v", a.Name, a.Hook.Patience, Limit(a))
		}
	}
	// Copilot CLI runs the hooks in a project's settings for Claude Code.
	t.Setenv("COPILOT_CLI", "1")
	if limit := Limit(agents.Named("claude")); limit >= agents.Named("copilot").Hook.Patience {
		t.Errorf("under Copilot CLI the limit is %v", limit)
	}
}

const samplePatch = "*** Begin Patch\r\n*** Add File: new one.txt\r\n+*** Delete File: text\r\n" +
	"  *** Delete File: /gone \n*** Update File: a:b\n*** Move to: c\n@@\n-*** Add File: text\n*** End of File\n" +
	"*** Update File: d\n*** Move to: d\n*** End Patch"

func TestPatchTargets(t *testing.T) {
	want := []string{"new one.txt", "/gone", "a:b", "c", "d", "d"}
	if got := patchTargets(samplePatch); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// FuzzPatch checks that a header is found whatever stands before it, and that
// lines which a patch adds name no file.
func FuzzPatch(f *testing.F) {
	f.Add(samplePatch)
	f.Add("*** Move to: a")
	f.Fuzz(func(t *testing.T, patch string) {
		before := patchTargets(patch)
		after := patchTargets(patch + "\n*** Delete File: last\n")
		if !slices.Equal(after, append(before, "last")) {
			t.Errorf("%v became %v", before, after)
		}
		if added := patchTargets("+" + strings.ReplaceAll(patch, "\n", "\n+")); added != nil {
			t.Errorf("added lines name %v", added)
		}
	})
}

// FuzzEvent checks that whatever is read as an event has absolute paths, and
// gets answers that are JSON and grant nothing.
func FuzzEvent(f *testing.F) {
	for _, seed := range []string{
		`{"session_id":"s","cwd":"/a","tool_name":"Bash","tool_input":{"command":"rm -rf b","dir_path":"c"}}`,
		`{"hook_event_name":"preToolUse","workspace_roots":["/a"],"tool_name":"Shell","tool_input":{"command":""}}`,
		`{"hookEventName":"PreToolUse","tool_name":"run_in_terminal","tool_input":{"command":"ls"}}`,
		`{"cwd":"/a","tool_name":"apply_patch","tool_input":{"command":"*** Delete File: ../b"}}`,
		`{"cwd":"/a","tool_name":"Edit","tool_input":"*** Update File: b"}`,
		`{"cwd":"/a","tool_name":"write_file","tool_input":{"file_path":"~/b"}}`, "null",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		t.Setenv("HOME", "/home/dev")
		for _, host := range agents.All() {
			if !host.CanSetUp() {
				continue
			}
			if e, err := Read(host, strings.NewReader(data)); err == nil {
				checkEvent(t, e)
			}
		}
	})
}

func checkEvent(t *testing.T, e *Event) {
	targets, _ := e.Targets()
	for _, target := range targets {
		if !filepath.IsAbs(target) {
			t.Errorf("the target %q is relative", target)
		}
	}
	if !e.IsCommand {
		return
	}
	if blocked, err := e.Block(e.Command); err != nil || !json.Valid(blocked) || !filepath.IsAbs(e.Dir) {
		t.Errorf("in %q the refusal is %s, %v", e.Dir, blocked, err)
	}
	rewritten, err := e.Rewrite("rewritten", "")
	if err != nil {
		return
	}
	var answer reply
	err = json.Unmarshal(rewritten, &answer)
	decides := answer.Decision != "" || answer.Permission != "" || answer.Specific != nil && answer.Specific.Permission != ""
	if err != nil || decides && e.Agent.Hook.Answer != agents.NestedAllow {
		t.Errorf("the rewrite is %s, %v", rewritten, err)
	}
}
