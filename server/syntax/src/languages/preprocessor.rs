//! `#if` and its branches. The parser is shown all the branches one after another, and each may run or not.

use std::ops::Range;

use super::lexer::{Class, Dialect, Token, tokens};
use crate::draft::{Draft, Reuse};
use crate::literals::without_whitespace;
use crate::lowering::Lowering;
use crate::{Kind, Language, Span, Text, parse};

/// The `conditional-attribute` of these languages.
const ATTRIBUTE: &str = "#if";
/// A longer chain of `#elif` says nothing about its earlier branches.
const MAX_EXCLUDED: usize = 16;

#[derive(Default)]
pub(super) struct Preprocessed<'a> {
    /// The tokens that the parser is to see.
    pub code: Vec<Token<'a>>,
    /// The other directives among them, such as `#include`.
    pub directives: Vec<Token<'a>>,
    /// What it is not to see.
    pub hidden: Vec<Range<usize>>,
    /// In source order.
    branches: Vec<Branch<'a>>,
}

struct Branch<'a> {
    directive: Token<'a>,
    /// The directives of the branches before it.
    excluded: Vec<Token<'a>>,
    body: Range<usize>,
    /// Its place among the tokens of the code, while its `#if` is open.
    tokens: Range<usize>,
    /// It cannot be parsed after the first branch, as when both open the same block.
    is_apart: bool,
}

/// The word after the `#`, and the rest.
pub(super) fn split_directive(directive: &str) -> (&str, &str) {
    let text = directive.trim_start_matches('#').trim_start();
    let (keyword, rest) = text.split_at(text.find(|each: char| !each.is_ascii_alphabetic()).unwrap_or(text.len()));
    (keyword, rest.trim_start())
}

impl<'a> Preprocessed<'a> {
    pub fn new(dialect: Dialect, source: &'a str) -> Self {
        let (mut this, mut open) = (Preprocessed::default(), Vec::<Vec<Branch<'a>>>::new());
        for token in tokens(dialect, source) {
            if token.class != Class::Directive {
                this.code.push(token);
                continue;
            }
            let keyword = split_directive(token.text).0;
            let mut chain = match keyword {
                "if" | "ifdef" | "ifndef" => Vec::new(),
                "elif" | "elifdef" | "elifndef" | "else" | "endif" => open.pop().unwrap_or_default(),
                _ => {
                    this.directives.push(token);
                    continue;
                }
            };
            this.hidden.push(token.range());
            if let Some(mut last) = chain.pop() {
                (last.body.end, last.tokens.end) = (token.start, this.code.len());
                if matches!(split_directive(last.directive.text), ("if" | "elif", never) if matches!(never.trim(), "0" | "false"))
                {
                    this.code.truncate(last.tokens.start);
                    this.hide(last.body);
                } else {
                    chain.push(last);
                }
            }
            if keyword == "endif" {
                this.close(chain);
                continue;
            }
            let excluded = chain.iter().take(MAX_EXCLUDED).map(|branch| branch.directive).collect();
            let (body, tokens) = (token.end()..source.len(), this.code.len()..this.code.len());
            chain.push(Branch { directive: token, excluded, body, tokens, is_apart: false });
            open.push(chain);
        }
        this.branches.sort_by_key(|branch| branch.body.start);
        this
    }

    /// Hides the end of what has been read so far.
    fn hide(&mut self, range: Range<usize>) {
        self.directives.truncate(self.directives.partition_point(|directive| directive.start < range.start));
        while self.branches.pop_if(|branch| branch.body.start >= range.start).is_some() {}
        self.hidden.push(range);
    }

    fn close(&mut self, mut chain: Vec<Branch<'a>>) {
        let filled: Vec<usize> = (0..chain.len()).filter(|&index| !chain[index].tokens.is_empty()).collect();
        if let [first, second, ..] = filled[..] {
            let before = self.code[..chain[first].tokens.start].last().unwrap_or(&Token::NONE);
            let is_in_a_statement = matches!(before.text, "=" | "(" | ">" | "?" | "&" | "|" | "+" | "return");
            if is_in_a_statement || !chain.iter().all(|branch| stands_alone(&self.code[branch.tokens.clone()])) {
                self.code.truncate(chain[second].tokens.start);
                let rest = chain[second].body.start..chain[chain.len() - 1].body.end;
                while self.branches.pop_if(|branch| branch.body.start >= rest.start).is_some() {}
                self.hidden.push(rest);
                chain[second..].iter_mut().for_each(|branch| branch.is_apart = true);
            }
        }
        // A header's guard holds in every build.
        let is_guard = |branch: &Branch<'_>| {
            let next = self.directives.get(self.directives.partition_point(|it| it.start < branch.body.start));
            match (split_directive(branch.directive.text), next.map(|it| split_directive(it.text))) {
                (("ifndef", name), Some(("define", defined))) => defined.starts_with(name),
                _ => false,
            }
        };
        if !matches!(&chain[..], [only] if is_guard(only)) {
            self.branches.extend(chain);
        }
    }

    /// Puts an attribute before each of a block's statements that only some builds have.
    pub fn mark(&self, language: Language, source: &str, block: Span, statements: Vec<Draft>) -> Vec<Draft> {
        let from = |offset: u32| self.branches.partition_point(|branch| branch.directive.start < offset as usize);
        let inside = &self.branches[from(block.start)..from(block.end).max(from(block.start))];
        if inside.is_empty() {
            return statements;
        }
        let (mut marked, mut branches, mut open) = (Vec::new(), inside.iter().peekable(), Vec::<&Branch<'_>>::new());
        for statement in statements {
            let at = statement.span.range();
            while let Some(branch) = branches.next_if(|branch| branch.body.start < at.end) {
                let is_deeper =
                    |node: &Draft| node.kind == Kind::Block && node.span.contains(branch.body.clone().into());
                if !branch.is_apart {
                    open.push(branch);
                } else if !has_part(&statement, &is_deeper)
                    && let Some((body, _)) = lower_statements(language, &source[branch.body.clone()], branch.body.start)
                {
                    marked.extend([attribute(&[branch], body.span), body]);
                }
            }
            open.retain(|branch| at.end <= branch.body.end);
            let around: Vec<_> = open.iter().copied().filter(|branch| branch.body.start <= at.start).collect();
            if !around.is_empty() && !matches!(statement.kind, Kind::Import | Kind::Label) {
                marked.push(attribute(&around, statement.span));
            }
            marked.push(statement);
        }
        marked
    }
}

fn has_part(node: &Draft, wanted: &impl Fn(&Draft) -> bool) -> bool {
    wanted(node) || matches!(node.reuse, Reuse::Copied { .. }) || node.children.iter().any(|it| has_part(it, wanted))
}

/// Whether a branch is whole statements, declarations or items of a list, which another may follow.
fn stands_alone(code: &[Token<'_>]) -> bool {
    let depth = code.iter().try_fold(0_u32, |depth, token| match token.text {
        "(" | "[" | "{" => Some(depth + 1),
        ")" | "]" | "}" => depth.checked_sub(1),
        _ => Some(depth),
    });
    let ends_well = code.last().is_none_or(|last| matches!(last.text, ";" | "}" | "," | "]" | ":"));
    depth == Some(0) && ends_well && code.first().is_none_or(|first| first.text != "else")
}

/// `#if(all(…))`, in the shape of Rust's `cfg`.
fn attribute(branches: &[&Branch<'_>], statement: Span) -> Draft {
    let at = Span { end: statement.start, ..statement };
    let apply = |name: &str, operands: Vec<Draft>| {
        Draft::new(Kind::Call, at, [Draft::leaf(Kind::Name, at, name)].into_iter().chain(operands))
    };
    let condition = |directive: &Token<'_>, holds: bool| {
        let (keyword, written) = split_directive(directive.text);
        let written = without_whitespace(written).replace("defined", "");
        let is_name = |text: &str| text.chars().all(|each| each.is_alphanumeric() || "_()".contains(each));
        let negated = written.strip_prefix('!').filter(|rest| is_name(rest));
        let test = Draft::leaf(Kind::String, at, negated.unwrap_or(&written).trim_matches(['(', ')']));
        let is_positive = holds ^ negated.is_some() ^ keyword.ends_with("ndef");
        (keyword != "else").then(|| if is_positive { test } else { apply("not", vec![test]) })
    };
    let conditions = branches.iter().flat_map(|branch| {
        branch.excluded.iter().map(|earlier| condition(earlier, false)).chain([condition(&branch.directive, true)])
    });
    apply(ATTRIBUTE, vec![apply("all", conditions.flatten().collect())]).inside(Kind::Decorator)
}

/// Lowers code that the file's own tree lacks, and that lies at an offset, to a `Block`. Tells whether it parsed.
pub(super) fn lower_statements(language: Language, code: &str, offset: usize) -> Option<(Draft, bool)> {
    const BEFORE: &str = "void f() {\n";
    let text = Text::new(&format!("{BEFORE}{code}\n;}}"));
    let parsed = parse::parse(language, &text, None, &|| false).ok()?;
    let root = parsed.tree.root_node();
    let mut items = language.frontend().lower(&Lowering::new(text.as_str(), None), root).children;
    let is_sound = !root.has_error() && matches!(&items[..], [only] if only.kind == Kind::Function);
    if is_sound {
        items = items.pop()?.children.pop()?.children;
    }
    let whole = Span::from(offset..offset + code.len());
    let mut block = Draft::new(Kind::Block, Span::from(0..text.as_str().len()), items);
    move_into(&mut block, whole, BEFORE.len() as u32);
    Some((block, is_sound))
}

fn move_into(node: &mut Draft, whole: Span, start: u32) {
    let moved = |offset: u32| (whole.start + offset.saturating_sub(start)).min(whole.end);
    // What is left of the wrapper around broken code is no function of the file.
    if node.kind == Kind::Function && node.span.start < start {
        *node = node.children.pop().into();
    }
    if node.span != Span::default() {
        node.span = Span { start: moved(node.span.start), end: moved(node.span.end) };
    }
    node.reuse = Reuse::Never;
    node.children.iter_mut().for_each(|child| move_into(child, whole, start));
}
