import * as path from "node:path";
import * as vscode from "vscode";
import type { File, Review } from "./protocol";
import type { Server } from "./server";

const SCHEME = "uphold-baseline";
const DELETED = "deleted";

/** Serves files as the baseline has them. The commit is part of the address, so a new baseline is a new document. */
export function baselineDocuments(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) =>
      uri.query === DELETED ? "" : server.baselineText(uri.with({ scheme: "file", query: "" })),
  });
}

export function fileUri(review: Review, file: string): vscode.Uri {
  return vscode.Uri.joinPath(vscode.Uri.parse(review.root), file);
}

/** Opens a file beside the baseline's version of it, or by itself if there is nothing to compare. */
export async function openDiff(server: Server, review: Review, file: File, line?: number): Promise<void> {
  const uri = fileUri(review, file.path);
  const options = line === undefined ? {} : { selection: new vscode.Range(line - 1, 0, line - 1, 0) };
  const since = server.statuses.get(review.root)?.since;
  if (file.status === null || !since) {
    await vscode.commands.executeCommand("vscode.open", uri, options);
    return;
  }
  const what = { added: "added ", removed: "deleted ", moved: `was ${file.old_path ?? ""}, `, edited: "" }[file.status];
  await vscode.commands.executeCommand(
    "vscode.diff",
    uri.with({ scheme: SCHEME, query: review.base ?? "" }),
    file.status === "removed" ? uri.with({ scheme: SCHEME, query: DELETED }) : uri,
    `${path.posix.basename(file.path)} (${what}since ${since})`,
    options,
  );
}
