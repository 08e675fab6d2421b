//! Names, members and calls.

use tree_sitter::Node as Syntax;

use super::{Lowerer, patterns};
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Expressions;
use crate::lowering::{child_of_kind, span};
use crate::pattern::Hole;
use crate::recovery::parts;
use crate::respelling::is_in_word;
use crate::{Flags, Kind, Language, Span};

impl Lowerer<'_> {
    /// A variable keeps its `$`, since a function may have the same name.
    pub(super) fn variable(&self, syntax: Syntax<'_>) -> Draft {
        match (self.text(syntax), patterns::restored(self.text(syntax))) {
            ("$this", _) => self.name(syntax).with_text("this"),
            (_, Some(name)) => self.name(syntax).with_text(name),
            _ => self.name(syntax),
        }
    }

    /// `A\B\C` is a path, with or without a backslash before it.
    pub(super) fn qualified_name(&self, syntax: Syntax<'_>) -> Draft {
        let mut names = parts(syntax).into_iter().flat_map(|part| match part.kind() {
            "namespace_name" => parts(part),
            _ => [part].into_iter().collect(),
        });
        let Some(first) = names.next() else { return self.name(syntax) };
        let up_to = |name: Syntax<'_>| Span { end: span(name).end, ..span(syntax) };
        names.fold(Draft::leaf(Kind::Name, up_to(first), self.text(first)), |path, name| {
            Draft::new(Kind::Member, up_to(name), [path]).with_text(self.text(name)).with_flags(Flags::PATH)
        })
    }

    /// Where a class is made or is a type, `self` and `static` stand for its name.
    pub(super) fn class_name(&self, syntax: Syntax<'_>) -> Draft {
        match self.text(syntax) {
            "self" | "static" if !self.scope.class.is_empty() => self.name(syntax).with_text(self.scope.class),
            _ => self.expression(syntax),
        }
    }

    /// `a->b`, `a?->b`, `A::b` or `A::$b`, without the arguments that may follow. A computed name makes an `Index`.
    pub(super) fn selection(&self, syntax: Syntax<'_>) -> Draft {
        let written = parts(syntax);
        let [object, name, ..] = written[..] else { return self.other(syntax) };
        let is_static_property = syntax.kind() == "scoped_property_access_expression" && name.kind() == "variable_name";
        let is_braced = self.source[..name.start_byte()].ends_with('{') || self.text(name).starts_with('{');
        let end = if is_braced && self.source[name.end_byte()..].starts_with('}') { 1 } else { 0 };
        let (at, object) = (Span::from(syntax.start_byte()..name.end_byte() + end), self.expression(object));
        if is_static_property || (name.kind() == "name" && !is_braced) {
            return Draft::new(Kind::Member, at, [object]).with_text(self.text(name).trim_start_matches('$'));
        }
        Draft::new(Kind::Index, at, [object, self.expression(name)])
    }

    pub(super) fn invocation(&self, syntax: Syntax<'_>) -> Draft {
        let callee = match syntax.child_in("function") {
            Some(function) => in_its_own_case(self.expression(function)),
            None => self.method(syntax),
        };
        let list = syntax.child_in("arguments");
        // `f(...)` in code is the function itself.
        match list.and_then(|list| child_of_kind(list, "variadic_placeholder")) {
            Some(_) => callee,
            None => {
                let call = self.call_with(span(syntax), callee, list);
                with_named_variables(with_named_callback(with_asserted_condition(call)))
            }
        }
    }

    /// The callee of `$a->b()`. In `$a->$b()` it is no entry of a table, though it is an `Index`.
    fn method(&self, call: Syntax<'_>) -> Draft {
        let selection = self.selection(call);
        let is_computed = selection.kind == Kind::Index;
        selection.flagged_if(is_computed, Flags::PATH)
    }

    pub(super) fn call_with(&self, at: Span, callee: Draft, list: Option<Syntax<'_>>) -> Draft {
        let arguments = list.map(parts).unwrap_or_default().into_iter().map(|argument| self.argument(argument));
        Draft::new(Kind::Call, at, std::iter::once(callee).chain(arguments))
    }

    fn argument(&self, syntax: Syntax<'_>) -> Draft {
        let value = self.optional(parts(syntax).pop());
        let Some(name) = syntax.child_in("name") else { return value };
        // The key is the parameter's name.
        let sigil = if Hole::named(self.text(name)).is_some() { "" } else { "$" };
        let key = Draft::leaf(Kind::String, span(name), format!("{sigil}{}", self.text(name)));
        Draft::new(Kind::Pair, span(syntax), [key, value])
    }

    /// A construct such as `echo`, as a call of its keyword.
    pub(super) fn keyword_call(&self, syntax: Syntax<'_>, arguments: impl IntoIterator<Item = Draft>) -> Draft {
        let keyword = syntax.child(0).unwrap_or(syntax);
        let callee = Draft::leaf(Kind::Name, span(keyword), self.text(keyword).to_ascii_lowercase());
        Draft::new(Kind::Call, span(syntax), std::iter::once(callee).chain(arguments))
    }

    pub(super) fn creation(&self, syntax: Syntax<'_>) -> Draft {
        let Some(class) = parts(syntax).first().copied() else { return self.other(syntax) };
        let (callee, list) = match class.kind() {
            "anonymous_class" => (self.class(class), child_of_kind(class, "arguments")),
            _ => (self.class_name(class), child_of_kind(syntax, "arguments")),
        };
        self.call_with(span(syntax), callee, list).with_flags(Flags::CONSTRUCTS)
    }
}

/// `UNSERIALIZE` is `unserialize`.
fn in_its_own_case(callee: Draft) -> Draft {
    match Language::Php.data().words.in_own_case(&callee.text).filter(|_| callee.kind == Kind::Name) {
        Some(name) => callee.with_text(name),
        None => callee,
    }
}

/// `compact('a')` reads `$a`.
fn with_named_variables(mut call: Draft) -> Draft {
    if let [callee, names @ ..] = &mut call.children[..]
        && (callee.kind, callee.text.as_str()) == (Kind::Name, "compact")
    {
        for name in names.iter_mut().filter(|it| it.kind == Kind::String && it.text.chars().all(is_in_word)) {
            let variable = Draft::leaf(Kind::Name, name.span, format!("${}", name.text));
            *name = Draft::new(Kind::Pair, name.span, [name.clone(), variable]);
        }
    }
    call
}

/// `abort_if(a)` asserts `!a`.
fn with_asserted_condition(mut call: Draft) -> Draft {
    if let [callee, condition, ..] = &mut call.children[..]
        && Language::Php.data().words.inverted_assertions.iter().any(|name| *name == callee.text)
        && Hole::named(&condition.text).is_none()
    {
        *condition = std::mem::replace(condition, Draft::missing()).inside(Kind::Not);
    }
    call
}

/// In `array_map('trim', $lines)` the string is the function of that name, and `[$a, 'b']` there is a method.
fn with_named_callback(mut call: Draft) -> Draft {
    let position = match call.children.first().filter(|it| it.kind == Kind::Name).map(|it| it.text.as_str()) {
        Some("array_map" | "call_user_func" | "call_user_func_array" | "register_shutdown_function") => 1,
        Some("array_filter" | "array_walk" | "array_reduce" | "usort" | "uasort" | "uksort") => 2,
        _ => return call,
    };
    let is_a_name = |it: &Draft| it.kind == Kind::String && !it.text.is_empty() && it.text.chars().all(is_in_word);
    let Some(callback) = call.children.get_mut(position) else { return call };
    match &callback.children[..] {
        [] if is_a_name(callback) => callback.kind = Kind::Name,
        [object, name] if callback.kind == Kind::List && is_a_name(name) => {
            *callback = Draft::new(Kind::Member, callback.span, [object.clone()]).with_text(name.text.clone());
        }
        _ => {}
    }
    call
}

/// The method that `[$this, 'name']` or `[Orders::class, 'name']` stands for.
pub(super) fn callable(list: Draft) -> Draft {
    let [object, name] = &list.children[..] else { return list };
    let is_method = name.kind == Kind::String
        && name.text.starts_with(|first: char| first.is_lowercase() || first == '_')
        && name.text.chars().all(|each| each.is_alphanumeric() || each == '_');
    let object = match (object.kind, object.text.as_str()) {
        (Kind::Name, "this") if is_method => object,
        (Kind::Member, "class") if is_method => &object.children[0],
        _ => return list,
    };
    Draft::new(Kind::Member, list.span, [object.clone()]).with_text(name.text.clone())
}
