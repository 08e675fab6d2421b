//! The functions and classes that an `on` line selects.

use uphold_contract::{NamePattern, Selector};
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Flags, Kind, Node};

use super::ResolvedScope;

impl ResolvedScope<'_> {
    /// Whether a file might hold something that a selector names, without parsing it.
    pub fn may_select(&self, view: &View<'_>, selector: usize, file: FileId) -> bool {
        let word = match &self.written.on[selector].value {
            Selector::Function(name) | Selector::Class(name) => Some(&name.name).filter(|name| !name.contains('*')),
            Selector::Route(_) => return self.route_files(view).contains(&file),
            _ => None,
        };
        self.program.language(file).is_some()
            && self.has_file(file)
            && word.is_none_or(|word| view.mentions(file, word))
    }

    /// The functions with a body that one `on` entry selects in a file.
    pub fn selected_by(&self, view: &View<'_>, selector: usize, file: FileId) -> Vec<NodePtr> {
        let selected = self.declarations(view, selector, file);
        selected
            .into_iter()
            .filter(|each| each.is(Kind::Function) && function::body(each.node).is_some())
            .map(NodeRef::ptr)
            .collect()
    }

    /// The functions and classes that one `on` entry selects in a file. A class comes with its public methods.
    pub fn declarations<'v>(&self, view: &View<'v>, selector: usize, file: FileId) -> Vec<NodeRef<'v>> {
        let entry = &self.written.on[selector].value;
        let indirect = self.indirect_in(view, file);
        let indirect = indirect.iter().filter(|each| each.selector == selector && each.function.file == file);
        let mut selected: Vec<NodeRef<'v>> = indirect.map(|each| view.code(each.function)).collect();
        let is_direct =
            !matches!(entry, Selector::PassedTo(_) | Selector::Route(_)) && self.may_select(view, selector, file);
        let Some(module) = is_direct.then(|| view.module(file).ok()).flatten() else { return selected };
        let is_marked = |each: NodeRef<'v>| {
            function::wrappers(each.node)
                .into_iter()
                .any(|mark| self.matchers[selector].matches_decorator(view, each.at(mark)))
        };
        let classes: Vec<NodeRef<'v>> = module
            .classes()
            .filter(|class| match entry {
                Selector::Class(name) => name.matches(None, class.text()),
                Selector::ClassExtends(name) => view.lineage(*class).into_iter().any(|it| extends(view, it, name)),
                Selector::Marked(_) => is_marked(*class),
                _ => false,
            })
            .collect();
        let functions = module.functions().filter(|each| {
            let owner = || {
                function::owner(each.node)
                    .filter(|_| is_public_method(*each) && !each.has(uphold_syntax::Flags::IMPLICIT))
            };
            match entry {
                Selector::Function(name) => is_named(each.node, name),
                Selector::Class(name) => {
                    owner().is_some_and(|owner| name.matches(None, owner))
                        || (name.name.contains('*') && overrides_a_method_of(view, *each, name))
                }
                Selector::Marked(_) if is_marked(*each) => true,
                _ => {
                    !classes.is_empty()
                        && owner().is_some_and(|owner| classes.iter().any(|class| class.text() == owner))
                }
            }
        });
        let direct: Vec<_> = functions
            .chain(classes.iter().copied())
            .filter(|each| !self.excepts(*each) && !self.excepts_handler(view, each.ptr()))
            .collect();
        selected.retain(|each| !direct.contains(each));
        [direct, selected].concat()
    }
}

/// Whether `on class` selects a method.
pub(super) fn is_public_method(method: NodeRef<'_>) -> bool {
    function::holder(method.node).unwrap_or(method.node).has(Flags::PUBLIC) && !method.has(Flags::CONSTRUCTS)
}

fn overrides_a_method_of<'a>(view: &View<'a>, method: NodeRef<'a>, classes: &NamePattern) -> bool {
    let (Some(class), Some(name)) = (view.owning_class(method), function::name(method.node)) else { return false };
    let bases = view.lineage(class).into_iter().filter(|base| classes.matches(None, base.text()));
    bases.flat_map(|base| view.methods(base, Some(name))).any(is_public_method)
}

pub(super) fn is_named(function: Node<'_>, pattern: &NamePattern) -> bool {
    function::name(function).is_some_and(|name| {
        pattern.matches(function::owner(function), name) && !(function.has(Flags::CONSTRUCTS) && pattern.name == "*")
    })
}

fn extends<'a>(view: &View<'a>, class: NodeRef<'a>, name: &NamePattern) -> bool {
    let is_that = |path: Node<'a>| {
        view.qualified_names(class.at(path)).iter().any(|spelling| match &spelling.parts[..] {
            [.., owner, last] => name.matches(Some(owner), last),
            [last] => name.matches(None, last),
            [] => false,
        })
    };
    ast::Class::of(class.node).bases().filter_map(ast::Type::cast).filter_map(ast::Type::path).any(is_that)
}
