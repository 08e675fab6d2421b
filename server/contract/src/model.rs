//! What a contract file says.

use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};

use serde::Serialize;

use crate::{Glob, Migration, RoutePattern, Trace, wildcard};

/// A value and the bytes of the contract file that spell it. Equality and hashing ignore the place.
#[derive(Debug, Clone)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Range<usize>,
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for Spanned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Spanned<T> {}

impl<T: Hash> Hash for Spanned<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

#[derive(Debug, Clone, Default)]
pub struct ContractFile {
    pub contracts: Vec<Contract>,
    pub migrations: Vec<Migration>,
    pub settings: Settings,
    pub problems: Vec<Problem>,
}

/// A mistake in a contract file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub span: Range<usize>,
    pub message: String,
    /// What to write instead.
    pub suggestion: String,
}

impl Problem {
    pub fn new(span: Range<usize>, message: impl Into<String>, suggestion: impl Into<String>) -> Problem {
        Problem { span, message: message.into(), suggestion: suggestion.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    #[default]
    Error,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Contract {
    pub id: Spanned<String>,
    pub why: Option<String>,
    pub severity: Severity,
    pub scope: Scope,
    pub clauses: Vec<Spanned<Clause>>,
    /// The whole block.
    pub span: Range<usize>,
    /// The lines in the block that have a [`Problem`], and were left out.
    pub invalid_lines: Vec<Spanned<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct Scope {
    /// `in`. The span of a glob includes its quotes.
    pub within: Vec<Spanned<Glob>>,
    pub except: Vec<Spanned<Glob>>,
    pub on: Vec<Spanned<Selector>>,
    pub except_on: Vec<Spanned<NamePattern>>,
    pub except_routes: Vec<Spanned<RoutePattern>>,
    pub fails: Patterns,
}

/// `charge`, `Refunds.issue` or `handle_*`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct NamePattern {
    pub owner: Option<String>,
    pub name: String,
}

/// One entry of an `on` line. Its span is the name, the patterns or the string, without the keywords.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Selector {
    Function(NamePattern),
    Marked(Patterns),
    PassedTo(Patterns),
    Class(NamePattern),
    ClassExtends(NamePattern),
    Route(RoutePattern),
}

/// Alternatives joined by `or`. Each is the text between its backticks, and so is its span.
pub type Patterns = Vec<Spanned<String>>;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Clause {
    Forbid {
        subject: Patterns,
        condition: Forbidden,
        fix: Option<Spanned<String>>,
    },
    ForbidFlow {
        source: FlowSource,
        sink: Patterns,
        sanitizers: Patterns,
    },
    /// `module` is as written; `files` is the same text read as a glob.
    ForbidImport {
        module: Spanned<String>,
        files: Option<Glob>,
        direct: bool,
    },
    ForbidCycle,
    /// From the top down.
    Layers(Vec<Spanned<Glob>>),
    Require(Requirement),
    RequireAfter {
        required: Patterns,
        trigger: Patterns,
        on_success: bool,
    },
    RequireFlow {
        source: FlowSource,
        target: FlowTarget,
    },
    RequireDeclared(Patterns),
    Allow {
        subject: Patterns,
        permission: Permission,
    },
    Preserve(Patterns),
    PreserveSignature,
    PreserveApi,
    Freeze(Freeze),
    /// `freeze shrink-only`, with the name of a constant or a dotted key.
    ShrinkOnly(Spanned<String>),
    ChangeOnly(Vec<Spanned<Glob>>),
    ChangeRequires {
        changed: Vec<Spanned<Glob>>,
        required: Vec<Spanned<Glob>>,
    },
    Limit {
        most: u64,
        unit: Unit,
    },
    Verify(String),
    Trace(Trace),
}

/// When a `forbid` applies.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Forbidden {
    Always,
    Unless(Patterns),
    /// The variable's name has no `$`.
    UnlessContains {
        variable: String,
        text: String,
    },
    InsideLoop,
    Inside(Patterns),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum FlowSource {
    Pattern(Patterns),
    Parameter(Spanned<String>),
}

/// Where `require flow` wants a value to arrive.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum FlowTarget {
    Pattern(Patterns),
    Return,
}

/// `require P`, with any of its modifiers.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub required: Patterns,
    /// Empty without `when`.
    pub when: Patterns,
    pub checked: bool,
    pub unchanged: Option<Spanned<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Permission {
    After(Patterns),
    If { guard: Patterns, negated: bool },
    Inside(Patterns),
    In(Vec<Spanned<Glob>>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Freeze {
    Plain,
    Strict,
    AppendOnly,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unit {
    Lines,
    Files,
}

/// All the `settings` blocks of a file, added up.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct Settings {
    pub checks: Vec<Spanned<CheckSetting>>,
    pub ignore: Vec<Spanned<Glob>>,
    pub tests: Vec<Spanned<Glob>>,
    pub fails: Patterns,
    /// The lines in the blocks that have a [`Problem`], and were left out.
    pub invalid_lines: Vec<Spanned<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CheckSetting {
    pub name: Spanned<String>,
    /// `None` is `off`.
    pub severity: Option<Severity>,
}

impl NamePattern {
    /// Whether this selects `name`, which belongs to the class, type or receiver `owner` if it has one.
    pub fn matches(&self, owner: Option<&str>, name: &str) -> bool {
        let fits_owner = |pattern: &String| owner.is_some_and(|owner| wildcard::matches(pattern, owner));
        wildcard::matches(&self.name, name) && self.owner.as_ref().is_none_or(fits_owner)
    }
}

impl Clause {
    /// The clause's first word, which is the `kind` of its findings.
    pub fn keyword(&self) -> &'static str {
        match self {
            Clause::Forbid { .. } | Clause::ForbidFlow { .. } | Clause::ForbidImport { .. } | Clause::ForbidCycle => {
                "forbid"
            }
            Clause::Layers(_) => "layers",
            Clause::Require(_)
            | Clause::RequireAfter { .. }
            | Clause::RequireFlow { .. }
            | Clause::RequireDeclared(_) => "require",
            Clause::Allow { .. } => "allow",
            Clause::Preserve(_) | Clause::PreserveSignature | Clause::PreserveApi => "preserve",
            Clause::Freeze(_) | Clause::ShrinkOnly(_) => "freeze",
            Clause::ChangeOnly(_) | Clause::ChangeRequires { .. } => "change",
            Clause::Limit { .. } => "limit",
            Clause::Verify(_) => "verify",
            Clause::Trace(_) => "trace",
        }
    }

    /// Whether the clause is about what a change does, and so says nothing about one state.
    pub fn judges_changes(&self) -> bool {
        matches!(
            self,
            Clause::Preserve(_)
                | Clause::PreserveSignature
                | Clause::PreserveApi
                | Clause::Freeze(_)
                | Clause::ShrinkOnly(_)
                | Clause::ChangeOnly(_)
                | Clause::ChangeRequires { .. }
                | Clause::Limit { .. }
        )
    }

    /// Whether the clause is about places in files, and not about the list of changed files, a command or a trace.
    pub fn has_places(&self) -> bool {
        !matches!(
            self,
            Clause::ChangeOnly(_)
                | Clause::ChangeRequires { .. }
                | Clause::Limit { .. }
                | Clause::Verify(_)
                | Clause::Trace(_)
        )
    }
}
