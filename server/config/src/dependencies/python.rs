//! Python's many ways to declare a requirement.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_syntax::ast::{self, last_name};
use uphold_syntax::languages::{file_name, folder_of};
use uphold_syntax::{Kind, Text};

use super::{Found, entries};
use crate::{Tree, Value};
use uphold_semantic::constants::resolved;

pub fn is_requirements(path: &str) -> bool {
    (path.ends_with(".txt") || path.ends_with(".in"))
        && (file_name(path).contains("requirements") || file_name(folder_of(path)) == "requirements")
}

/// The package in a requirement such as `requests[socks]>=2; python_version < "4"`.
fn package(requirement: &str) -> Option<String> {
    let requirement = requirement.split_once("#egg=").map_or(requirement, |(_, name)| name).trim_start();
    let end = requirement.find(|each: char| !each.is_alphanumeric() && !"-_.".contains(each));
    let (name, rest) = requirement.split_at(end.unwrap_or(requirement.len()));
    (name.starts_with(char::is_alphanumeric) && !rest.starts_with([':', '/', '+'])).then(|| name.to_owned())
}

pub fn requirements(text: &Text) -> Result<Found, String> {
    let lines: Vec<&str> = text.as_str().lines().collect();
    // A compiled list says which of its packages only other packages ask for.
    let is_indirect = |index: usize| {
        let below = lines[index + 1..].iter().take_while(|line| line.starts_with(char::is_whitespace));
        let notes = [&lines[index]].into_iter().chain(below).filter_map(|line| Some(line.split_once('#')?.1));
        let notes = notes.collect::<String>();
        notes.trim_start().starts_with("via") && !notes.contains("-r ") && !notes.contains('(')
    };
    let direct =
        (0..lines.len()).filter_map(|index| Some((package(lines[index])?, index))).filter(|it| !is_indirect(it.1));
    Ok(direct.map(|(name, index)| (name, index as u32 + 1)).collect())
}

/// The requirements in a list, in a table of lists, or on the lines of one value.
fn listed(tree: &Tree) -> Found {
    match &tree.value {
        Value::Scalar(text) => {
            (tree.line..).zip(text.lines()).filter_map(|(line, each)| Some((package(each)?, line))).collect()
        }
        Value::List(items) => items.iter().flat_map(listed).collect(),
        Value::Map(groups) => groups.iter().filter(|it| it.0 != "include-group").flat_map(|it| listed(&it.1)).collect(),
    }
}

/// What stands at a path of keys, in which `*` is any key.
fn at<'t>(tree: &'t Tree, path: &str) -> Vec<&'t Tree> {
    path.split('.').fold(vec![tree], |trees, key| {
        let entries = trees.into_iter().flat_map(Tree::entries);
        entries.filter(|(name, _)| key == "*" || name == key).map(|(_, value)| value).collect()
    })
}

pub fn project(tree: &Tree) -> Found {
    let lists = [
        "project.dependencies",
        "project.optional-dependencies",
        "dependency-groups",
        "build-system.requires",
        "tool.uv.dev-dependencies",
        "tool.rye.dev-dependencies",
        "tool.pdm.dev-dependencies",
        "tool.hatch.envs.*.dependencies",
        "tool.hatch.envs.*.extra-dependencies",
        "tool.flit.metadata.requires",
        "tool.flit.metadata.requires-extra",
    ];
    let tables = ["tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group.*.dependencies"];
    let keys = tables.iter().flat_map(|path| at(tree, path)).flat_map(Tree::entries);
    let keys = keys.map(|(name, value)| (name.clone(), value.line));
    lists.iter().flat_map(|path| at(tree, path)).flat_map(listed).chain(keys).collect()
}

pub fn setup_config(tree: &Tree) -> Found {
    let options = entries(tree, &["options"]).filter(|(key, _)| is_requirements_key(key)).map(|(_, value)| value);
    options.chain(tree.get("options.extras_require")).flat_map(listed).collect()
}

pub fn tox(tree: &Tree) -> Found {
    at(tree, "*.deps").into_iter().flat_map(listed).collect()
}

pub fn conda(tree: &Tree) -> Found {
    tree.get("dependencies").map(listed).unwrap_or_default()
}

fn is_requirements_key(key: &str) -> bool {
    matches!(key, "install_requires" | "extras_require" | "tests_require" | "setup_requires")
}

pub fn setup_script<'a>(view: &View<'a>, root: NodeRef<'a>) -> Found {
    fn collect<'a>(view: &View<'a>, code: NodeRef<'a>, depth: usize, found: &mut Found) {
        let code = resolved(view, code);
        match code.kind() {
            Kind::String => found.extend(code.text().lines().filter_map(package).map(|name| (name, code.line()))),
            _ if depth == 0 => {}
            Kind::Pair => collect(view, ast::Pair::of(code).value(), depth - 1, found),
            Kind::Call if last_name(ast::Call::of(code.node).callee()) != Some("dict") => {}
            Kind::List | Kind::Record | Kind::Binary | Kind::Spread | Kind::Call => {
                code.children().for_each(|child| collect(view, code.at(child), depth - 1, found));
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    for pair in root
        .descendants()
        .filter(|node| ast::Pair::cast(*node).is_some_and(|pair| is_requirements_key(pair.key().text())))
    {
        collect(view, root.at(pair), 6, &mut found);
    }
    found
}
