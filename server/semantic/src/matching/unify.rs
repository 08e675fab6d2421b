//! Matches one node of a pattern against one node of code.

use std::cell::Cell;

use smol_str::SmolStr;
use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::{self, assignment, call, peel};
use uphold_syntax::pattern::{Hole, Pattern, name_fits, sought_within, start_of_chain, type_of_hole};
use uphold_syntax::{Flags, Kind, Node};

use super::Match;
use super::deep::are_same_junction;
use super::fields::is_merger;
use super::function_values::{handed_functions, is_handed_on};
use super::literal_lists::{iterable_of, literal_items};
use super::statements::{without_any_setup, without_setup};
use super::typed::has_type;
use super::written::{asks_for_more, has_all_of, is_written_type};
use crate::View;
use crate::names::{Definition, is_receiver};

/// What is known of the values that parameters hold.
#[derive(Clone, Copy)]
pub enum Arguments<'s, 'a> {
    Unknown,
    /// Any parameter may hold whatever the pattern asks for.
    Anything,
    /// The declarations of parameters with what was passed for them, innermost call last. A variable that a
    /// helper returns stands with the name that its caller stores it under.
    Passed(&'s [(NodePtr, NodeRef<'a>)]),
}

impl<'a> Arguments<'_, 'a> {
    /// What was passed for the parameter that a name refers to.
    pub fn passed(self, name: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let Arguments::Passed([_, ..]) = self else { return None };
        if name.is(Kind::Name) && is_receiver(name) {
            return self.object_of(name);
        }
        let variable = name.is(Kind::Name).then(|| name.outline.variable(name.node)).flatten()?;
        let declaration =
            if variable.parameter().is_some() { untouched_parameter(name)? } else { variable.declaration };
        self.passed_for(name.at(declaration).ptr()).filter(|argument| *argument != name)
    }

    /// The object that the method around some code was called on. It stands under that method.
    pub fn object_of(self, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
        self.passed_for(code.unit().ptr())
    }

    pub fn passed_for(self, declaration: NodePtr) -> Option<NodeRef<'a>> {
        let Arguments::Passed(passed) = self else { return None };
        passed.iter().rfind(|(each, _)| *each == declaration).map(|(_, argument)| *argument)
    }
}

pub(super) fn untouched_parameter(name: NodeRef<'_>) -> Option<Node<'_>> {
    let variable = name.is(Kind::Name).then(|| name.outline.variable(name.node)).flatten()?;
    let is_passed = variable.parameter().is_some_and(|parameter| !parameter.has(Flags::RECEIVER));
    (is_passed && name.outline.writes(variable).count() == 1).then_some(variable.declaration)
}

/// The expression that a constant, or a variable that is assigned only once, was given.
pub fn initial_value<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
    ast::last_name(code.node)?;
    if let Some(variable) = code.is(Kind::Name).then(|| code.outline.variable(code.node)).flatten() {
        if variable.parameter().is_some() || code.outline.writes(variable).count() > 1 {
            return None;
        }
        if let Some((target, value)) = variable.declaration.parent().and_then(assignment) {
            return value.present().filter(|_| target == variable.declaration).map(|value| code.at(peel(value)));
        }
    }
    if let Definition::Value(value) = view.resolve(code) { Some(value) } else { None }
}

pub(super) fn kinds_agree(pattern: Kind, code: Kind) -> bool {
    use Kind::{Assign, Let, Param, Return, Tail};
    pattern == code
        || matches!((pattern, code), (Let | Assign, Let | Assign) | (Let, Param) | (Param, Let) | (Return, Tail))
}

pub(super) struct Unifier<'s, 'a> {
    pub view: &'s View<'a>,
    pub is_sure: bool,
    pub is_test: bool,
    /// The code whose sources are being matched.
    pub trail: &'s [NodePtr],
    pub arguments: Arguments<'s, 'a>,
    pub free_names: &'s [SmolStr],
    pub sees_values: bool,
    /// How many runs have been tried for a `...` that follows another.
    pub tries: Cell<usize>,
}

pub(super) type Solutions<'a> = Vec<Match<'a>>;

fn only_if(condition: bool, found: Match<'_>) -> Solutions<'_> {
    if condition { vec![found] } else { Vec::new() }
}

impl<'a> Unifier<'_, 'a> {
    /// Matches a whole pattern. A variable that holds a match is not another match.
    pub fn root(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        if pattern.is(Kind::Call) && (call::is_called_back(code.node) || (self.sees_values && is_handed_on(code))) {
            let takes_anything = pattern.children().skip(1).all(|argument| Hole::of(argument).is_some());
            return if takes_anything && !asks_for_more(pattern) {
                self.function(ast::Call::of(pattern).callee(), code, found)
            } else {
                Vec::new()
            };
        }
        // Only the outcome of an `and` or an `or` tells something about a part of it.
        if are_same_junction(pattern, code.node) && !(pattern.is(Kind::Binary) && (self.is_sure || self.is_test)) {
            return self.junction(pattern, code, found);
        }
        let is_tail_return = pattern.is(Kind::Return) && code.is(Kind::Tail);
        if peel(code.node) != code.node && !is_tail_return {
            return Vec::new();
        }
        self.as_query(pattern, code, self.literally(pattern, code, found.clone()), found)
    }

    /// Matches a callee against a function that is handed on.
    fn function(&self, callee: Node<'_>, value: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        self.any_of(callee, handed_functions(self.view, value), &found)
    }

    pub(super) fn any_of(&self, callee: Node<'_>, names: Vec<NodeRef<'a>>, found: &Match<'a>) -> Solutions<'a> {
        let mut solutions = names.into_iter().map(|name| self.literally(callee, name, found.clone()));
        solutions.find(|solutions| !solutions.is_empty()).unwrap_or_default()
    }

    /// Matches a run of statements that starts at `code`.
    pub fn statements(&self, pattern: &Pattern, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        if pattern
            .roots()
            .all(|root| root.is(Kind::Import) && Some(root.span()) == pattern.roots().next().map(Node::span))
        {
            return self.several_imports(pattern.roots(), code, found);
        }
        let first = code.ancestors().take_while(|parent| peel(*parent) == code.node).last().unwrap_or(code.node);
        let is_stored = |it: &Node<'_>| code.is(Kind::Call) && assignment(*it).is_some_and(|(_, value)| value == first);
        let first = first.parent().filter(is_stored).unwrap_or(first);
        let siblings = first.parent().filter(|_| ast::is_statement(first)).into_iter().flat_map(Node::children);
        let run: Vec<_> = siblings.skip_while(|sibling| *sibling != first).map(|sibling| code.at(sibling)).collect();
        self.run_of_statements(&pattern.roots().collect::<Vec<_>>(), &run, true, found)
    }

    /// Matches a part of a pattern, against the code or else against what the code stands for.
    pub fn node(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        let (pattern, mut code) = (without_any_setup(peel(pattern)), code.at(peel(code.node)));
        if let Some(statement) = without_setup(code.node).filter(|it| it.kind() == pattern.kind()) {
            code = code.at(statement);
        }
        let solutions = self.literally(pattern, code, found.clone());
        let takes_any_code =
            || self.hole(pattern).is_some() && !asks_for_more(pattern) && type_of_hole(pattern).is_none();
        if !solutions.is_empty() || takes_any_code() || sought_within(pattern).is_some() {
            return solutions;
        }
        // A conversion stands on the constant's name, and not on its string.
        if pattern.is(Kind::String)
            && asks_for_more(pattern)
            && has_all_of(pattern, code)
            && let Some(text) = initial_value(self.view, code)
        {
            return self.string(pattern, text, found);
        }
        let is_passed = || {
            let whole = code.at(ast::root_of(code.node));
            let is_part = whole != code && self.is_sure && !self.is_test && is_in_arguments(code.node);
            untouched_parameter(code).is_some()
                || (is_part && (untouched_parameter(whole).is_some() || is_receiver(whole)))
        };
        let is_anything = matches!(self.arguments, Arguments::Anything) && is_passed();
        if is_anything || super::parentheses::names_without_calling(pattern, code) {
            return vec![found];
        }
        if matches!(self.arguments, Arguments::Anything)
            && call::of_callee(code.node).is_some()
            && let Some(items) = iterable_of(code).and_then(|list| literal_items(self.view, list))
        {
            return self.any_of(pattern, items, &found);
        }
        self.through_sources(pattern, code, found)
    }

    pub fn hole<'p>(&self, pattern: Node<'p>) -> Option<Hole<'p>> {
        // Where parentheses are optional, a name that the pattern does not declare is a call.
        let is_bare = pattern.is(Kind::Call) && pattern.size() == 2 && !pattern.source().contains('(');
        let name = if is_bare { call::callee(pattern) } else { pattern };
        let is_free = name.is(Kind::Name) && self.free_names.iter().any(|free| free == name.text());
        if is_free { Some(Hole::Variable(name.text())) } else { Hole::of(pattern) }
    }

    /// Lets a hole stand for some code.
    pub(super) fn fill(&self, hole: Hole<'_>, code: NodeRef<'a>, mut found: Match<'a>) -> Solutions<'a> {
        let Hole::Variable(name) = hole else { return vec![found] };
        let earlier = found.variable(name);
        found.variables.extend(earlier.is_none().then(|| (name.into(), code)));
        only_if(earlier.is_none_or(|earlier| same_code(earlier.node, code.node)), found)
    }

    /// Matches a part of a pattern against the code as it is written.
    pub(super) fn literally(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        if !has_all_of(pattern, code) {
            return Vec::new();
        }
        if let Some(is_that_type) = is_written_type(pattern, code.node) {
            return only_if(is_that_type, found);
        }
        match self.hole(pattern) {
            Some(Hole::Ellipsis) => return vec![found],
            Some(_) if code.is(Kind::Missing) => return Vec::new(),
            Some(_) if type_of_hole(pattern).is_some_and(|it| !has_type(self.view, code, &it)) => return Vec::new(),
            Some(hole) => return self.fill(hole, code, found),
            None => {}
        }
        if let Some(wanted) = sought_within(pattern) {
            return self.anywhere_in(wanted, code, &found);
        }
        if let Some(start) = start_of_chain(pattern) {
            return self.chain(pattern, start, code, found);
        }
        if pattern.is(Kind::String) {
            return self.string(pattern, code, found);
        }
        if let Some(path) = self.dotted_name(pattern) {
            return only_if(self.name(&path, code), found);
        }
        if let (Some((object, name)), Some((code_object, code_name))) = (ast::member(pattern), ast::member(code.node)) {
            return if fits(name, code_name) { self.node(object, code.at(code_object), found) } else { Vec::new() };
        }
        // Where `this.` may be left out, `run()` is a method of some object too.
        if let Some((object, name)) = ast::member(pattern).filter(|_| code.is(Kind::Name)) {
            let is_any_method = self.hole(object) == Some(Hole::Anything) && fits(name, code.text());
            if is_any_method && self.view.is_own_method(code) {
                return vec![found];
            }
            return match (fits(name, code.text()) && self.is_of_a_callers_object(code), self.arguments) {
                (true, Arguments::Anything) => vec![found],
                (true, passed) => passed.object_of(code).map(|it| self.node(object, it, found)).unwrap_or_default(),
                (false, _) => Vec::new(),
            };
        }
        if let Some(solutions) = self.ordering(pattern, code, &found) {
            return solutions;
        }
        if let Some(solutions) = self.equality_call(pattern, code, &found) {
            return solutions;
        }
        if ast::Record::cast(pattern).is_some_and(|record| record.type_path().is_none()) && is_merger(code) {
            return self.entries(&Vec::from_iter(ast::Record::of(pattern).entries()), code, found);
        }
        if !kinds_agree(pattern.kind(), code.kind()) {
            return Vec::new();
        }
        if let Some(solutions) = self.statement(pattern, code, &found) {
            return solutions;
        }
        let parts = |skipped: usize| {
            (
                pattern.children().skip(skipped).collect::<Vec<_>>(),
                code.children().skip(skipped).map(|part| code.at(part)).collect::<Vec<_>>(),
            )
        };
        match pattern.kind() {
            Kind::Call | Kind::Record => self.application(pattern, code, found),
            Kind::Decorator => {
                self.decorator(ast::Decorator::of(pattern).expression(), ast::Decorator::of(code).expression(), found)
            }
            Kind::Let | Kind::Assign | Kind::Param => self.declaration(pattern, code, found),
            Kind::Type => self.declared_type(pattern, code, found),
            Kind::Binary if pattern.text() == "==" && code.text() == "==" => {
                self.equality(pattern, ast::Binary::of(code).left(), ast::Binary::of(code).right(), found)
            }
            Kind::Function | Kind::Class if pattern.text().is_empty() || fits(pattern.text(), code.text()) => {
                let marks = ast::Decorated::of(pattern).decorator_list();
                let decorated = self.subset(marks, ast::Decorated::of(code).decorator_list(), found);
                let (wanted, given) = parts(1);
                let pairs = wanted.into_iter().zip(given).filter(|(part, _)| part.present().is_some());
                pairs.fold(decorated, |solutions, (part, given)| match (pattern.kind(), part.kind()) {
                    // A class may have more bases and members than the pattern names.
                    (Kind::Class, kind) if kind == Kind::Group || part.size() > 1 || has_an_ellipsis(pattern) => {
                        solutions.into_iter().flat_map(|it| self.subset(part, given, it)).collect()
                    }
                    _ => self.each(solutions, part, given),
                })
            }
            _ if !fits(pattern.text(), code.text()) => Vec::new(),
            _ => {
                let (wanted, given) = parts(0);
                let solutions = self.sequence(&wanted, &given, false, found.clone());
                if solutions.is_empty() { self.longer_run(pattern, code, found) } else { solutions }
            }
        }
    }

    /// Carries each of some solutions on through one more part.
    pub fn each(&self, solutions: Solutions<'a>, pattern: Node<'_>, code: NodeRef<'a>) -> Solutions<'a> {
        solutions.into_iter().flat_map(|found| self.node(pattern, code, found)).collect()
    }

    /// `@name` and `@name(...)` match each other.
    pub fn decorator(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        // An annotation that is written with its package is still that annotation.
        if pattern.is(Kind::Name) && code.is(Kind::Member) && code.outline.variable(ast::root_of(code.node)).is_none() {
            return only_if(fits(pattern.text(), code.text()), found);
        }
        match (pattern.is(Kind::Call), code.is(Kind::Call)) {
            (true, true) => {
                let wanted = Vec::from_iter(call::arguments(pattern));
                self.decorator(ast::Call::of(pattern).callee(), ast::Call::of(code).callee(), found)
                    .into_iter()
                    .flat_map(|found| self.entries(&wanted, code, found))
                    .collect()
            }
            (true, false) if pattern.children().skip(1).all(|argument| Hole::of(argument) == Some(Hole::Ellipsis)) => {
                self.decorator(ast::Call::of(pattern).callee(), code, found)
            }
            (false, true) => self.decorator(pattern, ast::Call::of(code).callee(), found),
            _ => self.node(pattern, code, found),
        }
    }

    /// Declarations, assignments and parameters are alike. What the pattern leaves out may be anything.
    fn declaration(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        fn parts(node: Node<'_>) -> [Node<'_>; 4] {
            if !node.is(Kind::Assign) {
                return node.parts();
            }
            let [target, value, absent] = node.parts();
            [absent, target, absent, value]
        }
        let ([decorators, target, declared_type, value], given) = (parts(pattern), parts(code.node));
        let may_be_absent = declared_type.present().is_some() && code.has(Flags::OPTIONAL);
        if pattern.text() != code.text() || (self.is_sure && may_be_absent && !pattern.has(Flags::OPTIONAL)) {
            return Vec::new();
        }
        let decorated = self.subset(decorators, code.at(given[0]), found);
        let named = decorated.into_iter().flat_map(|found| self.literally(target, code.at(given[1]), found)).collect();
        let rest =
            [(declared_type, given[2]), (value, given[3])].into_iter().filter(|(part, _)| part.present().is_some());
        rest.fold(named, |solutions, (part, given)| match given.present() {
            Some(given) => self.each(solutions, part, code.at(given)),
            None => Vec::new(),
        })
    }
}

fn is_in_arguments(value: Node<'_>) -> bool {
    call::taking(value).is_some() || value.parent().is_some_and(|it| it.is(Kind::Pair))
}

fn has_an_ellipsis(pattern: Node<'_>) -> bool {
    pattern.descendants().any(|part| Hole::of(part) == Some(Hole::Ellipsis))
}

pub(super) fn fits(identifier: &str, name: &str) -> bool {
    name_fits(identifier, name) || Hole::named(identifier).is_some()
}

/// Equal but for layout, and for whether a name is being declared.
fn same_code(left: Node<'_>, right: Node<'_>) -> bool {
    left.size() == right.size()
        && left.descendants().zip(right.descendants()).all(|(a, b)| a.kind() == b.kind() && a.text() == b.text())
}
