//! `#include` and `#define`, which the parser is not shown.

use super::Lowerer;
use super::declarations::REST;
use crate::draft::Draft;
use crate::languages::lexer::{Class, Dialect, Token, tokens};
use crate::languages::preprocessor::{lower_statements, split_directive};
use crate::literals::{unescape, unquoted, without_whitespace};
use crate::shapes::{call_of, closure, plain_parameter};
use crate::{Flags, Kind, Span};

/// The calls that `[reflection]` lists: for a body that is no code by itself, and for a name that is pasted together.
const EXPANDS: &str = "#expand";
pub(super) const PASTES: &str = "#paste";

impl Lowerer<'_> {
    pub(super) fn directive(&self, directive: Token<'_>) -> Option<Draft> {
        let (at, (keyword, rest)) = (Span::from(directive.range()), split_directive(directive.text));
        match keyword {
            "include" | "import" => {
                let path = rest.trim_start_matches("_next").trim().trim_matches('"');
                Some(Draft::new(Kind::Import, at, [Draft::missing(), Draft::missing()]).with_text(path))
            }
            "define" => Some(self.definition(at, rest)?.with_flags(Flags::MACRO)),
            _ => None,
        }
    }

    /// A macro that runs code is a function, and any other a constant. `written` is the end of the directive.
    fn definition(&self, at: Span, written: &str) -> Option<Draft> {
        let offset = at.end as usize - written.len();
        // A leading `#` is an operator here, and no directive.
        let plain = written.replace('#', "@");
        let code = tokens(Dialect::C, &plain);
        let place = |token: &Token<'_>| Span::from(offset + token.start..offset + token.end());
        let (name, mut body) = code.split_first().filter(|(name, _)| name.is_word())?;
        let mut parameters = None;
        if body.first().is_some_and(|open| open.text == "(" && open.start == name.end()) {
            let list;
            (list, body) = body.split_at(body.iter().position(|token| token.text == ")")? + 1);
            parameters = Some(macro_parameters(list, place));
        }
        let start = body.first().map_or(written.len(), |first| first.start);
        let (text, whole) = (&written[start..], Span { start: (offset + start) as u32, ..at });
        let has_call =
            body.windows(2).any(|pair| pair[0].is_word() && pair[1].text == "(" && !pair[0].text.starts_with("__"));
        if parameters.is_none() && !has_call {
            let value = match body {
                [] => Draft::missing(),
                [only] if only.class == Class::Number => Draft::leaf(Kind::Number, whole, text.to_ascii_lowercase()),
                [only] if only.class == Class::Quoted => Draft::leaf(Kind::String, whole, unescape(unquoted(text))),
                [only] if only.is_word() => Draft::leaf(Kind::Name, whole, text),
                _ => Draft::leaf(Kind::Other, whole, without_whitespace(text)),
            };
            let target = Draft::leaf(Kind::Name, place(name), name.text).with_flags(Flags::BINDS);
            return Some(Draft::plain_let(at, target, value).with_flags(Flags::CONSTANT));
        }
        let runs_when_named = parameters.is_none();
        let function = closure(at, parameters.unwrap_or_default(), self.macro_body(text, whole, body));
        Some(function.with_text(name.text).flagged_if(runs_when_named, Flags::GETTER))
    }

    fn macro_body(&self, text: &str, at: Span, code: &[Token<'_>]) -> Draft {
        let hidden = |name: &str, argument: Draft| call_of(at, Draft::leaf(Kind::Name, at, name), [argument]);
        let lowered = lower_statements(self.scope.language, &without_operators(text), at.start as usize);
        let mut body = match lowered {
            Some((mut body, true)) => match body.children.pop_if(|last| is_value(last) && !text.ends_with(';')) {
                Some(value) => Draft { children: [body.children, value.returned().children].concat(), ..body },
                None => body,
            },
            _ => hidden(EXPANDS, Draft::leaf(Kind::String, at, text)).inside(Kind::Block),
        };
        if code.windows(4).any(|it| it[0].text == "@" && it[1].text == "@" && it[2].is_word() && it[3].text == "(") {
            body.children.insert(0, hidden(PASTES, Draft::leaf(Kind::Other, at, PASTES)));
        }
        body
    }
}

fn macro_parameters(list: &[Token<'_>], place: impl Fn(&Token<'_>) -> Span) -> Vec<Draft> {
    let parameter = |written: &[Token<'_>]| {
        let first = written.first()?;
        let name = Draft::leaf(Kind::Name, place(first), if first.is_word() { first.text } else { REST });
        Some(plain_parameter(name.with_flags(Flags::BINDS)).flagged_if(written.len() > 1, Flags::REST))
    };
    list[1..list.len() - 1].split(|token| token.text == ",").filter_map(parameter).collect()
}

/// A macro's body as code of the same length: `a ## b` is one name, and `#a` is `a`.
fn without_operators(body: &str) -> String {
    let body = body.replace("\\\n", " \n");
    let mut code = String::with_capacity(body.len());
    for piece in body.split("##") {
        let is_name = |each: char| each.is_alphanumeric() || each == '_';
        let (left, right) = (code.trim_end().len(), piece.trim_start());
        let gap = code.len() - left + piece.len() - right.len() + "##".len();
        if code.is_empty() {
            code.push_str(piece);
            continue;
        }
        let filler = if code[..left].ends_with(is_name) && right.starts_with(is_name) { "_" } else { " " };
        code.truncate(left);
        code.extend([&filler.repeat(gap), right]);
    }
    code.replace('#', " ")
}

fn is_value(statement: &Draft) -> bool {
    use Kind::{
        Block, Break, Class, Continue, Defer, Function, Goto, If, Label, Let, Loop, Return, Switch, Throw, Try,
    };
    match statement.kind {
        If => statement.children[1].kind != Block,
        Block => statement.children.last().is_some_and(|last| last.kind == Kind::Tail),
        kind => !matches!(
            kind,
            Break | Class | Continue | Defer | Function | Goto | Label | Let | Loop | Return | Switch | Throw | Try
        ),
    }
}
