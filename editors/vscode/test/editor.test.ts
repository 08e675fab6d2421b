// Drives the extension against the real server. `uphold`, `code-server` and `chromium` must be on PATH.
// Each test starts where the one before it ended, and leaves a screenshot in test-output/.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { after, before, test } from "node:test";
import type { Locator } from "playwright-core";
import { Workbench } from "./workbench";

const CONTRACT = `contract charge-once {
  why "A retried request must never charge twice."
  on charge
  allow \`gateway.charge(...)\` only if not \`ledger.seen(...)\`
}
`;

const API = `from payments import gateway, ledger


def charge(request):
    """Charge a card. Clients retry this call when it times out."""
    key = request.headers["Idempotency-Key"]
    if ledger.seen(key):
        return ledger.receipt(key)
    receipt = gateway.charge(request.amount)
    ledger.record(key, receipt)
    return receipt
`;

const ORDERS = `@login_required
def remove(user, order):
    if not can_delete(user, order):
        raise Forbidden()
    orders.delete_order(order)
`;

const SCHEMA = `syntax = "proto3";

message Receipt {
  int64 cents = 1;
}
`;

const NAME_LINE = 4;
const GUARD_LINE = 7;

const scratch = mkdtempSync(path.join(tmpdir(), "uphold-"));
const project = path.join(scratch, "shop");
const workbench = new Workbench(path.join(scratch, "editor"));
let hasFailed = false;

function git(...words: string[]): void {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null" };
  execFileSync("git", [...identity, ...words], { cwd: project, env });
}

function step(name: string, body: () => Promise<void>): void {
  void test(name, { timeout: 300_000 }, async (context) => {
    if (hasFailed) {
      context.skip("an earlier step failed");
      return;
    }
    hasFailed = true;
    await body().finally(() => workbench.screenshot(name.replaceAll(/\W+/g, "-")));
    hasFailed = false;
  });
}

/** The whole text must fit, since one state's is often the start of another's. */
function verdict(text: string): Locator {
  return workbench.page.locator(".statusbar-item").getByText(`Uphold: ${text}`, { exact: true });
}

async function verdictIs(text: string): Promise<void> {
  await verdict(text).waitFor();
}

function row(text: string): Locator {
  return workbench.find(".sidebar .monaco-list-row", text);
}

async function clickRow(text: string, effect: Locator): Promise<void> {
  await workbench.repeat(() => row(text).click(), effect);
}

/** Looks in the list of all notifications, which keeps those that have faded. */
async function isNotified(text: string): Promise<void> {
  await workbench.run("Notifications: Show Notifications");
  await workbench.find(".notifications-center .notification-list-item", text).waitFor();
}

async function clearNotifications(): Promise<void> {
  await workbench.run("Notifications: Clear All Notifications");
  await workbench.find(".notifications-center").waitFor({ state: "hidden" });
}

/** Asks for completions, until one has this text. */
async function isOffered(text: string): Promise<void> {
  const ask = (): Promise<void> => workbench.press("Escape", "Control+Space");
  await workbench.repeat(ask, workbench.find(".suggest-widget .monaco-list-row", text));
}

async function removeGuard(): Promise<void> {
  await workbench.goTo(GUARD_LINE);
  await workbench.press("Shift+ArrowDown", "Shift+ArrowDown", "Delete");
  await workbench.find(".squiggly-error").waitFor();
  await verdictIs("block (1)");
}

before(async () => {
  mkdirSync(path.join(project, "payments"), { recursive: true });
  writeFileSync(path.join(project, "payments.contract"), CONTRACT);
  writeFileSync(path.join(project, "payments/api.py"), API);
  writeFileSync(path.join(project, "frozen.contract"), 'contract tables-stay {\n  in "*.csv"\n  freeze\n}\n');
  writeFileSync(path.join(project, "payments/orders.py"), ORDERS);
  writeFileSync(path.join(project, "rates.csv"), "EUR,1.10\n");
  writeFileSync(path.join(project, "regions.csv"), "north\n");
  writeFileSync(path.join(project, "api.contract"), 'contract public-api {\n  in "*.proto"\n  preserve api\n}\n');
  writeFileSync(path.join(project, "shop.proto"), SCHEMA);
  // A watcher can miss a file in a folder that is new.
  mkdirSync(path.join(project, ".vscode"));
  writeFileSync(path.join(project, ".vscode/settings.json"), "{}");
  git("init", "--quiet", "--initial-branch=main");
  git("add", ".");
  git("commit", "--quiet", "--message=Start");
  await workbench.open(project);
});

after(async () => {
  await workbench.close();
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

step("an untouched project passes", async () => {
  await verdictIs("pass, no change");
});

step("a schema's break is shown as it is typed", async () => {
  await workbench.openFile("shop.proto");
  await workbench.goTo(4);
  await workbench.press("End", "ArrowLeft", "0");
  await verdictIs("block (1)");
  await workbench.repeat(() => workbench.press("F8"), workbench.find(".marker-widget", "Receipt.cents"));
  await workbench.screenshotInBothThemes("schema");
  await workbench.revert();
  await verdictIs("pass, no change");
  await workbench.run("View: Close All Editors");
});

step("a covered function shows its contract", async () => {
  await workbench.openFile("api.py");
  await workbench.find(".codelens-decoration", "charge-once: holds").waitFor();
  await workbench.goTo(NAME_LINE);
  await workbench.press("Control+ArrowRight", "Control+ArrowRight");
  const hover = workbench.find(".monaco-hover", "A retried request must never charge twice.");
  await workbench.repeat(() => workbench.press("Control+K", "Control+I"), hover);
});

step("a lens leads to the contract, which counts its sites", async () => {
  await workbench.press("Escape");
  const lens = workbench.find(".codelens-decoration a", "charge-once: holds");
  await workbench.repeat(() => lens.click(), workbench.find(".tab.active", "payments.contract"));
  await workbench.find(".codelens-decoration", "1 site").waitFor();
});

step("the name in a contract leads back to the function", async () => {
  await workbench.goTo(3);
  await workbench.press("End", "F12");
  await workbench.find(".tab.active", "api.py").waitFor();
  await workbench.find(".statusbar-item", `Ln ${NAME_LINE}, Col 5`).waitFor();
});

step("removing a guard is caught", async () => {
  await removeGuard();
  await workbench.find(".codelens-decoration", "charge-once: violated").waitFor();
  await workbench.find(".statusbar-item", "Uphold: block").click();
  await row("charge-once").waitFor();
});

step("a finding in the Review view opens a diff against the baseline", async () => {
  await clickRow("charge-once", workbench.find(".tab.active", "api.py (since the last commit)"));
  await workbench.find(".monaco-diff-editor .view-line", "if ledger.seen(key):").waitFor();
  await workbench.goTo(GUARD_LINE);
  const marker = workbench.find(".marker-widget", "A retried request must never charge twice.");
  await workbench.repeat(() => workbench.press("F8"), marker);
  await workbench.screenshotInBothThemes("finding");
});

step("the restore action brings the guard back", async () => {
  await workbench.run("View: Close Editor");
  await workbench.find(".monaco-diff-editor").waitFor({ state: "hidden" });
  await workbench.quickFix(GUARD_LINE, "Restore");
  await workbench.find(".view-line", "if ledger.seen(key):").waitFor();
  await workbench.find(".squiggly-error").waitFor({ state: "hidden" });
  await verdictIs("pass, no change");
});

step("a waiver asks for its reason, and can be approved", async () => {
  await removeGuard();
  await workbench.quickFix(GUARD_LINE, "Waive charge-once");
  await workbench.find(".quick-input-box input").fill("the gateway is idempotent");
  await workbench.page.keyboard.press("Enter");
  await workbench.find(".view-line", "# uphold: allow charge-once -- the gateway is idempotent").waitFor();
  await row("waiver-added").waitFor();
  await isNotified("only once it is approved");
  await workbench.screenshotInBothThemes("waiver");
  await clearNotifications();
  await workbench.run("Uphold: Approve Amendments");
  await workbench.find(".monaco-dialog-box", "the gateway is idempotent").waitFor();
  await workbench.screenshotInBothThemes("approval");
  await workbench.find(".monaco-dialog-box .monaco-button", "Approve").click();
  await verdictIs("pass");
});

step("an approval does not lapse in silence", async () => {
  await workbench.goTo(2);
  await workbench.page.keyboard.type("#");
  await row("Needs approval").waitFor();
  await workbench.find(".codelens-decoration", "charge-once: violated").waitFor();
  await isNotified("approval has lapsed");
  await workbench.screenshotInBothThemes("lapsed");
  await clearNotifications();
  await workbench.revert();
  await verdictIs("pass, no change");
});

step("a waiver follows its line when the file changes while its reason is typed", async () => {
  const [file, unguarded] = [path.join(project, "payments/api.py"), API.replace(/ {4}if ledger.*\n.*\n/, "")];
  writeFileSync(file, unguarded);
  await workbench.find(".view-line", "ledger.seen").waitFor({ state: "hidden" });
  await verdictIs("block (1)");
  await workbench.quickFix(GUARD_LINE, "Waive charge-once");
  await workbench.find(".quick-input-box input").fill("meanwhile");
  writeFileSync(file, `RATE = 2\nLIMIT = 3\n${unguarded}`);
  await workbench.find(".view-line", "LIMIT = 3").waitFor();
  await workbench.page.keyboard.press("Enter");
  await row(`waiver-addedline ${GUARD_LINE + 3}`).waitFor();
  await clearNotifications();
  writeFileSync(file, API);
  await workbench.revert();
  await verdictIs("pass, no change");
});

step("a file that is deleted from outside is reviewed too", async () => {
  rmSync(path.join(project, "rates.csv"));
  await clickRow("tables-stay", workbench.find(".tab.active", "rates.csv (deleted since the last commit)"));
  await workbench.find(".monaco-diff-editor .view-line", "EUR,1.10").waitFor();
  await verdictIs("block (1)");
  await row("rates.csv").hover();
  await workbench.screenshotInBothThemes("deleted");
});

step("a commit that hides a finding offers the branch point", async () => {
  git("switch", "--quiet", "--create", "feature");
  git("commit", "--quiet", "--all", "--message=Drop a table");
  await verdictIs("pass, no change");
  await workbench.find(".sidebar .message", "Nothing has changed since the last commit").waitFor();
  await row("Review since the branch point").waitFor();
  await isNotified("has taken findings out");
  await workbench.screenshotInBothThemes("offer");
  await workbench.find(".notifications-center .monaco-button", "Review since the branch point").click();
  await verdictIs("block (1) since the branch point");
  await clearNotifications();
});

step("the baseline can be chosen, and outlasts a reload", async () => {
  await workbench.run("Uphold: Choose Baseline");
  await workbench.pick("Last commit");
  await verdictIs("pass, no change");
  await workbench.run("Uphold: Choose Baseline");
  await workbench.pick("Branch point");
  await verdictIs("block (1) since the branch point");
  await workbench.reload();
  await verdictIs("block (1) since the branch point");
});

step("the whole change is listed, and a file can be marked as seen until it changes", async () => {
  writeFileSync(path.join(project, "settings.py"), "def is_admin():\n    return DEFAULT\n");
  git("mv", "payments/orders.py", "payments/sales.py");
  writeFileSync(path.join(project, "payments/sales.py"), ORDERS.replace(/ {4}if not.*\n.*\n/, ""));
  await workbench.find(".sidebar .message", "3 files have changed since the branch point").waitFor();
  await verdictIs("block (2) since the branch point");
  await clickRow("guard-removed", workbench.find(".tab.active", "sales.py (was payments/orders.py"));
  await workbench.find(".monaco-diff-editor .view-line", "if not can_delete").waitFor();
  await workbench.screenshotInBothThemes("whole-change");
  assert.doesNotMatch(await workbench.find(".sidebar .monaco-list").innerText(), /`/);

  const box = (checked: boolean): Locator => row("settings.py").getByRole("checkbox", { checked });
  await workbench.repeat(() => box(false).click(), box(true));
  await row("is_admin").waitFor({ state: "hidden" });
  await box(true).waitFor();
  writeFileSync(path.join(project, "settings.py"), "def is_admin():\n    return True\n");
  await row("is_admin").waitFor();
  await box(false).waitFor();
});

step("a guard is restored from where it was", async () => {
  await workbench.openFile("sales.py");
  await workbench.quickFix(3, "Restore");
  await verdictIs("block (1) since the branch point");
  await workbench.revert();
  await verdictIs("block (2) since the branch point");
});

step("the full report opens", async () => {
  await workbench.run("Uphold: Open Full Report");
  const report = workbench.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await report.locator(".verdict", { hasText: "block" }).waitFor();
  await workbench.screenshotInBothThemes("report");
  await workbench.run("View: Close All Editors");
});

step("a deleted file is restored", async () => {
  await workbench.repeat(async () => {
    await row("rates.csv").hover();
    await row("rates.csv").getByLabel("Restore Deleted File").click();
  }, verdict("review (1) since the branch point"));
  assert.ok(existsSync(path.join(project, "rates.csv")));
  git("reset", "--quiet", "--hard", "main");
  git("clean", "--quiet", "--force");
  await verdictIs("pass, no change since the branch point");
});

step("the empty view leads a newcomer on", async () => {
  await clickRow("Get Started", workbench.find(".getting-started-step", "Find your first contracts"));
  await workbench.screenshotInBothThemes("newcomer");
  const route = (name: string): string => `@app.post("/${name}")\ndef ${name}(request):\n    require_login(request)\n`;
  const routes = "a b c d e f g h".split(" ").map((name) => `${route(name)}    return store.save("${name}")\n`);
  writeFileSync(path.join(project, "routes.py"), `from auth import require_login\n\n${routes.join("\n")}`);
  await workbench.run("Uphold: Suggest Contracts");
  await workbench.find(".tab.active", "uphold.contract").waitFor();
  await workbench.find(".view-line", "require_login").waitFor();
  await workbench.screenshotInBothThemes("suggested");
  await workbench.run("View: Revert and Close Editor");
  await workbench.find(".tab", "uphold.contract").waitFor({ state: "hidden" });
  await clearNotifications();
  rmSync(path.join(project, "routes.py"));
});

step("a contract file is highlighted, checked and completed", async () => {
  await workbench.openFile("payments.contract");
  await workbench.find(".statusbar-item", "Contract").waitFor();
  await workbench.find(".view-line span[class^=mtk]:not(.mtk1)", "allow").waitFor();
  await workbench.goTo(3);
  await workbench.page.keyboard.press("Control+Enter");
  await workbench.page.keyboard.type("sever");
  await workbench.find(".squiggly-error").waitFor();
  await workbench.find(".codelens-decoration", "invalid").waitFor();
  await workbench.screenshotInBothThemes("invalid");
  await isOffered("severity");
});

step("function names are completed", async () => {
  await workbench.press("Escape");
  await workbench.revert();
  await workbench.find(".squiggly-error").waitFor({ state: "hidden" });
  await workbench.goTo(3);
  await workbench.press("End");
  await workbench.page.keyboard.type(", rem");
  await isOffered("orders.py");
});

step("a function is protected with a contract", async () => {
  await workbench.press("Escape");
  await workbench.revert();
  await verdictIs("pass, no change since the branch point");
  await workbench.openFile("orders.py");
  await workbench.goTo(3);
  await workbench.run("Uphold: Protect This Function");
  await workbench.find(".view-line", "allow `orders.delete_order(...)` only if `can_delete(...)`").waitFor();
  await workbench.find(".tab.active", "payments.contract").waitFor();
  await workbench.find(".codelens-decoration", "3 sites").waitFor();
});

step("a missing binary is explained, and the server starts again once it is found", async () => {
  await workbench.revert();
  const missing = path.join(scratch, "missing");
  writeFileSync(path.join(project, ".vscode/settings.json"), JSON.stringify({ "uphold.path": missing }));
  await verdictIs("not checking");
  await workbench.find(".sidebar .message", "missing").waitFor();
  await isNotified("uphold.path");
  await workbench.screenshotInBothThemes("no-server");
  await clearNotifications();
  await workbench.run("Uphold: Approve Amendments");
  await workbench.find(".monaco-dialog-box", "uphold.path").waitFor();
  await workbench.press("Escape");
  writeFileSync(missing, '#!/bin/sh\nexec uphold "$@"\n', { mode: 0o755 });
  await workbench.run("Uphold: Restart Server");
  await verdictIs("pass since the branch point");
  await workbench.run("Uphold: Show Log");
  await workbench.find(".panel .view-line", "Starting").waitFor();
});

step("a folder without git does not claim a comparison", async () => {
  renameSync(path.join(project, ".git"), path.join(scratch, "git"));
  await verdictIs("pass, contracts only");
  await workbench.find(".sidebar .message", "There is no git commit to compare with").waitFor();
  await workbench.screenshotInBothThemes("no-git");
});

step("a jj workspace that git does not see gets no verdict", async () => {
  mkdirSync(path.join(project, ".jj/working_copy"), { recursive: true });
  await workbench.run("Uphold: Restart Server");
  await verdictIs("not checking");
  await workbench.find(".sidebar .message", "jj git colocation enable").waitFor();
});
