//! Where a value comes from, so that a pattern sees it however it was built.

use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::{self, assignment, call, function, peel};
use uphold_syntax::{Builtin, Flags, Kind, Meaning, Node};

use super::Match;
use super::unify::{Arguments, Solutions, Unifier, initial_value, untouched_parameter};
use crate::behaviour::{MAX_HELPERS, errors};
use crate::names::{is_receiver, outcomes};
use crate::summary::builtin;
use crate::variables::{reaching_writes, uses_of_held};

/// Variables, fields and helpers that may lie between a value and its use. Past that, a match is undecided.
const MAX_STEPS: usize = 500;

/// The expressions that a value can be, with what was passed to the helpers that they stand in.
pub(super) struct Sources<'a> {
    pub values: Vec<NodeRef<'a>>,
    pub passed: Vec<(NodePtr, NodeRef<'a>)>,
}

impl<'a> Sources<'a> {
    pub fn of(values: impl IntoIterator<Item = NodeRef<'a>>) -> Option<Self> {
        Some(Sources { values: values.into_iter().collect(), passed: Vec::new() })
    }
}

impl<'a> Unifier<'_, 'a> {
    /// Matches a pattern against what some code stands for.
    pub fn through_sources(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        let Some(Sources { values, passed }) = self.sources(code) else { return Vec::new() };
        let each = |inner: &Unifier<'_, 'a>| {
            inner.of_alternatives(values.iter().map(|&value| inner.node(pattern, value, found.clone())))
        };
        let mut solutions = self.within(code, &passed, each).unwrap_or_default();
        for (_, value) in solutions.iter_mut().flat_map(|found| &mut found.variables) {
            *value = Arguments::Passed(&passed).passed(*value).unwrap_or(*value);
        }
        solutions
    }

    /// Goes on inside the sources of `code`. `None` when they lead back to it, or are too far away.
    pub(super) fn within<T>(
        &self,
        code: NodeRef<'a>,
        passed: &[(NodePtr, NodeRef<'a>)],
        work: impl FnOnce(&Unifier<'_, 'a>) -> T,
    ) -> Option<T> {
        if self.trail.contains(&code.ptr()) || self.has_given_up() {
            return None;
        }
        if self.trail.len() >= MAX_STEPS {
            self.give_up();
            return None;
        }
        let outer = if let Arguments::Passed(outer) = self.arguments { outer } else { &[] };
        let (all, trail) = ([outer, passed].concat(), [self.trail, &[code.ptr()]].concat());
        let arguments = if passed.is_empty() { self.arguments } else { Arguments::Passed(&all) };
        let inner = Unifier { arguments, trail: &trail, tries: (self.tries.get() + 1).into(), ..*self };
        let result = work(&inner);
        self.tries.set(inner.tries.get());
        Some(result)
    }

    pub(super) fn sources(&self, code: NodeRef<'a>) -> Option<Sources<'a>> {
        if let Some(value) = self.arguments.passed(code) {
            return Sources::of([value]);
        }
        if let Some(choice) = ast::If::cast(code) {
            return Sources::of([choice.then_branch(), choice.else_branch()?].map(value_of_branch));
        }
        if let Some(switch) = ast::Switch::cast(code) {
            return Sources::of(switch.cases().filter_map(ast::Case::cast).map(|case| value_of_branch(case.body())));
        }
        if code.is(Kind::Call) {
            let component = || {
                let (object, name) = (code.at(call::receiver(code.node)?), call::callee(code.node).text());
                self.view
                    .is_accessor(code)
                    .then(|| self.within(code, &[], |it| it.part(object, Key::Field(name))))??
            };
            return self.results(code).or_else(component);
        }
        if let Some(values) = self.defaulted(code) {
            return Some(values);
        }
        if let Some(values) = self.assigned(code).or_else(|| self.given_to_closure(code)).or_else(|| self.given(code)) {
            return Sources::of(values);
        }
        let member = ast::member(code.node).map(|(object, name)| (code.at(object), Key::Field(name)));
        // A part comes first, since only that way is it known what a helper that made the whole was given.
        let part = member
            .or_else(|| destructured(code, self.arguments))
            .and_then(|(whole, key)| self.within(code, &[], |inner| inner.part(whole.at(peel(whole.node)), key))?);
        part.or_else(|| Sources::of([initial_value(self.view, code).or_else(|| self.fixed_field(code))?]))
    }

    /// What a field is declared with that cannot be assigned again.
    fn fixed_field(&self, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let is_own = ast::Member::cast(code).map_or(code.is(Kind::Name), |member| is_receiver(member.object()));
        let field = (is_own && code.variable().is_none()).then(|| self.view.declaration(code))??;
        let declaration = ast::Let::cast(field.at(field.parent()?)).filter(|it| it.has(Flags::CONSTANT))?;
        function::class_of(declaration.node).and(declaration.value())
    }

    /// What the calls of a local closure pass for one of its parameters, if nothing else is done with it.
    fn given_to_closure(&self, name: NodeRef<'a>) -> Option<Vec<NodeRef<'a>>> {
        let target = name.at(untouched_parameter(name)?);
        let closure = name.at(function::enclosing(target.node)?);
        let passed = |mention: NodeRef<'a>| {
            let mut bound = passed_to(name.at(call::of_callee(mention.node)?), closure).into_iter();
            bound.find(|(each, _)| *each == target.ptr()).map(|(_, value)| value)
        };
        uses_of_held(closure).filter(|uses| !uses.is_empty())?.into_iter().map(passed).collect()
    }

    /// What a variable holds that is taken out of a record with a default, as in `{ secure = true }`.
    fn defaulted(&self, name: NodeRef<'a>) -> Option<Sources<'a>> {
        let variable = name.variable()?;
        let fallback = ast::Assign::cast(name.at(variable.declaration.parent()?))?;
        let pair = ast::Pair::cast(fallback.parent()?).filter(|_| name.outline.writes(variable).count() == 1)?;
        let (field, default) = (pair.key().text(), fallback.value());
        let Some(whole) = value_of_target(name.at(pair.parent()?), self.arguments) else {
            return Sources::of([default]).filter(|_| !self.is_sure);
        };
        let find = |inner: &Unifier<'_, 'a>| {
            let given = inner.part(whole.at(peel(whole.node)), Key::Field(field));
            given.or_else(|| Sources::of(inner.offered(whole, field)?.into_iter().chain([default])))
        };
        self.within(name, &[], find)?
    }

    /// What a local variable that is assigned several times may hold where it is read.
    fn assigned(&self, name: NodeRef<'a>) -> Option<Vec<NodeRef<'a>>> {
        let variable = name.variable()?;
        if !variable.is_local() || name.has(Flags::BINDS) || name.outline.writes(variable).count() < 2 {
            return None;
        }
        let values = reaching_writes(name, variable).into_iter().filter_map(|write| {
            let declarer = write.parent().filter(|it| it.text().is_empty());
            let sides = declarer.and_then(assignment).filter(|(target, _)| *target == write);
            // A declaration with no value is one that every path assigns before it is read.
            sides.map_or(Some(None), |(_, value)| value.present().map(|value| Some(name.at(value))))
        });
        if self.is_sure { values.collect() } else { Some(values.flatten().collect()) }
    }

    /// What a parameter may hold when nothing is known of the call: its default, and what its own file passes.
    fn given(&self, name: NodeRef<'a>) -> Option<Vec<NodeRef<'a>>> {
        let parameter = untouched_parameter(name).filter(|_| !self.is_sure)?.parent().and_then(ast::Param::cast)?;
        let helper = name.at(function::enclosing(*parameter)?);
        let calls =
            helper.calls().filter(|call| ast::last_name(call::callee(call.node)) == function::name(helper.node));
        let passed =
            calls.filter(|call| self.view.bodies(*call).contains(&helper)).flat_map(|call| passed_to(call, helper));
        let own = passed.filter(|(target, _)| *target == name.at(parameter.target()).ptr()).map(|(_, value)| value);
        Some(own.chain(parameter.default().map(|default| name.at(default))).collect())
    }

    /// What the helpers that a call runs return when they succeed.
    fn results(&self, call: NodeRef<'a>) -> Option<Sources<'a>> {
        if let Some((Meaning::Copies | Meaning::Unwraps, operand)) = call::known(call.node) {
            return Sources::of([call.at(operand)]);
        }
        if self.trail.iter().filter(|&&step| self.view.code(step).is(Kind::Call)).count() >= MAX_HELPERS {
            return None;
        }
        let mut sources = Sources::of([])?;
        for helper in self.view.bodies(call).into_iter().filter(|helper| !helper.has(Flags::CONSTRUCTS)) {
            sources.values.extend(results_of(helper));
            sources.passed.extend(passed_to(call, helper));
        }
        Some(sources).filter(|sources| !sources.values.is_empty())
    }

    /// A field or an element of a literal that `whole` stands for.
    fn part(&self, whole: NodeRef<'a>, key: Key<'a>) -> Option<Sources<'a>> {
        match (key, whole.kind()) {
            (Key::Field(name), Kind::Record) => {
                return Sources::of(self.values_of_field(&self.entries_of(whole)?, name)?);
            }
            (Key::Field(name), Kind::Call) if let Some(entries) = self.entries_of_object(whole) => {
                return Sources::of(self.values_of_field(&entries, name)?);
            }
            (Key::Position(position), Kind::List) => {
                let mut elements = ast::List::of(whole).elements().take_while(|each| !each.is(Kind::Spread));
                return Sources::of([elements.nth(position)?]);
            }
            (Key::Position(0), Kind::Call) if errors::errors_are_nullable(whole) => return self.results(whole),
            _ => {}
        }
        let Sources { values, mut passed } = self.sources(whole)?;
        let find = |inner: &Unifier<'_, 'a>| {
            values.iter().map(|value| inner.part(value.at(peel(value.node)), key)).collect::<Option<Vec<_>>>()
        };
        let parts = self.within(whole, &passed, find)??;
        passed.extend(parts.iter().flat_map(|part| &part.passed));
        Some(Sources { values: parts.into_iter().flat_map(|part| part.values).collect(), passed })
    }
}

#[derive(Clone, Copy)]
pub enum Key<'a> {
    Field(&'a str),
    Position(usize),
}

/// The value that a variable was taken out of, if it is never assigned again.
pub fn destructured<'a>(name: NodeRef<'a>, arguments: Arguments<'_, 'a>) -> Option<(NodeRef<'a>, Key<'a>)> {
    let variable = name.variable()?;
    let holder = variable.declaration.parent().filter(|_| name.outline.writes(variable).count() == 1)?;
    let (target, key) = match ast::Pair::cast(holder) {
        Some(pair) => (holder.parent()?, Key::Field(pair.key().text())),
        None => {
            let position = ast::List::cast(holder)?.elements().position(|each| each == variable.declaration)?;
            (holder, Key::Position(position))
        }
    };
    Some((value_of_target(name.at(target), arguments)?, key))
}

/// What a whole target is assigned, or what is passed for it.
fn value_of_target<'a>(target: NodeRef<'a>, arguments: Arguments<'_, 'a>) -> Option<NodeRef<'a>> {
    match assignment(target.parent()?) {
        Some((own, value)) => value.present().filter(|_| own == target.node).map(|value| target.at(value)),
        None => arguments.passed_for(target.ptr()),
    }
}

fn value_of_branch(branch: NodeRef<'_>) -> NodeRef<'_> {
    let last = ast::Block::cast(branch).and_then(|block| block.statements().last());
    last.map_or(branch, |last| {
        ast::Break::cast(last).and_then(ast::Break::value).unwrap_or_else(|| value_of_branch(last))
    })
}

/// The targets of a helper's parameters, each with the argument of a call or else its default.
pub fn passed_to<'a>(call: NodeRef<'a>, helper: NodeRef<'a>) -> Vec<(NodePtr, NodeRef<'a>)> {
    let bound = call::bind(call.node, helper.node);
    let parameters = function::parameters(helper.node).filter(|parameter| !parameter.has(Flags::REST));
    let given = parameters.map(|each| ast::Param::of(helper.at(each))).filter_map(|parameter| {
        let value = match bound.iter().find(|(_, each)| *each == parameter.node) {
            Some((argument, _)) => call.at(Some(call::value_of(*argument)).filter(|_| !argument.is(Kind::Spread))?),
            None => parameter.default()?,
        };
        Some((parameter.target().ptr(), value))
    });
    given.collect()
}

/// What a function returns where it does not fail, without the marks of success.
fn results_of(function: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    successes(function, function::results(function.node))
}

fn successes<'a>(function: NodeRef<'a>, results: impl Iterator<Item = Node<'a>>) -> impl Iterator<Item = NodeRef<'a>> {
    let values = results.map(move |value| function.at(peel(value)));
    values.filter_map(move |value| match (call::known(value.node), ast::List::cast(value)) {
        (Some((Meaning::Error, _)), _) => None,
        (Some((Meaning::Success | Meaning::Present, held)), _) => Some(value.at(held)),
        (_, Some(results)) if errors::errors_are_nullable(value) => results
            .elements()
            .next()
            .filter(|_| !function.has(Flags::FALLIBLE) || errors::error_part(value).is(Kind::Null)),
        _ => Some(value),
    })
}

/// The declaration of the one variable that a function returns or yields, alone or first, where it returns anything.
pub fn returned_variable<'a>(function: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let first =
        |value: NodeRef<'a>| ast::List::cast(value).and_then(|results| results.elements().next()).unwrap_or(value);
    // An object that is made to be returned in its place is a refusal.
    let results = arms_of_results(function).map(first).map(offered).filter(|it| !call::makes_an_object(it.node));
    let own = function.node.descendants_until(|each| each.is(Kind::Function));
    let yielded = own.filter_map(ast::Yield::cast).filter_map(ast::Yield::value).map(|it| function.at(it));
    only_variable(function, results.chain(yielded))
}

/// The same for a field of the records that it returns.
pub fn returned_field<'a>(function: NodeRef<'a>, name: &str) -> Option<NodeRef<'a>> {
    let records = arms_of_results(function).map(ast::Record::cast).collect::<Option<Vec<_>>>()?;
    let pairs = records.into_iter().flat_map(ast::Record::entries).filter_map(ast::Pair::cast);
    only_variable(function, pairs.filter(|pair| pair.key().text() == name).map(ast::Pair::value))
}

fn arms_of_results<'a>(function: NodeRef<'a>) -> impl Iterator<Item = NodeRef<'a>> {
    let arms = successes(function, function::results(function.node).flat_map(|value| outcomes(peel(value))));
    arms.flat_map(|arm| outcomes(arm.node)).map(move |arm| function.at(arm))
}

/// `value` in `test.then_some(value).ok_or(error)`.
fn offered(result: NodeRef<'_>) -> NodeRef<'_> {
    match call::known(result.node) {
        Some((Meaning::Demands, operand)) => offered(result.at(operand)),
        Some((Meaning::Preserves, _)) => match builtin(result) {
            Some((Builtin::PresentIf, operands)) => operands.last().copied().unwrap_or(result),
            _ => result,
        },
        _ => result,
    }
}

fn only_variable<'a>(function: NodeRef<'a>, values: impl Iterator<Item = NodeRef<'a>>) -> Option<NodeRef<'a>> {
    let values = values.filter(|it| !matches!(it.kind(), Kind::Null | Kind::Missing | Kind::Bool));
    let mut variables = values.map(|name| name.variable());
    let first = variables.next()?.filter(|variable| variable.function() == Some(function.node))?;
    variables.all(|other| other == Some(first)).then(|| function.at(first.declaration))
}
