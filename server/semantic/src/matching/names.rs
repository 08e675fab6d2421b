//! Matches a dotted name against code, as it is written and as it resolves.

use std::sync::Arc;

use smallvec::SmallVec;
use uphold_db::NodeRef;
use uphold_syntax::ast::{self, peel};
use uphold_syntax::pattern::{is_literal_name, start_of_chain};
use uphold_syntax::{Flags, Kind, Node};

use super::sources::{Key, destructured, returned_field, returned_variable};
use super::unify::{Arguments, Unifier, fits, untouched_parameter};
use super::written::asks_for_more;
use crate::names::{Definition, bound_receiver, is_receiver};

impl<'a> Unifier<'_, 'a> {
    /// The parts of `a.b.c`, if the pattern is nothing else.
    pub(super) fn dotted_name<'p>(&self, mut pattern: Node<'p>) -> Option<SmallVec<[&'p str; 4]>> {
        let mut parts = SmallVec::new();
        while let Some((object, name)) = ast::member(pattern) {
            if start_of_chain(pattern).is_some() || asks_for_more(peel(object)) {
                return None;
            }
            parts.insert(0, name);
            pattern = peel(object);
        }
        parts.insert(0, pattern.text());
        (pattern.is(Kind::Name) && self.hole(pattern).is_none()).then_some(parts)
    }

    /// A dotted name matches the end of a longer one. A bare name matches only what goes by that name alone.
    pub(super) fn name(&self, path: &[&str], code: NodeRef<'a>) -> bool {
        if code.is(Kind::Name) && code.has(Flags::BINDS) {
            return matches!(path, [name] if fits(name, code.text()));
        }
        if let [object @ .., last] = path
            && !object.is_empty()
            && let Some((whole, Key::Field(field))) = destructured(code, self.arguments)
            && fits(last, field)
            && self.within(code, &[], |inner| inner.name(object, whole)) == Some(true)
        {
            return true;
        }
        let (mut rest, mut written) = (path, code);
        while let ([before @ .., last], Some((object, name))) = (rest, ast::member(written.node)) {
            if !fits(last, name) {
                break;
            }
            (rest, written) = (before, written.at(peel(object)));
            if rest.is_empty() && (path.len() > 1 || is_receiver(written)) {
                return true;
            }
            if !rest.is_empty()
                && matches!(self.arguments, Arguments::Anything)
                && (untouched_parameter(written).is_some()
                    || is_returned(written)
                    || (self.is_test && is_receiver(written)))
            {
                return true;
            }
            let is_as_written = matches!(rest, [name] if is_root(name, written));
            if let Some(argument) = self.arguments.passed(written).filter(|_| !rest.is_empty() && !is_as_written) {
                written = argument;
            }
        }
        if matches!(rest, [name] if is_root(name, written))
            || (rest.len() < path.len() && (is_variable(rest, written) || self.is_handle_of(rest, written)))
            || self.is_global(path, code)
        {
            return true;
        }
        if let [object @ .., last] = rest
            && !object.is_empty()
            && fits(last, written.text())
            && self.is_of_a_callers_object(written)
            && (matches!(self.arguments, Arguments::Anything)
                || self.arguments.object_of(written).is_some_and(|it| self.name(object, it)))
        {
            return true;
        }
        // In an extension function, a bare name may be a member of the object that it was called on.
        if let [object @ .., last] = rest
            && !object.is_empty()
            && written.is(Kind::Name)
            && fits(last, written.text())
            && written.outline.variable(written.node).is_none()
            && let Some(receiver) = bound_receiver(written).filter(|it| it.parameter().is_some())
        {
            let passed = self.arguments.passed_for(written.at(receiver.declaration).ptr());
            let is_object = |it: NodeRef<'a>| it != written && self.name(object, it);
            if matches!(self.arguments, Arguments::Anything) || passed.is_some_and(is_object) {
                return true;
            }
        }
        let resolve = || self.view.qualified_names(code);
        // A pattern for any method of an object is tried on every call, and so is each other pattern of that kind.
        let spellings = match path.last().is_some_and(|last| is_literal_name(last)) {
            true => Arc::new(resolve()),
            false => self.view.memo(("qualified names", code.ptr()), || {
                self.view.code(code.ptr());
                resolve()
            }),
        };
        spellings.iter().any(|spelling| {
            let ends_alike =
                path.iter().rev().zip(spelling.parts.iter().rev()).all(|(wanted, part)| fits(wanted, part));
            ends_alike && spelling.parts.len() >= path.len() && (spelling.bare || path.len() > 1)
        })
    }

    /// Whether a name that nothing declares is what a path names in the global scope, as `system` is `std::system`.
    fn is_global(&self, path: &[&str], code: NodeRef<'a>) -> bool {
        let [scope, name] = path else { return false };
        code.is(Kind::Name)
            && *name == code.text()
            && code.language().data().globals.iter().any(|it| it == scope)
            && code.outline.variable(code.node).is_none()
            && matches!(self.view.resolve(code), Definition::Unknown | Definition::Outside)
    }

    /// Whether a bare name in a test is a member of its method's object, which a caller may know under any name.
    pub(super) fn is_of_a_callers_object(&self, name: NodeRef<'a>) -> bool {
        let mut classes = name.ancestors().filter(|each| each.is(Kind::Class));
        self.is_test
            && name.is(Kind::Name)
            && name.language().data().implicit_receiver
            && !name.outline.variable(name.node).is_some_and(ast::Variable::is_local)
            && classes.any(|class| self.view.class_member(name.at(class), name.text(), name).is_some())
    }
}

/// Whether the first name of a pattern is some code. `self` and `this` are whatever a method calls its own object.
fn is_root(name: &str, code: NodeRef<'_>) -> bool {
    (code.is(Kind::Name) && fits(name, code.text())) || (matches!(name, "self" | "this") && is_receiver(code))
}

/// Whether code is the variable that a pattern names without its mark, as `db` names `$db`.
fn is_variable(path: &[&str], code: NodeRef<'_>) -> bool {
    let name = code.language().data().words.variable_mark.and_then(|mark| code.node.text().strip_prefix(mark));
    code.is(Kind::Name) && name.is_some_and(|name| path == [name])
}

/// Whether a variable is its function's result or a field of that, which a caller may know under any name.
fn is_returned(name: NodeRef<'_>) -> bool {
    let variable = name.is(Kind::Name).then(|| name.outline.variable(name.node)).flatten();
    let Some((variable, function)) = variable.and_then(|it| Some((it, name.at(it.function()?)))) else { return false };
    let keys = name.outline.uses(variable.declaration).filter_map(|mention| ast::key_text(mention.parent()?));
    let fields = keys.filter_map(|key| returned_field(function, key));
    returned_variable(function).into_iter().chain(fields).any(|it| it.node == variable.declaration)
}
