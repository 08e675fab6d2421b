//! The ways in which code can be left.

use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::{self, call, function, peel};
use uphold_syntax::{Kind, Meaning, Node};

use super::{MAX_HELPERS, errors};
use crate::View;
use crate::cfg::{Cfg, Step};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// It reaches its end.
    Ends,
    /// A `break` or `continue` of a loop around it.
    Jumps,
    /// It returns something that is not known to be an error.
    Returns,
    ReturnsError,
    /// It throws, panics or ends the process, itself or in a helper that always does.
    Throws,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    Throws,
    ReturnsError,
}

impl Exit {
    pub fn is_failure(self) -> bool {
        matches!(self, Exit::ReturnsError | Exit::Throws)
    }
}

impl<'a> View<'a> {
    /// The ways out of a function, a block or a statement, sorted. A call counts only if it can never return.
    pub fn exits(&self, code: NodeRef<'a>) -> Vec<Exit> {
        self.exits_until(code, 0, |_| false)
    }

    /// Whether the code after a branch never runs once the branch has been taken.
    pub fn always_leaves(&self, branch: NodeRef<'a>) -> bool {
        !self.exits_until(branch, 0, |exit| exit == Exit::Ends).contains(&Exit::Ends)
    }

    /// How a function, a block or a statement fails, if it always does.
    pub fn failure(&self, code: NodePtr) -> Option<Failure> {
        self.failure_at(code, 0)
    }

    /// Whether a call is one of a library's that never return, under whatever name it was imported.
    pub fn is_fatal(&self, call: NodeRef<'a>) -> bool {
        let callee = call.at(call::callee(call.node));
        let is_imported = callee.is(Kind::Name) && call.outline.is_imported(callee.text());
        let fails = |name: String| call.language().meaning_of(&name) == Some(Meaning::Fails);
        is_named_as_fatal(call)
            || (is_imported && self.qualified_names(callee).iter().any(|name| fails(name.parts.join("."))))
    }

    /// Whether a call never returns. Only one that ends a branch is followed, so that few files are read.
    pub(crate) fn refuses_at(&self, call: NodeRef<'a>) -> bool {
        let branch = ast::statement_of(call.node).parent().and_then(Node::parent);
        let ends_a_branch =
            ends_a_block(call.node) && branch.is_some_and(|it| matches!(it.kind(), Kind::If | Kind::Case));
        is_named_as_fatal(call)
            || (ends_a_branch && is_fatal_if_imported(call))
            || (ends_a_branch && self.failure_of_call(call, MAX_HELPERS - 2) == Some(Failure::Throws))
    }

    fn failure_at(&self, code: NodePtr, depth: usize) -> Option<Failure> {
        *self.memo(("failure", code, depth), || {
            let code = self.code(code);
            let exits = self.exits_until(code, depth, |exit| !exit.is_failure());
            if exits.is_empty() || !exits.iter().all(|exit| exit.is_failure()) {
                return None;
            }
            let leaves_the_user = function::is_macro(code.node) && code.descendants().any(function::leaves_the_user);
            Some(if exits.contains(&Exit::ReturnsError) && !leaves_the_user {
                Failure::ReturnsError
            } else {
                Failure::Throws
            })
        })
    }

    /// How a call fails, if all that it may run always fail in one way.
    fn failure_of_call(&self, call: NodeRef<'a>, depth: usize) -> Option<Failure> {
        if self.is_fatal(call) {
            return Some(Failure::Throws);
        }
        let targets = if depth < MAX_HELPERS { self.bodies(call) } else { Vec::new() };
        let mut failures = targets.iter().map(|target| self.failure_at(target.ptr(), depth + 1));
        let first = failures.next()??;
        failures.all(|other| other == Some(first)).then_some(first)
    }

    fn exits_until(&self, code: NodeRef<'a>, depth: usize, settles: fn(Exit) -> bool) -> Vec<Exit> {
        let depth_at = |call: NodeRef<'a>| if ends_a_block(call.node) { depth } else { MAX_HELPERS };
        search(code, &|call| self.failure_of_call(call, depth_at(call)), settles)
    }
}

/// [`View::exits`] for one who has only the file. No helper is followed.
pub fn own_exits(code: NodeRef<'_>) -> Vec<Exit> {
    search(code, &|call| (is_named_as_fatal(call) || is_fatal_if_imported(call)).then_some(Failure::Throws), |_| false)
}

/// A name that the file does not declare comes from a wildcard import.
fn is_fatal_if_imported(call: NodeRef<'_>) -> bool {
    let callee = call::callee(call.node);
    let mut names = call.language().data().calls.get(&Meaning::Fails).into_iter().flatten();
    let is_undeclared = callee.is(Kind::Name) && call.outline.variable(callee).is_none();
    is_undeclared && names.any(|name| name.rsplit('.').next() == Some(callee.text()))
}

/// Whether a call is written, or is imported, under the name of one that never returns.
fn is_named_as_fatal(call: NodeRef<'_>) -> bool {
    let callee = call::callee(call.node);
    let variable = callee.is(Kind::Name).then(|| call.outline.variable(callee)).flatten();
    let import = variable.and_then(|it| ast::Import::cast(it.declaration.parent()?));
    let imported = import.and_then(|import| Some(format!("{}.{}", import.text(), import.imported()?.text())));
    call::meaning(call.node).or_else(|| call.language().meaning_of(&imported?)) == Some(Meaning::Fails)
}

/// How a call fails, if it always does.
type FailureOf<'f, 'a> = &'f dyn Fn(NodeRef<'a>) -> Option<Failure>;

/// The search stops at the first exit that `settles` the question, since following calls parses other files.
fn search<'a>(code: NodeRef<'a>, failure_of: FailureOf<'_, 'a>, settles: fn(Exit) -> bool) -> Vec<Exit> {
    let graph = if code.is(Kind::Function) { Cfg::of(code.node) } else { Cfg::of_statement(code.node) };
    let Some(graph) = graph else { return vec![Exit::Ends] };
    let (mut exits, mut pending) = (Vec::new(), vec![(0, None)]);
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some((id, mut leaving)) = pending.pop() {
        if !seen.insert((id, leaving.map(|exit: Exit| exit as u8))) {
            continue;
        }
        let block = &graph.blocks[id];
        let mut is_cut_short = false;
        for &step in &block.steps {
            match step {
                Step::Eval(id) if code.at_id(id).is(Kind::Call) => {
                    let call = code.at_id(id);
                    if block.in_try {
                        pending.push((block.on_throw, None));
                    }
                    is_cut_short = failure_of(call) == Some(Failure::Throws);
                }
                Step::Return { at, value } => {
                    leaving = Some(exit_by(code, code.at_id(at), value.map(|id| code.at_id(id)), failure_of));
                }
                Step::Throw(_) => leaving = Some(Exit::Throws),
                Step::Caught(_) => leaving = None,
                _ => {}
            }
            if is_cut_short {
                pending.push((block.on_throw, Some(Exit::Throws)));
                break;
            }
        }
        if is_cut_short {
            continue;
        }
        pending.extend(block.end.successors().map(|next| (next, leaving)));
        let exit = leaving.filter(|_| block.end.successors().next().is_none());
        exits.extend(exit);
        if exit.is_some_and(settles) {
            break;
        }
    }
    exits.sort();
    exits.dedup();
    exits
}

fn exit_by<'a>(code: NodeRef<'a>, at: NodeRef<'a>, value: Option<NodeRef<'a>>, failure_of: FailureOf<'_, 'a>) -> Exit {
    let is_error = |value: NodeRef<'a>| {
        let error = errors::error_part(value);
        errors::is_surely_an_error(error) || (error.is(Kind::Call) && failure_of(error) == Some(Failure::ReturnsError))
    };
    match (at.kind(), value) {
        (Kind::Break | Kind::Continue, _) => Exit::Jumps,
        (Kind::Propagate, _) => Exit::ReturnsError,
        (_, None) if at == code && !at.is(Kind::Return) => Exit::Ends,
        (_, Some(value)) if value.language().data().error_values && is_error(value) => Exit::ReturnsError,
        _ => Exit::Returns,
    }
}

/// A call that never returns has nothing after it, so the others are not worth following.
fn ends_a_block(call: Node<'_>) -> bool {
    let statement = ast::statement_of(call);
    let value = ast::Return::cast(statement).and_then(ast::Return::value).unwrap_or(statement);
    let value = ast::List::cast(value).and_then(|results| results.elements().last()).unwrap_or(value);
    peel(value) == call && statement.parent().is_some_and(|block| block.end() == statement.end())
}
