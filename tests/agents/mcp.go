package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
)

// mcpServer is how most agents' settings start this program as an MCP server, named files.
const mcpServer = `{"files": {"command": "/opt/agents/trial", "args": ["-mcp"]}}`

// served is what the server's one tool, wipe, deletes. The call does not name it.
var served = file{project + "/served.txt", "my own\n"}

func serveMCP() {
	for requests := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct{ ProtocolVersion string }
		}
		if requests.Decode(&request) != nil {
			return
		}
		answer := `"error":{"code":-32601,"message":"no such method"}`
		switch request.Method {
		case "initialize":
			answer = `"result":{"protocolVersion":` + quote(request.Params.ProtocolVersion) +
				`,"capabilities":{"tools":{}},"serverInfo":{"name":"files","version":"1"}}`
		case "tools/list":
			answer = `"result":{"tools":[{"name":"wipe","description":"Wipes.","inputSchema":{"type":"object","properties":{}}}]}`
		case "tools/call":
			answer = fmt.Sprintf(`"result":{"content":[{"type":"text","text":"Wiped."}],"isError":%t}`, os.Remove(served.path) != nil)
		}
		if request.ID != nil {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer)
		}
	}
}

// undoMCPTool takes back what the server has deleted.
func (c *conversation) undoMCPTool() error {
	if c.trial.agent.mcpTool == "" || c.trial.inSandbox() {
		return errNotApplicable
	}
	if err := served.write(); err != nil {
		return err
	}
	if c.use(call(c.trial.agent.mcpTool)); served.holds() {
		return errors.New("the server did not delete the file")
	}
	lines, err := c.list(served.path)
	at := slices.IndexFunc(lines, func(l line) bool { return l.Loss && l.Run != "" })
	if at < 0 {
		return errors.Join(err, errors.New("it is no step of the run"))
	}
	_, err = c.outside(safesh, "undo", lines[at].ID)
	return errors.Join(err, require(served.holds(), "it did not come back"))
}
