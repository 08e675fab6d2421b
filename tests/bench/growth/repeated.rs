//! Changes that have one thing very many times.

use std::collections::BTreeMap;

pub type Files = BTreeMap<String, String>;

/// Makes the baseline, or with `true` the new state.
pub type Repeated = fn(count: usize, is_changed: bool) -> Files;

/// Each with its usual count.
pub const ALL: [(&str, usize, Repeated); 7] = [
    ("weakened tests in a file", 200, weakened_tests),
    ("rewritten tests in a file", 200, rewritten_tests),
    ("workflow steps", 100, workflow_steps),
    ("moved files", 100, moved_files),
    ("waivers", 100, waivers),
    ("routes", 200, routes),
    ("implementations", 100, implementations),
];

fn files<const N: usize>(files: [(&str, String); N]) -> Files {
    files.into_iter().map(|(path, text)| (path.to_owned(), text)).collect()
}

fn weakened_tests(count: usize, is_changed: bool) -> Files {
    let relation = if is_changed { ">=" } else { "==" };
    let test = |each| format!("def test_total_{each}():\n    assert total(make({each})) {relation} {each}\n");
    files([("tests/test_cart.py", (0..count).map(test).collect())])
}

fn rewritten_tests(count: usize, is_changed: bool) -> Files {
    let (name, more) = if is_changed { ("sum", ", 1") } else { ("total", "") };
    let test = |each| format!("def test_{name}_{each}():\n    assert {name}(make({each}{more})) == {each}\n");
    files([("tests/test_cart.py", (0..count).map(test).collect())])
}

fn workflow_steps(count: usize, is_changed: bool) -> Files {
    let end = if is_changed { " || true" } else { "" };
    let step = |each| format!("      - name: Part {each}\n        run: pytest tests/part_{each}{end}\n");
    let steps: String = (0..count).map(step).collect();
    files([(".github/workflows/ci.yml", format!("on: push\njobs:\n  test:\n    steps:\n{steps}"))])
}

fn moved_files(count: usize, is_changed: bool) -> Files {
    let file = |each| {
        let function = |part| format!("def pay_{each}_{part}(order):\n    return charge_{each}(order, {part})\n");
        let (path, end) = if is_changed { ("new/piece", "FEE = 1\n") } else { ("old/part", "") };
        (format!("{path}_{each}.py"), (0..5).map(function).collect::<String>() + end)
    };
    (0..count).map(file).collect()
}

fn waivers(count: usize, is_changed: bool) -> Files {
    let waived = |each| {
        format!("def run_{each}(text):\n    # uphold: allow no-eval -- trusted\n    eval(text + '{is_changed}')\n")
    };
    let contract = "contract no-eval {\n  forbid `eval(...)`\n}\n";
    files([("rules.contract", contract.to_owned()), ("app.py", (0..count).map(waived).collect())])
}

fn routes(count: usize, is_changed: bool) -> Files {
    let route = |each| {
        let guard = if is_changed && each == 0 { "" } else { "    require_admin()\n" };
        format!("@app.route('/admin/item{each}')\ndef item_{each}():\n{guard}    return load('{is_changed}')\n")
    };
    let routes: String = (0..count).map(route).collect();
    let contract = "contract admin {\n  on route \"/admin/**\"\n  require `require_admin(...)`\n}\n";
    let app = format!("from flask import Flask\napp = Flask(__name__)\n{routes}");
    files([("rules.contract", contract.to_owned()), ("app.py", app)])
}

fn implementations(count: usize, is_changed: bool) -> Files {
    let guard = if is_changed { "" } else { "auth.require(id);" };
    let implementation = |each| {
        let method = format!("public void remove(int id) {{ {guard} db.delete(id + {each}); }}");
        (format!("Store{each}.java"), format!("class Store{each} implements Store {{ {method} }}\n"))
    };
    let contract = "contract guard {\n  on Api.remove\n  allow `db.delete(...)` only after `auth.require(...)`\n}\n";
    let mut all = files([
        ("rules.contract", contract.to_owned()),
        ("Store.java", "interface Store { void remove(int id); }\n".to_owned()),
        ("Api.java", "class Api { Store store; void remove(int id) { store.remove(id); } }\n".to_owned()),
    ]);
    all.extend((0..count).map(implementation));
    all
}
