export const Safesh = async ({ directory }) => {
  // Its commands are told only the process, so that stands for the conversation here too.
  const send = (name, fields) => tell({ hook_event_name: name, session_id: String(process.pid), cwd: directory, ...fields });
  // A subagent's prompt, and its end, are in the middle of its parent's turn.
  const subagents = new Set();

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      if (!subagents.has(sessionID)) {
        await send("UserPromptSubmit", { prompt: parts.find((part) => part.type === "text" && !part.synthetic)?.text });
      }
    },
    "tool.execute.before": async ({ tool }, { args }) => {
      await send("PreToolUse", { tool_name: tool, tool_input: args });
    },
    "tool.execute.after": async ({ tool, args }, result) => {
      const text = await send("PostToolUse", { tool_name: tool, tool_input: args });
      if (text && Array.isArray(result?.content)) {
        result.content.push({ type: "text", text }); // from an MCP server
      } else if (text && typeof result?.output === "string") {
        result.output += "\n" + text;
      }
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) {
        subagents.add(properties.info.id);
      } else if (type === "session.idle" && !subagents.has(properties.sessionID)) {
        await send("Stop");
      }
    },
  };
};
