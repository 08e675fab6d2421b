//! The phrases of the report, which are the same in every format. Names in them stand in backticks.

use uphold_engine::report::Status;
use uphold_review::report::{
    Behaviour, ChangeKind, Direction, FileChange, FileStatus, FunctionChange, Lines, Overview, Part, Radius,
    Reformatted, Scope, Symbol, Tested,
};

use crate::output::Outcome;
use crate::output::tone::Tone;
use crate::terminal::count;

/// The contracts that the change touched, the worst first, each with how it fared.
pub fn contracts<'a>(outcome: &Outcome<'a>) -> Vec<(&'a str, &'static str, Tone)> {
    let mut touched: Vec<_> = outcome.report.contracts.iter().filter(|it| it.status != Status::Untouched).collect();
    touched.sort_by_key(|contract| std::cmp::Reverse(contract.status));
    let described = touched.into_iter().map(|contract| {
        let words = outcome.status_in_words(contract);
        let tone = match contract.status {
            Status::Held => Tone::Good,
            Status::Violated if words == "violated" => Tone::Bad,
            Status::Violated | Status::Unknown => Tone::Warn,
            Status::NotRun | Status::Untouched => Tone::Plain,
        };
        (contract.id.as_str(), words, tone)
    });
    described.collect()
}

pub fn direction(line: &Behaviour) -> (&'static str, Tone) {
    match line.change {
        Direction::Lost => ("lost", if line.notable { Tone::Bad } else { Tone::Warn }),
        Direction::Gained => ("gained", Tone::Good),
    }
}

/// "added in 0123456789: Charge only once"
pub fn history(line: &Behaviour) -> Option<String> {
    Some(line.removed.as_ref()?.added_in.as_ref()?.to_string())
}

/// "2 added, 1 body"
pub fn function_counts(file: &FileChange) -> String {
    let mut kinds = Vec::from_iter(file.functions.iter().filter_map(|function| function.changes.first().copied()));
    kinds.sort();
    Vec::from_iter(kinds.chunk_by(|one, other| one == other).map(|all| format!("{} {}", all.len(), kind(all[0]).0)))
        .join(", ")
}

pub fn kind(kind: ChangeKind) -> (&'static str, Tone) {
    match kind {
        ChangeKind::Added => ("added", Tone::Good),
        ChangeKind::Removed => ("removed", Tone::Bad),
        ChangeKind::Moved => ("moved", Tone::Plain),
        ChangeKind::Renamed => ("renamed", Tone::Warn),
        ChangeKind::Signature => ("signature", Tone::Warn),
        ChangeKind::Body => ("body", Tone::Info),
        ChangeKind::Comments => ("comments only", Tone::Plain),
        ChangeKind::Layout => ("layout only", Tone::Plain),
    }
}

pub fn kinds(function: &FunctionChange) -> String {
    function.changes.iter().map(|each| kind(*each).0).collect::<Vec<_>>().join(", ")
}

/// Where a function that was moved or renamed came from.
pub fn origin(function: &FunctionChange) -> Option<String> {
    let was = function.was.as_ref()?;
    Some(match (was.name == function.symbol.name, was.path == function.symbol.path) {
        (true, true) => format!("was at line {}", was.line),
        (true, false) => format!("was in `{}`", was.path),
        (false, true) => format!("was `{}`", was.name),
        (false, false) => format!("was `{}` in `{}`", was.name, was.path),
    })
}

/// What is worth saying about a file besides its size.
pub fn file_remark(file: &FileChange) -> Option<String> {
    let status = match (file.status, &file.old_path) {
        (FileStatus::Added, _) => Some("new file".to_owned()),
        (FileStatus::Removed, _) => Some("deleted".to_owned()),
        (_, old_path) => old_path.as_ref().map(|path| format!("moved from `{path}`")),
    };
    let skipped = file.skipped.as_ref().map(|reason| format!("not examined, because {reason}"));
    status.into_iter().chain(skipped).reduce(|status, skipped| format!("{status}; {skipped}"))
}

pub fn lines(lines: Lines) -> String {
    format!("+{} -{}", lines.added, lines.removed)
}

pub fn size(overview: &Overview) -> String {
    let (files, scope) = (count(overview.files.len(), "file"), &overview.scope);
    format!("{files}, {}; without moves and layout, {}", lines(scope.lines), lines(scope.net_lines))
}

pub fn place(symbol: &Symbol) -> String {
    format!("{}:{}", symbol.path, symbol.line)
}

/// "3 direct callers, 12 indirect"
pub fn callers(radius: &Radius) -> String {
    let least = if radius.complete { "" } else { "at least " };
    let callers = match (radius.direct_count, radius.indirect_count) {
        (0, _) if radius.example_count > 0 => "no caller in product code".to_owned(),
        (0, _) if radius.complete => "no caller found".to_owned(),
        (0, _) => "too many possible callers to follow".to_owned(),
        (direct, 0) => format!("{least}{}", count(direct, "direct caller")),
        (direct, indirect) => format!("{least}{}, {indirect} indirect", count(direct, "direct caller")),
    };
    match radius.example_count {
        0 => callers,
        examples => format!("{callers}, and {examples} in examples or benchmarks"),
    }
}

/// "called by `a`, `b`, `c` and 7 more"
pub fn called_by(radius: &Radius) -> Option<String> {
    let direct = radius.callers.iter().filter(|caller| caller.depth == 1).map(|caller| &caller.function.name);
    (radius.direct_count > 0).then(|| format!("called by {}", some_of(direct, radius.direct_count)))
}

pub fn tests(radius: &Radius) -> (String, Tone) {
    match radius.tested {
        Tested::Yes => (format!("reached by {}", count(radius.test_count, "test")), Tone::Good),
        Tested::Unknown => ("not known to be tested".to_owned(), Tone::Plain),
        Tested::No => ("no test reaches it".to_owned(), Tone::Bad),
    }
}

pub fn untested(radius: &Radius) -> Option<String> {
    (radius.untested_count > 0).then(|| format!("{} that no test reaches", count(radius.untested_count, "caller")))
}

pub fn unresolved(radius: &Radius) -> Option<String> {
    (radius.unresolved_count > 0).then(|| count(radius.unresolved_count, "unresolved call"))
}

/// The parts that have files, each with its title.
pub fn parts(scope: &Scope) -> impl Iterator<Item = (&'static str, Tone, &Part)> {
    let main = if scope.parts.len() == 1 { "one linked part" } else { "main part" };
    let titles = std::iter::once((main, Tone::Info)).chain(std::iter::repeat(("unrelated part", Tone::Warn)));
    let parts = titles.zip(&scope.parts).map(|((title, tone), part)| (title, tone, part));
    parts.chain([("other files", Tone::Plain, &scope.other)]).filter(|(_, _, part)| !part.files.is_empty())
}

/// The scope in lines of plain text.
pub fn scope(overview: &Overview) -> Vec<String> {
    let parts = parts(&overview.scope).map(|(title, _, part)| {
        format!("{title}, {}: {}", lines(part.lines), some_of(part.files.iter(), part.files.len()))
    });
    let reformatted = overview.scope.reformatted.iter().map(|file| format!("only reformatted: {}", reformatted(file)));
    (!overview.files.is_empty()).then(|| size(overview)).into_iter().chain(parts).chain(reformatted).collect()
}

pub fn reformatted(file: &Reformatted) -> String {
    match &file.functions[..] {
        [] => format!("all of `{}`", file.path),
        functions => format!("{} in `{}`", some_of(functions.iter(), functions.len()), file.path),
    }
}

/// "`a`, `b`, `c` and 7 more"
pub fn some_of(names: impl Iterator<Item = impl AsRef<str>>, all: usize) -> String {
    const MOST: usize = 3;
    let shown: Vec<String> = names.take(MOST).map(|name| format!("`{}`", name.as_ref())).collect();
    match all.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn limits(overview: &Overview) -> impl Iterator<Item = &String> {
    overview.blast_radius.limits.iter().chain(&overview.scope.limits)
}
