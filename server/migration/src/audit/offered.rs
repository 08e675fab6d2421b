//! The names that the new state offers, and whether one of them stands for a name of the old state.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_grammars::stack::Stack;
use uphold_semantic::behaviour::literals::is_scalar;
use uphold_semantic::words::Vocabulary;
use uphold_syntax::ast::{self, assignment, function};
use uphold_syntax::{Flags, Kind};

use super::api::{Item, Role, items, parameter_types, reach_of};
use crate::MigrationContext;
use crate::context::modules;
use crate::layout::{Layout, lies_in, words};
use crate::names::{self, folded, stem};

/// Methods that one language's conventions ask for, and another spells differently or derives.
const CONVENTIONAL: Vocabulary = Vocabulary(
    "tostring string fmt equals eq hashcode hash clone compareto cmp partialcmp error new default from drop tojson iterator",
);

pub struct Offered<'a> {
    context: &'a MigrationContext<'a>,
    by_name: FxHashMap<String, Vec<Item<'a>>>,
    /// Those that continue an item of the same module and class, and so cannot stand in for another.
    taken: FxHashSet<NodePtr>,
    /// The folded words of new code that Uphold does not parse.
    unread: FxHashSet<String>,
}

impl<'a> Offered<'a> {
    pub fn by(context: &'a MigrationContext<'a>, files: &BTreeSet<FileId>) -> Self {
        let (view, mut by_name) = (context.diff.new.view(), FxHashMap::<String, Vec<Item<'a>>>::default());
        for item in
            modules(context.diff.new, files).into_iter().flat_map(|root| items(&view, root, reach_of(&view, root)))
        {
            for name in outside_name(item.code).into_iter().chain([item.name]) {
                by_name.entry(folded(name)).or_default().push(item);
            }
        }
        Offered { context, by_name, taken: FxHashSet::default(), unread: unread_words(context, files) }
    }

    pub fn has_unread_code(&self) -> bool {
        !self.unread.is_empty()
    }

    fn named(&self, old: &Item<'_>, name: &str) -> Vec<Item<'a>> {
        let fits = |new: &&Item<'_>| {
            // A declaration keeps the name and none of the work.
            let is_placeholder = assignment(new.code.node).is_some_and(|(_, value)| is_scalar(value))
                && function::parameters(old.code.node).next().is_some();
            let is_mere_declaration = old.role == Role::Function
                && (new.code.is(Kind::Function) || is_placeholder)
                && new.role == Role::Other
                && old.owner.is_empty();
            (is_translated(old, new) || (new.name == name && !is_other_overload(old.code, new.code)))
                && !is_mere_declaration
        };
        self.by_name.get(&folded(name)).into_iter().flatten().filter(fits).copied().collect()
    }

    /// Whether an item is still in its module and class, and claims it if so.
    pub fn take(&mut self, old: &Item<'_>) -> bool {
        let successor = self.context.diff.new_file(old.code.file);
        let is_in_place = |new: &&Item<'_>| {
            (Some(new.code.file) == successor || names::module(new.code.path) == names::module(old.code.path))
                && folded(new.owner) == folded(old.owner)
        };
        let found: Vec<_> = self.named(old, old.name).iter().filter(is_in_place).map(|it| it.code.ptr()).collect();
        self.taken.extend(&found);
        !found.is_empty()
    }

    pub fn has(&self, old: &Item<'_>) -> bool {
        let own_name = old.code.text();
        let name = if old.name == "default" && !own_name.is_empty() { own_name } else { old.name };
        let is_free = |new: &Item<'_>| !self.taken.contains(&new.code.ptr());
        let is_same = |new: &Item<'_>| {
            let is_kept = folded(new.owner) == folded(old.owner);
            (is_free(new) || (is_kept && !old.owner.is_empty()))
                && (is_kept || is_translated(old, new) || self.inherits(old, new))
        };
        let translated =
            |name: &String| self.named(old, name).iter().any(|new| is_translated(old, new) && is_free(new));
        let is_rewritten = || self.context.diff.new_file(old.code.file).is_none() && !self.has_kin(old);
        (name != "default" && self.named(old, name).iter().any(is_same))
            || (name == "default" && self.by_name.contains_key(&names::module(old.code.path)))
            || (old.name == "default"
                && self.named(old, "default").iter().any(|it| stem(it.code.path) == stem(old.code.path) && is_free(it)))
            || translations(old).iter().any(translated)
            || translations(old).iter().chain([&name.to_owned()]).any(|it| self.unread.contains(&folded(it)))
            || (!old.owner.is_empty() && CONVENTIONAL.has(&folded(name)) && is_rewritten())
    }

    /// Whether the new state has an item's class in the same language.
    fn has_kin(&self, old: &Item<'_>) -> bool {
        self.named(old, old.owner).iter().any(|new| !is_translated(old, new))
    }

    /// Whether a method's class now has it from a base class.
    fn inherits(&self, old: &Item<'_>, new: &Item<'a>) -> bool {
        let view = self.context.diff.new.view();
        let mut classes = self.named(old, old.owner).into_iter().filter(|it| it.code.is(Kind::Class));
        function::class_of(new.code.node).is_some() && classes.any(|class| view.method(class.code, old.name).is_some())
    }
}

/// The name that an annotation keeps for callers, as `@JvmName("size")` does.
fn outside_name(code: NodeRef<'_>) -> Option<&str> {
    let mark = code.language().data().words.renaming_decorator.as_deref()?;
    let mut calls = ast::Decorated::cast(code.node)?
        .decorators()
        .filter_map(|it| ast::Call::cast(ast::Decorator::of(it).expression()));
    Some(calls.find(|it| it.callee().text() == mark)?.argument(0)?.text())
}

fn is_translated(old: &Item<'_>, new: &Item<'_>) -> bool {
    old.code.language().folder() != new.code.language().folder()
}

/// The names that another language's conventions would give an item.
fn translations(Item { owner, name, role, .. }: &Item<'_>) -> Vec<String> {
    let name = folded(name);
    if *role == Role::Type {
        let error = ["error", "exception"].iter().find_map(|end| name.strip_suffix(end));
        return error.iter().flat_map(|it| [format!("err{it}"), format!("{it}error"), (*it).to_owned()]).collect();
    }
    if owner.is_empty() {
        // A function that only makes a value becomes the constructor of its type.
        return name.strip_prefix("new").map(str::to_owned).into_iter().collect();
    }
    let property = ["get", "set", "is"].iter().find_map(|start| name.strip_prefix(start)).map(str::to_owned);
    let as_function = [format!("{owner}{name}"), format!("{name}{owner}"), format!("get{name}")];
    property.into_iter().chain(as_function).collect()
}

/// Whether a class has lost some of its methods of one name, and what is left takes other parameters than this did.
fn is_other_overload(old: NodeRef<'_>, new: NodeRef<'_>) -> bool {
    let overloads = |code: NodeRef<'_>| {
        let siblings = function::class_of(code.node).into_iter().flat_map(|class| ast::Class::of(class).members());
        siblings.filter(|it| it.has(Flags::PUBLIC) && it.text() == code.text() && function::body(*it).is_some()).count()
    };
    old.is(Kind::Function)
        && new.is(Kind::Function)
        && overloads(old) > overloads(new).max(1)
        && parameter_types(old) != parameter_types(new)
}

/// The words of new code in a language that Uphold does not parse, outside comments and strings.
fn unread_words(context: &MigrationContext<'_>, files: &BTreeSet<FileId>) -> FxHashSet<String> {
    let (program, view) = (context.diff.new, context.diff.new.view());
    let is_unread = |&&file: &&FileId| {
        context.new_code.contains(&file) && Stack::of_path(program.path(file)).is_some() && view.module(file).is_err()
    };
    let declared = |&file: &FileId| {
        let (layout, text) = (Layout::of(&view, file), view.text(file).map_or("", |text| text.as_str()));
        let in_code = words(text).filter(|(at, _)| !lies_in(&layout.comments, *at) && !lies_in(&layout.strings, *at));
        let own = in_code.filter(|(at, _)| {
            let before = text[..*at].rsplit('\n').next().unwrap_or_default();
            // A member is a use, unless it is declared as an extension, with no call or value before it on its line.
            let is_use = before.ends_with('.') && (before.contains(['(', '=']) || !before.trim().contains(' '));
            !is_use
        });
        own.map(|(_, word)| folded(word)).collect::<Vec<_>>()
    };
    files.iter().filter(is_unread).flat_map(declared).collect()
}
