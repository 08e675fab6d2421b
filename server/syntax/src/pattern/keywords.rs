//! The keywords of a pattern that the neutral form has no node for.

use super::Hole;
use super::spelling::is_word;
use crate::{Flags, Kind, Modifiers, Node, ast};

const LOOPS: [&str; 5] = ["for", "foreach", "while", "do", "loop"];
const BLOCKS: [&str; 2] = ["lock", "using"];
const MODIFIERS: [&str; 11] =
    ["async", "static", "public", "private", "protected", "final", "abstract", "export", "pub", "unsafe", "readonly"];
/// How far into a declaration its modifiers may lie.
const MAX_HEADING: usize = 200;

/// Whether code has the keywords that a part of a pattern has. It may have more.
pub fn has_keywords_of(pattern: Node<'_>, code: Node<'_>) -> bool {
    match pattern.kind() {
        Kind::Loop => keywords(pattern).eq(keywords(code)),
        Kind::With if BLOCKS.contains(&first_word(pattern)) => {
            code.source().trim_start_matches("await").trim_start().starts_with(first_word(pattern))
        }
        Kind::Call if is_allocation(pattern) => is_allocation(code),
        // `new Function(...)` is a call of that name. `new $X(...)` is not every call.
        Kind::Call if pattern.has(Flags::CONSTRUCTS) && Hole::of(ast::Call::of(pattern).callee()).is_some() => {
            code.has(Flags::CONSTRUCTS)
        }
        Kind::Class if [Flags::EXTENSION, Flags::INTERFACE].iter().any(|&it| pattern.has(it) != code.has(it)) => false,
        Kind::Function | Kind::Class | Kind::Let => {
            keywords(pattern).all(|wanted| keywords(code).any(|own| own == wanted) || is_implied(wanted, code))
        }
        _ => true,
    }
}

/// Whether a call makes its object with a keyword, where objects are made without one too.
fn is_allocation(call: Node<'_>) -> bool {
    let keyword = call.file().language().data().words.allocation_keyword.as_deref();
    call.has(Flags::CONSTRUCTS) && keyword == Some(first_word(call))
}

fn first_word(node: Node<'_>) -> &str {
    node.source().split(|each| !is_word(each)).next().unwrap_or_default()
}

/// A loop's keyword, or a declaration's modifiers.
pub(super) fn keywords(node: Node<'_>) -> impl Iterator<Item = &str> {
    let (known, most): (&[&str], usize) = match node.kind() {
        Kind::Loop if !node.has(Flags::COMPREHENSION) => (&LOOPS, 1),

        Kind::Function | Kind::Class | Kind::Let => (&MODIFIERS, usize::MAX),
        _ => (&[], 0),
    };
    let decorators = ast::Decorated::cast(node).into_iter().flat_map(ast::Decorated::decorators);
    let start = decorators.map(|it| it.span().end.saturating_sub(node.span().start) as usize).max().unwrap_or(0);
    let source = node.source().get(start..).unwrap_or_default();
    let heading = source[..source.floor_char_boundary(MAX_HEADING)].split(['(', '{', '=']).next().unwrap_or_default();
    heading.split(|each| !is_word(each)).filter(move |word| known.contains(word)).take(most)
}

/// A declaration may have a modifier from its place, or from a statement that declares several things.
fn is_implied(modifier: &str, code: Node<'_>) -> bool {
    match modifier {
        "async" => code.has(Flags::ASYNC),
        "static" => code.has(Flags::STATIC),
        "public" | "export" => code.has(Flags::PUBLIC),
        "private" => code.has_modifier(Modifiers::PRIVATE),
        "protected" => code.has_modifier(Modifiers::PROTECTED),
        "final" => code.has_modifier(Modifiers::FINAL) || code.has(Flags::CONSTANT),
        _ => false,
    }
}
