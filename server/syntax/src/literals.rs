//! The values of string and number literals.

use std::borrow::Cow;

use smol_str::{SmolStr, StrExt};

/// Decodes the backslash escapes that the languages have in common. Any other escape is kept as it is written.
pub fn unescape(written: &str) -> Cow<'_, str> {
    if !written.contains('\\') {
        return Cow::Borrowed(written);
    }
    let (mut value, mut rest) = (String::with_capacity(written.len()), written);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        value.push_str(plain);
        rest = if let Some(next_line) = escaped.strip_prefix('\n') {
            next_line
        } else {
            let (character, length) = escape(escaped).unwrap_or(('\\', 0));
            value.push(character);
            &escaped[length..]
        };
    }
    Cow::Owned(value + rest)
}

/// The character that the text after a backslash stands for, and how many bytes spell it.
fn escape(text: &str) -> Option<(char, usize)> {
    let code = |start: usize, end: usize, radix: u32| {
        char::from_u32(u32::from_str_radix(text.get(start..end)?, radix).ok()?).map(|character| (character, end))
    };
    let character = match text.chars().next()? {
        'x' => return code(1, 3, 16),
        'u' if text.starts_with("u{") => return code(2, text.find('}')?, 16).map(|(found, end)| (found, end + 1)),
        'u' => return code(1, 5, 16),
        'U' => return code(1, 9, 16),
        '0'..='7' => return code(0, text.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count(), 8),
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'v' => '\x0b',
        itself @ ('\\' | '\'' | '"' | '`' | '$' | '/') => itself,
        _ => return None,
    };
    Some((character, 1))
}

/// A literal's text without the one-character delimiter at each end.
pub fn unquoted(written: &str) -> &str {
    let Some(quote) = written.chars().next() else { return written };
    let rest = &written[quote.len_utf8()..];
    rest.strip_suffix(quote).unwrap_or(rest)
}

/// A number in lower case, without separators and without the first of the lower-case `suffixes` that it ends in.
pub fn number(written: &str, suffixes: &[&str]) -> SmolStr {
    let text = written.to_ascii_lowercase_smolstr().replace_smolstr("_", "");
    let is_digit = |suffix: &str| text.starts_with("0x") && suffix.bytes().all(|byte| byte.is_ascii_hexdigit());
    let stripped = suffixes.iter().filter(|suffix| !is_digit(suffix)).find_map(|suffix| text.strip_suffix(suffix));
    stripped.unwrap_or(&text).into()
}

/// The text of a [`crate::Kind::Type`].
pub fn without_whitespace(written: &str) -> SmolStr {
    written.chars().filter(|character| !character.is_whitespace()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_decoded() {
        assert_eq!(unescape(r#"a\n\x41\u0042\u{43}\104\0\\\""#), "a\nABCD\0\\\"");
        assert_eq!(unescape("a\\\nb"), "ab");
    }

    #[test]
    fn unknown_and_unfinished_escapes_are_kept() {
        for written in [r"\d+", r"\xé", r"\u{", r"\é", "a\\"] {
            assert_eq!(unescape(written), written);
        }
    }

    #[test]
    fn numbers_lose_their_separators_and_suffixes() {
        assert_eq!(number("1_000L", &["l", "f"]), "1000");
        assert_eq!(number("0xFF", &["l", "f"]), "0xff");
    }
}
