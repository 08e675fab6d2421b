//! Error handlers in their many spellings, and whether one discards its error.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::{is_log, is_made_up, reports_failure};
use crate::code::{is_local, is_read_in, last_result, last_value, parameter_of};
use crate::context::own_code;
use crate::lexicon::LEXICON;
use crate::product::values::{self, is_literal};
use crate::product::{callee_name, first_argument, has_same_callee, idioms, is_read, means, result_of, statements};

pub struct Handler<'a> {
    /// The `Catch`, the call that takes the callback, the `If` or the `Case`.
    pub at: NodeRef<'a>,
    /// The code whose errors it gets.
    pub guarded: Node<'a>,
    /// The last names of the types that it catches. With none it gets every error.
    pub types: Vec<&'a str>,
    /// The names that it gives the error.
    pub(super) binding: Option<Node<'a>>,
    body: Option<Node<'a>>,
}

/// What a handler does instead of dealing with the error.
#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    CarriesOn,
    /// Returns or assigns this fixed value.
    Gives(Node<'a>),
    /// Carries on if the error's message reads a certain way.
    MatchesMessage,
}

/// How a handler goes on as if nothing had failed.
#[derive(Clone, Copy)]
pub struct Response<'a> {
    pub outcome: Outcome<'a>,
    pub is_logged: bool,
    /// Its value is not fixed, and still only stands in for the result: a text about the error, or a blank object.
    pub is_placeholder: bool,
}

impl Response<'_> {
    pub fn is_silent(self) -> bool {
        !self.is_logged && !self.is_placeholder
    }
}

pub fn handlers(unit: NodeRef<'_>) -> Vec<Handler<'_>> {
    own_code(unit).filter_map(Handler::at).collect()
}

impl<'a> Handler<'a> {
    pub fn at(at: NodeRef<'a>) -> Option<Self> {
        let new = |guarded, binding, body| Handler { at, guarded, types: Vec::new(), binding, body };
        let has_error_values = at.language().data().error_values;
        match at.kind() {
            Kind::Catch => {
                let (catch, attempt) = (ast::Catch::of(at.node), at.ancestors().find_map(ast::Try::cast)?);
                let name = |it: Node<'a>| ast::Type::cast(it).and_then(ast::Type::path).and_then(ast::last_name);
                let types = catch.types().map(|each| name(each).unwrap_or(each.text())).collect();
                Some(Handler { types, ..new(attempt.body(), catch.target(), Some(catch.body())) })
            }
            Kind::Call => {
                let callback = values::followed(at.at(failure_callback(at.node)?)).node;
                let function = ast::Function::cast(callback);
                let binding = function.and_then(|it| it.parameters().next());
                let handler = new(call::receiver(at.node)?, binding, function.and_then(ast::Function::body));
                (function.is_some() || callback.text() == "noop").then_some(handler)
            }
            Kind::Case if has_error_values && ast::Case::of(at).guard().is_none() => {
                let (switch, case) = (ast::Switch::cast(at.parent()?)?, ast::Case::of(at.node));
                let pattern = case.patterns().next();
                let is_success = |arm: Node<'a>| ast::Case::of(arm).patterns().any(|it| means(it, Meaning::Success));
                let is_rest = pattern.is_none() && switch.cases().any(is_success) && switch.cases().count() == 2;
                let handler = new(switch.subject()?, pattern.and_then(first_argument), Some(case.body()));
                (is_rest || pattern.is_some_and(is_any_error)).then_some(handler)
            }
            Kind::If if has_error_values => {
                let (condition, body) = (ast::If::of(at.node).condition(), Some(ast::If::of(at.node).then_branch()));
                let is_negated = condition.is(Kind::Not);
                let test = if is_negated { ast::Unary::of(condition).operand() } else { condition };
                match test.kind() {
                    Kind::Fits => {
                        let (pattern, result) = (ast::Fits::of(test).pattern(), ast::Fits::of(test).value());
                        match is_negated {
                            true => means(pattern, Meaning::Success).then(|| new(result, None, body)),
                            false => is_any_error(pattern).then(|| new(result, first_argument(pattern), body)),
                        }
                    }
                    Kind::Call if !is_negated && means(test, Meaning::IsError) => {
                        Some(new(call::receiver(test)?, None, body))
                    }
                    Kind::Binary if is_negated => {
                        let error = compared_with_null(test).filter(|it| is_error_variable(*it))?;
                        Some(new(last_value(at.at(error)).filter(|it| it.is(Kind::Call))?.node, Some(error), body))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn steps(&self) -> Vec<Node<'a>> {
        let mut steps = self.body.map(statements).unwrap_or_default();
        steps.retain(|step| !is_filter(*step));
        steps
    }

    /// Whether it catches everything in a language where it could have named a type.
    pub fn is_needlessly_broad(&self) -> bool {
        self.is_broad() && !self.at.language().data().catch_all.is_empty()
    }

    pub fn is_broad(&self) -> bool {
        let (general, nearly) = (&self.at.language().data().catch_all, &idioms(self.at.node).errors.broad);
        let is_general = |name: &&str| general.iter().any(|each| each == name) || nearly.contains(*name);
        let is_filtered = self.body.and_then(|body| body.children().next()).is_some_and(is_filter);
        (self.types.is_empty() || self.types.iter().any(is_general)) && !is_filtered
    }

    /// The calls whose errors it gets.
    pub fn calls(&self) -> impl Iterator<Item = Node<'a>> {
        self.guarded.descendants().filter(|each| each.is(Kind::Call))
    }

    /// Whether it catches the same errors of the same code as a `catch` of the baseline did.
    pub fn succeeds(&self, earlier: &Handler<'_>) -> bool {
        self.at.is(Kind::Catch)
            && self.types == earlier.types
            && self.guarded.fingerprint() == earlier.guarded.fingerprint()
    }

    /// Whether it ends by throwing, or by handing the error to other code than a logger.
    pub fn passes_on(&self) -> bool {
        self.steps().pop().is_some_and(|step| {
            let last = result_of(step);
            let returns_it = self.at.language().data().error_values && step != last && reports_failure(last);
            let hands_it_on = last.is(Kind::Call) && !is_log(last) && self.mentions_error(last);
            last.is(Kind::Throw) || returns_it || hands_it_on
        })
    }

    /// Whether all that it does is hand fixed values that tell of no failure to other code.
    pub fn feigns_success(&self) -> bool {
        let answers = |step: &Node<'_>| {
            let call = ast::peel(result_of(*step));
            call.is(Kind::Call)
                && call::arguments(call).all(is_literal)
                && call::arguments(call).any(|argument| !argument.is(Kind::String))
                && !means(call, Meaning::Logs)
                && !means(call, Meaning::Fails)
                && !reports_failure(call)
        };
        matches!(self.steps()[..], [step] if answers(&step))
    }

    /// `None` if it re-raises, wraps, logs or returns the error, or does some real work in its place.
    pub fn discards(&self) -> Option<Outcome<'a>> {
        self.response().filter(|response| response.is_silent()).map(|response| response.outcome)
    }

    /// `None` if it re-raises, wraps or returns the error, or does some real work in its place.
    pub fn response(&self) -> Option<Response<'a>> {
        let steps = self.steps();
        let mut response = Response { outcome: Outcome::CarriesOn, is_logged: false, is_placeholder: false };
        if let [first, ref rest @ ..] = steps[..]
            && rest.iter().all(|step| step.is(Kind::Throw))
            && self.matches_message(first, rest.is_empty())
        {
            return Some(Response { outcome: Outcome::MatchesMessage, ..response });
        }
        for step in steps {
            let value = match (step.kind(), assignment(step)) {
                _ if is_log(result_of(step)) => {
                    response.is_logged = true;
                    continue;
                }
                (Kind::Continue | Kind::Break | Kind::Null | Kind::Bool | Kind::List, _) => continue,
                (_, Some((target, value))) if target.text() == "_" && value.is(Kind::Name) => continue,
                (Kind::Unary, _) if ast::Unary::of(step).operand().is(Kind::Name) => continue,
                // A flag records the failure for later.
                (_, Some((_, value))) if step.text().is_empty() && !value.is(Kind::Bool) => value,
                (Kind::Return | Kind::Tail, _) => result_of(step),
                _ if self.answers_as_if_well(ast::peel(step)) => ast::peel(step),
                _ => return None,
            };
            let is_unit = value.is(Kind::List) && value.size() == 1 && self.at.language().data().error_values;
            if value.present().is_some() && !is_unit {
                response.is_placeholder |= !self.is_substitute(value);
                response.outcome = Outcome::Gives(value);
                if response.is_placeholder && !self.is_placeholder(value) {
                    return None;
                }
            }
        }
        Some(response)
    }

    /// Whether a call hands fixed data to the function that the guarded code ends by handing its result to.
    pub fn answers_as_if_well(&self, call: Node<'_>) -> bool {
        let last = statements(self.guarded).pop().map(|last| ast::peel(result_of(last)));
        let is_at_hand = |data: Node<'_>| is_literal(data) || !data.descendants().any(|part| part.is(Kind::Call));
        first_argument(call).is_some_and(|data| matches!(data.kind(), Kind::List | Kind::Record))
            && call::arguments(call).all(is_at_hand)
            && last.is_some_and(|last| last.is(Kind::Call) && has_same_callee(last, call))
            && !reports_failure(call)
    }

    fn is_placeholder(&self, value: Node<'a>) -> bool {
        let is_text = |node: Node<'_>| matches!(node.kind(), Kind::String | Kind::Template);
        let formatted = if value.is(Kind::Call) { call::receiver(value) } else { value.children().next() };
        let is_formatted = matches!(value.kind(), Kind::Call | Kind::Binary) && formatted.is_some_and(is_text);
        let tries_again = |each: Node<'_>| {
            each.is(Kind::Call) && !is_literal(each) && !callee_name(each).starts_with(char::is_uppercase)
        };
        // Whoever catches everything has not said which failure another way is for.
        let is_another_way = value.descendants().any(tries_again) && !self.is_needlessly_broad();
        let is_blank = !is_another_way && !self.mentions_error(value) && !reports_failure(value);
        !self.at.language().data().error_values && (is_text(value) || is_formatted || is_blank)
    }

    fn is_substitute(&self, value: Node<'a>) -> bool {
        let inner = values::unwrapped(value);
        let is_fixed = |each: Node<'_>| {
            let is_called_anew = first_argument(each).is_some() && call::arguments(each).all(is_literal);
            is_literal(each) || values::is_named_constant(each) || (is_called_anew && self.repeats_a_guarded_call(each))
        };
        let passes_input_through = self.is_broad()
            && is_read(inner)
            && parameter_of(self.at.at(inner)).is_some()
            && is_read_in(self.guarded, inner.text());
        let is_made_success = self.is_success(value)
            && value.descendants().all(|each| !each.is(Kind::Call) || is_literal(each) || each == value);
        (is_fixed(inner)
            || is_made_up(inner)
            || self.answers_as_if_well(inner)
            || passes_input_through
            || is_made_success)
            && !self.mentions_error(value)
            && !reports_failure(inner)
    }

    fn repeats_a_guarded_call(&self, call: Node<'_>) -> bool {
        !is_local(self.at.at(ast::root_of(call::callee(call)))) && self.calls().any(|each| has_same_callee(each, call))
    }

    /// Whether a value is a success, in a function that says in its result whether it failed.
    pub fn is_success(&self, value: Node<'_>) -> bool {
        function::enclosing(self.at.node).is_some_and(|function| function.has(Flags::FALLIBLE))
            && (last_result(value).is(Kind::Null) || means(value, Meaning::Success))
    }

    fn mentions_error(&self, code: Node<'_>) -> bool {
        let mut names = self.binding.into_iter().flat_map(Node::descendants).filter(|each| each.is(Kind::Name));
        names.any(|name| is_read_in(code, name.text()))
    }

    /// `if the message is "…": nothing, else: raise`, or the other way round.
    fn matches_message(&self, step: Node<'_>, is_last: bool) -> bool {
        let Some(branch) = ast::If::cast(step) else { return false };
        let condition = branch.condition();
        let is_sentence = |each: Node<'_>| each.is(Kind::String) && each.text().trim().contains(' ');
        let goes_on = |step: &Node<'_>| {
            step.is(Kind::Continue)
                || (step.is(Kind::Return) && step.children().all(|it| it.is(Kind::Missing) || is_literal(it)))
        };
        let is_idle = |branch| (is_last || !statements(branch).is_empty()) && statements(branch).iter().all(goes_on);
        self.mentions_error(condition)
            && condition.descendants().any(is_sentence)
            && !condition.descendants().any(|each| LEXICON.errors.harmless_messages.occurs_in(each.text()))
            && (is_idle(branch.then_branch()) || branch.else_branch().map_or(is_last, is_idle))
    }
}

/// Whether a handler's first step is the condition in its heading, which lets other errors through.
fn is_filter(step: Node<'_>) -> bool {
    step.is(Kind::If) && step.has(Flags::IMPLICIT) && step.descendants().any(|each| each.is(Kind::Throw))
}

/// The callback in `.catch(callback)` or `.then(…, callback)`.
fn failure_callback(call: Node<'_>) -> Option<Node<'_>> {
    let position = match call::meaning(call)? {
        Meaning::Catches => 1,
        Meaning::Then => 2,
        _ => return None,
    };
    call::arguments(call).last().filter(|_| call::arguments(call).count() == position)
}

/// `x` in `x == null`.
pub(super) fn compared_with_null(test: Node<'_>) -> Option<Node<'_>> {
    let comparison = ast::Binary::cast(test).filter(|it| it.text() == "==")?;
    comparison.right().is(Kind::Null).then(|| comparison.left())
}

fn is_any_error(pattern: Node<'_>) -> bool {
    means(pattern, Meaning::Error) && first_argument(pattern).is_some_and(|it| it.has(Flags::BINDS) || it.text() == "_")
}

pub fn is_error_variable(node: Node<'_>) -> bool {
    node.is(Kind::Name) && (node.text() == "e" || LEXICON.errors.variables.occurs_in(node.text()))
}
