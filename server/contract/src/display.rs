//! The model in canonical contract syntax.

use std::fmt::{self, Display, Formatter};

use crate::{
    Clause, FlowSource, FlowTarget, Forbidden, Freeze, Glob, NamePattern, Permission, Requirement, Selector, Severity,
    Spanned, Unit,
};

/// `text` as a string of the contract language.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

pub(crate) fn alternatives(patterns: &[Spanned<String>]) -> String {
    patterns.iter().map(|pattern| format!("`{}`", pattern.value)).collect::<Vec<_>>().join(" or ")
}

fn globs(globs: &[Spanned<Glob>]) -> String {
    globs.iter().map(|glob| quoted(glob.written())).collect::<Vec<_>>().join(", ")
}

impl Display for Severity {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Severity::Info => "info",
            Severity::Warning => "warning",
            Severity::Error => "error",
        })
    }
}

impl Display for NamePattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.owner {
            Some(owner) => write!(f, "{owner}.{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// What follows `on`.
impl Display for Selector {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Selector::Function(name) => name.fmt(f),
            Selector::Marked(patterns) => write!(f, "marked {}", alternatives(patterns)),
            Selector::PassedTo(patterns) => write!(f, "passed to {}", alternatives(patterns)),
            Selector::Class(name) => write!(f, "class {name}"),
            Selector::ClassExtends(name) => write!(f, "class extends {name}"),
            Selector::Route(route) => write!(f, "route {}", quoted(&route.to_string())),
        }
    }
}

impl Display for Clause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.keyword())?;
        match self {
            Clause::Forbid { subject, condition, fix } => {
                write!(f, " {}", alternatives(subject))?;
                write_condition(f, condition)?;
                fix.iter().try_for_each(|fix| write!(f, " fix `{}`", fix.value))
            }
            Clause::ForbidFlow { source, sink, sanitizers } => {
                write_source(f, source)?;
                write_patterns(f, "to", sink)?;
                write_patterns(f, "unless through", sanitizers)
            }
            Clause::ForbidImport { module, direct, .. } => {
                write!(f, "{} import {}", if *direct { " direct" } else { "" }, quoted(module))
            }
            Clause::ForbidCycle => f.write_str(" cycle"),
            Clause::Layers(layers) => write!(f, " {}", globs(layers)),
            Clause::Require(Requirement { required, when, checked, unchanged }) => {
                write!(f, " {}", alternatives(required))?;
                write_patterns(f, "when", when)?;
                f.write_str(if *checked { " checked" } else { "" })?;
                unchanged.iter().try_for_each(|name| write!(f, " with {} unchanged", name.value))
            }
            Clause::RequireAfter { required, trigger, on_success } => {
                write!(f, " {} after {}", alternatives(required), alternatives(trigger))?;
                f.write_str(if *on_success { " on success" } else { "" })
            }
            Clause::RequireFlow { source, target } => {
                write_source(f, source)?;
                match target {
                    FlowTarget::Pattern(sink) => write_patterns(f, "to", sink),
                    FlowTarget::Return => f.write_str(" to return"),
                }
            }
            Clause::RequireDeclared(patterns) => write_patterns(f, "declared", patterns),
            Clause::Allow { subject, permission } => {
                write!(f, " {} only", alternatives(subject))?;
                write_permission(f, permission)
            }
            Clause::Preserve(patterns) => write!(f, " {}", alternatives(patterns)),
            Clause::PreserveSignature => f.write_str(" signature"),
            Clause::PreserveApi => f.write_str(" api"),
            Clause::Freeze(Freeze::Plain) => Ok(()),
            Clause::Freeze(Freeze::Strict) => f.write_str(" strict"),
            Clause::Freeze(Freeze::AppendOnly) => f.write_str(" append-only"),
            Clause::ShrinkOnly(name) => {
                let is_bare = name.chars().all(|each| each.is_alphanumeric() || "_$.:-".contains(each));
                write!(f, " shrink-only {}", if is_bare { name.value.clone() } else { quoted(name) })
            }
            Clause::ChangeOnly(files) => write!(f, " only {}", globs(files)),
            Clause::ChangeRequires { changed, required } => {
                write!(f, " {} requires {}", globs(changed), globs(required))
            }
            Clause::Limit { most, unit } => {
                let unit = match unit {
                    Unit::Lines => "line",
                    Unit::Files => "file",
                };
                write!(f, " {most} {unit}{}", if *most == 1 { "" } else { "s" })
            }
            Clause::Verify(command) => write!(f, " {}", quoted(command)),
            Clause::Trace(trace) => write!(f, " {trace}"),
        }
    }
}

fn write_source(f: &mut Formatter<'_>, source: &FlowSource) -> fmt::Result {
    match source {
        FlowSource::Pattern(patterns) => write_patterns(f, "flow", patterns),
        FlowSource::Parameter(name) => write!(f, " flow parameter {}", name.value),
    }
}

fn write_condition(f: &mut Formatter<'_>, condition: &Forbidden) -> fmt::Result {
    match condition {
        Forbidden::Always => Ok(()),
        Forbidden::Unless(patterns) => write_patterns(f, "unless", patterns),
        Forbidden::UnlessContains { variable, text } => write!(f, " unless ${variable} contains {}", quoted(text)),
        Forbidden::InsideLoop => f.write_str(" inside loop"),
        Forbidden::Inside(patterns) => write_patterns(f, "inside", patterns),
    }
}

fn write_permission(f: &mut Formatter<'_>, permission: &Permission) -> fmt::Result {
    match permission {
        Permission::After(patterns) => write_patterns(f, "after", patterns),
        Permission::If { guard, negated } => write_patterns(f, if *negated { "if not" } else { "if" }, guard),
        Permission::Inside(patterns) => write_patterns(f, "inside", patterns),
        Permission::In(files) => write!(f, " in {}", globs(files)),
    }
}

/// Writes nothing if there is no pattern.
fn write_patterns(f: &mut Formatter<'_>, keywords: &str, patterns: &[Spanned<String>]) -> fmt::Result {
    if patterns.is_empty() { Ok(()) } else { write!(f, " {keywords} {}", alternatives(patterns)) }
}
