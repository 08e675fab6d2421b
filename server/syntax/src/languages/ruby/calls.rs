//! Calls, which need neither parentheses nor a receiver.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Expressions;
use crate::lowering::{child_of_kind, span};
use crate::pattern::Hole;
use crate::shapes::{call_of, operation};
use crate::{Flags, Kind, Span};

impl Lowerer<'_> {
    pub(super) fn identifier(&self, syntax: Syntax<'_>) -> Draft {
        let name = self.text(syntax);
        if name == "&" {
            return self.own_block(span(syntax)).with_flags(Flags::TRAILING);
        }
        if self.is_local(name) || self.is_unwritten_parameter(name) {
            return self.name(syntax);
        }
        self.call_of_name(span(syntax), self.name(syntax), Vec::new())
    }

    pub(super) fn invocation(&self, syntax: Syntax<'_>) -> Draft {
        let (at, method) = (span(syntax), syntax.child_in("method"));
        if method.is_some_and(|method| method.kind() == "super") {
            return self.call_of_super(method.unwrap_or(syntax), Some(syntax));
        }
        let name = method.map_or("call", |method| self.text(method));
        let Some(receiver) = syntax.child_in("receiver").filter(|receiver| !self.is_left_out(*receiver, name)) else {
            return self.call_of_name(at, method.map(|method| self.name(method)).into(), self.arguments(syntax, name));
        };
        let object = self.expression(receiver);
        let mut arguments = self.arguments(syntax, name);
        let callee_span = Span { end: span(method.unwrap_or(receiver)).end, ..at };
        let is_class = matches!(object.kind, Kind::Name | Kind::Member) && object.text.starts_with(char::is_uppercase);
        match name {
            "new" if is_class => construction(at, object, arguments),
            "new" if object.text == "self" => {
                self.call_of_name(at, Draft::leaf(Kind::Name, callee_span, name), arguments)
            }
            "try" | "try!" if arguments.first().is_some_and(|first| first.kind == Kind::String) => {
                let method = arguments.remove(0);
                call_of(
                    at,
                    Draft::new(Kind::Member, callee_span.cover(method.span), [object]).with_text(method.text),
                    arguments,
                )
            }
            "method" if matches!(&arguments[..], [name] if name.kind == Kind::String) && is_class => {
                Draft::new(Kind::Member, at, [object]).with_text(arguments.remove(0).text)
            }
            "positive?" | "negative?" if arguments.is_empty() => {
                let zero = Draft::leaf(Kind::Number, span(method.unwrap_or(syntax)), "0");
                operation(if name == "positive?" { ">" } else { "<" }, at, [object, zero])
            }
            "nil?" if arguments.is_empty() => {
                operation("==", at, [object, Draft::new(Kind::Null, span(method.unwrap_or(syntax)), [])])
            }
            _ => call_of(at, Draft::new(Kind::Member, callee_span, [object]).with_text(name), arguments),
        }
    }

    /// `Kernel.exit` is `exit`, and `RSpec.describe` is `describe`.
    fn is_left_out(&self, receiver: Syntax<'_>, method: &str) -> bool {
        match self.text(receiver) {
            "Kernel" | "::Kernel" => Hole::named(method).is_none(),
            "RSpec" => super::specs::is_group(method),
            _ => false,
        }
    }

    /// The arguments of a call, and last its block.
    fn arguments(&self, call: Syntax<'_>, name: &str) -> Vec<Draft> {
        let mut arguments = call.child_in("arguments").map(|list| self.expressions(list)).unwrap_or_default();
        let block = call.child_in("block").map(|block| self.attached_block(block, name, arguments.first()));
        arguments.extend(block);
        arguments
    }

    /// A call with no receiver, which may be one of those that the language gives a meaning.
    fn call_of_name(&self, at: Span, callee: Draft, mut arguments: Vec<Draft>) -> Draft {
        match (callee.text.as_str(), &arguments[..]) {
            ("raise" | "fail", _) => Draft::new(Kind::Throw, at, [exception(arguments)]),
            ("require" | "load" | "require_dependency", [path]) | ("autoload", [_, path])
                if path.kind == Kind::String =>
            {
                Draft::leaf(Kind::Load, at, path.text.clone())
            }
            ("require_relative", [path]) if path.kind == Kind::String => {
                let here = if path.text.starts_with('.') { "" } else { "./" };
                Draft::leaf(Kind::Load, at, format!("{here}{}", path.text))
            }
            ("new", _) if self.scope.is_static && !self.scope.class.is_empty() => {
                construction(at, callee.with_text(self.scope.class), arguments)
            }
            ("block_given?", []) => self.own_block(at),
            ("lambda" | "proc", [block]) if block.kind == Kind::Function => {
                Draft { span: at, flags: Flags::empty(), ..arguments.swap_remove(0) }
            }
            ("method", [name]) if name.kind == Kind::String => {
                Draft::leaf(Kind::Name, at, "self").inside(Kind::Member).with_text(name.text.clone())
            }
            (name, []) => self.spec_word(name, at).unwrap_or_else(|| call_of(at, callee, arguments)),
            _ => call_of(at, callee, arguments),
        }
    }

    /// Without arguments or parentheses, it passes on those of the method.
    pub(super) fn call_of_super(&self, keyword: Syntax<'_>, whole: Option<Syntax<'_>>) -> Draft {
        let method = self.scope.method.as_deref();
        let callee = self.name(keyword).inside(Kind::Member).with_text(method.map_or("", |method| method.name));
        let mut arguments = Vec::new();
        if whole.is_none_or(|whole| whole.child_in("arguments").is_none()) {
            arguments.extend(method.into_iter().flat_map(|method| method.forwarded.borrow().clone()));
            arguments.iter_mut().for_each(|argument| move_to(argument, span(keyword)));
        }
        arguments.extend(whole.into_iter().flat_map(|whole| self.arguments(whole, "")));
        call_of(span(whole.unwrap_or(keyword)), callee, arguments)
    }

    /// `yield`.
    pub(super) fn call_of_block(&self, syntax: Syntax<'_>) -> Draft {
        let arguments = child_of_kind(syntax, "argument_list").map(|list| self.expressions(list));
        call_of(span(syntax), self.own_block(span(syntax.child(0).unwrap_or(syntax))), arguments.unwrap_or_default())
    }
}

fn construction(at: Span, class: Draft, arguments: Vec<Draft>) -> Draft {
    call_of(at, class, arguments).with_flags(Flags::CONSTRUCTS)
}

/// What `raise` makes of its arguments: `raise Error, "text"` is `raise Error.new("text")`.
fn exception(mut arguments: Vec<Draft>) -> Draft {
    let at = arguments.iter().map(|argument| argument.span).reduce(Span::cover).unwrap_or_default();
    match &arguments[..] {
        [] => Draft::missing(),
        [only] if !matches!(only.kind, Kind::Name | Kind::Member) || Hole::named(&only.text).is_some() => {
            arguments.swap_remove(0)
        }
        [only] if !only.text.starts_with(char::is_uppercase) => arguments.swap_remove(0),
        _ => construction(at, arguments.remove(0), arguments),
    }
}

pub(super) fn move_to(draft: &mut Draft, at: Span) {
    draft.span = at;
    draft.children.iter_mut().for_each(|child| move_to(child, at));
}
