//! `uphold review`, and the `scope-creep` check that shares its analysis.

use serde_json::{Value, json};

use crate::support::{BAD, Project, Run, each};

const PRICES: &str = "\
def net(row):
    return row.price * row.count


def tax(row):
    return net(row) * RATE


def describe(row):
    return '%s: %s' % (row.name, row.price)
";
const ORDERS: &str = "\
from shop.prices import net, tax


def total(rows):
    return sum(net(row) for row in rows)


def refund(row):
    return -tax(row)


def guess(thing):
    return thing.net()
";
const TEST: &str = "from shop.orders import total\n\n\ndef test_total():\n    assert total([]) == 0\n";
const SESSION: &str = "def lifetime():\n    return 3600\n";

fn shop() -> Project {
    Project::with(&[
        ("shop/__init__.py", ""),
        ("shop/prices.py", PRICES),
        ("shop/orders.py", ORDERS),
        ("shop/session.py", SESSION),
        ("tests/test_orders.py", TEST),
        (
            "tests/test_session.py",
            "from shop.session import lifetime\n\n\ndef test_is_long():\n    assert lifetime()\n",
        ),
    ])
}

fn edit(project: &Project, path: &str, old: &str, new: &str) {
    assert!(project.read(path).contains(old), "{old}");
    project.write(path, project.read(path).replace(old, new));
}

/// The shop, with an uncommitted edit to `net`.
fn discounted() -> Project {
    let project = shop();
    edit(&project, "shop/prices.py", "row.price * row.count", "max(row.price - row.discount, 0) * row.count");
    project
}

fn review(project: &Project, arguments: &str) -> Value {
    project.uphold(&format!("review --format json {arguments}")).json()
}

fn creep(project: &Project) -> Vec<String> {
    let report = project.check("").json();
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "scope-creep");
    findings.map(|it| format!("{}: {}", it["path"].as_str().unwrap(), it["message"].as_str().unwrap())).collect()
}

#[test]
fn the_blast_radius_names_the_callers_that_no_test_reaches() {
    let report = review(&discounted(), "");
    let radius = &report["blast_radius"]["functions"][0];
    assert_eq!((&radius["name"], &radius["tested"]), (&json!("net"), &json!("yes")));
    assert_eq!(each(&radius["callers"], "name"), json!(["total", "tax", "refund"]));
    assert_eq!(each(&radius["callers"], "depth"), json!([1, 1, 2]));
    assert_eq!(each(&radius["untested_callers"], "name"), json!(["tax", "refund"]));
    assert_eq!(each(&radius["tests"], "name"), json!(["test_total"]));
    assert_eq!(each(&radius["unresolved"], "line"), json!([13]));
}

#[test]
fn indirect_uses_are_callers_and_examples_are_not() {
    let project = Project::with(&[
        (
            "order.ts",
            "export function order(a: number): number;\nexport function order(a: any) {\n  return a + 1;\n}\n",
        ),
        ("sort.ts", "import { order } from './order';\nexport const sort = (by) => (by ?? order)(1);\n"),
        ("list.ts", "import { order } from './order';\nexport class List {\n  first = order(0);\n}\n"),
        ("routes.ts", "import { order } from './order';\napp.get('/', () => order(2));\n"),
        ("examples/demo.ts", "import { order } from '../order';\nexport const demo = () => order(3);\n"),
    ]);
    edit(&project, "order.ts", "(a: number)", "(a: number | string)");
    edit(&project, "order.ts", "a + 1", "a + 2");
    let radii = &review(&project, "")["blast_radius"]["functions"];
    assert_eq!((each(radii, "line"), each(radii, "example_count")), (json!([2]), json!([1])));
    assert_eq!(each(&radii[0]["callers"], "name"), json!(["List", "app.get(\"/\")", "sort"]));
    assert_eq!(each(&radii[0]["callers"], "tested"), json!(["unknown", "unknown", "no"]));
}

#[test]
fn moves_and_layout_are_named_and_left_out_of_the_size() {
    let project = discounted();
    let describe = &PRICES[PRICES.find("\n\ndef describe").unwrap()..];
    edit(&project, "shop/prices.py", describe, "");
    project.write("shop/orders.py", ORDERS.replace("-tax(row)", "-tax(\n        row,\n    )") + describe);
    let report = review(&project, "");
    assert_eq!(each(&report["files"][0]["functions"], "changes"), json!([["layout"], ["moved"]]));
    assert_eq!(report["files"][0]["functions"][1]["was"]["path"], "shop/prices.py");
    assert_eq!(each(&report["files"][1]["functions"], "changes"), json!([["body"]]));
    assert_eq!(report["scope"]["lines"], json!({"added": 8, "removed": 6}));
    assert_eq!(report["scope"]["net_lines"], json!({"added": 1, "removed": 1}));
    assert_eq!(report["scope"]["reformatted"], json!([{"path": "shop/orders.py", "functions": ["refund"]}]));
    assert_eq!(creep(&project), ["shop/orders.py: `refund` is only reformatted"]);
}

#[test]
fn a_change_is_named_as_for_check() {
    let project = discounted();
    let (files, patch) = (review(&project, "")["files"].clone(), project.git("diff"));
    assert_eq!(each(&files, "path"), json!(["shop/prices.py"]));
    assert_eq!(review(&project, "--staged")["files"], json!([]));
    assert_eq!(review(&project, "tests")["files"], json!([]));
    let patched = Run::with_input(&mut project.uphold_command("review --format json --patch -"), patch.as_bytes());
    assert_eq!(patched.json()["files"], files);
    let head = project.commit();
    assert_eq!(review(&project, "--base HEAD~")["files"], files);
    let report = review(&project.cloned("--bare"), "--head HEAD");
    assert_eq!((&report["files"], &report["head"]), (&files, &json!(head)));
    project.uphold("review --head nowhere").expect_error(&["`nowhere` is not a commit"]);
}

#[test]
fn every_format_has_the_verdict_and_exit_status_of_check() {
    let project = Project::guarded();
    project.write("app/run.py", BAD);
    let (check, report) = (project.check("").json(), review(&project, ""));
    check.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&report[key], value, "{key}"));
    for format in ["text", "markdown", "html"] {
        let output = project.uphold(&format!("review --format {format}")).expect(1).stdout;
        for words in ["block", "no-eval", "What changed", "Blast radius", "no test reaches it", "Scope"] {
            assert!(output.contains(words), "{words} is not in:\n{output}");
        }
    }
}

#[test]
fn no_change_and_no_baseline_are_said_in_words() {
    assert!(shop().uphold("review").expect(0).stdout.contains("Nothing changed"));
    let plain = Project::plain();
    plain.write("a.py", SESSION);
    for format in ["text", "markdown", "json", "html"] {
        assert!(plain.uphold(&format!("review --format {format}")).expect(0).stdout.contains("there is no baseline"));
    }
}

#[test]
fn text_from_the_repository_stays_text() {
    let project = shop();
    project.write("a.test.js", "it('<b>\\x1b[2J\u{202e}@team', () => { run('<script>`') })\n");
    for format in ["text", "markdown", "json", "html"] {
        let output = project.uphold(&format!("review --color always --format {format}")).stdout;
        assert!(output.contains("@team") && !output.contains("\x1b[2J") && !output.contains('\u{202e}'), "{output}");
        assert!(format != "html" || !(output.contains("<script") || output.contains("<b>\\")), "{output}");
    }
}

#[test]
fn an_unrelated_edit_is_a_part_of_its_own() {
    let project = discounted();
    edit(&project, "shop/session.py", "3600", "86400");
    project.write("NEWS.md", "Discounts.\n");
    project.write("setup.py", "setup(version='2')\n");
    assert_eq!(creep(&project), ["shop/session.py: the edit to `lifetime` has no link to the rest of the change"]);
    let report = review(&project, "");
    assert_eq!(report["verdict"], "pass");
    assert_eq!(each(&report["scope"]["parts"], "files"), json!([["shop/prices.py"], ["shop/session.py"]]));
    assert_eq!(report["scope"]["other"]["files"], json!(["NEWS.md", "setup.py"]));
}

#[test]
fn a_test_stands_apart_only_if_it_tests_something_else() {
    let project = discounted();
    project.write("tests/test_orders.py", format!("{TEST}    assert total(()) == 0\n"));
    project.write("tests/test_cli.py", "import os\n\n\ndef test_runs():\n    assert os.system('shop') == 0\n");
    assert_eq!(creep(&project), [""; 0]);
    edit(&project, "tests/test_session.py", "lifetime()\n", "lifetime() > 60\n");
    assert_eq!(creep(&project).len(), 1);
    assert!(creep(&project)[0].starts_with("tests/test_session.py: "));
}

#[test]
fn linked_edits_are_one_part() {
    let through_orders = "from shop.orders import total\n\n\ndef lifetime():\n    return total([]) + 7\n";
    let same_word = "def lifetime(user):\n    return 60 if user.discount else 3600\n";
    for session in [through_orders, same_word] {
        let project = discounted();
        project.write("shop/session.py", session);
        project.write("tools/__init__.py", "");
        assert_eq!(creep(&project), [""; 0], "{session}");
    }
}

#[test]
fn reformatting_is_creep_only_beside_other_work() {
    let project = shop();
    project.write("shop/session.py", "def lifetime( ):\n  return (3600)\n");
    assert_eq!(creep(&project), [""; 0]);
    edit(&project, "shop/prices.py", "RATE", "rate(row)");
    assert_eq!(creep(&project), ["shop/session.py: this file is only reformatted"]);
}
