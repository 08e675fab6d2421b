//! What one entry point leaves behind for the next: in globals, in a request's state, and in objects that last.
//!
//! The search starts at the sources. It goes on to their callers for as long as taint comes out, and to the
//! functions that use what has been tainted. Most programs leave nothing behind, and then it costs no more than that.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use uphold_db::{FileId, NodePtr, NodeRef, hash_of};
use uphold_semantic::View;
use uphold_semantic::calls::Reference;
use uphold_semantic::libraries::Effect;
use uphold_semantic::names::{Definition, is_receiver};
use uphold_semantic::operations::{Operation, operation};
use uphold_semantic::variables::{fields, initializer, last_write};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind};

use super::files::FILES;
use super::places::local_variable;
use super::store::{Holder, Store};
use super::taint::{ITEM, Strength, Taint};
use super::{FlowRule, Purpose, Source, Tracer};
use crate::clauses::context::{Context, Guesses, Interest, Sought};

#[derive(Default, Clone, PartialEq, Eq, Hash)]
pub struct SharedState {
    /// Globals, and the request's state.
    store: Store,
    /// What the objects of each class may hold when a method starts.
    objects: BTreeMap<NodePtr, Taint>,
    /// A function that was too much work, so that it may leave more behind.
    pub unexamined: Option<NodePtr>,
}

impl FlowRule {
    pub(super) fn shared_state(&self, context: Context<'_, '_>) -> Arc<SharedState> {
        // One search serves every run of the clause, so it makes no guesses.
        let context = Context { guesses: &Guesses::new(), ..context };
        context.view.memo(("shared state", self.key(), context.key()), || {
            let mut search = Search::new(context, self);
            let mut pending = search.holders_of_sources();
            while let Some(function) = pending.pop_first().filter(|_| search.state.unexamined.is_none()) {
                pending.extend(search.visit(context.view.code(function)));
            }
            search.state
        })
    }

    /// Whether a function of some files leaves taint behind, where code that never calls it may find it.
    pub fn leaves_taint_behind(&self, context: Context<'_, '_>, files: &[FileId]) -> bool {
        let mut search = Search::new(context, self);
        let tracer = Tracer::new(context, self, Purpose::FindSharedState);
        for unit in files.iter().flat_map(|&file| units(context, file)) {
            if tracer.reaches_a_source(unit) || search.has_source_parameter(unit) {
                search.absorb(unit);
            }
        }
        search.state != SharedState::default()
    }
}

struct Search<'s, 'a> {
    context: Context<'s, 'a>,
    rule: &'s FlowRule,
    state: SharedState,
    /// The functions whose callers have been asked.
    seen: BTreeSet<NodePtr>,
    /// The whole search has the budget of one entry point.
    steps: usize,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(context: Context<'s, 'a>, rule: &'s FlowRule) -> Self {
        Search { context, rule, state: SharedState::default(), seen: BTreeSet::new(), steps: 0 }
    }

    fn holders_of_sources(&self) -> BTreeSet<NodePtr> {
        let Context { view, scope, .. } = self.context;
        let holders: Vec<NodeRef<'a>> = match &self.rule.source {
            Source::Pattern(source) => {
                let files = view.program.sources().filter(|&file| is_relevant(self.context, file));
                let files = scope.files_mentioning(view, source, files);
                view.prefetch(&files);
                let modules = files.into_iter().filter_map(|file| view.module(file).ok());
                modules.flat_map(|module| source.find_in(view, module)).map(NodeRef::unit).collect()
            }
            Source::Parameter(names) => {
                let files: Vec<FileId> = names.iter().flat_map(|name| view.mentioning(name).to_vec()).collect();
                let roots = files.into_iter().flat_map(|file| scope.roots(view, file).to_vec());
                roots.map(|root| view.code(root)).filter(|root| self.has_source_parameter(*root)).collect()
            }
            Source::Text(_) => Vec::new(),
        };
        holders.into_iter().filter(|holder| !scope.excepts(*holder)).map(NodeRef::ptr).collect()
    }

    fn has_source_parameter(&self, function: NodeRef<'a>) -> bool {
        !self.rule.source_parameters(function.node).is_empty() && self.context.scope.covers(self.context.view, function)
    }

    /// Runs a function, and gives those that are worth running because of what it did.
    fn visit(&mut self, function: NodeRef<'a>) -> Vec<NodePtr> {
        let Context { view, scope, .. } = self.context;
        let before = self.state.clone();
        let hands_taint_back = self.absorb(function) && self.rule.source_pattern().is_some();
        let mut next = Vec::new();
        if hands_taint_back && !function.is(Kind::Module) && self.seen.insert(function.ptr()) {
            next.extend(scope.references(view, function.ptr()).iter().map(|it| view.code(it.ptr()).unit()));
        }
        let grown = self.state.store.iter().filter(|(holder, taint)| before.store.get(holder) != **taint);
        let tracer = Tracer::new(self.context, self.rule, Purpose::FindSharedState);
        for (holder, name) in grown.filter_map(|(holder, _)| Some((holder, holder.shared_name()?))) {
            let files = view.mentioning(name);
            let others = files.iter().filter(|file| !has_its_own(view, **file, holder));
            next.extend(others.flat_map(|&file| units(self.context, file)).filter(|unit| tracer.names(*unit, holder)));
        }
        for (&class, _) in self.state.objects.iter().filter(|(class, taint)| before.objects.get(class) != Some(taint)) {
            next.extend(view.methods(view.code(class), None));
        }
        next.into_iter().filter(|each| !scope.excepts(*each)).map(NodeRef::ptr).collect()
    }

    /// Adds what a function leaves behind, and tells whether it also hands taint to its caller.
    fn absorb(&mut self, function: NodeRef<'a>) -> bool {
        let mut tracer = Tracer::new(self.context, self.rule, Purpose::FindSharedState);
        let mut start = tracer.parameter_store(function);
        start.absorb(&tracer.shared_with(function, &self.state.store));
        let class = class_of(self.context.view, function);
        let inherited = class.map(|class| self.state.of_objects(self.context.view, class)).unwrap_or_default();
        start.set(Holder::Receiver, inherited.clone());
        tracer.steps = self.steps;
        let summary = tracer.summarize(function, start);
        self.steps = tracer.steps;
        if tracer.is_out_of_steps() {
            self.state.unexamined.get_or_insert(function.ptr());
        }
        let Some(end) = &summary.returned else { return false };
        self.state.store.absorb(&end.only(|holder| holder.shared_name().is_some()));
        let object = end.get(&Holder::Receiver);
        let has_changed_its_object = !object.is_empty() && object != inherited;
        if let Some(class) = class.filter(|_| has_changed_its_object)
            && (function.has(Flags::CONSTRUCTS) || tracer.runs_on_lasting_objects(function))
        {
            self.state.objects.entry(class.ptr()).or_default().add(&object);
        }
        for (name, held) in object.fields().filter(|_| has_changed_its_object) {
            if let Some(other) =
                class.and_then(|class| injected_class(self.context.view, self.context.view.field(class, name)?))
            {
                self.state.objects.entry(other.ptr()).or_default().add(held);
            }
        }
        if let Some(class) = class_built_by(self.context.view, function).filter(|_| !summary.result.is_empty()) {
            let built = Taint::one_of([summary.result.clone().without_positions().success(), summary.result.slot("0")]);
            self.state.objects.entry(class.ptr()).or_default().add(&built);
        }
        let has_changed_an_argument = end.iter().any(|(holder, _)| matches!(holder, Holder::Variable(_)));
        !summary.result.is_empty() || !summary.thrown.is_empty() || has_changed_its_object || has_changed_an_argument
    }
}

impl SharedState {
    /// An object of a class is also one of each base class, and may be one of any subclass.
    fn of_objects<'a>(&self, view: &View<'a>, class: NodeRef<'a>) -> Taint {
        let is_related =
            |other: NodeRef<'a>| view.lineage(class).contains(&other) || view.lineage(other).contains(&class);
        let related = self.objects.iter().filter(|(other, _)| is_related(view.code(**other)));
        Taint::one_of(related.map(|(_, taint)| taint.clone()))
    }

    /// What an object holds in the objects that it is given, which others may have been given too.
    fn of_injected<'a>(&self, view: &View<'a>, class: NodeRef<'a>) -> Taint {
        let injected =
            fields(class).filter(|_| !self.objects.is_empty()).filter_map(|it| Some((it, injected_class(view, it)?)));
        injected.fold(Taint::default(), |taint, (field, other)| taint.with(field.text(), self.of_objects(view, other)))
    }
}

impl<'a> Tracer<'_, 'a> {
    fn parameter_store(&self, function: NodeRef<'a>) -> Store {
        let mut store = Store::default();
        let is_covered = || self.context.scope.covers(self.view, function);
        for name in self.rule.source_parameters(function.node).into_iter().filter(|_| is_covered()) {
            let name = function.at(name);
            store.set(Holder::Variable(name.ptr()), Taint::new(Strength::Sure, name.ptr()));
        }
        store
    }

    /// What a root holds when it runs by itself. One that only covered code calls gets its shared state from there.
    pub(super) fn entry_store(&self, root: NodeRef<'a>) -> Store {
        let mut store = self.parameter_store(root);
        self.add_carried_by_parameters(root, &mut store);
        let Purpose::FindSinks(shared) = &self.purpose else { return store };
        let globals = self.shared_with(root, &shared.store);
        if !globals.is_empty() && !root.is(Kind::Module) && self.is_entry_point(root) {
            store.absorb(&globals);
        }
        if let Some(class) = class_of(self.view, root).filter(|_| !root.has(Flags::CONSTRUCTS)) {
            let left = Taint::one_of([shared.of_objects(self.view, class), shared.of_injected(self.view, class)]);
            if !left.is_empty() && self.runs_on_lasting_objects(root) {
                store.add(Holder::Receiver.into(), left);
            }
            store.add(Holder::Receiver.into(), self.carried_by_class(class));
        }
        // Its handlers run after its top level has.
        if root.is(Kind::Module) && function::own_nodes(root.node).any(|node| node.is(Kind::Function)) {
            store.absorb(&globals);
        }
        store
    }

    /// The part of the shared state that a function or its helpers may use.
    pub(super) fn shared_with(&self, function: NodeRef<'a>, store: &Store) -> Store {
        let interest = Interest { matchers: &[], kind: Sought::Sure };
        store.only(|holder| {
            let key = || hash_of(("may use", holder, self.context.key()));
            holder.shared_name().is_some()
                && self.context.reaches_one_that(key(), interest, function.ptr(), &|code| self.names(code, holder))
        })
    }

    /// Whether a function's own code may name a shared holder.
    fn names(&self, function: NodeRef<'a>, holder: &Holder) -> bool {
        let Some(name) = holder.shared_name() else { return false };
        let is_keyed = matches!(holder, Holder::Request(..));
        if is_keyed && *holder != Holder::request(function.language(), name) {
            return false;
        }
        if name == FILES {
            return self.reads_a_file(function);
        }
        let names_it = |node: NodeRef<'a>| match node.kind() {
            // As an argument, it may be a key of that name.
            Kind::Member if node.text() == name && call::taking(node.node).is_none() => {
                self.shared_member(node).is_some_and(|place| place.holder == *holder)
            }
            _ => node.text() == name || (is_keyed && self.is_a_constant_key(node) && self.key(node) == name),
        };
        name == ITEM || function::own_nodes(function.node).any(|node| names_it(function.at(node)))
    }

    fn is_a_constant_key(&self, code: NodeRef<'a>) -> bool {
        let takes_a_key = |call| {
            matches!(operation(call), Some((Operation::LooksUp, _)))
                || matches!(self.effect(code.at(call)), Some(Effect::GetRequestState { .. } | Effect::Listen { .. }))
        };
        let is_index = || code.parent().and_then(ast::Index::cast).is_some_and(|it| it.index() == code.node);
        ast::last_name(code.node).is_some()
            && local_variable(code.at(ast::root_of(code.node))).is_none()
            && (is_index() || call::taking(code.node).is_some_and(takes_a_key))
    }

    fn uses_of(&self, function: NodeRef<'a>) -> Vec<Reference> {
        let scope = self.context.scope;
        let is_other_code = |at: NodeRef<'a>| !scope.is_test(at) && !function.contains(at.node);
        let references = scope.references(self.view, function.ptr());
        references.iter().copied().filter(|each| is_other_code(self.view.code(each.ptr()))).collect()
    }

    fn is_entry_point(&self, function: NodeRef<'a>) -> bool {
        let scope = self.context.scope;
        let is_covered_call =
            |each: &Reference| matches!(each, Reference::Call(call) if scope.covers(self.view, self.view.code(*call)));
        let is_registered = !function::wrappers(function.node).is_empty();
        scope.is_selective() || is_registered || {
            let uses = self.uses_of(function);
            uses.is_empty() || !uses.iter().all(is_covered_call)
        }
    }

    /// Whether a method may run on an object whose past its caller does not show.
    fn runs_on_lasting_objects(&self, method: NodeRef<'a>) -> bool {
        let shows_its_object = |each: &Reference| {
            let Reference::Call(call) = each else { return false };
            let call = self.view.code(*call);
            let object = call::receiver(call.node).map(|object| call.at(ast::peel(object)));
            self.context.scope.covers(self.view, call)
                && object.is_none_or(|it| is_receiver(it) || is_new(self.view, it))
        };
        let uses = self.uses_of(method);
        uses.is_empty() || !uses.iter().all(shows_its_object)
    }
}

/// Whether a file assigns a variable of its own that is named like another file's global.
fn has_its_own(view: &View<'_>, file: FileId, holder: &Holder) -> bool {
    let (Holder::Global(home, name), Ok(module)) = (holder, view.module(file)) else { return false };
    file != *home && view.declaration_named(module, name).is_some_and(|declaration| declaration.file == file)
}

/// In a language without constructors, the class that a function serves as one for: it makes the object that it returns.
fn class_built_by<'a>(view: &View<'a>, function: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let is_plain = function.is(Kind::Function) && function::receiver(function.node).is_none();
    let literals = function.descendants().filter_map(ast::Record::cast).filter_map(ast::Record::type_path);
    let mut paths = literals.filter(|_| is_plain && !function.language().data().subclasses);
    let result_type = ast::Function::cast(function.node)?.result_type()?.text();
    match view.resolve(function.at(paths.find(|path| result_type.contains(path.text()))?)) {
        Definition::Class(class) | Definition::Instance(class) => Some(class),
        _ => None,
    }
}

/// The class of a field's object, if that is the repository's own and the field's class does not make it.
fn injected_class<'a>(view: &View<'a>, field: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let is_made_here = initializer(field).value.is_some_and(|value| !value.is(Kind::Name));
    let declared = initializer(field).declared_type.and_then(ast::Type::cast).and_then(ast::Type::path);
    match view.resolve(declared.unwrap_or(field)) {
        Definition::Class(class) | Definition::Instance(class) if !is_made_here => Some(class),
        _ => None,
    }
}

/// Whether an expression is an object that its own function has built.
fn is_new<'a>(view: &View<'a>, object: NodeRef<'a>) -> bool {
    let write = last_write(object).filter(|_| local_variable(object).is_some());
    let value = write.and_then(|write| initializer(write).value).unwrap_or(object);
    let constructs = || match view.resolve(value.at(call::callee(value.node))) {
        Definition::Class(_) => true,
        Definition::Function(function) => {
            let mut results = function::returns(function.node).filter_map(|exit| ast::Return::of(exit).value());
            results.any(|result| result.is(Kind::Record))
        }
        _ => false,
    };
    value.is(Kind::Record) || (value.is(Kind::Call) && constructs())
}

/// The class whose objects a method runs on.
fn class_of<'a>(view: &View<'a>, method: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let receiver = method.is(Kind::Function).then(|| function::receiver(method.node)).flatten();
    match receiver.map(|receiver| view.resolve(ast::Param::of(method.at(receiver)).target())) {
        Some(Definition::Instance(class)) => Some(class),
        _ if method.is(Kind::Function) && !method.has(Flags::STATIC) => {
            Some(method.at(function::class_of(method.node)?))
        }
        _ => None,
    }
}

fn is_relevant(context: Context<'_, '_>, file: FileId) -> bool {
    let (program, scope) = (context.view.program, context.scope);
    let interoperates = |language| scope.languages().iter().any(|own| own.interoperates_with(language));
    let is_product = scope.is_product(file) && !scope.leaves_out(program.path(file));
    program.language(file).is_some_and(interoperates) && (is_product || scope.has_file(file))
}

/// A file's named functions and its top level.
fn units<'a>(context: Context<'_, 'a>, file: FileId) -> Vec<NodeRef<'a>> {
    let Some(module) = is_relevant(context, file).then(|| context.view.module(file).ok()).flatten() else {
        return Vec::new();
    };
    module.functions().filter(|each| function::is_unit(each.node)).chain([module]).collect()
}
