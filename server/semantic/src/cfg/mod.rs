//! The control-flow graph of a function.
//!
//! Steps name nodes of the neutral tree, in the order in which they are evaluated. `and`, `or`, `?` and
//! conditional expressions are branches like any other; `finally` is copied onto each way out, and deferred calls
//! stand before the one exit. A closure is a single step, and has a graph of its own.

mod build;
mod optional;
mod statements;

use uphold_syntax::{Node, NodeId};

pub(crate) use self::optional::condition_of;

pub type BlockId = usize;

pub struct Cfg {
    /// The first is the entry.
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub steps: Vec<Step>,
    pub end: End,
    /// Where control goes when a step throws.
    pub on_throw: BlockId,
    /// Whether the block lies in a `try` that has a handler, so that any call in it may throw.
    pub in_try: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Evaluates a node whose operands have been evaluated.
    Eval(NodeId),
    /// Stores a node's value in a target. With no value, the target gets something unknown.
    Bind { target: NodeId, value: Option<NodeId> },
    /// Stores one item of an iterable in a loop's target.
    BindItem { target: NodeId, iterable: NodeId },
    /// An expression that branches takes the value of one of its parts.
    Carry { to: NodeId, from: NodeId },
    /// An `and` or `or` came out true or false.
    Decide { node: NodeId, truth: bool },
    /// The values of a node and its parts are no longer needed.
    Discard(NodeId),
    /// Registers a `Defer`.
    Defer(NodeId),
    /// Starts to leave the function, at a `Return`, a `Propagate`, or the function itself when its body ends.
    Return { at: NodeId, value: Option<NodeId> },
    /// Starts to throw, at a `Throw` or an `Assert`.
    Throw(NodeId),
    /// A `Catch` takes over.
    Caught(NodeId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Goto(BlockId),
    Branch {
        test: Test,
        yes: BlockId,
        no: BlockId,
    },
    /// The function is left, in the way that the last `Return` or `Throw` began.
    Exit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Test {
    /// A node's value is true.
    Truth(NodeId),
    /// A value fits the pattern of a `Case` or a `Fits`.
    Fits { value: NodeId, pattern: NodeId },
    /// The operand of a `Propagate` is an error, or is absent.
    Failed(NodeId),
    /// A loop has another item.
    More,
    /// A `Catch` handles what is being thrown.
    Catches(NodeId),
    /// A choice that was made when the program was built. It has one number wherever it is asked.
    Built(u32),
    /// A `Defer` was registered.
    Deferred(NodeId),
}

impl End {
    pub fn successors(self) -> impl DoubleEndedIterator<Item = BlockId> {
        match self {
            End::Goto(next) => [Some(next), None],
            End::Branch { yes, no, .. } => [Some(yes), Some(no)],
            End::Exit => [None, None],
        }
        .into_iter()
        .flatten()
    }
}

impl Cfg {
    /// The graph of a `Function` or a `Module`, with the blocks that can run in reverse postorder. `None` when it
    /// would be too large.
    pub fn of(function: Node<'_>) -> Option<Cfg> {
        build::Builder::build(function).map(Cfg::ordered)
    }

    /// The graph of one statement or block. Its end, and a jump out of it, are returns.
    pub fn of_statement(statement: Node<'_>) -> Option<Cfg> {
        build::Builder::build(statement).map(Cfg::ordered)
    }

    /// Every step that can run.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        self.blocks.iter().flat_map(|block| &block.steps).copied()
    }

    fn ordered(mut blocks: Vec<Block>) -> Cfg {
        let mut postorder = Vec::new();
        let mut seen = vec![false; blocks.len()];
        let mut pending = vec![(0, false)];
        while let Some((id, is_done)) = pending.pop() {
            if is_done {
                postorder.push(id);
            } else if !std::mem::replace(&mut seen[id], true) {
                pending.push((id, true));
                let next = blocks[id].end.successors().chain([blocks[id].on_throw]);
                pending.extend(next.filter(|&next| !seen[next]).map(|next| (next, false)));
            }
        }
        let mut renamed = vec![0; blocks.len()];
        postorder.iter().rev().enumerate().for_each(|(new, &old)| renamed[old] = new);
        let blocks = postorder.iter().rev().map(|&old| {
            let block = &mut blocks[old];
            let end = match block.end {
                End::Goto(next) => End::Goto(renamed[next]),
                End::Branch { test, yes, no } => End::Branch { test, yes: renamed[yes], no: renamed[no] },
                End::Exit => End::Exit,
            };
            Block {
                steps: std::mem::take(&mut block.steps),
                end,
                on_throw: renamed[block.on_throw],
                in_try: block.in_try,
            }
        });
        Cfg { blocks: blocks.collect() }
    }
}
