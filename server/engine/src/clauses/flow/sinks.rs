//! Whether a sink gets a value that it must not.

use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_semantic::matching::initial_value;
use uphold_semantic::names::Definition;
use uphold_semantic::variables::{initializer, last_write};
use uphold_syntax::ast::{self, call};
use uphold_syntax::pattern::Hole;
use uphold_syntax::{Flags, Kind, Node};

use super::solve::Frame;
use super::store::Store;
use super::taint::{Strength, Taint, Trail};
use super::{FlowRule, Purpose, Tracer};
use crate::clauses::breach::{Breach, Doubt};
use crate::clauses::context::{Context, Interest, Sought};

/// A breach whose trail may still start in a caller.
#[derive(Clone)]
pub struct Hit {
    pub breach: Breach,
    pub trail: Option<Trail>,
}

impl From<Breach> for Hit {
    fn from(breach: Breach) -> Hit {
        Hit { breach, trail: None }
    }
}

impl Hit {
    pub fn through(&self, call: NodePtr) -> Hit {
        Hit { breach: self.breach.through(call), trail: self.trail.clone() }
    }

    pub fn add_to(self, hits: &mut Vec<Hit>) {
        if !hits.iter().any(|known| known.breach.identity() == self.breach.identity()) {
            hits.push(self);
        }
    }

    pub fn to_breach(&self) -> Breach {
        let trail = self.trail.iter().flat_map(|trail| trail.places.iter().copied());
        Breach { trail: trail.collect(), ..self.breach.clone() }
    }
}

impl FlowRule {
    pub(super) fn reaches_a_sink<'a>(&self, context: Context<'_, 'a>, function: NodeRef<'a>) -> bool {
        let interest = Interest { matchers: &[&self.sink], kind: Sought::Sure };
        let is_a_literal = |pattern: Node<'_>| pattern.is(Kind::Record);
        if !self.sink.roots(context.view, function.language()).any(is_a_literal) {
            return context.reaches(interest, function.ptr());
        }
        // A literal's field may be assigned in a function that does not build it.
        let assigns_a_field = |code: NodeRef<'a>| {
            let mut targets = ast::function::own_nodes(code.node).filter_map(ast::assignment).map(|(target, _)| target);
            targets.any(|target| ast::member(target).is_some())
        };
        let key = hash_of(("reaches a literal", interest.key(), context.key()));
        context.reaches_one_that(key, interest, function.ptr(), &|code| {
            context.holds(interest, code) || assigns_a_field(code)
        })
    }
}

impl<'a> Tracer<'_, 'a> {
    pub(super) fn check_sink(&self, code: NodeRef<'a>, frame: &mut Frame<'a>) {
        if !matches!(self.purpose, Purpose::FindSinks(_)) || !self.is_match(&self.rule.sink, code) {
            return;
        }
        let matches = self.rule.sink.solve(self.view, code);
        let mut operands: Vec<_> = matches.iter().filter_map(|found| found.variable(&self.rule.variable)).collect();
        if let Some(taker) = call::taking(code.node).filter(|_| call::is_called_back(code.node)) {
            operands = self.operand_nodes(code.at(taker)).filter(|operand| *operand != code).collect();
        } else if operands.is_empty() {
            let has_a_head = code.size() > 2 && !code.is(Kind::Return) && !code.is(Kind::Throw);
            operands.extend(code.children().skip(usize::from(has_a_head)).map(|each| code.at(each)));
            let receiver = code.is(Kind::Call).then(|| call::receiver(code.node)).flatten();
            operands.extend(receiver.filter(|_| self.rule.on_every_path()).map(|receiver| code.at(receiver)));
        }
        let taint =
            Taint::one_of(operands.into_iter().map(|operand| self.operand_of_sink(code, operand, &frame.store)));
        self.judge(code, &taint, frame);
    }

    /// A pattern may reach into a literal that a variable holds. What counts is what that field holds by now.
    fn operand_of_sink(&self, sink: NodeRef<'a>, operand: NodeRef<'a>, store: &Store) -> Taint {
        if let Some(position) = self.position_in_spread(sink, operand) {
            let all = self.value(operand, store);
            return if all.is_list() { all.field(&position.to_string()) } else { all };
        }
        // A predicate has what it compares with.
        let held = || self.rule.on_every_path().then(|| initial_value(self.view, operand).unwrap_or(operand));
        if let Some(predicate) = held().filter(|it| it.is(Kind::Function) && it.unit() == operand.unit()) {
            let parts =
                predicate.descendants().filter(|it| matches!(it.kind(), Kind::Name | Kind::Member | Kind::Call));
            return Taint::computed_from(parts.map(|it| self.value(operand.at(it), store)));
        }
        let held = Some(operand).filter(|operand| !sink.contains(operand.node)).and_then(|operand| {
            let pair = operand.parent().and_then(ast::Pair::cast)?;
            let (variable, _) = ast::assignment(pair.parent()?.parent()?)?;
            Some(store.read(&self.place(operand.at(variable))?.field(pair.key().text())))
        });
        held.unwrap_or_default().or_else(|| self.value(operand, store))
    }

    /// Which element of a spread argument arrives where the sink's patterns all have their variable.
    fn position_in_spread(&self, sink: NodeRef<'a>, operand: NodeRef<'a>) -> Option<usize> {
        let is_call = operand.is(Kind::Spread) && sink.is(Kind::Call);
        let first = is_call.then(|| call::arguments(sink.node).position(|it| it == operand.node)).flatten()?;
        let mut wanted = self.rule.sink.roots(self.view, sink.language()).map(|pattern| {
            let fixed = call::arguments(pattern).take_while(|it| Hole::of(*it) != Some(Hole::Ellipsis));
            fixed.into_iter().position(|it| Hole::of(it) == Some(Hole::Variable(&self.rule.variable)))
        });
        let position = wanted.next()??;
        wanted.all(|other| other == Some(position)).then(|| position.checked_sub(first)).flatten()
    }

    fn judge(&self, code: NodeRef<'a>, taint: &Taint, frame: &mut Frame<'a>) {
        let trail = taint.trail().cloned();
        if trail.is_some() != self.rule.on_every_path() {
            let doubt = match trail.as_ref().map(|trail| trail.strength) {
                Some(Strength::Doubtful) => Some(Doubt::TooDeep),
                Some(Strength::Stored) => Some(Doubt::File),
                _ => None,
            };
            let breach = Breach { doubt, ..Breach::at(vec![code.ptr()]) };
            Hit { breach, trail }.add_to(&mut frame.summary.hits);
        }
    }

    /// A field that is set after an object was built counts for a sink that is the object's literal or constructor.
    pub(super) fn check_late_field(
        &self,
        at: NodeRef<'a>,
        object: NodeRef<'a>,
        field: &str,
        taint: &Taint,
        frame: &mut Frame<'a>,
    ) {
        if taint.trail().is_none() || self.rule.on_every_path() || !matches!(self.purpose, Purpose::FindSinks(_)) {
            return;
        }
        let origin = last_write(object).and_then(|write| initializer(write).value);
        let class = match self.view.resolve(object) {
            Definition::Instance(class) => Some(class.text()),
            _ => origin.filter(|it| it.is(Kind::Record) || it.has(Flags::CONSTRUCTS)).and_then(|it| built_by(it.node)),
        };
        let is_about_it = |pattern: Node<'_>| {
            let builds_it = match built_by(pattern) {
                Some(built) => Some(built) == class,
                None => pattern.is(Kind::Record) && origin.is_some_and(|origin| origin.is(Kind::Record)),
            };
            builds_it && self.covers_field(pattern, field)
        };
        if self.rule.sink.roots(self.view, at.language()).any(is_about_it) {
            let assignment = at.parent().filter(|parent| parent.is(Kind::Assign) && !at.is(Kind::Call));
            self.judge(assignment.map_or(at, |assignment| at.at(assignment)), taint, frame);
        }
    }

    /// Whether a literal's pattern is about a field: it names no `$SINK`, or has that one there.
    fn covers_field(&self, pattern: Node<'_>, field: &str) -> bool {
        let is_sink = |entry: &Node<'_>| Hole::of(call::value_of(*entry)) == Some(Hole::Variable(&self.rule.variable));
        let named = pattern.children().find(is_sink);
        named.is_none_or(|entry| ast::Pair::cast(entry).is_some_and(|pair| pair.key().text() == field))
    }
}

/// The name of the class that a literal or a call would build.
fn built_by(code: Node<'_>) -> Option<&str> {
    let type_path = ast::Record::cast(code).and_then(ast::Record::type_path);
    ast::last_name(type_path.or_else(|| ast::Call::cast(code).map(ast::Call::callee))?)
}
