//! Lists of the paths that anyone may call, in code or in a configuration file.

use uphold_config::{Tree, Value};
use uphold_contract::quoted;
use uphold_db::{FileId, NodeRef};
use uphold_semantic::View;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Node};

use crate::draft::{Claim, Draft, DraftScope, Site};
use crate::names::WORDS;
use crate::survey::{Survey, can_be_written};
use crate::{Habit, names};

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let (program, roles) = (survey.program, survey.change.roles());
    let mut lists = survey.gather(|_, module| module.descendants().filter_map(|it| constant(module.at(it))).collect());
    for file in program.files() {
        let path = program.path(file).as_str();
        let is_settings = WORDS.settings_formats.has(path.rsplit('.').next().unwrap_or_default())
            && WORDS.settings_files.starts(names::stem(path));
        if is_settings && can_be_written(path) && !names::is_peripheral(path) && !roles.is_test(path) {
            lists.extend(settings(&program.view(), file).into_iter().map(|key| (key, Site::file(path))));
        }
    }
    let scope = DraftScope { within: lists.iter().map(|(_, it)| it.path().to_owned()).collect(), ..Default::default() };
    let claim = |(name, sites): (String, _)| {
        let name = if name.split('.').all(names::is_plain) { name } else { quoted(&name) };
        Claim::new(format!("freeze shrink-only {name}"), sites)
    };
    let claims = Vec::from_iter(super::grouped(lists).into_iter().map(claim));
    let why = "Anyone may call these paths, so a new one needs a second look.".to_owned();
    let draft = Draft { scope, claims, noun: "lists", ..Draft::new(Habit::OpenPaths, "no new open path", why, 1.7) };
    Vec::from_iter((!draft.claims.is_empty()).then_some(draft))
}

fn constant(code: NodeRef<'_>) -> Option<(String, Site)> {
    let (target, value) = ast::assignment(code.node)?;
    let is_named = target.is(Kind::Name) && names::lists_open_paths(target.text());
    let texts = value.descendants().filter(|it| it.is(Kind::String)).map(Node::text);
    let is_list = is_named && !value.is(Kind::Function) && function::enclosing(code.node).is_none() && are_paths(texts);
    is_list.then(|| (target.text().to_owned(), Site::of(code.at(target))))
}

/// The dotted keys of such lists.
fn settings(view: &View<'_>, file: FileId) -> Vec<String> {
    let read = uphold_config::read(view, file);
    let (mut keys, mut pending) = (Vec::new(), Vec::<(String, &Tree)>::new());
    pending.extend(read.as_ref().as_ref().ok().map(|tree| (String::new(), tree)));
    while let Some((key, tree)) = pending.pop() {
        if matches!(tree.value, Value::List(_)) && names::lists_open_paths(&key) && are_paths(tree.texts()) {
            keys.push(key.clone());
        }
        let below = |inner: &str| if key.is_empty() { inner.to_owned() } else { format!("{key}.{inner}") };
        pending.extend(tree.items().iter().flat_map(Tree::entries).map(|(inner, value)| (below(inner), value)));
    }
    keys
}

fn are_paths<'t>(texts: impl Iterator<Item = &'t str>) -> bool {
    let (paths, others): (Vec<&str>, Vec<&str>) = texts.partition(|it| it.trim_start_matches('^').starts_with('/'));
    paths.len() >= 2 && paths.len() > others.len()
}
