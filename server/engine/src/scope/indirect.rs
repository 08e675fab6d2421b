//! The functions that `on` selects under another name: handlers, overrides, and what a name is bound to.

use std::collections::BTreeSet;
use std::sync::Arc;

use smol_str::SmolStr;
use uphold_contract::{NamePattern, Selector};
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_diff::{Diff, Splice};
use uphold_semantic::View;
use uphold_semantic::calls::{is_abstract_method, whole_words};
use uphold_semantic::names::{Definition, outcomes};
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::ResolvedScope;
use super::selection::is_public_method;

#[derive(Debug, Clone)]
pub(super) struct Indirect {
    pub selector: usize,
    pub function: NodePtr,
    /// The callees that it is wrapped in on its way to the call or name that selects it, outermost first.
    wrappers: Vec<NodePtr>,
}

/// The functions that are asked about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Among {
    /// Those outside the scope's files. Code inside must lead to them, which leaves far less to read.
    Outlying,
    All,
}

impl ResolvedScope<'_> {
    /// Whether a change could deselect a function in a file that it leaves alone, as by taking its registration away.
    pub(super) fn may_deselect_afar(&self, view: &View<'_>, diff: Diff<'_>) -> bool {
        let may_register = |splice: &Splice| {
            let unit = view.code(splice.units[0]);
            let is_in_it = |word: &SmolStr| whole_words(unit.source(), word).next().is_some();
            self.matchers
                .iter()
                .any(|it| it.key_words(view, unit.language()).is_none_or(|all| all.iter().any(is_in_it)))
        };
        self.has_routes() || diff.splices().is_none_or(|splices| splices.iter().any(may_register))
    }

    /// Whether `on` selects a function of a file under another name.
    pub fn selects_indirectly_in(&self, view: &View<'_>, file: FileId) -> bool {
        self.kept_functions().any(|function| function.file == file)
            || self.route_files(view).contains(&file)
            || self.indirect_in(view, file).iter().any(|each| each.function.file == file)
    }
    /// The callees that a function is wrapped in where `on` finds it.
    pub fn registered_wrappers(&self, view: &View<'_>, function: NodePtr) -> Vec<NodePtr> {
        let selected = self.indirect_in(view, function.file);
        // Of several registrations, the least protected one decides.
        let own = selected.iter().filter(|each| each.function == function).min_by_key(|each| each.wrappers.len());
        own.map(|each| each.wrappers.clone()).unwrap_or_default()
    }

    /// At least those of one file.
    pub(super) fn indirect_in(&self, view: &View<'_>, file: FileId) -> Arc<Vec<Indirect>> {
        self.indirect(view, if self.has_file(file) { Among::All } else { Among::Outlying })
    }

    pub(super) fn indirect(&self, view: &View<'_>, among: Among) -> Arc<Vec<Indirect>> {
        if !self.is_selective() {
            return Arc::default();
        }
        view.memo(("selected indirectly", self.key, among), || {
            let mut found = Vec::new();
            for (selector, entry) in self.written.on.iter().enumerate() {
                let (values, overrides) = match &entry.value {
                    Selector::PassedTo(_) => (self.registered(view, selector, among), Vec::new()),
                    Selector::Function(NamePattern { owner: Some(owner), name }) => {
                        let pattern = NamePattern { owner: None, name: name.clone() };
                        let is_named = |it: NodeRef<'_>| super::selection::is_named(it.node, &pattern);
                        (Vec::new(), self.overrides(view, owner, among, is_named))
                    }
                    Selector::Function(pattern) => (self.bound_to(view, &pattern.name), Vec::new()),
                    Selector::Class(class) => (Vec::new(), self.overrides(view, &class.name, among, is_public_method)),
                    Selector::Route(pattern) => {
                        let routes = self.routes_named(view, pattern);
                        let handlers = BTreeSet::from_iter(routes.iter().filter_map(|route| route.handler));
                        (Vec::new(), Vec::from_iter(handlers))
                    }
                    Selector::Marked(_) | Selector::ClassExtends(_) => continue,
                };
                found.extend(overrides.into_iter().map(|function| Indirect {
                    selector,
                    function,
                    wrappers: Vec::new(),
                }));
                for value in values {
                    let mut wrappers = Vec::new();
                    let function = handler(view, value, &mut wrappers)
                        .filter(|it| (self.has_file(value.file) || self.has_file(it.file)) && !self.excepts(*it));
                    found.extend(function.map(|function| Indirect { selector, function: function.ptr(), wrappers }));
                }
            }
            found
        })
    }

    /// The last argument of each call that `on passed to` names.
    fn registered<'v>(&self, view: &View<'v>, selector: usize, among: Among) -> Vec<NodeRef<'v>> {
        let matcher = &self.matchers[selector];
        let mut files = match among {
            Among::Outlying => self.files_mentioning(view, matcher, self.files()),
            Among::All => self.files_mentioning(view, matcher, self.program.sources()),
        };
        files.retain(|&file| self.has_file(file) || self.is_product(file));
        view.prefetch(&files);
        let calls = files.iter().filter_map(|&file| view.module(file).ok()).flat_map(|it| matcher.find_in(view, it));
        calls.filter_map(|call| Some(call.at(call::value_of(call::arguments(call.node).last()?)))).collect()
    }

    /// What runs in place of some methods of the classes of a name.
    fn overrides<'v>(
        &self,
        view: &View<'v>,
        class: &str,
        among: Among,
        is_selected: impl Fn(NodeRef<'v>) -> bool,
    ) -> Vec<NodePtr> {
        let mut classes = if class.contains('*') { Vec::new() } else { view.classes_named(class) };
        classes
            .retain(|it| among == Among::All || (self.has_file(it.file) && it.descendants().any(is_abstract_method)));
        let methods = classes.into_iter().flat_map(|class| view.methods(class, None));
        let mut found = Vec::new();
        for method in
            methods.filter(|&method| is_selected(method) && !method.has(Flags::CONSTRUCTS) && !self.excepts(method))
        {
            // A contract on a method with no body can only be about its implementations, wherever they are.
            let is_abstract_in_scope = self.has_file(method.file) && is_abstract_method(method.node);
            let is_covered = |it: &NodeRef<'v>| (is_abstract_in_scope || self.has_file(it.file)) && !self.excepts(*it);
            // What a subclass gets from another of its bases overrides nothing, though it may fill a gap.
            let stands_in = |other: &NodeRef<'v>| {
                let lineage = view.owning_class(*other).map(|class| view.lineage(class)).unwrap_or_default();
                is_abstract_method(method.node) || view.owning_class(method).is_some_and(|it| lineage.contains(&it))
            };
            let others = view.implementations(method).into_iter().filter(|it| *it != method).filter(stands_in);
            found.extend(others.filter(is_covered).map(NodeRef::ptr));
        }
        found
    }

    /// The expressions that the scope's modules give a name to, other than function literals, which have that name.
    fn bound_to<'v>(&self, view: &View<'v>, name: &str) -> Vec<NodeRef<'v>> {
        if name.contains('*') {
            return Vec::new();
        }
        let sources: Vec<FileId> = self.files().filter(|&file| self.program.language(file).is_some()).collect();
        view.index(&sources);
        let files = sources.into_iter().filter(|&file| view.mentions(file, name) && may_bind(view, file, name));
        let nodes = |module: NodeRef<'v>| module.node.descendants().map(move |node| module.at(node));
        let bindings = files.filter_map(|file| view.module(file).ok()).flat_map(nodes).filter_map(binding);
        let is_literal = |value: NodeRef<'v>| {
            value.descendants().any(|it| it.is(Kind::Function) && function::name(it) == Some(name))
        };
        let values = bindings.filter(|&(bound, value)| bound == name && !is_literal(value)).map(|(_, value)| value);
        values.flat_map(|value| outcomes(value.node).into_iter().map(move |it| value.at(it))).collect()
    }
}

/// The name that an assignment, an export or an import under another name binds, and an expression for its value.
fn binding(code: NodeRef<'_>) -> Option<(&str, NodeRef<'_>)> {
    if !matches!(code.kind(), Kind::Export | Kind::Import | Kind::Pair | Kind::Let | Kind::Assign) {
        return None;
    }
    if function::enclosing(code.node).is_some() {
        let assignment = ast::Assign::cast(code).filter(|it| it.target().is(Kind::Name))?;
        let is_shared = code.outline.variable(assignment.target().node).is_none_or(|it| !it.is_local());
        return is_shared.then(|| (assignment.target().node.text(), assignment.value()));
    }
    if let Some(entry) = ast::Pair::cast(code) {
        return is_exported(code.parent()?).then(|| (entry.key().node.text(), entry.value()));
    }
    if let Some(export) = ast::Export::cast(code) {
        return Some((code.node.text(), export.value()));
    }
    if let Some(import) = ast::Import::cast(code) {
        let local = import.local().filter(|local| import.imported().is_some_and(|it| it.text() != local.text()))?;
        return Some((local.node.text(), local));
    }
    let (target, value) = assignment(code.node)?;
    Some((ast::last_name(target)?, code.at(value)))
}

/// Whether a record is a module's own value, or is merged into something at the top of its file.
fn is_exported(record: Node<'_>) -> bool {
    let mergers = &record.file().language().data().words.mergers;
    let is_merger = |taker: Node<'_>| mergers.contains(&call::dotted(call::callee(taker)));
    record.is(Kind::Record)
        && (record.parent().is_some_and(|it| it.is(Kind::Export)) || call::taking(record).is_some_and(is_merger))
}

/// Whether a file's text could bind a name. Far cheaper than parsing each file that calls it.
fn may_bind(view: &View<'_>, file: FileId, name: &str) -> bool {
    let text = view.text(file).map_or("", |text| text.as_str());
    whole_words(text, name).any(|(before, after)| before.ends_with("as ") || after.trim_start().starts_with(['=', ':']))
}

/// The function that an argument hands over, looking through calls that wrap it.
fn handler<'a>(view: &View<'a>, argument: NodeRef<'a>, wrappers: &mut Vec<NodePtr>) -> Option<NodeRef<'a>> {
    if argument.is(Kind::Call) && call::meaning(argument.node).is_none() {
        wrappers.push(ast::Call::of(argument).callee().ptr());
        let inner: Vec<_> = call::arguments(argument.node)
            .filter(|each| each.is(Kind::Function) || each.is(Kind::Call) || ast::last_name(*each).is_some())
            .collect();
        if let Some(found) = inner.into_iter().rev().find_map(|each| handler(view, argument.at(each), wrappers)) {
            return Some(found);
        }
        wrappers.pop();
    }
    if let Definition::Function(function) = view.resolve(argument) { Some(function) } else { None }
}
