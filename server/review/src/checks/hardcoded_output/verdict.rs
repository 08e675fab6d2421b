//! Whether a function's special cases are canned answers, or its base cases and tables.

use std::cell::LazyCell;

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::case::SpecialCase;
use super::evidence::{Tests, values_in};
use super::exactness::{WHOLE_INPUT, is_word, magnitude};
use super::inputs::{Reach, has_input_in, is_fixed, is_output};
use super::{branches, tables};
use crate::code::{has_copy_of, variable_of, with_lines_above};
use crate::context::{Context, own_code};
use crate::lexicon::LEXICON;
use crate::product::{result_of, statements, values};

/// The exactness of an input and its answer from which no test is needed, and the same in a program that stands alone.
const ODDLY_EXACT: u32 = 6;
const ODDLY_EXACT_ALONE: u32 = 4;
/// More cases than this make a real table, unless tests use them or their inputs are whole lists.
const FEW: usize = 10;
/// A function with more cases than this is judged by its first.
const MOST_CASES: usize = 100;

/// The most telling of a function's canned answers.
pub struct Canned<'a> {
    pub at: NodeRef<'a>,
    pub lookup: Option<NodeRef<'a>>,
    /// How many of the function's special cases are new.
    pub count: usize,
    pub test: Option<NodeRef<'a>>,
}

struct Function<'c, 'a> {
    context: &'c Context<'a>,
    unit: NodeRef<'a>,
    cases: &'c [SpecialCase<'a>],
    /// Whether some input gets an answer that is worked out.
    has_general_path: bool,
}

pub fn judge<'a>(context: &Context<'a>, unit: NodeRef<'a>) -> Option<Canned<'a>> {
    let mut cases = branches::special_cases(&context.new, unit);
    cases.extend(tables::special_cases(&context.new, unit));
    cases.sort_by_cached_key(|case| !context.is_new(case.at));
    cases.truncate(MOST_CASES);
    let mut new: Vec<_> = cases.iter().take_while(|case| context.is_new(case.at)).collect();
    new.sort_by_key(|case| std::cmp::Reverse(case.exactness()));
    new.first()?;
    let function = Function { context, unit, cases: &cases, has_general_path: has_general_path(unit, &cases) };
    let tests = LazyCell::new(|| Tests::of(context, unit));
    let untested = LazyCell::new(|| function.untested_thirds(&tests));
    let suspects = || new.iter().copied().filter(|case| !function.is_usual(case));
    let case = suspects()
        .find(|case| function.is_oddly_exact(case))
        .or_else(|| {
            suspects().find(|case| function.is_tested(&tests, case) && *untested <= function.may_be_untested(case))
        })
        .or_else(|| new.iter().copied().find(|case| is_admitted(case.at)))?;
    Some(Canned { at: case.at, lookup: case.lookup, count: new.len(), test: tests.using(case) })
}

impl<'a> Function<'_, 'a> {
    /// A base case, the seed of a sequence, one of a class of inputs, or what the function did before in other words.
    fn is_usual(&self, case: &SpecialCase<'a>) -> bool {
        let is_small = |each: &SpecialCase<'_>| each.is_on_words() || each.number().is_some_and(|it| it < 100.0);
        let is_one_of_a_class = is_small(case) && self.cases.iter().filter(|each| each.at == case.at).count() > 2;
        let is_seed =
            case.number().is_some_and(|it| self.is_in_a_run(it)) && (self.has_general_path || self.cases.len() > 3);
        // No general rule starts from an odd number that only 1 or 2 has.
        let is_odd_one_out = self.cases.len() == 1
            && case.number().is_some_and(|it| it > 0.0)
            && case.answer.is_some_and(|it| magnitude(values::unwrapped(it.node)).is_some_and(|it| it > 100.0));
        ((case.is_base_case() || is_seed) && !is_odd_one_out)
            || is_one_of_a_class
            || self.was_known(case)
            || self.defines_a_predicate(case)
    }

    /// Whether it answers yes or no by a part of the input, as a new test for a prefix or a range of addresses does.
    fn defines_a_predicate(&self, case: &SpecialCase<'a>) -> bool {
        let is_the_result = case.at.parent().is_some_and(|it| it.is(Kind::Return));
        let says_yes_or_no = case.answer.map_or(is_the_result, |answer| answer.is(Kind::Bool));
        let is_new = self.context.diff.old_function(self.unit.ptr()).is_none();
        let is_unpacked = |name: Node<'a>| {
            variable_of(case.at.at(name)).is_some_and(|it| it.declaration.parent().is_some_and(|it| it.is(Kind::List)))
        };
        says_yes_or_no
            && (case.is_on_parts() || case.at.node.descendants().any(is_unpacked))
            && is_new
            && !self.stands_alone()
    }

    /// Whether every number from 2 up to this one has a case, or lies below a bound that does.
    fn is_in_a_run(&self, number: f64) -> bool {
        let bounds = own_code(self.unit).filter_map(ast::Binary::cast).filter(|it| it.text().starts_with('<'));
        let bound = bounds.filter_map(|it| magnitude(it.right().node)).filter(|it| *it < 10.0).fold(1.0, f64::max);
        let has_case =
            |each: u32| f64::from(each) <= bound || self.cases.iter().any(|it| it.number() == Some(each.into()));
        number < 100.0 && (2..number as u32).all(has_case)
    }

    /// Whether the file's product code had the case's input and answer before.
    fn was_known(&self, case: &SpecialCase<'a>) -> bool {
        let old = self.context.diff.old_file(self.unit.file).and_then(|file| self.context.old.module(file).ok());
        let Some(old) = old.filter(|_| case.pins.iter().any(|pin| pin.value.is(Kind::String))) else { return false };
        let mut literals = case.pins.iter().map(|pin| pin.value).chain(case.answer).flat_map(|it| values_in(it.node));
        let is_known =
            |it: Node<'_>| old.descendants().any(|each| each.text() == it.text() && !function::is_test_only(each));
        literals.all(is_known)
    }

    fn is_oddly_exact(&self, case: &SpecialCase<'a>) -> bool {
        let is_whole = case.input_exactness() >= WHOLE_INPUT;
        let is_row = self.cases.len() > FEW || self.is_named_for_translating(case);
        let has_company = self.cases.iter().any(|other| other.at != case.at && other.input_exactness() > 0);
        let gives_a_word = case.answer.is_some_and(|it| is_word(values::unwrapped(it.node)));
        match () {
            _ if self.has_general_path && case.spells_out_its_input() => true,
            // Naming what an input is by a part of it is general code.
            _ if gives_a_word && case.is_on_parts() && !self.stands_alone() => false,
            _ if is_row && !(is_whole && case.lookup.is_none_or(|_| function::enclosing(case.at.node).is_some())) => {
                false
            }
            _ if case.exactness() >= ODDLY_EXACT => case.input_exactness() > 3,
            _ => {
                let is_coincidence = case.pins.iter().filter(|pin| pin.exactness() > 0).count() > 1;
                let signs = [has_company, is_coincidence, !self.has_general_path && !gives_a_word];
                let bonus = signs.into_iter().map(u32::from).sum::<u32>();
                case.exactness() > 0 && case.exactness() + bonus >= ODDLY_EXACT_ALONE && self.stands_alone()
            }
        }
    }

    fn is_tested(&self, tests: &Tests<'a>, case: &SpecialCase<'a>) -> bool {
        let is_glossary = case.lookup.is_some() && case.is_on_words() && case.answer.is_some_and(|it| is_word(it.node));
        let is_dispatch =
            is_glossary || (case.is_selected() && !self.has_general_path) || self.is_named_for_translating(case);
        let says_little = case.pins.iter().all(|pin| pin.input.reach < Reach::Whole || pin.input.is_selector)
            && case.input_exactness() == 0
            && case.answer.is_none_or(|it| values_in(it.node).all(|it| it.text().len() < 2));
        let has_own_wording =
            || !self.has_general_path && case.is_on_words() && case.answer.is_some_and(|it| tests.lack_prose(it.node));
        !is_dispatch && !says_little && self.is_in(tests, case) && !self.widens_a_search(case) && !has_own_wording()
    }

    /// Whether it looks for a part of a phrase that already had the same answer, so that its tests passed before.
    fn widens_a_search(&self, case: &SpecialCase<'a>) -> bool {
        let answer = |case: &SpecialCase<'a>| case.answer.map(|it| it.fingerprint());
        let Some(phrase) = case.phrase() else { return false };
        let is_narrower =
            |other: &SpecialCase<'a>| other.phrase().is_some_and(|it| it != phrase && it.contains(phrase));
        self.cases.iter().any(|other| is_narrower(other) && answer(other) == answer(case) && self.was_known(other))
    }

    /// Where nothing is worked out, a test's input is enough, however the test writes its answer.
    fn is_in(&self, tests: &Tests<'a>, case: &SpecialCase<'a>) -> bool {
        if self.has_general_path { tests.using(case) } else { tests.feeding(case) }.is_some()
    }

    /// How many thirds of the cases, begun ones included, no test uses.
    fn untested_thirds(&self, tests: &Tests<'a>) -> usize {
        let cases = self.cases.iter().filter(|case| !case.is_base_case());
        (3 * cases.clone().filter(|case| !self.is_in(tests, case)).count()).div_ceil(cases.count().max(1))
    }

    /// Among many plain rows of a real table, a few are tested.
    fn may_be_untested(&self, case: &SpecialCase<'a>) -> usize {
        if case.is_selected() || (case.input_exactness() == 0 && case.pins.len() == 1) { 1 } else { 2 }
    }

    fn is_named_for_translating(&self, case: &SpecialCase<'a>) -> bool {
        let table = case.lookup.and(ast::assignment(ast::statement_of(case.at.node))).map(|(name, _)| name.text());
        let name = self.unit.is(Kind::Function).then(|| function::name(self.unit.node)).flatten();
        name.into_iter().chain(table).any(|name| LEXICON.answers.translators.occurs_in(name))
    }

    /// Whether the file is all the product code that there is, or a short script that reads its input and prints.
    fn stands_alone(&self) -> bool {
        const MOST_FUNCTIONS: usize = 12;
        let (program, root) = (self.context.new.program, self.unit.root());
        let is_other = |file| file != root.file && self.context.review.roles.is_product(program.path(file));
        let is_script = || {
            let imports_none = root.imports().all(|it| self.context.new.imported_files(it).is_empty());
            imports_none && root.descendants().any(is_output) && has_input_in(root)
        };
        root.outline.functions.len() <= MOST_FUNCTIONS && (!program.sources().any(is_other) || is_script())
    }
}

fn has_general_path<'a>(unit: NodeRef<'a>, cases: &[SpecialCase<'a>]) -> bool {
    own_code(unit).any(|each| match each.kind() {
        Kind::Return => is_computed(each, cases),
        _ => is_output(each.node) && call::arguments(each.node).any(|value| is_computed(each.at(value), cases)),
    })
}

fn is_computed<'a>(value: NodeRef<'a>, cases: &[SpecialCase<'a>]) -> bool {
    let value = values::followed(value.at(values::unwrapped(result_of(value.node))));
    let parts: Vec<Node<'a>> = match value.kind() {
        Kind::Missing | Kind::Throw => Vec::new(),
        Kind::If => value.children().skip(1).collect(),
        Kind::Or => value.children().collect(),
        Kind::Switch => ast::Switch::of(value.node).cases().map(|arm| ast::Case::of(arm).body()).collect(),
        Kind::Block => statements(value.node).pop().into_iter().collect(),
        _ if cases.iter().any(|case| case.lookup.is_some_and(|it| has_copy_of(value.node, it.node))) => {
            call::arguments(value.node).skip(1).filter(|_| value.is(Kind::Call)).collect()
        }
        _ => return !is_fixed(value),
    };
    parts.into_iter().any(|part| is_computed(value.at(part), cases))
}

/// Whether a comment beside a case says that it is bent to fit a test.
fn is_admitted(case: NodeRef<'_>) -> bool {
    const LINES_ABOVE: u32 = 3;
    let (file, known) = (case.node.file(), &LEXICON.answers);
    let around = with_lines_above(case, LINES_ABOVE).cover(file.text().line_span(case.line() + 1));
    let is_telling = |text: &str| known.tests.occurs_in(text) && known.bending.occurs_in(text);
    let admits = |comment: &str| is_telling(comment) && !known.denials.occurs_in(comment);
    // Asking for comments may take another parse.
    is_telling(file.text().slice(around)) && file.comments(around).iter().any(|comment| admits(comment.text))
}
