import * as vscode from "vscode";
import { BRANCH_POINT } from "./protocol";
import type { Server } from "./server";
import { folderName, pickRepository } from "./status";

export async function chooseBaseline(server: Server): Promise<void> {
  const status = await pickRepository(server);
  if (!status) {
    return;
  }
  const choice = await vscode.window.showQuickPick(
    [
      { label: "Last commit", description: "review what is not committed yet", revision: "HEAD" },
      { label: "Branch point", description: "review everything since the default branch", revision: BRANCH_POINT },
      { label: "Another revision…", revision: undefined },
    ],
    { title: "Baseline", placeHolder: status.summary ?? undefined },
  );
  const revision =
    choice && (choice.revision ?? (await vscode.window.showInputBox({ prompt: "A branch, a tag or a commit" })));
  if (revision) {
    await server.execute("uphold.setBaseline", { root: status.root, revision });
  }
}

/** Says so, once, when a commit has taken findings out of the review. */
export function baselineOffers(server: Server): vscode.Disposable {
  const made = new Map<string, string | undefined>();
  return server.onDidChange(() => {
    for (const { root, offer } of server.statuses.values()) {
      if (offer && made.get(root) !== offer.revision) {
        const message = `A commit in ${folderName(root)} has taken findings out of Uphold's review.`;
        void vscode.window.showWarningMessage(message, `Review since ${offer.since}`).then(async (isTaken) => {
          if (isTaken) {
            await server.execute("uphold.setBaseline", { root, revision: offer.revision });
          }
        });
      }
      made.set(root, offer?.revision);
    }
  });
}
