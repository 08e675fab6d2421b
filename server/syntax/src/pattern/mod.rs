//! Patterns: fragments of code with holes, lowered like any other code.

mod examples;
mod keywords;
mod spelling;
mod strings;
mod types;

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

pub use self::examples::shown;
pub use self::keywords::has_keywords_of;
pub(crate) use self::spelling::{is_ellipsis, is_variable_name};
pub use self::types::{is_type_of_literals, type_fits, types_of_literal};
use crate::{Flags, Kind, Language, Node, NodeId, SourceFile, Span, Text, ast};

// Holes are spelled as identifiers so that every grammar accepts them.
const VARIABLE: &str = "UpholdVariable_";
const ELLIPSIS: &str = "UpholdEllipsis_";
const STAR: &str = "UpholdStar_";
/// The function whose argument is the `P` of `<... P ...>`.
const DEEP: &str = "UpholdDeep_";
// What follows these is `encoded`. The last two come after a variable's name.
const REGEX: &str = "UpholdRegex_";
const OF_TYPE: &str = "UpholdOfType_";
const WRITTEN_TYPE: &str = "UpholdWrittenType_";
/// Short ways to write any loop, each with a spelling that some grammar accepts.
const SHORTHANDS: [(&str, &str); 5] = [
    ("for (...)", "for (; ...;)"),
    ("for (...)", "for (... in ...)"),
    ("for(...)", "for (; ...;)"),
    ("for ...:", "for ... in ...:"),
    ("for ... {", "for ... in ... {"),
];
/// With more `...` than this, all of them are spelled alike instead of trying each combination.
const MAX_MIXED_ELLIPSES: u32 = 4;

pub struct Pattern {
    source: String,
    file: SourceFile,
    /// The part of the file that is the pattern, and no context.
    own: Span,
    roots: Vec<NodeId>,
}

/// A part of a pattern that stands for other code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hole<'a> {
    /// `$NAME`, without the sign.
    Variable(&'a str),
    /// `$_`.
    Anything,
    /// `...`.
    Ellipsis,
}

/// What is wrong with a pattern in any language.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mistake {
    /// In the pattern's text.
    pub span: Range<usize>,
    pub message: String,
    pub remedy: String,
}

/// The first thing that keeps a text from being a pattern, whatever the language.
pub fn mistake_in(text: &str) -> Option<Mistake> {
    spelling::spell(text, true).mistakes.into_iter().next()
}

/// Where the typed holes of a pattern have their types.
pub fn types_in(text: &str) -> Vec<Range<usize>> {
    spelling::spell(text, true).types
}

impl Pattern {
    /// `None` when the text is not code in this language.
    pub fn parse(language: Language, text: &str) -> Option<Pattern> {
        if let Some(spelled) = spelling::lone_type(text.trim()) {
            return Pattern::of_pieces(language, text, &[spelled]);
        }
        let read = |code: &str| {
            let code = language.frontend().lay_out_pattern(code);
            let spelled = Some(spelling::spell(&code, true)).filter(|it| it.mistakes.is_empty())?;
            let pattern = Pattern::of_pieces(language, text, &spelled.pieces);
            match pattern.filter(|pattern| !pattern.has_typed_parameter()) {
                None if !spelled.types.is_empty() => {
                    Pattern::of_pieces(language, text, &spelling::spell(&code, false).pieces)
                }
                pattern => pattern,
            }
        };
        // As it is written, `for (...) { ... }` could pass for a method.
        let mut spellings = longhands(text.trim()).chain([text.trim().to_owned()]);
        spellings.find_map(|code| read(&code)).filter(|pattern| !pattern.has_lost_its_point())
    }

    fn of_pieces(language: Language, text: &str, pieces: &[String]) -> Option<Pattern> {
        let syntax = language.frontend().pattern_syntax();
        let (holes, spellings) = (pieces.len() as u32 - 1, syntax.ellipses.len());
        let mixed = holes <= MAX_MIXED_ELLIPSES;
        (0..if mixed { spellings.pow(holes) } else { spellings }).find_map(|choice| {
            let mut code = pieces[0].clone();
            for (hole, piece) in (0..).zip(&pieces[1..]) {
                let (before, after) =
                    syntax.ellipses[if mixed { choice / spellings.pow(hole) % spellings } else { choice }];
                code.extend([before, ELLIPSIS, after, piece]);
            }
            syntax.contexts.iter().find_map(|(before, after)| Pattern::in_context(language, text, before, &code, after))
        })
    }

    fn in_context(language: Language, source: &str, before: &str, code: &str, after: &str) -> Option<Pattern> {
        let text = Text::new(&format!("{before}{code}{after}"));
        let mut file =
            SourceFile::parse(language, Arc::new(text), None).ok().filter(|file| file.errors().is_empty())?;
        // A statement may end in a semicolon that the context supplies.
        let own = Span::from(before.len()..before.len() + code.len() + usize::from(after.starts_with(';')));
        let is_own = |node: Node<'_>| {
            own.contains(node.span())
                && node.span().start < node.span().end
                && !matches!(node.kind(), Kind::Module | Kind::Group | Kind::Missing)
                && !node.has(Flags::IMPLICIT)
        };
        let mut roots: Vec<_> = file.root().descendants_until(is_own).filter(|node| is_own(*node)).collect();
        // `import a.b` also binds `a`, which is no second statement.
        roots.dedup_by(|later, first| later.has(Flags::INERT) && later.span() == first.span());
        let roots: Vec<_> = roots.into_iter().map(Node::id).collect();
        // In `a) + (b` the brackets pair with the context's, which makes a file but not a pattern.
        let depth = file.tokens(own).iter().try_fold(0_u32, |depth, token| match token.text {
            "(" | "[" | "{" | "${" | "#{" | "#[" | "%w[" | "%i[" | "%w(" | "%i(" => Some(depth + 1),
            ")" | "]" | "}" => depth.checked_sub(1),
            _ => Some(depth),
        });
        file.shrink();
        (depth.is_some() && !roots.is_empty()).then_some(Pattern { source: source.trim().into(), file, own, roots })
    }

    /// Whether what was taken for a typed hole is a parameter with its type.
    fn has_typed_parameter(&self) -> bool {
        let mut typed = self.nodes().filter(|node| type_of_hole(*node).is_some());
        typed.any(|hole| hole.is(Kind::Type) || hole.parent().is_some_and(|parent| parent.is(Kind::Param)))
    }

    /// Whether the neutral form drops all that the pattern says of a hole or a block, as in `*$X` or `finally { ... }`.
    fn has_lost_its_point(&self) -> bool {
        let is_bare = |root: Node<'_>| {
            let before = self.file.text().as_str().get(self.own.start as usize..root.span().start as usize);
            let says_more = root.annotations().next().is_some() || !root.modifiers().is_empty();
            let is_anything = root.is(Kind::Block) || (root.is(Kind::Name) && Hole::of(root).is_some());
            is_anything && !says_more && before.is_some_and(|text| text.contains(|each| !"( ;".contains(each)))
        };
        self.roots.len() == 1 && self.roots().all(is_bare)
    }

    /// The pattern as it is written.
    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    /// The `a` of a pattern that starts with `a.b` or `a::b`.
    pub(crate) fn qualifier(&self) -> Option<&str> {
        let (name, rest) = self.source.split_at(self.source.find(|each: char| !each.is_alphanumeric() && each != '_')?);
        let is_path = rest.starts_with("::") || (rest.starts_with('.') && !rest.starts_with(".."));
        (is_path && name.starts_with(char::is_alphabetic)).then_some(name)
    }

    /// The pattern's code: one node, or a run of statements.
    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        self.roots.iter().map(|&id| self.file.node(id))
    }

    /// The names and members that the pattern spells out. Lowering adds others, as `default` to an import.
    pub fn names(&self) -> impl Iterator<Item = (Node<'_>, &str)> {
        let named = self.nodes().filter_map(|node| Some((node, ast::last_name(node)?)));
        named.filter(|(_, name)| Hole::named(name).is_none() && (self.source.contains(name) || !is_literal_name(name)))
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        self.roots().flat_map(Node::descendants)
    }
}

/// Patterns that differ only in layout hash alike.
impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.roots().for_each(|root| root.fingerprint().hash(state));
        for node in self.nodes() {
            (Vec::from_iter(node.annotations()), Vec::from_iter(keywords::keywords(node)), node.modifiers())
                .hash(state);
        }
    }
}

impl<'a> Hole<'a> {
    /// The hole that a node of a pattern is, if any.
    pub fn of(node: Node<'a>) -> Option<Hole<'a>> {
        let ellipsis = |inner: Node<'a>| Hole::of(inner).filter(|hole| *hole == Hole::Ellipsis);
        match node.kind() {
            Kind::Name | Kind::Type => Hole::named(node.text()),
            Kind::Spread | Kind::Tail => ellipsis(node.child(0)),
            Kind::Return if node.has(Flags::IMPLICIT) => ellipsis(node.child(0)),
            Kind::Pair => Hole::named(node.child(0).text()).filter(|hole| *hole == Hole::Ellipsis),
            Kind::Let if node.child(3).is(Kind::Missing) => ellipsis(node.child(1)),
            Kind::Param => ellipsis(node.child(1)).or_else(|| ellipsis(node.child(2))),
            _ => None,
        }
    }

    /// The hole that an identifier of a pattern spells, if any.
    pub fn named(identifier: &'a str) -> Option<Hole<'a>> {
        let untyped = |name: &'a str| name.split_once("Uphold").map_or(name, |(name, _)| name);
        match identifier.strip_prefix(VARIABLE).map(untyped) {
            Some("_") => Some(Hole::Anything),
            Some(name) => Some(Hole::Variable(name)),
            None => (identifier == ELLIPSIS).then_some(Hole::Ellipsis),
        }
    }
}

/// The ways to spell out a pattern's loops and switches, if it has any that are not.
fn longhands(text: &str) -> impl Iterator<Item = String> {
    let mut code = text.to_owned();
    let mut cases = text.match_indices("switch").filter_map(|(start, _)| Some(start + text[start..].find('{')? + 1));
    if let Some(start) = cases.find(|&start| text[start..].trim_start().starts_with("...")) {
        code.insert_str(start, " case ...: ");
    }
    let loops = SHORTHANDS.iter().filter(|(short, _)| text.contains(short));
    let loops = Vec::from_iter(loops.map(|(short, long)| code.replace(short, long)));
    loops.into_iter().chain((code != text).then_some(code))
}

/// The `P` of `<... P ...>`.
pub fn sought_within(pattern: Node<'_>) -> Option<Node<'_>> {
    ast::Call::cast(pattern).filter(|call| call.callee().text() == DEEP)?.argument(0)
}

/// The `a` of `a. ...`.
pub fn start_of_chain(pattern: Node<'_>) -> Option<Node<'_>> {
    // Where a call needs no parentheses, the gap reads as one.
    let bare_call = ast::Call::cast(pattern).filter(|call| call.arguments().next().is_none());
    let gap = bare_call.map_or(pattern, ast::Call::callee);
    ast::Member::cast(gap).filter(|member| member.text() == ELLIPSIS).map(ast::Member::object)
}

/// The `T` of `($X : T)`.
pub fn type_of_hole(pattern: Node<'_>) -> Option<String> {
    pattern.text().split_once(OF_TYPE).map(|(_, code)| decoded(code))
}

/// The type that a pattern such as `Option<String>` is.
pub fn lone_type(pattern: Node<'_>) -> Option<String> {
    pattern.text().split_once(WRITTEN_TYPE).map(|(_, code)| decoded(code))
}

/// Any text, in characters that an identifier or a string of any language may have.
fn encoded(text: &str) -> String {
    text.bytes().flat_map(|byte| [byte >> 4, byte & 15]).map(|half| char::from(b'a' + half)).collect()
}

fn decoded(code: &str) -> String {
    let byte = |halves: &[u8]| halves.iter().fold(0_u8, |byte, half| (byte << 4) | half.wrapping_sub(b'a'));
    String::from_utf8_lossy(&Vec::from_iter(code.as_bytes().chunks(2).map(byte))).into_owned()
}

/// Whether an identifier of a pattern is the same in all code that it matches.
pub fn is_literal_name(identifier: &str) -> bool {
    !identifier.contains(STAR)
        && !identifier.starts_with(REGEX)
        && identifier != DEEP
        && Hole::named(identifier).is_none()
}

/// Whether `name` fits an identifier or a string of a pattern, in which `$*` stands for any part of a name.
pub fn name_fits(identifier: &str, name: &str) -> bool {
    match identifier.strip_prefix(REGEX) {
        Some(expression) => strings::has_match(expression, name),
        None => identifier == name || (identifier.contains(STAR) && fits_with_wildcard(identifier, STAR, name)),
    }
}

/// Whether a module's name fits that in an import of a pattern, in which a hole stands for any part of it.
pub fn module_fits(wanted: &str, module: &str) -> bool {
    let words = wanted.split_inclusive(|each| !spelling::is_word(each));
    let any_for_holes = words.map(|word| match spelling::first_word(word) {
        name if Hole::named(name).is_some() => word.replacen(name, STAR, 1),
        _ => word.to_owned(),
    });
    name_fits(&String::from_iter(any_for_holes), module)
}

/// Whether `name` fits `glob`, in which each `wildcard` stands for any text.
pub(crate) fn fits_with_wildcard(glob: &str, wildcard: &str, name: &str) -> bool {
    let Some((head, tail)) = glob.split_once(wildcard) else { return glob == name };
    let (middle, last) = tail.rsplit_once(wildcard).unwrap_or(("", tail));
    let rest = name.strip_prefix(head).and_then(|rest| rest.strip_suffix(last));
    rest.and_then(|rest| middle.split(wildcard).try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_regular_expression_that_cannot_run_is_a_mistake() {
        let message = |text| mistake_in(text).map(|mistake| mistake.message).unwrap_or_default();
        assert_eq!(message(r#"f("=~/^(a+)+\d$/i")"#), "");
        assert_eq!(message(r#"f("=~/(a/")"#), "this regular expression is invalid: unclosed group");
        assert!(message(r#"f("=~/(a{999}){999}/")"#).contains("too large"));
        assert!(message(r#"f("=~/a")"#).contains("does not end"));
    }

    #[test]
    fn a_wildcard_stands_for_any_part_of_a_name() {
        assert!(fits_with_wildcard("can*", "*", "canView"));
        assert!(fits_with_wildcard("a*b*c", "*", "a-b-c"));
        assert!(!fits_with_wildcard("ab*bc", "*", "abc"));
        assert!(!fits_with_wildcard("a*b*c", "*", "a-c"));
    }
}
