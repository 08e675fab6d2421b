//! The facts in decorators, annotations, attributes and tags, in one flat form.

use serde::Deserialize;
use smol_str::{SmolStr, format_smolstr};
use uphold_db::NodeRef;
use uphold_semantic::{View, constants};
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, last_name};

use crate::model::{Literal, Place};

/// No real decorator nests more deeply.
const MAX_DEPTH: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Mark {
    /// Such as `serde.rename`.
    pub path: SmolStr,
    /// A constant as in JSON, or else code without its layout.
    pub value: Option<SmolStr>,
    pub place: Place,
}

impl Mark {
    /// Its value without quotes.
    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or_default().trim_matches('"')
    }

    pub fn literal(&self) -> Option<Literal> {
        Some(Literal { text: self.value.clone()?, place: self.place })
    }

    fn fits(&self, pattern: &str) -> bool {
        let (path, value) = pattern.split_once('=').map_or((pattern, None), |(path, value)| (path, Some(value)));
        let has_path = self.path.strip_suffix(path).is_some_and(|outer| outer.is_empty() || outer.ends_with('.'));
        has_path
            && value.map_or(self.value.as_deref() != Some("false"), |it| self.text().rsplit('.').next() == Some(it))
    }
}

/// Patterns for marks, the most telling first.
#[derive(Default, Deserialize)]
pub struct Wanted(Vec<String>);

impl Wanted {
    pub fn all<'m>(&self, marks: &'m [Mark]) -> impl Iterator<Item = &'m Mark> {
        self.0.iter().flat_map(move |pattern| marks.iter().filter(move |mark| mark.fits(pattern)))
    }

    pub fn first<'m>(&self, marks: &'m [Mark]) -> Option<&'m Mark> {
        self.all(marks).next()
    }

    /// The first that has a value which is not empty.
    pub fn valued<'m>(&self, marks: &'m [Mark]) -> Option<&'m Mark> {
        self.all(marks).find(|mark| !matches!(mark.text(), "" | "null"))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_in(&self, marks: &[Mark]) -> bool {
        self.first(marks).is_some()
    }
}

/// Those in the decorators of a class, a function, a field or a parameter.
pub fn of<'a>(view: &View<'a>, declaration: NodeRef<'a>) -> Vec<Mark> {
    let mut marks = Vec::new();
    for decorator in ast::Decorated::cast(declaration).into_iter().flat_map(ast::Decorated::decorators) {
        add(view, "", ast::Decorator::of(decorator).expression(), &mut marks);
    }
    marks
}

/// Adds the marks in an expression, each with a path that starts with `outer`.
pub fn add<'a>(view: &View<'a>, outer: &str, code: NodeRef<'a>, marks: &mut Vec<Mark>) {
    if outer.matches('.').count() > MAX_DEPTH {
        return;
    }
    let path = |name: &str| if outer.is_empty() { name.into() } else { format_smolstr!("{outer}.{name}") };
    let place = Place::of(code);
    match code.kind() {
        Kind::Name | Kind::Member => marks.push(Mark { path: path(code.text()), value: None, place }),
        Kind::Decorator => add(view, outer, ast::Decorator::of(code).expression(), marks),
        Kind::Pair => add_value(view, path(ast::Pair::of(code).key().text()), ast::Pair::of(code).value(), marks),
        Kind::Record => ast::Record::of(code).entries().for_each(|entry| add(view, outer, entry, marks)),
        Kind::List => ast::List::of(code).elements().for_each(|element| add(view, outer, element, marks)),
        Kind::Call => {
            let call = ast::Call::of(code);
            let path = path(last_name(call.callee().node).unwrap_or_default());
            let is_off = call.argument(0).is_some_and(|only| only.is(Kind::Bool) && only.text() == "false");
            marks.push(Mark { path: path.clone(), value: is_off.then(|| "false".into()), place });
            for (position, argument) in call.arguments().enumerate() {
                add(view, &path, argument, marks);
                if !argument.is(Kind::Pair) {
                    add_constants(view, &format_smolstr!("{path}.{position}"), argument, marks);
                }
            }
        }
        _ => {}
    }
}

pub fn add_value<'a>(view: &View<'a>, path: SmolStr, value: NodeRef<'a>, marks: &mut Vec<Mark>) {
    add_constants(view, &path, value, marks);
    if matches!(value.kind(), Kind::Call | Kind::Record | Kind::List) {
        add(view, &path, value, marks);
    }
}

/// A list is a mark as a whole, and then one for each item.
fn add_constants<'a>(view: &View<'a>, path: &SmolStr, value: NodeRef<'a>, marks: &mut Vec<Mark>) {
    let items = ast::List::cast(value).into_iter().flat_map(ast::List::elements);
    let mark =
        |each: NodeRef<'a>| Mark { path: path.clone(), value: Some(constant(view, each)), place: Place::of(each) };
    marks.extend([value].into_iter().chain(items).map(mark));
}

/// A value as in JSON if it is a constant, or else its code without layout.
pub fn constant<'a>(view: &View<'a>, written: NodeRef<'a>) -> SmolStr {
    let code = constants::resolved(view, written);
    let is_plain = |each: NodeRef<'a>| matches!(each.kind(), Kind::String | Kind::Number | Kind::Bool | Kind::Null);
    match code.kind() {
        Kind::String => format_smolstr!("{:?}", code.text()),
        Kind::Number => code.text().parse::<f64>().map_or(code.text().into(), |number| format_smolstr!("{number}")),
        Kind::Bool => code.text().into(),
        Kind::Null => "null".into(),
        Kind::List if ast::List::of(code).elements().all(is_plain) => {
            let items = Vec::from_iter(ast::List::of(code).elements().map(|item| constant(view, item)));
            format_smolstr!("[{}]", items.join(","))
        }
        _ => written.source().split_whitespace().collect(),
    }
}

/// Those in a tag such as `json:"id,omitempty" binding:"required"`.
pub fn of_tag(tag: &str, place: Place) -> Vec<Mark> {
    let (mut marks, pieces) = (Vec::new(), Vec::from_iter(tag.split('"')));
    for [key, options] in pieces.as_chunks().0 {
        let key = key.trim().trim_end_matches(':');
        for (position, option) in options.split(',').enumerate() {
            let (name, value) = match option.split_once([':', '=']) {
                _ if position == 0 => ("0", Some(option)),
                Some((name, value)) => (name, Some(value)),
                None => (option, None),
            };
            let value = value.map(|value| format_smolstr!("{value:?}"));
            marks.push(Mark { path: format_smolstr!("{key}.{name}"), value, place });
        }
    }
    marks
}
