// Shows the contract that "Protect this function" has written.
//
// VS Code forgets the arguments of an action's command as soon as it asks for actions again, which the edit makes it
// do. So the action gets a command without arguments, and the server's own command waits here.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";

export const SHOW_PROTECTION = "uphold.showProtection";

const KIND = "refactor.protect";

let waiting: vscode.Command | undefined;

export const protectMiddleware: Middleware = {
  async provideCodeActions(document, range, context, token, next) {
    const actions = await next(document, range, context, token);
    for (const action of actions ?? []) {
      if (action instanceof vscode.CodeAction && action.kind?.value === KIND) {
        action.command = { title: action.title, command: SHOW_PROTECTION };
      }
    }
    return actions;
  },

  async resolveCodeAction(action, token, next) {
    const resolved = await next(action, token);
    if (resolved && action.command?.command === SHOW_PROTECTION) {
      waiting = resolved.edit && resolved.command;
      resolved.command = action.command;
    }
    return resolved;
  },
};

/** Takes the action at the cursor. */
export async function protectFunction(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const query = editor && (["vscode.executeCodeActionProvider", editor.document.uri, editor.selection, KIND] as const);
  if (!query || (await vscode.commands.executeCommand<unknown[]>(...query)).length === 0) {
    void vscode.window.showInformationMessage("Put the cursor in a function that checks something before it acts.");
    return;
  }
  await vscode.window.showTextDocument(editor.document, editor.viewColumn);
  await vscode.commands.executeCommand("editor.action.codeAction", { kind: KIND, apply: "first" });
}

export async function showProtection(): Promise<void> {
  const command = waiting;
  waiting = undefined;
  if (command) {
    await vscode.commands.executeCommand(command.command, ...((command.arguments ?? []) as unknown[]));
  }
}
