//! Reads the values in a statement: strings, globs, patterns and names.

use tree_sitter::Node;

use super::diagnose::excerpt;
use super::outline::children;
use crate::{Glob, NamePattern, Patterns, Problem, RoutePattern, Selector, Severity, Spanned};

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub text: &'a str,
    /// Of the contract file, for `./` globs.
    pub folder: &'a str,
}

/// For a tree that the grammar does not produce.
pub fn malformed(node: Node) -> Problem {
    Problem::new(node.byte_range(), "this line could not be read", "report this as a bug in Uphold")
}

pub fn field<'tree>(node: Node<'tree>, name: &str) -> Result<Node<'tree>, Problem> {
    node.child_by_field_name(name).ok_or_else(|| malformed(node))
}

pub fn of_kind<'tree>(node: Node<'tree>, kind: &str) -> impl Iterator<Item = Node<'tree>> {
    children(node).into_iter().filter(move |child| child.kind() == kind)
}

pub fn only<'tree>(node: Node<'tree>, kind: &str) -> Result<Node<'tree>, Problem> {
    of_kind(node, kind).next().ok_or_else(|| malformed(node))
}

/// Letters and digits, with the marks that many scripts add to them, but not typographic punctuation.
pub fn is_letter(character: char) -> bool {
    let is_punctuation = matches!(character, '\0'..='\u{ff}' | '\u{2010}'..='\u{2bff}' | '\u{3000}'..='\u{303f}' | '\u{fe00}'..='\u{ffff}');
    character.is_alphanumeric() || !is_punctuation
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|each| is_letter(each) || matches!(each, '_' | '$' | '*' | '#'))
}

impl Reader<'_> {
    pub fn spanned(self, node: Node) -> Spanned<String> {
        Spanned { value: self.text[node.byte_range()].to_owned(), span: node.byte_range() }
    }

    /// `None` is `off`.
    pub fn level(self, node: Node) -> Option<Severity> {
        [Severity::Error, Severity::Warning, Severity::Info].into_iter().find(|level| level.to_string() == node.kind())
    }

    /// A number with no fraction, which is a `what`.
    pub fn whole_number(self, node: Node, what: &str, example: u64) -> Result<u64, Problem> {
        let number = self.spanned(node);
        number.parse().map_err(|_| {
            let message = match number.contains('.') {
                true => format!("a {what} is a whole number"),
                false => format!("the {what} is too large"),
            };
            Problem::new(number.span, message, format!("write a number such as `{example}`"))
        })
    }

    /// A backslash escapes a quote or a backslash, and otherwise stands for itself.
    pub fn string(self, node: Node) -> Spanned<String> {
        let span = node.byte_range();
        let mut characters = self.text[span.start + 1..span.end - 1].chars().peekable();
        let mut value = String::new();
        while let Some(character) = characters.next() {
            value.push(characters.next_if(|next| character == '\\' && matches!(next, '"' | '\\')).unwrap_or(character));
        }
        Spanned { value, span }
    }

    pub fn only_string(self, node: Node) -> Result<Spanned<String>, Problem> {
        Ok(self.string(only(node, "string")?))
    }

    /// The one string in `node`, which is `what` and may not be empty.
    pub fn filled_string(self, node: Node, what: &str) -> Result<Spanned<String>, Problem> {
        self.filled(only(node, "string")?, what)
    }

    /// A string that is `what` and may not be empty.
    pub fn filled(self, string: Node, what: &str) -> Result<Spanned<String>, Problem> {
        let string = self.string(string);
        if string.trim().is_empty() {
            let suggestion = format!("write the {what} between the quotes");
            return Err(Problem::new(string.span, format!("the {what} is empty"), suggestion));
        }
        Ok(string)
    }

    pub fn globs(self, node: Node) -> Result<Vec<Spanned<Glob>>, Problem> {
        of_kind(node, "string").map(|string| self.glob(string)).collect()
    }

    pub fn glob(self, string: Node) -> Result<Spanned<Glob>, Problem> {
        let suggestion = "write a path with `/`, from the repository's root or, after `./`, from this file's folder";
        let Spanned { value, span } = self.string(string);
        match Glob::new(&value, self.folder) {
            Ok(value) => Ok(Spanned { value, span }),
            Err(message) => Err(Problem::new(span, message, suggestion)),
        }
    }

    pub fn routes(self, node: Node) -> Result<Vec<Spanned<RoutePattern>>, Problem> {
        let route = |Spanned { value, span }: Spanned<String>| match RoutePattern::parse(&value) {
            Ok(value) => Ok(Spanned { value, span }),
            Err((message, suggestion)) => Err(Problem::new(span, message, suggestion)),
        };
        of_kind(node, "string").map(|string| route(self.string(string))).collect()
    }

    /// The text between a pair of backticks.
    pub fn code(self, node: Node) -> Spanned<String> {
        let span = node.start_byte() + 1..node.end_byte() - 1;
        Spanned { value: self.text[span.clone()].to_owned(), span }
    }

    pub fn patterns(self, node: Node) -> Result<Patterns, Problem> {
        let pattern = |node: Node| {
            let empty = || Problem::new(node.byte_range(), "the pattern is empty", "write code between the backticks");
            Some(self.code(node)).filter(|code| !code.trim().is_empty()).ok_or_else(empty)
        };
        of_kind(node, "pattern").map(pattern).collect()
    }

    pub fn patterns_in(self, node: Node) -> Result<Patterns, Problem> {
        self.patterns(only(node, "patterns")?)
    }

    pub fn parameter(self, node: Node) -> Result<Spanned<String>, Problem> {
        let name = self.spanned(node);
        if is_name(&name) && !name.contains('*') {
            return Ok(name);
        }
        let message = format!("`{}` is not a parameter's name", excerpt(&name));
        Err(Problem::new(name.span, message, "write the name alone, as in the function's signature"))
    }

    pub fn names(self, node: Node) -> Result<Vec<Spanned<NamePattern>>, Problem> {
        of_kind(node, "name").map(|name| self.name(name)).collect()
    }

    fn name(self, node: Node) -> Result<Spanned<NamePattern>, Problem> {
        let Spanned { value: written, span } = self.spanned(node);
        let dotted = written.replace("::", ".");
        let (owner, name) = dotted.split_once('.').map_or((None, dotted.as_str()), |(owner, name)| (Some(owner), name));
        if is_name(name) && owner.is_none_or(is_name) {
            return Ok(Spanned { value: NamePattern { owner: owner.map(str::to_owned), name: name.into() }, span });
        }
        let suggestion = if written.contains('/') || name.contains('.') {
            "write `name` or `Class.name`, and say where it is with an `in` line"
        } else {
            "write it bare, without quotes or parentheses: `charge`, `Refunds.issue` or `handle_*`"
        };
        Err(Problem::new(span, format!("`{}` is not the name of a function or class", excerpt(&written)), suggestion))
    }

    /// In `on class A, B`, both are classes.
    pub fn selectors(self, line: Node) -> Result<Vec<Spanned<Selector>>, Problem> {
        let mut named: fn(NamePattern) -> Selector = Selector::Function;
        let mut selectors = Vec::new();
        for entry in children(line).into_iter().filter(Node::is_named) {
            if let kind @ ("marked" | "passed_to") = entry.kind() {
                let (span, patterns) = (only(entry, "patterns")?.byte_range(), self.patterns_in(entry)?);
                let value = if kind == "marked" { Selector::Marked(patterns) } else { Selector::PassedTo(patterns) };
                selectors.push(Spanned { value, span });
                continue;
            }
            named = match entry.kind() {
                "class" => Selector::Class,
                "class_extends" => Selector::ClassExtends,
                _ => named,
            };
            let name = self.name(of_kind(entry, "name").next().unwrap_or(entry))?;
            selectors.push(Spanned { value: named(name.value), span: name.span });
        }
        Ok(selectors)
    }
}
