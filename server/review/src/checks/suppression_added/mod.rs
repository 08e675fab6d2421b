//! `suppression-added`: a comment or attribute that silences a tool.

mod untyped;

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use uphold_db::NodeRef;
use uphold_engine::{Finding, Severity};
use uphold_grammars::project::{Directive, Reach, Suppressions};
use uphold_syntax::ast::{self, call, last_name};
use uphold_syntax::{Kind, Node, Span, Text};

use crate::code::is_inner_attribute;
use crate::code::nodes_near;
use crate::context::{ChangedFile, Context, Version, differing_lines};
use crate::findings::{Details, by_cause, location_in};
use crate::table::{is_aside, is_tooling};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "suppression-added",
    what: "A blanket suppression is added: one that names no code, such as a bare `# noqa`, `@ts-ignore` or \
        `#[allow(warnings)]`, or one that covers the whole of a file that was checked before, such as `@ts-nocheck`. \
        One that names its code on one line or item is info. So is a bare one on a line of a test, an example or a \
        script, or where the files around it already have several. Typed product code that is cast or widened to `any` or \
        `Any`, or cast by way of `unknown`, counts too; a cast of a value whose type is not evident is info.\n\n\
        It stays quiet when the suppression moved with its code.",
    why: "A blanket suppression hides the complaint in hand, and every later one in the same place.",
    example: Example {
        before: &[("total.ts", "export const total: number = 1;\n")],
        after: &[("total.ts", "// @ts-nocheck\nexport const total: number = \"1\";\n")],
    },
    cannot_see: "Whether a suppression is justified, and other ways around a type checker, such as a wrong cast or `!`.",
    run,
};

struct Suppression<'a> {
    module: NodeRef<'a>,
    span: Span,
    /// The directive or decorator, without its codes.
    name: &'a str,
    /// Empty when it silences everything.
    codes: Vec<String>,
    is_file_wide: bool,
    is_narrow: bool,
    /// The line of code that it applies to.
    subject: &'a str,
    file: usize,
}

fn run(context: &Context<'_>) -> Vec<Finding> {
    [directives(context), untyped::escapes(context)].concat()
}

fn directives(context: &Context<'_>) -> Vec<Finding> {
    let in_files = |is_old: bool, wanted_only: bool| -> Vec<Suppression<'_>> {
        let files = context.files.iter().enumerate().filter(|(_, file)| file.is_wanted || !wanted_only);
        files.flat_map(|(index, file)| suppressions(file, index, is_old)).collect()
    };
    if in_files(false, true).is_empty() {
        return Vec::new();
    }
    let (mut olds, mut news) = (in_files(true, false), in_files(false, false));
    let rounds: [fn(&Suppression<'_>, &Suppression<'_>) -> bool; 3] = [
        |old, new| old.file == new.file && old.subject == new.subject && old.name == new.name,
        |old, new| old.subject == new.subject,
        |old, new| old.name == new.name && (new.is_file_wide || is_alike(old.subject, new.subject)),
    ];
    for is_same_place in rounds {
        news.retain(|new| {
            let earlier = olds.iter().position(|old| is_same_place(old, new) && old.includes(new));
            earlier.map(|index| olds.remove(index)).is_none()
        });
    }
    let findings = news.iter().map(|new| (new.file, finding(context, new)));
    let (listed, blanket): (Vec<_>, Vec<_>) = findings.partition(|(_, finding)| finding.severity == Severity::Info);
    by_cause(blanket).into_iter().chain(listed.into_iter().map(|(_, finding)| finding)).collect()
}

impl Suppression<'_> {
    fn includes(&self, other: &Suppression<'_>) -> bool {
        let has_codes = !other.codes.is_empty() && other.codes.iter().all(|code| self.codes.contains(code));
        (self.codes.is_empty() || has_codes)
            && (self.is_file_wide || !other.is_file_wide)
            && (!self.is_narrow || other.is_narrow)
    }
}

/// Whether two lines share half of their words.
fn is_alike(old: &str, new: &str) -> bool {
    let words = |line| str::split(line, |each: char| !each.is_alphanumeric()).filter(|word| !word.is_empty());
    let shared = words(new).filter(|word| words(old).any(|each| each == *word)).count();
    shared * 2 >= words(old).count().min(words(new).count())
}

/// Whether it is one line's, in code that is no part of the product or that already has many like it.
fn is_usual<'a>(context: &Context<'a>, suppression: &Suppression<'a>, written: &str) -> bool {
    let count_in = |file| {
        let lines = context.old.text(file).map_or("", |text| text.as_str()).lines();
        lines.filter(|line| line.trim_end().ends_with(written)).count()
    };
    let module = suppression.module;
    !suppression.is_file_wide
        && (is_aside(module.path) || is_tooling(module.path) || context.is_a_habit_near(module, count_in))
}

fn finding<'a>(context: &Context<'a>, suppression: &Suppression<'a>) -> Finding {
    let file = &context.files[suppression.file];
    let text = suppression.module.node.file().text();
    let written = text.slice(suppression.span).lines().next().unwrap_or_default().trim_end_matches("*/").trim();
    let location = location_in(suppression.module, suppression.span);
    let codes =
        suppression.codes.iter().map(|code| format!("`{}`", code.replace('.', "::"))).collect::<Vec<_>>().join(", ");
    let (what, place) = (
        if codes.is_empty() { "every complaint" } else { &codes },
        if suppression.is_file_wide { "in the whole file" } else { "here" },
    );
    let is_blanket = (codes.is_empty() && !suppression.is_narrow)
        || (suppression.is_file_wide && file.old.is_some() && !file.is_test);
    match is_blanket {
        true => CHECK
            .graded(!is_usual(context, suppression, written), location, format!("`{written}` silences {what} {place}"))
            .help("Mend what the tool reports. If it is wrong, name its code on the one line."),
        false if codes.is_empty() => CHECK.info(location, format!("`{written}` silences a tool {place}")),
        false => CHECK.info(location, format!("`{}` silences {what} {place}", suppression.name)),
    }
}

/// The suppressions in the lines that differ between a file's versions.
fn suppressions<'a>(file: &ChangedFile<'a>, index: usize, is_old: bool) -> Vec<Suppression<'a>> {
    let (own, other) = if is_old { (file.old, file.new) } else { (file.new, file.old) };
    let Some(module) = own.and_then(Version::module) else { return Vec::new() };
    let (source, data) = (module.node.file(), &module.language().data().project().suppressions);
    let text: &Text = source.text();
    let unchanged = Text::default();
    let other = other.and_then(Version::text).unwrap_or(&unchanged);
    let mut lines = marked_lines(text, other, data);
    // Asking for comments is slow, so lines that the other version has too are dropped first.
    let key = |text: &Text, line: u32| FxBuildHasher.hash_one((text.line(line), text.line(line + 1)));
    let mut kept: FxHashMap<u64, usize> = FxHashMap::default();
    for line in marked_lines(other, text, data) {
        *kept.entry(key(other, line)).or_default() += 1;
    }
    lines.retain(|&line| kept.get_mut(&key(text, line)).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
    let mut found = Vec::new();
    for line in lines.into_iter().map(|line| text.line_span(line)) {
        found.extend(
            source.comments(line).into_iter().flat_map(|each| in_comment(module, each.span, data, file.is_test)),
        );
        let nodes = nodes_near(module.node, line).take_while(|_| !data.decorators.is_empty());
        let decorators =
            nodes.filter(|node| node.is(Kind::Decorator) && line.range().contains(&node.span().range().start));
        found.extend(decorators.filter_map(|node| in_decorator(module.at(node), data)));
    }
    found.into_iter().map(|each| Suppression { file: index, ..each }).collect()
}

/// The lines that may hold a suppression, between the first and the last place where two texts differ.
fn marked_lines(text: &Text, other: &Text, data: &Suppressions) -> Vec<u32> {
    let region = differing_lines(text, other.as_str());
    let words = data.directives.iter().filter_map(|each| each.text.split([' ', '-']).max_by_key(|word| word.len()));
    let markers: BTreeSet<&str> = words.chain(data.decorators.iter().map(String::as_str)).collect();
    let hits = markers.into_iter().flat_map(|marker| memchr::memmem::find_iter(text.slice(region).as_bytes(), marker));
    let lines: BTreeSet<u32> = hits.map(|at| text.line_of(region.start + at as u32)).collect();
    lines.into_iter().collect()
}

fn in_comment<'a>(module: NodeRef<'a>, span: Span, data: &'static Suppressions, is_test: bool) -> Vec<Suppression<'a>> {
    let text: &'a Text = module.node.file().text();
    let line = text.line_of(span.start);
    let before = text.slice(Span { start: text.line_span(line).start, end: span.start });
    // One comment can hold several directives, each after a mark of its own.
    let parts = text.slice(span).split('#').flat_map(|part| part.split("//"));
    let found = parts.filter_map(|part| {
        let part = part.trim_start_matches(['/', '*', ' ', '\t']);
        let (directive, rest) =
            data.directives.iter().find_map(|each| Some((each, after_directive(part, &each.text)?)))?;
        let is_ended = directive.until.as_ref().is_some_and(|until| text.as_str()[span.end as usize..].contains(until));
        let is_file_wide = !is_ended
            && match directive.reach {
                Reach::File => true,
                Reach::Scope => {
                    before.is_empty()
                        && (directive.until.is_some()
                            || module.children().all(|each| each.span().start >= span.start || each.span().end == 0))
                }
                Reach::Line | Reach::NextLine => false,
            };
        let subject = if before.trim().is_empty() { text.line(line + 1) } else { before };
        let is_narrow = directive.narrow || (directive.expects && (is_test || rest.contains(char::is_alphabetic)));
        let codes = named(codes(directive, rest), data);
        Some(Suppression {
            module,
            span,
            name: &directive.text,
            codes,
            is_file_wide,
            is_narrow,
            subject: subject.trim(),
            file: 0,
        })
    });
    found.collect()
}

/// What follows a directive at the start of a comment.
fn after_directive<'t>(comment: &'t str, directive: &str) -> Option<&'t str> {
    let rest = directive.split(' ').try_fold(comment, |rest, word| rest.trim_start().strip_prefix(word))?;
    (!rest.starts_with(|next: char| next.is_alphanumeric() || next == '-')).then_some(rest)
}

fn codes(directive: &Directive, rest: &str) -> Vec<String> {
    let list = directive.codes_after.as_ref().and_then(|mark| rest.trim_start().strip_prefix(mark.trim()));
    let list = list.unwrap_or_default().trim_end_matches("*/").split("--").next().unwrap_or_default();
    let list = list.split([']', ')']).next().and_then(|list| list.split("//").next()).unwrap_or_default();
    let firsts = list.split(',').filter_map(|code| code.split_whitespace().next());
    firsts.map(|code| code.trim_matches(['"', ':']).to_owned()).filter(|code| !code.is_empty()).collect()
}

/// No codes, if one of them stands for all.
fn named(codes: Vec<String>, data: &Suppressions) -> Vec<String> {
    if codes.iter().any(|code| data.blanket_codes.contains(code)) { Vec::new() } else { codes }
}

fn in_decorator<'a>(decorator: NodeRef<'a>, data: &Suppressions) -> Option<Suppression<'a>> {
    let applied = ast::Decorator::of(decorator.node).expression();
    let callee = if applied.is(Kind::Call) { call::callee(applied) } else { applied };
    let name = last_name(callee).filter(|name| data.decorators.iter().any(|each| each == name))?;
    let values = call::arguments(applied)
        .filter(|each| ast::key_text(*each).is_none_or(|key| key == "value"))
        .map(call::value_of);
    let values = values.flat_map(|value| if value.is(Kind::List) { value.children().collect() } else { vec![value] });
    let codes = values.map(|value| if value.is(Kind::String) { value.text().to_owned() } else { call::dotted(value) });
    let text: &'a Text = decorator.node.file().text();
    let item = decorator.parent().and_then(Node::parent).map(Node::text).filter(|name| !name.is_empty());
    Some(Suppression {
        module: decorator.root(),
        span: decorator.span(),
        name,
        codes: named(codes.collect(), data),
        is_file_wide: is_inner_attribute(decorator.node)
            && decorator.parent().is_some_and(|parent| parent.is(Kind::Module)),
        is_narrow: false,
        subject: item.unwrap_or_else(|| text.line(text.line_of(decorator.span().end) + 1).trim()),
        file: 0,
    })
}
