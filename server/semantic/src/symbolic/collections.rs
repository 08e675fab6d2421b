//! Collections and their items.

use smol_str::format_smolstr;
use uphold_syntax::Kind;

use super::{Formula, Head, Relation, Space, TermId};

/// A collection that is not spelled out has at most this many items. Two are enough to tell "some" from "all".
const UNKNOWN_ITEMS: usize = 2;

impl Space {
    pub(crate) fn list(&mut self, elements: impl Into<Vec<TermId>>) -> TermId {
        self.term(Head::Code(Kind::List), "", elements)
    }

    /// The elements of a list in which nothing is spread.
    pub(crate) fn elements(&self, list: TermId) -> Option<&[TermId]> {
        let elements = self.is(list, Kind::List).then(|| &self[list].parts[..])?;
        elements.iter().all(|&element| !self.is(element, Kind::Spread)).then_some(elements)
    }

    /// When a collection has an item at a position, and that item.
    pub(crate) fn nth(&mut self, collection: TermId, position: usize) -> (Formula, TermId) {
        let is_present = self.test(collection, &mut |space, collection| match space.elements(collection) {
            _ if space.has_one_item && position > 0 => Formula::FALSE,
            Some(elements) => (position < elements.len()).into(),
            None if position >= UNKNOWN_ITEMS => Formula::FALSE,
            None => {
                let (count, length) = (space.integer(position as i64), space.length(collection));
                let (is_longer, is_empty) = (space.less(count, length), space.empty(collection));
                space.formulas.without(is_longer, is_empty)
            }
        });
        let item = self.map(collection, &mut |space, collection| match space.elements(collection) {
            Some(elements) => elements.get(position).copied().unwrap_or_else(|| space.null()),
            None => space.term(Head::Item, &format_smolstr!("{position}"), [collection]),
        });
        (is_present, item)
    }

    /// Each item that a collection may have, with when it has it.
    pub(crate) fn items(&mut self, collection: TermId) -> Vec<(Formula, TermId)> {
        let all = (0..).map(|position| self.nth(collection, position));
        all.take_while(|(is_present, _)| is_present.is_possible()).collect()
    }

    /// A list with one more element where a condition holds.
    pub(crate) fn push_if(&mut self, list: TermId, condition: Formula, element: TermId) -> TermId {
        let longer = self.map(list, &mut |space, list| match space.elements(list) {
            Some(elements) => space.list([elements, &[element]].concat()),
            None => {
                let rest = space.term(Head::Code(Kind::Spread), "", [list]);
                space.list([rest, element])
            }
        });
        self.choice(condition, longer, list)
    }

    pub(crate) fn empty(&mut self, value: TermId) -> Formula {
        self.test(value, &mut |space, value| match space[value].head {
            Head::Code(Kind::Null) => Formula::TRUE,
            Head::Code(Kind::String) => space[value].text.is_empty().into(),
            Head::Code(Kind::List) => space[value].parts.is_empty().into(),
            Head::Code(Kind::Template) | Head::Wrapped => Formula::FALSE,
            _ => space.holds(Relation::Empty, [value]),
        })
    }

    pub(crate) fn contains(&mut self, collection: TermId, value: TermId) -> Formula {
        // A literal text that is searched for a value is a set of characters.
        let is_text = self.is(collection, Kind::String);
        let characters = Vec::from_iter(self[collection].text.chars().filter(|_| is_text).map(String::from));
        let characters = Vec::from_iter(characters.iter().map(|each| self.leaf(Kind::String, each)));
        let collection = if is_text { self.list(characters) } else { collection };
        let items = match self.elements(collection) {
            Some(elements) => elements.iter().map(|&element| (Formula::TRUE, element)).collect(),
            None if self.has_one_item => return self.holds(Relation::Contains, [collection, value]),
            None => self.items(collection),
        };
        items.into_iter().fold(Formula::FALSE, |any, (is_present, item)| {
            let is_equal = self.equal(item, value);
            let is_there = self.formulas.and(is_present, is_equal);
            self.formulas.or(any, is_there)
        })
    }

    pub(crate) fn length(&mut self, collection: TermId) -> TermId {
        self.map(collection, &mut |space, collection| space.term(Head::Length, "", [collection]))
    }

    pub(super) fn measured(&self, length: TermId) -> Option<TermId> {
        (self[length].head == Head::Length).then(|| self[length].parts[0])
    }

    /// A part of a value that is taken apart by position, such as one of a call's several results.
    pub(crate) fn element(&mut self, list: TermId, position: usize) -> TermId {
        self.map(list, &mut |space, list| match space.elements(list).and_then(|elements| elements.get(position)) {
            Some(&element) => element,
            None => space.term(Head::Code(Kind::Index), &format_smolstr!("{position}"), [list]),
        })
    }

    /// The last of several results. A call that is not followed stands for its own error.
    pub(crate) fn status(&mut self, results: TermId) -> TermId {
        self.map(results, &mut |space, results| match space[results].parts.last() {
            Some(&last) if space.is(results, Kind::List) => last,
            _ => results,
        })
    }
}
