//! Finds the code in Markdown. Each text that is made here keeps every line at its number.

enum Line<'t> {
    Prose(&'t str),
    /// A line of a fenced block, with what follows the block's opening fence.
    Fenced {
        info: &'t str,
        text: &'t str,
    },
    /// Front matter, or a closing fence.
    Other,
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let front_matter = text.starts_with("---").then(|| text.lines().skip(1).position(|line| line == "---")).flatten();
    let mut open: Option<(&str, &str)> = None;
    text.lines().enumerate().map(move |(index, line)| {
        let content = line.trim_start();
        let info = content.trim_start_matches(['`', '~']);
        let fence = &content[..content.len() - info.len()];
        match open {
            _ if front_matter.is_some_and(|length| index < length + 2) => Line::Other,
            Some((opening, _)) if fence.starts_with(opening) && info.trim().is_empty() => {
                open = None;
                Line::Other
            }
            Some((_, info)) => Line::Fenced { info, text: line },
            None if (fence.starts_with("```") && !info.contains('`')) || fence.starts_with("~~~") => {
                open = Some((fence, info.trim()));
                Line::Fenced { info: info.trim(), text: info }
            }
            None => Line::Prose(line),
        }
    })
}

/// The chunks and the inline code that R Markdown and Quarto run.
pub(super) fn chunks(text: &str) -> String {
    let mut code = String::new();
    for line in lines(text) {
        match line {
            Line::Fenced { info, text } if info.starts_with('{') && !info.starts_with("{.") => code += text,
            Line::Prose(prose) => {
                let spans = prose.split('`').skip(1).step_by(2);
                code.extend(spans.filter_map(|span| span.strip_prefix("r ").or(span.starts_with('{').then_some(span))));
            }
            _ => {}
        }
        code.push('\n');
    }
    code
}

/// MDX's paragraphs of imports and exports, and the rest of it without the code that it only shows.
pub(super) fn statements_and_template(text: &str) -> (String, String) {
    let (mut statements, mut template) = (String::new(), String::new());
    let (mut starts_paragraph, mut is_statement, mut depth) = (true, false, 0);
    for line in lines(text) {
        let prose = if let Line::Prose(prose) = line { prose } else { "" };
        // A statement goes on over an empty line for as long as a bracket is open.
        if starts_paragraph && depth <= 0 {
            (is_statement, depth) = (prose.starts_with("import ") || prose.starts_with("export "), 0);
        }
        if is_statement {
            depth += prose.matches(['{', '(']).count() as isize - prose.matches(['}', ')']).count() as isize;
            statements += prose;
        } else {
            push_without_code_spans(&mut template, prose);
        }
        starts_paragraph = prose.trim().is_empty();
        statements.push('\n');
        template.push('\n');
    }
    (statements, template)
}

/// Inside braces, a backtick opens a string and not a code span.
fn push_without_code_spans(template: &mut String, prose: &str) {
    let (mut depth, mut is_shown, mut is_escaped) = (0, false, false);
    for character in prose.chars() {
        match character {
            '`' if depth <= 0 => is_shown = !is_shown,
            _ if is_shown || is_escaped => {}
            _ => {
                depth += i32::from(character == '{') - i32::from(character == '}');
                template.push(character);
            }
        }
        is_escaped = character == '\\' && depth <= 0;
    }
}
