import * as vscode from "vscode";
import { plain, remedies, repositoryRow, type Row } from "./rows";
import type { Server } from "./server";

const SEEN = "seen";
/** While someone types, the view waits for a pause. */
const PAUSE_MS = 300;

/** The Review view: every file of the change, with its findings and its functions. */
export function reviewView(server: Server, memory: vscode.Memento): vscode.Disposable {
  /** The digest that each file had when it was marked. */
  const seen = (): Record<string, string | undefined> => memory.get(SEEN, {});
  const stale = new vscode.EventEmitter<void>();

  async function topRows(): Promise<Row[]> {
    const reviews = server.statuses.size > 0 ? await server.reviews({ files: true }).catch(() => []) : [];
    const problem = server.problem();
    if (problem && reviews.length === 0) {
      view.message = plain(problem);
      return remedies();
    }
    const isSeen = (uri: vscode.Uri, digest: string): boolean => seen()[uri.toString()] === digest;
    const rows = reviews.map((review) => repositoryRow(server.statuses.get(review.root), review, isSeen));
    const only = rows.length === 1 ? rows[0] : undefined;
    view.message = only?.description?.toString();
    return only?.children ?? rows;
  }

  const view = vscode.window.createTreeView<Row>("uphold.review", {
    manageCheckboxStateManually: true,
    treeDataProvider: {
      onDidChangeTreeData: stale.event,
      getTreeItem: (row) => row,
      getChildren: (row) => row?.children ?? topRows(),
    },
  });

  let timer: NodeJS.Timeout | undefined;
  function update(): void {
    const statuses = [...server.statuses.values()];
    const count = statuses.reduce((sum, status) => sum + status.errors + status.warnings, 0);
    view.badge = { value: count, tooltip: `New findings: ${count}` };
    const isApprovable = statuses.some((status) => status.approvable > 0);
    void vscode.commands.executeCommand("setContext", "uphold.approvable", isApprovable);
    clearTimeout(timer);
    timer = setTimeout(() => {
      stale.fire();
    }, PAUSE_MS);
  }

  async function mark({ items }: vscode.TreeCheckboxChangeEvent<Row>): Promise<void> {
    const marks = items.map(([row, state]) => {
      const digest = state === vscode.TreeItemCheckboxState.Checked ? row.digest : undefined;
      return [String(row.resourceUri), digest] as const;
    });
    await memory.update(SEEN, { ...seen(), ...Object.fromEntries(marks) });
    stale.fire();
  }

  return vscode.Disposable.from(
    view,
    view.onDidChangeCheckboxState(mark),
    server.onDidChange(update),
    server.onDidCheck(update),
    vscode.commands.registerCommand("uphold.restore", (row: Row) =>
      server.execute("uphold.restoreFile", { uri: String(row.resourceUri) }),
    ),
  );
}
