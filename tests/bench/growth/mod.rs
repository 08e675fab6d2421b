//! What `check` costs at ten times the work.

mod repeated;

use self::repeated::Repeated;
use crate::measure::{self, Cost, Table};
use crate::support::Project;

#[derive(Clone, Copy)]
struct Work {
    /// All of them are changed.
    files: usize,
    functions: usize,
    branches: usize,
    contracts: usize,
}

const SMALL: Work = Work { files: 1, functions: 10, branches: 5, contracts: 3 };

pub fn run(table: &mut Table) {
    type Scaled = fn(usize) -> Work;
    let dimensions: [(&str, Scaled); 4] = [
        ("file size", |times| Work { functions: 200 * times, ..SMALL }),
        ("function size", |times| Work { branches: 100 * times, ..SMALL }),
        ("contracts", |times| Work { functions: 100, contracts: 12 * times, ..SMALL }),
        ("change size", |times| Work { files: 30 * times, ..SMALL }),
    ];
    for (name, work) in dimensions {
        compare(table, name, [1, 10].map(|times| cost(work(times))));
    }
    for (name, count, files) in repeated::ALL {
        compare(table, name, [1, 10].map(|times| cost_of_repeated(files, count * times)));
    }
}

fn compare(table: &mut Table, name: &str, [small, large]: [Cost; 2]) {
    table.compare(&format!("{name}, tenfold: time"), "ms", large.cpu_milliseconds, small.cpu_milliseconds, 10.0);
    table.compare(&format!("{name}, tenfold: memory"), "MB", large.peak_megabytes, small.peak_megabytes, 10.0);
}

fn cost_of_repeated(files: Repeated, count: usize) -> Cost {
    let (project, before, after) = (Project::unborn(), files(count, false), files(count, true));
    before.iter().for_each(|(path, text)| project.write(path, text));
    project.commit();
    before.keys().filter(|path| !after.contains_key(*path)).for_each(|path| project.remove(path));
    after.iter().for_each(|(path, text)| project.write(path, text));
    least_cost(&project)
}

fn cost(work: Work) -> Cost {
    let project = Project::unborn();
    project.write("rules.contract", (0..work.contracts).map(contract).collect::<String>());
    let write_all = |is_broken| {
        (0..work.files).for_each(|file| project.write(&format!("app/part_{file}.py"), source(work, file, is_broken)));
    };
    write_all(false);
    project.commit();
    write_all(true);
    let found = project.check("").expect(1).found();
    assert!(found.iter().filter(|each| each.starts_with("rule-0 ")).count() == work.files, "{found:?}");
    least_cost(&project)
}

fn least_cost(project: &Project) -> Cost {
    let runs = (0..7).map(|_| measure::cost(&mut project.uphold_command("check --format json")));
    runs.min_by(|left, right| left.cpu_milliseconds.total_cmp(&right.cpu_milliseconds)).unwrap()
}

/// Each has patterns of its own, so that no result is shared between them.
fn contract(number: usize) -> String {
    let clause = match number % 3 {
        0 => format!("allow `gateway.charge(...)` or `charge_{number}()` only if not `ledger.seen(...)`"),
        1 => format!("require `ledger.record(...)` or `record_{number}()` after `gateway.charge(...)`"),
        _ => format!("forbid flow parameter card to `log.info(...)` or `log_{number}(...)`"),
    };
    format!("contract rule-{number} {{\n  {clause}\n}}\n")
}

/// The change edits every function, and takes the guard out of the first.
fn source(work: Work, file: usize, is_changed: bool) -> String {
    let mut text = format!("def settle_{file}(card, total):\n    ledger.record(gateway.charge(card, total))\n");
    for function in 0..work.functions {
        text += &format!("\n\ndef pay_{file}_{function}(order, card):\n    total = {}\n", u8::from(is_changed));
        if function > 0 || !is_changed {
            text += "    if ledger.seen(order.id):\n        return None\n";
        }
        for branch in 0..work.branches {
            text +=
                &format!("    if order.has({branch}):\n        total += price({function})\n        log.info(total)\n");
        }
        text += &format!("    return settle_{file}(card, total)\n");
    }
    text
}
