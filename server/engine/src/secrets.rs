//! The strings that only the parameter which gets them shows to be secret.

use std::ops::Range;

use uphold_db::NodeRef;
use uphold_diff::Diff;
use uphold_secrets::{is_secret_under, mask_quoted};
use uphold_semantic::Program;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use crate::Finding;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The bytes of each such string in a file, among those that are wanted.
pub fn arguments(program: &Program, path: &str, is_wanted: impl Fn(Range<usize>) -> bool) -> Vec<Range<usize>> {
    let view = program.view();
    let Some(module) = program.file(path).and_then(|file| view.module(file).ok()) else { return Vec::new() };
    let text = module.node.file().text().as_str();
    let mut found = Vec::new();
    for call in module.calls() {
        let wanted = |argument| content(argument).filter(|range| is_wanted(range.clone()));
        if !call::arguments(call.node).any(|argument| wanted(argument).is_some()) {
            continue;
        }
        let targets = view.targets(call);
        let callees: Vec<NodeRef<'_>> = targets.functions.iter().map(|&target| view.code(target)).collect();
        for (argument, parameter) in callees.iter().flat_map(|callee| call::bind(call.node, callee.node)) {
            let name = ast::Param::of(parameter).target().text();
            found.extend(wanted(argument).filter(|range| is_secret_under(name, &text[range.clone()])));
        }
    }
    found
}

/// What stands between the quotes of an argument that is a string, or is converted from one.
fn content(argument: Node<'_>) -> Option<Range<usize>> {
    let value = ast::peel(call::value_of(argument));
    if let Some((_, operand)) = call::known(value) {
        return content(operand);
    }
    let source = value.is(Kind::String).then(|| value.source())?;
    let rest = source[source.find(QUOTES)?..].trim_start_matches(QUOTES);
    let start = value.span().start as usize + source.len() - rest.len();
    Some(start..start + rest[..rest.rfind(QUOTES)?].trim_end_matches(QUOTES).len())
}

/// Masks those of the files that a finding points to, wherever it quotes them.
pub fn mask(diff: Diff<'_>, finding: &mut Finding) {
    let Finding { location, message, related, help, .. } = finding;
    let mut paths =
        Vec::from_iter(related.iter().map(|step| step.location.path.clone()).chain([location.path.clone()]));
    paths.sort();
    paths.dedup();
    let mut texts = Vec::from_iter(related.iter_mut().map(|step| &mut step.message).chain([message]).chain(help));
    texts.retain(|text| text.contains(['"', '\'']));
    for (path, program) in paths.iter().flat_map(|path| [(path, diff.new), (path, diff.old)]) {
        let is_unchanged = std::ptr::eq(program, diff.old) && diff.new.file(path).is_some_and(|it| !diff.touches(it));
        let source = program.file(path).and_then(|file| program.view().text(file).ok());
        let Some(source) = source.filter(|_| !texts.is_empty() && !is_unchanged) else { continue };
        let may_be_quoted = |range: Range<usize>| {
            let secret = &source.as_str()[range];
            let start = &secret[..secret.floor_char_boundary(3)];
            texts.iter().any(|text| text.split(QUOTES).skip(1).any(|quoted| quoted.starts_with(start)))
        };
        for range in arguments(program, path, may_be_quoted) {
            texts.iter_mut().for_each(|text| **text = mask_quoted(text, &source.as_str()[range.clone()]).into_owned());
        }
    }
}
