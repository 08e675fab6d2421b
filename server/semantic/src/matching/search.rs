//! Finds a matcher's matches in a file, trying as few nodes as it can.

use std::sync::{Arc, LazyLock};

use smol_str::SmolStr;
use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, call};
use uphold_syntax::pattern::{Hole, Pattern, is_literal_name, lone_type, name_fits};
use uphold_syntax::{Flags, Kind, Language, Node, NodeId};

use super::call_index::{calls_by_name, is_always_spelled, plain_calls};
use super::deep::are_same_junction;
use super::function_values::is_method_reference;
use super::{Arguments, Matcher, unify};
use crate::View;
use crate::queries::synonyms;

/// The nodes of one file that a matcher accepts, in source order.
#[derive(Debug, Default)]
pub struct Matches {
    pub sure: Vec<NodeId>,
    /// These match or not, depending on what a caller passes for a parameter.
    pub conditional: Vec<NodeId>,
    /// These could match in too many ways to try.
    pub undecided: Vec<NodeId>,
}

/// The part of a sorted list of nodes that lies in a subtree.
pub fn within<'l>(nodes: &'l [NodeId], subtree: Node<'_>) -> &'l [NodeId] {
    &nodes[nodes.partition_point(|id| *id < subtree.id())..nodes.partition_point(|id| *id < subtree.end())]
}

impl Matcher {
    /// The matches in a file.
    pub fn find(&self, view: &View<'_>, file: FileId) -> Arc<Matches> {
        static NONE: LazyLock<Arc<Matches>> = LazyLock::new(Arc::default);
        if self.is_ruled_out(view, file) {
            return NONE.clone();
        }
        view.memo(("matches", self.key, file), || {
            let mut found = Matches::default();
            let Some(module) = view.module(file).ok().filter(|_| !self.is_empty()) else { return found };
            let mut candidates: Vec<NodeId> = self
                .patterns(view, module.language())
                .flat_map(|pattern| self.candidates(view, module, pattern))
                .collect();
            candidates.sort_unstable();
            candidates.dedup();
            for code in candidates.into_iter().map(|id| module.at_id(id)) {
                match self.try_to_solve(view, code, Arguments::Unknown) {
                    None => found.undecided.push(code.id()),
                    Some(solutions) if !solutions.is_empty() => found.sure.push(code.id()),
                    _ if self.solve_with(view, code, Arguments::Anything).is_empty() => {}
                    _ => found.conditional.push(code.id()),
                }
            }
            found
        })
    }

    /// Whether a file's words show that it has no match. Where names can be passed on under others, they cannot.
    fn is_ruled_out(&self, view: &View<'_>, file: FileId) -> bool {
        let Some(language) = view.program.language(file).filter(|it| !it.data().reexports) else { return false };
        let has_an_alias = |name: &str| view.package_aliases(file, name).iter().any(|it| view.has_word(file, it));
        let is_absent = |name: &str| is_literal_name(name) && !view.has_word(file, name) && !has_an_alias(name);
        self.patterns(view, language).all(|pattern| self.called_name(pattern).is_some_and(is_absent))
    }

    fn is_name(&self, name: &str) -> bool {
        Hole::named(name).is_none() && !self.free_names.iter().any(|free| free == name)
    }

    /// `b` in the pattern `a.b(...)`.
    fn called_name<'p>(&self, pattern: &'p Pattern) -> Option<&'p str> {
        let root = self.root(pattern).0;
        ast::last_name(call::callee(root)).filter(|name| root.is(Kind::Call) && self.is_name(name))
    }

    /// Whether a file has a match, or code that does not parse and may hide one.
    pub fn may_match_in(&self, view: &View<'_>, file: FileId) -> bool {
        let Matches { sure, conditional, undecided } = &*self.find(view, file);
        !sure.is_empty() || !conditional.is_empty() || !undecided.is_empty() || !view.is_sound(file)
    }

    /// The same, going by the names that the repository gives to what the patterns call. That takes a search, but spares
    /// following each import of the file.
    pub fn may_match_by_its_words(&self, view: &View<'_>, file: FileId) -> bool {
        let calls = |module: NodeRef<'_>| {
            let called = self.patterns(view, module.language()).map(|it| self.called_name(it));
            let called = called.map(|name| name.filter(|it| is_literal_name(it)).map(SmolStr::from));
            plain_calls(module, &view.with_aliases(called.collect::<Option<_>>()?, module.language()))
        };
        let module = view.module(file).ok().filter(|_| view.is_sound(file));
        match module.and_then(|module| Some((module, calls(module)?))) {
            Some((module, calls)) => calls.into_iter().any(|id| self.may_match(view, module.at_id(id), true)),
            None => self.may_match_in(view, file),
        }
    }

    /// Whether one node is a match or is undecided; or with `for_any_caller`, is one for some arguments.
    pub fn may_match<'a>(&self, view: &View<'a>, code: NodeRef<'a>, for_any_caller: bool) -> bool {
        let mut ways = [Arguments::Unknown].into_iter().chain(for_any_caller.then_some(Arguments::Anything));
        !self.is_ruled_out(view, code.file)
            && ways
                .any(|arguments| self.try_to_solve(view, code, arguments).is_none_or(|solutions| !solutions.is_empty()))
    }

    /// Whether some code could be undecided: operands may be anywhere in a run, a `...` that can stop anywhere follows
    /// another, or a variable is repeated.
    pub fn can_give_up(&self, view: &View<'_>, language: Language) -> bool {
        self.patterns(view, language).any(|pattern| {
            let nodes = || pattern.roots().flat_map(Node::descendants);
            let ellipses: Vec<Node<'_>> = nodes().filter(|node| Hole::of(*node) == Some(Hole::Ellipsis)).collect();
            let is_open = |node: &Node<'_>| node.parent().is_none_or(|list| list.children().last() != Some(*node));
            let variables: Vec<_> = nodes().filter_map(Hole::of).filter(|it| matches!(it, Hole::Variable(_))).collect();
            let is_repeated = (1..variables.len()).any(|index| variables[..index].contains(&variables[index]));
            let has_operands = nodes().any(|node| are_same_junction(node, node));
            has_operands || ellipses.iter().skip(1).any(is_open) || (is_repeated && !ellipses.is_empty())
        })
    }

    /// The matches within some code.
    pub fn find_in<'a>(&self, view: &View<'a>, code: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        within(&self.find(view, code.file).sure, code.node).iter().map(|&id| code.at_id(id)).collect()
    }

    pub(super) fn candidates(&self, view: &View<'_>, module: NodeRef<'_>, pattern: &Pattern) -> Vec<NodeId> {
        let root = self.root(pattern).0;
        if let Some(name) = self.called_name(pattern) {
            let mut calls = calls_of(view, module, name);
            let aliases = view.package_aliases(module.file, name);
            let is_of_an_alias = |it: &NodeRef<'_>| aliases.iter().any(|alias| alias == call::callee(it.node).text());
            if !aliases.is_empty() {
                calls.extend(module.calls().filter(is_of_an_alias).map(|it| it.id()));
            }
            calls.extend(synonyms(module.language(), name).flat_map(|other| calls_of(view, module, other)));
            return calls;
        }
        let is_a_type = lone_type(root).is_some();
        let could_match = |node: &Node<'_>| match (ast::last_name(root), ast::last_name(*node)) {
            _ if is_a_type => node.is(Kind::Type),
            _ if node.is(Kind::Type) && root.is(Kind::Index) => true,
            (Some(wanted), Some(name)) => {
                let is_use = !node.has(Flags::BINDS)
                    && !node.parent().is_some_and(|parent| matches!(parent.kind(), Kind::Import | Kind::Type));
                is_use
                    && (!self.is_name(wanted)
                        || name_fits(wanted, name)
                        || (node.is(Kind::Name) && module.outline.is_imported(name)))
            }
            _ => unify::kinds_agree(root.kind(), node.kind()) || Hole::of(root).is_some(),
        };
        module.descendants().filter(could_match).map(Node::id).collect()
    }

    /// For each alternative, a name that every match mentions or is an alias of. `None` if one has no such name.
    pub fn key_words(&self, view: &View<'_>, language: Language) -> Option<Vec<SmolStr>> {
        let word_of = |pattern: &Pattern| {
            // An import matches under any name, and need not spell the one that it has.
            let is_written =
                |node: Node<'_>| !node.is(Kind::Index) && !node.parent().is_some_and(|it| it.is(Kind::Import));
            let mut names = pattern.names().filter(|(node, _)| is_written(*node)).map(|(_, name)| name);
            names
                .find(|name| is_literal_name(name) && !self.free_names.iter().any(|free| free == name))
                .map(SmolStr::from)
        };
        self.patterns(view, language).map(word_of).collect()
    }
}

/// A file's calls that may be of something with a name, which may have a `$*` in it.
fn calls_of(view: &View<'_>, module: NodeRef<'_>, name: &str) -> Vec<NodeId> {
    let is_own_name = is_literal_name(name) && is_always_spelled(view, name, module);
    if is_own_name && !view.has_word(module.file, name) {
        return Vec::new();
    }
    if let Some(calls) = is_own_name.then(|| plain_calls(module, &[name])).flatten() {
        return calls;
    }
    let calls = calls_by_name(view, module.file);
    if is_literal_name(name) {
        let references = module.descendants().filter(|it| is_method_reference(*it) && it.text() == name);
        let has_some = module.language().data().implicit.constructor_reference.is_some();
        let references = has_some.then_some(references).into_iter().flatten().map(Node::id);
        return calls.get(name).into_iter().flatten().copied().chain(references).collect();
    }
    calls.iter().filter(|(each, _)| name_fits(name, each)).flat_map(|(_, ids)| ids.iter().copied()).collect()
}
