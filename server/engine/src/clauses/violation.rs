//! A finding about one state, with what is needed to recognise it in the other.

use uphold_db::{FileId, NodePtr, NodeRef, hash_of};
use uphold_diff::{is_paired_kind, owner_of};
use uphold_syntax::ast::shape;
use uphold_syntax::{Kind, Node};

use super::breach::Doubt;
use crate::Finding;
use crate::report::Location;

#[derive(Debug, Clone)]
pub struct Violation {
    /// The clause's index in its contract. `None` when all of them are undecided.
    pub clause: Option<usize>,
    pub finding: Finding,
    /// The paired function, or else the module, that is at fault.
    pub owner: NodePtr,
    /// The offending code, or the exit on which something is missing.
    pub subject: NodePtr,
    pub is_exit: bool,
    /// What the offending code is.
    pub fingerprint: u64,
    /// The conditions and blocks that it stands under.
    pub surroundings: u64,
    /// The functions on the way to it, deepest first, each with a place in scope for the finding if it has one.
    pub stations: Vec<(NodePtr, Option<Location>)>,
    /// It only repeats another file's finding, so it is worth showing only in a file that the change touches.
    pub is_echo: bool,
    /// Why it is an `unknown`, if an analysis began and could not tell.
    pub doubt: Option<Doubt>,
    /// The file that the analysis could not enter, and the helper in it, if that is known.
    pub obstacle: Option<(FileId, Option<NodePtr>)>,
}

impl Violation {
    pub fn new(clause: Option<usize>, finding: Finding, at_fault: NodeRef<'_>, subject: NodeRef<'_>) -> Violation {
        let is_whole = matches!(subject.kind(), Kind::Function | Kind::Class | Kind::Module);
        Violation {
            clause,
            finding,
            owner: owner_of(at_fault).ptr(),
            subject: subject.ptr(),
            is_exit: false,
            fingerprint: if is_whole { 0 } else { subject.fingerprint() },
            surroundings: if is_whole { 0 } else { surroundings(subject) },
            stations: Vec::new(),
            is_echo: false,
            doubt: None,
            obstacle: None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        self.finding.kind == Finding::UNKNOWN
    }

    /// Whether it is an `unknown` because of a syntax error or a limit.
    pub fn is_unreadable(&self) -> bool {
        self.is_unknown()
            && !self.doubt.is_some_and(|doubt| {
                matches!(doubt, Doubt::Unresolved | Doubt::File | Doubt::Route(_)) || doubt.is_opaque_call()
            })
    }

    /// Whether it is an `unknown` about a call whose code is nowhere to be read.
    pub fn is_of_opaque_call(&self) -> bool {
        self.doubt.is_some_and(Doubt::is_opaque_call)
    }

    /// Two violations can be the same one only if this is equal.
    pub fn certainty(&self) -> (bool, bool) {
        (self.is_unknown(), self.is_unreadable())
    }
}

fn surroundings(code: NodeRef<'_>) -> u64 {
    let lineage = code.lineage().take_while(|each| !is_paired_kind(*each));
    let branch = |child: Node<'_>| {
        let parent = child
            .parent()
            .filter(|parent| matches!(parent.kind(), Kind::If | Kind::Case | Kind::Catch | Kind::Loop))?;
        let [test, first_branch] = parent.parts();
        (test != child).then(|| (shape(test, code.outline), first_branch == child))
    };
    lineage.filter_map(branch).fold(0, |hash, branch| hash_of((hash, branch)))
}
