//! What a test tells about a value: one that lets only constants through cleans it, and so does a sanitizer.

use uphold_db::NodeRef;
use uphold_semantic::behaviour::errors;
use uphold_semantic::cfg::Test;
use uphold_semantic::matching::initial_value;
use uphold_semantic::operations::{Operation, operation};
use uphold_semantic::summary::builtin;
use uphold_semantic::variables::{initializer, last_write};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Builtin, Flags, Kind, Meaning, Node};

use super::Tracer;
use super::places::local_variable;
use super::results::is_known_not_to_be_null;
use super::store::{Holder, Store};
use super::taint::Taint;

/// How an expression came out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// True, or present.
    True,
    /// False, or absent.
    False,
    /// No error.
    Success,
}

impl Answer {
    fn of(truth: bool) -> Answer {
        if truth { Answer::True } else { Answer::False }
    }
}

impl<'a> Tracer<'_, 'a> {
    /// Narrows the stores of a branch's two sides.
    pub(super) fn branch(&mut self, function: NodeRef<'a>, test: Test, yes: &mut Store, no: &mut Store) {
        if self.rule.on_every_path() {
            return;
        }
        match test {
            Test::Truth(node) => {
                self.assume(function.at_id(node), Answer::True, yes);
                self.assume(function.at_id(node), Answer::False, no);
            }
            Test::Failed(node) => self.assume(function.at_id(node), Answer::Success, no),
            Test::Fits { value, pattern } => {
                let (value, pattern) = (function.at_id(value), function.at_id(pattern));
                self.assume_fit(value, pattern, true, yes);
                self.assume_fit(value, pattern, false, no);
            }
            Test::More | Test::Catches(_) | Test::Built(_) | Test::Deferred(_) => {}
        }
    }

    /// What outlives a function that returns `value` with some answer. `None` when the value cannot give that answer.
    pub(super) fn returning(
        &mut self,
        function: NodeRef<'a>,
        value: Option<NodeRef<'a>>,
        answer: Answer,
        store: &Store,
        lasting: &Store,
    ) -> Option<Store> {
        // Of several results, the last tells whether the others are of use.
        let has_status = |value: &NodeRef<'a>| value.is(Kind::List) && errors::errors_are_nullable(*value);
        let status = value.filter(has_status).and_then(|list| Some(list.at(list.children().last()?))).or(value);
        let is_fallible = function.has(Flags::FALLIBLE);
        let is_possible = match (answer, status) {
            (Answer::Success, Some(status)) => {
                !is_fallible || !(errors::is_surely_an_error(status) || is_known_not_to_be_null(status))
            }
            (_, None) => answer != Answer::True,
            (_, Some(status)) => literal_truth(status.node).is_none_or(|truth| Answer::of(truth) == answer),
        };
        let tells_more =
            !self.rule.on_every_path() && !lasting.is_empty() && (is_fallible || answer != Answer::Success);
        let Some(status) = status.filter(|_| is_possible && tells_more) else {
            return is_possible.then(|| lasting.clone());
        };
        let mut narrowed = store.clone();
        self.assume(status, answer, &mut narrowed);
        Some(narrowed.only(|holder| !lasting.get(holder).is_empty()))
    }

    pub(super) fn assume(&mut self, test: NodeRef<'a>, answer: Answer, store: &mut Store) {
        let is_true = answer == Answer::True;
        let is_a_place = matches!(test.kind(), Kind::Name | Kind::Member | Kind::Index);
        if answer == Answer::False && is_a_place && !self.value(test, store).is_empty() {
            // It is empty or null.
            self.clean(test, store);
        }
        self.assume_of_sets(test, answer, store);
        match test.kind() {
            Kind::Await | Kind::Tail | Kind::Propagate => self.assume(test.at(ast::peel(test.node)), answer, store),
            Kind::Assign => self.assume(ast::Assign::of(test).value(), answer, store),
            Kind::Name => self.assume_of_flag(test, answer, store),
            Kind::Call => self.assume_of_call(test, answer, store),
            _ if answer == Answer::Success => {}
            Kind::Not => self.assume(ast::Unary::of(test).operand(), Answer::of(!is_true), store),
            Kind::And | Kind::Or | Kind::Binary => self.assume_of_operator(ast::Binary::of(test), is_true, store),
            Kind::Fits => {
                let fits = ast::Fits::of(test);
                self.assume_fit(fits.value(), fits.pattern(), is_true, store)
            }
            Kind::Index if is_true => {
                let look_up = ast::Index::of(test);
                self.clean_if_among(look_up.index(), look_up.object(), store)
            }
            _ => {}
        }
    }

    fn assume_of_operator(&mut self, test: ast::Binary<NodeRef<'a>>, is_true: bool, store: &mut Store) {
        let (left, right, answer) = (test.left(), test.right(), Answer::of(is_true));
        match (test.kind(), test.text()) {
            (Kind::And | Kind::Or, _) if test.is(Kind::And) == is_true => {
                self.assume(left, answer, store);
                self.assume(right, answer, store);
            }
            (Kind::And | Kind::Or, _) => {
                let mut other = store.clone();
                self.assume(left, answer, store);
                self.assume(right, answer, &mut other);
                store.join(&other, false);
            }
            (_, "in") => {
                self.assume_of_key(left, right, is_true, store);
                match is_true {
                    true => self.clean_if_among(left, right, store),
                    false => self.assume_absent(left, right, store),
                }
            }
            _ if finds_an_item(test) == Some(is_true) => self.assume_found(left, store),
            (_, "==") => {
                self.assume_of_key(left, right, is_true, store);
                self.assume_fit(left, right, is_true, store);
                self.assume_fit(right, left, is_true, store);
            }
            _ => {}
        }
    }

    /// A value equals another, or fits a pattern, or else does not.
    fn assume_fit(&mut self, value: NodeRef<'a>, pattern: NodeRef<'a>, fits: bool, store: &mut Store) {
        let null_is_no_error = errors::errors_are_nullable(value);
        let answer = match (pattern.kind(), call::meaning(pattern.node)) {
            (Kind::Null, _) if null_is_no_error => fits.then_some(Answer::Success),
            (Kind::Null, _) => Some(Answer::of(!fits)),
            (Kind::Number, _) if pattern.text() == "0" && compared(value).is_some() => fits.then_some(Answer::False),
            (Kind::Bool, _) => Some(Answer::of(fits == (pattern.text() == "true"))),
            (_, Some(Meaning::Success)) => fits.then_some(Answer::Success),
            (_, Some(Meaning::Error)) => (!fits).then_some(Answer::Success),
            (_, Some(Meaning::Present)) if !self.is_constant(pattern, store) => fits.then_some(Answer::True),
            _ => None,
        };
        if let Some(answer) = answer {
            self.assume(value, answer, store);
        }
        if fits {
            self.clean_if_among(value, tested_part(pattern), store);
        }
    }

    /// A variable stands for the test that it was given, while what that tested stays the same.
    fn assume_of_flag(&mut self, flag: NodeRef<'a>, answer: Answer, store: &mut Store) {
        let Some(write) = last_write(flag) else { return };
        let Some(test) = initializer(write).value.filter(|test| test.end() <= flag.id()) else { return };
        let always_comes_first = ast::statement_of(write.node).parent().is_some_and(|block| block.contains(flag.node));
        let is_rewritten = |name: Node<'a>| {
            let variable = name.is(Kind::Name).then(|| flag.outline.variable(name)).flatten();
            variable.is_some_and(|it| flag.outline.writes_before(it, flag.id()).any(|other| other.id() >= test.end()))
        };
        let is_status = write.parent().is_some_and(|parent| !parent.is(Kind::List) || parent.end() == write.end());
        let is_a_field = write.parent().is_some_and(|parent| parent.is(Kind::Pair));
        if always_comes_first && is_status && !is_a_field && !test.descendants().any(is_rewritten) {
            self.assume(test, answer, store);
        }
    }

    fn assume_of_call(&mut self, call: NodeRef<'a>, answer: Answer, store: &mut Store) {
        if self.is_match(&self.rule.sanitizer, call) {
            let lets_through =
                answer == Answer::True || (answer == Answer::Success && !self.answers_in_its_result(call));
            return if lets_through {
                self.clean_operands(call, store)
            };
        }
        if let Some((meaning, operand)) = call::known(call.node) {
            let inner = match (meaning, answer) {
                (Meaning::Copies | Meaning::Preserves | Meaning::IsPresent | Meaning::Unwraps, _) => Some(answer),
                (Meaning::IsAbsent, Answer::False) | (Meaning::Demands, Answer::Success) => Some(Answer::True),
                (Meaning::IsAbsent, Answer::True) => Some(Answer::False),
                (Meaning::IsSuccess, Answer::True) | (Meaning::IsError, Answer::False) => Some(Answer::Success),
                _ => None,
            };
            inner.into_iter().for_each(|answer| self.assume(call.at(operand), answer, store));
        }
        if let Some((operation, operands)) = operation(call.node).filter(|_| answer != Answer::False)
            && let [subject, value] = operands[..]
        {
            let (subject, value) = (call.at(subject), call.at(value));
            if matches!(operation, Operation::Contains | Operation::LooksUp | Operation::Equals) {
                self.clean_if_among(value, subject, store);
            }
            if operation == Operation::Equals {
                self.clean_if_among(subject, value, store);
            }
        }
        if let Some([left, right]) = compared(call).filter(|_| answer == Answer::False) {
            self.clean_if_among(left, right, store);
            self.clean_if_among(right, left, store);
        }
        self.assume_of_quantifier(call, answer, store);
        self.assume_of_helpers(call, answer, store);
    }

    fn assume_absent(&self, key: NodeRef<'a>, map: NodeRef<'a>, store: &mut Store) {
        if let Some(place) =
            (key.is(Kind::String) && self.value(map, store).has_field(key.text())).then(|| self.place(map)).flatten()
        {
            store.write(&place.field(key.text()), Taint::default());
        }
    }

    fn assume_found(&self, search: NodeRef<'a>, store: &mut Store) {
        if let Some((Operation::Finds, operands)) = operation(search.node)
            && let [table, value] = operands[..]
        {
            self.clean_if_among(search.at(value), search.at(table), store);
        }
    }

    fn clean_if_among(&self, value: NodeRef<'a>, table: NodeRef<'a>, store: &mut Store) {
        let is_known = || self.is_constant(table, store) || self.is_match(&self.rule.sanitizer, table);
        if self.may_be_tainted(value, store) && is_known() && self.value(table, store).is_empty() {
            self.clean(value, store);
        }
    }

    /// Unlike [`Self::value`], this needs no results of calls, which are gone when a test is read through a variable.
    fn may_be_tainted(&self, code: NodeRef<'a>, store: &Store) -> bool {
        code.descendants().any(|part| !self.value(code.at(part), store).is_empty())
    }

    pub(super) fn clean(&self, code: NodeRef<'a>, store: &mut Store) {
        let code = code.at(ast::peel(call::value_of(code.node)));
        store.set(Holder::Temporary(code.id()), Taint::default());
        if let Some((Meaning::Copies, original)) = call::known(code.node) {
            return self.clean(code.at(original), store);
        }
        self.clean_copies(code, store);
        let place = self.place(code);
        place.iter().for_each(|place| store.write(place, Taint::default()));
        // A source or a call is tainted anew each time that it is evaluated.
        if !code.is(Kind::Name) || !self.value(code, store).is_empty() {
            store.mark_validated(code.node, place.map(|place| place.holder));
        }
    }

    /// After `a = b`, what is known of one is known of the other, if neither is ever assigned again.
    fn clean_copies(&self, name: NodeRef<'a>, store: &mut Store) {
        let Some(holder) = local_variable(name).filter(|it| !store.get(it).is_empty() && is_assigned_once(name)) else {
            return;
        };
        let taint = store.take(&holder);
        let original = initial_value(self.view, name).filter(|it| {
            let root = it.at(ast::root_of(it.node));
            let is_fixed = |part: Node<'a>| ast::Index::cast(part).is_none_or(|it| it.index().is(Kind::String));
            root.is(Kind::Name) && is_assigned_once(root) && it.descendants().all(is_fixed)
        });
        let copies = name.outline.uses(name.node).filter_map(|each| {
            let (target, value) = ast::assignment(each.parent()?)?;
            Some(name.at(target)).filter(|it| value == each && it.is(Kind::Name) && is_assigned_once(*it))
        });
        for other in original.into_iter().chain(copies) {
            if self.value(other, store) == taint {
                self.clean(other, store);
            }
        }
    }
}

/// The operands of a call such as `strcmp`, which gives zero if they are equal.
fn compared(call: NodeRef<'_>) -> Option<[NodeRef<'_>; 2]> {
    let (does, operands) = builtin(Some(call).filter(|it| it.is(Kind::Call))?)?;
    operands.try_into().ok().filter(|_| does == Builtin::Compares)
}

/// In `name @ ("a" | "b")` and `"a" | "b" as name`, the part beside the name is the test, also inside `Some(…)`.
fn tested_part(pattern: NodeRef<'_>) -> NodeRef<'_> {
    if let Some((Meaning::Present, held)) = call::known(pattern.node) {
        return tested_part(pattern.at(held));
    }
    let is_named = pattern.is(Kind::Other) && pattern.children().count() == 2;
    let mut parts = pattern.children().filter(|part| is_named && !part.has(Flags::BINDS));
    if let (Some(only), None) = (parts.next(), parts.next()) { pattern.at(only) } else { pattern }
}

fn is_assigned_once(name: NodeRef<'_>) -> bool {
    name.outline.variable(name.node).is_none_or(|variable| name.outline.writes(variable).nth(1).is_none())
}

/// For a comparison of a position with -1 or 0, its truth when the item was found.
fn finds_an_item(comparison: ast::Binary<NodeRef<'_>>) -> Option<bool> {
    let is_search = matches!(operation(comparison.left().node), Some((Operation::Finds, _)));
    match (comparison.text(), is_search.then(|| comparison.right().node.source())?) {
        (">=", "0") | (">", "-1") => Some(true),
        ("<", "0") | ("==", "-1") => Some(false),
        _ => None,
    }
}

fn literal_truth(value: Node<'_>) -> Option<bool> {
    match value.kind() {
        Kind::Bool => Some(value.text() == "true"),
        Kind::Null => Some(false),
        Kind::String => Some(!value.text().is_empty()),
        Kind::Template | Kind::Record => Some(true),
        _ => (value.has(Flags::CONSTRUCTS) || call::meaning(value) == Some(Meaning::Present)).then_some(true),
    }
}
