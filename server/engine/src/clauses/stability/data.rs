//! Compares two versions of a file that is not source code.

/// The words, strings and marks of a file that is not source code, each with its line.
pub fn data_tokens<'t>(path: &str, text: &'t str) -> Vec<(&'t str, u32)> {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let comments: &[(&str, &str)] = match extension {
        "sql" => &[("--", "\n"), ("/*", "*/")],
        "yml" | "yaml" | "toml" | "sh" | "ini" | "cfg" | "conf" | "properties" | "graphql" | "contract" => {
            &[("#", "\n")]
        }
        "proto" | "prisma" | "jsonc" | "json" | "json5" | "c" | "h" | "cpp" | "cs" | "kt" | "swift" | "scala"
        | "gradle" => &[("//", "\n"), ("/*", "*/")],
        "css" => &[("/*", "*/")],
        "xml" | "html" | "md" | "svg" => &[("<!--", "-->")],
        // Where the format is not known, any character may matter.
        _ => return text.lines().map(str::trim_end).zip(1..).filter(|(line, _)| !line.is_empty()).collect(),
    };
    let (mut tokens, mut rest, mut line) = (Vec::new(), text, 1);
    while let Some(first) = rest.chars().next() {
        let before = &text[..text.len() - rest.len()];
        let until = |end: &str, from: usize| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let comment = comments.iter().find(|(start, _)| {
            rest.starts_with(start)
                && (*start != "#" && *start != "//" || !before.ends_with(|last: char| !last.is_whitespace()))
        });
        let run = |keep: fn(char) -> bool| rest.find(|each| !keep(each)).unwrap_or(rest.len());
        let (length, counts) = match (comment, first) {
            (Some((start, end)), _) => {
                (until(end, start.len()) - usize::from(*end == "\n" && rest.contains('\n')), false)
            }
            // Indentation is structure in YAML.
            (None, ' ') if extension.ends_with("ml") && extension.starts_with('y') && before.ends_with('\n') => {
                let length = run(|each| each == ' ');
                (length, !rest[length..].starts_with(['\n', '#']))
            }
            (None, '"' | '\'') if rest[1..].lines().next().is_some_and(|own| own.contains(first)) => {
                (until(&rest[..1], 1), true)
            }
            (None, _) if first.is_alphanumeric() || first == '_' => {
                (run(|each| each.is_alphanumeric() || each == '_'), true)
            }
            (None, _) => (first.len_utf8(), !first.is_whitespace()),
        };
        tokens.extend(counts.then_some((&rest[..length], line)));
        line += rest[..length].matches('\n').count() as u32;
        rest = &rest[length..];
    }
    tokens
}

/// The line of the new text at which it first departs from the old, other than by additions at the end of the
/// file or of a bracketed list where those are allowed.
pub fn first_difference(old: &[(&str, u32)], new: &[(&str, u32)], may_append: bool) -> Option<u32> {
    let is_closer = |token: &str| matches!(token, "]" | "}");
    let (mut rest, last_line) = (new, new.last().map_or(1, |(_, line)| *line));
    for (token, _) in old {
        let mut depth = 0;
        while let Some(((added, _), later)) = rest
            .split_first()
            .filter(|((added, _), _)| may_append && is_closer(token) && (depth > 0 || !is_closer(added)))
        {
            depth += i32::from(matches!(*added, "[" | "{")) - i32::from(is_closer(added));
            rest = later;
        }
        match rest.split_first() {
            Some(((same, _), later)) if same == token => rest = later,
            other => return Some(other.map_or(last_line, |((_, line), _)| *line)),
        }
    }
    rest.first().filter(|_| !may_append).map(|(_, line)| *line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn difference(path: &str, old: &str, new: &str, may_append: bool) -> Option<u32> {
        first_difference(&data_tokens(path, old), &data_tokens(path, new), may_append)
    }

    #[test]
    fn comments_and_layout_of_data_do_not_count() {
        assert_eq!(difference("a.sql", "SELECT a,b FROM t;", "-- why\nSELECT a,\n  b /* both */ FROM t;", false), None);
        assert_eq!(difference("a.sql", "SELECT '-- a';", "\nSELECT '-- b';", false), Some(2));
        assert_eq!(difference("a.yml", "a:\n  b: 1\n", "a: # why\nb: 1\n", false), Some(2));
    }

    #[test]
    fn additions_are_allowed_only_at_an_end() {
        assert_eq!(difference("a.json", "{\"a\": [1]}", "{\"a\": [1, [2]], \"b\": 3}", true), None);
        assert_eq!(difference("a.json", "[1, 2]", "[1,\n3, 2]", true), Some(2));
        assert_eq!(difference("a.txt", "a\n", "a\nb\n", true), None);
        assert_eq!(difference("a.txt", "a\n", "a\nb\n", false), Some(2));
    }
}
