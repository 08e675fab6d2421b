// The rows of the Review view.

import * as path from "node:path";
import * as vscode from "vscode";
import { fileUri } from "./diff";
import { awaitsApproval, type ChangedFunction, type File, type Finding, type Review, type Status } from "./protocol";
import { folderName } from "./status";

/** A tree does not wrap text, so a message takes several rows. This many characters fit the default side bar. */
const WIDTH = 34;
const MOST_ROWS = 6;
/** In a larger change, only the files with findings start open. */
const MOST_OPEN_FILES = 20;

export class Row extends vscode.TreeItem {
  /** For the row of a file, what marks this version of it as seen. */
  digest?: string;

  constructor(
    label: string,
    details: Partial<Row>,
    readonly children: Row[] = [],
  ) {
    super(label, children.length > 0 ? vscode.TreeItemCollapsibleState.Expanded : undefined);
    Object.assign(this, details);
  }
}

export type IsSeen = (uri: vscode.Uri, digest: string) => boolean;

export function repositoryRow(status: Status | undefined, review: Review, isSeen: IsSeen): Row {
  const files = review.files ?? [];
  const children = [
    ...offerRows(status),
    ...files.map((file) => fileRow(review, file, isSeen(fileUri(review, file.path), file.digest))),
    ...(files.length === 0 && review.base ? [action("Choose Baseline", "git-commit", "uphold.chooseBaseline")] : []),
    ...(files.length === 0 || review.contracts.length === 0 ? firstSteps() : []),
  ];
  const details = { id: review.root, iconPath: new vscode.ThemeIcon("repo"), description: status?.summary ?? "" };
  return new Row(folderName(review.root), details, children);
}

function offerRows(status: Status | undefined): Row[] {
  if (!status?.offer) {
    return [];
  }
  const { revision, since } = status.offer;
  return [action(`Review since ${since}`, "history", "uphold.setBaseline", { root: status.root, revision })];
}

function firstSteps(): Row[] {
  return [
    action("Suggest Contracts", "lightbulb", "uphold.suggest"),
    action("Protect This Function", "shield", "uphold.protect"),
    action("Get Started", "book", "uphold.getStarted"),
  ];
}

/** What there is to do while nothing can be checked. */
export function remedies(): Row[] {
  return [action("Restart Server", "debug-restart", "uphold.restart"), action("Show Log", "output", "uphold.showLog")];
}

function action(title: string, icon: string, command: string, ...parameters: object[]): Row {
  const iconPath = new vscode.ThemeIcon(icon, new vscode.ThemeColor("textLink.foreground"));
  return new Row(title, { iconPath, command: { title, command, arguments: parameters } });
}

function fileRow(review: Review, file: File, isSeen: boolean): Row {
  const open = (line?: number): vscode.Command => ({
    command: "uphold.openDiff",
    title: "Open Diff",
    arguments: [review, file, line],
  });
  const findings = review.findings.filter((finding) => finding.path === file.path);
  const children = [
    ...findings.flatMap((finding) => findingRows(finding, file, open(finding.line))),
    ...(file.top_level && file.status === "edited" ? [topLevelRow(open())] : []),
    // A function that was removed has its line in the baseline.
    ...file.functions.flatMap((it) => functionRows(it, open(it.changes.includes("removed") ? undefined : it.line))),
  ];
  const [{ base, dir }, resourceUri] = [path.posix.parse(file.path), fileUri(review, file.path)];
  const size = `+${file.lines.added} −${file.lines.removed}`;
  const states = { added: `new, +${file.lines.added}`, removed: "deleted", moved: `moved, ${size}`, edited: size };
  const isFolded = isSeen || (findings.length === 0 && (review.files?.length ?? 0) > MOST_OPEN_FILES);
  const details: Partial<Row> = {
    // The editor keeps a row open or folded by its id.
    id: `${resourceUri.toString()} ${String(isSeen)} ${String(children.length > 0)}`,
    resourceUri,
    digest: file.digest,
    iconPath: vscode.ThemeIcon.File,
    description: [file.status && states[file.status], dir].filter(Boolean).join(" · "),
    tooltip: file.status === "moved" ? `${file.path}, which was ${file.old_path ?? ""}` : file.path,
    contextValue: file.status ?? undefined,
    checkboxState: {
      state: isSeen ? vscode.TreeItemCheckboxState.Checked : vscode.TreeItemCheckboxState.Unchecked,
      tooltip: "Seen",
    },
    command: open(),
    ...(isFolded && children.length > 0 && { collapsibleState: vscode.TreeItemCollapsibleState.Collapsed }),
  };
  return new Row(base, details, children);
}

function findingRows(finding: Finding, file: File, command: vscode.Command): Row[] {
  const icon = finding.new ? finding.severity : "info";
  const colour = { error: "problemsErrorIcon", warning: "problemsWarningIcon", info: "problemsInfoIcon" }[icon];
  const tooltip = [plain(finding.message), finding.why].filter(Boolean).join("\n\n");
  const heading = new Row(finding.rule, {
    description: `line ${finding.line}${finding.new ? "" : ", old"}`,
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(`${colour}.foreground`)),
    tooltip,
    command,
  });
  const approval = awaitsApproval(finding) ? [action("Needs approval…", "check-all", "uphold.approveAmendments")] : [];
  const message = file.functions.reduce((text, { name }) => withoutOwner(text, name), finding.message);
  return [heading, ...(finding.new ? prose(message, { tooltip, command }) : []), ...approval];
}

function topLevelRow(command: vscode.Command): Row {
  return new Row("code outside functions", { iconPath: new vscode.ThemeIcon("symbol-field"), command });
}

function functionRows({ name, line, changes, behaviour }: ChangedFunction, command: vscode.Command): Row[] {
  const description = [...changes, ...(changes.includes("removed") ? [] : [`line ${line}`])].join(", ");
  const [iconPath, tooltip] = [new vscode.ThemeIcon("symbol-function"), `${plain(name)}: ${description}`];
  const heading = new Row(plain(ownName(name)), { description, iconPath, tooltip, command });
  const remarks = behaviour.flatMap(({ change, message }) => {
    const [icon, colour] = change === "lost" ? ["remove", "charts.red"] : ["add", "charts.green"];
    const sign = new vscode.ThemeIcon(icon, new vscode.ThemeColor(colour));
    return prose(withoutOwner(message, name), { tooltip: plain(message), command }, sign);
  });
  return [heading, ...remarks];
}

/** A method without its class, which would fill the row. */
function ownName(name: string): string {
  return /^[\w$.:]+[.:]([^.:\s]+)$/u.exec(name)?.[1] ?? name;
}

function withoutOwner(message: string, name: string): string {
  return message.split(`\`${name}\``).join(ownName(name));
}

/** A message as faint rows, of which the first may have an icon. */
function prose(message: string, details: Partial<Row>, icon?: vscode.ThemeIcon): Row[] {
  const pieces = new RegExp(`\\S.{0,${WIDTH - 1}}(?= |$)|\\S.{0,${WIDTH - 2}}[.(,]|\\S{1,${WIDTH}}`, "gu");
  const lines = plain(message).replaceAll(/\s+/g, " ").match(pieces) ?? [];
  return lines.slice(0, MOST_ROWS).map((line, index) => {
    const description = index === MOST_ROWS - 1 && lines.length > MOST_ROWS ? `${line}…` : line;
    const iconPath = (index === 0 && icon) || new vscode.ThemeIcon("blank");
    return new Row("", { ...details, description, iconPath, accessibilityInformation: { label: line } });
  });
}

export function plain(message: string): string {
  return message.replaceAll("`", "");
}
