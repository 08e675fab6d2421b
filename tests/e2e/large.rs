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
