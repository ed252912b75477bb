// Cline gives a plugin three seconds for each event. After that safesh goes on alone.
const patience = 2700;

let session = {};

function send(name, fields) {
  const late = new Promise((resolve) => setTimeout(resolve, patience, "").unref());
  return Promise.race([tell({ hook_event_name: name, cwd: process.cwd(), ...session, ...fields }), late]);
}

// One use of run_commands has several commands, each a text or a program with its arguments.
function tool({ toolCall: { toolName }, input }) {
  if (toolName !== "run_commands") {
    return { tool_name: toolName, tool_input: input };
  }
  const text = (command) => (typeof command === "string" ? command : [command?.command, ...(command?.args ?? [])].join(" "));
  return { tool_name: toolName, tool_input: { command: [input?.commands ?? input].flat().map(text).join("\n") } };
}

export default {
  name: "safesh",
  manifest: { capabilities: ["hooks"] },
  setup(_api, ctx) {
    session = { session_id: ctx?.session?.sessionId ?? String(process.pid), cwd: ctx?.workspaceInfo?.rootPath ?? process.cwd() };
  },
  hooks: {
    // Before the first request of a turn, its prompt is the last message.
    async beforeModel({ snapshot }) {
      if (!snapshot.parentAgentId && snapshot.iteration <= 1) {
        const prompt = snapshot.messages.findLast((message) => message.role === "user")?.content.find((part) => part.type === "text");
        await send("UserPromptSubmit", { prompt: prompt?.text.replace(/<\/?user_input[^>]*>/g, "") });
      }
    },
    async beforeTool(use) {
      await send("PreToolUse", tool(use));
    },
    async afterTool(use) {
      const text = await send("PostToolUse", tool(use));
      return text ? { appendContext: text } : undefined;
    },
    async afterRun({ snapshot }) {
      if (!snapshot.parentAgentId) {
        await send("Stop");
      }
    },
  },
};
