//! Matches lists: runs with `...`, and entries in any order.

use uphold_db::NodeRef;
use uphold_syntax::ast;
use uphold_syntax::pattern::Hole;
use uphold_syntax::{Kind, Node, Span};

use super::Match;
use super::fields::Entry;
use super::literal_lists::spread_arguments;
use super::unify::{Solutions, Unifier, fits};

/// Several `...` in a long list match in very many ways, which say nothing new after the first few.
const MAX_SOLUTIONS: usize = 64;
/// Each further `...` multiplies the ways to try by the length of the list.
const MAX_TRIES: usize = 100_000;

impl<'a> Unifier<'_, 'a> {
    /// Matches in order. With `open_ended`, more code may follow.
    pub fn sequence(
        &self,
        wanted: &[Node<'_>],
        given: &[NodeRef<'a>],
        open_ended: bool,
        found: Match<'a>,
    ) -> Solutions<'a> {
        let Some((&first, rest)) = wanted.split_first() else {
            return if given.is_empty() || open_ended { vec![found] } else { Vec::new() };
        };
        if Hole::of(first) != Some(Hole::Ellipsis) {
            let Some((&code, later)) = given.split_first() else { return Vec::new() };
            // An argument that is passed by name is still that argument.
            let is_keyword = code.is(Kind::Pair) && code.parent().is_some_and(|parent| parent.is(Kind::Call));
            let code = if is_keyword { ast::Pair::of(code).value() } else { code };
            let mut solutions = self.node(first, code, found.clone());
            if solutions.is_empty() {
                solutions = self.call_in_statement(first, code, &found);
            }
            return solutions.into_iter().flat_map(|found| self.sequence(rest, later, open_ended, found)).collect();
        }
        let shortest = if rest.is_empty() { given.len() } else { 0 };
        let cost = usize::from(!found.runs.is_empty() && !rest.is_empty());
        let mut run = given[..shortest].iter().map(|code| code.span()).reduce(Span::cover);
        let runs = (shortest..=given.len()).take_while(|_| !self.has_given_up()).flat_map(|length| {
            self.tries.set(self.tries.get() + cost);
            let mut found = found.clone();
            found.runs.push(run.unwrap_or_default());
            run = run.into_iter().chain(given.get(length).map(|code| code.span())).reduce(Span::cover);
            self.sequence(rest, &given[length..], open_ended, found)
        });
        self.first_few(runs)
    }

    /// Ways that bind a variable are all kept, since the rest of the pattern may need any of them, and count as tries.
    pub(super) fn first_few(&self, solutions: impl Iterator<Item = Match<'a>>) -> Solutions<'a> {
        let is_kept = |(index, found): &(usize, Match<'a>)| {
            let is_extra = *index >= MAX_SOLUTIONS;
            self.tries.set(self.tries.get() + usize::from(is_extra));
            !is_extra || (!found.variables.is_empty() && !self.has_given_up())
        };
        solutions.enumerate().take_while(is_kept).map(|(_, found)| found).collect()
    }

    /// Whether there were too many ways to try, so that finding no match proves nothing.
    pub fn has_given_up(&self) -> bool {
        self.tries.get() > MAX_TRIES
    }

    pub fn give_up(&self) {
        self.tries.set(MAX_TRIES + 1);
    }

    /// Matches the arguments of a call or the fields of a record: those with a key in any order, and the others in theirs.
    pub fn entries(&self, wanted: &[Node<'_>], code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        let (keyed, positional): (Vec<Node<'_>>, Vec<Node<'_>>) =
            wanted.iter().partition(|entry| entry.is(Kind::Pair) && Hole::of(**entry).is_none());
        if keyed.is_empty() {
            let given = code.children().skip(1).filter(|it| super::parentheses::is_asked_for(*it, wanted));
            let given = Vec::from_iter(given.map(|it| code.at(it)));
            let solutions = self.sequence(&positional, &given, false, found.clone());
            return match solutions.is_empty().then(|| spread_arguments(self.view, code)).flatten() {
                Some(spread) => self.sequence(&positional, &spread, false, found),
                None => solutions,
            };
        }
        let each = self.entry_lists(code).into_iter().map(|mut left| {
            let mut solutions = vec![found.clone()];
            for pair in keyed.iter().map(|&pair| ast::Pair::of(pair)) {
                let spelled =
                    left.iter().rev().filter_map(|entry| entry.key()).find(|key| fits(pair.key().text(), key));
                let name = spelled.unwrap_or(pair.key().text());
                let values = self.values_of_field(&left, name).unwrap_or_default();
                solutions =
                    self.of_alternatives(values.into_iter().map(|it| self.each(solutions.clone(), pair.value(), it)));
                left.retain(|entry| entry.key() != Some(name));
            }
            let left = Vec::from_iter(left.into_iter().filter_map(Entry::written));
            let left = Vec::from_iter(left.into_iter().filter(|it| super::parentheses::is_asked_for(it.node, wanted)));
            solutions.into_iter().flat_map(|found| self.sequence(&positional, &left, false, found)).collect()
        });
        self.of_alternatives(each)
    }

    /// The solutions for code that can be several things, given those for each: all must match if the match must be
    /// sure, and else any.
    pub fn of_alternatives(&self, each: impl Iterator<Item = Solutions<'a>>) -> Solutions<'a> {
        let mut first = Vec::new();
        for solutions in each {
            match solutions.is_empty() {
                true if self.is_sure => return solutions,
                false if !self.is_sure => return solutions,
                _ if first.is_empty() => first = solutions,
                _ => {}
            }
        }
        first
    }

    /// Each child of the pattern matches some child of the code.
    pub fn subset(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        pattern.children().filter(|wanted| Hole::of(*wanted) != Some(Hole::Ellipsis)).fold(
            vec![found],
            |solutions, wanted| {
                self.first_few(code.children().flat_map(|given| self.each(solutions.clone(), wanted, code.at(given))))
            },
        )
    }
}
