//! Astro's components.

use super::code::{Embedding, Writer};
use super::markup::{Braces, Markup, Part};
use crate::{Language, Unreadable};

pub(super) fn code_in(text: &str) -> Result<Embedding, Unreadable> {
    let mut writer = Writer::new(text, Language::TypeScript);
    let mut markup = Markup::new(text, Braces::Nesting);
    markup.skip_space();
    while markup.eat("<!--") {
        markup.until("-->");
        markup.skip_space();
    }
    if markup.eat("---") {
        let front_matter = markup.until("\n---");
        writer.script(front_matter.clone(), &text[front_matter]);
    } else {
        markup.at = 0;
    }
    let parts: Vec<Part<'_>> = markup.collect();
    writer.scripts(&parts)?;
    for part in &parts {
        match part {
            Part::Open(tag) => {
                writer.component(tag);
                let values = tag.attributes.iter().flat_map(|attribute| &attribute.expressions);
                values.for_each(|value| writer.expression(value, ";"));
            }
            Part::Expression(expression) => writer.expression(expression, ";"),
            Part::Close(_) | Part::Comment(_) => {}
        }
    }
    Ok(writer.finish())
}
