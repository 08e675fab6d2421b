//! Breaks that add what a clause forbids.

use uphold_contract::{Clause, FlowSource, Forbidden, Patterns, Permission};
use uphold_db::NodeRef;
use uphold_semantic::matching::{Matcher, compile};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::pattern::types_in;
use uphold_syntax::{Flags, Kind, Node};

use super::{Bench, Trial, insert};
use crate::report::Edit;

/// An endless loop around `{}`. Each language parses at least one of them.
const LOOPS: [&str; 5] = ["while (true) { {}; }", "for { {} }", "loop { {}; }", "while True: {}", "loop do {} end"];
/// A value of the type `{}`, likewise.
const CASTS: [&str; 4] = ["(value as {})", "(({}) value)", "value.({})", "{}()"];
/// In how many places an addition is tried.
const MAX_PLACES: usize = 3;

impl<'a> Bench<'_, 'a> {
    pub(super) fn additions(&self, clause: &Clause) -> Vec<Trial> {
        let plain = |_: NodeRef<'a>| Some(None);
        match clause {
            Clause::Forbid { subject, condition: Forbidden::InsideLoop, .. } => {
                self.with(subject, &self.bodies(), &LOOPS, &plain)
            }
            Clause::Forbid { subject, condition: Forbidden::Inside(opener), .. } => {
                let openings = self.matches(&Matcher::of(opener)).into_iter();
                let covered = openings.filter(|opening| self.evaluator.scope.covers(self.view, *opening));
                self.with(subject, &Vec::from_iter(covered.filter_map(block_opened_by)), &["{}"], &plain)
            }
            Clause::Forbid { subject, .. } => self.with(subject, &self.bodies(), &["{}"], &plain),
            Clause::Allow { subject, permission: Permission::In(allowed) } => {
                let (view, scope) = (self.view, &self.evaluator.scope);
                let others =
                    scope.files().filter(|&file| !allowed.iter().any(|it| it.matches(view.program.path(file))));
                let roots = others.flat_map(|file| scope.roots(view, file).to_vec()).map(|root| view.code(root));
                self.with(subject, &Vec::from_iter(roots.filter_map(body_of).take(MAX_PLACES * 4)), &["{}"], &plain)
            }
            Clause::ForbidFlow { source: FlowSource::Pattern(source), sink, .. } => {
                let value = |block: NodeRef<'a>| {
                    let examples = source.iter().filter_map(|it| {
                        compile(self.view, block.language(), it).as_ref().as_ref()?.example(None, None)
                    });
                    examples.into_iter().next().map(Some)
                };
                self.with(sink, &self.bodies(), &["{}"], &value)
            }
            Clause::ForbidFlow { source: FlowSource::Parameter(name), sink, .. } => {
                let (view, scope) = (self.view, &self.evaluator.scope);
                let has_it = |root: &NodeRef<'a>| {
                    let mut names = function::parameters(root.node).flat_map(function::parameter_names);
                    root.is(Kind::Function) && names.any(|it| it.text() == name.value)
                };
                let files = view.mentioning(name);
                let roots = files.iter().flat_map(|&file| scope.roots(view, file).to_vec()).map(|root| view.code(root));
                let bodies = Vec::from_iter(roots.filter(has_it).filter_map(body_of).take(MAX_PLACES));
                self.with(sink, &bodies, &["{}"], &|_| Some(Some(name.value.clone())))
            }
            _ => Vec::new(),
        }
    }

    fn bodies(&self) -> Vec<NodeRef<'a>> {
        self.roots().into_iter().filter_map(body_of).collect()
    }

    /// Adds a match of each pattern to one of some blocks, in one of some `frames`. `value` gives what goes into it.
    fn with(
        &self,
        subject: &Patterns,
        blocks: &[NodeRef<'a>],
        frames: &[&str],
        value: &dyn Fn(NodeRef<'a>) -> Option<Option<String>>,
    ) -> Vec<Trial> {
        let trial = |pattern: &str| {
            let written = types_in(pattern).first().map(|span| &pattern[span.clone()]);
            let casts = CASTS.map(|cast| written.map(|written| cast.replace("{}", written)));
            let mut places = Vec::from_iter(blocks.iter().copied().filter_map(first_statement));
            // Nothing can go before a statement that shares its line with its function's heading.
            places.sort_by_key(|it| {
                !it.node
                    .file()
                    .text()
                    .line(it.line())
                    .trim_start()
                    .starts_with(it.source().lines().next().unwrap_or_default())
            });
            let example = |before: NodeRef<'a>| {
                let (compiled, value) = (compile(self.view, before.language(), pattern), value(before)?);
                let pattern = compiled.as_ref().as_ref()?;
                let mut codes =
                    Vec::from_iter(casts.iter().filter_map(|it| pattern.example(it.as_deref(), value.as_deref())));
                codes.dedup();
                Some(codes.into_iter().map(move |code| (before, code)))
            };
            let examples = Vec::from_iter(places.into_iter().filter_map(example).take(MAX_PLACES).flatten());
            let framed = |(before, code): &(NodeRef<'a>, String)| {
                Vec::from_iter(frames.iter().flat_map(|frame| statements(*before, &frame.replace("{}", code))))
            };
            let (site, attempts) = (examples.first()?.0.location(), examples.iter().flat_map(framed).collect());
            Some(Trial { site, description: format!("a match of `{pattern}` is added"), attempts, is_alone: true })
        };
        subject.iter().filter_map(|pattern| trial(pattern)).collect()
    }
}

fn body_of(root: NodeRef<'_>) -> Option<NodeRef<'_>> {
    if root.is(Kind::Module) { Some(root) } else { function::body(root.node).map(|body| root.at(body)) }
}

/// The block of a `with`, or the body of the callback, that some code opens.
fn block_opened_by(opening: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let callback =
        opening.is(Kind::Call).then(|| call::callback(opening.node)).flatten().filter(|it| it.is(Kind::Function));
    let with = || opening.ancestors().take(3).find_map(ast::With::cast).map(ast::With::body);
    let block = callback.and_then(function::body).or_else(with);
    block.map(|block| opening.at(block))
}

pub(super) fn first_statement(block: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let can_follow = |statement: &Node<'_>| statement.span() != block.span() || !statement.has(Flags::IMPLICIT);
    block.children().filter(|it| !it.is(Kind::Import)).find(can_follow).map(|statement| block.at(statement))
}

/// The ways to put some code before a statement: with a semicolon, without one, and before the whole function.
pub(super) fn statements(before: NodeRef<'_>, code: &str) -> Vec<Vec<Edit>> {
    let ahead_of = |next: NodeRef<'_>, end: &str| {
        let line = next.node.file().text().line(next.line());
        let line_break = format!("\n{}", &line[..line.len() - line.trim_start().len()]);
        vec![insert(next, next.span().start, format!("{code}{end}\n").replace('\n', &line_break))]
    };
    vec![ahead_of(before, ";"), ahead_of(before, ""), ahead_of(before.unit(), "")]
}
