import * as vscode from "vscode";
import { awaitsApproval, type Locations, type Waiver } from "./protocol";
import type { Server } from "./server";
import { folderName } from "./status";

/** Shows what awaits approval, and approves exactly that. */
export async function approveAmendments(server: Server): Promise<void> {
  const waiting = (await server.reviews())
    .map((review) => ({ review, findings: review.findings.filter(awaitsApproval) }))
    .filter(({ findings }) => findings.length > 0);
  if (waiting.length === 0) {
    void vscode.window.showInformationMessage("Nothing in this change needs approval.");
  }
  for (const { review, findings } of waiting) {
    const detail = [
      ...findings.map((finding) => `${finding.path}:${finding.line}: ${finding.message}`),
      `This holds in the editor. On the command line, pass --approve=${review.approval_digest ?? ""}.`,
    ].join("\n\n");
    const question = `Approve these changes in ${folderName(review.root)}?`;
    if (await vscode.window.showWarningMessage(question, { modal: true, detail }, "Approve")) {
      await server.execute("uphold.approve", { root: review.root, digest: review.approval_digest });
    }
  }
}

export async function waive({ uri, position, before, after }: Waiver): Promise<void> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  const earlier = document.getText();
  const reason = await vscode.window.showInputBox({
    prompt: "Why is this finding acceptable?",
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : "A waiver needs a reason."),
  });
  if (!reason) {
    return;
  }
  const line = follow(position.line, earlier, document.getText());
  if (line === undefined) {
    void vscode.window.showWarningMessage(`The code changed while you typed, so nothing was waived for: ${reason}`);
    return;
  }
  const edit = new vscode.WorkspaceEdit();
  edit.insert(document.uri, new vscode.Position(line, position.character), before + reason + after);
  if (await vscode.workspace.applyEdit(edit)) {
    void vscode.window.showInformationMessage("A new waiver counts only once it is approved.", "Approve…").then(
      (isWanted) => isWanted && vscode.commands.executeCommand("uphold.approveAmendments"),
    );
  }
}

/** Where a line is after an edit, if there is no doubt. */
function follow(line: number, before: string, after: string): number | undefined {
  const [old, now] = [before.split("\n"), after.split("\n")];
  const text = old[line] ?? "";
  const isUnique = (lines: string[]): boolean => lines.filter((each) => each === text).length === 1;
  if (before === after) {
    return line;
  }
  return isUnique(old) && isUnique(now) ? now.indexOf(text) : undefined;
}

/** Goes to one place, or lists several. */
export async function showLocations({ uri, position, locations }: Locations): Promise<void> {
  const point = ({ line, character }: Locations["position"]): vscode.Position =>
    new vscode.Position(line, character);
  const places = locations.map(({ uri, range }) => new vscode.Location(vscode.Uri.parse(uri), point(range.start)));
  const [only] = places;
  if (only && places.length === 1) {
    await vscode.window.showTextDocument(only.uri, { selection: only.range });
  } else {
    const from = [vscode.Uri.parse(uri), point(position)];
    await vscode.commands.executeCommand("editor.action.peekLocations", ...from, places, "peek");
  }
}
