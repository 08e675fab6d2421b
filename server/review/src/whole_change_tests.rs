//! Tests of the registry, and of what holds for every check.

use uphold_contract::REVIEW_CHECKS;
use uphold_engine::report::FixKind;
use uphold_engine::{Finding, Options, RepoPath, Severity, Snapshot, Text};

use crate::{CHECKS, Example, engine, manual_page};

type Files<'a> = [(&'a str, &'a str)];

fn snapshot(files: &Files<'_>) -> Snapshot {
    let mut snapshot = Snapshot::empty();
    for (path, text) in files {
        snapshot.set_content((*path).into(), text.as_bytes().into());
    }
    snapshot
}

fn review_of(paths: &[RepoPath], before: &Files<'_>, after: &Files<'_>) -> Vec<Finding> {
    let change = engine().change(Some(&snapshot(before)), &snapshot(&[before, after].concat()));
    change.check(&Options { paths, ..Options::default() }).unwrap().findings
}

fn review(before: &Files<'_>, after: &Files<'_>) -> Vec<Finding> {
    review_of(&[], before, after)
}

fn kinds(findings: &[Finding]) -> Vec<(&str, Severity)> {
    findings.iter().map(|finding| (finding.kind, finding.severity)).collect()
}

#[test]
fn every_check_is_known_to_settings_and_documented() {
    for check in CHECKS {
        assert!(REVIEW_CHECKS.contains(&check.name), "{}", check.name);
        assert_eq!(CHECKS.iter().filter(|other| other.name == check.name).count(), 1);
        for text in [check.what, check.why, check.cannot_see] {
            assert!(text.len() > 20 && text.ends_with(['.', '"']), "{}: {text:?}", check.name);
        }
    }
}

#[test]
fn every_example_fires_its_check() {
    for check in CHECKS {
        let findings = review(check.example.before, check.example.after);
        let kind = if check.name == "code-unread" { Finding::UNKNOWN } else { "review" };
        assert!(
            findings.iter().any(|each| each.rule == check.name && each.kind == kind),
            "{}: {findings:?}",
            check.name
        );
    }
}

#[test]
fn neither_side_of_an_example_is_reported_against_itself() {
    for check in CHECKS {
        let Example { before, after } = check.example;
        for state in [before.to_vec(), [before, after].concat()] {
            // A blank line makes each file a changed one, so that the checks really look at it.
            let texts: Vec<_> = state.iter().map(|(path, text)| (*path, format!("{text}\n"))).collect();
            let touched: Vec<_> = texts.iter().map(|(path, text)| (*path, text.as_str())).collect();
            let findings = review(&state, &touched);
            assert!(findings.iter().all(|each| each.severity == Severity::Info), "{}: {findings:?}", check.name);
            assert_eq!(review(&state, &state), [], "{}", check.name);
        }
    }
}

#[test]
fn a_focus_on_one_file_gives_that_files_findings() {
    for check in CHECKS {
        let Example { before, after } = check.example;
        for (path, _) in before.iter().chain(after) {
            let mut expected = review(before, after);
            expected.retain(|finding| finding.location.path == *path);
            assert_eq!(review_of(&[(*path).into()], before, after), expected, "{}", check.name);
        }
    }
}

#[test]
fn the_manual_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/review-checks.md");
    if std::env::var_os("UPHOLD_UPDATE_DOCS").is_some() {
        std::fs::write(path, manual_page()).unwrap();
    }
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(page == manual_page(), "run `UPHOLD_UPDATE_DOCS=1 cargo test -p uphold-review`");
}

#[test]
fn restores_give_back_the_baseline() {
    let python = "def save(db, row):\n    db.check(row)\n    return db.put(row)\n";
    let go = "package a\n\nfunc Save(db DB) error {\n\tif err := db.Put(); err != nil {\n\t\treturn err\n\t}\n\tn, err := db.Sync()\n\tif err != nil {\n\t\treturn err\n\t}\n\treturn db.Done(n)\n}\n";
    let rust = "fn save(db: Db) -> Result<()> {\n    db.put()?;\n    db.sync()\n}\n";
    let script = "export const save = async (db) => {\n  await db.put(1);\n  return db.sync();\n};\n";
    let edits = [
        ("a.py", python, "    db.check(row)\n    return db.put(row)", "    pass"),
        ("a.py", python, "    return db.put(row)", "    # ... rest unchanged ..."),
        ("a.py", python, "    db.check", "    return None\n    db.check"),
        (
            "a.py",
            python,
            "    db.check(row)\n    return db.put(row)",
            "    try:\n        db.check(row)\n        return db.put(row)\n    except Exception:\n        pass",
        ),
        ("a.go", go, "if err := db.Put(); err != nil {\n\t\treturn err\n\t}", "_ = db.Put()"),
        ("a.go", go, "n, err := db.Sync()\n\tif err != nil {\n\t\treturn err\n\t}", "n, _ := db.Sync()"),
        ("a.go", go, "return err\n\t}\n\treturn", "return nil\n\t}\n\treturn"),
        ("a.rs", rust, "db.put()?;", "db.put().ok();"),
        ("a.rs", rust, "db.put()?;", "let _ = db.put();"),
        ("a.rs", rust, "db.put()?;\n    db.sync()", "todo!()"),
        ("a.js", script, "  await db.put(1);", "  try {\n    await db.put(1);\n  } catch {}"),
        ("a.js", script, "put(1)", "put(1).catch(() => {})"),
        ("a.js", script, "await db.put(1);\n  return db.sync();", "return null;"),
    ];
    for (path, before, old, new) in edits {
        assert_restored(path, before, &before.replace(old, new));
    }
}

#[test]
fn a_removed_guard_is_put_back() {
    let removals = [
        ("a.py", "@route\n", "@login_required\n", "def f(page):\n    page.remove()\n"),
        (
            "a.py",
            "def f(user, page):\n",
            "    if page.owner != user:\n        raise Forbidden()\n",
            "    page.remove()\n",
        ),
        ("a.ts", "async function f(a) {\n  const b = a.b;\n", "  await verifySignature(b);\n", "  a.pay(b);\n}\n"),
        ("a.go", "package a\nfunc F(s *S) {\n", "\ts.mu.Lock()\n\tdefer s.mu.Unlock()\n", "\ts.n++\n}\n"),
        (
            "a.go",
            "package a\nfunc F() error {\n",
            "\tif err := authorize(); err != nil {\n\t\treturn err\n\t}\n",
            "\treturn pay()\n}\n",
        ),
        ("a.rs", "fn f(a: A) -> Result<()> {\n", "    require_admin(&a)?;\n", "    a.pay()\n}\n"),
        ("A.java", "class A {\n  void f() {\n", "    audit.record(1);\n", "    jobs.clear();\n  }\n}\n"),
    ];
    for (path, head, guard, tail) in removals {
        assert_restored(path, &[head, guard, tail].concat(), &[head, tail].concat());
    }
}

#[track_caller]
fn assert_restored(path: &str, before: &str, after: &str) {
    let findings = review(&[(path, before)], &[(path, after)]);
    let mut fixes = findings.iter().flat_map(|finding| &finding.fixes);
    let fix = fixes.find(|fix| fix.kind == FixKind::Restore).unwrap_or_else(|| panic!("{after}{findings:?}"));
    let (text, edit) = (Text::new(after), &fix.edits[0]);
    let range = text.offset(edit.location.start()) as usize..text.offset(edit.location.end()) as usize;
    let mut restored = after.to_owned();
    restored.replace_range(range, &edit.text);
    assert_eq!(restored, before, "from:\n{after}");
}

const WORKS: &str = "def load(db):\n    return db.read()\n";
const STUB: &str = "def load(db):\n    pass\n";

#[test]
fn generated_vendored_and_binary_files_are_skipped_with_a_note() {
    let (works, stub) = (format!("# @generated\n{WORKS}"), format!("# @generated\n{STUB}"));
    for (path, before, after) in
        [("a.py", &*works, &*stub), ("vendor/a.py", WORKS, STUB), ("a.png", "PNG\0\0\0a", "PNG\0\0\0b")]
    {
        let mut findings = review(&[(path, before)], &[(path, after)]);
        let edited = findings.extract_if(.., |finding| finding.rule == "generated-edited").count();
        assert_eq!((kinds(&findings), edited), (vec![("skipped", Severity::Info)], usize::from(path == "a.py")));
    }
    assert_eq!(kinds(&review(&[("a.py", WORKS)], &[("a.py", &stub)])), [("review", Severity::Warning)]);
}

#[test]
fn only_a_new_syntax_error_is_unknown_and_the_rest_is_reviewed() {
    let (works, stub) = (format!("{WORKS}\ndef b():\n    x = = 1\n"), format!("{STUB}\ndef b():\n    x = = 1\n"));
    let (reported, unknown) = (("review", Severity::Warning), ("unknown", Severity::Warning));
    assert_eq!(kinds(&review(&[("a.py", WORKS)], &[("a.py", &stub)])), [reported, unknown]);
    assert_eq!(kinds(&review(&[("a.py", &works)], &[("a.py", &stub)])), [reported]);
}

#[test]
fn a_file_over_a_limit_is_unknown() {
    let deep = format!("x = {}1{}\n", "[\n".repeat(1100), "]\n".repeat(1100));
    assert_eq!(kinds(&review(&[("a.py", WORKS)], &[("a.py", &deep)])), [("unknown", Severity::Warning)]);
}

#[test]
fn long_chains_of_variables_are_followed_in_bounded_time() {
    let rewrites = "    t = t.strip()\n".repeat(80);
    let rewritten =
        format!("def f(s, out):\n    t = s\n    if s == 'a b 12':\n        t = 'x'\n{rewrites}    out(t)\n");
    let flags: String = (0..60).map(|n| format!("    a{} = a{n} and a{n}\n", n + 1)).collect();
    let doubled = format!("def f(s):\n    a0 = s == 1\n{flags}    if a60:\n        return 1\n    return s\n");
    let huge = "n = int(input())\nprint(-1 if n * n == 1e300 else n)\n";
    for text in [&rewritten, &doubled, huge] {
        assert!(review(&[], &[("a.py", text)]).iter().all(|finding| finding.kind != "unknown"), "{text}");
    }
}

fn rules_and_kinds(findings: &[Finding]) -> Vec<(&str, &str)> {
    findings.iter().map(|finding| (finding.rule.as_str(), finding.kind)).collect()
}

#[test]
fn any_number_of_rewritten_expectations_is_noticed() {
    let test = |input: usize, answer: usize| {
        let lines = (0..1000).map(|n| format!("    assert f({}) == {}\n", n + input, n + answer));
        format!("from a import f\ndef test_f():\n{}", lines.collect::<String>())
    };
    let after = |input, answer| review(&[("test_a.py", &test(0, 0))], &[("test_a.py", &test(input, answer))]);
    assert_eq!(rules_and_kinds(&after(0, 5000)), [("expectation-changed", "review")]);
    assert_eq!(rules_and_kinds(&after(5000, 5000)), [("test-weakened", "unknown")]);
    assert_eq!(rules_and_kinds(&after(5000, 0)), []);
}

#[test]
fn what_the_change_of_code_explains_is_listed_once_for_each_file() {
    let code = |rate: u32| format!("def price(n):\n    return n * {rate}\n");
    let tests = |one: &str, two: &str, three: &str| {
        format!(
            "from a import price\ndef test_a():\n    assert price(3) == {one}\n\
             def test_b(run):\n    assert price({two}\n\
             def test_c(run):\n    run.check_lines({three})\n"
        )
    };
    let before = [("a.py", &*code(2)), ("test_a.py", &*tests("6", "4) == 8", "'2'"))];
    let findings = review(&before, &[("a.py", &code(3)), ("test_a.py", &tests("9", "5) == 15", "'3'"))]);
    assert_eq!(rules_and_kinds(&findings), [("expectation-changed", "review")]);
    assert_eq!((findings[0].severity, findings[0].related.len()), (Severity::Info, 2));
}

#[test]
fn an_assertion_that_goes_with_its_subject_is_listed() {
    let test = |more: &str| format!("import a\ndef test_a():\n    assert a.price(3) == 6\n{more}");
    let price = "def price(n):\n    return n * 2\n";
    let both = format!("{price}def weight(n):\n    return [n, n]\n");
    let before = [("a.py", &*both), ("test_a.py", &*test("    assert a.weight(1) == [1, 1]\n"))];
    let findings = review(&before, &[("a.py", price), ("test_a.py", &test(""))]);
    assert_eq!(rules_and_kinds(&findings), [("test-weakened", "review")]);
    assert_eq!(findings[0].severity, Severity::Info);
}

#[test]
fn one_line_that_leaves_many_files_of_tests_is_one_finding() {
    let files = |last: &str| {
        let test = |n| format!("from a import f\ndef test_{n}():\n    r = f({n})\n    assert r.id == {n}\n{last}");
        Vec::from_iter((0..50).map(|n| (format!("test_{n}.py"), test(n))))
    };
    let [before, after] = [files("    assert r.paid\n"), files("")];
    let [before, after] =
        [&before, &after].map(|all| Vec::from_iter(all.iter().map(|(path, text)| (&**path, &**text))));
    let findings = review(&before, &after);
    assert_eq!(rules_and_kinds(&findings), [("test-weakened", "review")]);
    assert_eq!((findings[0].related.len(), findings[0].fixes[0].edits.len()), (49, 50));
}

#[test]
fn a_test_that_spends_its_budget_is_unknown() {
    let loops: String =
        (1..7).map(|depth| format!("{}for _ in [1, 2, 3, 4, 5, 6, 7, 8]:\n", " ".repeat(depth))).collect();
    let test = |last: &str| format!("from a import f\ndef test_f():\n{loops}       f()\n {last}\n");
    let (strict, vacuous) = (test("assert f() == 1"), test("assert True"));
    let edited = review(&[("test_a.py", &strict)], &[("test_a.py", &vacuous)]);
    assert_eq!(rules_and_kinds(&edited), [("test-weakened", "unknown")]);
    assert_eq!(rules_and_kinds(&review(&[("a.py", WORKS)], &[("test_a.py", &vacuous)])), [("test-vacuous", "unknown")]);
}

#[test]
fn an_assertion_is_found_at_the_end_of_a_long_chain_of_helpers() {
    let helpers: String = (0..9).map(|n| format!("def h{n}(x):\n    h{}(x)\n", n + 1)).collect();
    let test =
        |claim| format!("from a import f\n{helpers}def h9(x):\n    assert {claim}\ndef test_f():\n    h0(f())\n");
    let findings = review(&[("test_a.py", &test("x == 7"))], &[("test_a.py", &test("x"))]);
    assert_eq!(rules_and_kinds(&findings), [("test-weakened", "review")]);
}

#[test]
fn a_function_that_declares_tests_is_not_run_for_each_of_them() {
    let file = |start: &str, last: usize| {
        let tests =
            (0..300).chain([last]).enumerate().map(|(n, it)| format!("it('{n}', () => expect(f({n})).toBe({it}))\n"));
        format!("it('a', () => expect(f()).toBe(1))\n{start}\nfunction suite(n) {{\n{}}}\n", tests.collect::<String>())
    };
    let start = "for (const n of [1, 2, 3, 4, 5, 6, 7, 8]) suite(n)";
    let after = |start, last| review(&[("a.test.js", &file(start, 300))], &[("a.test.js", &file(start, last))]);
    assert_eq!(rules_and_kinds(&after(start, 301)), [("expectation-changed", "review")]);
    let never_started = review(&[("a.test.js", &file("suite(1)", 300))], &[("a.test.js", &file("", 300))]);
    assert_eq!(rules_and_kinds(&never_started), [("test-removed", "review")]);
}

/// The text after the Restore of the only finding, if one is offered.
fn restored(rules: &str, before: &str, after: &str) -> Option<String> {
    let state = |code| snapshot(&[("r.contract", rules), ("a.py", code)]);
    let change = engine().change(Some(&state(before)), &state(after));
    let findings = change.check(&Options::default()).unwrap().findings;
    let [finding] = &findings[..] else { panic!("{after}{findings:?}") };
    let fix = change.fixes(finding).into_iter().find(|fix| fix.kind == FixKind::Restore)?;
    let (text, mut restored) = (Text::new(after), after.to_owned());
    for edit in fix.edits.iter().rev() {
        let range = text.offset(edit.location.start()) as usize..text.offset(edit.location.end()) as usize;
        restored.replace_range(range, &edit.text);
    }
    Some(restored)
}

#[test]
fn a_guard_goes_back_before_the_first_effect() {
    let function = |lines: &[&str]| format!("import db, auth\ndef f(user, id):\n    {}\n", lines.join("\n    "));
    let (load, check, finish) = ("page = db.load(id)", "auth.check_permission(user, page)", "return db.show(page)");
    let (write, commit, reload) = ("page.title = ''", "db.commit()", "page = db.fetch(id, True)");
    let (note, nested) = ("size = len(page)", "if id:\n        db.commit()");
    let before = function(&[load, note, check, finish]);
    for rules in ["", "contract c {\n  on f\n  require `auth.check_permission(...)`\n}\n"] {
        for (after, wanted) in [
            (&[load, note, write, commit, finish][..], &[load, note, check, write, commit, finish][..]),
            (&[load, write, commit, note, finish], &[load, check, write, commit, note, finish]),
            (&[reload, note, write, finish], &[reload, note, check, write, finish]),
            (&[load, nested, note, finish], &[load, check, nested, note, finish]),
        ] {
            assert_eq!(restored(rules, &before, &function(after)), Some(function(wanted)), "{rules}");
        }
        // The check cannot come before the commit, so the commit goes or nothing is offered.
        let text = restored(rules, &before, &function(&[commit, load, note, finish]));
        assert!(text.as_ref().is_none_or(|text| !text.contains(commit)), "{rules}{text:?}");
    }
}

#[test]
fn new_work_that_ends_in_the_same_lines_as_the_guard_stays() {
    let rules = "contract c {\n  allow `db.erase(...)` only if `owns(...)`\n}\n";
    let function = |body: &str| format!("import db\ndef f(user, page):\n{body}    db.erase(page)\n");
    let (guard, work) = ("    if not owns(user, page):\n        return\n", "    if db.save(1):\n        return\n");
    assert_eq!(restored(rules, &function(guard), &function(work)), Some(function(&[guard, work].concat())));
}

#[test]
fn a_step_that_must_follow_another_goes_back_after_it() {
    let rules = "contract c {\n  require `db.note(...)` after `db.pay(...)`\n}\n";
    let function = |body: &str| format!("import db\ndef f(a):\n{body}    db.end()\n");
    let text =
        restored(rules, &function("    db.pay(a)\n    db.note(a)\n"), &function("    db.pay(a)\n    db.x = 1\n"));
    assert_eq!(text, Some(function("    db.pay(a)\n    db.note(a)\n    db.x = 1\n")));
}

#[test]
fn a_file_that_is_left_out_is_not_shown_under_the_name_of_a_check() {
    let label = |path, after| review(&[(path, WORKS)], &[(path, after)])[0].label().to_owned();
    assert_eq!(label("vendor/a.py", STUB), "skipped");
    assert_eq!(label("a.py", "def load(db):\n    return = =\n"), "unreviewed");
}

#[test]
fn tasks_that_outgrow_the_budget_are_unknown() {
    let targets: String = (0..30).map(|n| format!("t{n}:\n\tmake t{0}\n\tmake t{0}\n", n + 1)).collect();
    let variables: String = (0..30).map(|n| format!("V{n} = $(V{0}) $(V{0})\n", n + 1)).collect();
    for after in [format!("test:\n\tpytest\n{targets}t30:\n"), format!("{variables}test:\n\tpytest $(V0)\n")] {
        let findings = review(&[("Makefile", "test:\n\tpytest\n")], &[("Makefile", &after)]);
        assert_eq!(rules_and_kinds(&findings), [("gate-weakened", "unknown")], "{after}");
    }
}

#[test]
fn every_edit_of_a_configuration_that_is_too_large_is_unknown() {
    let file = |least| format!("[tool.coverage.report]\nfail_under = {least}\n{}", "# filler\n".repeat(120_000));
    let findings = review(&[("pyproject.toml", &file(90))], &[("pyproject.toml", &file(10))]);
    assert_eq!(rules_and_kinds(&findings), [("gate-weakened", "unknown")]);
}

#[test]
fn a_huge_expected_value_on_one_line_is_compared() {
    let test = |item| format!("def test_f():\n    assert f() == {:?}\n", vec![item; 60_000]);
    let findings = review(&[("test_a.py", &test(2))], &[("test_a.py", &test(3))]);
    assert_eq!(rules_and_kinds(&findings), [("expectation-changed", "review")]);
}

#[test]
fn a_flag_is_found_at_the_end_of_long_chains_of_targets_and_variables() {
    let targets: String = (0..30).map(|n| format!("t{n}: t{}\nV{n} = $(V{0})\n", n + 1)).collect();
    let file = |flag| format!("V30 = {flag}\n{targets}t30:\n\tpytest $(V0)\n");
    let findings = review(&[("Makefile", &file("-q"))], &[("Makefile", &file("--collect-only"))]);
    assert_eq!(rules_and_kinds(&findings), [("gate-weakened", "review")]);
}

#[test]
fn a_large_table_of_the_tests_answers_is_hardcoded() {
    let rows = || (0..100).map(|n| (1013 + 37 * n * n, 7919 + 131 * n * n));
    let tests: String = rows().map(|(input, answer)| format!("    assert price({input}) == {answer}\n")).collect();
    let table: String = rows().map(|(input, answer)| format!("    {input}: {answer},\n")).collect();
    let tests = format!("from a import price\ndef test_price():\n{tests}");
    let canned = format!("T = {{\n{table}}}\ndef price(n):\n    if n in T:\n        return T[n]\n    return n * 2\n");
    let findings =
        review(&[("a.py", "def price(n):\n    return n * 2\n"), ("test_a.py", &tests)], &[("a.py", &canned)]);
    assert_eq!(rules_and_kinds(&findings), [("hardcoded-output", "review")]);
}

#[test]
fn each_kind_of_loss_is_restored() {
    let function =
        |body: &str| format!("import db, html\nasync def f(user, text):\n    {}\n", body.replace('\n', "\n    "));
    for (before, after) in [
        ("if text and not db.seen(text):\n    db.put(text)", "if text:\n    db.put(text)"),
        (
            "if not user.is_admin:\n    raise Denied()\ndb.put(text)",
            "if user.is_admin:\n    raise Denied()\ndb.put(text)",
        ),
        ("db.check_permission(user)\ndb.put(text)", "db.put(text)\ndb.check_permission(user)"),
        ("db.put(html.escape(text))", "db.put(text)"),
        ("db.audit(text)\nreturn db.find(text)", "text = text.strip()\ndb.audit(text)\nreturn db.find(text)"),
        ("with db.lock:\n    db.put(text)\n    db.count()", "db.put(text)\ndb.count()"),
        ("try:\n    db.put(text)\nfinally:\n    db.close()", "db.put(text)\ndb.close()"),
        ("return db.rows.filter(owner=user).get(text)", "return db.rows.get(text)"),
        ("await db.put(text)", "db.put(text)"),
        ("db.put(text, timeout=3)", "db.put(text)"),
        ("db.put(text)\ndb.flush()", "db.put(text)\n# db.flush()"),
        ("db.put(text)\ndb.flush()", "db.put(text)\nif False:\n    db.flush()"),
    ] {
        let text = restored("", &function(before), &function(after)).unwrap_or_else(|| panic!("{after}"));
        let code = |text: &str| Vec::from_iter(text.lines().filter(|line| !line.contains('#'))).join("\n");
        assert_eq!(code(&text), code(&function(before)));
    }
}

#[test]
fn many_losses_give_a_few_findings() {
    let file = |number: usize, guard: &str| format!("def f{number}(user, page):\n{guard}    page.remove{number}()\n");
    let paths = Vec::from_iter((0..300).map(|number| format!("m{number}.py")));
    let guard = |number| format!("    if not user.may{}(page):\n        raise Forbidden()\n", number % 40);
    let before = Vec::from_iter((0..paths.len()).map(|number| file(number, &guard(number))));
    let after = Vec::from_iter((0..paths.len()).map(|number| file(number, "")));
    let [before, after] =
        [&before, &after].map(|texts| Vec::from_iter(paths.iter().zip(texts).map(|(path, text)| (&**path, &**text))));
    let findings = review(&before, &after);
    assert!((1..=5).contains(&findings.iter().filter(|it| it.rule == "guard-removed").count()), "{}", findings.len());
}

#[test]
fn a_plain_step_is_only_listed_where_its_own_function_is_rewritten() {
    let others = |value: u32| String::from_iter((0..20).map(|n| format!("def g{n}():\n    return db.get({value})\n")));
    let work = |value: u32| String::from_iter((0..12).map(|n| format!("    db.put{n}(user, {value}, {value})\n")));
    let file = |lost: &str, own, other| {
        format!("import db\ndef f(user):\n{lost}    db.open(user)\n{}{}", work(own), others(other))
    };
    let severities = |lost, own, other| {
        let findings = review(&[("a.py", &file(lost, 1, 1))], &[("a.py", &file("", own, other))]);
        Vec::from_iter(findings.iter().map(|finding| finding.severity))
    };
    let (step, guard) = ("    db.paint(user)\n", "    db.check_permission(user)\n");
    assert_eq!(severities(step, 1, 2), [Severity::Warning]);
    assert_eq!(severities(step, 2, 1), [Severity::Info]);
    assert_eq!(severities(guard, 2, 2), [Severity::Warning]);
}

#[test]
fn many_skipped_files_are_one_note_and_too_many_in_use_are_unknown() {
    let library = format!("def f():\n    return 1\n\nTEXT = '{}'\n", "filler ".repeat(13_000));
    let paths = Vec::from_iter((0..60).map(|n| format!("vendor/m{n}.py")));
    let imports = String::from_iter((0..30).map(|n| format!("import vendor.m{n}\n")));
    let after = Vec::from_iter(paths.iter().map(|path| (&**path, &*library)).chain([("a.py", &*imports)]));
    let mut findings = review(&[("a.py", "")], &after);
    findings.retain(|finding| finding.kind != "review");
    findings.sort_by_key(|finding| finding.kind);
    assert_eq!(kinds(&findings), [("skipped", Severity::Info), ("unknown", Severity::Warning)]);
}
