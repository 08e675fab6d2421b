//! The calls whose targets cannot be read off the repository's code.

use std::sync::Arc;

use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use crate::View;
use crate::matching::initial_value;
use crate::names::Definition;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OpaqueCall {
    pub call: NodePtr,
    pub cause: Opacity,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Opacity {
    /// It goes through this import, whose module looks like the repository's own and is not there.
    Missing(NodePtr),
    /// It runs a text that comes from elsewhere.
    Evaluation,
    /// Its target is chosen while the program runs, by this name or text if that is a constant.
    Reflection(Option<SmolStr>),
}

impl<'a> View<'a> {
    /// The calls that look opaque in a function and its closures, or in a module's top level. One may yet be the
    /// repository's own function of that name, which [`Self::is_opaque`] tells at the price of resolving it.
    pub fn opaque_calls(&self, function: NodePtr) -> Arc<Vec<OpaqueCall>> {
        self.memo(("opaque calls", function), || {
            let function = self.code(function);
            let opaque = || {
                let calls = function::own_nodes(function.node).filter_map(|node| ast::Call::cast(function.at(node)));
                calls.filter_map(|call| Some(OpaqueCall { call: call.ptr(), cause: self.opacity(call)? }))
            };
            let has_some = self.latest("has opaque calls", function, || opaque().next().is_some());
            if *has_some { opaque().collect() } else { Vec::new() }
        })
    }

    /// Whether any unit of a file has one.
    pub fn has_opaque_calls(&self, file: FileId) -> bool {
        *self.memo(("has opaque calls", file), || {
            let units =
                |module: NodeRef<'a>| module.functions().filter(|it| function::is_unit(it.node)).chain([module]);
            self.module(file).into_iter().flat_map(units).any(|unit| !self.opaque_calls(unit.ptr()).is_empty())
        })
    }

    pub fn is_opaque(&self, call: NodeRef<'a>) -> bool {
        let may_be_own = || is_reflective(call::callee(call.node)) && !self.targets(call).functions.is_empty();
        self.opacity(ast::Call::of(call)).is_some() && !may_be_own()
    }

    fn opacity(&self, call: ast::Call<NodeRef<'a>>) -> Option<Opacity> {
        let (reflection, callee) = (&call.language().data().reflection, call.at(call::callee(call.node)));
        let is_one_of = |names: &[String]| is_listed(callee.node, names);
        match call.argument(0) {
            Some(text) if is_one_of(&reflection.evaluates) => {
                let is_written_here =
                    initial_value(self, text).unwrap_or(text).descendants().any(|it| it.is(Kind::String));
                Some(if is_written_here { Opacity::Reflection(self.constant_text(text)) } else { Opacity::Evaluation })
            }
            Some(name) if is_one_of(&reflection.finds_method) => Some(Opacity::Reflection(self.constant_text(name))),
            _ => self.computed_member(callee).or_else(|| Some(Opacity::Missing(self.missing_import(callee)?.ptr()))),
        }
    }

    /// Whether a callee is a member whose name is computed, of something whose members are not all known.
    fn computed_member(&self, callee: NodeRef<'a>) -> Option<Opacity> {
        let is_local = callee.is(Kind::Name) && callee.outline.variable(callee.node).is_some_and(|it| it.is_local());
        let selection = if is_local { initial_value(self, callee)? } else { callee };
        let (data, is_scope) = (callee.language().data(), |object: NodeRef<'a>| self.is_scope(object));
        let name = match (selection.kind(), call::known(selection.node)) {
            (Kind::Call, Some((Meaning::Selects, object))) => {
                let (object, name) = (selection.at(object), ast::Call::of(selection).argument(1)?);
                let is_followed = match self.resolve(object) {
                    Definition::Instance(_) | Definition::Class(_) => true,
                    Definition::Unknown => false,
                    _ => self.constant_text(name).is_some(),
                };
                Some(name).filter(|_| !is_followed || is_scope(object))?
            }
            // A variable that is called holds the name of a function.
            (Kind::String, _) if data.words.variable_mark.is_some() => selection,
            (Kind::Index, _) if selection.has(Flags::PATH) => {
                let index = ast::Index::of(selection);
                let is_followed =
                    matches!(self.resolve(index.object()), Definition::Instance(_) | Definition::Class(_));
                Some(index.index()).filter(|_| !is_followed)?
            }
            (Kind::Index, _) => {
                let (object, name) = (ast::Index::of(selection).object(), ast::Index::of(selection).index());
                let is_of_a_module = || {
                    data.members_by_index
                        && self.constant_text(name).is_none()
                        && matches!(self.resolve(object), Definition::Module { from, spelled, .. } if self.import(from, &spelled).files.is_empty())
                };
                Some(name).filter(|_| is_scope(object) || is_of_a_module())?
            }
            (Kind::Member, _) if is_scope(ast::Member::of(selection).object()) => {
                return Some(Opacity::Reflection(Some(selection.text().into())));
            }
            _ => return None,
        };
        Some(Opacity::Reflection(self.constant_text(name)))
    }

    /// Whether an expression is a table of variables, or a module, that is looked up while the program runs.
    fn is_scope(&self, object: NodeRef<'a>) -> bool {
        let finders = &object.language().data().reflection.finds_scope;
        let is_local = || object.outline.variable(object.node).is_some_and(|it| it.is_local());
        let held = (!finders.is_empty() && object.is(Kind::Name) && is_local()).then(|| initial_value(self, object));
        let value = held.flatten().unwrap_or(object);
        value.is(Kind::Call) && is_listed(call::callee(value.node), finders)
    }

    fn constant_text(&self, code: NodeRef<'a>) -> Option<SmolStr> {
        let value = initial_value(self, code).unwrap_or(code);
        value.is(Kind::String).then(|| value.text().into())
    }

    /// The repository's procedural macros, each with the name that it is used by.
    pub fn procedural_macros(&self, from: NodeRef<'a>) -> Arc<Vec<(SmolStr, NodePtr)>> {
        self.memo(("procedural macros", from.language()), || {
            let marks = from.language().data().modules().macros.iter().flat_map(|macros| &macros.procedural);
            let mut found = Vec::new();
            for mark in marks {
                let files = self.mentioning(mark);
                for function in files.iter().filter_map(|&file| self.module(file).ok()).flat_map(NodeRef::functions) {
                    let name = |wrapper: Node<'a>| match ast::Call::cast(wrapper) {
                        Some(call) => call.argument(0).filter(|_| call.callee().text() == mark).map(Node::text),
                        None => (wrapper.text() == mark).then(|| function.node.text()),
                    };
                    let names = function::wrappers(function.node).into_iter().filter_map(name);
                    found.extend(names.map(|name| (name.into(), function.ptr())));
                }
            }
            found
        })
    }
}

fn is_reflective(callee: Node<'_>) -> bool {
    let reflection = &callee.file().language().data().reflection;
    is_listed(callee, &reflection.evaluates) || is_listed(callee, &reflection.finds_method)
}

fn is_listed(callee: Node<'_>, names: &[String]) -> bool {
    let Some(last) = ast::last_name(callee) else { return false };
    names.iter().filter(|name| name.ends_with(last)).any(|name| match name.strip_prefix('.') {
        Some(method) => method == last && callee.is(Kind::Member),
        None => *name == call::dotted(callee),
    })
}
