// Runs the `uphold` on the PATH under the official client, which validates every message against the protocol.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const example = fileURLToPath(new URL("../../docs/example", import.meta.url));

/** A repository with the manual's example, in a folder whose name makes it product code. */
function repository(t) {
  const root = mkdtempSync(join(tmpdir(), "uphold-mcp-"));
  t.after(() => rmSync(root, { recursive: true }));
  cpSync(example, join(root, "shop"), { recursive: true });
  const git = (...words) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...words], { cwd: root });
  writeFileSync(join(root, "old.py"), "import requests\n");
  writeFileSync(join(root, "swap.contract"), 'migration swap {\n  retire import "requests"\n}\n');
  git("init", "--quiet");
  git("add", "--all");
  git("commit", "--quiet", "--message=start");
  return root;
}

// The first has a handshake. In the second, each request names its version.
for (const mode of ["legacy", { pin: "2026-07-28" }]) {
  test(`a session with the protocol ${JSON.stringify(mode)}`, async (t) => {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    await client.connect(new StdioClientTransport({ command: "uphold", args: ["mcp"], cwd: repository(t) }));
    t.after(() => client.close());
    const call = (name, values) => client.callTool({ name, arguments: values });

    const { tools } = await client.listTools();
    assert.deepEqual(
      tools.map((tool) => tool.name),
      ["contracts", "check", "explain", "query", "blast_radius", "routes", "audit", "check_traces", "prove", "drift"],
    );
    assert.ok(tools.every((tool) => tool.annotations.readOnlyHint === (tool.name !== "prove")));

    const covering = await call("contracts", { path: "shop/payments/service.py", function: "charge" });
    assert.equal(covering.structuredContent.contracts[0].id, "charge-once");

    assert.equal((await call("check", {})).structuredContent.verdict, "pass");
    const patch = readFileSync(join(example, "drop-the-check.patch"), "utf8").replaceAll("docs/example/", "shop/");
    const patched = await call("check", { patch });
    assert.equal(patched.structuredContent.verdict, "block");
    assert.deepEqual(JSON.parse(patched.content[0].text), patched.structuredContent);

    assert.match((await call("explain", { rule: "charge-once" })).content[0].text, /never charge twice/);

    const radius = await call("blast_radius", { function: "_collect" });
    assert.equal(radius.structuredContent.functions[0].callers[0].name, "Payments.charge");

    assert.equal((await call("audit", { id: "swap" })).structuredContent.stages.audit, "fail");
    assert.equal(JSON.parse((await call("prove", {})).content[0].text)._type, "https://in-toto.io/Statement/v1");
    assert.equal((await call("drift", {})).structuredContent.commit_count, 1);

    const { prompts } = await client.listPrompts();
    const { messages } = await client.getPrompt({ name: prompts[0].name, arguments: { id: "swap" } });
    assert.match(messages[0].content.text, /probe/);

    assert.equal((await call("check", { approve: true })).isError, true);
    await assert.rejects(call("absent", {}), /no tool `absent`/);
  });
}
