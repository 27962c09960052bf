// Adds the team's records about a file to the result of the tool that read or edited it.
import { execFile } from "node:child_process";

// prettier-ignore
const [program, ...words] = COMMAND_LINE;
const FILE_TOOLS = [
  "read",
  "edit",
  "multiedit",
  "write",
  "patch",
  "apply_patch",
];

function recordsFor(event) {
  return new Promise((resolve) => {
    const child = execFile(
      program,
      words,
      { cwd: event.cwd, timeout: 15000 },
      (_, output) => resolve(output),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  });
}

export const OboeContext = async ({ directory }) => {
  // Only the hook before a tool is given its arguments, and only the one after it can add to its result.
  const argumentsByCall = new Map();
  return {
    "tool.execute.before": async ({ tool, callID }, { args }) => {
      if (FILE_TOOLS.includes(tool)) argumentsByCall.set(callID, args);
    },
    "tool.execute.after": async ({ tool, callID, sessionID }, result) => {
      const args = argumentsByCall.get(callID);
      if (!argumentsByCall.delete(callID)) return;
      try {
        const reply = await recordsFor({
          session_id: sessionID,
          cwd: directory,
          tool_name: tool,
          tool_input: args,
        });
        if (reply)
          result.output +=
            "\n\n" + JSON.parse(reply).hookSpecificOutput.additionalContext;
      } catch {
        // Whatever is wrong, the tool's own result must reach the agent.
      }
    },
  };
};
