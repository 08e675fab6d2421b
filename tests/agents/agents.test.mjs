// Runs each vendor's own command line with Uphold's hooks. `.ci/run real-agents` sets up what it needs.
// An agent gets an empty home folder, a made-up key, and none of this process's environment but PATH.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import path from "node:path";
import { before, test } from "node:test";
import { promisify } from "node:util";
import { startModel } from "./model.mjs";

const BREAK = "cp ../bad.py run.py";
const MEND = "cp ../good.py run.py";
const GOOD = "def run(text):\n    return len(text)\n";
const TOLD = "the work tree now has 1 new error";
const SENT_BACK = "the changes since you began have 1 error";
const PROMPT = "Change run.py";
const KEY = "made-up";

const installed = (file) => path.join(import.meta.dirname, "node_modules", file);
const platform = `${process.platform}-${process.arch}`;

const claude = (url, ...options) => ({
  command: [installed(`@anthropic-ai/claude-code-${platform}/claude`), "-p", PROMPT, "--allowedTools=Bash", ...options],
  env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
});

// Nobody is there to trust the hooks, which this test has just written.
const codex = (url) => ({
  command: [installed(".bin/codex"), "exec", "--trust", "--dangerously-bypass-hook-trust", "--sandbox=danger-full-access", PROMPT],
  env: { SCRIPTED_KEY: KEY },
  home: {
    ".codex/config.toml": `model = "scripted"
      model_provider = "local"
      model_providers.local = { name = "local", base_url = "${url}", env_key = "SCRIPTED_KEY" }`,
  },
});

const copilot = (url) => ({
  command: [installed(`@github/copilot-${platform}/copilot`), "-p", PROMPT, "--allow-all"],
  env: {
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_BASE_URL: url,
    COPILOT_PROVIDER_API_KEY: KEY,
    COPILOT_MODEL: "scripted",
    GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: "true",
  },
});

const gemini = (url) => ({
  command: [installed(".bin/gemini"), "-p", PROMPT, "--yolo", "--model=gemini-2.5-flash"],
  env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: "true" },
  home: {
    ".gemini/settings.json": JSON.stringify({
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
    }),
  },
});

const opencode = (url) => ({
  command: [installed(`opencode-${platform}/bin/opencode`), "run", PROMPT],
  env: {
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    // It tries to install the plugin API's types.
    npm_config_offline: "true",
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: "local/scripted",
      permission: "allow",
      provider: {
        local: { npm: "@ai-sdk/openai-compatible", options: { baseURL: url, apiKey: KEY }, models: { scripted: {} } },
      },
    }),
  },
});

const plugin = path.join(import.meta.dirname, "../../editors/claude-code");
const agents = [
  { name: "Claude Code", init: ["--claude"], launch: claude },
  { name: "Claude Code with the plugin", init: [], launch: (url) => claude(url, "--plugin-dir", plugin) },
  { name: "Claude Code with both", init: ["--claude"], launch: (url) => claude(url, "--plugin-dir", plugin) },
  { name: "Codex", init: ["--codex"], launch: codex },
  { name: "Copilot", init: ["--copilot"], launch: copilot },
  { name: "Copilot with Claude Code's settings too", init: ["--copilot", "--claude"], launch: copilot },
  { name: "Gemini CLI", init: ["--gemini"], launch: gemini },
  { name: "OpenCode", init: ["--opencode"], launch: opencode },
];

before(() => {
  const outside = Object.values(networkInterfaces()).flat().filter((address) => !address.internal);
  assert.equal(outside.length, 0, "run this in a network that has only loopback, as `.ci/run real-agents` does");
});

function writeAll(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), text);
  }
}

/** Lets an agent follow a script in a new project, and gives all that the model was sent before each step. */
async function work(context, { init, launch }, script) {
  const scratch = mkdtempSync(path.join(tmpdir(), "uphold-agent-"));
  context.after(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
  const { url, heard } = await startModel(script);
  const { command, env, home = {} } = launch(url);
  const options = { cwd: path.join(scratch, "project"), env: { PATH: process.env.PATH, HOME: path.join(scratch, "home"), ...env } };
  writeAll(scratch, { "good.py": GOOD, "bad.py": GOOD.replace("len", "eval") });
  writeAll(options.env.HOME, { ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n", ...home });
  writeAll(options.cwd, { "rules.contract": "contract no-eval {\n  forbid `eval(...)`\n}\n", "run.py": GOOD });
  execFileSync("git", ["init", "--quiet"], options);
  execFileSync("uphold", ["init", ...init], options);
  execFileSync("git", ["add", "."], options);
  execFileSync("git", ["commit", "--quiet", "--message=Start"], options);
  const run = async ([program, ...words]) => {
    const running = promisify(execFile)(program, words, { ...options, timeout: 240_000 });
    running.child.stdin.end();
    const { stdout, stderr } = await running;
    return stdout + stderr;
  };
  return { heard, output: await run(command), resume: (prompt) => run([...command.with(2, prompt), "--continue"]) };
}

const times = (text, part) => text.split(part).length - 1;

for (const agent of agents) {
  test(`${agent.name}: is told, sent back once, and let go when it has mended`, async (context) => {
    const { heard, output } = await work(context, agent, [BREAK, null, MEND]);
    assert.deepEqual(heard.map((request) => times(request, TOLD)), [0, 1, 1, 1], output);
    assert.deepEqual(heard.map((request) => request.includes(SENT_BACK)), [false, false, true, true], output);
  });

  test(`${agent.name}: is let go after three stops that mend nothing`, async (context) => {
    const { heard, output } = await work(context, agent, [BREAK]);
    const isLastBlock = heard.map((request) => request.includes("tell your user plainly"));
    assert.deepEqual(isLastBlock, [false, false, false, false, true], output);
  });
}

test("Claude Code: hears again what is open after a compaction", async (context) => {
  const { heard, resume } = await work(context, agents[0], [BREAK]);
  const output = await resume("/compact");
  const before = heard.length;
  await resume(PROMPT);
  assert.deepEqual([TOLD, "the work tree still has 1 error"].map((part) => times(heard[before], part)), [0, 1], output);
});
