use insta::assert_snapshot;

use crate::Language::CSharp;
use crate::languages::testing::lowered;

#[test]
fn resource_blocks() {
    let code = "class A { void F() { using var s = Open(); lock (gate) { s.Write(); } } }\n";
    assert_snapshot!(lowered(CSharp, code), @r#"
    (Class "A" [] [] (Block (Function "F" [] [] (Type "void" _) (Block (With [(Let [] (Name "s" BINDS) _ (Call (Name "Open")))] (Block (With [(Name "gate")] (Block (Call (Member "Write" (Name "s")))))))))))
    "#);
}

#[test]
fn namespaces_and_extensions() {
    let code = "global using B; namespace N; static class E { public static int M(this A a) => a?.X ?? 0; }\n";
    assert_snapshot!(lowered(CSharp, code), @r#"
    (Import "B" PUBLIC WILDCARD _ _)
    (Import "N" WILDCARD INERT _ _)
    (Class "E" [] [] (Block (Function "M" PUBLIC STATIC EXTENSION [] [(Param [] (Name "a" BINDS) (Type "A" (Name "A")) _)] (Type "int" _) (Block (Return IMPLICIT (Or "??" (Member "X" (Name "a")) (Number "0")))))))
    "#);
}
