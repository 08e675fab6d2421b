//! What an analysis finds when it starts at one function.

use std::fmt;

use uphold_db::{FileId, NodePtr};
use uphold_semantic::routes::RouteDoubt;

/// The calls that lead from a function to some code, and then that code.
pub type Chain = Vec<NodePtr>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Breach {
    /// Ends at the offending code. It is empty when the fault is that something does not run.
    pub chain: Chain,
    /// The way out of the function on which something is missing.
    pub exit: Option<NodePtr>,
    /// Why code that looks as if it kept the clause does not.
    pub hint: Option<(NodePtr, Hint)>,
    /// Where a value came from and what it went through.
    pub trail: Vec<NodePtr>,
    /// Set when this is no violation, but the place where the analysis had to give up.
    pub doubt: Option<Doubt>,
    /// The route that it is on, by its position among those of the scope.
    pub route: Option<usize>,
}

impl Breach {
    pub fn at(chain: Chain) -> Breach {
        Breach { chain, exit: None, hint: None, trail: Vec::new(), doubt: None, route: None }
    }

    pub fn doubtful(chain: Chain, doubt: Doubt) -> Breach {
        Breach { doubt: Some(doubt), ..Breach::at(chain) }
    }

    /// The same breach, as the function that makes a call sees it.
    pub fn through(&self, call: NodePtr) -> Breach {
        Breach { chain: std::iter::once(call).chain(self.chain.iter().copied()).collect(), ..self.clone() }
    }

    /// Breaches with the same ends are one, whatever lies between.
    pub fn identity(&self) -> (Option<NodePtr>, Option<NodePtr>, Option<NodePtr>, Option<Doubt>) {
        (
            self.chain.first().copied(),
            self.chain.last().copied().filter(|_| self.doubt.is_none()),
            self.exit,
            self.doubt,
        )
    }

    pub fn add_to(self, breaches: &mut Vec<Breach>) {
        if !breaches.iter().any(|known| known.identity() == self.identity()) {
            breaches.push(self);
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    HelperSkips,
    Altered,
    Stubbed,
    NotAwaited,
    Failed,
    Unchecked,
    WrongWay,
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Hint::HelperSkips => "the helper can end here without it",
            Hint::Altered => "this does not get the value that arrived in the parameter",
            Hint::Stubbed => "the change makes this do no real work",
            Hint::NotAwaited => "this is not awaited",
            Hint::Failed => "this can fail, and the code carries on",
            Hint::Unchecked => "nothing looks at the result of this",
            Hint::WrongWay => "the code also goes on when this comes out the other way",
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Doubt {
    TooDeep,
    TooComplex,
    /// A helper has a syntax error, or is in a file that cannot be examined.
    Unparsed(FileId),
    /// A call goes through this import, whose module looks like the repository's own and is not there.
    Missing(NodePtr),
    /// A call's target is chosen while the program runs.
    Reflection,
    /// Code is made by this procedural macro.
    Generated(NodePtr),
    /// The answer depends on whether a call runs the one method that has its name.
    Unresolved,
    /// The answer depends on whether a file that is read is one that a value was written to.
    File,
    /// Not all is known of a route.
    Route(RouteDoubt),
}

impl Doubt {
    /// Whether it is about one call whose code is nowhere to be read.
    pub fn is_opaque_call(self) -> bool {
        matches!(self, Doubt::Missing(_) | Doubt::Reflection | Doubt::Generated(_))
    }
}
