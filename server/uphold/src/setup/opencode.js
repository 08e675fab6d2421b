// Has Uphold check OpenCode's work, by handing its events to `uphold hook opencode`.

import { execFile } from "node:child_process";

/** By id, each session that has had a prompt. OpenCode may start the plugin again while one is at work. */
const sessions = new Map();

export const Uphold = async ({ client, directory }) => {
  const tell = (message) =>
    client.tui.showToast({ body: { message, variant: "warning" } }).catch((error) => console.error(message, error));

  async function send(session, event) {
    const reply = await new Promise((resolve) => {
      const hook = execFile("uphold", ["hook", "opencode"], (error, output) =>
        resolve(error ? { systemMessage: `Uphold is not checking: ${error.message}` } : JSON.parse(output || "{}")),
      );
      hook.stdin.on("error", () => {}).end(JSON.stringify({ ...session.names, cwd: directory, ...event }));
    });
    if (reply.systemMessage) void tell(reply.systemMessage);
    return reply;
  }

  async function start(id) {
    const parent = sessions.get((await client.session.get({ path: { id } })).data?.parentID);
    const session = { names: parent ? { session_id: parent.names.session_id, agent_id: id } : { session_id: id } };
    sessions.set(id, session);
    await send(session, { hook_event_name: parent ? "SubagentStart" : "SessionStart" });
    return session;
  }

  /** Sends the agent back until Uphold lets it go, it fails, or a person stops it. */
  async function stop(id, session) {
    for (let isRepeat = false; ; isRepeat = true) {
      const { reason } = await send(session, { hook_event_name: "Stop", stop_hook_active: isRepeat });
      if (!reason) return;
      const body = { ...session.choices, parts: [{ type: "text", text: reason }] };
      const { data } = await client.session.prompt({ path: { id }, body });
      if (!data || data.info.error) return;
    }
  }

  return {
    async "chat.message"({ sessionID, agent, model }) {
      const session = sessions.get(sessionID) ?? (await start(sessionID));
      Object.assign(session, { choices: { agent, model }, isAtWork: true });
    },

    async "tool.execute.after"({ sessionID }, result) {
      const session = sessions.get(sessionID);
      const reply = session && (await send(session, { hook_event_name: "PostToolUse" }));
      const context = reply?.hookSpecificOutput?.additionalContext;
      if (!context) return;
      // The result of an MCP tool is a list.
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: context });
      else result.output += `\n\n${context}`;
    },

    async event({ event: { type, properties } }) {
      const session = sessions.get(properties?.sessionID);
      if (!session) return;
      if (type === "session.compacted") {
        await send(session, { hook_event_name: "PreCompact" });
      } else if (type === "session.error" && properties.error?.name !== "ContextOverflowError") {
        session.isAtWork = false;
      } else if (type === "session.idle" && session.isAtWork && !session.names.agent_id) {
        session.stopping ??= stop(properties.sessionID, session)
          .catch((error) => tell(`Uphold: ${error.message}`))
          .finally(() => Object.assign(session, { stopping: undefined, isAtWork: false }));
      }
    },

    // `opencode run` ends at the first stop, unless it is kept waiting here.
    async dispose() {
      await Promise.all([...sessions.values()].map((session) => session.stopping));
    },
  };
};
