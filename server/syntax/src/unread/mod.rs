//! Code that Uphold has no grammar for: which files hold it, and what it is without comments and layout.

mod lexer;
mod markdown;
mod markup;

use std::sync::LazyLock;

use globset::GlobSet;
pub use lexer::{Token, comments_and_strings, tokens};
use serde_json::Value;
use uphold_grammars::unread::UNREAD;
pub use uphold_grammars::unread::{Container, Format};

use crate::Language;
use crate::languages::{compile_globs, file_name};

/// The format of a file whose name says that it may hold code which is not read.
pub fn format_of_path(path: &str) -> Option<&'static Format> {
    by_extension(&UNREAD.code, path).or_else(|| by_name(path)).filter(|_| Language::of_path(path).is_none())
}

/// The format of a script, by the program that its `#!` line names.
pub fn format_of_script(text: &str) -> Option<&'static Format> {
    static OTHER: LazyLock<Format> = LazyLock::new(|| Format { indented: true, ..Format::default() });
    let command = text.strip_prefix("#!")?.lines().next().filter(|line| line.trim_start().starts_with('/'))?;
    let without_version = |word| file_name(word).trim_end_matches(|each: char| each.is_ascii_digit() || each == '.');
    let named = |program: &str| UNREAD.code.iter().find(|format| format.interpreters.iter().any(|it| it == program));
    Some(command.split_whitespace().map(without_version).find_map(named).unwrap_or(&OTHER))
}

/// The format in which a whole file of data or code can be split into tokens.
pub fn format_of_text(path: &str) -> Option<&'static Format> {
    let is_plain = |format: &&Format| format.container.is_none() && !format.comments.is_empty();
    by_extension(&UNREAD.data, path).or_else(|| format_of_path(path).filter(is_plain))
}

/// How any file's comments are written, also one that should have been read and does not parse. By default, with `#`.
pub fn format_of_comments(path: &str) -> &'static Format {
    static OTHER: LazyLock<Format> =
        LazyLock::new(|| Format { comments: vec![("#".into(), "\n".into())], ..Format::default() });
    by_extension(&UNREAD.data, path)
        .or_else(|| by_extension(&UNREAD.code, path))
        .or_else(|| by_name(path))
        .unwrap_or(&OTHER)
}

fn by_extension(formats: &'static [Format], path: &str) -> Option<&'static Format> {
    let (_, extension) = file_name(path).rsplit_once('.')?;
    formats.iter().find(|format| format.extensions.iter().any(|each| each.eq_ignore_ascii_case(extension)))
}

fn by_name(path: &str) -> Option<&'static Format> {
    let mut parts = file_name(path).split('.');
    let (name, extension) = (parts.next()?, parts.next_back());
    let is_companion = UNREAD.companions.iter().any(|each| Some(each.as_str()) == extension);
    UNREAD.code.iter().find(|format| !is_companion && format.names.iter().any(|each| each == name))
}

/// Whether such code at this path is, by convention, neither a test nor a part of the build.
pub fn is_product_path(path: &str) -> bool {
    !is_test_path(path) && !is_tooling_path(path)
}

/// Whether a path is that of a test, by the conventions that all languages share.
pub(crate) fn is_test_path(path: &str) -> bool {
    static TESTS: LazyLock<GlobSet> = LazyLock::new(|| compile_globs(&UNREAD.tests));
    TESTS.is_match(path)
}

/// Whether a path is that of a script that builds or checks a project.
pub fn is_tooling_path(path: &str) -> bool {
    static TOOLING: LazyLock<GlobSet> = LazyLock::new(|| compile_globs(&UNREAD.tooling));
    TOOLING.is_match(path)
}

/// Whether a path is in documentation, an example or a benchmark.
pub fn is_sample_path(path: &str) -> bool {
    static SAMPLES: LazyLock<GlobSet> = LazyLock::new(|| compile_globs(&UNREAD.samples));
    SAMPLES.is_match(path)
}

/// Whether a folder is named like those of installed packages or of a build's output.
pub fn is_tool_folder(path: &str) -> bool {
    static FOLDERS: LazyLock<GlobSet> = LazyLock::new(|| compile_globs(&UNREAD.tool_folders));
    FOLDERS.is_match(path)
}

/// A line that holds code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CodeLine {
    /// In a notebook, it is always 1.
    pub number: u32,
    /// Its tokens, each followed by a space.
    pub code: String,
}

impl CodeLine {
    /// Whether this is an import, and `other` is one that has all of its names.
    pub fn is_import_within(&self, other: &CodeLine) -> bool {
        let is_import = |line: &CodeLine| UNREAD.imports.iter().any(|word| line.code.split(' ').next() == Some(word));
        let mut others = other.code.split(' ');
        is_import(self) && is_import(other) && self.code.split(' ').all(|token| others.any(|each| each == token))
    }
}

/// The code of a file, without comments, layout, styles and prose.
pub fn code_lines(format: &Format, text: &str) -> Vec<CodeLine> {
    match format.container {
        None => lines_of(&tokens(format, text)),
        Some(Container::Notebook) => {
            let cells = code_cells(text).unwrap_or_else(|| text.to_owned());
            lines_of(&tokens(format, &cells)).into_iter().map(|line| CodeLine { number: 1, ..line }).collect()
        }
        Some(Container::MarkdownChunks) => lines_of(&tokens(format, &markdown::chunks(text))),
        Some(Container::MarkdownComponent) => {
            let (statements, template) = markdown::statements_and_template(text);
            let mut found = tokens(format, &statements);
            found.retain(|(token, _)| *token != ";");
            found.extend(markup::code_tokens(format, Container::Component, &template));
            found.sort_by_key(|(_, line)| *line);
            lines_of(&found)
        }
        Some(container) => lines_of(&markup::code_tokens(format, container, text)),
    }
}

fn code_cells(notebook: &str) -> Option<String> {
    let notebook: Value = serde_json::from_str(notebook).ok()?;
    let mut code = String::new();
    for cell in notebook["cells"].as_array()?.iter().filter(|cell| cell["cell_type"] == "code") {
        let parts = cell["source"].as_array().map_or(std::slice::from_ref(&cell["source"]), Vec::as_slice);
        code.extend(parts.iter().filter_map(Value::as_str).chain(["\n"]));
    }
    Some(code)
}

fn lines_of(tokens: &[Token<'_>]) -> Vec<CodeLine> {
    let mut lines: Vec<CodeLine> = Vec::new();
    for (index, &(token, number)) in tokens.iter().enumerate() {
        let closes_a_list = || tokens.get(index + 1).is_some_and(|(next, _)| matches!(*next, ")" | "]" | "}"));
        if token == "," && closes_a_list() {
            continue;
        }
        // Only some quotes interpolate, and for other text a formatter may choose either.
        let is_plain_string = token.starts_with('\'') && !token.contains(['$', '#', '\\', '"']);
        let code = if is_plain_string { token.replace('\'', "\"") + " " } else { format!("{token} ") };
        match lines.last_mut().filter(|line| line.number == number) {
            Some(line) => line.code.push_str(&code),
            None => lines.push(CodeLine { number, code }),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(path: &str, text: &str) -> String {
        let format = format_of_path(path).or_else(|| format_of_script(text)).unwrap();
        code_lines(format, text).iter().map(|line| format!("{}: {}", line.number, line.code)).collect()
    }

    #[test]
    fn comments_and_layout_are_not_code() {
        assert_eq!(code("a.cr", "# why\nrun( 'a', ) # how\n  \"#{b} # c\""), "2: run ( \"a\" ) 3: \"#{b} # c\" ");
        assert_eq!(code("a.swift", "f(\"a\\\" // b\") /* c */ g() /* d"), "1: f ( \"a\\\" // b\" ) g ( ) / * d ");
        assert_eq!(code("run", "#!/usr/bin/env -S python3.12 -u\nif a:\n b"), "2: if a : 3:   b ");
    }

    #[test]
    fn comments_and_strings_do_not_start_inside_each_other() {
        let text = "f(\"a // \\\" b\"); // it's \"c\"\n/* d */ g('\"');";
        let (comments, strings) = comments_and_strings(format_of_comments("a.m"), text);
        let slices = |spans: &[crate::Span]| Vec::from_iter(spans.iter().map(|span| &text[span.range()]));
        assert_eq!(slices(&strings), ["\"a // \\\" b\"", "'\"'"]);
        assert_eq!(slices(&comments), ["// it's \"c\"\n/* d */"]);
    }

    #[test]
    fn a_page_holds_code_in_scripts_and_handlers() {
        let page = "<p title='<!--'>{a}</p><SCRIPT>b();</SCRIPT>\n<a onclick=\"c()\" href='javascript:d'>-->";
        assert_eq!(code("a.html", page), "1: b ( ) 2: onclick c ( ) href javascript : d ");
        assert_eq!(code("a.html", "<script type=\"application/json\">1</script><!-- <script>a</script> -->"), "");
    }

    #[test]
    fn a_component_holds_code_in_its_template_too() {
        let component = "<p class=\"a\" :class=\"b\" v-if=\"c\">d {{ e }}</p>\n<style>p { f: g }</style>";
        assert_eq!(code("a.vue", component), "1: v - if c { { e } } ");
        assert_eq!(code("a.astro", "---\na()\n---\n<p id={b}>c</p>"), "2: a ( ) 4: { b } ");
    }

    #[test]
    fn markdown_holds_code_where_it_is_run_and_not_only_shown() {
        let page = "---\na: b\n---\nexport const c =\n  d;\n\nimporting `{e}` <F g={h} />\n```js\n{i}\n```\n{j}";
        assert_eq!(code("a.mdx", page), "4: export const c = 5: d 7: { h } 11: { j } ");
        let report = "a `r b` `c`\n```{r}\nd() # e\n```\n````r\n```{r}\nf\n```\n````\n";
        assert_eq!(code("a.Rmd", report), "1: b 2: { r } 3: d ( ) ");
    }

    #[test]
    fn some_files_are_known_by_their_name() {
        assert!(["a/Rakefile", "Jenkinsfile.release"].iter().all(|path| format_of_path(path).is_some()));
        assert!(["Gemfile.lock", "LICENSE"].iter().all(|path| format_of_path(path).is_none()));
    }

    #[test]
    fn a_notebook_holds_code_in_its_code_cells() {
        let cells = r#"{"cell_type": "markdown", "source": "a"}, {"cell_type": "code", "source": ["b\n", "c"]}"#;
        assert_eq!(code("a.ipynb", &format!("{{\"cells\": [{cells}]}}")), "1: b 1: c ");
    }

    #[test]
    fn text_that_is_cut_off_anywhere_is_split_all_the_same() {
        let text = "---\né\n---<a b='é' @c=é d={é}><script é>'é\\é /*é*/</script><style>é</style><!--é-->{é}";
        for (end, _) in text.char_indices() {
            ["a.vue", "a.html", "a.cr", "a.ipynb", "a.mdx", "a.Rmd"]
                .iter()
                .for_each(|path| _ = code(path, &text[..end]));
        }
        assert!(is_product_path("app/a.rb") && !is_product_path("spec/a.rb") && !is_product_path("a.sh"));
        assert!(is_sample_path("docs/a.vue") && is_tool_folder("web/node_modules"));
    }
}
