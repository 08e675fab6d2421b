import { execFile } from "node:child_process";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LanguageClient,
  State,
} from "vscode-languageclient/node";
import { findBinary } from "./binary";
import { protectMiddleware } from "./protect";
import * as protocol from "./protocol";

const CHOICES = "baselines";

/** The language server's process, and the latest status of each repository that it checks. */
export class Server {
  readonly log = vscode.window.createOutputChannel("Uphold", { log: true });
  readonly statuses = new Map<string, protocol.Status>();
  /** Why the server is not running. */
  failure: string | undefined;

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly checked = new vscode.EventEmitter<void>();
  /** The change was checked anew, whether or not a status changed. */
  readonly onDidCheck = this.checked.event;
  private client: LanguageClient | undefined;
  private restarting = Promise.resolve();

  constructor(private readonly context: vscode.ExtensionContext) {}

  restart(): Promise<void> {
    this.restarting = this.restarting
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error: unknown) => {
        this.fail(error instanceof Error ? error.message : String(error));
      });
    return this.restarting;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => {
      this.log.warn("The server did not stop cleanly", error);
    });
  }

  /** Why the server is not running, or cannot check some repository. */
  problem(): string | undefined {
    return this.failure ?? [...this.statuses.values()].find((status) => status.problem)?.problem ?? undefined;
  }

  async reviews(params: { files?: boolean } = {}): Promise<protocol.Review[]> {
    return (await this.running().sendRequest(protocol.review, params)).repositories;
  }

  async baselineText(file: vscode.Uri): Promise<string> {
    return (await this.client?.sendRequest(protocol.baselineText, { uri: file.toString() }))?.text ?? "";
  }

  async execute(command: string, argument: object): Promise<void> {
    await this.running().sendRequest(ExecuteCommandRequest.type, { command, arguments: [argument] });
  }

  /** Runs the command line in a repository, and gives what it prints. Its status 1 is a verdict, and no failure. */
  print(root: string, words: string[]): Promise<string> {
    const options = { cwd: vscode.Uri.parse(root).fsPath, maxBuffer: Infinity };
    return new Promise((resolve, reject) => {
      execFile(findBinary(this.context.extensionPath), words, options, (error, output, complaint) => {
        if (error && error.code !== 1) {
          reject(new Error(complaint || error.message));
        } else {
          resolve(output);
        }
      });
    });
  }

  async sendSettings(): Promise<void> {
    await this.context.workspaceState.update(CHOICES, {});
    await this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings: { uphold: settings() } });
  }

  private running(): LanguageClient {
    if (!this.client?.isRunning()) {
      throw new Error(this.failure ?? "Uphold's server is still starting.");
    }
    return this.client;
  }

  /** The baseline that was chosen for each root. */
  private choices(): Record<string, string | undefined> {
    return this.context.workspaceState.get(CHOICES, {});
  }

  private async start(): Promise<void> {
    const command = findBinary(this.context.extensionPath);
    this.log.info(`Starting ${command}`);
    const client = new LanguageClient(
      "uphold",
      "Uphold",
      { command, args: ["lsp"] },
      {
        // Contracts and review checks cover configuration and data too, not only code.
        documentSelector: [{ scheme: "file" }],
        outputChannel: this.log,
        middleware: {
          ...protectMiddleware,
          provideCodeLenses: (document, token, next) =>
            vscode.workspace.getConfiguration("uphold", document).get("lenses") ? next(document, token) : [],
        },
        initializationOptions: () => ({
          ...settings(),
          choices: this.choices(),
          diagnostics: "push",
          statusNotifications: true,
          changeNotifications: true,
          promptsForReason: true,
          showsLocations: true,
        }),
      },
    );
    client.onNotification(protocol.statusChanged, (status) => {
      if (status.verdict === null && status.problem === null) {
        this.statuses.delete(status.root);
      } else {
        this.statuses.set(status.root, status);
      }
      const choice = status.choice ?? undefined;
      if (status.verdict !== null && choice !== this.choices()[status.root]) {
        void this.context.workspaceState.update(CHOICES, { ...this.choices(), [status.root]: choice });
      }
      this.changed.fire();
    });
    client.onNotification(protocol.checkedAnew, () => {
      this.checked.fire();
    });
    client.onDidChangeState(({ newState }) => {
      if (newState !== State.Running) {
        this.statuses.clear();
      }
      this.failure = newState === State.Stopped ? "Uphold's server has stopped." : undefined;
      this.changed.fire();
    });
    this.client = client;
    await client.start();
  }

  private fail(message: string): void {
    this.failure = message;
    this.log.error(message);
    this.changed.fire();
    void vscode.window.showErrorMessage(message, "Open Settings").then((choice) => {
      if (choice) {
        void vscode.commands.executeCommand("workbench.action.openSettings", "uphold.path");
      }
    });
  }
}

function settings(): { baseline: string | undefined } {
  return { baseline: vscode.workspace.getConfiguration("uphold").get<string>("baseline") };
}
