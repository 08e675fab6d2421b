/**
 * @file The grammar of Uphold's contract files.
 * @license MIT
 *
 * Every text parses. Each line is read both as a statement and as an `invalid_line`, a plain run of tokens that is
 * chosen only when no statement fits, and a block's braces are optional. So a mistake never reaches past its own line,
 * and `uphold-contract` is left to say what is wrong, as it is for a statement in the wrong kind of block.
 */

/// <reference types="tree-sitter-cli/dsl" />
// @ts-check

const BLOCK_KEYWORDS = ["contract", "settings", "migration"];

// An invalid line may hold any keyword, so every keyword of a statement must be listed here.
const KEYWORDS = `
  adopt after allow api append-only at before change check checked class contains copies cycle declared dependency
  direct equal error except extends fails file files fix flow forbid forbids freeze from if ignore import in info inside
  layers limit line lines loop marked most ms not off on only or parameter passed preserve probe require requires retire
  return route s severity shrink-only signature strict success tests through to trace unchanged unless verify warning
  when why with within`
  .trim()
  .split(/\s+/);

// No-break and other typographic spaces arrive with text pasted from documents, and count as spaces.
const SPACE = String.raw` \t\r\f\v\u00a0\u1680\u2000-\u200b\u202f\u205f\u3000\ufeff`;

const STATEMENTS = {
  why: ($) => seq("why", $.string),
  severity: ($) => seq("severity", field("level", choice("error", "warning", "info"))),
  in: ($) => seq("in", list($, $.string)),
  except: ($) => seq("except", list($, $.string)),
  on: ($) => seq("on", list($, choice($._name, $.marked, $.passed_to, $.class, $.class_extends))),
  except_on: ($) => seq("except", "on", list($, $._name)),
  on_route: ($) => seq("on", "route", list($, $.string)),
  except_on_route: ($) => seq("except", "on", "route", list($, $.string)),
  fails: ($) => seq("fails", $.patterns),

  forbid: ($) =>
    seq(
      "forbid",
      field("subject", $.patterns),
      optional(field("condition", choice($.unless, $.unless_contains, $.inside_loop, $.inside))),
      optional(seq("fix", field("fix", $.pattern))),
    ),
  forbid_flow: ($) =>
    seq(
      "forbid",
      "flow",
      flowSource($),
      "to",
      field("sink", $.patterns),
      optional(seq("unless", "through", field("sanitizers", $.patterns))),
    ),
  forbid_import: ($) => seq("forbid", optional(field("direct", "direct")), "import", field("module", $.string)),
  forbid_cycle: (_) => seq("forbid", "cycle"),
  layers: ($) => seq("layers", list($, $.string)),
  require: ($) => seq("require", field("required", $.patterns), repeat(choice($.when, $.checked, $.unchanged))),
  require_after: ($) =>
    seq("require", field("required", $.patterns), "after", field("trigger", $.patterns), optional($.on_success)),
  require_flow: ($) => seq("require", "flow", flowSource($), "to", choice(field("sink", $.patterns), "return")),
  require_declared: ($) => seq("require", "declared", $.patterns),
  allow: ($) =>
    seq("allow", field("subject", $.patterns), "only", field("permission", choice($.after, $.if, $.inside, $.only_in))),
  preserve: ($) => seq("preserve", $.patterns),
  preserve_signature: (_) => seq("preserve", "signature"),
  preserve_api: (_) => seq("preserve", "api"),
  freeze: (_) => seq("freeze", optional(field("mode", choice("strict", "append-only")))),
  shrink_only: ($) => seq("freeze", "shrink-only", field("name", choice($._name, $.string))),
  change_only: ($) => seq("change", "only", list($, $.string)),
  change_requires: ($) => seq("change", field("changed", $.globs), "requires", field("required", $.globs)),
  limit: ($) => seq("limit", field("most", $.number), field("unit", choice("lines", "line", "files", "file"))),
  verify: ($) => seq("verify", $.string),
  trace: ($) => seq("trace", field("span", $.string), choice($.requires, $.forbids, $.at_most, $.within)),

  check: ($) => seq("check", field("name", $._name), field("level", choice("error", "warning", "info", "off"))),
  ignore: ($) => seq("ignore", list($, $.string)),
  tests: ($) => seq("tests", list($, $.string)),

  from: ($) => seq("from", $.string),
  retire: ($) => seq("retire", $._migrated),
  adopt: ($) => seq("adopt", $._migrated),
  forbid_copies: (_) => seq("forbid", "copies"),
  probe: ($) => seq("probe", field("files", $.string), "with", field("command", $.string)),
};

// The statements that their first two tokens do not tell apart.
const ALIKE = [
  ["require", "require_after"],
  ["on"],
  ["on", "on_route"],
  ["except_on", "except_on_route"],
];

module.exports = grammar({
  name: "contract",

  word: ($) => $.word,

  extras: ($) => [new RegExp(`[${SPACE}]`), $.comment],

  // A statement's first word may also begin an invalid line.
  conflicts: ($) => [
    ...ALIKE.map((names) => [$._token, ...names.map((name) => $[name])]),
    ...Object.keys(STATEMENTS)
      .filter((name) => !ALIKE.flat().includes(name))
      .map((name) => [$._token, $[name]]),
  ],

  rules: {
    // A block that lacks its `}` ends where the next block begins, or with the file.
    source_file: ($) =>
      seq(repeat(choice($._outside, seq(optional($._unclosed_run), $._closed))), optional($._unclosed_run)),
    _outside: ($) => choice($._newline, alias($._stray, $.invalid_line), $.invalid_block),
    _closed: ($) => choice($.contract, $.settings, $.migration),
    _unclosed_run: ($) =>
      choice(seq(optional($._unclosed_run), $._unclosed), alias($._invalid_block, $.invalid_block)),
    _unclosed: ($) =>
      choice(alias($._contract, $.contract), alias($._settings, $.settings), alias($._migration, $.migration)),

    contract: ($) => seq($._contract, "}"),
    settings: ($) => seq($._settings, "}"),
    migration: ($) => seq($._migration, "}"),
    invalid_block: ($) => seq($._invalid_block, "}"),

    _contract: ($) => prec.right(block($, seq("contract", optional(field("id", $._id))))),
    _settings: ($) => block($, "settings"),
    _migration: ($) => prec.right(block($, seq("migration", optional(field("id", $._id))))),
    _invalid_block: ($) =>
      prec(1, seq(optional(alias($._stray, $.invalid_header)), "{", optional($._line), repeat($._next_line))),

    _next_line: ($) => seq($._newline, optional($._line)),
    _line: ($) => choice(...Object.keys(STATEMENTS).map((name) => $[name]), $.invalid_line),

    ...STATEMENTS,

    marked: ($) => seq("marked", $.patterns),
    passed_to: ($) => seq("passed", "to", $.patterns),
    class: ($) => seq("class", $._name),
    class_extends: ($) => seq("class", "extends", $._name),

    unless: ($) => seq("unless", $.patterns),
    unless_contains: ($) => seq("unless", field("variable", $.variable), "contains", field("text", $.string)),
    inside_loop: (_) => seq("inside", "loop"),
    inside: ($) => seq("inside", $.patterns),

    when: ($) => seq("when", $.patterns),
    checked: (_) => "checked",
    on_success: (_) => seq("on", "success"),
    unchanged: ($) => seq("with", $._name, "unchanged"),

    after: ($) => seq("after", $.patterns),
    if: ($) => seq("if", optional(field("negated", "not")), $.patterns),
    only_in: ($) => seq("in", list($, $.string)),

    requires: ($) =>
      seq(
        "requires",
        $.string,
        optional(choice(seq("with", $.string, "equal", "to", $.string), seq("before", $.string))),
      ),
    forbids: ($) => seq("forbids", $.string),
    at_most: ($) => seq("at", "most", $.number, $.string),
    within: ($) => seq("within", $.number, field("unit", choice("ms", "s")), "at", alias($.word, $.percentile)),

    _migrated: ($) =>
      choice(seq(field("kind", choice("import", "files", "dependency")), list($, $.string)), $.patterns),

    globs: ($) => list($, $.string),
    patterns: ($) => seq($.pattern, repeat(seq("or", $.pattern))),
    // No word is reserved: `contract api` and `on verify` are fine.
    _id: ($) => prec(1, alias(anyWord($, []), $.id)),
    _name: ($) => alias(anyWord($, ["class", "extends"]), $.name),

    invalid_line: ($) => prec.dynamic(-1, prec.right(seq(choice($._token, $._braced), repeat($._invalid_part)))),
    invalid_header: ($) => prec.right(seq($._token, repeat(choice($._token, ...BLOCK_KEYWORDS)))),
    _stray: ($) => prec.right(seq(choice($._token, "}"), repeat(choice($._token, "}", ...BLOCK_KEYWORDS)))),
    _invalid_part: ($) => choice($._token, $._braced, ...BLOCK_KEYWORDS),
    // Code that lacks its backticks may have braces, which must not close the block.
    _braced: ($) => prec.right(seq("{", repeat($._invalid_part), optional("}"))),
    _token: ($) =>
      choice(anyWord($, BLOCK_KEYWORDS), $.string, $.pattern, $.unclosed_string, $.unclosed_pattern, ","),

    string: (_) => /"([^"\\\n]|\\[^\n])*"/,
    pattern: (_) => /`[^`\n]*`/,
    unclosed_string: (_) => /"([^"\\\n]|\\[^\n])*\\?/,
    unclosed_pattern: (_) => /`[^`\n]*/,
    number: (_) => /[0-9]+(\.[0-9]+)?/,
    variable: (_) => /\$[A-Z0-9_]+/,
    // After a dot, `#` begins a private name of JavaScript.
    word: (_) => new RegExp(`([^${SPACE}\\n"\`,#{}]|\\.#)+`),
    comment: (_) => /#[^\n]*/,
    _newline: (_) => /\n/,
  },
});

function anyWord($, excluded) {
  const keywords = [...KEYWORDS, ...BLOCK_KEYWORDS].filter((keyword) => !excluded.includes(keyword));
  return choice($.word, $.number, $.variable, ...keywords);
}

function flowSource($) {
  return choice(field("source", $.patterns), seq("parameter", field("parameter", $._name)));
}

/** Entries between commas. The list may go on in a later line after a comma. */
function list($, entry) {
  return seq(entry, repeat(seq(",", repeat($._newline), entry)));
}

function block($, header) {
  const brace = choice("{", alias(/\n\s*\{/, "{"));
  return seq(header, optional($.invalid_header), optional(seq(brace, optional($._line))), repeat($._next_line));
}
