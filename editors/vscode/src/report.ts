import * as vscode from "vscode";
import type { Server } from "./server";
import { folderName, pickRepository } from "./status";

/** Shows the page of `uphold review`, from the editor's baseline and with what was approved here. */
export async function openReport(server: Server): Promise<void> {
  const status = await pickRepository(server);
  const review = status && (await server.reviews()).find(({ root }) => root === status.root);
  if (!review) {
    return;
  }
  const base = review.base && review.baseline !== "HEAD" ? [`--base=${review.base}`] : [];
  const approval = review.approval_digest && status.approvable === 0 ? [`--approve=${review.approval_digest}`] : [];
  const page = await vscode.window.withProgress({ location: { viewId: "uphold.review" } }, () =>
    server.print(review.root, ["review", "--format=html", ...base, ...approval]),
  );
  const hasUnsaved = vscode.workspace.textDocuments.some((document) => document.isDirty);
  const title = `Review of ${folderName(review.root)}${hasUnsaved ? " (as saved)" : ""}`;
  const panel = vscode.window.createWebviewPanel("uphold.report", title, vscode.ViewColumn.Active, {
    enableFindWidget: true,
    localResourceRoots: [],
  });
  panel.webview.html = page;
}
