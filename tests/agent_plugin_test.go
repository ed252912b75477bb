package tests

import (
	"strings"
	"testing"
)

// pluginHosts play each agent's side of its plugin: a prompt, an edit of notes, a tool that
// safesh does not know and that deletes data, and one that no event follows. Each prints what
// the model is told. Their common start has loaded the plugin.
var pluginHosts = map[string]struct{ plugin, editor, script string }{
	"pi": {".pi/agent/extensions/safesh.js", "write", `
		const on = {}, ctx = {cwd, sessionManager: {getSessionId: () => "one"}};
		plugin.default({on: (name, handler) => { on[name] = handler; }});
		const before = (toolName, input) => on.tool_call({toolName, input}, ctx);
		const after = (toolName, input) => on.tool_result({toolName, input, content: []}, ctx);
		await on.before_agent_start({prompt: "Tidy up"}, ctx);
		await play(before, after, "write", {path: "notes"});
		await on.agent_end({}, ctx);`},
	"opencode": {".config/opencode/plugins/safesh.js", "edit", `
		const on = await plugin.Safesh({directory: cwd});
		const before = (tool, args) => on["tool.execute.before"]({tool}, {args});
		const after = async (tool, args) => {
			const result = {content: []};
			await on["tool.execute.after"]({tool, args}, result);
			return result;
		};
		await on["chat.message"]({sessionID: "one"}, {parts: [{type: "text", text: "Tidy up"}]});
		await on.event({event: {type: "session.created", properties: {info: {id: "two", parentID: "one"}}}});
		await on["chat.message"]({sessionID: "two"}, {parts: [{type: "text", text: "A subagent's task"}]});
		await play(before, after, "edit", {filePath: "notes"});
		await on.event({event: {type: "session.idle", properties: {sessionID: "one"}}});`},
	"cline": {".cline/plugins/safesh.js", "editor", `
		const on = plugin.default.hooks, user = (text) => ({role: "user", content: [{type: "text", text}]});
		const snapshot = {iteration: 1, messages: [user("<user_input mode=\"act\">Tidy up</user_input>"), user("[SYSTEM] Go on")]};
		plugin.default.setup({}, {session: {sessionId: "one"}, workspaceInfo: {rootPath: cwd}});
		const before = (toolName, input) => on.beforeTool({toolCall: {toolName}, input});
		const after = (toolName, input) => on.afterTool({toolCall: {toolName}, input});
		await on.beforeModel({snapshot});
		await play(before, after, "editor", {path: "notes"});
		await on.afterRun({snapshot});`},
}

const pluginHostStart = `
	import fs from "node:fs";
	const cwd = process.cwd(), plugin = await import(process.argv[1]);
	async function play(before, after, editor, input) {
		console.log(JSON.stringify(await before(editor, input)) ?? "no verdict");
		fs.writeFileSync("notes", "new");
		await after(editor, input);
		await before("wipe", {});
		fs.rmSync("data", {recursive: true, force: true});
		console.log(JSON.stringify(await after("wipe", {})));
		await before("failing", {});
		fs.writeFileSync("log", "");
	}`

func TestPluginsRecordARunAndBlockNothing(t *testing.T) {
	t.Parallel()
	for agent, host := range pluginHosts {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "notes", "data/a", "mine")
			runSetup(w, agent).wantStatus(0)
			code := w.read(w.home + "/" + host.plugin)
			play := func(code string) result {
				w.write(w.base+"/plugin.mjs", code)
				script := pluginHostStart + host.script + `fs.writeFileSync("mine", "by the user");`
				return w.exec(need(t, "node"), "--input-type=module", "-e", script, w.base+"/plugin.mjs")
			}
			play(code).wantStatus(0).wantStdout("no verdict", "this line deleted data")
			run := w.history().wantSteps(host.editor+" notes", "wipe", "failing", outsideStep)[0].Run
			w.safesh("list").wantStatus(0).wantStdout("> Tidy up\n").wantNowhere("subagent")
			w.safesh("undo", "--yes", run).wantStatus(0)
			w.wantContent("notes", "x\n")
			w.wantContent("mine", "by the user")
			w.wantPresent("data/a")
			w.wantGone("log")

			play(strings.Replace(code, safeshBin, "/missing/safesh", 1)).wantStatus(0).wantStdout("no verdict")
		})
	}
}
