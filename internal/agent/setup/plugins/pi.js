export default function (pi) {
  const send = (name, ctx, fields) =>
    tell({ hook_event_name: name, session_id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd, ...fields });
  const tool = (event) => ({ tool_name: event.toolName, tool_input: event.input });

  pi.on("before_agent_start", async (event, ctx) => {
    await send("UserPromptSubmit", ctx, { prompt: event.prompt });
  });
  pi.on("tool_call", async (event, ctx) => {
    await send("PreToolUse", ctx, tool(event));
  });
  pi.on("tool_result", async (event, ctx) => {
    const text = await send("PostToolUse", ctx, tool(event));
    if (text) {
      return { content: [...event.content, { type: "text", text }], structuredContent: event.structuredContent };
    }
  });
  pi.on("agent_end", async (_event, ctx) => {
    await send("Stop", ctx);
  });
}
