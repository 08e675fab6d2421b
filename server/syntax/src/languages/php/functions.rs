//! Functions, methods and closures.

use tree_sitter::Node as Syntax;
use xxhash_rust::xxh3::xxh3_64;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowering::{child_of_kind, span};
use crate::recovery::{first_part, parts};
use crate::{Flags, Kind, Modifiers, Span};

/// The tags of a doc comment that PHPUnit obeys, each with the attribute that means the same.
const TAGS: [(&str, &str); 3] = [("@test", "Test"), ("@dataProvider", "DataProvider"), ("@before", "Before")];

impl Lowerer<'_> {
    pub(super) fn function(&self, syntax: Syntax<'_>) -> Draft {
        let (tags, start) = self.tags_before(syntax);
        let whole = Span { start, ..span(syntax) };
        self.reusable(whole, xxh3_64(self.scope.class.as_bytes()) ^ u64::from(syntax.kind_id()), || {
            let (name, (flags, modifiers)) = (self.field_text(syntax, "name"), self.keywords(syntax));
            let function = self.inside(self.scope.class).function_parts(syntax, tags);
            let overrides = function.children[0].children.iter().any(|each| each.children[0].text == "Override");
            Draft { span: whole, ..function }
                .with_text(name)
                .with_flags(flags)
                .flagged_if(syntax.kind() == "function_definition", Flags::HOISTED)
                .flagged_if(name == "__construct", Flags::CONSTRUCTS)
                .with_modifiers(modifiers)
                .modified_if(overrides, Modifiers::OVERRIDE)
        })
    }

    /// The decorators in a function's doc comment, and where the function starts with them.
    fn tags_before(&self, syntax: Syntax<'_>) -> (Vec<Draft>, u32) {
        let is_documented = self.source[..syntax.start_byte()].trim_end().ends_with("*/");
        let comment = is_documented.then(|| syntax.prev_sibling()).flatten().filter(|it| it.kind() == "comment");
        let Some(comment) = comment else { return (Vec::new(), span(syntax).start) };
        let (text, mut tags) = (self.text(comment), Vec::new());
        for (at, _) in text.match_indices('@') {
            let mut words =
                text[at..].split(|each: char| each.is_whitespace() || each == '*').filter(|it| !it.is_empty());
            let Some((tag, attribute)) = words.next().and_then(|word| TAGS.iter().find(|(tag, _)| *tag == word)) else {
                continue;
            };
            let at = Span::from(comment.start_byte() + at..comment.start_byte() + at + tag.len());
            let mut value = Draft::leaf(Kind::Name, at, *attribute);
            if *tag == "@dataProvider" {
                value = Draft::new(
                    Kind::Call,
                    at,
                    [value, Draft::leaf(Kind::String, at, words.next().unwrap_or_default())],
                );
            }
            tags.push(value.inside(Kind::Decorator));
        }
        let start = span(if tags.is_empty() { syntax } else { comment }).start;
        (tags, start)
    }

    pub(super) fn closure(&self, syntax: Syntax<'_>) -> Draft {
        self.reusable(span(syntax), xxh3_64(self.scope.class.as_bytes()), || {
            let inner = self.inside(self.scope.class);
            let captured = child_of_kind(syntax, "anonymous_function_use_clause").map(parts).unwrap_or_default();
            inner
                .scope
                .outer_names
                .borrow_mut()
                .extend(captured.into_iter().map(|it| self.text(it).trim_start_matches('&')));
            inner.function_parts(syntax, Vec::new())
        })
    }

    /// A function with no name and no flags. The lowerer must be its own.
    pub(super) fn function_parts(&self, syntax: Syntax<'_>, mut decorators: Vec<Draft>) -> Draft {
        decorators.extend(self.attributes(syntax));
        let written = syntax.child_in("parameters").map(parts).unwrap_or_default();
        let parameters = Draft::group(written.iter().map(|each| self.parameter(*each)));
        let mut body = match syntax.child_in("body") {
            Some(block) if block.kind() == "compound_statement" => self.block(block),
            Some(value) => self.optional(Some(value)).returned(),
            None => Draft::missing(),
        };
        if body.kind == Kind::Block {
            let promoted = written.iter().filter(|each| each.kind() == "property_promotion_parameter");
            body.children.splice(0..0, promoted.filter_map(|each| Some(self.promotion(each.child_in("name")?))));
        }
        let result = self.declared_type(syntax.child_in("return_type"));
        Draft::new(Kind::Function, span(syntax), [Draft::group(decorators), parameters, result, body])
    }

    fn parameter(&self, syntax: Syntax<'_>) -> Draft {
        let name = syntax.child_in("name").and_then(|it| if it.kind() == "by_ref" { first_part(it) } else { Some(it) });
        let target = name.map(|name| self.variable(name).with_flags(Flags::BINDS));
        let declared = self.declared_type(syntax.child_in("type"));
        let parts =
            [Draft::group(self.attributes(syntax)), target.into(), declared, self.field(syntax, "default_value")];
        Draft::new(Kind::Param, span(syntax), parts)
            .flagged_if(syntax.kind() == "variadic_parameter", Flags::REST)
            .modified_if(syntax.child_in("reference_modifier").is_some(), Modifiers::REFERENCE | Modifiers::MUTABLE)
    }

    /// The assignment that a constructor's `private $name` stands for.
    fn promotion(&self, variable: Syntax<'_>) -> Draft {
        let (at, name) = (span(variable), self.text(variable).trim_start_matches('&'));
        let property = Draft::leaf(Kind::Name, at, "this").inside(Kind::Member).with_text(name.trim_start_matches('$'));
        Draft::new(Kind::Assign, at, [property, Draft::leaf(Kind::Name, at, name)]).with_flags(Flags::IMPLICIT)
    }
}
