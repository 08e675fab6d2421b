//! What the HTML pages share: the frame, the style, and small pieces of markup.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::escape;
use super::tone::Tone;

/// A page runs no script and loads nothing, whatever ends up in it.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// A whole page. `style` adds to the shared one.
pub fn document(title: &str, style: &'static str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(style)) }
            }
            body { (body) }
        }
    };
    // The templates escape markup. Characters that hide or reorder text are made visible here, all at once.
    page.into_string().lines().map(|line| escape::visible(line) + "\n").collect()
}

pub fn label(tone: Tone, text: &str) -> Markup {
    html! { span.label.(tone.class()) { (text) } }
}

/// A message, in which what stands in backticks is code.
pub fn prose(text: &str) -> Markup {
    let text = escape::line(text);
    let parts: Vec<&str> = text.split('`').collect();
    html! {
        @for (index, part) in parts.iter().enumerate() {
            @if index % 2 == 0 { (part) }
            @else if index + 1 < parts.len() { code { (part) } }
            @else { "`" (part) }
        }
    }
}

/// Remarks about the run itself.
pub fn notes(notes: impl IntoIterator<Item = impl AsRef<str>>) -> Markup {
    html! { @for note in notes { p.note { "Note: " (prose(note.as_ref())) "." } } }
}
