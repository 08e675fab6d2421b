//! The members that a type is given outside its own declaration: by its other parts, and by extension functions.

use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::file_name;
use uphold_syntax::{Flags, Kind, Modifiers};

use super::namespaces::{Declared, nearness};
use crate::View;

impl<'a> View<'a> {
    /// The one declaration that stands for a class which is written in several parts.
    pub fn whole_class(&self, part: NodeRef<'a>) -> NodeRef<'a> {
        let is_part = part.flags().intersects(Flags::PARTIAL | Flags::EXTENSION) && part.is(Kind::Class);
        if !is_part || !part.language().data().classes_in_parts {
            return part;
        }
        self.code(*self.memo(("whole class", part.ptr()), || {
            let part = self.code(part.ptr());
            let whole = if part.has(Flags::PARTIAL) { self.first_part(part) } else { self.extended_class(part) };
            whole.unwrap_or(part).ptr()
        }))
    }

    fn first_part(&self, part: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let all = self.declared_as(part.text(), part.language());
        let namespace = &all.iter().find(|it| it.at == part.ptr())?.namespace;
        let mut parts = all.iter().filter(|it| it.namespace == *namespace).map(|it| self.code(it.at));
        parts.find(|it| it.has(Flags::PARTIAL) && self.project_of(*it) == self.project_of(part))
    }

    /// Of the classes of a name, the one in this file, in its header, or nearest to it.
    fn extended_class(&self, part: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let declared = self.declared_as(part.text(), part.language());
        let at_top =
            declared.iter().map(|it| self.code(it.at)).filter(|it| it.is(Kind::Class) && !it.has(Flags::EXTENSION));
        let stem = |path: &'a str| file_name(path).split('.').next();
        let rank =
            |it: &NodeRef<'a>| (it.file == part.file, stem(it.path) == stem(part.path), nearness(it.path, part.path));
        let is_usable = |it: &NodeRef<'a>| {
            it.language().interoperates_with(part.language())
                && !it.has_modifier(Modifiers::ALIAS)
                && self.is_offered(*it, part.file)
        };
        at_top.chain(self.classes_named(part.text())).filter(is_usable).max_by_key(rank)
    }

    /// The prototype, in its class, of a method that is defined outside it. That says who may use the method.
    pub fn prototype(&self, method: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let part = function::class_of(method.node).filter(|it| it.has(Flags::EXTENSION))?;
        let heading = format!("{}(", method.text());
        let mut members = ast::Class::of(self.whole_class(method.at(part))).members();
        members.find(|it| it.is(Kind::Other) && it.children().any(|written| written.text().contains(&heading)))
    }

    /// Every declaration that adds to a class, the one that stands for it first.
    pub(crate) fn parts_of(&self, class: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let data = class.language().data();
        if !class.has(Flags::PARTIAL) && data.headers.is_empty() {
            return vec![class];
        }
        let whole = self.whole_class(class);
        let others = self.memo(("parts of", whole.ptr()), || -> Vec<NodePtr> {
            let whole = self.code(whole.ptr());
            let is_part = |it: &NodeRef<'a>| *it != whole && it.is(Kind::Class) && self.whole_class(*it) == whole;
            let namesakes = self.declared_as(whole.text(), whole.language());
            namesakes.iter().map(|it| self.code(it.at)).filter(is_part).map(NodeRef::ptr).collect()
        });
        [whole].into_iter().chain(others.iter().map(|&part| self.code(part))).collect()
    }

    /// The extension functions that a call of a method may run. `class` gives that of its object, if it is known.
    pub(crate) fn extension_functions(
        &self,
        call: NodeRef<'a>,
        class: impl FnOnce() -> Option<NodeRef<'a>>,
    ) -> Vec<NodeRef<'a>> {
        let callee = call::callee(call.node);
        if !call.language().data().extension_functions || !callee.is(Kind::Member) {
            return Vec::new();
        }
        let is_meant = |it: &NodeRef<'a>| {
            it.has(Flags::EXTENSION)
                && it.text() == callee.text()
                && !it.contains(call.node)
                && call::fits(call.node, it.node)
        };
        let declared = self.declared_as(callee.text(), call.language());
        let is_in_scope = |it: &&Declared| it.at.file != call.file && self.sees(call, it);
        let others = declared.iter().filter(is_in_scope).map(|it| self.code(it.at));
        let others = others.filter(|it| it.is(Kind::Function) && self.is_offered(*it, call.file));
        let found: Vec<_> = call.functions().chain(others).filter(is_meant).collect();
        let lineage = (found.len() > 1).then(class).flatten().map(|class| self.lineage(class)).unwrap_or_default();
        let is_for_it = |it: &NodeRef<'a>| {
            let extended = function::parameters(it.node).next().and_then(|first| ast::Param::of(first).declared_type());
            extended
                .and_then(|it| it.written_type()?.name())
                .is_some_and(|name| lineage.iter().any(|it| it.text() == name))
        };
        if found.iter().any(is_for_it) { found.into_iter().filter(is_for_it).collect() } else { found }
    }
}

/// The variable whose members a bare name may be: the receiver of an extension function or of a lambda.
pub fn bound_receiver(at: NodeRef<'_>) -> Option<ast::Variable<'_>> {
    let data = at.language().data();
    let name = data.receivers.first().filter(|_| data.extension_functions)?;
    // The receiver's own type and value are no members of it.
    let is_outside = |it: &ast::Variable<'_>| ast::declarer(it.declaration).is_none_or(|it| !it.contains(at.node));
    at.outline.variable_at(name, at.node).filter(is_outside)
}
