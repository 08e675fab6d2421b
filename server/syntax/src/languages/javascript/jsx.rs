//! JSX elements.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::Kind;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Expressions;
use crate::lowering::span;
use crate::pattern::Hole;
use crate::recovery::parts;

impl Lowerer<'_> {
    pub(super) fn element(&self, syntax: Syntax<'_>) -> Draft {
        let tag = syntax.child_in("open_tag").unwrap_or(syntax);
        let mut entries = vec![self.field_as(tag, "name", |this, name| match name.kind() {
            "jsx_namespace_name" => this.name(name),
            _ => this.expression(name),
        })];
        entries.extend(
            tag.children_by_field_name("attribute", &mut tag.walk()).map(|attribute| self.attribute(attribute)),
        );
        if tag != syntax {
            entries.extend(parts(syntax).into_iter().filter_map(|child| self.content(child)));
        }
        Draft::new(Kind::Record, span(syntax), entries)
    }

    fn attribute(&self, syntax: Syntax<'_>) -> Draft {
        let (name, value) = match *parts(syntax) {
            [name] if syntax.kind() == "jsx_attribute" => (name, Draft::leaf(Kind::Bool, span(name), "true")),
            // Backslashes are not escapes here.
            [name, value] if value.kind() == "string" => {
                (name, Draft::leaf(Kind::String, span(value), self.between_quotes(value)))
            }
            [name, value] => (name, self.expression(value)),
            _ => return self.expression(syntax),
        };
        Draft::new(Kind::Pair, span(syntax), [self.key(name), value])
    }

    /// `None` for tags, and for what only lays the code out.
    fn content(&self, syntax: Syntax<'_>) -> Option<Draft> {
        match syntax.kind() {
            "jsx_opening_element" | "jsx_closing_element" => None,
            "jsx_text" | "html_character_reference" => {
                let text = self.text(syntax).split_whitespace().collect::<Vec<_>>().join(" ");
                let kind = if Hole::named(&text).is_some() { Kind::Name } else { Kind::String };
                (!text.is_empty()).then(|| Draft::leaf(kind, span(syntax), text))
            }
            _ => Some(self.expression(syntax)).filter(|draft| match draft.kind {
                Kind::Missing => false,
                Kind::String => !draft.text.trim().is_empty(),
                _ => true,
            }),
        }
    }
}
