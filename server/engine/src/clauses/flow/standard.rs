//! What the standard library's containers and conversions do with taint.

use uphold_db::NodeRef;
use uphold_semantic::operations::{Operation, getter_field, operation, values_data};
use uphold_syntax::{Flags, Kind, Node, ast};

use super::Tracer;
use super::constants::is_container;
use super::solve::Frame;
use super::store::Store;
use super::taint::{FAILURE, ITEM, KEY, Taint};

impl<'a> Tracer<'_, 'a> {
    /// The result of a call that the language's own data describes.
    pub(super) fn standard_operation(&self, call: NodeRef<'a>, frame: &mut Frame<'a>) -> Option<Taint> {
        let (operation, operands) = operation(call.node)?;
        let store = &mut frame.store;
        let subject = call.at(*operands.first()?);
        let mut values: Vec<Taint> = operands.iter().map(|operand| self.value(call.at(*operand), store)).collect();
        if matches!(operation, Operation::Repacks | Operation::Renders) {
            values[0] = ast::Call::of(call).arguments().fold(values[0].clone(), |all, it| self.reshaped(all, it));
        }
        let entries = |skipped: usize| Taint::one_of(operands.iter().zip(&values).skip(skipped).map(as_entry));
        let items = |skipped: usize| {
            let as_item = |(operand, value): (&Node<'a>, &Taint)| match operand.kind() {
                Kind::Pair | Kind::Spread => as_entry((operand, value)),
                _ => value.clone().in_container(),
            };
            Taint::one_of(operands.iter().zip(&values).skip(skipped).map(as_item))
        };
        let has_a_test = operands.last().is_some_and(|last| self.names_a_test(call.at(*last), store));
        let pairs = |keys: Taint| Taint::tuple([keys, values[0].item()]).in_container();
        Some(match operation {
            Operation::Contains | Operation::IsAmong | Operation::Finds | Operation::Equals | Operation::Tests => {
                Taint::default()
            }
            Operation::IsSubset | Operation::IsSuperset => Taint::default(),
            Operation::Intersects if self.keeps_only_constants(call, store) => Taint::default(),
            Operation::Intersects | Operation::Subtracts => return None,
            Operation::Replaces => {
                let replace = |copy: Taint, (operand, value): (&Node<'a>, &Taint)| match ast::key_text(*operand) {
                    Some(field) => copy.with(field, value.clone()),
                    None => Taint::one_of([copy, value.clone()]),
                };
                operands.iter().zip(&values).fold(Taint::default(), replace)
            }
            Operation::Clears => {
                self.write(subject, Taint::default(), store);
                Taint::default()
            }
            Operation::All | Operation::Any | Operation::NotAny | Operation::Visits => Taint::default(),
            Operation::LooksUp => self.look_up(call, &operands, &values, store),
            Operation::Removes => {
                let found = self.look_up(call, &operands, &values, store);
                let key = self.key(call.at(*operands.get(1)?));
                let is_named = key.parse::<usize>().is_err();
                self.place(subject)
                    .filter(|_| is_named)
                    .iter()
                    .for_each(|it| store.write(&it.clone().field(&key), Taint::default()));
                found
            }
            Operation::Collects => items(0),
            Operation::Repacks => entries(0),
            Operation::Indexes => {
                let all = entries(0);
                let pair = all.slot(ITEM);
                Taint::one_of([
                    all.with(ITEM, Taint::default()),
                    pair.field("1").in_container().with(KEY, pair.field("0")),
                ])
            }
            Operation::Splits => Taint::computed_from(values).in_container(),
            Operation::Keys => values[0].key().in_container(),
            Operation::Values => values[0].item().in_container(),
            Operation::Entries => pairs(values[0].key()),
            Operation::Numbers => pairs(Taint::default()),
            Operation::Zips => Taint::tuple(values.iter().map(Taint::item)).in_container(),
            Operation::First if values[0].is_list() => values[0].field("0"),
            Operation::Second if values[0].is_list() => values[0].field("1"),
            Operation::FailsWith => {
                let error = Taint::one_of(values.iter().skip(1).cloned().chain([values[0].slot(FAILURE)]));
                values[0].clone().with(FAILURE, error)
            }
            Operation::Borrows => values[0].clone(),
            Operation::Filters if has_a_test => Taint::default(),
            Operation::Picks => values[0].item(),
            Operation::Maps | Operation::Filters => {
                let callback = operands.iter().position(|it| !self.functions_in(call.at(*it), store).is_empty());
                let result = match callback {
                    Some(callback) => values[callback].clone(),
                    None => {
                        let getter =
                            operands.last().filter(|it| operation == Operation::Maps && it.has(Flags::PATH))?;
                        let object = if values[0].is_record() { values[0].clone() } else { values[0].item() };
                        let field = getter_field(*getter).unwrap_or_else(|| getter.text().into());
                        Some(object).filter(Taint::is_record)?.field(&field)
                    }
                };
                // The same methods serve optional values, which are their own item.
                if values[0].is_record() { result } else { result.in_container() }
            }
            Operation::Extends => Taint::one_of([values[0].clone(), items(1)]),
            Operation::Merges => {
                let added = entries(1).through(call.ptr());
                self.place(subject)
                    .filter(|_| self.may_keep(subject))
                    .into_iter()
                    .for_each(|it| store.add(it, added.clone()));
                Taint::one_of([values[0].clone(), added])
            }
            Operation::Stores => {
                let keyed = operands.get(1).filter(|_| operands.len() > 2);
                let key = keyed.map_or(ITEM.into(), |key| self.key(call.at(*key)));
                let stored =
                    Taint::one_of(values.iter().skip(1 + usize::from(keyed.is_some())).cloned()).through(call.ptr());
                if self.may_keep(subject) {
                    self.add_to(subject, &key, stored.clone(), store);
                    keyed.into_iter().for_each(|_| self.add_to(subject, KEY, values[1].merged(), store));
                }
                // Some of them give the entry, and others their subject.
                let held = if is_container(self.view, subject) { values[0].field(&key) } else { values[0].clone() };
                Taint::one_of([held, stored])
            }
            Operation::Renders => Taint::one_of(values.iter().map(Taint::rendered)),
            Operation::Yields => {
                frame.yielded.add(&Taint::one_of(values));
                Taint::default()
            }
            Operation::Parses | Operation::First | Operation::Second | Operation::Lends | Operation::Connects => {
                return None;
            }
            Operation::CallsOn | Operation::AppliesTo => return None,
        })
    }

    /// What is left of an object's fields in a copy that is made with an option such as `exclude=`.
    fn reshaped(&self, object: Taint, option: NodeRef<'a>) -> Taint {
        let Some(option) = ast::Pair::cast(option).filter(|_| object.is_record()) else { return object };
        let (data, names) = (values_data(option.node), self.strings_in(option.value()));
        let is = |keyword: &Option<String>| keyword.as_deref() == Some(option.key().text());
        match names {
            Some(names) if is(&data.omit_keyword) => object.without(&names),
            Some(names) if is(&data.pick_keyword) => object.only(&names),
            _ if is(&data.merge_keyword) => object.without(&self.sure_keys(option.value())),
            _ => object,
        }
    }

    /// A container gives what it holds, or the default, and never the key. Any other object may use the key.
    fn look_up(&self, call: NodeRef<'a>, operands: &[Node<'a>], values: &[Taint], store: &Store) -> Taint {
        let [subject, key, defaults @ ..] = values else {
            return if values[0].is_record() { values[0].clone() } else { values[0].item() };
        };
        let field = self.key(call.at(operands[1]));
        let table = call.at(operands[0]);
        let mut held = if field == ITEM { subject.item() } else { subject.field(&field) };
        if store.has_shared_state() {
            self.place_of_field(table, &field).into_iter().for_each(|place| _ = held.add(&store.read(&place)));
        }
        let passes_the_key = !key.is_empty() && !is_container(self.view, table) && !self.is_constant(table, store);
        Taint::one_of(
            [held].into_iter().chain(defaults.iter().map(Taint::merged)).chain(passes_the_key.then(|| key.merged())),
        )
    }
}

/// What an operand adds to a container that is made from it: a keyword its field, anything else its contents.
fn as_entry((operand, value): (&Node<'_>, &Taint)) -> Taint {
    let Some(keyword) = ast::Pair::cast(*operand) else { return value.clone().reordered() };
    let mut entry = Taint::default();
    entry.set_field(keyword.key().text(), value.clone());
    entry
}
