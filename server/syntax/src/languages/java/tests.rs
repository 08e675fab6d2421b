use insta::assert_snapshot;

use crate::Language::Java;
use crate::languages::testing::{Fixture, lowered, lowered_pattern};
use crate::pattern::Pattern;

#[test]
fn imports() {
    let code = "package a.b; import c.d.E; import static c.d.E.m; import c.f.*;";
    assert_snapshot!(lowered(Java, code), @r#"
    (Import "a.b" WILDCARD INERT _ _)
    (Import "c.d" (Name "E" BINDS) (Name "E"))
    (Import "c.d.E" (Name "m" BINDS) (Name "m"))
    (Import "c.f" WILDCARD _ _)
    "#);
}

#[test]
fn declarations() {
    let code = r#"
@Path(value = "/a") public class A extends B<T> implements C { static final int X = 1L, y[]; A() { super(); } }
@Get(path = "/", n = {1}) public synchronized Optional<T> f(@Valid Owner owner, String... rest) { var x = 1; }
interface I { int N = 1; void f(); private void g() {} }
record R(int a) { R { f(); } }
enum E { A, B(1) { void f() {} }; static { f(); } }
"#;
    assert_snapshot!(lowered(Java, code), @r#"
    (Import "." WILDCARD INERT _ _)
    (Class "A" PUBLIC [(Decorator (Call (Name "Path") (String "/a")))] [(Type "B<T>" (Name "B")), (Type "C" (Name "C"))] (Block (Let STATIC CONSTANT [] (Name "X" BINDS) (Type "int" _) (Number "1")) (Let STATIC CONSTANT [] (Name "y" BINDS) (Type "int[]" _) _) (Function "A" CONSTRUCTS [] [] _ (Block (Call (Name "super"))))))
    (Function "f" PUBLIC [(Decorator (Call (Name "Get") (Pair (String "path") (String "/")) (Pair (String "n") (List (Number "1")))))] [(Param [(Decorator (Name "Valid"))] (Name "owner" BINDS) (Type "Owner" (Name "Owner")) _), (Param REST [] (Name "rest" BINDS) (Type "String..." _) _)] (Type "Optional<T>" (Name "T")) (Block (With [(Name "this")] (Block (Let [] (Name "x" BINDS) _ (Number "1"))))))
    (Class "I" INTERFACE [] [] (Block (Let PUBLIC STATIC CONSTANT [] (Name "N" BINDS) (Type "int" _) (Number "1")) (Function "f" PUBLIC [] [] (Type "void" _) _) (Function "g" [] [] (Type "void" _) (Block))))
    (Class "R" [] [] (Block (Let PUBLIC CONSTANT [] (Name "a" BINDS) (Type "int" _) _) (Function "R" CONSTRUCTS [] [] _ (Block (Call (Name "f"))))))
    (Class "E" [] [] (Block (Let PUBLIC STATIC CONSTANT [] (Name "A" BINDS) _ _) (Let PUBLIC STATIC CONSTANT [] (Name "B" BINDS) _ (Call CONSTRUCTS (Name "E") (Number "1") (Class [] [(Type "E" (Name "E"))] (Block (Function "f" [] [] (Type "void" _) (Block)))))) (Block STATIC (Call (Name "f")))))
    "#);
}

#[test]
fn statements() {
    let code = r#"
if (a != null) return; else if (b) throw new X(1);
outer: for (int i = 0; i < n; i++) continue outer;
for (T t : ts) { break; }
do { f(); } while (a);
try (var r = open(); s) { f(); } catch (A | B e) {} finally { g(); }
synchronized (lock) { assert a : "m"; }
switch (a) { case 1: case 2: f(); break; default: g(); }
x = switch (a) { case T t when t.ok -> 1; case P(int b) -> { yield b; } default -> 3; };
"#;
    assert_snapshot!(lowered(Java, code), @r#"
    (Import "." WILDCARD INERT _ _)
    (If (Not (Binary "==" (Name "a") (Null))) (Block (Return _)) (If (Name "b") (Block (Throw (Call CONSTRUCTS (Name "X") (Number "1")))) _))
    (Block (Let [] (Name "i" BINDS) (Type "int" _) (Number "0")) (Loop "outer" _ _ (Binary "<" (Name "i") (Name "n")) (Block (Continue "outer")) (Assign "+" (Name "i") (Number "1")) _))
    (Loop (Name "t" BINDS) (Name "ts") _ (Block (Break _)) _ _)
    (Loop BODY_FIRST _ _ (Name "a") (Block (Call (Name "f"))) _ _)
    (Try (Block (With [(Let [] (Name "r" BINDS) _ (Call (Name "open"))), (Name "s")] (Block (Call (Name "f"))))) [(Catch [(Type "A" (Name "A")), (Type "B" (Name "B"))] (Name "e" BINDS) (Block))] _ (Block (Call (Name "g"))))
    (With [(Name "lock")] (Block (Assert (Name "a") (String "m"))))
    (Switch BREAKABLE (Name "a") (Case FALLS_THROUGH [(Number "1")] _ (Block)) (Case FALLS_THROUGH [(Number "2")] _ (Block (Call (Name "f")) (Break _))) (Case [] _ (Block (Call (Name "g")))))
    (Assign (Name "x") (Switch "yield" EXHAUSTIVE BREAKABLE (Name "a") (Case [(Call (Name "T") (Name "t" BINDS))] (Member "ok" (Name "t")) (Block (Tail IMPLICIT (Number "1")))) (Case [(Call (Name "P") (Name "b" BINDS))] _ (Block (Break "yield" (Name "b")))) (Case [] _ (Block (Tail IMPLICIT (Number "3"))))))
    "#);
}

#[test]
fn expressions() {
    let code = r#"
a.<T>f((T) (b), A.class, A::new, x -> x, new int[] {1}, 'c', a ? b[0] : -1);
f(a instanceof T, a instanceof T t, new p.T<>() { void g() {} }, o.new I());
f("""
    a\t
      b
    """);
"#;
    assert_snapshot!(lowered(Java, code), @r#"
    (Import "." WILDCARD INERT _ _)
    (Call (Member "f" (Name "a")) (Name "b") (Member "class" (Name "A")) (Member "new" PATH (Name "A")) (Function [] [(Param [] (Name "x" BINDS) _ _)] _ (Block (Return IMPLICIT (Name "x")))) (List (Number "1")) (String "c") (If (Name "a") (Index (Name "b") (Number "0")) (Unary "-" (Number "1"))))
    (Call (Name "f") (Binary "instanceof" (Name "a") (Name "T")) (Fits (Call (Name "T") (Name "t" BINDS)) (Name "a")) (Call CONSTRUCTS (Member "T" (Name "p")) (Class [] [(Type "p.T<>" (Member "T" (Name "p")))] (Block (Function "g" [] [] (Type "void" _) (Block))))) (Call CONSTRUCTS (Member "I" (Name "o"))))
    (Call (Name "f") (String "a\t\n  b\n"))
    "#);
}

#[test]
fn patterns() {
    let patterns = [
        "$_.setQueryTimeout(...)",
        "@PreAuthorize(...)",
        "@Transactional",
        "@Get(..., path = $_)",
        "@Valid Owner owner",
        "throw new X(...)",
        "new X(...);",
        "monitor",
        "synchronized ($X) { ... }",
    ];
    assert_snapshot!(patterns.map(|pattern| lowered_pattern(Java, pattern)).join("\n"), @r#"
    (Call (Member "setQueryTimeout" (Name "UpholdVariable__")) (Name "UpholdEllipsis_"))
    (Decorator (Call (Name "PreAuthorize") (Name "UpholdEllipsis_")))
    (Decorator (Name "Transactional"))
    (Decorator (Call (Name "Get") (Pair (String "UpholdEllipsis_") (Number "0")) (Pair (String "path") (Name "UpholdVariable__"))))
    (Let [(Decorator (Name "Valid"))] (Name "owner" BINDS) (Type "Owner" (Name "Owner")) _)
    (Throw (Call CONSTRUCTS (Name "X") (Name "UpholdEllipsis_")))
    (Call CONSTRUCTS (Name "X") (Name "UpholdEllipsis_"))
    (Name "monitor")
    (With [(Name "UpholdVariable_X")] (Block (Name "UpholdEllipsis_")))
    "#);
    assert!(Pattern::parse(Java, "f(... ]]").is_none());
}

#[test]
fn classes_are_found_near_their_importer() {
    let files = Fixture(&[
        ("one/src/main/java/a/b/C.java", ""),
        ("two/src/main/java/a/b/C.java", ""),
        ("flat/D.java", ""),
        ("flat/List.java", ""),
    ]);
    let resolve = |from, module| {
        Java.resolve_module(from, module, &files).map(|target| format!("{} {}", target.files[0], target.item.join(".")))
    };
    let test = "two/src/test/java/a/T.java";
    assert_eq!(resolve(test, "a.b.C.Inner").unwrap(), "two/src/main/java/a/b/C.java C.Inner");
    assert_eq!(resolve(test, "a.b"), None);
    assert_eq!(resolve("two/src/main/java/a/b/E.java", "outside.C"), None);
    assert_eq!(resolve("flat/E.java", "shop.D").unwrap(), "flat/D.java D");
    assert_eq!(resolve("flat/E.java", ".D").unwrap(), "flat/D.java D");
    assert_eq!(resolve("flat/E.java", "java.util.List"), None);
    assert_eq!(Java.module_name("one/src/main/java/a/b/C.java", &files), ["a", "b"]);
}

#[test]
fn an_annotation_may_stand_before_the_dots() {
    let code = "class A { void f(@Nullable Object @Nullable ... rest) { g(rest); } }";
    let file = crate::SourceFile::parse(crate::Language::Java, crate::Text::new(code).into(), None).unwrap();
    assert_eq!(file.errors(), []);
}
