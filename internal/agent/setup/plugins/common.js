// Written by `safesh setup @AGENT@`, which replaces this file. With --remove it deletes it.
// It has safesh take a checkpoint at each prompt, and before and after each tool. It blocks nothing.
import { execFile } from "node:child_process";

// tell sends safesh an event in Claude Code's form, and resolves to its notice for the model, or to "".
function tell(event) {
  return new Promise((resolve) => {
    const child = execFile("@SAFESH@", ["hook", "@AGENT@", "--checkpoint"], { cwd: "/" }, (_error, answer) => {
      try {
        resolve(JSON.parse(answer).hookSpecificOutput.additionalContext);
      } catch {
        resolve("");
      }
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  }).catch(() => "");
}
