use insta::assert_snapshot;

use crate::Language::Cpp;
use crate::languages::testing::lowered;

#[test]
fn named_guards() {
    let code = "void f() { std::lock_guard g(m); write(); }\n";
    assert_snapshot!(lowered(Cpp, code), @r##"
    (Function "f" PUBLIC [] [] (Type "void" _) (Block (With [(Let [] (Name "g" BINDS) (Type "std::lock_guard" (Member "lock_guard" PATH (Name "std"))) (Call CONSTRUCTS (Member "lock_guard" PATH (Name "std")) (Name "m")))] (Block (Call (Name "write"))))))
    "##);
}

#[test]
fn macros_and_conditions() {
    let code = "#define CHECK(x) if (!(x)) abort()\nvoid f() {\n#ifdef A\n  a();\n#endif\n}\n";
    assert_snapshot!(lowered(Cpp, code), @r##"
    (Function "CHECK" MACRO [] [(Param [] (Name "x" BINDS) _ _)] _ (Block (If (Not (Name "x")) (Block (Call (Name "abort"))) _)))
    (Function "f" PUBLIC [] [] (Type "void" _) (Block (Decorator (Call (Name "#if") (Call (Name "all") (String "A")))) (Call (Name "a"))))
    "##);
}
