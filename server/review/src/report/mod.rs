//! What a reviewer asks besides the verdict: what changed, what depends on it, and how large it is.

mod behaviour;
mod blast;
mod callers;
mod changes;
mod comparison;
mod interfaces;
mod lines;
pub(crate) mod scope;
mod units;
mod uses;

use serde::Serialize;
use uphold_db::NodeRef;
use uphold_db::interruption::survive_panic;
use uphold_diff::qualified_label;
use uphold_engine::{Change, Options, RepoPath};
use uphold_syntax::Kind;

use crate::context::Context;

pub use behaviour::{Behaviour, Direction};
pub use blast::{BlastRadius, Caller, NoSuchFunction, Radius, Target, blast_radius};
pub use callers::Tested;
pub use changes::{ChangeKind, FileChange, FileStatus, FunctionChange, KeptLines};
pub use lines::Lines;
pub use scope::{Part, Reformatted, Scope};

/// The parts of the reviewer's report that a check does not give.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Overview {
    pub behaviour: Vec<Behaviour>,
    /// By path.
    pub files: Vec<FileChange>,
    pub blast_radius: BlastRadius,
    pub scope: Scope,
}

/// Describes a change, or as much of it as `options.paths` name. Without a baseline there is nothing to describe.
pub fn overview(change: &Change, options: &Options<'_>) -> Overview {
    if !change.has_baseline() {
        return Overview::default();
    }
    change.with_review(options, |review| {
        let context = Context::new(review);
        let files = changes::files(&context);
        let (blast_radius, scope) = (blast::of_changes(review, &files), scope::of(&context, &files));
        // A fault here must not cost the reviewer the rest of the report. The checks say so if they meet it.
        let mut behaviour = survive_panic(|| behaviour::of(&context)).unwrap_or_default();
        let notable = behaviour.iter().take_while(|line| line.notable).count();
        behaviour.splice(notable..notable, survive_panic(|| interfaces::lost(&context)).unwrap_or_default());
        Overview { behaviour, files, blast_radius, scope }
    })
}

/// Only the files and the behaviour of an [`overview`]. They need no search for callers, so an editor can ask often.
pub fn outline(change: &Change, options: &Options<'_>) -> (Vec<FileChange>, Vec<Behaviour>) {
    if !change.has_baseline() {
        return Default::default();
    }
    change.with_review(options, |review| {
        let context = Context::new(review);
        (changes::files(&context), survive_panic(|| behaviour::of(&context)).unwrap_or_default())
    })
}

/// A function, a test, the fields of a class, or the top level of a file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Symbol {
    pub path: RepoPath,
    /// The line of its name.
    pub line: u32,
    /// Such as `Refunds.issue`, after the names of the functions that hold it.
    pub name: String,
}

impl Symbol {
    fn of(code: NodeRef<'_>) -> Symbol {
        let line = if code.parent().is_none() { 1 } else { code.name_location().line };
        let name = if code.is(Kind::Class) { code.text().to_owned() } else { qualified_label(code.node) };
        Symbol { path: code.path.into(), line, name }
    }
}
