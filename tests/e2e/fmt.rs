//! `uphold fmt`

use crate::support::Project;

const UNTIDY: &str = "contract a{\nforbid   `f()`\n}";
const TIDY: &str = "contract a {\n  forbid `f()`\n}\n";

#[test]
fn check_lists_what_fmt_then_changes() {
    let project = Project::with(&[("a.contract", UNTIDY), ("sub/b.contract", TIDY), (".gitignore", "out\n")]);
    project.write("out/c.contract", UNTIDY);
    assert_eq!(project.uphold("fmt --check -C sub").expect(1).stdout, "would format a.contract\n");
    assert_eq!(project.uphold("fmt sub").expect(0).stdout, "");
    assert_eq!(project.read("a.contract"), UNTIDY);
    assert_eq!(project.uphold("fmt").expect(0).stdout, "formatted a.contract\n");
    assert_eq!([project.read("a.contract"), project.read("out/c.contract")], [TIDY, UNTIDY]);
    project.uphold("fmt --check").expect(0);
    project.uphold("fmt --check out/c.contract").expect(1);
}

#[test]
fn line_ends_and_the_byte_order_mark_stay() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let project = Project::plain();
    project.write("a.contract", saved(UNTIDY));
    project.uphold("fmt a.contract").expect(0);
    assert_eq!(project.read("a.contract"), saved(TIDY));
}

#[test]
fn a_file_with_a_mistake_is_left_alone_and_the_others_are_formatted() {
    let broken = "contract a {\nforbids `f()`\n}\n";
    let project = Project::with(&[("a.contract", broken), ("b.contract", UNTIDY), ("c.py", "")]);
    assert!(project.uphold("fmt").expect(2).stderr.contains("a.contract:2:1: "));
    assert_eq!([project.read("a.contract"), project.read("b.contract")], [broken, TIDY]);
    project.uphold("fmt c.py").expect_error(&["not a contract file"]);
    project.uphold("fmt d.contract").expect_error(&["no file or folder d.contract"]);
}

#[cfg(unix)]
#[test]
fn no_link_is_followed_out_of_the_repository() {
    let project = Project::guarded();
    project.write("../outside/a.contract", UNTIDY);
    std::os::unix::fs::symlink("../outside", project.path("folder")).unwrap();
    std::os::unix::fs::symlink("../outside/a.contract", project.path("file.contract")).unwrap();
    project.uphold("fmt").expect(0);
    project.uphold("fmt file.contract").expect_error(&["symbolic link"]);
    project.uphold("fmt folder/a.contract").expect_error(&["symbolic link"]);
    assert_eq!(project.read("../outside/a.contract"), UNTIDY);
}
