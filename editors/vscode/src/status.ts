import * as path from "node:path";
import * as vscode from "vscode";
import type { Status } from "./protocol";
import type { Server } from "./server";

/** Shows the worst verdict among the open repositories. */
export function statusBar(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("uphold.verdict", vscode.StatusBarAlignment.Left);
  item.name = "Uphold";
  const update = (): void => {
    const statuses = [...server.statuses.values()];
    const problem = server.problem();
    const [text, colour] = problem ? ["$(circle-slash) Uphold: not checking", "warning"] : verdict(statuses);
    item.text = problem ? text : text + extent(statuses);
    item.backgroundColor = colour ? new vscode.ThemeColor(`statusBarItem.${colour}Background`) : undefined;
    item.tooltip = problem ?? statuses.map(describe).join("\n");
    item.command = problem ? "uphold.showLog" : "uphold.review.focus";
    if (problem || statuses.length > 0) {
      item.show();
    } else {
      item.hide();
    }
  };
  return vscode.Disposable.from(item, server.onDidChange(update));
}

function verdict(statuses: Status[]): [text: string, colour?: string] {
  const count = statuses.reduce((sum, status) => sum + status.errors + status.warnings, 0);
  if (statuses.some((status) => status.verdict === "block")) {
    return [`$(error) Uphold: block (${count})`, "error"];
  }
  if (statuses.some((status) => status.verdict === "review")) {
    return [`$(warning) Uphold: review (${count})`, "warning"];
  }
  return ["$(check) Uphold: pass"];
}

/** What the verdict is about, unless that is the usual: some edits since the last commit. */
function extent(statuses: Status[]): string {
  const [only] = statuses;
  if (!only || statuses.length > 1) {
    return "";
  }
  if (only.since === null) {
    return ", contracts only";
  }
  const since = only.baseline === "HEAD" ? "" : ` since ${only.since}`;
  return only.files === 0 ? `, no change${since}` : since;
}

function describe({ root, summary, errors, warnings }: Status): string {
  return `${folderName(root)}: errors ${errors}, warnings ${warnings}. ${summary ?? ""}`;
}

/** The one repository, or the one that the user picks. Nothing if the user picks none. */
export async function pickRepository(server: Server): Promise<Status | undefined> {
  const items = [...server.statuses.values()].map((status) => ({ label: folderName(status.root), status }));
  if (items.length === 0) {
    throw new Error(server.failure ?? "Uphold is not checking any folder yet.");
  }
  return (items.length > 1 ? await vscode.window.showQuickPick(items, { title: "Repository" }) : items[0])?.status;
}

export function folderName(root: string): string {
  return path.basename(vscode.Uri.parse(root).fsPath);
}
