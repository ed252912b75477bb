package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
)

// A toolCall is what the model asks the agent to do.
type toolCall struct {
	id   string
	tool string
	// input is JSON, unless the tool takes free text.
	input string
	free  bool
}

// A turn is what the mock needs from one request of an agent.
type turn struct {
	// tools are those on offer. Side requests, as for a title, lack the shell.
	tools []string
	// results holds the output of the calls so far, oldest first.
	results []string
}

// A protocol is one vendor's API, as far as the agents use it.
type protocol interface {
	read(body []byte) (turn, error)
	// write answers with a call, or with a last word if call is nil.
	write(w http.ResponseWriter, r *http.Request, call *toolCall)
}

// A model is a mock model server whose calls come from a scenario, one at a time.
type model struct {
	protocol  protocol
	shellTool string
	calls     chan toolCall // closed when the scenario is over
	outputs   chan string

	mu   sync.Mutex
	made int
	last *toolCall
	// latest is the body of the newest request for a call.
	latest atomic.Pointer[[]byte]
}

func newModel(a *agent) *model {
	return &model{
		protocol: a.protocol, shellTool: a.shell("", "").tool,
		calls: make(chan toolCall), outputs: make(chan string, 1),
	}
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	t, err := m.protocol.read(body)
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case !slices.Contains(t.tools, m.shellTool):
		m.protocol.write(w, r, nil)
	default:
		m.latest.Store(&body)
		m.protocol.write(w, r, m.next(t.results))
	}
}

// next hands the newest result to the scenario and waits for its next call. A
// request that brings no new result is a repeat, and gets the same answer.
func (m *model) next(results []string) *toolCall {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.made > 0 {
		if m.last == nil || len(results) < m.made {
			return m.last
		}
		m.outputs <- results[len(results)-1]
	}
	m.made++
	m.last = nil
	if call, ok := <-m.calls; ok {
		call.id = "call_" + strconv.Itoa(m.made)
		m.last = &call
	}
	return m.last
}

// stream writes server-sent events. Each is named after its "type", if it has one.
func stream(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		var head struct{ Type string }
		if json.Unmarshal([]byte(event), &head) == nil && head.Type != "" {
			fmt.Fprintf(w, "event: %s\n", head.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

// quote returns s as a JSON string.
func quote(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}

// content is text that an API sends either as a string or as a list of blocks.
type content []block

type block struct {
	Type    string
	Text    string
	Content content
}

func (c *content) UnmarshalJSON(data []byte) error {
	var plain string
	if json.Unmarshal(data, &plain) == nil {
		*c = content{{Text: plain}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) String() (text string) {
	for _, b := range c {
		text += b.Text
	}
	return text
}
