use uphold_contract::{Settings, Severity, amendments, enforced, enforced_settings, parse, settings_amendments};

use crate::contract;

fn same_pattern(a: &str, b: &str) -> bool {
    a.replace(' ', "") == b.replace(' ', "")
}

/// `;` stands for a line break.
fn amended(old: &str, new: &str) -> Vec<String> {
    let (old, new) = (contract(&old.replace(';', "\n")), contract(&new.replace(';', "\n")));
    assert_eq!(new.invalid_lines, []);
    amendments(&old, &new, &same_pattern).into_iter().map(|amendment| amendment.description).collect()
}

fn settings(lines: &str) -> Settings {
    parse("a.contract", &format!("settings {{\n{}\n}}", lines.replace(';', "\n"))).settings
}

fn amended_settings(old: &str, new: &str) -> Vec<String> {
    let found = settings_amendments(&[("a", &settings(old))], &[("b", &settings(new))], &same_pattern);
    found.into_iter().map(|amendment| amendment.description).collect()
}

#[test]
fn tightening_and_layout_are_harmless() {
    for (old, new) in [
        ("severity info; why \"a\"; freeze", "why \"b\"; freeze; forbid `x`"),
        ("in \"a\"; on f", "in \"b\", \"./a/\"; on g; on f, class C"),
        ("except \"a\", \"b\"; except on f", "except \"b\""),
        ("limit 9 lines; limit 2 files", "limit 2 files; limit 8 lines"),
        ("forbid `f(a,b)` or `g()`", "forbid `g()`; forbid `f(a, b)`"),
        ("allow `a` only if `p` or `q`; allow `b` only if `p` or `q`", "allow `b` or `a` only if `q` or `p`"),
        ("forbid flow `a` or `b` to `k`", "forbid flow `a` to `k`; forbid flow `b` to `k`"),
        ("on marked `a` or `b`; fails `x` or `y`", "on marked `b`; on marked `a`; fails `y`; fails `x`"),
        ("trace \"a\" within 500ms at p95", "trace \"a\" within 0.50 s at p95.0; trace \"a\" forbids \"b\""),
        ("change only \"a\", \"b\"", "change only \"b\", \"a\""),
        ("forbid `f($X)` fix `g($X,1)`", "forbid `f($X)` fix `g($X, 1)`"),
    ] {
        assert_eq!(amended(old, new), [""; 0], "{old} -> {new}");
    }
}

#[test]
fn every_other_difference_is_an_amendment() {
    for (old, new, description) in [
        ("freeze", "freeze; severity info", "the severity was lowered from error to info"),
        ("", "in \"a\"", "`in \"a\"` was added, which narrows the scope"),
        ("", "on class C", "`on class C` was added, which narrows the scope"),
        ("in \"a\"", "", "`in \"a\"` was removed"),
        ("on f", "on class f", "`on f` was removed"),
        ("on marked `a` or `b`", "on marked `a`", "`` on marked `b` `` was removed"),
        ("", "except \"a\"", "`except \"a\"` was added"),
        ("except on f", "except on f, g", "`except on g` was added"),
        ("", "fails `a`", "`` fails `a` `` was added"),
        ("fails `a`", "", "`` fails `a` `` was removed"),
        ("freeze; limit 1 file", "limit 1 file", "the clause `freeze` was removed"),
        ("freeze", "freeze strict", "the clause `freeze` was changed to `freeze strict`"),
        ("limit 1 file", "limit 2 files", "the clause `limit 1 file` was changed to `limit 2 files`"),
        ("limit 9 lines", "limit 2 files", "the clause `limit 9 lines` was removed"),
        ("forbid `a` or `b`", "forbid `a`", "the clause `` forbid `a` or `b` `` was changed to `` forbid `a` ``"),
    ] {
        assert_eq!(amended(old, new), [description]);
    }
}

#[test]
fn any_edit_to_a_clause_is_an_amendment() {
    for (old, new) in [
        ("forbid `a`", "forbid `a` or `b`"),
        ("forbid `a`", "forbid `a` fix `b`"),
        (r#"trace "a" at most 2 "b""#, r#"trace "a" at most 3 "b""#),
        (r#"trace "a" within 2 ms at p95"#, r#"trace "a" within 2 s at p95"#),
        (r#"trace "a" within 2 ms at p95"#, r#"trace "a" within 2 ms at p50"#),
        (r#"trace "a*" forbids "b""#, r#"trace "a" forbids "b""#),
        (r#"trace "a" requires "b" before "c""#, r#"trace "a" requires "b""#),
        ("forbid `a` fix `b`", "forbid `a` fix `c`"),
        ("forbid `a` unless `b`", "forbid `a` inside `b`"),
        ("forbid flow `a` to `b`", "forbid flow `a` to `b` unless through `c`"),
        ("forbid import \"a\"", "forbid direct import \"a\""),
        ("forbid import \"a\"", "forbid import \"./a\""),
        ("require `a` checked", "require `a`"),
        ("require `a`", "require `a` when `b`"),
        ("require `a` or `b`", "require `a`; require `b`"),
        ("allow `a` only if `b`", "allow `a` only if not `b`"),
        ("allow `a` only in \"b\"", "allow `a` only in \"b\", \"c\""),
        ("verify \"test\"", "verify \"true\""),
    ] {
        assert_eq!(amended(old, new).len(), 1, "{old} -> {new}");
    }
    assert_eq!(amended("require `a`; require `b`", "require `a` or `b`").len(), 2);
}

#[test]
fn a_move_must_keep_the_meaning_of_relative_globs() {
    let at = |path, folder| {
        let text = format!("contract c {{\nin \"{folder}/api\"\nforbid import \"{folder}/db/**\"\n}}");
        parse(path, &text).contracts.remove(0)
    };
    assert_eq!(amendments(&at("pay/a.contract", "."), &at("a.contract", "pay"), &same_pattern), []);
    assert_eq!(amendments(&at("pay/a.contract", "."), &at("web/a.contract", "."), &same_pattern).len(), 2);
}

#[test]
fn repairing_an_invalid_line_is_harmless() {
    for (old, new) in [
        ("exept \"a/b\", \"c\"", "except \"a/b\"; except \"c\""),
        ("except 'gen/**'", "except \"gen/**\""),
        ("except \"gen  # made", "except \"gen\""),
        ("except \"a\\b\"", "except \"a/b\""),
        ("except health", "except on health"),
        ("in src/** lib", "in \"src/**\", \"lib\""),
        ("In \"a\"", "in \"a\", \"b\""),
        ("on Pay::charge()", "on Pay.charge"),
        ("on markd `@route(...)`", "on marked `@route(...)`"),
        ("fails \"abort(1, 2)\"", "fails `abort(1, 2)`"),
        ("severity warn", "severity warning"),
        ("forbidd `x`", "forbid `x`"),
    ] {
        assert_eq!(amended(old, new), [""; 0], "{old} -> {new}");
    }
}

#[test]
fn an_invalid_line_is_no_free_pass() {
    for (old, new) in [
        ("forbidd `x`", "except \"x\""),
        ("inn \"a\"", "except \"a\""),
        ("inn \"a\", \"b\"", "in \"a\""),
        ("exept \"src/gen\"", "except \"src\""),
        ("exept \"src/gen\"", "except \"src\", \"gen\""),
        ("exept \"a\"", "except \"a\", \"b\""),
        ("exept \"a\"", "except \"a\"; except on a"),
        ("fails \"return error()\"", "fails `return` or `error()`"),
        ("severity eror", "severity info"),
    ] {
        assert_ne!(amended(old, new), [""; 0], "{old} -> {new}");
    }
}

#[test]
fn the_baseline_is_enforced_with_the_new_clauses() {
    let old = contract("severity warning\nforbid `a`\nlimit 9 lines\nfreeze");
    let new = contract("except \"x\"\nrequire `r`\nforbid `a` unless `b`\nlimit 5 lines");
    let result = enforced(&old, &new, &same_pattern);
    let clauses: Vec<_> = result.contract.clauses.iter().map(|clause| clause.to_string()).collect();
    assert_eq!(clauses, ["forbid `a`", "limit 9 lines", "freeze", "require `r`", "limit 5 lines"]);
    assert_eq!(
        (result.added, result.contract.severity, result.contract.scope),
        (vec![3, 4], Severity::Error, old.scope)
    );
}

#[test]
fn settings_may_only_get_stricter() {
    for (old, new) in [
        ("", "check scope-creep info; check test-removed error"),
        ("check test-removed off; ignore \"a\", \"b\"", "ignore \"b\""),
        ("check test-removed error", "check test-removed off; check test-removed error"),
        ("check test-remved off; ignor \"a\"", "check test-removed off; ignore \"a\""),
    ] {
        assert_eq!(amended_settings(old, new), [""; 0], "{old} -> {new}");
    }
    for (old, new, description) in [
        ("", "check scope-creep off", "the check `scope-creep` was switched off"),
        ("check test-remved off", "check test-weakened off", "the check `test-weakened` was switched off"),
        ("check stubbed-out error", "", "the check `stubbed-out` was lowered from error to warning"),
        ("", "ignore \"a\"", "`ignore \"a\"` was added"),
        ("", "tests \"a\"", "`tests \"a\"` was added"),
        ("tests \"a\"", "", "`tests \"a\"` was removed"),
        ("", "fails `a`", "`` fails `a` `` was added"),
    ] {
        assert_eq!(amended_settings(old, new), [description]);
    }
}

#[test]
fn an_amendment_of_settings_names_its_file() {
    let (kept, added) = (settings("ignore \"a\""), settings("ignore \"b\""));
    let found = settings_amendments(&[("x", &kept)], &[("y", &kept), ("z", &added)], &same_pattern);
    let places: Vec<_> = found.into_iter().map(|amendment| (amendment.path, amendment.span)).collect();
    assert_eq!(places, [(Some("z".into()), Some(added.ignore[0].span.clone()))]);
}

#[test]
fn the_baselines_settings_are_enforced_with_the_raised_checks() {
    let old = settings("check code-copied off");
    let new = settings("check test-removed off; check stubbed-out error; ignore \"a\"");
    let result = enforced_settings(&[("a", &old)], &[("a", &new)]);
    let severities = ["code-copied", "test-removed", "stubbed-out"].map(|check| result.severity_of(check));
    assert_eq!(severities, [Severity::Warning, Severity::Warning, Severity::Error].map(Some));
    assert_eq!(result.ignore, []);
}

#[test]
fn what_is_untouched_is_not_compared_with_everything_else() {
    let lines = |keyword: &str| (0..500).map(|each| format!("{keyword} `f{each}()`\n")).collect::<String>();
    let common = lines("fails") + &lines("forbid");
    let (old, new) = (contract(&format!("{common}forbid `a()`")), contract(&format!("{common}forbid `b()`")));
    let comparisons = std::cell::Cell::new(0);
    let counting = |a: &str, b: &str| {
        comparisons.set(comparisons.get() + 1);
        same_pattern(a, b)
    };
    assert_eq!(amendments(&old, &new, &counting).len(), 1);
    assert!(comparisons.get() < 5000, "{comparisons:?}");
}
