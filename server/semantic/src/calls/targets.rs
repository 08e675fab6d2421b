//! The set of functions that a call may run.

use smallvec::SmallVec;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call, function};

use crate::View;
use crate::values::{Effort, Evaluator, Value, Values};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Targets {
    /// The repository's functions, each with a body.
    pub functions: SmallVec<[NodePtr; 1]>,
    /// What else it may run. `None` when the set is complete.
    pub remainder: Option<Remainder>,
}

/// In the order of how little is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remainder {
    Outside,
    /// The call is of a method whose object has no known class, so it may be any method of that name.
    AnyOfItsName,
    /// A function that should be in this file, which does not parse.
    Unparsed(FileId),
}

impl<'a> View<'a> {
    /// What a `Call` may run. A function that arrives in a parameter is its caller's to answer for.
    pub fn targets(&self, call: NodeRef<'a>) -> Targets {
        self.targets_with(call, Effort::LOCAL)
    }

    /// The same, where each parameter and field holds just what the repository's code puts there.
    ///
    /// This searches for callers, so ask only about a call whose targets matter.
    pub fn wired_targets(&self, call: NodeRef<'a>) -> Targets {
        let find = || self.targets_with(self.code(call.ptr()), Effort::WITH_CALLERS);
        Targets::clone(&self.memo(("wired targets", call.ptr()), find))
    }

    /// The names and members that a call's callee was given, such as `os.system` for `run = os.system; run()`.
    pub fn callee_origins(&self, call: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let callees = Evaluator::new(self, Effort::LOCAL).callees(call);
        let origins = callees.origins().iter().map(|&origin| self.code(origin));
        origins.filter(|origin| origin.node != call::callee(call.node)).collect()
    }

    fn targets_with(&self, call: NodeRef<'a>, effort: Effort) -> Targets {
        self.targets_among(&Evaluator::new(self, effort).callees(call), call)
    }

    fn targets_among(&self, callees: &Values, call: NodeRef<'a>) -> Targets {
        let mut targets = Targets::default();
        let is_method = ast::member(call::callee(call.node)).is_some() && call::receiver(call.node).is_some();
        for callee in callees.iter() {
            let function = match *callee {
                Value::Function(function) => Some(self.code(function)),
                Value::Class(class) => self.constructor(self.code(class), Some(call)),
                Value::Base(class) => {
                    self.bases(self.code(class)).into_iter().find_map(|base| self.constructor(base, Some(call)))
                }
                _ => None,
            };
            let remainder =
                match (function.filter(|it| it.is(Kind::Function) && function::body(it.node).is_some()), callee) {
                    (Some(function), _) => {
                        for target in [function.ptr()]
                            .into_iter()
                            .chain(self.registered_with(function))
                            .chain(self.twins(function))
                        {
                            targets.functions.extend(Some(target).filter(|it| !targets.functions.contains(it)));
                        }
                        continue;
                    }
                    (None, Value::Unparsed(file)) => Remainder::Unparsed(*file),
                    (None, Value::Unknown) if is_method || is_taken_out(call.at(call::callee(call.node))) => {
                        Remainder::AnyOfItsName
                    }
                    (None, _) => Remainder::Outside,
                };
            targets.remainder = targets.remainder.max(Some(remainder));
        }
        if targets.functions.is_empty() {
            targets.remainder.get_or_insert(Remainder::Outside);
        }
        targets
    }
}

/// Whether a variable holds the member of its own name, as after `const { save } = store` or `save = store.save`.
fn is_taken_out(name: NodeRef<'_>) -> bool {
    let variable = name.variable();
    let Some(holder) = variable.filter(|it| it.is_local()).and_then(|it| it.declaration.parent()) else { return false };
    let selected = ast::assignment(holder).and_then(|(_, value)| ast::member(value)).map(|(_, member)| member);
    selected.or(ast::key_text(holder)) == Some(name.text())
}
