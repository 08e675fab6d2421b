//! Why code that resembles a pattern is no match.

use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, call, excerpt, peel};
use uphold_syntax::pattern::{Hole, shown};
use uphold_syntax::{Kind, Node};

use super::unify::{Unifier, fits};
use super::written::has_all_of;
use super::{Arguments, Match, Matcher};
use crate::View;

pub struct Miss<'a> {
    pub code: NodeRef<'a>,
    /// How many parts of the pattern the code lacks.
    pub distance: usize,
    pub reason: String,
}

impl Matcher {
    /// The code in a file that has something of a pattern, and does not match it.
    pub fn misses<'a>(&self, view: &View<'a>, file: FileId) -> Vec<Miss<'a>> {
        let Ok(module) = view.module(file) else { return Vec::new() };
        let mut misses = Vec::new();
        for pattern in self.patterns(view, module.language()).filter(|pattern| pattern.roots().count() == 1) {
            let root = self.root(pattern).0;
            for code in self.candidates(view, module, pattern).into_iter().map(|id| module.at_id(id)) {
                let reasons = self.unifier(view, Arguments::Unknown).differences(root, code);
                let distance = reasons.len();
                misses.extend(reasons.into_iter().next().map(|reason| Miss { code, distance, reason }));
            }
        }
        misses
    }
}

impl<'a> Unifier<'_, 'a> {
    /// None for code that has nothing in common with the pattern.
    fn differences(&self, pattern: Node<'_>, code: NodeRef<'a>) -> Vec<String> {
        let mut reasons = Vec::new();
        if !has_all_of(pattern, code) && (Hole::of(pattern).is_none() || code.annotations().next().is_some()) {
            reasons.push("it lacks the pattern's `await`, `?`, cast, type arguments or keyword".to_owned());
        }
        if let Some((wanted, given)) = ast::Call::cast(pattern).zip(ast::Call::cast(code)) {
            reasons.extend(self.difference(wanted.callee(), given.callee()));
            reasons.extend(self.argument_differences(wanted, given));
        } else if ast::last_name(pattern).is_some() && Hole::of(pattern).is_none() {
            reasons.extend(self.difference(pattern, code));
        } else if pattern.kind() == code.kind() && fits(pattern.text(), code.text()) {
            let parts =
                Vec::from_iter(pattern.children().zip(code.children()).filter(|(it, _)| it.present().is_some()));
            let differing = parts.iter().filter_map(|&(wanted, given)| self.difference(wanted, code.at(given)));
            let differing = Vec::from_iter(differing);
            if differing.len() < parts.len() {
                reasons.extend(differing);
            }
        }
        reasons
    }

    fn is_match(&self, pattern: Node<'_>, code: NodeRef<'a>) -> bool {
        !self.node(pattern, code, Match::default()).is_empty()
    }

    fn difference(&self, pattern: Node<'_>, code: NodeRef<'a>) -> Option<String> {
        let objects = ast::member(pattern).zip(ast::member(code.node));
        Some(match objects.filter(|((_, wanted), (_, given))| fits(wanted, given)) {
            _ if self.is_match(pattern, code) => return None,
            Some(((wanted, _), (given, _))) => format!("its object `{}` is not `{}`", excerpt(given), shown(wanted)),
            None if code.is(Kind::Missing) => format!("it has no `{}`", shown(pattern)),
            None if pattern.is(Kind::Name) && code.is(Kind::Member) && fits(pattern.text(), code.text()) => {
                format!("it is a member of an object, which `$_.{}` would match", shown(pattern))
            }
            None => format!("`{}` is not `{}`", excerpt(code.node), shown(pattern)),
        })
    }

    fn argument_differences(&self, wanted: ast::Call<Node<'_>>, given: ast::Call<NodeRef<'a>>) -> Vec<String> {
        if !self.entries(&Vec::from_iter(wanted.arguments()), *given, Match::default()).is_empty() {
            return Vec::new();
        }
        let is_run = |argument: &Node<'_>| Hole::of(*argument) == Some(Hole::Ellipsis);
        let (keyed, placed): (Vec<_>, Vec<_>) = wanted.arguments().partition(|it| it.is(Kind::Pair) && !is_run(it));
        let mut reasons = Vec::new();
        for pair in keyed.into_iter().map(ast::Pair::of) {
            let own = given.arguments().filter_map(ast::Pair::cast).find(|it| fits(pair.key().text(), it.key().text()));
            reasons.extend(match own {
                Some(own) => self.difference(pair.value(), own.value()),
                None => Some(format!("it has no argument `{}`", shown(pair.key()))),
            });
        }
        for (&part, argument) in placed.iter().take_while(|it| !is_run(it)).zip(given.arguments()) {
            reasons.extend(self.difference(part, argument.at(peel(call::value_of(argument.node)))));
        }
        if reasons.is_empty() {
            let (own, fixed) = (given.arguments().count(), wanted.arguments().filter(|it| !is_run(it)).count());
            reasons.push(match placed.iter().any(is_run) {
                false if own > fixed => format!("it has {own} arguments and the pattern {fixed}; `...` takes any more"),
                _ if own < fixed => format!("it has {own} of the pattern's {fixed} arguments"),
                _ => "none of its arguments fits where the pattern wants one".to_owned(),
            });
        }
        reasons
    }
}
