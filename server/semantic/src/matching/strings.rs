//! Matches the strings of a pattern.

use uphold_db::NodeRef;
use uphold_syntax::pattern::{Hole, name_fits};
use uphold_syntax::{Kind, Node};

use super::Match;
use super::unify::{Solutions, Unifier, initial_value};
use crate::View;

/// How many parts a text may have and still count as one string.
const MAX_PARTS: usize = 64;

impl<'a> Unifier<'_, 'a> {
    pub(super) fn string(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        let joined = is_joined(code).then(|| joined_text(self.view, code)).flatten();
        let text = if code.is(Kind::String) { Some(code.text()) } else { joined.as_deref() };
        match (Hole::named(pattern.text()), text) {
            (Some(hole), Some(_)) => self.fill(hole, code, found),
            (None, Some(text)) if name_fits(pattern.text(), text) => vec![found],
            _ => Vec::new(),
        }
    }
}

fn is_joined(code: NodeRef<'_>) -> bool {
    code.is(Kind::Template) || (code.is(Kind::Binary) && code.text() == "+")
}

/// The text of a sum or a template that has only strings and constants in it.
fn joined_text<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<String> {
    let (mut text, mut pending) = (String::new(), vec![code]);
    for _ in 0..MAX_PARTS {
        let Some(part) = pending.pop() else { return Some(text) };
        if part.is(Kind::String) {
            text.push_str(part.text());
        } else if is_joined(part) {
            pending.extend(Vec::from_iter(part.children()).into_iter().rev().map(|inner| part.at(inner)));
        } else {
            pending.push(initial_value(view, part)?);
        }
    }
    None
}
