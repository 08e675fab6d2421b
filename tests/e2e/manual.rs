//! Runs the examples in the manual: each `contract` block, and the `diff` block that follows it.

use std::collections::BTreeMap;
use std::fs;

use crate::support::{Project, source_root};

/// The fenced blocks of a page, each with its language.
fn blocks(page: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(source_root().join(page)).unwrap();
    let fenced = text.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(language, body)| (language.to_owned(), format!("{body}\n"))).collect()
}

/// The files of a diff, without the lines that start with `dropped`.
fn side(diff: &str, dropped: char) -> BTreeMap<&str, String> {
    let (mut files, mut path) = (BTreeMap::<&str, String>::new(), "");
    for line in diff.lines() {
        if let Some(name) = line.strip_prefix("--- ") {
            path = name;
        } else if !line.starts_with(dropped) {
            files.entry(path).or_default().extend([line.get(1..).unwrap_or_default(), "\n"]);
        }
    }
    files
}

fn run_examples(page: &str) -> usize {
    let blocks = blocks(page);
    let examples = blocks.iter().enumerate().filter(|(_, (language, _))| language == "contract");
    let run = |(index, (_, contract)): (usize, &(String, String))| {
        let diff = blocks.get(index + 1).filter(|(language, _)| language == "diff").map_or("", |(_, diff)| diff);
        let project = Project::unborn();
        project.write("example.contract", contract);
        side(diff, '+').iter().for_each(|(path, text)| project.write(path, text));
        project.commit();
        let before = project.check("--all");
        assert_eq!(before.json()["findings"], serde_json::json!([]), "{page}: the code must keep\n{contract}");
        if !diff.is_empty() {
            side(diff, '-').iter().for_each(|(path, text)| project.write(path, text));
            let (after, id) = (project.check(""), contract.split_whitespace().nth(1).unwrap());
            assert!(
                after.found().iter().any(|found| found.starts_with(&format!("{id} "))),
                "{page}: the diff must break\n{contract}"
            );
            after.expect(1);
        }
    };
    examples.map(run).count()
}

#[test]
fn the_examples_of_the_reference_hold() {
    assert!(run_examples("docs/contracts.md") >= 9);
}

#[test]
fn the_example_about_routes_holds() {
    assert!(run_examples("docs/routes.md") >= 1);
}

#[test]
fn the_recipes_of_the_cookbook_hold() {
    assert!(run_examples("docs/cookbook.md") >= 20);
}
