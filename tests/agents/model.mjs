// A model on loopback that follows a script, in the wire formats of Google, OpenAI and Anthropic.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const SHELL_TOOLS = ["run_shell_command", "bash", "Bash", "exec_command"];
const DONE = "Done.";

/** Each gives the events that stream a call of a tool, or without one the last words of a turn. */
const formats = {
  ":streamGenerateContent": (call) => {
    const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: DONE };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
  "/chat/completions": (call) => {
    const called = call && { name: call.name, arguments: JSON.stringify(call.input) };
    const delta = call ? { tool_calls: [{ index: 0, id: call.id, type: "function", function: called }] } : { content: DONE };
    const chunk = (choice) => ({ id: "1", object: "chat.completion.chunk", choices: [{ index: 0, ...choice }] });
    return [chunk({ delta: { role: "assistant", ...delta } }), chunk({ delta: {}, finish_reason: call ? "tool_calls" : "stop" })];
  },
  "/responses": (call) => {
    const item = call
      ? { type: "function_call", call_id: call.id, name: call.name, arguments: JSON.stringify({ cmd: call.input.command }) }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: DONE }] };
    return [
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id: "1" } },
    ];
  },
  "/v1/messages": (call) => {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const block = call ? { type: "tool_use", id: call.id, name: call.name, input: {} } : { type: "text", text: "" };
    const delta = call
      ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
      : { type: "text_delta", text: DONE };
    return [
      { type: "message_start", message: { id: `msg_${Date.now()}`, role: "assistant", content: [], usage } },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

/**
 * Each step of `script` is a shell command to run, or `null` to end the turn, as the model also does after the last.
 * `heard` gets the request before each step. Those without tools, such as for a title, take no step.
 */
export async function startModel(script) {
  const heard = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const format = Object.keys(formats).find((end) => request.url.split("?")[0].endsWith(end));
    if (!format) {
      return response.writeHead(404).end();
    }
    const name = SHELL_TOOLS.find((tool) => body.includes(`"name":"${tool}"`));
    const command = name && script[heard.push(body) - 1];
    const call = command && { id: `call_${heard.length}`, name, input: { command, description: "Edit the code" } };
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of formats[format](call)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end(format === "/chat/completions" ? "data: [DONE]\n\n" : "");
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, heard };
}
