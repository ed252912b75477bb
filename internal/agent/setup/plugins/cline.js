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
    // The prompt is known by the first request of a turn. Cline adds messages of its own after it.
    async beforeModel({ snapshot }) {
      if (!snapshot.parentAgentId && snapshot.iteration <= 1) {
        const texts = snapshot.messages.filter(({ role }) => role === "user").flatMap(({ content }) => content.map(({ text }) => text));
        const prompt = texts.findLast((text) => text && !text.startsWith("[SYSTEM]"));
        await send("UserPromptSubmit", { prompt: prompt?.replace(/<\/?user_input[^>]*>/g, "") });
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
