//! What the members of objects, classes and modules hold.

use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Extensions, Flags, Kind};

use super::containers::Key;
use super::{Evaluator, Value, Values};
use crate::names::{Definition, is_receiver};
use crate::operations::values_data;

impl<'a> Evaluator<'_, 'a> {
    /// What a `Member` or an `Index` holds.
    pub(super) fn selection(&mut self, code: NodeRef<'a>) -> Values {
        let object = code.at(ast::peel(ast::Selection::of(code.node).object()));
        if let Some(index) = ast::Index::cast(code).map(ast::Index::index) {
            let owners = self.evaluate(object);
            if index.is(Kind::Other) {
                return self.entries(owners, &Key::Any, code).held();
            }
            let keys = self.keys(index);
            return keys.iter().map(|key| self.look_up(object, owners.clone(), key, code)).collect();
        }
        let is_called = call::of_callee(code.node).is_some();
        let owners = if is_called && self.active.len() == 1 { self.objects(object) } else { self.evaluate(object) };
        let owners = self.without_parameters(owners);
        // A path through packages and crates is no chain of values.
        let is_path = code.has(Flags::PATH) || code.language().data().paths_as_members;
        if is_path && owners.iter().all(|owner| *owner == Value::Unknown) {
            return self.declared(code);
        }
        if is_called && self.is_constructor_reference(&owners, object) {
            return owners;
        }
        let is_record = |owner: &Value| matches!(owner, Value::Literal(it) if self.view.code(*it).is(Kind::Record));
        if code.language().data().members_by_index && owners.iter().any(is_record) {
            let entries = self.look_up(object, owners, &Key::Name(code.text().into()), code);
            return if entries.is_empty() { Value::Outside.into() } else { entries };
        }
        let mut members: Values = owners.iter().map(|owner| self.member(owner.clone(), code.text(), code)).collect();
        if is_called && owners.iter().any(|owner| self.is_invoked_by(owner, code)) {
            members.origins = owners.origins;
        }
        if is_called && !code.has(Flags::PATH) && members.functions().next().is_none() {
            members.add(self.added_by_trait(code));
        }
        members
    }

    /// Whether an object holds a class because it was given one such as `Job::new`, which any of its methods calls.
    fn is_constructor_reference(&self, values: &Values, object: NodeRef<'a>) -> bool {
        let Some(name) = object.language().data().implicit.constructor_reference.as_deref() else { return false };
        let is_reference = |origin: &NodePtr| self.view.code(*origin).text() == name;
        values.iter().any(|it| matches!(it, Value::Class(_))) && values.origins().iter().any(is_reference)
    }

    /// The methods that one of the repository's traits gives to a library's type.
    fn added_by_trait(&self, member: NodeRef<'a>) -> Values {
        if member.language().data().extensions != Extensions::Anywhere {
            return Values::default();
        }
        let view = self.view;
        let Some(declared) = view.added_method(member.file, member.text()) else { return Values::default() };
        Values::clone(&view.memo(("added by a trait", declared.ptr()), || {
            let methods = view.implementations(view.code(declared.ptr()));
            methods.into_iter().map(|method| Values::from(Value::Function(method.ptr()))).collect::<Values>()
        }))
    }

    /// Whether a method only calls the function that it is selected from, as `.call` and `Runnable.run` do.
    fn is_invoked_by(&self, owner: &Value, member: NodeRef<'a>) -> bool {
        let data = member.language().data();
        let is_listed = || data.implicit.call.iter().any(|name| name == member.text());
        match owner {
            Value::Function(_) => !data.functions_are_objects || is_listed(),
            Value::Object { .. } | Value::Class(_) | Value::Base(_) => false,
            _ => is_listed(),
        }
    }

    /// One member of one value. `at` is the code that asks, whose call decides between overloads.
    pub fn member(&mut self, owner: Value, name: &str, at: NodeRef<'a>) -> Values {
        let view = self.view;
        let is_invocation = at.is(Kind::Member) && at.text() == name && self.is_invoked_by(&owner, at);
        match owner {
            Value::Function(_) if is_invocation => owner.into(),
            Value::Holder(items) if is_invocation => {
                items.into_iter().chain([Value::Outside]).map(Values::from).collect()
            }
            Value::Object { class, is_exact } => self.member_of_object(view.code(class), is_exact, name, at),
            Value::Class(class) => self.member_of_object(view.code(class), !at.has(Flags::PATH), name, at),
            Value::Base(class) => match view.member(Definition::Inherited(view.code(class)), name, at) {
                Definition::Unknown => {
                    let next = view.next_in_line(view.code(class), name, at).into_iter();
                    let next: Values =
                        next.map(|it| it.map_or(Value::Outside, |it| Value::Function(it.ptr())).into()).collect();
                    if next.is_empty() { Value::Outside.into() } else { next }
                }
                inherited => Value::from(inherited).into(),
            },
            Value::Namespace(namespace) => {
                Value::from(view.member(Definition::Namespace(view.code(namespace)), name, at)).into()
            }
            Value::Module { from, spelled, certain } => {
                let imported = view.import(from, &spelled);
                let declared = view.member(Definition::Module { from, spelled, certain }, name, at);
                self.exported(if imported.item.is_empty() { &imported.files } else { &[] }, name, declared)
            }
            Value::Literal(record) if view.code(record).is(Kind::Record) && !at.is(Kind::Member) => {
                self.entries(owner.into(), &Key::Name(name.into()), at)
            }
            Value::Literal(_) | Value::Outside => Value::Outside.into(),
            Value::Unparsed(_) => owner.into(),
            Value::Function(_) | Value::Holder(_) | Value::Parameter(_) | Value::Unknown => Value::Unknown.into(),
        }
    }

    fn member_of_object(&mut self, class: NodeRef<'a>, is_exact: bool, name: &str, at: NodeRef<'a>) -> Values {
        let view = self.view;
        if class.is(Kind::Function) {
            return self.member_of_constructed(class, name);
        }
        if at.has(Flags::PATH) && at.language().data().implicit.constructor_reference.as_deref() == Some(name) {
            return Value::Class(class.ptr()).into();
        }
        let methods = view.dispatch(class, is_exact, name, at);
        let is_called = call::of_callee(at.node).is_some();
        if methods.is_empty() || (!is_called && view.has_field(class, name)) {
            let mut values = self.field(class, name, is_called);
            if is_called && !at.has(Flags::PATH) && values.functions().next().is_none() {
                values.add(self.run_by_inherited(class, name, at));
            }
            return values;
        }
        let may_be_replaced = is_called && at.language().data().functions_are_objects;
        let replacing =
            if may_be_replaced { view.classes_replacing(class, is_exact, name) } else { Default::default() };
        let mut replacements: Values = replacing.iter().map(|&it| self.field(view.code(it), name, true)).collect();
        if may_be_replaced && !is_exact {
            view.patches_of(class, name).into_iter().for_each(|patch| replacements.add(self.evaluate(patch.value())));
        }
        let value = |method: NodeRef<'a>| match method.has(Flags::GETTER) {
            true => self.returned(method),
            false => Value::Function(method.ptr()).into(),
        };
        methods.into_iter().map(value).chain([replacements]).collect()
    }

    /// The methods of a class that one which it only has from outside code calls, as `start` does `run`.
    fn run_by_inherited(&self, class: NodeRef<'a>, name: &str, at: NodeRef<'a>) -> Values {
        let inherited = &at.language().data().implicit.inherited;
        let names = inherited.get(name).or_else(|| inherited.get("*")).into_iter().flatten();
        let methods = names.filter_map(|name| self.view.method_for(class, name, at));
        methods.map(|method| Value::Function(method.ptr()).into()).collect()
    }

    /// A member of what `new` makes of a plain function.
    fn member_of_constructed(&mut self, constructor: NodeRef<'a>, name: &str) -> Values {
        let stores = self.view.stores(constructor.file);
        let stores = stores.of_member.get(name).into_iter().flatten().map(|&id| constructor.at_id(id));
        let is_own = |store: &NodeRef<'a>| {
            let [target] = store.parts();
            let object = ast::root_of(target);
            (constructor.contains(store.node) && is_receiver(store.at(object)))
                || Some(object.text()) == function::name(constructor.node)
        };
        let values = self.union(constructor, stores.filter(is_own).map(|store| stored_value(store).node));
        if values.is_empty() { Value::Unknown.into() } else { values }
    }

    /// All that is put into a field: by its class and that class's bases, and if it is called, by anyone.
    fn field(&mut self, class: NodeRef<'a>, name: &str, is_called: bool) -> Values {
        self.elsewhere(("field", class.ptr(), name, is_called), |this| {
            let (view, class) = (this.view, this.view.code(class.ptr()));
            let lineage = view.lineage(class);
            let declaration = lineage.iter().find_map(|class| view.declared_field(*class, name));
            let declarer = declaration.and_then(|field| Some(field.at(ast::declarer(field.node)?)));
            let typed = declarer
                .filter(|it| matches!(it.kind(), Kind::Let | Kind::Param) && ast::declared_type(it.node).is_some());
            let mut values: Values = declaration.map(|field| this.written(field)).unwrap_or_default();
            // Wiring, a deserialiser or another module may fill a field with anything of its type.
            if typed.is_some() && !is_called && !this.effort.follows_callers {
                let is_fixed = declarer.is_some_and(|it| it.has(Flags::CONSTANT)) && !values.is_empty();
                values = this.without_parameters(values);
                values.add(if is_fixed { Values::default() } else { Value::Unknown.into() });
                return this.within_declared_type(values, typed);
            }
            for store in this.stores_of_field(&lineage, name, is_called) {
                values.add(this.evaluate(stored_value(store)));
            }
            for value in
                declaration.filter(|_| is_called).map(|it| this.given_by_position(class, it)).unwrap_or_default()
            {
                values.add(this.evaluate(value));
            }
            match this.within_declared_type(values, typed) {
                values if !values.is_empty() => values,
                // What a class with a library's base does not declare, it inherits.
                _ if is_called && declaration.is_none() && view.has_outside_base(class) => Value::Outside.into(),
                _ => Value::Unknown.into(),
            }
        })
    }

    /// What the records that list their values without names give to a field.
    fn given_by_position(&mut self, class: NodeRef<'a>, field: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let position = crate::variables::fields(class).position(|each| each == field);
        let has_positions = values_data(class.node).terse_literals || !class.language().data().headers.is_empty();
        let Some(position) = position.filter(|_| has_positions) else { return Vec::new() };
        let view = self.view;
        let aliases = class.classes().filter(|it| it.written_type().and_then(|it| it.name()) == Some(class.text()));
        let files = aliases
            .chain([class])
            .filter_map(|it| self.files_to_search(it.text(), class))
            .flatten()
            .collect::<Vec<_>>();
        let nodes = files
            .into_iter()
            .filter_map(|file| view.module(file).ok())
            .flat_map(|it| it.node.descendants().map(move |node| it.at(node)));
        let given = |record: ast::Record<NodeRef<'a>>| {
            let value = record.entries().nth(position).filter(|it| !it.is(Kind::Pair))?;
            let own = view.class_of_record(*record).or_else(|| view.resolve(*record).class());
            (own == Some(class)).then_some(value)
        };
        nodes.filter_map(ast::Record::cast).filter_map(given).collect()
    }

    /// The assignments and `Pair`s that give a field its value. `lineage` is its class, and then the bases.
    fn stores_of_field(&mut self, lineage: &[NodeRef<'a>], name: &str, in_any_file: bool) -> Vec<NodeRef<'a>> {
        let view = self.view;
        let is_far = in_any_file || self.effort.follows_callers;
        let mut files: Vec<FileId> = lineage.iter().map(|class| class.file).collect();
        files.extend(is_far.then(|| self.files_to_search(name, lineage[0])).flatten().into_iter().flatten());
        files.sort();
        files.dedup();
        let mut found = Vec::new();
        for module in files.into_iter().filter_map(|file| view.module(file).ok()) {
            for &id in view.stores(module.file).of_member.get(name).into_iter().flatten() {
                let store = module.at_id(id);
                let is_related =
                    |class: NodeRef<'a>| lineage.contains(&class) || view.lineage(class).contains(&lineage[0]);
                if written_classes(self, store, is_far).into_iter().any(is_related) {
                    found.push(store);
                }
            }
        }
        found
    }

    /// Every method of a value, for a member that is chosen while the program runs.
    pub(super) fn any_member(&mut self, owner: &Value, at: NodeRef<'a>) -> Values {
        let view = self.view;
        let functions: Vec<NodeRef<'a>> = match owner {
            Value::Object { class, .. } | Value::Class(class) => {
                let class = view.code(*class);
                let family = view.lineage(class).into_iter().chain(view.subtypes(class));
                family.flat_map(|class| view.methods(class, None)).collect()
            }
            Value::Module { from, spelled, .. } => {
                let files = view.import(*from, spelled).files.clone();
                let functions =
                    files.into_iter().filter_map(|file| view.module(file).ok()).flat_map(NodeRef::functions);
                functions.filter(|it| function::is_unit(it.node) && function::owner(it.node).is_none()).collect()
            }
            _ => return Value::Unknown.into(),
        };
        let affixes = Affixes::of(at);
        let is_meant = |it: &NodeRef<'a>| {
            !it.has(Flags::CONSTRUCTS)
                && !it.contains(at.node)
                && function::name(it.node).is_some_and(|it| affixes.fit(it))
        };
        let found: Values = functions.into_iter().filter(is_meant).map(|it| Value::Function(it.ptr()).into()).collect();
        if found.is_empty() { Value::Outside.into() } else { found }
    }

    /// The methods that any of some objects have under any of some names.
    pub fn methods_among(&mut self, owners: &Values, names: &[String], at: NodeRef<'a>) -> Vec<NodePtr> {
        let mut methods = Vec::new();
        for owner in owners.iter() {
            let Value::Object { class, is_exact } = owner else { continue };
            let class = self.view.code(*class);
            let named = names.iter().filter(|_| class.is(Kind::Class));
            methods.extend(named.flat_map(|name| self.view.dispatch(class, *is_exact, name, at)).map(NodeRef::ptr));
        }
        methods
    }

    /// What `with RESOURCE as name` binds.
    pub(super) fn entered(&mut self, resources: Values, at: NodeRef<'a>) -> Values {
        let names = &at.language().data().implicit.enter;
        resources.replace(|resource| match resource {
            _ if names.is_empty() => resource.into(),
            // A generator that a decorator has made a resource.
            Value::Holder(items) => items.into_iter().map(Values::from).collect(),
            _ => match &self.methods_among(&resource.clone().into(), names, at)[..] {
                [] => resource.into(),
                methods => methods.iter().map(|method| self.returned(self.view.code(*method))).collect(),
            },
        })
    }
}

/// What an assignment or a `Pair` stores.
fn stored_value(store: NodeRef<'_>) -> NodeRef<'_> {
    ast::Assign::cast(store).map_or_else(|| ast::Pair::of(store).value(), ast::Assign::value)
}

/// The classes of the object that an assignment or a `Pair` writes a member of.
fn written_classes<'a>(evaluator: &mut Evaluator<'_, 'a>, store: NodeRef<'a>, asks_callers: bool) -> Vec<NodeRef<'a>> {
    let object = match (assignment(store.node), store.parent()) {
        (Some((name, _)), _) if name.is(Kind::Name) => {
            let class = store.ancestors().find(|each| each.is(Kind::Class));
            return Vec::from_iter(class.filter(|_| store.outline.variable(name).is_none()).map(|it| store.at(it)));
        }
        (Some((target, _)), _) => store.at(ast::Selection::cast(target).map_or(target, ast::Selection::object)),
        (None, Some(record)) if record.is(Kind::Record) => {
            return Vec::from_iter(evaluator.view.class_of_record(store.at(record)));
        }
        (None, Some(call)) => store.at(call),
        (None, None) => return Vec::new(),
    };
    let view = evaluator.view;
    let objects = match view.resolve(object) {
        Definition::Instance(class) | Definition::Class(class) => return vec![class],
        Definition::Unknown if asks_callers => evaluator.evaluate(object),
        _ => return Vec::new(),
    };
    let objects = objects.replace(|value| match value {
        Value::Parameter(parameter) => evaluator.arguments(view.code(parameter)),
        other => other.into(),
    });
    let class = |value: &Value| if let Value::Object { class, .. } = value { Some(view.code(*class)) } else { None };
    objects.iter().filter_map(class).collect()
}

/// The constant start and end of a name that is computed, as in `getattr(self, "on_" + kind)`.
#[derive(Default)]
struct Affixes<'a> {
    prefix: &'a str,
    suffix: &'a str,
}

impl<'a> Affixes<'a> {
    fn of(selection: NodeRef<'a>) -> Self {
        let name =
            ast::Index::cast(selection.node).map_or_else(|| call::argument(selection.node, 1), ast::Index::index);
        let constant =
            |part: Option<uphold_syntax::Node<'a>>| part.filter(|it| it.is(Kind::String)).map_or("", |it| it.text());
        match name.is(Kind::Template) || (name.is(Kind::Binary) && name.text() == "+") {
            true => Affixes { prefix: constant(name.children().next()), suffix: constant(name.children().last()) },
            false => Affixes::default(),
        }
    }

    fn fit(&self, name: &str) -> bool {
        name.starts_with(self.prefix) && name.ends_with(self.suffix)
    }
}
