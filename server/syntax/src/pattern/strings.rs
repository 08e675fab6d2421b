//! The strings of a pattern that stand for others: `"..."`, `"$X"` and `"=~/REGEX/"`.

use std::cell::RefCell;

use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::spelling::{first_word, is_variable_name, is_word, spell_inline};
use super::{ELLIPSIS, Mistake, REGEX, STAR, VARIABLE, decoded, encoded};

/// Matching takes time in proportion to the text and to this, whatever the expression.
const MAX_COMPILED_BYTES: usize = 2 << 20;
/// Each keystroke in a contract may bring a new expression.
const MAX_CACHED: usize = 256;

/// Spells a string, quotes included, that comes after the text `before`.
pub(super) fn spell(before: &str, literal: &str, mistakes: &mut Vec<Mistake>) -> String {
    let (quote, content) = (&literal[..1], &literal[1..literal.len() - 1]);
    let prefix = before.rsplit(|each| !is_word(each)).next().unwrap_or_default();
    let variable = content.strip_prefix('$').filter(|name| is_variable_name(name) && first_word(name) == *name);
    let spelled = if let Some(expression) = content.strip_prefix("=~/") {
        if let Err((message, remedy)) = compile(expression) {
            mistakes.push(Mistake { span: before.len()..before.len() + literal.len(), message, remedy: remedy.into() });
        }
        format!("{REGEX}{}", encoded(expression))
    } else if matches!(prefix.to_lowercase().as_str(), "f" | "rf" | "fr") {
        spell_template(content)
    } else if let Some(name) = variable {
        format!("{VARIABLE}{name}")
    } else {
        (if content == "..." { STAR } else { content }).to_owned()
    };
    format!("{quote}{spelled}{quote}")
}

/// In `f"...{$X}..."`, each `...` is any run of text and values.
fn spell_template(content: &str) -> String {
    let any_run = format!("{{{ELLIPSIS}}}");
    let part = |part: &str| match part.split_once('}') {
        Some((code, text)) => format!("{}}}{}", spell_inline(code), text.replace("...", &any_run)),
        None => part.replace("...", &any_run),
    };
    content.split('{').map(part).collect::<Vec<_>>().join("{")
}

/// Whether a text has a match of the expression that [`spell`] has encoded.
pub(super) fn has_match(code: &str, text: &str) -> bool {
    thread_local! {
        static COMPILED: RefCell<FxHashMap<String, Option<Regex>>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        if !compiled.contains_key(code) {
            if compiled.len() >= MAX_CACHED {
                compiled.clear();
            }
            compiled.insert(code.to_owned(), compile(&decoded(code)).ok());
        }
        compiled[code].as_ref().is_some_and(|regex| regex.is_match(text))
    })
}

/// A text that has a match of an encoded expression, if one can be read off it.
pub(super) fn example(code: &str) -> Option<String> {
    let written = decoded(code);
    let mut text = written.rsplit_once('/')?.0.replace("(?i)", "").replace("?:", "");
    for (class, member) in [(r"\s", " "), (r"\d", "1"), (r"\w", "a"), (r"\b", "")] {
        text = text.replace(class, member);
    }
    let without_marks = |text: &str| text.replace(['^', '$', '\\', '(', ')', '[', ']', '?', '*', '+', '"', '\''], "");
    // Of `a(b|c)d`, `abd`.
    let first_choices = text.split(')').map(|group| group.split('|').next().unwrap_or(group));
    [without_marks(&String::from_iter(first_choices)), without_marks(&text)].into_iter().find(|it| has_match(code, it))
}

/// Reads `REGEX/FLAGS`, or gives what is wrong with it and a remedy.
fn compile(written: &str) -> Result<Regex, (String, &'static str)> {
    let has_flags = |(_, flags): &(&str, &str)| flags.chars().all(|flag| "ims".contains(flag));
    let Some((expression, flags)) = written.rsplit_once('/').filter(has_flags) else {
        let remedy = "write \"=~/REGEX/\", or \"=~/REGEX/i\" to ignore case";
        return Err(("this regular expression does not end in `/` or `/i`".to_owned(), remedy));
    };
    let mut builder = RegexBuilder::new(expression);
    builder.case_insensitive(flags.contains('i')).multi_line(flags.contains('m'));
    builder.dot_matches_new_line(flags.contains('s')).size_limit(MAX_COMPILED_BYTES);
    builder.build().map_err(|error| match error {
        regex::Error::CompiledTooBig(_) => (
            "this regular expression is too large to run".to_owned(),
            "use smaller counts, and do not nest them; `+` and `*` cost nothing",
        ),
        other => {
            let explanation = other.to_string();
            let cause = explanation.rsplit("error: ").next().unwrap_or_default().trim();
            let remedy = match cause.contains("not supported") {
                true => "do without it; to leave strings out, add `unless` with a second pattern",
                false => "close each bracket, and put `\\` before a mark that stands for itself",
            };
            (format!("this regular expression is invalid: {cause}"), remedy)
        }
    })
}
