use insta::assert_snapshot;

use crate::Language::Kotlin;
use crate::languages::testing::lowered;

#[test]
fn resource_blocks() {
    let code = "fun f() { open().use { s -> s.write() } }\n";
    assert_snapshot!(lowered(Kotlin, code), @r#"
    (Import WILDCARD INERT _ _)
    (Function "f" PUBLIC [] [] _ (Block (With [(Let [] (Name "s" BINDS) _ (Call (Name "open")))] (Block (Call (Member "write" (Name "s")))))))
    "#);
}

#[test]
fn extensions_and_elvis() {
    let code = "package a.b\nfun A.m(x: B?) = x?.y ?: throw E()\n";
    assert_snapshot!(lowered(Kotlin, code), @r#"
    (Import "a.b" WILDCARD INERT _ _)
    (Function "m" PUBLIC EXTENSION [] [(Param [] (Name "this" BINDS) (Type "A" (Name "A")) _), (Param [] (Name "x" BINDS) (Type "B?" (Name "B")) _)] _ (Block (Return IMPLICIT (Or "??" (Member "y" (Name "x")) (Throw (Call (Name "E")))))))
    "#);
}
