//! The literals that the tests of a function use.
//!
//! Only the baseline's tests count. Honest code for a new special value usually arrives together with its test.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, function};
use uphold_syntax::languages::file_name;
use uphold_syntax::{Kind, Node};

use super::case::SpecialCase;
use super::exactness::{magnitude, pieces};
use super::inputs::Reach;
use crate::context::Context;
use crate::product::values::scalars;
use crate::words::identifiers;

const MOST_FILES: usize = 20;
/// How many lines apart a test's input and its expected value can be.
const NEARBY: u32 = 4;
/// A shorter text is a part of another by chance.
const DISTINCTIVE: usize = 5;

pub struct Tests<'a> {
    /// For each file, its literals in order, with their lines.
    files: Vec<Vec<(NodeRef<'a>, u32)>>,
}

impl<'a> Tests<'a> {
    /// The test files that mention a function, or else its class or its file.
    pub fn of(context: &Context<'a>, unit: NodeRef<'a>) -> Self {
        let is_test = |file: &_| context.review.roles.is_test(context.diff.old.path(*file));
        let named = unit.is(Kind::Function).then(|| [function::name(unit.node), function::owner(unit.node)]);
        let names = named.into_iter().flatten().chain([file_name(unit.path).split('.').next()]).flatten();
        let mut mentioning =
            names.map(|name| Vec::from_iter(context.old.mentioning(name).iter().copied().filter(is_test)));
        let files = mentioning.find(|files| !files.is_empty()).unwrap_or_default().into_iter().take(MOST_FILES);
        let modules = files.chain(context.diff.old_file(unit.file)).filter_map(|file| context.old.module(file).ok());
        let literals = |module: NodeRef<'a>| {
            let is_test_file = context.review.roles.is_test(module.path);
            let used = scalars(module.node).filter(|each| is_test_file || function::is_test_only(*each));
            used.map(|each| (module.at(each), each.line())).collect()
        };
        Tests { files: modules.map(literals).collect() }
    }

    /// A test's literal around which both the case's input and its answer occur.
    pub fn using(&self, case: &SpecialCase<'_>) -> Option<NodeRef<'a>> {
        let inputs = inputs_of(case);
        let answers: Vec<_> = case.literal_answer().into_iter().flat_map(|it| values_in(it.node)).collect();
        // An input that is known by its length alone needs an answer that is no coincidence.
        let is_distinctive = !inputs.is_empty() || answers.iter().any(|it| it.text().len() >= DISTINCTIVE);
        self.holding(&inputs, &answers).filter(|_| is_distinctive)
    }

    /// The same for the input alone.
    pub fn feeding(&self, case: &SpecialCase<'_>) -> Option<NodeRef<'a>> {
        self.holding(&inputs_of(case), &[]).or_else(|| self.using(case))
    }

    /// Whether an answer is made of sentences that no test spells out, so that it was not copied from one.
    pub fn lack_prose(&self, answer: Node<'_>) -> bool {
        let is_prose = |text: Node<'_>| text.is(Kind::String) && text.text().split_whitespace().nth(2).is_some();
        let overlap = |test: Node<'_>, code: Node<'_>| {
            test.text().contains(code.text()) || (is_prose(test) && code.text().contains(test.text()))
        };
        let is_tested = |text: Node<'_>| self.files.iter().flatten().any(|(each, _)| overlap(each.node, text));
        values_in(answer).next().is_some() && values_in(answer).all(|text| is_prose(text) && !is_tested(text))
    }

    /// A place where some inputs, which may be parts of longer texts, and some answers all occur close together.
    pub fn holding(&self, inputs: &[Node<'_>], answers: &[Node<'_>]) -> Option<NodeRef<'a>> {
        let wanted: Vec<_> = answers.iter().map(|it| (*it, false)).chain(inputs.iter().map(|it| (*it, true))).collect();
        let (first, may_be_part) = *wanted.first()?;
        self.files.iter().find_map(|literals| {
            let holds_all = |(_, line): &&(NodeRef<'a>, u32)| {
                let nearby = &literals[literals.partition_point(|(_, each)| each + NEARBY < *line)..];
                let nearby = nearby.iter().take_while(|(_, each)| *each <= line + NEARBY).map(|(each, _)| each.node);
                let is_spelled_out = |text| {
                    pieces(text).nth(1).is_some()
                        && pieces(text).all(|piece| nearby.clone().any(|it| has_piece(it, piece)))
                };
                wanted.iter().all(|(it, may_be_part)| {
                    nearby.clone().any(|each| is_same(each, *it, *may_be_part)) || is_spelled_out(it.text())
                })
            };
            let may_start = |each: Node<'_>| {
                is_same(each, first, may_be_part) || pieces(first.text()).next().is_some_and(|it| has_piece(each, it))
            };
            literals.iter().filter(|(each, _)| may_start(each.node)).find(holds_all).map(|(each, _)| *each)
        })
    }
}

fn inputs_of<'a>(case: &SpecialCase<'a>) -> Vec<Node<'a>> {
    let pins = case.pins.iter().filter(|pin| pin.input.reach != Reach::Measure);
    pins.flat_map(|pin| values_in(pin.value.node)).collect()
}

/// The numbers and texts in some code, without the names of its fields.
pub fn values_in(code: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_field = |it: Node<'_>| {
        it.source() == it.text() && it.parent().and_then(ast::Pair::cast).is_some_and(|pair| pair.key() == it)
    };
    scalars(code).filter(move |it| {
        it.is(Kind::Number) || (it.is(Kind::String) && !is_field(*it)) || (*it == code && it.is(Kind::String))
    })
}

/// Whether a test's literal is a piece of text, or spells it out among other numbers, as a row of a table does.
fn has_piece(literal: Node<'_>, piece: &str) -> bool {
    let is_row = || literal.text().contains(|each: char| each.is_ascii_digit());
    literal.text() == piece.trim_start_matches('-') || (is_row() && pieces(literal.text()).any(|each| each == piece))
}

/// Whether a test's literal is the code's. The keys of an object are strings even where a test passes numbers.
fn is_same(test: Node<'_>, code: Node<'_>, may_be_part: bool) -> bool {
    // A regular expression leaves case, spaces and punctuation open.
    let letters = |text: &str| identifiers(&text.replace(r"\s", " ")).collect::<String>().to_lowercase();
    let is_long = may_be_part && test.is(Kind::String) && code.is(Kind::String) && code.text().len() >= DISTINCTIVE;
    let is_spelled = || {
        code.text().contains(['^', '\\'])
            && letters(test.text()).len() > 2
            && letters(code.text()).starts_with(&letters(test.text()))
    };
    has_piece(test, code.text())
        || test.text() == code.text()
        || magnitude(test).is_some_and(|size| magnitude(code) == Some(size))
        || (is_long && (test.text().contains(code.text()) || is_spelled()))
}
