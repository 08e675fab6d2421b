//! The code in one file that uses something altered.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_semantic::calls::Reference;
use uphold_semantic::names::Callee;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning, Node};

use super::declarations::{ANY_NAME, Altered, declared_names};

/// Which calls count as uses of a method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Calls {
    Resolved,
    /// So do those of its name on an object of unknown class.
    AlsoGuessed,
}

/// What some code alters in turn, each with the name that it uses.
pub fn altered_by<'a, 'n>(uses: impl Iterator<Item = (NodeRef<'a>, &'n str)>) -> Vec<Altered> {
    let mut declarations: Vec<NodeRef<'a>> = uses.flat_map(|(code, name)| declarations_around(code, name)).collect();
    declarations.sort_by_key(|each| each.ptr());
    declarations.dedup();
    declarations.into_iter().flat_map(Altered::with).filter(|each| each.name != ANY_NAME).collect()
}

/// The places in a file that use any of some altered things.
pub fn find<'a, 'q>(
    view: &View<'a>,
    module: NodeRef<'a>,
    altered: impl Iterator<Item = &'q Altered>,
    calls: Calls,
) -> Vec<(NodeRef<'a>, &'q str)> {
    let mut wanted = FxHashMap::<SmolStr, Vec<&Altered>>::default();
    let (mut found, renamed) = (Vec::new(), view.aliases(module.file));
    let imports: Vec<(NodeRef<'a>, Option<SmolStr>)> =
        module.imports().map(|import| (import, module.language().module_parts(import.text()).pop())).collect();
    for each in altered {
        let mut names: Vec<SmolStr> = renamed.of(&each.name).chain([each.name.clone()]).collect();
        // A module's name stands in its import, and the code uses what that binds.
        for (import, _) in imports.iter().filter(|(_, last)| last.as_ref() == Some(&each.name)) {
            names.push(ast::Import::cast(*import).and_then(ast::Import::local).map_or("", |it| it.node.text()).into());
            found.extend(each.function.is_none().then_some((*import, each.name.as_str())));
        }
        names.into_iter().for_each(|name| wanted.entry(name).or_default().push(each));
    }
    for code in module.descendants().map(|node| module.at(node)) {
        let candidates = name_in(code.node).and_then(|name| wanted.get(name)).into_iter().flatten();
        let is_used = |each: &&&Altered| each.function.is_none_or(|function| may_lead_to(view, code, function, calls));
        found.extend(candidates.filter(is_used).map(|each| (code, each.name.as_str())));
    }
    found
}

/// `c` in `c`, `a.b.c` or `getattr(a, "c")`.
fn name_in(node: Node<'_>) -> Option<&str> {
    let selected = || {
        ast::Call::cast(node)?
            .argument(1)
            .filter(|it| it.is(Kind::String) && call::meaning(node) == Some(Meaning::Selects))
    };
    ast::last_name(node).or_else(|| selected().map(Node::text))
}

/// Whether a clause that follows calls could get from a name to a function.
fn may_lead_to<'a>(view: &View<'a>, name: NodeRef<'a>, function: NodePtr, calls: Calls) -> bool {
    let type_holder = name.parent().filter(|parent| parent.is(Kind::Type)).and_then(Node::parent);
    if type_holder.is_some_and(|holder| !holder.parent().is_some_and(|class| class.is(Kind::Class))) {
        return false;
    }
    let function = view.code(function);
    let is_a_target = || match call::of_callee(name.node) {
        Some(_) => view
            .reference(name, function)
            .is_some_and(|it| calls == Calls::AlsoGuessed || !matches!(it, Reference::Unresolved(_))),
        None => view.values(name).functions().any(|it| it == function.ptr()),
    };
    match view.callable(name) {
        Callee::Function(found) if found == function => true,
        Callee::Unparsed(_) => true,
        _ => is_a_target(),
    }
}

/// The declarations whose meaning rests on some code, which uses `name`.
fn declarations_around<'a>(code: NodeRef<'a>, name: &str) -> Vec<NodeRef<'a>> {
    let unit = function::unit_of(code.node);
    if unit.is(Kind::Function) {
        return vec![code.at(unit)];
    }
    let outermost = code.ancestors().filter(|each| each.is(Kind::Function)).last().unwrap_or(code.node);
    let holders = outermost.lineage();
    let depends = |holder: &Node<'a>| match holder.kind() {
        Kind::Class => !ast::Class::of(*holder).body().contains(code.node),
        // The search for a name also finds the files that get it from here.
        Kind::Import | Kind::Export => declared_names(*holder) != [name],
        _ => true,
    };
    holders.filter(depends).map(|holder| code.at(holder)).collect()
}
