//! Input at and past the limits, under a cap on memory and processor time.
#![cfg(unix)]

use crate::support::{BAD, GOOD, NO_EVAL, Project, Run, UPHOLD};

/// The caps end a run that is out of all proportion. They are no measure of speed.
fn capped_check(project: &Project) -> Run {
    let script = r#"ulimit -t 120; ulimit -v 2000000 2>/dev/null; exec "$0" check --format json"#;
    Run::of(project.command("sh").env("RAYON_NUM_THREADS", "2").args(["-c", script, UPHOLD]))
}

/// The messages of a rule's findings that are `unknown`.
fn unknown(run: &Run, rule: &str) -> String {
    let report = run.json();
    let own = report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == rule && it["kind"] == "unknown");
    own.map(|finding| finding["message"].as_str().unwrap()).collect()
}

#[test]
fn a_file_past_a_limit_is_unknown_and_the_rest_is_checked() {
    let nested = |open: &str, close: &str| format!("x = {}1{}\n", open.repeat(50_000), close.repeat(50_000));
    for (path, content, cause) in [
        ("app/large.py", "x = 1\n".repeat(750_000), "larger than 4 MB"),
        ("app/Dense.java", format!("class A {{ int[] a = {{{}}}; }}", "1,".repeat(2_000_000)), "too much work"),
        ("app/dense.py", format!("x = [{}]", "1,".repeat(1_900_000)), "too much work"),
        ("app/lines.py", "a\n".repeat(1_900_000), "too much work"),
        ("app/deep.go", format!("package a\nvar {}", nested("(", ")")), "1,000 levels"),
        ("app/Deep.java", format!("class A {{ int {}; }}", nested("(", ")")), "1,000 levels"),
        ("app/deep.py", nested("[", "]"), "1,000 levels"),
        ("app/deep.ts", nested("f(", ")"), "1,000 levels"),
        ("app/long.js", nested("a + ", ""), "1,000 levels"),
        ("app/deep.rs", format!("fn f() {}{}", "{".repeat(50_000), "}".repeat(50_000)), "1,000 levels"),
        ("app/noise.py", "\0\u{1}".repeat(1000), "not text"),
    ] {
        let project = Project::guarded();
        project.write(path, content);
        project.write("app/run.py", BAD);
        let run = capped_check(&project).expect(1);
        assert!(run.found().contains(&"no-eval app/run.py:2".to_owned()), "{}", run.stdout);
        assert!(unknown(&run, "no-eval").contains(cause), "{path}: {}", run.stdout);
    }
}

#[test]
fn an_unchanged_file_that_is_not_text_is_unknown_when_all_is_checked() {
    let project = Project::guarded();
    project.write("app/wide.py", BAD.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.commit();
    assert_eq!(unknown(&project.check("").expect(0), "no-eval"), "");
    assert!(unknown(&project.check("--all").expect(0), "no-eval").contains("app/wide.py, because it is not text"));

    // A contract that only compares has no use for the file, whatever another has read.
    project.write("api.contract", "contract api {\n  preserve signature\n}\n");
    project.commit();
    assert_eq!(unknown(&project.check("--all").expect(0), "api"), "");
}

#[test]
fn a_pattern_that_fits_in_too_many_ways_is_unknown() {
    let numbers = |count: usize| (10..count).map(|number| format!("{number}, ")).collect::<String>();
    for (pattern, long, matching) in [
        ("g(..., $A, ..., $B, ..., $C, ..., 7)", format!("g({})", numbers(200)), "g(1, 2, 3, 4, 7)"),
        ("[..., $A, ..., $A, ...]", format!("[{}]", numbers(20_000)), "[1, 2, 1]"),
        ("[..., 7, ...]", String::new(), &format!("[{}7]", numbers(120_000))),
    ] {
        let project = Project::with(&[("rules.contract", &format!("contract many {{\n  forbid `{pattern}`\n}}\n"))]);
        project.write("app.py", format!("{long}\n{matching}\n"));
        let run = capped_check(&project).expect(1);
        assert!(run.found().contains(&"many app.py:2".to_owned()), "{}", run.stdout);
        assert_eq!(unknown(&run, "many").contains("too many ways"), !long.is_empty(), "{pattern}");
    }
}

#[test]
fn a_file_that_the_change_leaves_unreadable_blocks_until_it_is_approved() {
    let contract = "contract audited {\n  on run\n  require `len(...)`\n}\n";
    let too_deep = format!("{BAD}x = {}{}\n", "[".repeat(2000), "]".repeat(2000));
    for content in [too_deep.clone(), "\0\u{1}".repeat(1000)] {
        let project = Project::with(&[("a.contract", contract), ("one.py", GOOD), ("two.py", GOOD)]);
        project.write("two.py", content);
        let run = project.check("").expect(1);
        assert!(unknown(&run, "audited").contains("cannot check two.py"), "{}", run.stdout);
        project.check(&format!("--approve={}", run.json()["approval_digest"].as_str().unwrap())).expect(0);
    }
    let project = Project::with(&[("a.contract", contract), ("one.py", GOOD), ("two.py", &too_deep)]);
    project.write("two.py", too_deep.replacen(':', ": ", 1));
    assert!(!project.check("").expect(0).found().iter().any(|found| found.starts_with("audited")));
}

#[test]
fn an_approval_of_an_unreadable_helper_does_not_outlast_an_edit_to_it() {
    let contract = "contract audited {\n  on sell\n  require `audit()`\n}\n";
    let app = "from notes import note\ndef sell():\n    note()\n";
    let project =
        Project::with(&[("a.contract", contract), ("app.py", app), ("notes.py", "def note():\n    audit()\n")]);
    project.write("notes.py", "def note():\n    x = = 1\n    audit()\n");
    let approve = format!("--approve={}", project.check("").expect(1).json()["approval_digest"].as_str().unwrap());
    project.check(&approve).expect(0);
    project.write("notes.py", "def note():\n    x = = 1\n");
    project.check(&approve).expect(1);
}

#[test]
fn a_pattern_that_gives_up_is_unknown_as_a_source_and_in_a_helper() {
    let (pattern, numbers) = ("g(..., $A, ..., $B, ..., $C, ..., 7)", (10..200).map(|it| format!("{it}, ")));
    let helper = format!("def load():\n    return g({})\n", numbers.collect::<String>());
    for clause in [format!("forbid flow `{pattern}` to `log(...)`"), format!("forbid `{pattern}`")] {
        let contract = format!("contract many {{\n  on show\n  {clause}\n}}\n");
        let app = "from rows import load\ndef show():\n    log(load())\n";
        let project = Project::with(&[("a.contract", &contract), ("app.py", app), ("rows.py", "def load(): pass\n")]);
        project.write("rows.py", &helper);
        assert!(unknown(&capped_check(&project).expect(1), "many").contains("too many ways"), "{clause}");
    }
}

#[test]
fn long_rows_of_aliases_bases_ways_to_match_and_ignored_imports_are_followed_to_their_end() {
    let row = |link: fn(usize, usize) -> String| (1..=30).map(|it| link(it, it - 1)).collect::<String>();
    let aliases = format!("v0 = True\n{}run(shell=v30)\n", row(|own, last| format!("v{own} = v{last}\n")));
    let bases = format!("class C0(View): pass\n{}", row(|own, last| format!("class C{own}(C{last}): pass\n")));
    let numbers: String = (0..100).map(|it| format!("{it}, ")).collect();
    for (clauses, code) in [
        ("forbid `run(shell=True)`", aliases),
        ("on class extends View\n forbid `eval(...)`", bases + "class Last(C30):\n    def get(self): eval(self)\n"),
        ("forbid `pick([..., $A, ...], $A)`", format!("pick([{numbers}], 99)\n")),
    ] {
        let project = Project::with(&[("a.contract", &format!("contract far {{\n {clauses}\n}}\n"))]);
        project.write("app.py", code);
        assert_eq!(unknown(&project.check("").expect(1), "far"), "", "{clauses}");
    }
    let project = Project::with(&[("a.contract", NO_EVAL), (".gitignore", "step*\n")]);
    project.write("app.py", "import step30\n");
    (1..=30).for_each(|step| project.write(&format!("step{step}.py"), format!("import step{}\n", step - 1)));
    project.write("step0.py", BAD);
    project.check("").expect_block(&["no-eval step0.py:2"]);
}

#[test]
fn a_helper_with_hundreds_of_guarded_ways_in_is_fine() {
    let contract = "contract held {\n  allow `take()` only after `hold()`\n}\n";
    let ways =
        (0..250).map(|it| format!("def inner_{it}():\n    ship()\ndef outer_{it}():\n    hold()\n    inner_{it}()\n"));
    let project = Project::with(&[("a.contract", contract)]);
    project.write("app.py", format!("def ship():\n    take()\n{}", ways.collect::<String>()));
    project.check("").expect_pass();
}

#[test]
fn a_chain_of_helpers_is_followed_for_sixteen_calls() {
    let chain = |length: usize| -> String {
        let links = (0..length).map(|link| format!("def step_{link}():\n    step_{}()\n", link + 1));
        links.chain([format!("def step_{length}():\n    audit.log()\n")]).collect()
    };
    let contract = "contract audited {\n  on step_0\n  require `audit.log()`\n}\n";
    let project = Project::with(&[("rules.contract", contract), ("app.py", &chain(1))]);
    project.write("app.py", chain(16));
    capped_check(&project).expect_pass();
    for length in [17, 2000] {
        project.write("app.py", chain(length));
        assert!(unknown(&capped_check(&project).expect(1), "audited").contains("16 calls"));
    }
}

#[test]
fn code_that_relies_on_a_helper_which_cannot_be_followed_is_unknown() {
    let chain = |length: usize, last: &str| -> String {
        let links = (1..length).map(|link| format!("def step_{link}(x):\n    return step_{}(x)\n", link + 1));
        links.chain([format!("def step_{length}(x):\n    {last}\n")]).collect()
    };
    let app = |body: &str| format!("from steps import step_1; from shop import *\ndef sell(x):\n    {body}\n");
    let with_helper = |body: &str| app(body) + "def ship(x):\n    take(x)\n";
    let (after, only_if) = ("allow `take(...)` only after `hold(...)`", "allow `take(...)` only if `ok(...)`");
    let (paid, flow) = ("require `record(...)` after `take(...)`", "forbid flow `secret()` to `log(...)`");
    for (clause, changed, last) in [
        (after, app("step_1(x); take(x)"), "if x: hold(x)"),
        (after, with_helper("step_1(x); ship(x)"), "if x: hold(x)"),
        (only_if, app("step_1(x) and take(x)"), "return ok(x) or x"),
        (paid, app("take(x); step_1(x)"), "if x: record(x)"),
        (paid, with_helper("ship(x); step_1(x)"), "if x: record(x)"),
        (flow, app("step_1(secret())"), "log(x)"),
        (flow, app("log(step_1(x))"), "return secret()"),
    ] {
        let check = |steps: String| {
            let contract = format!("contract kept {{\n  {clause}\n}}\n");
            let project = Project::with(&[("a.contract", &contract), ("app.py", &app("pass")), ("steps.py", &steps)]);
            project.write("app.py", &changed);
            capped_check(&project)
        };
        check(chain(16, last)).expect(1);
        for (steps, cause) in [(chain(17, last), "16 calls"), (chain(2, &format!("y = = 1; {last}")), "syntax error")] {
            let run = check(steps).expect(1);
            let place = if clause == paid { "kept app.py:2" } else { "kept app.py:3" };
            assert_eq!(run.found(), [place], "{clause}: {changed}");
            assert!(unknown(&run, "kept").contains(cause), "{}", run.stdout);
        }
    }
}

#[test]
fn a_call_from_a_loop_into_a_file_past_a_limit_is_unknown() {
    let rows = format!("def load(x):\n    query(x)\ntable = {}{}\n", "[".repeat(2000), "]".repeat(2000));
    let app = |body: &str| format!("from rows import load\ndef show(all):\n    {body}\n");
    let contract = "contract batched {\n  forbid `query(...)` inside loop\n}\n";
    let project = Project::with(&[("a.contract", contract), ("rows.py", &rows), ("app.py", &app("pass"))]);
    project.write("app.py", app("load(all)"));
    capped_check(&project).expect_pass();
    project.write("app.py", app("for x in all: load(x)"));
    assert!(unknown(&capped_check(&project).expect(1), "batched").contains("rows.py cannot be examined"));
}

#[test]
fn recursion_import_cycles_and_thousands_of_branches_end() {
    let contract = "contract once {\n  on pay\n  allow `charge()` only if not `seen()`\n  \
        require `record()` after `charge()`\n  forbid flow parameter card to `log(...)`\n}\n";
    let branches: String =
        (0..2000).map(|it| format!("    if flag({it}):\n        v{it} = ping(v{})\n", it / 2)).collect();
    let pay =
        |guard: &str| format!("from b import ping\ndef pay(card):\n{guard}{branches}    charge()\n    record()\n");
    let project = Project::with(&[
        ("rules.contract", contract),
        ("a.py", &pay("    if seen():\n        return\n")),
        ("b.py", "from c import *\ndef ping(x):\n    return pong(x) if x else log(x)\n"),
        ("c.py", "from b import *\nfrom a import pay\ndef pong(x):\n    return ping(pong(x))\n"),
    ]);
    project.write("a.py", pay(""));
    assert!(capped_check(&project).expect(1).found().contains(&"once a.py:4003".to_owned()));
}

#[test]
fn a_contract_file_past_its_limit_is_invalid_and_the_others_run() {
    let project = Project::guarded();
    project.write("large.contract", "# filler\n".repeat(120_000));
    project.write("app/run.py", BAD);
    capped_check(&project).expect_block(&["no-eval app/run.py:2", "contract-invalid large.contract:1"]);
}

#[test]
fn files_give_the_same_findings_however_they_were_saved() {
    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
    }
    let ways: [fn(&str) -> Vec<u8>; 8] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        |text| text.replace("  ", "\t").into(),
        |text| text.trim_end().into(),
        |text| [text.as_bytes(), b"# caf\xe9\n"].concat(),
    ];
    for save in ways {
        let project = Project::unborn();
        project.write("règles du jeu.contract", save(NO_EVAL));
        project.write("my app/größe.py", save(GOOD));
        project.commit();
        project.write("règles du jeu.contract", NO_EVAL);
        project.check("").expect_pass();
        project.write("my app/größe.py", save(BAD));
        project.check("").expect_block(&["no-eval my app/größe.py:2"]);
    }
}

#[test]
fn what_a_word_processor_does_to_a_contract_is_named() {
    let project = Project::guarded();
    for (line, cause) in [
        ("Forbid `f()`", "lower case"),
        ("why “a reason”\nfreeze", "straight double quotes"),
        ("forbid ‘f()’", "backticks"),
        ("forbid `f(“x”)`", "straight quotes"),
        ("forbid `f(…)`", "three dots"),
        ("forbid `new\u{200b}f(x y)`", "invisible space"),
    ] {
        project.write("typed.contract", format!("contract typed {{\n{line}\n}}\n"));
        let output = project.uphold("check").expect(1).stdout;
        assert!(output.contains(cause), "{output}");
    }
}

#[test]
fn a_kill_in_the_middle_of_a_write_loses_nothing() {
    let filler = "# a long file\n".repeat(2000);
    let contract = format!("{filler}contract a{{\nforbid `eval($X)` fix `parse($X)`\n}}\n");
    let project = Project::with(&[("a.contract", &contract), ("run.py", GOOD)]);
    let source = format!("{filler}{BAD}");
    project.write("run.py", &source);
    let settings = format!("{{\"note\": {filler:?}}}\n");
    project.write(".claude/settings.json", &settings);
    for command in ["fmt", "check --fix", "init --claude"] {
        // The system ends a process that writes past this size.
        let script = format!(r#"ulimit -c 0; ulimit -f 8; exec "$0" {command}"#);
        assert_eq!(Run::of(project.command("sh").args(["-c", &script, UPHOLD])).status, None);
        let files = ["a.contract", "run.py", ".claude/settings.json"].map(|path| project.read(path));
        assert_eq!(files, [contract.as_str(), &source, &settings]);
    }
    project.uphold("check --fix").expect(0);
    assert!(project.read("run.py").ends_with("parse(text)\n"));
}

#[test]
fn a_loop_that_lies_behind_a_thousand_helpers_is_unknown() {
    let helpers: String = (1..1100).map(|n| format!("def each{n}(run):\n    each{}(run)\n", n - 1)).collect();
    let helpers = format!("def each0(run):\n    for row in rows():\n        run(row)\n{helpers}");
    let contract = "contract batched {\n  forbid `db.query(...)` inside loop\n}\n";
    let project = Project::with(&[("rules.contract", contract), ("app.py", &helpers)]);
    project.write("app.py", format!("{helpers}def load():\n    each1099(lambda row: db.query(row))\n"));
    assert!(unknown(&capped_check(&project), "batched").contains("calls deep"));
}

#[test]
fn a_method_is_guessed_at_however_many_files_call_its_helper() {
    let contract = "contract read-only {\n  on show\n  forbid `db.delete(...)`\n}\n";
    let page = |body: &str| format!("def show(item):\n    item.{body}\n");
    let model = |body: &str| format!("from store import wipe\nclass Item:\n    def retire(self):\n        {body}\n");
    for (path, edit, start, expected) in [
        ("page.py", page("retire()"), [page("title()"), model("wipe()")], true),
        ("model.py", model("wipe()"), [page("retire()"), model("print()")], true),
        ("page.py", page("name()"), [page("title()"), model("wipe()")], false),
    ] {
        let project = Project::with(&[("rules.contract", contract), ("page.py", &start[0]), ("model.py", &start[1])]);
        project.write("store.py", "def wipe():\n    db.delete()\n");
        (0..450).for_each(|n| project.write(&format!("job{n}.py"), "from store import wipe\ndef run():\n    wipe()\n"));
        project.commit();
        project.write(path, edit);
        assert_eq!(unknown(&capped_check(&project), "read-only").contains("no known type"), expected, "{path}");
    }
}

#[test]
fn an_interface_with_hundreds_of_implementations_is_followed_into_each() {
    let contract = "contract signed {\n  on Api.receive\n  allow `ledger.post(...)` only after `sign.verify(...)`\n}\n";
    let api = "class Api {\n  Hook hook;\n  void receive() {\n    hook.check();\n    hook.apply();\n  }\n}\n";
    let hook = |n: usize, check: &str| {
        format!(
            "class H{n} implements Hook {{\n  public void check() {{ {check} }}\n  public void apply() {{ ledger.post({n}); }}\n}}\n"
        )
    };
    let interface = "interface Hook {\n  void check();\n  void apply();\n}\n";
    let project = Project::with(&[("rules.contract", contract), ("Api.java", api), ("Hook.java", interface)]);
    (0..500).for_each(|n| project.write(&format!("H{n}.java"), hook(n, "sign.verify();")));
    project.commit();
    project.write("H250.java", hook(250, "sign.verify(); log.info(1);"));
    capped_check(&project).expect(0);
    project.write("H250.java", hook(250, "log.info(1);"));
    assert!(capped_check(&project).expect(1).found().iter().any(|it| it.starts_with("signed ")));
}

#[test]
fn a_method_name_that_a_thousand_classes_share_is_unknown_with_its_remedy() {
    let contract = "contract read-only {\n  on show\n  forbid `db.delete(...)`\n}\n";
    let project = Project::with(&[("rules.contract", contract), ("page.py", "def show(item):\n    return item\n")]);
    for n in 0..1000 {
        let work = if n % 2 == 0 { "db.delete()" } else { "other.save(self)" };
        project.write(&format!("m{n}.py"), format!("class M{n}:\n    def save(self, other):\n        {work}\n"));
    }
    project.commit();
    project.write("page.py", "def show(item):\n    return item.save(1)\n");
    let run = capped_check(&project);
    assert!(unknown(&run, "read-only").contains("no known type"), "{}", run.stdout);
    assert!(run.stdout.contains("declare the object's type"));
}
