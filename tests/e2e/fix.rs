//! `check --fix`

use std::fs;

use crate::support::{NO_EVAL, Project};

fn fixing(pattern: &str, fix: &str) -> Project {
    Project::with(&[("rules.contract", &format!("{NO_EVAL}contract tidy {{\n  forbid `{pattern}` fix `{fix}`\n}}\n"))])
}

#[test]
fn nested_matches_are_fixed_and_the_rest_is_reported() {
    let project = fixing("old($X)", "new($X)");
    project.write("a.py", "x = old(old(1)) + old(2)\neval(x)\n");
    let report = project.check("--fix").expect_block(&["no-eval a.py:2"]).json();
    assert_eq!(project.read("a.py"), "x = new(new(1)) + new(2)\neval(x)\n");
    assert_eq!(report["notes"][0], "fixed 3 findings in 1 file");
}

#[test]
fn a_match_that_cannot_be_rewritten_safely_is_left_and_reported() {
    let project = fixing("old($A)", "new($A, 1)");
    let code = "from lib import old as renamed, old, new, a, rows\nLIMIT = 3\nold(LIMIT)\nrenamed(a)\nmap(old, rows)\nold(*rows)\n";
    project.write("a.py", code);
    project.check("--fix").expect_block(&["tidy a.py:5", "tidy a.py:6"]);
    assert_eq!(project.read("a.py"), code.replace("old(LIMIT)\nrenamed(a)", "new(LIMIT, 1)\nnew(a, 1)"));
}

#[test]
fn each_alternative_binds_its_own_variables() {
    let project = fixing("first($A, $B)` or `second($B, $A)", "both($A, $B, 0)");
    project.write("a.py", "first(a, b)\nsecond(b, a)\n");
    project.check("--fix").expect_pass();
    assert_eq!(project.read("a.py"), "both(a, b, 0)\nboth(a, b, 0)\n");
}

#[test]
fn a_file_stays_saved_as_it_was() {
    let project = fixing("old($X)", "new($X)");
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes));
    project.write("a.py", "\u{feff}# café\r\nx = old(1)");
    project.write("b.py", utf16("\u{feff}# café\r\nx = old(1)"));
    project.check("--fix").expect_pass();
    assert_eq!(project.read("a.py"), "\u{feff}# café\r\nx = new(1)");
    assert_eq!(fs::read(project.path("b.py")).unwrap(), utf16("\u{feff}# café\r\nx = new(1)"));
}

#[test]
fn a_file_that_does_not_decode_exactly_is_checked_but_never_rewritten() {
    let project = fixing("old($X)", "new($X, '€')");
    project.write("a.py", b"# caf\xe9\nold(1)\n");
    project.write("b.py", "old(2)\n");
    project.check("--fix").expect_error(&["a.py: it is not valid UTF-8", "save it as UTF-8", "fixed 1 other file"]);
    assert_eq!(fs::read(project.path("a.py")).unwrap(), b"# caf\xe9\nold(1)\n");
    assert_eq!(project.read("b.py"), "new(2, '€')\n");
    project.check("").expect_block(&["tidy a.py:2"]);
}

#[cfg(unix)]
#[test]
fn a_script_stays_executable() {
    use std::os::unix::fs::PermissionsExt;
    let project = fixing("old($X)", "new($X)");
    project.write_script("a.py", "old(1)");
    project.check("--fix").expect_pass();
    assert_eq!(fs::metadata(project.path("a.py")).unwrap().permissions().mode() & 0o777, 0o755);
    assert_eq!(project.git("status --short"), "?? a.py\n");
}

#[test]
fn a_fix_that_never_settles_changes_nothing() {
    let project = fixing("old($X)", "old([$X])");
    project.write("a.py", "old(1)\n");
    project.check("--fix").expect_error(&["`tidy` never settles"]);
    assert_eq!(project.read("a.py"), "old(1)\n");
}

#[test]
fn a_file_that_cannot_be_written_is_named_and_the_others_are_fixed() {
    let project = fixing("old($X)", "new($X)");
    project.write("a.py", "old(1)\n");
    project.write("b.py", "old(2)\n");
    let mut permissions = fs::metadata(project.path("a.py")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.path("a.py"), permissions).unwrap();
    project.check("--fix").expect_error(&["a.py: it is read-only", "fixed 1 other file"]);
    assert_eq!([project.read("a.py"), project.read("b.py")], ["old(1)\n", "new(2)\n"]);
}
