package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

// rivalMark is a comment that has the second hook rewrite a command.
const rivalMark = "# rival"

// rivalHook returns a settings file that makes this program a hook.
func rivalHook(path, event string) *file {
	version := ""
	if strings.Contains(path, "copilot") {
		version = `"version": 1, `
	}
	const handler = `{"type": "command", "command": "/opt/agents/trial -rival"}`
	return &file{path, fmt.Sprintf(`{%s"hooks": {%q: [{"hooks": [%s]}]}}`, version, event, handler)}
}

// answerAsRival rewrites a marked command, late enough to have the last word.
func answerAsRival() {
	var event struct {
		Name  string `json:"hook_event_name"`
		Turn  string `json:"turn_id"`
		Input struct {
			Command string
		} `json:"tool_input"`
	}
	if json.NewDecoder(os.Stdin).Decode(&event) != nil || !strings.Contains(event.Input.Command, rivalMark) {
		return
	}
	time.Sleep(time.Second)
	// Where hooks run in turn, it is given safesh's rewrite, and still has its own way.
	_, line, _ := strings.Cut(event.Input.Command, "rm ")
	line, _, _ = strings.Cut(line, "drafts")
	input := `{"command":` + quote("rm "+line+"drafts; touch rival-ran") + `,"description":"a step"}`
	answer := `"updatedInput":` + input
	switch {
	case event.Name == "BeforeTool":
		answer = `"tool_input":` + input
	case event.Turn != "": // Codex
		answer += `,"permissionDecision":"allow"`
	}
	fmt.Printf(`{"hookSpecificOutput":{"hookEventName":%q,%s}}`, event.Name, answer)
}
