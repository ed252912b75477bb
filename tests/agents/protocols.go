package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// messagesAPI is Anthropic's, which Claude Code, pi and opencode speak.
type messagesAPI struct{}

func (messagesAPI) read(body []byte) (t turn, err error) {
	var request struct {
		Tools    []struct{ Name string }
		Messages []struct{ Content content }
	}
	err = json.Unmarshal(body, &request)
	for _, tool := range request.Tools {
		t.tools = append(t.tools, tool.Name)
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

func (messagesAPI) write(w http.ResponseWriter, _ *http.Request, call *toolCall) {
	id, start, delta, stop := "end", `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
	if call != nil {
		id, stop = call.id, "tool_use"
		start = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, call.id, call.tool)
		delta = `{"type":"input_json_delta","partial_json":` + quote(call.input) + `}`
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
		t.tools = append(t.tools, tool.Name)
	}
	for _, item := range request.Input {
		if strings.HasSuffix(item.Type, "_call_output") {
			t.results = append(t.results, item.Output.String())
		}
	}
	return t, err
}

func (responsesAPI) write(w http.ResponseWriter, _ *http.Request, call *toolCall) {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
	if call != nil && call.free {
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":%q,"input":%s}`,
			call.id, call.tool, quote(call.input))
	} else if call != nil {
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%s}`,
			call.id, call.tool, quote(call.input))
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
			t.tools = append(t.tools, tool.Name)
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

func (geminiAPI) write(w http.ResponseWriter, r *http.Request, call *toolCall) {
	part := `{"text":"Done."}`
	if call != nil {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, call.tool, call.input)
	}
	reply := `{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`
	if strings.Contains(r.URL.Path, ":stream") {
		stream(w, reply)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, reply)
}

// chatAPI is OpenAI's older one, which Copilot CLI, Qwen Code and Cline speak.
type chatAPI struct{}

func (chatAPI) read(body []byte) (t turn, err error) {
	var request struct {
		Tools    []struct{ Function struct{ Name string } }
		Messages []struct {
			Role    string
			Content content
		}
	}
	err = json.Unmarshal(body, &request)
	for _, tool := range request.Tools {
		t.tools = append(t.tools, tool.Function.Name)
	}
	for _, message := range request.Messages {
		if message.Role == "tool" {
			t.results = append(t.results, message.Content.String())
		}
	}
	return t, err
}

func (chatAPI) write(w http.ResponseWriter, _ *http.Request, call *toolCall) {
	delta, stop := `{"role":"assistant","content":"Done."}`, "stop"
	if call != nil {
		stop = "tool_calls"
		delta = fmt.Sprintf(`{"role":"assistant","tool_calls":[{"index":0,"id":%q,"type":"function",`+
			`"function":{"name":%q,"arguments":%s}}]}`, call.id, call.tool, quote(call.input))
	}
	const head = `{"id":"chat","object":"chat.completion.chunk","created":1,"model":"mock","choices":[{"index":0,`
	stream(w,
		head+`"delta":`+delta+`,"finish_reason":null}]}`,
		head+`"delta":{},"finish_reason":"`+stop+`"}],"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`,
		"[DONE]")
}
