//! The taint of an expression.

use uphold_db::NodeRef;
use uphold_semantic::matching::initial_value;
use uphold_semantic::names::{Definition, bound_receiver, is_receiver};
use uphold_semantic::operations::values_data;
use uphold_semantic::variables::fields;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::generators::inbox;
use super::places::{embeds, local_variable, object_of};
use super::store::{Holder, Store};
use super::taint::{ITEM, KEY, Strength, Taint};
use super::{Source, Tracer};

impl<'a> Tracer<'_, 'a> {
    /// The taint of an expression whose calls have been evaluated.
    pub(super) fn value(&self, code: NodeRef<'a>, store: &Store) -> Taint {
        self.taint_of(code, Some(store))
    }

    /// Without a store, the expression is a constant's, and none of it has been evaluated.
    fn taint_of(&self, code: NodeRef<'a>, store: Option<&Store>) -> Taint {
        if self.is_match(&self.rule.sanitizer, code) || store.is_some_and(|store| store.is_validated(code.node)) {
            return Taint::default();
        }
        if self.is_source(code) {
            return Taint::new(Strength::Sure, code.ptr());
        }
        let mut taint = self.taint_by_kind(code, store);
        if matches!(code.kind(), Kind::Name | Kind::Member | Kind::Index | Kind::Binary | Kind::Template | Kind::Record)
        {
            // The result of a getter or an operator that the repository defines, or of a function that is handed on.
            store.into_iter().for_each(|store| _ = taint.add(&store.get(&Holder::Temporary(code.id()))));
        }
        taint
    }

    fn taint_by_kind(&self, code: NodeRef<'a>, store: Option<&Store>) -> Taint {
        let of = |part: Node<'a>| self.taint_of(code.at(part), store);
        match (code.kind(), store) {
            (Kind::Name | Kind::Call, Some(store)) if is_receiver(code) => store.get(&Holder::Receiver),
            (Kind::Name, _) => self.name(code, store),
            (Kind::Member | Kind::Index, _) => self.member(code, store),
            (Kind::Call, None) => {
                let given = Taint::computed_from(
                    call::receiver(code.node).into_iter().chain(call::arguments(code.node)).map(of),
                );
                if given.is_empty() || self.hides_its_operands(code) { Taint::default() } else { given }
            }
            (Kind::If | Kind::Or | Kind::And, None) => Taint::one_of(code.children().map(of)),
            (
                Kind::Call | Kind::Function | Kind::If | Kind::Switch | Kind::Block | Kind::Loop | Kind::And | Kind::Or,
                _,
            ) => store.map(|store| store.get(&Holder::Temporary(code.id()))).unwrap_or_default(),
            (Kind::Try | Kind::With, Some(store)) => store.get(&Holder::Temporary(code.id())),
            (Kind::Propagate, _) => of(ast::Unary::of(code.node).operand()).success(),
            (Kind::Await, _) => of(ast::Unary::of(code.node).operand()),
            (Kind::Tail, _) => of(ast::Tail::of(code.node).value()),
            (Kind::Unary, _) if values_data(code.node).send.as_deref() == Some(code.text()) => {
                of(ast::Unary::of(code.node).operand()).item()
            }
            (Kind::Pair | Kind::Spread, _) => of(call::value_of(code.node)),
            (Kind::Yield, Some(store)) => {
                let inbox = ast::function::enclosing(code.node).and_then(|generator| inbox(code.at(generator)));
                inbox.map(|inbox| store.get(&inbox)).unwrap_or_default()
            }
            (Kind::Not | Kind::Fits | Kind::Type | Kind::Yield, _) => Taint::default(),
            (Kind::Binary, Some(store)) if self.keeps_only_constants(code, store) => Taint::default(),
            (Kind::Binary, _) if matches!(code.text(), "==" | "<" | ">" | "<=" | ">=" | "in" | "instanceof") => {
                Taint::default()
            }
            (Kind::Assign, _) if code.text().is_empty() => of(ast::Assign::of(code.node).value()),
            (Kind::Record, _) => self.record(code, of),
            (Kind::List, _) => list(code.node, of),
            (Kind::Template | Kind::Binary | Kind::Assign, _) if writes_text(code.node) => {
                Taint::one_of(code.children().map(|part| of(part).rendered()))
            }
            _ => Taint::computed_from(code.children().map(of)),
        }
    }

    fn is_source(&self, code: NodeRef<'a>) -> bool {
        match &self.rule.source {
            Source::Pattern(source) => self.is_match(source, code),
            Source::Text(text) => code.is(Kind::String) && code.text().contains(text.as_str()),
            Source::Parameter(_) => false,
        }
    }

    fn name(&self, name: NodeRef<'a>, store: Option<&Store>) -> Taint {
        if let Some(variable) = local_variable(name) {
            return store.map(|store| store.get(&variable)).unwrap_or_default();
        }
        let may_be_field = name.language().data().implicit_receiver;
        let store = store.filter(|store| store.has_shared_state() || (may_be_field && !store.is_empty()));
        let held = store.and_then(|store| Some(store.read(&self.outer_place(name)?)));
        // In an extension function, a name that nothing declares is a member of the receiver.
        let of_receiver = || {
            let receiver = bound_receiver(name).filter(|_| self.view.declaration(name).is_none());
            let held = receiver.and_then(|it| Some(store?.get(&local_variable(name.at(it.declaration))?)));
            held.map(|it| if it.is_record() { it.field(name.text()) } else { it }).unwrap_or_default()
        };
        held.unwrap_or_default().or_else(of_receiver).or_else(|| self.constant(name)).or_else(|| self.carried_by(name))
    }

    fn member(&self, code: NodeRef<'a>, store: Option<&Store>) -> Taint {
        let object = self.taint_of(object_of(code), store);
        let (data, names) = (values_data(code.node), |names: &[String]| names.iter().any(|name| name == code.text()));
        let is_size = || names(&data.sizes) || (names(&data.list_sizes) && object.is_list());
        if !object.is_empty() && !object.has_field(code.text()) && is_size() {
            return Taint::default();
        }
        if !object.is_empty() && names(&data.all_fields) {
            return object;
        }
        let mut taint = match Some(code).filter(|_| !object.is_empty()).map(|code| self.key_of(code)) {
            Some(key) if key == ITEM => object.item(),
            Some(key) if !object.has_field(&key) && self.is_embedded(code) => object,
            Some(_) if data.named_positions && code.is(Kind::Member) && object.is_list() => object.item(),
            Some(key) => object.field(&key),
            None => Taint::default(),
        };
        if let Some(store) = store.filter(|store| store.has_shared_state()) {
            self.shared_member(code).into_iter().for_each(|place| _ = taint.add(&store.read(&place)));
        }
        taint.add(&self.carried_by_path(code));
        let root = code.at(ast::root_of(code.node));
        let is_of_a_local = local_variable(root).is_some() && !is_receiver(root);
        if is_of_a_local { taint } else { taint.or_else(|| self.constant(code)) }
    }

    /// The taint of the expression that a constant was given.
    fn constant(&self, name: NodeRef<'a>) -> Taint {
        if matches!(self.rule.source, Source::Parameter(_)) || self.open_constants.borrow().contains(&name.ptr()) {
            return Taint::default();
        }
        let taint = self.view.memo(("constant's taint", self.rule_key, name.ptr()), || {
            let Some(value) = initial_value(self.view, self.view.code(name.ptr())) else { return Taint::default() };
            self.open_constants.borrow_mut().push(name.ptr());
            let taint = self.taint_of(self.view.code(value.ptr()), None);
            self.open_constants.borrow_mut().pop();
            taint
        });
        Taint::clone(&taint)
    }

    /// A record keeps its fields apart, and a field that it names replaces what a spread brought.
    fn record(&self, record: NodeRef<'a>, of: impl Fn(Node<'a>) -> Taint) -> Taint {
        let mut entries: Vec<Node<'a>> = ast::Record::of(record.node).entries().collect();
        if values_data(record.node).spread_fills_gaps {
            entries.sort_by_key(|entry| !entry.is(Kind::Spread));
        }
        let (values, path) = (Vec::from_iter(entries.iter().copied().map(&of)), ast::Record::of(record).type_path());
        if values.iter().all(Taint::is_empty)
            && !entries.iter().filter_map(|it| ast::Pair::cast(*it)).any(|it| !it.key().is(Kind::String))
        {
            return Taint::default();
        }
        let class =
            if let Some(Definition::Class(class)) = path.map(|it| self.view.resolve(it)) { Some(class) } else { None };
        let has_only_fields = |class: &NodeRef<'a>| ast::Class::of(*class).bases().next().is_none();
        let mut positions = class.filter(has_only_fields).into_iter().flat_map(fields);
        let mut taint = Taint::default();
        for (entry, value) in entries.into_iter().zip(values) {
            match ast::Pair::cast(entry).map(ast::Pair::key) {
                Some(key) if class.is_some_and(|class| embeds(class, key.text())) => _ = taint.add(&value),
                Some(key) if key.is(Kind::String) => taint.set_field(key.text(), value),
                Some(key) => _ = taint.add(&value.in_container().with(KEY, of(key).merged())),
                None if entry.is(Kind::Spread) => {
                    let overridden = self.sure_keys(record.at(call::value_of(entry)));
                    overridden.into_iter().for_each(|key| taint.set_field(key, Taint::default()));
                    taint.add(&value);
                }
                None => match positions.next() {
                    Some(field) => taint.set_field(field.text(), value),
                    None => _ = taint.add(&value.in_container()),
                },
            }
        }
        match path.and_then(|path| self.variant(path)) {
            Some(variant) => Taint::default().with(variant, taint),
            None => taint,
        }
    }

    /// The fields that a spread value surely has, because it is a literal that names them.
    pub(super) fn sure_keys(&self, spread: NodeRef<'a>) -> Vec<&'a str> {
        let literal = ast::Record::cast(initial_value(self.view, spread).unwrap_or(spread).node);
        let keys = literal.into_iter().flat_map(ast::Record::entries).filter_map(ast::Pair::cast).map(ast::Pair::key);
        keys.filter(|key| key.is(Kind::String)).map(Node::text).collect()
    }
}

/// A list keeps its elements apart, up to the first spread.
fn list<'a>(list: Node<'a>, of: impl Fn(Node<'a>) -> Taint) -> Taint {
    let (mut taint, mut is_placed) = (Taint::default(), true);
    for (index, element) in list.children().enumerate() {
        is_placed &= !element.is(Kind::Spread);
        match element.kind() {
            _ if is_placed => taint.set_field(&index.to_string(), of(element)),
            Kind::Spread => _ = taint.add(&of(element).item().in_container()),
            _ => _ = taint.add(&of(element).in_container()),
        }
    }
    taint
}

/// Whether an expression formats or concatenates, so that an object in it is written out.
fn writes_text(code: Node<'_>) -> bool {
    code.is(Kind::Template)
        || code.children().any(|part| part.is(Kind::String) || (part.is(Kind::Binary) && writes_text(part)))
}
