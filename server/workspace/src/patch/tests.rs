use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn apply(patch: &[u8], baseline: &Snapshot) -> Result<Patched, PatchError> {
    super::apply(patch, baseline, gix::hash::Kind::Sha1)
}

fn snapshot(files: &[(&str, &str)]) -> Snapshot {
    let mut snapshot = Snapshot::empty();
    for (path, content) in files {
        snapshot.set_content((*path).into(), content.as_bytes().into());
    }
    snapshot
}

#[track_caller]
fn check(before: &[(&str, &str)], patch: &str, after: &[(&str, &str)]) {
    let patched = apply(patch.as_bytes(), &snapshot(before)).unwrap().snapshot;
    let text = |path| String::from_utf8(patched.read(path).unwrap().to_vec()).unwrap();
    let found: Vec<_> = patched.files().map(|(path, _)| (path.as_str(), text(path))).collect();
    assert_eq!(found, after.iter().map(|(path, text)| (*path, text.to_string())).collect::<Vec<_>>());
}

fn error(before: &[(&str, &str)], patch: &str) -> String {
    apply(patch.as_bytes(), &snapshot(before)).err().unwrap().problem
}

#[test]
fn plain_diffs_name_their_file_in_many_ways() {
    for names in [
        "--- a/s/x\n+++ b/s/x",
        "--- s/x\n+++ s/x",
        "--- ./s/x\n+++ ./s/x",
        "--- s/x.orig\t2024-01-01 10:00:00\n+++ s/x\t2024-01-01 10:00:01",
        "--- s/x\n+++ /tmp/edited",
        "Index: x\n====\n--- old/s/x\n+++ new/s/x",
        "diff --git s/x s/x\n--- s/x\n+++ s/x",
        "diff --git i/s/x w/s/x\n--- i/s/x\n+++ w/s/x",
    ] {
        check(&[("s/x", "1\n")], &format!("{names}\n@@ -1 +1 @@\n-1\n+2\n"), &[("s/x", "2\n")]);
    }
}

#[test]
fn plain_diffs_create_and_delete() {
    let null = "--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+new\n--- a/o\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n";
    check(&[("o", "old\n")], null, &[("n", "new\n")]);
    let epoch = "--- l/n\t1970-01-01 00:00:00\n+++ r/n\t2024-01-01 00:00:00\n@@ -0,0 +1 @@\n+new\n\
                 --- l/o\t2024-01-01 00:00:00\n+++ r/o\t1970-01-01 00:00:00\n@@ -1 +0,0 @@\n-old\n";
    check(&[("o", "old\n")], epoch, &[("n", "new\n")]);
}

#[test]
fn hunks_apply_at_an_offset_and_without_context() {
    let patch = "--- x\n+++ x\n@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n@@ -4,0 +5 @@\n+d\n";
    check(&[("x", "0\n0\na\n\nb\nc\ne\n")], patch, &[("x", "0\n0\na\n\nB\nc\nd\ne\n")]);
}

#[test]
fn the_last_line_end_comes_and_goes() {
    let note = "\\ No newline at end of file\n";
    check(&[("x", "a")], &format!("--- x\n+++ x\n@@ -1 +1 @@\n-a\n{note}+a\n"), &[("x", "a\n")]);
    check(&[("x", "a\n")], &format!("--- x\n+++ x\n@@ -1 +1 @@\n-a\n+b\n{note}"), &[("x", "b")]);
    check(&[("x", "a\nc\n")], "--- x\n+++ x\n@@ -1 +1 @@\n-a\n+b", &[("x", "b\nc\n")]);
}

#[test]
fn the_file_keeps_its_line_ends_however_the_patch_was_saved() {
    let patch = "--- x\n+++ x\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n";
    let line_ends = ["\n", "\r\n", "\r"].map(|end| patch.replace('\n', end));
    for patch in line_ends.into_iter().chain([format!("\u{feff}{patch}"), format!("{patch}  \n")]) {
        check(&[("x", "a\nb\n")], &patch, &[("x", "a\nc\n")]);
        check(&[("x", "a\r\nb\r\n")], &patch, &[("x", "a\r\nc\r\n")]);
    }
    let utf16: Vec<u8> = format!("\u{feff}{patch}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(*apply(&utf16, &snapshot(&[("x", "a\nb\n")])).unwrap().snapshot.read("x").unwrap(), *b"a\nc\n");
}

#[test]
fn renames_in_one_commit_may_swap_and_those_of_a_series_follow_each_other() {
    let rename = |from, to| format!("diff --git a/{from} b/{to}\nrename from {from}\nrename to {to}\n");
    check(&[("p", "1"), ("q", "2")], &(rename("p", "q") + &rename("q", "p")), &[("p", "2"), ("q", "1")]);
    check(&[("p", "1")], &format!("From 1\n{}-- \n\nFrom 2\n{}", rename("p", "q"), rename("q", "r")), &[("r", "1")]);
}

#[test]
fn code_that_a_patch_calls_binary_cannot_be_read() {
    let notice =
        |path| format!("diff --git a/{path} b/{path}\nindex 1..2 100644\nBinary files a/{path} and b/{path} differ\n");
    let before = snapshot(&[("a.png", "1"), ("a.py", "2")]);
    let after = apply((notice("a.png") + &notice("a.py")).as_bytes(), &before).unwrap().snapshot;
    assert_eq!(before.differences(&after), ["a.png", "a.py"]);
    assert!(Text::decode(&after.read("a.png").unwrap()).is_none());
    assert!(after.read("a.py").unwrap_err().to_string().contains("--text"));
}

#[test]
fn a_patch_that_ends_in_a_header_is_cut_off_unless_the_header_says_all() {
    let header = "diff --git a/x b/x\n";
    for rest in ["", "index 1234567..89abcde 100644\n", "index 1234567..89abcde\n--- a/x\n"] {
        assert!(error(&[("x", "1\n")], &format!("{header}{rest}")).contains("cut off"), "{rest}");
    }
    check(&[], &format!("{header}new file mode 100644\nindex 0000000..e69de29\n"), &[("x", "")]);
    check(&[("x", "")], &format!("{header}deleted file mode 100644\nindex e69de29..0000000\n"), &[]);
    check(&[("x", "1\n")], &format!("{header}old mode 100644\nnew mode 100755\n"), &[("x", "1\n")]);
}

#[test]
fn colours_are_named() {
    assert!(error(&[], "\x1b[1mdiff --git a/x b/x\x1b[m\n").contains("colour"));
}

#[test]
fn mistakes_are_named() {
    let files = [("x", "a\nb\n")];
    for (patch, problem) in [
        ("hello\n", "the patch holds no unified diff"),
        (
            "--- x\n+++ x\n@@ -2 +2 @@\n-z\n+y\n",
            "hunk 1 of x (line 3 of the patch) does not apply: line 2 is `b`, not `z`",
        ),
        (
            "--- x\n+++ x\n@@ -1,2 +1,2 @@\n a\n",
            "line 3 of the patch: this hunk is cut off, or its header miscounts its lines",
        ),
        (
            "--- x\n+++ x\n@@ -1 +1 @@\n-a\n+y\n+z\n",
            "line 6 of the patch: the hunk above has more lines than its header says",
        ),
        ("--- y\n+++ y\n@@ -1 +1 @@\n-a\n+y\n", "the patch changes y, which is not in the baseline"),
        ("--- /dev/null\n+++ x\n@@ -0,0 +1 @@\n+y\n", "the patch creates x, which already exists"),
        ("--- x\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "the patch deletes x, but not all of its lines"),
        ("--- /dev/null\n+++ b/../y\n@@ -0,0 +1 @@\n+y\n", "the patch names ../y, which is outside the work tree"),
    ] {
        assert_eq!(error(&files, patch), problem);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_diff_turns_one_text_into_the_other(old in "([ab+-]{0,2}\r?\n){0,20}a?", new in "([ab+-]{0,2}\r?\n){0,20}b?", context in 0..4usize) {
        let diff = similar::TextDiff::from_lines(&old, &new);
        let patch = diff.unified_diff().context_radius(context).header("a/x", "b/x").to_string();
        check(&[("x", &old)], &patch, &[("x", &new)]);
    }

    #[test]
    fn jumbled_patches_apply_or_are_refused_with_a_remedy(lines in prop::collection::vec(prop::sample::select(vec![
        "diff --git a/x b/x", "diff --git \"a/\\3", "--- a/x\n+++ b/x", "--- /dev/null", "+++ /dev/null", "@@ -1 +1 @@",
        "@@ -0,0 +1 @@", "@@ -9,0 +4294967295,0 @@", "@@ -2,1 +1,0 @@", " a", "-a", "-b", "+c", "", "\\", "rename from x",
        "rename to y", "new file mode 120000", "Binary files ", "Binary files a and b differ", "From x",
    ]), 0..12)) {
        match apply(lines.join("\n").as_bytes(), &snapshot(&[("x", "a\nb")])) {
            Ok(Patched { snapshot, .. }) => prop_assert!(snapshot.files().all(|(path, _)| snapshot.read(path).is_ok())),
            Err(error) => prop_assert!(error.to_string().contains("\nhelp: ")),
        }
    }
}
