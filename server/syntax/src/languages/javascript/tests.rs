use insta::assert_snapshot;

use crate::Language::{JavaScript, Tsx, TypeScript};
use crate::languages::testing::{Fixture, lowered, lowered_pattern};
use crate::pattern::Pattern;

/// Lowers code that all three grammars must read alike.
fn lowered_by_all(code: &str) -> String {
    let plain = lowered(JavaScript, code);
    assert_eq!(plain, lowered(TypeScript, code));
    assert_eq!(plain, lowered(Tsx, code));
    plain
}

#[test]
fn functions_and_classes() {
    let code = r#"
async function f(a, { b, c: [, d] = g(), e = 1 }, h = i(), ...rest) { var x, y = 1; }
const k = async x => x;
@sealed class A extends mix(B) {
  static #count = 0;
  static { init(); }
  constructor() { super(); }
  @log() get size() {}
  *[key()]() { yield* all; }
}
"#;
    assert_snapshot!(lowered_by_all(code), @r##"
    (Function "f" ASYNC [] [(Param [] (Name "a" BINDS) _ _), (Param [] (Record _ (Pair (String "b") (Name "b" BINDS)) (Pair (String "c") (Assign (List _ (Name "d" BINDS)) (Call (Name "g")))) (Pair (String "e") (Assign (Name "e" BINDS) (Number "1")))) _ _), (Param [] (Name "h" BINDS) _ (Call (Name "i"))), (Param REST [] (Name "rest" BINDS) _ _)] _ (Block (Let [] (Name "x" BINDS HOISTED) _ _) (Let [] (Name "y" BINDS HOISTED) _ (Number "1"))))
    (Let CONSTANT [] (Name "k" BINDS) _ (Function ASYNC [] [(Param [] (Name "x" BINDS) _ _)] _ (Block (Return IMPLICIT (Name "x")))))
    (Class "A" [(Decorator (Name "sealed"))] [(Type "mix(B)" (Call (Name "mix") (Name "B")))] (Block (Let STATIC [] (Name "#count" BINDS) _ (Number "0")) (Block (Call (Name "init"))) (Function "constructor" PUBLIC CONSTRUCTS [] [] _ (Block (Call (Name "super")))) (Function "size" PUBLIC GETTER [(Decorator (Call (Name "log")))] [] _ (Block)) (Call (Name "key")) (Function "[key()]" PUBLIC [] [] _ (Block (Yield (Spread (Name "all")))))))
    "##);
}

#[test]
fn control_flow() {
    let code = r#"
if (a) b(); else if (c) { return; } else throw d;
outer: for (let i = 0; i < n; i++) continue outer;
for (;;) break;
for (const [k] of all) {}
for (k in all);
do a(); while (b);
done: { break done; }
switch (a) { case 1: case 2: b(); break; default: }
try { a(); } catch { } finally { b(); }
try { } catch ({ code }) { }
"#;
    assert_snapshot!(lowered_by_all(code), @r#"
    (If (Name "a") (Block (Call (Name "b"))) (If (Name "c") (Block (Return _)) (Block (Throw (Name "d")))))
    (Block (Let [] (Name "i" BINDS) _ (Number "0")) (Loop "outer" _ _ (Binary "<" (Name "i") (Name "n")) (Block (Continue "outer")) (Assign "+" (Name "i") (Number "1")) _))
    (Loop _ _ _ (Block (Break _)) _ _)
    (Loop (List (Name "k" BINDS)) (Name "all") _ (Block) _ _)
    (Loop OVER_KEYS (Name "k") (Name "all") _ (Block) _ _)
    (Loop BODY_FIRST _ _ (Name "b") (Block (Call (Name "a"))) _ _)
    (Block "done" (Break "done" _))
    (Switch EXHAUSTIVE BREAKABLE (Name "a") (Case FALLS_THROUGH [(Number "1")] _ (Block)) (Case FALLS_THROUGH [(Number "2")] _ (Block (Call (Name "b")) (Break _))) (Case FALLS_THROUGH [] _ (Block)))
    (Try (Block (Call (Name "a"))) [(Catch [] _ (Block))] _ (Block (Call (Name "b"))))
    (Try (Block) [(Catch [] (Record _ (Pair (String "code") (Name "code" BINDS))) (Block))] _ _)
    "#);
}

#[test]
fn expressions() {
    let code = r#"
a?.b?.[c]?.(...d), new E, void 0n;
x = { a, "b": 1_0, [c()]: undefined, ...d, e() {} };
f().x ??= g();
a !== b && !c || (d ? e : /x/g);
sql`a\n${b()}c`, `plain`, 'it\'s';
[a, b.c] = import.meta.url;
using file = open();
"#;
    assert_snapshot!(lowered_by_all(code), @r#"
    (Other "sequence_expression" (Call OPTIONAL (Index (Member "b" (Name "a")) (Name "c")) (Spread (Name "d"))) (Call CONSTRUCTS (Name "E")) (Unary "void" (Number "0")))
    (Assign (Name "x") (Record _ (Pair (String "a") (Name "a")) (Pair (String "b") (Number "10")) (Pair (Call (Name "c")) (Null)) (Spread (Name "d")) (Pair (String "e") (Function "e" [] [] _ (Block)))))
    (Or "??" (Member "x" (Call (Name "f"))) (Assign (Member "x" (Other "evaluated")) (Call (Name "g"))))
    (Or (And (Not (Binary "==" (Name "a") (Name "b"))) (Not (Name "c"))) (If (Name "d") (Name "e") (Other "regex" (String "/x/g"))))
    (Other "sequence_expression" (Call (Name "sql") (Template (String "a\n") (Call (Name "b")) (String "c"))) (String "plain") (String "it's"))
    (Assign (List (Name "a") (Member "c" (Name "b"))) (Member "url" (Member "meta" (Name "import"))))
    (Let CONSTANT [] (Name "file" BINDS) _ (Call (Name "open")))
    "#);
}

#[test]
fn modules() {
    let code = r#"
import a, { b as c, default as d } from "m";
import * as ns from "m";
import "m";
export { a as b, default } from "m";
export * from "m";
export * as all from "m";
export const e = 1;
export default function f() {}
export default () => {};
export { a as g };
const { h } = require("m"), i = await import(`m`), j = require(name);
module.exports = a;
exports.k = module.exports.l = a;
"#;
    assert_snapshot!(lowered_by_all(code), @r#"
    (Import "m" (Name "a" BINDS) (Name "default"))
    (Import "m" (Name "c" BINDS) (Name "b"))
    (Import "m" (Name "d" BINDS) (Name "default"))
    (Import "m" (Name "ns" BINDS) _)
    (Import "m" _ _)
    (Import "m" PUBLIC (Name "b") (Name "a"))
    (Import "m" PUBLIC (Name "default") (Name "default"))
    (Import "m" PUBLIC WILDCARD _ _)
    (Import "m" PUBLIC (Name "all") _)
    (Let PUBLIC CONSTANT [] (Name "e" BINDS) _ (Number "1"))
    (Function "f" PUBLIC [] [] _ (Block))
    (Export "default" (Name "f"))
    (Export "default" (Function [] [] _ (Block)))
    (Export "g" (Name "a"))
    (Let CONSTANT [] (Record _ (Pair (String "h") (Name "h" BINDS))) _ (Load "m"))
    (Let CONSTANT [] (Name "i" BINDS) _ (Await (Load "m")))
    (Let CONSTANT [] (Name "j" BINDS) _ (Call (Name "require") (Name "name")))
    (Export "default" (Name "a"))
    (Export "k" (Export "l" (Name "a")))
    "#);
}

#[test]
fn typescript() {
    let code = r#"
import type { A } from "m";
import { type B } from "m";
import c = require("m");
export type { D } from "m";
export = c;
export interface I<T> extends J<T>, k.L { size?: number; get(id: string): Promise<T | null>; }
export abstract class S extends Base<T> implements I {
  @Input() private readonly items: Item[] = [];
  constructor(@Inject(DB) private db: a.b.Db, retries?: number) {}
  @Get("/") @Auth protected async list(this: S): Promise<void> {}
  abstract run(): void;
}
enum Color { Red, Green = 2 }
type Id = Readonly<User> | undefined;
namespace N { export function f(a: string): void; }
declare const version: string;
(<T>a as B)!.c satisfies D;
await f<T>(a).b;
!f<T>(a);
a && f<T>(b);
"#;
    assert_snapshot!(lowered(TypeScript, code), @r#"
    (Import "m" INERT (Name "A" BINDS) (Name "A"))
    (Import "m" INERT (Name "B" BINDS) (Name "B"))
    (Let CONSTANT [] (Name "c" BINDS) _ (Load "m"))
    (Import "m" PUBLIC INERT (Name "D") (Name "D"))
    (Export "default" (Name "c"))
    (Class "I" PUBLIC INTERFACE [] [(Type "J<T>" (Name "J")), (Type "k.L" (Member "L" (Name "k")))] (Block (Let PUBLIC OPTIONAL [] (Name "size" BINDS) (Type "number" _) _) (Function "get" PUBLIC [] [(Param [] (Name "id" BINDS) (Type "string" _) _)] (Type "Promise<T|null>" (Name "T")) _)))
    (Class "S" PUBLIC [] [(Type "Base" (Name "Base")), (Type "I" (Name "I"))] (Block (Let CONSTANT [(Decorator (Call (Name "Input")))] (Name "items" BINDS) (Type "Item[]" _) (List)) (Function "constructor" PUBLIC CONSTRUCTS [] [(Param FIELD [(Decorator (Call (Name "Inject") (Name "DB")))] (Name "db" BINDS) (Type "a.b.Db" (Member "Db" (Member "b" (Name "a")))) _), (Param OPTIONAL [] (Name "retries" BINDS) (Type "number" _) _)] _ (Block)) (Function "list" ASYNC [(Decorator (Call (Name "Get") (String "/"))), (Decorator (Name "Auth"))] [(Param RECEIVER [] (Name "this" BINDS) (Type "S" (Name "S")) _)] (Type "Promise<void>" _) (Block)) (Function "run" PUBLIC [] [] (Type "void" _) _)))
    (Class "Color" [] [] (Block (Let PUBLIC STATIC CONSTANT [] (Name "Red" BINDS) _ _) (Let PUBLIC STATIC CONSTANT [] (Name "Green" BINDS) _ (Number "2"))))
    (Let [] (Name "Id" BINDS) (Type "Readonly<User>|undefined" (Name "User")) _)
    (Namespace "N" [] (Block (Function "f" PUBLIC [] [(Param [] (Name "a" BINDS) (Type "string" _) _)] (Type "void" _) _)))
    (Let CONSTANT [] (Name "version" BINDS) (Type "string" _) _)
    (Member "c" (Name "a"))
    (Await (Member "b" (Call (Name "f") (Name "a"))))
    (Not (Call (Name "f") (Name "a")))
    (And (Name "a") (Call (Name "f") (Name "b")))
    "#);
}

#[test]
fn jsx() {
    let code =
        "<ui.List wide title='a' onClick={() => f()} {...rest}>\n  Some\n  text {/* none */} {g()} <></>\n</ui.List>";
    assert_eq!(lowered(JavaScript, code), lowered(Tsx, code));
    assert_snapshot!(lowered(Tsx, code), @r#"(Record (Member "List" (Name "ui")) (Pair (String "wide") (Bool "true")) (Pair (String "title") (String "a")) (Pair (String "onClick") (Function [] [] _ (Block (Return IMPLICIT (Call (Name "f")))))) (Spread (Name "rest")) (String "Some text") (Call (Name "g")) (Record _))"#);
}

#[test]
fn layout_and_quotes_do_not_matter() {
    assert_eq!(
        lowered(TypeScript, "let x: { a: 'b' } = f({ 'k': 1 }, y => y)"),
        lowered(TypeScript, "let x: {\n  a: \"b\"; // one\n} = (f(\n  { k: 1, }, // two\n  (y) => (y),\n));"),
    );
}

#[test]
fn syntax_that_the_grammars_lack_is_read() {
    let code = r#"
interface Get<in T, out U> {
  <K>(key: K): T // one
  /** Two. */
  <K extends () => void>(key: K): U
}
export type * from "m";
export { a } from "m" with { type: "json" };
let a: import("m").A<B>[] = load<typeof import("m")>();
sql<{ id: number }[]>`a<b>${c&d}`;
<a href="?a=1&b=2">Q&A & more, in Short</a>;
"#;
    assert_snapshot!(lowered(Tsx, code), @r#"
    (Class "Get" INTERFACE [] [] (Block (Function PUBLIC [] [(Param [] (Name "key" BINDS) (Type "K" (Name "K")) _)] (Type "T" (Name "T")) _) (Function PUBLIC [] [(Param [] (Name "key" BINDS) (Type "K" (Name "K")) _)] (Type "U" (Name "U")) _)))
    (Import "m" PUBLIC WILDCARD INERT _ _)
    (Import "m" PUBLIC (Name "a") (Name "a"))
    (Let [] (Name "a" BINDS) (Type "import(\"m\").A<B>[]" _) (Call (Name "load")))
    (Call (Name "sql") (Template (String "a<b>") (Binary "&" (Name "c") (Name "d"))))
    (Record (Name "a") (Pair (String "href") (String "?a=1&b=2")) (String "Q&A & more, in Short"))
    "#);
    assert_eq!(
        lowered(JavaScript, "import a from 'm' assert { type: 'json' }"),
        lowered(JavaScript, "import a from 'm'")
    );
}

#[test]
fn flow_is_lowered_as_typescript_is() {
    for (flow, typescript) in [
        ("import typeof A from 'a'", "import type A from 'a'"),
        ("export hook useStore<T: A>(a: B): C { f(a) }", "export function useStore(a: B): C { f(a) }"),
        ("component A('b-c' as b: C) renders D { f(b) }", "function A(b: C) { f(b) }"),
        ("class A<+T> { +b: C = (f<{| d: E |}>(): F) }", "class A { b: C = f() }"),
    ] {
        assert_eq!(lowered(JavaScript, &format!("// @flow\n{flow}")), lowered(Tsx, typescript));
    }
    assert_snapshot!(lowered(JavaScript, "let a: ?Store<{| /* `b` */ c: D |}>"), @r#"(Let [] (Name "a" BINDS) (Type "?Store<{|c:D|}>" (Name "Store")) _)"#);
}

#[test]
fn patterns() {
    let patterns = [
        "fetch($_, { ..., signal: $_ })",
        "{ ..., a: 1 }",
        "await f(...)",
        "new X(...)",
        "throw new $E(...)",
        "return error(...)",
        "tenant = $_",
        "const $X = f()",
        "@Get(...)",
        "$_: AdminToken",
        "private x: T",
        "static x = 1",
        "try { ... } catch ($E) {}",
        "catch ($E) { ... }",
        "a(); ... b()",
        "function $F(...) { ... }",
        "class $C { ... }",
        "<a ... href={$X}>...</a>",
    ];
    let lowered = patterns.map(|pattern| lowered_pattern(Tsx, pattern)).join("\n");
    assert_snapshot!(lowered.replace("Uphold", ""), @r#"
    (Call (Name "fetch") (Name "Variable__") (Record _ (Pair (String "Ellipsis_") (Name "Ellipsis_")) (Pair (String "signal") (Name "Variable__"))))
    (Record _ (Pair (String "Ellipsis_") (Name "Ellipsis_")) (Pair (String "a") (Number "1")))
    (Await (Call (Name "f") (Name "Ellipsis_")))
    (Call CONSTRUCTS (Name "X") (Name "Ellipsis_"))
    (Throw (Call CONSTRUCTS (Name "Variable_E") (Name "Ellipsis_")))
    (Return (Call (Name "error") (Name "Ellipsis_")))
    (Assign (Name "tenant") (Name "Variable__"))
    (Let CONSTANT [] (Name "Variable_X" BINDS) _ (Call (Name "f")))
    (Decorator (Call (Name "Get") (Name "Ellipsis_")))
    (Param [] (Name "Variable__" BINDS) (Type "AdminToken" (Name "AdminToken")) _)
    (Param FIELD [] (Name "x" BINDS) (Type "T" (Name "T")) _)
    (Let PUBLIC STATIC [] (Name "x" BINDS) _ (Number "1"))
    (Try (Block (Name "Ellipsis_")) [(Catch [] (Name "Variable_E" BINDS) (Block))] _ _)
    (Catch [] (Name "Variable_E" BINDS) (Block (Name "Ellipsis_")))
    (Call (Name "a"))
    (Name "Ellipsis_")
    (Call (Name "b"))
    (Function "Variable_F" [] [(Param [] (Name "Ellipsis_" BINDS) _ _)] _ (Block (Name "Ellipsis_")))
    (Class "Variable_C" [] [] (Block (Let PUBLIC [] (Name "Ellipsis_" BINDS) _ _)))
    (Record (Name "a") (Pair (String "Ellipsis_") (Bool "true")) (Pair (String "href") (Name "Variable_X")) (Name "Ellipsis_"))
    "#);
    for nonsense in ["", "f(", "two words", "a) + (b", "a &&", "a::b()", "#[get(...)]", "f(... ]]"] {
        assert!(Pattern::parse(TypeScript, nonsense).is_none(), "{nonsense}");
        assert!(Pattern::parse(JavaScript, nonsense).is_none(), "{nonsense}");
    }
}

const REPOSITORY: Fixture = Fixture(&[
    ("tsconfig.base.json", r#"{"extends": "./tsconfig.base", "compilerOptions": {"paths": {"@/*": ["app/src/*"]}}}"#),
    ("app/tsconfig.json", "{ // shared\n \"extends\": \"../tsconfig.base.json\", }"),
    ("app/package.json", r##"{"imports": {"#db/*": {"node": "./src/db/*.js"}}}"##),
    ("app/src/db.ts", ""),
    ("app/src/db/index.ts", ""),
    ("app/src/db/pool.ts", ""),
    ("app/src/user.service.ts", ""),
    ("site/tsconfig.json", r#"{"references": [{"path": "./tsconfig.app.json"}]}"#),
    ("site/tsconfig.app.json", r#"{"compilerOptions": {"baseUrl": "src"}}"#),
    ("site/src/ui/button.tsx", ""),
    ("audit/package.json", r#"{"name": "@shop/audit", "exports": {"./log": {"import": "./dist/esm/logger.js"}}}"#),
    ("audit/src/index.ts", ""),
    ("audit/src/logger.ts", ""),
    ("test/react/package.json", r#"{"name": "react"}"#),
    ("test/react/index.js", ""),
]);

#[test]
fn modules_resolve_to_files() {
    for (from, module, expected) in [
        ("app/src/main.ts", "./db", Some("app/src/db.ts")),
        ("app/src/main.ts", "./db/pool.js", Some("app/src/db/pool.ts")),
        ("app/src/main.ts", "./user.service", Some("app/src/user.service.ts")),
        ("app/src/db/pool.ts", ".", Some("app/src/db/index.ts")),
        ("app/src/main.ts", "../../../db", None),
        ("app/src/main.ts", "@/db/pool", Some("app/src/db/pool.ts")),
        ("app/src/main.ts", "#db/pool", Some("app/src/db/pool.ts")),
        ("app/src/main.ts", "@shop/audit", Some("audit/src/index.ts")),
        ("app/src/main.ts", "@shop/audit/log", Some("audit/src/logger.ts")),
        ("app/src/main.ts", "react", None),
        ("app/src/main.ts", "db", None),
        ("site/src/main.ts", "ui/button", Some("site/src/ui/button.tsx")),
    ] {
        let target = TypeScript.resolve_module(from, module, &REPOSITORY);
        assert_eq!(target.as_ref().map(|target| target.files[0].as_str()), expected, "{module} in {from}");
    }
}

#[test]
fn modules_have_names() {
    assert_eq!(TypeScript.module_name("app/src/db/index.ts", &REPOSITORY), ["app", "src", "db"]);
    assert_eq!(TypeScript.module_parts("node:fs/promises"), ["fs", "promises"]);
    assert_eq!(TypeScript.module_parts("./gateway.js"), ["gateway"]);
    assert_eq!(TypeScript.module_parts("@shop/audit"), ["shop", "audit"]);
    assert_eq!(TypeScript.module_parts("chart.js"), ["chart.js"]);
}
