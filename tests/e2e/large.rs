//! What a check leaves out in a large repository, and what it must not.

use crate::support::Project;

const CONTRACT: &str = "contract locked {\n  allow `db.write(...)` only after `lock(...)`\n}\n";
const STORE: &str = "def save():\n    lock()\n    db.write()\n";

fn large(contract: &str) -> Project {
    let project = Project::unborn();
    (0..501).for_each(|number| project.write(&format!("lib/m{number}.py"), format!("N = {number}\n")));
    project.write("rules.contract", contract);
    project.write("store.py", STORE);
    project.commit();
    project
}

#[test]
fn an_anchor_that_the_change_takes_away_is_reported() {
    let project = large(CONTRACT);
    for emptied in ["def save():\n    lock()\n    db.read()\n", "LIMIT = 1\n"] {
        project.write("store.py", emptied);
        assert!(project.check("").found().contains(&"anchor-lost rules.contract:2".to_owned()));
    }
}

#[test]
fn an_anchor_that_never_matched_is_reported_with_its_contract_and_by_all() {
    let mistyped = CONTRACT.replace("db.write", "db.wrote");
    let project = large(&mistyped);
    project.write("lib/m0.py", "N = -1\n");
    project.check("").expect_pass();
    assert_eq!(project.check("--all").found(), ["anchor-lost rules.contract:2"]);
    project.write("rules.contract", format!("{mistyped}\n# A note.\n"));
    assert_eq!(project.check("").found(), ["anchor-lost rules.contract:2"]);
}

#[test]
fn a_handler_outside_the_scope_is_covered_by_a_registration_inside() {
    let project =
        large("contract open {\n  in \"app/**\"\n  on passed to `router.add(...)`\n  forbid `eval(...)`\n}\n");
    project.write("app/routes.py", "from views import show\n\nrouter.add('/', show)\n");
    project.write("views.py", "def show(text):\n    count()\n");
    project.commit();
    project.write("views.py", "def show(text):\n    count()\n    eval(text)\n");
    project.check("").expect_block(&["open views.py:3"]);
}

/// `helper_0` has the match, and each further helper calls it. The change edits them all.
fn swept(contract: &str, helpers: usize) -> Project {
    let project = large(contract);
    let write = |number: usize, value: usize| {
        let call = if number == 0 { "audit.log(row)" } else { "helper_0(row)" };
        let import = if number == 0 { "" } else { "from app.part_0 import helper_0\n" };
        let text = format!("{import}def helper_{number}(row):\n    {call}\n    return {value}\n");
        project.write(&format!("app/part_{number}.py"), text);
    };
    (0..helpers).for_each(|number| write(number, 0));
    project.commit();
    (0..helpers).for_each(|number| write(number, 1));
    project
}

const PRESERVED: &str = "contract audited {\n  preserve `audit.log(...)`\n}\n";
const NOT_IN_A_LOOP: &str = "contract audited {\n  forbid `audit.log(...)` inside loop\n}\n";

#[test]
fn a_sweeping_change_is_judged_whole_where_few_functions_lead_to_a_match() {
    let start = "from app.part_0 import helper_0\ndef helper_7(row):\n";
    for (contract, body, place) in [
        (PRESERVED, "    return 1\n", "audited app/part_7.py:2"),
        (NOT_IN_A_LOOP, "    for each in row:\n        helper_0(each)\n", "audited app/part_7.py:4"),
    ] {
        let project = swept(contract, 200);
        project.check("").expect_pass();
        project.write("app/part_7.py", format!("{start}{body}"));
        assert!(project.check("").expect(1).found().contains(&place.to_owned()));
    }
}

#[test]
fn a_sweeping_change_is_unknown_where_many_do_and_is_still_blocked_near_the_match() {
    let project = swept(PRESERVED, 600);
    assert_eq!(project.check("").expect(0).found(), ["audited rules.contract:2"]);
    project.check("app/part_599.py").expect_pass();
    project.write("app/part_0.py", "def helper_0(row):\n    return 1\n");
    assert!(project.check("").expect(1).found().contains(&"audited app/part_0.py:1".to_owned()));
}
