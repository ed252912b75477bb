package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// arguments returns the JSON arguments of a call, under an agent's own names.
func (c toolCall) arguments(commandKey, dirKey string) string {
	fields := quote(commandKey) + ":" + quote(c.command)
	if c.dir != "" {
		fields += "," + quote(dirKey) + ":" + quote(c.dir)
	}
	return "{" + fields + "}"
}

// messagesAPI is Anthropic's, which Claude Code, pi and opencode speak.
type messagesAPI struct{}

func (messagesAPI) read(body []byte) (t turn, err error) {
	var request struct {
		Tools    []struct{ Name string }
		Messages []struct{ Content content }
	}
	err = json.Unmarshal(body, &request)
	for _, tool := range request.Tools {
		if strings.EqualFold(tool.Name, "bash") {
			t.tool = tool.Name
		}
	}
	for _, message := range request.Messages {
		for _, b := range message.Content {
			if b.Type == "tool_result" {
				t.results = append(t.results, b.Content.String())
			}
		}
	}
	return t, err
}

func (messagesAPI) write(w http.ResponseWriter, _ *http.Request, tool string, call *toolCall) {
	id, start, delta, stop := "end", `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
	if call != nil {
		id, stop = call.id, "tool_use"
		start = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, call.id, tool)
		delta = `{"type":"input_json_delta","partial_json":` + quote(call.arguments("command", "workdir")) + `}`
	}
	stream(w,
		`{"type":"message_start","message":{"id":"msg_`+id+`","type":"message","role":"assistant","model":"mock",`+
			`"content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":`+start+`}`,
		`{"type":"content_block_delta","index":0,"delta":`+delta+`}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`)
}

// responsesAPI is OpenAI's, which Codex speaks.
type responsesAPI struct{}

func (responsesAPI) read(body []byte) (t turn, err error) {
	var request struct {
		Tools []struct{ Name string }
		Input []struct {
			Type   string
			Output content
		}
	}
	err = json.Unmarshal(body, &request)
	for _, tool := range request.Tools {
		if tool.Name == "exec_command" {
			t.tool = tool.Name
		}
	}
	for _, item := range request.Input {
		if item.Type == "function_call_output" {
			t.results = append(t.results, item.Output.String())
		}
	}
	return t, err
}

func (responsesAPI) write(w http.ResponseWriter, _ *http.Request, tool string, call *toolCall) {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
	if call != nil {
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%s}`,
			call.id, tool, quote(call.arguments("cmd", "workdir")))
	}
	stream(w,
		`{"type":"response.created","response":{"id":"response"}}`,
		`{"type":"response.output_item.done","item":`+item+`}`,
		`{"type":"response.completed","response":{"id":"response"}}`)
}

// geminiAPI is Google's.
type geminiAPI struct{}

func (geminiAPI) read(body []byte) (t turn, err error) {
	var request struct {
		Tools    []struct{ FunctionDeclarations []struct{ Name string } }
		Contents []struct {
			Parts []struct {
				FunctionResponse *struct {
					Response struct{ Output, Error string }
				}
			}
		}
	}
	err = json.Unmarshal(body, &request)
	for _, group := range request.Tools {
		for _, tool := range group.FunctionDeclarations {
			if tool.Name == "run_shell_command" {
				t.tool = tool.Name
			}
		}
	}
	for _, message := range request.Contents {
		for _, part := range message.Parts {
			if r := part.FunctionResponse; r != nil {
				t.results = append(t.results, r.Response.Output+r.Response.Error)
			}
		}
	}
	return t, err
}

func (geminiAPI) write(w http.ResponseWriter, r *http.Request, tool string, call *toolCall) {
	part := `{"text":"Done."}`
	if call != nil {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, tool, call.arguments("command", "dir_path"))
	}
	reply := `{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`
	if strings.Contains(r.URL.Path, ":stream") {
		stream(w, reply)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, reply)
}
