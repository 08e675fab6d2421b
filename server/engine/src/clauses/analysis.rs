//! Chooses the analysis that decides each kind of clause.

use smol_str::SmolStr;
use uphold_contract::{Clause, FlowSource, FlowTarget, Forbidden, Glob, Patterns, Permission, Requirement, Spanned};
use uphold_db::NodeRef;
use uphold_semantic::matching::Matcher;

use super::breach::Breach;
use super::context::Context;
use super::flow::{FlowRule, Source, Wanted};
use super::imports::{self, Ban};
use super::paths::{Goal, PathRule};
use super::reach::{Reach, Where};
use super::region::Region;

/// Pairs of names that one parameter has on the two sides of the change.
pub type ParameterAliases = Vec<(SmolStr, SmolStr)>;

pub enum Analysis<'c> {
    Reach {
        subject: Matcher,
        condition: Condition,
    },
    Paths(PathRule),
    Flow(FlowRule),
    Import(Ban<'c>),
    Cycle,
    Declared(Matcher),
    OnlyIn {
        subject: Matcher,
        allowed: &'c [Spanned<Glob>],
    },
    /// The clause is about the change itself, and not about one state.
    Comparison,
}

/// When running the subject is a fault.
pub enum Condition {
    Always,
    Unless(Matcher),
    InLoop,
    Inside(Matcher),
    Outside(Matcher),
}

impl<'c> Analysis<'c> {
    pub fn of(clause: &'c Clause, fails: &Patterns, aliases: &ParameterAliases) -> Analysis<'c> {
        let nothing = || Matcher::of(&Vec::new());
        // What is restricted counts wherever it may run. What protects must surely be that code.
        let possibly = |patterns| Matcher::of(patterns).through_values();
        let names = |name: &str| -> Vec<SmolStr> {
            let own = spellings(name);
            let others = aliases.iter().filter_map(|(old, new)| {
                if own.contains(old) { Some(new) } else { Some(old).filter(|_| own.contains(new)) }
            });
            own.iter().chain(others).cloned().collect()
        };
        let paths = |goal, subject, guard: Matcher| {
            Analysis::Paths(PathRule { goal, subject, guard: guard.surely(), fails: Matcher::of(fails) })
        };
        let reach = |subject, condition| Analysis::Reach { subject: possibly(subject), condition };
        let flow = |wanted, source: &FlowSource, sink, sanitizer| {
            let source = match source {
                FlowSource::Pattern(it) if wanted == Wanted::NoSink => Source::Pattern(Matcher::of(it)),
                FlowSource::Pattern(it) => Source::Pattern(Matcher::of(it).surely()),
                FlowSource::Parameter(name) => Source::Parameter(names(name)),
            };
            let (variable, fails) = ("SINK".into(), Matcher::of(fails));
            Analysis::Flow(FlowRule { wanted, source, sink, variable, sanitizer, fails })
        };
        match clause {
            Clause::Forbid { subject, condition, .. } => match condition {
                Forbidden::Always => reach(subject, Condition::Always),
                Forbidden::Unless(excuse) => reach(subject, Condition::Unless(Matcher::of(excuse).surely())),
                Forbidden::InsideLoop => reach(subject, Condition::InLoop),
                Forbidden::Inside(opener) => reach(subject, Condition::Inside(Matcher::of(opener))),
                Forbidden::UnlessContains { variable, text } => Analysis::Flow(FlowRule {
                    wanted: Wanted::EachSink,
                    source: Source::Text(text.clone()),
                    sink: Matcher::of(subject),
                    variable: variable.into(),
                    sanitizer: nothing(),
                    fails: Matcher::of(fails),
                }),
            },
            Clause::ForbidFlow { source, sink, sanitizers } => {
                flow(Wanted::NoSink, source, possibly(sink), Matcher::of(sanitizers).surely())
            }
            Clause::RequireFlow { source, target: FlowTarget::Pattern(sink) } => {
                flow(Wanted::EachSink, source, possibly(sink), nothing())
            }
            Clause::RequireFlow { source, target: FlowTarget::Return } => {
                flow(Wanted::EachResult, source, nothing(), nothing())
            }
            Clause::ForbidCycle => Analysis::Cycle,
            Clause::Layers(layers) => Analysis::Import(Ban::EarlierLayers(layers)),
            Clause::ForbidImport { module, files, direct } => Analysis::Import(Ban::Module {
                forbidden: imports::Forbidden { module, files: files.as_ref() },
                direct: *direct,
            }),
            Clause::Require(Requirement { required, when, checked, unchanged }) => {
                let unchanged = unchanged.as_ref().map(|name| names(name)).unwrap_or_default();
                let guard = Matcher::of(required).with_free_names(unchanged.clone());
                paths(
                    Goal::Require { when: Matcher::of(when).into_test(), checked: *checked, unchanged },
                    nothing(),
                    guard,
                )
            }
            Clause::RequireAfter { required, trigger, on_success } => {
                paths(Goal::After { on_success: *on_success }, Matcher::of(trigger), Matcher::of(required))
            }
            Clause::RequireDeclared(patterns) => Analysis::Declared(Matcher::of(patterns).surely()),
            Clause::Allow { subject, permission } => match permission {
                Permission::After(guard) => paths(Goal::OnlyAfter, possibly(subject), Matcher::of(guard)),
                Permission::If { guard, negated } => {
                    paths(Goal::OnlyIf(!negated), possibly(subject), Matcher::of(guard).into_test())
                }
                Permission::Inside(opener) => reach(subject, Condition::Outside(Matcher::of(opener).surely())),
                Permission::In(allowed) => Analysis::OnlyIn { subject: possibly(subject), allowed },
            },
            Clause::Preserve(_)
            | Clause::PreserveSignature
            | Clause::PreserveApi
            | Clause::Freeze(_)
            | Clause::ShrinkOnly(_)
            | Clause::ChangeOnly(_)
            | Clause::ChangeRequires { .. }
            | Clause::Limit { .. }
            | Clause::Verify(_)
            | Clause::Trace(_) => Analysis::Comparison,
        }
    }

    /// The code that the clause restricts, or that sets it off.
    pub fn subject(&self) -> Option<&Matcher> {
        match self {
            Analysis::Reach { subject, .. } | Analysis::OnlyIn { subject, .. } => Some(subject),
            Analysis::Paths(rule) => Some(&rule.subject).filter(|subject| !subject.is_empty()),
            Analysis::Flow(rule) => Some(&rule.sink).filter(|sink| !sink.is_empty()),
            _ => None,
        }
    }

    /// What makes a helper matter. Empty for a clause that follows no calls.
    pub fn matchers(&self) -> Vec<&Matcher> {
        match self {
            Analysis::Reach { subject, .. } => vec![subject],
            Analysis::Paths(rule) => rule.matchers(),
            Analysis::Flow(rule) => rule.matchers(),
            _ => Vec::new(),
        }
    }

    /// Every pattern of the clause.
    pub fn patterns(&self) -> Vec<&Matcher> {
        match self {
            Analysis::Reach {
                subject,
                condition: Condition::Unless(other) | Condition::Inside(other) | Condition::Outside(other),
            } => vec![subject, other],
            Analysis::Declared(only) | Analysis::OnlyIn { subject: only, .. } => vec![only],
            _ => self.matchers(),
        }
    }

    /// Whether code matters that is a match only if a caller passes it the right argument.
    pub fn binds_arguments(&self) -> bool {
        !matches!(self, Analysis::Reach { condition: Condition::Always | Condition::InLoop, .. })
    }

    /// Whether a function that breaks the clause by itself is fine when its callers make up for it.
    pub fn defers_to_callers(&self) -> bool {
        match self {
            Analysis::Reach { condition, .. } => matches!(condition, Condition::Outside(_)),
            Analysis::Paths(rule) => !matches!(rule.goal, Goal::Require { .. }),
            Analysis::Flow(rule) => rule.wanted == Wanted::EachSink,
            _ => false,
        }
    }

    /// Whether each fault is one match, wherever that is called from.
    pub fn is_about_matches_alone(&self) -> bool {
        matches!(self, Analysis::Reach { condition: Condition::Always | Condition::Unless(_), .. })
    }

    /// What goes wrong when `root` is run by itself.
    pub fn breaches<'a>(&self, context: Context<'_, 'a>, root: NodeRef<'a>, follows_calls: bool) -> Vec<Breach> {
        match self {
            Analysis::Reach { subject, condition } => {
                let (place, unless) = match condition {
                    Condition::Always => (Where::Anywhere, None),
                    Condition::Unless(excuse) => (Where::Anywhere, Some(excuse)),
                    Condition::InLoop => (Where::Inside(Region::Loop), None),
                    Condition::Inside(opener) => (Where::Inside(Region::OpenedBy(opener)), None),
                    Condition::Outside(opener) => (Where::Outside(Region::OpenedBy(opener)), None),
                };
                Reach { context, subject, unless, place, skips_covered: !context.scope.is_selective(), follows_calls }
                    .from(root)
            }
            Analysis::Paths(rule) => rule.breaches(context, root),
            Analysis::Flow(rule) => rule.breaches(context, root),
            _ => Vec::new(),
        }
    }
}

/// A contract names a parameter without the sigil that some languages give it.
pub fn spellings(parameter: &str) -> Vec<SmolStr> {
    vec![parameter.into(), format!("${parameter}").into()]
}
