//! Values as expressions over a function's parameters.

use std::ops::Index;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};
use uphold_grammars::language::LanguageData;
use uphold_syntax::Kind;

use super::{Atom, Formula, Formulas};

/// A value that can be more things than this is kept whole, and its tests are not taken apart.
const MAX_ALTERNATIVES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(u32);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Term {
    pub head: Head,
    pub text: SmolStr,
    pub parts: Vec<TermId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Head {
    Parameter,
    /// The object whose method is summarised. Its fields are globals.
    Receiver,
    Global,
    /// An operator or a literal, with the parts of its node. A call's first part is its receiver, or is missing.
    Code(Kind),
    /// The item of its part whose position is the text.
    Item,
    Length,
    /// Its part in another type or spelling. The text is the name of what converts it.
    Converted,
    /// A success, or a value that is present, which holds its part.
    Wrapped,
    /// An exception, whose parts name its class and that class's bases; or an error value, which may have a name.
    Error,
    Boolean(Formula),
    /// The first part where the formula holds, and the second elsewhere.
    Choice(Formula),
    /// By its number among the functions that a run has met.
    Closure(usize),
}

struct Entry {
    term: Term,
    alternatives: usize,
    has_parameter: bool,
}

/// The terms, tests and formulas of the summaries that are to be compared.
#[derive(Default)]
pub struct Space {
    pub formulas: Formulas,
    terms: Vec<Entry>,
    ids: FxHashMap<Term, TermId>,
    /// By their variables in the formulas.
    pub(super) atoms: Vec<Atom>,
    pub(super) variables: FxHashMap<Atom, usize>,
    /// One item stands for all those of a collection.
    pub(super) has_one_item: bool,
    pub(crate) falsity: Falsity,
}

/// Which values a language takes for false, besides null.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Falsity {
    /// Perhaps zero, and what is empty.
    #[default]
    Blank,
    /// Zero alone, which is the same as null.
    Zero,
    /// Only `false`.
    False,
}

impl Falsity {
    pub(crate) fn of(data: &LanguageData) -> Falsity {
        match (data.empty_is_true, data.return_codes) {
            (true, _) => Falsity::False,
            (_, true) => Falsity::Zero,
            _ => Falsity::Blank,
        }
    }
}

impl Index<TermId> for Space {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.terms[id.0 as usize].term
    }
}

impl Space {
    pub(crate) fn with_one_item() -> Space {
        Space { has_one_item: true, ..Space::default() }
    }

    pub(crate) fn term(&mut self, head: Head, text: &str, parts: impl Into<Vec<TermId>>) -> TermId {
        let term = Term { head, text: text.into(), parts: parts.into() };
        if let Some(&id) = self.ids.get(&term) {
            return id;
        }
        let entries = term.parts.iter().map(|part| &self.terms[part.0 as usize]);
        let has_parameter = head == Head::Parameter || entries.clone().any(|part| part.has_parameter);
        let alternatives = match head {
            Head::Choice(_) => entries.map(|part| part.alternatives).sum(),
            _ => 1,
        };
        let id = TermId(self.terms.len() as u32);
        self.ids.insert(term.clone(), id);
        self.terms.push(Entry { term, alternatives, has_parameter });
        id
    }

    pub(crate) fn leaf(&mut self, kind: Kind, text: &str) -> TermId {
        self.term(Head::Code(kind), text, [])
    }

    pub(crate) fn null(&mut self) -> TermId {
        self.leaf(Kind::Null, "")
    }

    pub(crate) fn error(&mut self) -> TermId {
        self.term(Head::Error, "", [])
    }

    pub(crate) fn integer(&mut self, value: i64) -> TermId {
        self.leaf(Kind::Number, &format_smolstr!("{value}"))
    }

    pub(crate) fn boolean(&mut self, formula: Formula) -> TermId {
        self.term(Head::Boolean(formula), "", [])
    }

    pub fn is(&self, id: TermId, kind: Kind) -> bool {
        self[id].head == Head::Code(kind)
    }

    pub fn has_parameter(&self, id: TermId) -> bool {
        self.terms[id.0 as usize].has_parameter
    }

    /// Some terms and all that they are made of.
    pub fn subterms(&self, terms: &[TermId]) -> Vec<TermId> {
        let (mut pending, mut seen, mut found) = (terms.to_vec(), FxHashSet::default(), Vec::new());
        while let Some(term) = pending.pop() {
            if seen.insert(term) {
                found.push(term);
                pending.extend(&self[term].parts);
            }
        }
        found
    }

    pub(crate) fn choice(&mut self, condition: Formula, yes: TermId, no: TermId) -> TermId {
        if yes == no || condition == Formula::TRUE {
            return yes;
        }
        if condition == Formula::FALSE {
            return no;
        }
        if let (Head::Boolean(yes), Head::Boolean(no)) = (self[yes].head, self[no].head) {
            let chosen = self.formulas.choose(condition, yes, no);
            return self.boolean(chosen);
        }
        let count: usize = [yes, no].iter().map(|part| self.terms[part.0 as usize].alternatives).sum();
        let head = if count > MAX_ALTERNATIVES { Head::Code(Kind::If) } else { Head::Choice(condition) };
        self.term(head, "", [yes, no])
    }

    /// Transforms each thing that a value can be.
    pub(crate) fn map(&mut self, id: TermId, transform: &mut dyn FnMut(&mut Space, TermId) -> TermId) -> TermId {
        self.formulas.spend(1);
        let Head::Choice(condition) = self[id].head else { return transform(self, id) };
        let [yes, no] = [0, 1].map(|side| self.map(self[id].parts[side], transform));
        self.choice(condition, yes, no)
    }

    /// Tests each thing that a value can be.
    pub(crate) fn test(&mut self, id: TermId, test: &mut dyn FnMut(&mut Space, TermId) -> Formula) -> Formula {
        self.formulas.spend(1);
        let Head::Choice(condition) = self[id].head else { return test(self, id) };
        let [yes, no] = [0, 1].map(|side| self.test(self[id].parts[side], test));
        self.formulas.choose(condition, yes, no)
    }

    pub(crate) fn member(&mut self, object: TermId, name: &str) -> TermId {
        self.map(object, &mut |space, object| {
            let object = if space[object].head == Head::Wrapped { space[object].parts[0] } else { object };
            let has_key =
                |entry: &&TermId| space.is(**entry, Kind::Pair) && space[space[**entry].parts[0]].text == name;
            match (space[object].head, space[object].parts.iter().rfind(has_key)) {
                (Head::Code(Kind::Record), Some(&entry)) => space[entry].parts[1],
                (Head::Code(Kind::Null), _) => object,
                (Head::Receiver, _) => space.term(Head::Global, name, []),
                _ => space.term(Head::Code(Kind::Member), name, [object]),
            }
        })
    }

    /// What a success or a present value holds.
    pub(crate) fn payload(&mut self, value: TermId) -> TermId {
        self.map(value, &mut |space, value| match space[value].head {
            Head::Wrapped => space[value].parts[0],
            _ => value,
        })
    }
}
