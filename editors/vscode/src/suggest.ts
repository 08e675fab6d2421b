import * as vscode from "vscode";
import type { Server } from "./server";
import { pickRepository } from "./status";

interface Suggestion {
  evidence: string;
  contract: string;
}

/** Adds what `uphold suggest` finds to the contract file at the root, for the user to read and save. */
export async function suggestContracts(server: Server): Promise<void> {
  const status = await pickRepository(server);
  if (!status) {
    return;
  }
  const progress = { location: vscode.ProgressLocation.Notification, title: "Looking for what the code always does" };
  const output = await vscode.window.withProgress(progress, () => server.print(status.root, ["suggest", "--format=json"]));
  const { suggestions } = JSON.parse(output) as { suggestions: Suggestion[] };
  if (suggestions.length === 0) {
    void vscode.window.showInformationMessage(
      "The code has no habit that is worth a new contract. In a function that matters, try Uphold: Protect This Function.",
    );
    return;
  }
  const file = vscode.Uri.joinPath(vscode.Uri.parse(status.root), "uphold.contract");
  const exists = await vscode.workspace.fs.stat(file).then(Boolean, () => false);
  const editor = await vscode.window.showTextDocument(exists ? file : file.with({ scheme: "untitled" }));
  const written = editor.document.getText();
  const end = editor.document.positionAt(written.length);
  const blocks = suggestions.map(({ evidence, contract }) => `# ${evidence}\n${contract}`);
  await editor.edit((edit) => {
    edit.insert(end, (written ? "\n" : "") + blocks.filter((block) => !written.includes(block)).join("\n"));
  });
  editor.revealRange(new vscode.Range(end, end), vscode.TextEditorRevealType.AtTop);
  void vscode.window.showInformationMessage("The code keeps these today. Delete any that you do not mean, then save.");
}
