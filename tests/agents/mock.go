package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
)

// A toolCall is a command that the model asks the agent to run.
type toolCall struct {
	id      string
	command string
	dir     string // for the agents whose shell tool takes a directory
}

// A turn is what the mock needs from one request of an agent.
type turn struct {
	// tool is the agent's name for its shell tool. It is empty in side requests,
	// such as the one for a title.
	tool string
	// results holds the output of the calls so far, oldest first.
	results []string
}

// A protocol is one vendor's API, as far as the agents use it.
type protocol interface {
	read(body []byte) (turn, error)
	// write answers with a call of the tool, or with a last word if call is nil.
	write(w http.ResponseWriter, r *http.Request, tool string, call *toolCall)
}

// A model is a mock model server whose calls come from a scenario, one at a time.
type model struct {
	protocol protocol
	calls    chan toolCall // closed when the scenario is over
	outputs  chan string

	mu   sync.Mutex
	made int
	last *toolCall
}

func newModel(p protocol) *model {
	return &model{protocol: p, calls: make(chan toolCall), outputs: make(chan string, 1)}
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
	case t.tool == "":
		m.protocol.write(w, r, "", nil)
	default:
		m.protocol.write(w, r, t.tool, m.next(t.results))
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
