import * as vscode from "vscode";
import { baselineOffers, chooseBaseline } from "./baseline";
import { approveAmendments, showLocations, waive } from "./commands";
import { baselineDocuments, openDiff } from "./diff";
import { protectFunction, SHOW_PROTECTION, showProtection } from "./protect";
import { openReport } from "./report";
import { reviewView } from "./review";
import { Server } from "./server";
import { statusBar } from "./status";
import { suggestContracts } from "./suggest";

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const server = new Server(context);
  running = server;
  context.subscriptions.push(
    server.log,
    statusBar(server),
    reviewView(server, context.workspaceState),
    baselineOffers(server),
    baselineDocuments(server),
    vscode.commands.registerCommand("uphold.chooseBaseline", () => chooseBaseline(server)),
    vscode.commands.registerCommand("uphold.approveAmendments", () => approveAmendments(server)),
    vscode.commands.registerCommand("uphold.openReport", () => openReport(server)),
    vscode.commands.registerCommand("uphold.suggest", () => suggestContracts(server)),
    vscode.commands.registerCommand("uphold.protect", protectFunction),
    vscode.commands.registerCommand("uphold.getStarted", () =>
      vscode.commands.executeCommand("workbench.action.openWalkthrough", `${context.extension.id}#start`),
    ),
    vscode.commands.registerCommand("uphold.restart", () => server.restart()),
    vscode.commands.registerCommand("uphold.showLog", () => {
      server.log.show();
    }),
    vscode.commands.registerCommand("uphold.openDiff", openDiff.bind(undefined, server)),
    vscode.commands.registerCommand("uphold.waive", waive),
    vscode.commands.registerCommand(SHOW_PROTECTION, showProtection),
    vscode.commands.registerCommand("uphold.showLocations", showLocations),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("uphold.path")) {
        await server.restart();
      } else if (event.affectsConfiguration("uphold.baseline")) {
        await server.sendSettings();
      }
    }),
  );
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
