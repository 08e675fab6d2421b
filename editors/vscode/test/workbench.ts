// Runs the packaged extension in code-server, and looks at it through Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn, type ChildProcessByStdio } from "node:child_process";
import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { chromium, type Browser, type Locator, type Page } from "playwright-core";

/** Loading the workbench is slow on a busy machine. */
const PATIENCE_MS = 120_000;

/** How long an action gets to show its effect before it is repeated. */
const ATTEMPT_MS = 5_000;

const SETTINGS = {
  "telemetry.telemetryLevel": "off",
  "workbench.startupEditor": "none",
  "window.autoDetectColorScheme": true,
  "workbench.preferredDarkColorTheme": "Dark Modern",
  "workbench.preferredLightColorTheme": "Light Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.occurrencesHighlight": "off",
  "editor.scrollBeyondLastLine": false,
  "diffEditor.renderSideBySide": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "window.dialogStyle": "custom",
};

export class Workbench {
  private server: ChildProcessByStdio<null, Readable, null> | undefined;
  private browser: Browser | undefined;
  page!: Page;

  /** `home` is an empty folder for the editor's own files. */
  constructor(private readonly home: string) {}

  async open(project: string): Promise<void> {
    const address = await this.startServer();
    this.browser = await chromium.launch({
      executablePath: process.env.CHROMIUM ?? onPath("chromium"),
      args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
    });
    this.page = await this.browser.newPage({ viewport: { width: 1280, height: 620 }, colorScheme: "dark" });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.goto(`${address}?folder=${encodeURIComponent(project)}`);
  }

  async close(): Promise<void> {
    await this.browser?.close();
    // The extension host and the language server are in its process group.
    if (this.server?.pid !== undefined && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
    }
    if (existsSync(path.join(this.home, "logs"))) {
      cpSync(path.join(this.home, "logs"), "test-output/logs", { recursive: true });
    }
  }

  /** The first element with this text, in which the page may use no-break spaces. */
  find(selector: string, text = ""): Locator {
    const pattern = new RegExp(text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll(" ", "\\s"));
    return this.page.locator(selector).filter({ hasText: pattern, visible: true }).first();
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) {
      await this.page.keyboard.press(key);
    }
  }

  /**
   * Repeats an action until its effect shows. The editor drops a click on a row that it is replacing, and a request
   * for a menu or a hover that new diagnostics overtake.
   */
  async repeat(action: () => Promise<void>, effect: Locator): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS;
    this.page.setDefaultTimeout(ATTEMPT_MS);
    try {
      for (;;) {
        const failure = await action().then(() => effect.waitFor()).then(() => undefined, (error: unknown) => error);
        if (failure === undefined || (await effect.isVisible())) {
          return;
        }
        assert.ok(Date.now() < deadline, failure as Error);
      }
    } finally {
      this.page.setDefaultTimeout(PATIENCE_MS);
    }
  }

  async run(command: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.find(".quick-input-box input").fill(`>${command}`);
    await this.pickMatch(command);
  }

  /** Drops the unsaved edits of the open file. */
  async revert(): Promise<void> {
    await this.run("File: Revert File");
    await this.find(".tab.active.dirty").waitFor({ state: "hidden" });
  }

  async openFile(name: string): Promise<void> {
    await this.page.keyboard.press("Control+P");
    await this.find(".quick-input-box input").fill(name);
    await this.pickMatch(name);
    await this.find(`.monaco-editor.focused[data-uri$="${name}"]`).waitFor();
  }

  async pick(label: string): Promise<void> {
    await this.find(".quick-input-list .monaco-list-row", label).click();
  }

  /** Until the list is filtered, which marks what matches, its rows still move. */
  private async pickMatch(label: string): Promise<void> {
    await this.find(".quick-input-list .monaco-list-row:has(.highlight)", label).click();
  }

  async goTo(line: number): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.find(".quick-input-box input").fill(`:${line}`);
    await this.pick(`line ${line}`);
    await this.find(".monaco-editor.focused").waitFor();
    await this.find(".statusbar-item", `Ln ${line}, Col 1`).waitFor();
  }

  async quickFix(line: number, title: string): Promise<void> {
    await this.goTo(line);
    // No action is offered while the cursor is in blank space.
    await this.page.keyboard.press("End");
    await this.repeat(async () => {
      if (await this.find(".action-widget").isVisible()) {
        await this.press("Escape");
      }
      await this.press("Control+.");
    }, this.find(".action-widget .monaco-list-row.action", title));
    while (!(await this.find(".action-widget .monaco-list-row.focused", title).isVisible())) {
      await this.page.keyboard.press("ArrowDown");
    }
    await this.page.keyboard.press("Enter");
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: `test-output/${name}.png` });
  }

  async screenshotInBothThemes(name: string): Promise<void> {
    for (const [colorScheme, theme] of [["light", "vs"], ["dark", "vs-dark"]] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.find(`.monaco-workbench.${theme}`).waitFor();
      // Editors and webviews follow a moment later. Only the picture depends on this.
      await this.page.waitForTimeout(1000);
      await this.screenshot(`${name}-${colorScheme}`);
    }
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.run("Developer: Reload Window")]);
  }

  private async startServer(): Promise<string> {
    mkdirSync(path.join(this.home, "User"), { recursive: true });
    writeFileSync(path.join(this.home, "User/settings.json"), JSON.stringify(SETTINGS));
    const folders = ["--user-data-dir", this.home, "--extensions-dir", path.join(this.home, "extensions")];
    const env = {
      ...process.env,
      // It needs the version of Node that was installed beside it.
      PATH: [path.dirname(onPath("code-server")), process.env.PATH].join(path.delimiter),
      // Otherwise extensions get the PATH of a login shell.
      VSCODE_CLI: "1",
      EXTENSIONS_GALLERY: "{}",
      XDG_CONFIG_HOME: this.home,
      XDG_DATA_HOME: this.home,
    };
    execFileSync("code-server", [...folders, "--install-extension", path.resolve("uphold.vsix")], { env });
    const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy"];
    this.server = spawn("code-server", [...folders, ...quiet, "--auth", "none", "--bind-addr", "127.0.0.1:0"], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "inherit"],
    });
    for await (const line of createInterface(this.server.stdout)) {
      const address = /listening on (http:\S+)/.exec(line)?.[1];
      if (address) {
        setImmediate(() => this.server?.stdout.resume());
        return address;
      }
    }
    throw new Error("code-server ended before it listened");
  }
}

function onPath(name: string): string {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const found = folders.map((folder) => path.join(folder, name)).find((file) => existsSync(file));
  if (!found) {
    throw new Error(`${name} is not on PATH; \`.ci/run vscode\` installs it`);
  }
  return found;
}
