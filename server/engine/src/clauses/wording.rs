//! Puts breaches into words.

use uphold_contract::{Clause, FlowSource, FlowTarget, Forbidden, Patterns, Permission, Requirement};
use uphold_db::NodeRef;
use uphold_diff::owner_of;
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;
use uphold_syntax::Kind;
use uphold_syntax::ast::{excerpt, function};

use super::breach::{Breach, Doubt, Hint};
use super::context::MAX_CHAIN;
use crate::report::{Location, Related};

pub fn quoted(patterns: &Patterns) -> String {
    Matcher::of(patterns).to_string()
}

pub fn named(function: NodeRef<'_>) -> String {
    match function.kind() {
        Kind::Class => format!("`{}`", function.text()),
        Kind::Module => "the top level of this file".to_owned(),
        _ if function::name(function.node).is_some() => format!("`{}`", function::label(function.node)),
        _ if function.parent().is_some_and(|parent| parent.is(Kind::Call)) => {
            format!("the callback of `{}`", function::label(function.node))
        }
        _ => "a closure".to_owned(),
    }
}

/// The first line of some code, or the last of a function that is left at its end.
fn exit_location(exit: NodeRef<'_>) -> Location {
    let text = exit.node.file().text();
    let is_end = matches!(exit.kind(), Kind::Function | Kind::Module);
    let line = text.line_span(if is_end { text.line_of(exit.span().end.saturating_sub(1)) } else { exit.line() });
    let indent = text.slice(line).len() - text.slice(line).trim_start().len();
    let start = if is_end { line.start + indent as u32 } else { exit.span().start };
    Location::new(exit.path, text, uphold_syntax::Span { start, end: exit.span().end.min(line.end).max(start) })
}

fn way_out(exit: NodeRef<'_>) -> String {
    match exit.kind() {
        Kind::Function | Kind::Module => "reach its end".to_owned(),
        _ => format!("leave by `{}`", excerpt(exit.node)),
    }
}

/// What broke, and what to do about it.
pub fn describe(view: &View<'_>, clause: &Clause, holder: NodeRef<'_>, breach: &Breach) -> (String, String) {
    let code = breach.chain.last().map(|&place| format!("`{}`", excerpt(view.code(place).node))).unwrap_or_default();
    let (function, exit) = (named(holder), breach.exit.map(|exit| way_out(view.code(exit))).unwrap_or_default());
    let subject = match &breach.chain[..] {
        [first, _, ..] => format!("{code}, which `{}` leads to,", excerpt(view.code(*first).node)),
        _ => code.clone(),
    };
    match clause {
        Clause::Forbid { condition, .. } => match condition {
            Forbidden::Always => (format!("{subject} is forbidden here"), "do this another way".to_owned()),
            Forbidden::Unless(excuse) => {
                (format!("{subject} does not match {}", quoted(excuse)), format!("write it as {}", quoted(excuse)))
            }
            Forbidden::UnlessContains { variable, text } => (
                format!("{code} can run with a ${variable} that does not contain {text:?}"),
                format!("put {text:?} in that text, on every path"),
            ),
            Forbidden::InsideLoop => {
                (format!("{subject} runs once for each item"), "run it once, outside the loop".to_owned())
            }
            Forbidden::Inside(opener) => {
                (format!("{subject} runs inside {}", quoted(opener)), format!("move it out of {}", quoted(opener)))
            }
        },
        Clause::ForbidFlow { source, sanitizers, .. } => {
            let source = match (source, breach.trail.first()) {
                (FlowSource::Parameter(_), Some(&place)) => format!("the parameter `{}`", view.code(place).text()),
                (_, place) => format!("`{}`", place.map(|&place| excerpt(view.code(place).node)).unwrap_or_default()),
            };
            let help = if sanitizers.is_empty() {
                "keep the value out of it".to_owned()
            } else {
                format!("pass the value through {} first", quoted(sanitizers))
            };
            (format!("{source} flows into {code}"), help)
        }
        Clause::Require(Requirement { required, when, checked, unchanged }) => {
            let mut duty =
                format!("{} {}", if *checked { "checking the result of" } else { "running" }, quoted(required));
            duty.extend(unchanged.iter().map(|name| format!(" with `{}` unchanged", name.value)));
            let case = if when.is_empty() { String::new() } else { format!(", although {} may hold", quoted(when)) };
            (
                format!("{function} can {exit} without {duty}{case}"),
                format!("make every successful path go through {duty}"),
            )
        }
        Clause::RequireFlow { source, target } => {
            let source = match source {
                FlowSource::Pattern(patterns) => quoted(patterns),
                FlowSource::Parameter(name) => format!("the parameter `{}`", name.value),
            };
            match target {
                FlowTarget::Pattern(_) => (
                    format!("{code} can run without a value from {source}"),
                    format!("give it a value from {source}, on every path"),
                ),
                FlowTarget::Return => (
                    format!("{function} can {exit} without a value from {source}"),
                    format!("put a value from {source} in every successful result"),
                ),
            }
        }
        Clause::RequireAfter { required, on_success, .. } => (
            format!("after {code}, {function} can {exit} without running {}", quoted(required)),
            format!("run {} on every {}way out", quoted(required), if *on_success { "successful " } else { "" }),
        ),
        Clause::Allow { permission, .. } => match permission {
            Permission::After(guard) => (
                format!("{code} can run before {} has completed", quoted(guard)),
                format!("let {} complete first, on every path", quoted(guard)),
            ),
            Permission::If { guard, negated } => (
                format!("{code} can run without {} having been tested and found {}", quoted(guard), !negated),
                format!("test {} first, and go on only when it is {}", quoted(guard), !negated),
            ),
            Permission::Inside(opener) => {
                (format!("{code} can run outside {}", quoted(opener)), format!("move it inside {}", quoted(opener)))
            }
            Permission::In(globs) => {
                let places: Vec<String> = globs.iter().map(|glob| format!("{:?}", glob.as_str())).collect();
                (
                    format!("{code} is allowed only in {}", places.join(", ")),
                    "move it there, and call that code from here".to_owned(),
                )
            }
        },
        _ => (format!("{function} breaks `{clause}`"), String::new()),
    }
}

/// Why a clause is undecided, and what would decide it.
pub fn describe_doubt(view: &View<'_>, clause: &Clause, holder: NodeRef<'_>, doubt: Doubt) -> (String, String) {
    let (reason, help) = match doubt {
        Doubt::TooDeep => {
            (format!("its helpers are more than {MAX_CHAIN} calls deep"), "shorten the chain of helpers".to_owned())
        }
        Doubt::TooComplex => ("it has too many paths".to_owned(), "split the function".to_owned()),
        Doubt::Unparsed(file) => {
            let path = view.program.path(file);
            let cause = view
                .module(file)
                .err()
                .map_or("has a syntax error".to_owned(), |cause| format!("cannot be examined: {cause}"));
            (format!("a helper in {path} {cause}"), format!("mend {path}"))
        }
        Doubt::Missing(import) => {
            let import = view.code(import);
            (
                format!("it calls into {:?}, which {} imports and which leads to no file", import.text(), import.path),
                "add the file or mend the import; declare an alias in a manifest; list a generated file in .gitignore"
                    .to_owned(),
            )
        }
        Doubt::Reflection => (
            "it chooses what to call while the program runs".to_owned(),
            "call the code by its name, or through a table of functions".to_owned(),
        ),
        Doubt::Generated(definition) => (
            format!("the procedural macro `{}` may write code that the clause is about", view.code(definition).text()),
            "write that code out, or move it into a function that the macro's users call".to_owned(),
        ),
        Doubt::Route(doubt) => (doubt.to_string(), "write the route out, or have a person check it".to_owned()),
        Doubt::File => (
            "a value is written to a file, which may be the one that is read here".to_owned(),
            "clean what is read, or give the two files constant names or endings that differ".to_owned(),
        ),
        Doubt::Unresolved => (
            "that depends on a method whose object has no known type".to_owned(),
            "declare the object's type".to_owned(),
        ),
    };
    (format!("cannot tell whether {} keeps `{}`: {reason}", named(holder), clause.keyword()), help)
}

/// The places that show a breach, in the order in which they happen, but for the one where the finding stands.
pub fn evidence(view: &View<'_>, breach: &Breach, shown: &Location) -> Vec<Related> {
    let mut related = Vec::new();
    for (index, &place) in breach.trail.iter().enumerate() {
        let code = view.code(place);
        let message = match (index, code.kind()) {
            (0, _) => "the value comes from here".to_owned(),
            (_, Kind::Return | Kind::Tail) => "it is returned here".to_owned(),
            _ => format!("it reaches `{}`", excerpt(code.node)),
        };
        related.push((exit_location(code), message));
    }
    if let Some((place, Hint::Altered)) = breach.hint {
        related.extend(reassignments(view.code(place)));
    }
    related.extend(breach.hint.map(|(place, hint)| (exit_location(view.code(place)), hint.to_string())));
    for (index, &place) in breach.chain.iter().enumerate() {
        let code = view.code(place);
        let verb = if index + 1 == breach.chain.len() && breach.doubt.is_none() { "runs" } else { "calls" };
        related.push((code.location(), format!("{} {verb} `{}`", named(owner_of(code)), excerpt(code.node))));
    }
    related.extend(breach.exit.map(|exit| (exit_location(view.code(exit)), "the path leaves here".to_owned())));
    related.dedup_by(|later, earlier| {
        later.0.path == earlier.0.path && later.0.line == earlier.0.line && later.1.starts_with("it reaches")
    });
    let is_the_finding = |location: &Location| location == shown && breach.chain.len() == 1;
    related
        .into_iter()
        .filter(|(location, _)| !is_the_finding(location))
        .map(|(location, message)| Related { location, message, baseline: false })
        .collect()
}

/// Where the parameters that a call is given were last assigned to before it.
fn reassignments(call: NodeRef<'_>) -> impl Iterator<Item = (Location, String)> {
    let names = call.node.descendants().filter(|each| each.is(Kind::Name));
    let parameters = names.filter_map(move |name| call.outline.variable(name)).filter(|it| it.parameter().is_some());
    parameters.filter_map(move |variable| {
        let write = call.outline.writes(variable).skip(1).take_while(|write| write.id() < call.id()).last()?;
        Some((exit_location(call.at(write.parent()?)), format!("`{}` gets another value here", write.text())))
    })
}
