//! What each form of clause asks for, in a sentence.

use crate::{Clause, Demand, FlowTarget, Forbidden, Freeze, Permission, Requirement, Unit};

pub fn meaning(clause: &Clause) -> &'static str {
    match clause {
        Clause::Forbid { condition, .. } => match condition {
            Forbidden::Always => "No code in scope matches this, itself or through a helper.",
            Forbidden::Unless(_) => "Whatever matches the first pattern also matches the second.",
            Forbidden::UnlessContains { .. } => {
                "In every match, the literal text that reaches the variable has these words."
            }
            Forbidden::InsideLoop => {
                "It never runs once per item of a loop, a comprehension or a callback such as `map`."
            }
            Forbidden::Inside(_) => "The first never runs within a block or callback that the second opens.",
        },
        Clause::ForbidFlow { sanitizers, .. } if sanitizers.is_empty() => {
            "No value from the source reaches an argument of the call."
        }
        Clause::ForbidFlow { .. } => "A value from the source reaches the call only as the result of what cleans it.",
        Clause::ForbidImport { direct: true, .. } => "No file in scope itself imports this module or a part of it.",
        Clause::ForbidImport { .. } => {
            "No file in scope imports this module or a part of it, even through other files."
        }
        Clause::ForbidCycle => "The folders in scope do not import each other in a circle.",
        Clause::Layers(_) => "No file imports one of an earlier layer, even through other files.",
        Clause::Require(requirement) => required(requirement),
        Clause::RequireAfter { on_success: true, .. } => {
            "Once the second has run, every successful way out of the function runs the first."
        }
        Clause::RequireAfter { .. } => "Once the second has run, every way out of the function runs the first.",
        Clause::RequireFlow { target: FlowTarget::Return, .. } => {
            "Every successful result holds a value from the source."
        }
        Clause::RequireFlow { .. } => "On every path, each match of the call gets a value from the source.",
        Clause::RequireDeclared(_) => {
            "Each selected function or class has such a decorator, annotation, parameter or member."
        }
        Clause::Allow { permission, .. } => match permission {
            Permission::After(_) => "On every path to the first, the second has already run to completion.",
            Permission::If { negated: false, .. } => "The first runs only where the second was tested and was true.",
            Permission::If { negated: true, .. } => "The first runs only where the second was tested and was false.",
            Permission::Inside(_) => "The first runs only within a block or callback that the second opens.",
            Permission::In(_) => "It appears in these files, and in no other file in scope.",
        },
        Clause::Preserve(_) => "Each function that ran this in the baseline still does, as surely as it did then.",
        Clause::PreserveSignature => "Each function still exists, and accepts every call that it accepted.",
        Clause::PreserveApi => "Every client that worked against the baseline still works.",
        Clause::Freeze(Freeze::Plain) => {
            "What is in scope stays as it is, comments and layout aside. New files and tests are allowed."
        }
        Clause::Freeze(Freeze::Strict) => {
            "What is in scope stays as it is, comments and layout aside, and nothing is added."
        }
        Clause::Freeze(Freeze::AppendOnly) => {
            "What is in scope stays as it is, but for additions at the end of a file or list."
        }
        Clause::ShrinkOnly(_) => "The list, set or map of that name gains no entry.",
        Clause::ChangeRequires { .. } => {
            "A change to the first files, comments and layout aside, also touches one of the second."
        }
        Clause::ChangeOnly(_) => "A change touches no other file, contract files aside.",
        Clause::Limit { unit: Unit::Lines, .. } => "A change adds plus removes at most this many lines in scope.",
        Clause::Limit { unit: Unit::Files, .. } => "A change touches at most this many files in scope.",
        Clause::Verify(_) => "This command exits with status 0. It runs only under `--run`.",
        Clause::Trace(trace) => match trace.demand {
            Demand::Requires(_) => "Under `--traces`, each span of the first name has one of the second below it.",
            Demand::RequiresEqual { .. } => {
                "Under `--traces`, each span of the first name has one of the second below it, whose attribute has \
                 the same value as its own."
            }
            Demand::RequiresBefore { .. } => {
                "Under `--traces`, below each span of the first name, one of the second has ended before any of the \
                 third starts."
            }
            Demand::Forbids(_) => "Under `--traces`, no span of the first name has one of the second below it.",
            Demand::AtMost { .. } => {
                "Under `--traces`, no span of the first name has more than this many of the second below it."
            }
            Demand::Within { .. } => "Under `--traces`, this share of the spans of that name takes at most this long.",
        },
    }
}

fn required(requirement: &Requirement) -> &'static str {
    match (requirement.when.is_empty(), requirement.checked, requirement.unchanged.is_some()) {
        (true, false, false) => "Every successful path through each selected function runs this.",
        (true, true, false) => "Every successful path runs this, and its failure stops the work or goes to the caller.",
        (true, false, true) => "Every successful path runs this, with the value that arrived in that parameter.",
        (true, true, true) => "Every successful path runs this with the parameter as it arrived, and heeds its result.",
        (false, ..) => {
            "Every successful path runs this as stated, except where the condition was tested and was false."
        }
    }
}
