//! The values of expressions.

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_db::interruption::leave_if_cancelled;
use uphold_syntax::ast;
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Flags, Kind, Modifiers, TypeRef};

use super::{Arguments, Interpreter, Object, Shape, Value};
use crate::routes::path::COMPUTED;
use crate::variables::fields;

/// How deeply evaluations may nest, through calls and imports.
const MAX_DEPTH: usize = 600;
/// No path is longer. Text that doubles in a loop must not grow for ever.
const MAX_TEXT: usize = 2000;

impl<'a> Interpreter<'_, 'a> {
    pub fn evaluate(&mut self, code: NodeRef<'a>, frame: usize) -> Value {
        let value = self.deeper(code, |this| this.value_of(code, frame)).unwrap_or_default();
        match code.kind() {
            Kind::Name | Kind::Member | Kind::Call | Kind::String => value.spelled(code.ptr()),
            _ => value,
        }
    }

    /// Does one step of work. `None` past a limit.
    pub fn deeper<T>(&mut self, at: NodeRef<'a>, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let result = self.descend(at).then(|| work(self))?;
        self.ascend();
        Some(result)
    }

    /// Begins a step, unless that is past a limit.
    pub fn descend(&mut self, at: NodeRef<'a>) -> bool {
        if self.fuel == 0 || self.depth == MAX_DEPTH {
            self.cut_short_at.get_or_insert(at.ptr());
            return false;
        }
        self.fuel -= 1;
        if self.fuel.is_multiple_of(1024) {
            leave_if_cancelled();
        }
        self.depth += 1;
        true
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    fn value_of(&mut self, code: NodeRef<'a>, frame: usize) -> Value {
        match code.kind() {
            Kind::String | Kind::Number => Value::text(code.node.text()),
            Kind::Bool => Shape::Flag(code.text() == "true").into(),
            Kind::Null | Kind::Missing => Shape::Nothing.into(),
            Kind::Other if code.text() == "regex" => Value::text(COMPUTED),
            Kind::Name => self.name(code, frame),
            Kind::Load => self.imported(code),
            Kind::Member => self.selected(code, frame).1,
            Kind::Index => self.indexed(ast::Index::of(code), frame),
            Kind::Call => self.call(code, frame),
            Kind::Function => Self::closure(code, frame),
            Kind::Class => Shape::Class(code.ptr()).into(),
            Kind::Export => self.once(code.ptr(), |this| this.evaluate(ast::Export::of(code).value(), frame)),
            Kind::Await | Kind::Propagate => self.evaluate(ast::Unary::of(code).operand(), frame),
            Kind::Tail => self.evaluate(ast::Tail::of(code).value(), frame),
            Kind::Template => {
                let pieces: Vec<Value> = ast::Template::of(code).pieces().map(|it| self.evaluate(it, frame)).collect();
                concatenated(&pieces)
            }
            Kind::Binary => {
                let sides = [ast::Binary::of(code).left(), ast::Binary::of(code).right()];
                let [left, right] = sides.map(|side| self.evaluate(side, frame));
                let is_check = |side: &Value| !matches!(side.shape, Shape::Text(_) | Shape::Unknown);
                match code.text() {
                    "+" => self.sum(&left, &right),
                    // Checks that are combined: both of them, or one.
                    "&" if is_check(&left) && is_check(&right) => self.list(vec![left, right]),
                    "|" if is_check(&left) && is_check(&right) => Value::either([left, right]),
                    _ => Value::default(),
                }
            }
            Kind::Or => {
                let left = self.evaluate(ast::Binary::of(code).left(), frame);
                let is_missing = left.is_opaque() || matches!(left.shape, Shape::Nothing);
                if is_missing { self.evaluate(ast::Binary::of(code).right(), frame) } else { left }
            }
            Kind::And => {
                let right = ast::Binary::of(code).right();
                Value::either([self.in_branch(right, |this| this.evaluate(right, frame)), Shape::Flag(false).into()])
            }
            Kind::List => {
                let items = self.arguments(ast::List::of(code).elements(), frame).positional;
                self.list(items)
            }
            Kind::Record => self.record(ast::Record::of(code), frame),
            // It is read where it is first needed.
            Kind::Let if code.has_modifier(Modifiers::ALIAS) => Value::default(),
            Kind::Let | Kind::Assign => self.assignment(code, frame),
            Kind::If | Kind::Switch | Kind::Block | Kind::Loop => self.execute(code, frame).value,
            _ => {
                code.children().for_each(|part| _ = self.execute(code.at(part), frame));
                Value::default()
            }
        }
    }

    pub(super) fn sum(&mut self, left: &Value, right: &Value) -> Value {
        match (&left.shape, &right.shape) {
            (Shape::Text(_), _) | (_, Shape::Text(_)) => concatenated(&[left.clone(), right.clone()]),
            _ if left.is_opaque() && right.is_opaque() => Value::default(),
            _ => {
                let items = [left, right].into_iter().flat_map(|side| self.items(side)).collect();
                self.list(items)
            }
        }
    }

    pub(super) fn arguments(&mut self, written: impl Iterator<Item = NodeRef<'a>>, frame: usize) -> Arguments {
        let mut arguments = Arguments::default();
        for argument in written {
            if let Some(pair) = ast::Pair::cast(argument) {
                let key = SmolStr::from(self.evaluate(pair.key(), frame).as_text());
                let key =
                    if key == COMPUTED && pair.key().is(Kind::Name) { pair.key().node.text().into() } else { key };
                arguments.named.push((key, self.evaluate(pair.value(), frame)));
            } else if let Some(spread) = ast::Spread::cast(argument) {
                let spread = self.evaluate(spread.value(), frame);
                match spread.shape {
                    Shape::Object(object) => arguments.named.extend(self.objects[object].fields.clone()),
                    _ => arguments.positional.extend(self.items(&spread)),
                }
            } else {
                arguments.positional.push(self.evaluate(argument, frame));
            }
        }
        arguments
    }

    fn record(&mut self, record: ast::Record<NodeRef<'a>>, frame: usize) -> Value {
        let made = record.type_path().map(|path| self.evaluate(path, frame)).unwrap_or_default();
        let arguments = self.arguments(record.entries(), frame);
        if let Some(names) = self.implied_fields(record).filter(|_| !arguments.positional.is_empty()) {
            return self.object(Object { class: None, fields: names.into_iter().zip(arguments.positional).collect() });
        }
        match made.shape {
            Shape::Class(class) => {
                let names = fields(self.view.code(class)).map(|field| SmolStr::from(field.text()));
                let fields = names.zip(arguments.positional).chain(arguments.named).collect();
                self.object(Object { class: Some(class), fields })
            }
            Shape::Outside(outside) if self.function_row(&outside, &arguments).is_some() => {
                self.invoke(&Shape::Outside(outside).into(), arguments, *record)
            }
            _ if arguments.named.is_empty() && !arguments.positional.is_empty() => self.list(arguments.positional),
            _ => self.object(Object { class: None, fields: arguments.named }),
        }
    }

    /// The fields of a record that leaves its type to the list or the map around it.
    fn implied_fields(&self, record: ast::Record<NodeRef<'a>>) -> Option<Vec<SmolStr>> {
        let holder = record.ancestors().find(|it| !it.is(Kind::Pair)).filter(|_| record.type_path().is_none())?;
        let item = match holder.cast_type()? {
            TypeRef::Array(item) => &**item,
            TypeRef::Map(key_and_value) => &key_and_value[1],
            _ => return None,
        };
        if let TypeRef::Fields(listed) = item {
            return Some(listed.iter().map(|(name, _)| name.clone()).collect());
        }
        let classes = self.view.classes_named(item.name()?);
        let is_near = |class: &&NodeRef<'a>| folder_of(class.path) == folder_of(record.path);
        let class = classes.iter().find(is_near).or(classes.first())?;
        Some(fields(*class).map(|field| field.text().into()).collect())
    }

    /// The object of a `Member`, and its value.
    pub(super) fn selected(&mut self, code: NodeRef<'a>, frame: usize) -> (Value, Value) {
        if code.has(Flags::PATH) && !code.language().data().paths_as_members {
            let declared = self.view.declaration(code).map(|declaration| self.variable(declaration, frame));
            return (Value::default(), declared.unwrap_or_else(|| self.resolved(code)));
        }
        let object = self.evaluate(ast::Member::of(code).object(), frame);
        let member = self.member(&object, code.node.text(), code);
        (object, member)
    }

    fn indexed(&mut self, code: ast::Index<NodeRef<'a>>, frame: usize) -> Value {
        let [object, index] = [code.object(), code.index()].map(|part| self.evaluate(part, frame));
        match (&object.shape, &index.shape) {
            (Shape::List(list), Shape::Text(position)) if code.index().is(Kind::Number) => {
                position.parse().ok().and_then(|at: usize| self.lists[*list].get(at).cloned()).unwrap_or_default()
            }
            (Shape::List(_), _) if code.index().is(Kind::Other) => object,
            (Shape::List(list), _) => Shape::Each(*list).into(),
            // An annotation with more to say than its type.
            (Shape::Outside(_), Shape::List(_)) => index,
            (Shape::Class(_) | Shape::Function(_), _) => object,
            (Shape::Object(_) | Shape::Router(_) | Shape::Module(..), _) => {
                self.member(&object, index.as_text(), *code)
            }
            _ => Value::default(),
        }
    }
}

fn concatenated(pieces: &[Value]) -> Value {
    let text: String = pieces.iter().map(Value::as_text).collect();
    if text.len() > MAX_TEXT { Value::default() } else { Value::text(text) }
}
