//! What a field lost that the neutral form does not keep: a rule in its tag, or a keyword such as `volatile`.

use rustc_hash::FxHashMap;
use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Node};

use super::topics::{Setting, Topic, suggests};
use super::{HELP, sole_deletion};
use crate::Check;
use crate::code::field_source;
use crate::context::{ChangedFile, Context, Version, differing_lines};
use crate::findings::{Details, by_cause, head_location};
use crate::words::identifiers;

/// A keyword, or one rule of a tag such as `validate:"required,max=9"`.
#[derive(Clone, Copy, PartialEq)]
struct Mark<'a> {
    /// Empty for a keyword.
    tag: &'a str,
    rule: &'a str,
}

pub fn findings(context: &Context<'_>, check: &Check) -> Vec<Finding> {
    let files = context.files.iter().filter(|file| file.is_wanted && !file.is_test && file.new_error.is_none());
    let lost = files.flat_map(|file| lost_in(file)).map(|(old, new, mark)| {
        let what = match mark.tag {
            "" => format!("is no longer `{}`", mark.rule),
            tag => format!("no longer has `{}` in its `{tag}` tag", mark.rule),
        };
        let message = format!("the field `{}` {what}", name_of(new.node).1);
        let edits = sole_deletion(context, old, new).into_iter().collect();
        (new.file, check.finding(head_location(new), message).help(HELP).removed(old).restore("Restore it", edits))
    });
    by_cause(lost)
}

/// Both versions of each field that lost a safeguard, and got nothing in its place.
fn lost_in<'a>(file: &ChangedFile<'a>) -> Vec<(NodeRef<'a>, NodeRef<'a>, Mark<'a>)> {
    let Some(text) = file.old.and_then(Version::text) else { return Vec::new() };
    let Some((old, new)) = file.old_module().zip(file.new_module()) else { return Vec::new() };
    let edited = differing_lines(text, file.new_text());
    let touched = Vec::from_iter(fields(old).filter(|field| edited.contains(field.span())));
    if touched.is_empty() {
        return Vec::new();
    }
    let kept = FxHashMap::from_iter(fields(new).map(|field| (name_of(field.node), field)));
    let lost = touched.into_iter().filter_map(|old| {
        let new = *kept.get(&name_of(old.node)).filter(|new| type_of(new.node) == type_of(old.node))?;
        let (before, after) = (marks(old.node), marks(new.node));
        let is_replaced = |mark: &Mark<'_>| after.iter().any(|it| it.tag == mark.tag && !before.contains(it));
        let mark = before.iter().find(|mark| !after.contains(mark) && protects(**mark) && !is_replaced(mark))?;
        Some((old, new, *mark))
    });
    lost.collect()
}

fn fields(module: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    let members = module.classes().flat_map(|class| ast::Class::of(class.node).members());
    members.filter(|member| member.is(Kind::Let)).map(move |field| module.at(field))
}

fn name_of(field: Node<'_>) -> (Option<&str>, &str) {
    (function::class_of(field).map(Node::text), ast::Declaration::of(field).target().text())
}

fn type_of(field: Node<'_>) -> Option<u64> {
    ast::Declaration::of(field).declared_type().map(Node::fingerprint)
}

fn marks(field: Node<'_>) -> Vec<Mark<'_>> {
    let (source, name) = (field_source(field), name_of(field).1);
    let heading = source.lines().find(|line| identifiers(line).any(|word| word == name)).unwrap_or_default();
    let keywords = identifiers(heading).take_while(|word| *word != name).map(|rule| Mark { tag: "", rule });
    let is_tagged = ast::Declaration::of(field).value().is_none();
    let tags = source.split('`').nth(1).filter(|_| is_tagged).unwrap_or_default();
    let rules = tags.split('"').step_by(2).zip(tags.split('"').skip(1).step_by(2)).flat_map(|(tag, rules)| {
        let names = rules.split([',', ';']).filter_map(|rule| rule.split(['=', '(', ':']).next());
        names.map(move |rule| Mark { tag: tag.trim_matches([' ', ':']), rule })
    });
    keywords.chain(rules).collect()
}

fn protects(Mark { tag, rule }: Mark<'_>) -> bool {
    let has = |topic, name, setting| suggests(topic, &[name], setting);
    match (tag, rule) {
        ("", keyword) => has(Topic::Atomic, keyword, Setting::Keywords),
        (_, "") => false,
        _ if has(Topic::Clean, tag, Setting::Tags) => rule != "-" && !has(Topic::Clean, rule, Setting::Loosenings),
        // A dash keeps a field out of what is sent.
        (_, "-") => has(Topic::Scope, tag, Setting::Tags),
        _ => has(Topic::Once, tag, Setting::Tags) && has(Topic::Once, rule, Setting::Marks),
    }
}
