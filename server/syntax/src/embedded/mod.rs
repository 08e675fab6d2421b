//! Code inside other files: components, pages, templates and notebooks.
//!
//! The code is copied out into a text of its own, which is parsed and lowered like any file. Each span is then moved
//! back to where that code stands in the file as it is saved.

mod astro;
mod blade;
mod code;
mod erb;
mod markup;
mod notebook;
mod page;
mod script;
mod shebang;
mod svelte;
#[cfg(test)]
mod tests;
mod vue;

use std::borrow::Cow;

pub(crate) use self::code::Embedding;
pub use self::shebang::{language_of_script, may_be_script};
use crate::{Language, Text, Unreadable};

/// A kind of file that holds code among other things.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    Vue,
    Svelte,
    Astro,
    Page,
    Blade,
    Erb,
    Notebook,
}

impl Container {
    pub fn of_path(path: &str) -> Option<Container> {
        Some(match path.rsplit_once('.')?.1 {
            "vue" => Container::Vue,
            "svelte" => Container::Svelte,
            "astro" => Container::Astro,
            "html" | "htm" => Container::Page,
            "php" if path.ends_with(".blade.php") => Container::Blade,
            "erb" => Container::Erb,
            "ipynb" => Container::Notebook,
            _ => return None,
        })
    }

    /// The language that its code is read as.
    pub fn language(self) -> Language {
        match self {
            Container::Vue | Container::Svelte | Container::Astro => Language::TypeScript,
            Container::Page => Language::JavaScript,
            Container::Blade => Language::Php,
            Container::Erb => Language::Ruby,
            Container::Notebook => Language::Python,
        }
    }

    /// Whether its code is saved with escapes, so that it can be neither searched nor edited as it stands.
    pub fn escapes_code(self) -> bool {
        self == Container::Notebook
    }

    /// A part of the file as its author sees it, for a message.
    pub(crate) fn unescaped(self, saved: &str) -> String {
        if self.escapes_code() { notebook::unescaped(saved) } else { saved.to_owned() }
    }

    /// The text without what no check may read and no report may repeat. Every line keeps its number.
    pub fn without_outputs(self, text: Text) -> Result<Text, Unreadable> {
        if self == Container::Notebook { notebook::without_outputs(text.as_str()) } else { Ok(text) }
    }

    pub(crate) fn code_in(self, text: &str) -> Result<Embedding, Unreadable> {
        match self {
            Container::Vue => vue::code_in(text),
            Container::Svelte => svelte::code_in(text),
            Container::Astro => astro::code_in(text),
            Container::Page => page::code_in(text),
            Container::Blade => blade::code_in(text),
            Container::Erb => erb::code_in(text),
            Container::Notebook => notebook::code_in(text),
        }
    }
}

/// Whether a file that [`Language::of_path`] does not know may hold code that is read.
pub fn may_hold_code(path: &str) -> bool {
    Container::of_path(path).is_some() || may_be_script(path)
}

/// A text that has every word of a file's code.
pub fn searchable<'t>(path: &str, language: Option<Language>, text: &'t str) -> Cow<'t, str> {
    let names = language.map(|language| language.data().words.unspelled_in(text)).unwrap_or_default();
    if !names.is_empty() {
        return format!("{text}\n{}", names.join(" ")).into();
    }
    let container = Container::of_path(path).filter(|container| container.escapes_code());
    let embedding = container.and_then(|container| container.code_in(text).ok());
    embedding.map_or(text.into(), |embedding| embedding.text.as_str().to_owned().into())
}
