//! The words that C++ reserves and C does not. A header that takes one for a name can only be included in C.

use crate::languages::lexer::Token;

const WORDS: [&str; 18] = [
    "new",
    "delete",
    "class",
    "template",
    "try",
    "catch",
    "throw",
    "private",
    "public",
    "protected",
    "namespace",
    "typename",
    "using",
    "virtual",
    "friend",
    "explicit",
    "mutable",
    "operator",
];

pub(super) fn is_only_c(code: &[Token<'_>]) -> bool {
    let is_a_name = |tokens: &[Token<'_>]| {
        let [before, word, after] = tokens else { return false };
        let follows_a_type = before.is_word() && !WORDS.contains(&before.text) && before.text != "return";
        let ends_here = match word.text {
            "operator" | "new" | "delete" => matches!(after.text, ")" | ";"),
            _ => matches!(after.text, "," | ")" | ";" | "=" | "[" | "->"),
        };
        let is_declared = after.text == "(" && word.text != "operator" && matches!(before.text, "void" | "int");
        let is_used = word.text != "operator" && (after.text == "->" || matches!(before.text, "->" | "."));
        WORDS.contains(&word.text)
            && ((ends_here && word.text != "throw" && (follows_a_type || before.text == "*"))
                || is_declared
                || (is_used && !matches!(word.text, "template" | "mutable")))
    };
    let is_of_cpp =
        |pair: &[Token<'_>]| matches!((pair[0].text, pair[1].text), ("::", _) | ("template", "<") | ("public", ":"));
    code.windows(3).any(is_a_name) && !code.windows(2).any(is_of_cpp)
}

/// Hides such a word from the rules that are for C++.
pub(super) fn make_ordinary(token: &mut Token<'_>) {
    if WORDS.contains(&token.text) {
        token.text = &"xxxxxxxxx"[..token.text.len()];
    }
}
