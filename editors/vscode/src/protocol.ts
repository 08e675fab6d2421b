// What the server adds to the Language Server Protocol. docs/editors.md describes each message.

import { NotificationType, RequestType, type Location, type Position } from "vscode-languageclient/node";

export type Verdict = "pass" | "review" | "block";

export interface Status {
  root: string;
  /** Null once the repository is no longer checked, or cannot be. */
  verdict: Verdict | null;
  baseline: string;
  errors: number;
  warnings: number;
  approvable: number;
  problem: string | null;
  /** The baseline in words, such as "the branch point". Null when there is none. */
  since: string | null;
  files: number;
  summary: string | null;
  /** The baseline that a command chose, to hand to the next server. */
  choice: string | null;
  offer: Offer | null;
}

/** A baseline that brings back the findings which a commit has taken out of the change. */
export interface Offer {
  revision: string;
  since: string;
}

export interface Finding {
  rule: string;
  severity: "error" | "warning" | "info";
  new: boolean;
  path: string;
  line: number;
  message: string;
  why?: string;
  approvable?: boolean;
}

export interface Review {
  root: string;
  baseline: string;
  base: string | null;
  findings: Finding[];
  contracts: unknown[];
  approval_digest: string | null;
  files?: File[];
}

export interface File {
  path: string;
  old_path: string | null;
  /** Null for a file that has a finding and has not changed. */
  status: "added" | "removed" | "moved" | "edited" | null;
  digest: string;
  lines: { added: number; removed: number };
  top_level: boolean;
  functions: ChangedFunction[];
}

export interface ChangedFunction {
  name: string;
  line: number;
  changes: string[];
  behaviour: { change: "lost" | "gained"; message: string }[];
}

export function awaitsApproval(finding: Finding): boolean {
  return finding.approvable === true && finding.severity !== "info";
}

/** A waiver's comment, to be inserted with the reason between its two parts. */
export interface Waiver {
  uri: string;
  position: Position;
  before: string;
  after: string;
}

export const statusChanged = new NotificationType<Status>("uphold/status");
export const checkedAnew = new NotificationType<object>("uphold/changed");
export const review = new RequestType<object, { repositories: Review[] }, void>("uphold/review");
export const baselineText = new RequestType<{ uri: string }, { text: string | null }, void>("uphold/baselineText");

/** The baseline that stands for the point where the branch left the default one. */
export const BRANCH_POINT = "@{default}";

/** Places to go to, and the place where the user asked for them. */
export interface Locations {
  uri: string;
  position: Position;
  locations: Location[];
}
