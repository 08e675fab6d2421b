//! What a function does, through its helpers: its effects, and what holds around each.
//!
//! [`View::summary`] runs the function once on symbols (see [`crate::symbolic`]), with variables and helpers
//! substituted away. The [`Summary`] holds no position and knows no pattern. Positions are in a [`SourceMap`] beside it.

mod calls;
mod combinators;
mod effects;
mod entry;
mod expressions;
mod library;
mod order;
mod run;
mod verbatim;

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use uphold_db::NodePtr;

pub use library::builtin;
pub use order::{Guard, Otherwise};
pub use verbatim::stands_alone;

use crate::View;
use crate::symbolic::{Formula, Head, Importer, Space, TermId};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Summary {
    pub parameters: Vec<SmolStr>,
    /// When it throws, or returns an error.
    pub fails: Formula,
    /// When it returns normally.
    pub succeeds: Formula,
    /// When it returns normally, with something true or present.
    pub says_yes: Formula,
    /// Whether some result is a plain true or false.
    pub has_boolean_result: bool,
    /// Those of one path come in the order in which they run.
    pub effects: Vec<Effect>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Effect {
    pub kind: EffectKind,
    /// The last name of the callee or of the target. A call of a parameter has none, and has that as its object.
    pub name: SmolStr,
    pub object: Option<TermId>,
    /// A keyword argument is a `Pair`. What is written, returned or thrown is the one argument.
    pub arguments: Vec<TermId>,
    /// What stands for a call's result in other terms.
    pub result: Option<TermId>,
    /// When it runs. [`Summary::guards`] takes this apart.
    pub runs: Formula,
    /// Outermost first.
    pub regions: Vec<Region>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EffectKind {
    /// A call of outside code, or of a helper that is not followed.
    Call {
        usage: Usage,
        is_awaited: bool,
    },
    /// A write that outlives the function.
    Write,
    /// The function's own, and no helper's.
    Return,
    Throw,
    /// A function, parameter, class or field, whose arguments are its decorators, bases and the like. Only a
    /// [verbatim](Focus::verbatim) summary has these.
    Declare,
}

/// What becomes of a call's result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Discarded,
    /// It is the summarised function's result.
    Returned,
    Operand,
}

/// Something that an effect runs inside of.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Region {
    /// With the collection that it goes through, if any.
    Loop(Option<TermId>),
    /// A `try` that has a handler.
    Try,
    Handler,
    /// A `finally`, or a deferred call.
    Cleanup,
    /// A block that holds a lock, a transaction or the like.
    Holding(TermId),
    /// A function that is handed to outside code of this name.
    Callback(SmolStr),
    Decorator(TermId),
    /// A helper of this name that is called for its result.
    Query(SmolStr),
    /// It is started, and not waited for.
    Detached,
}

/// Where the parts of a [`Summary`] stand.
#[derive(Default)]
pub struct SourceMap {
    /// In the order of [`Summary::effects`].
    pub effects: Vec<Origin>,
    /// Each call, `throw` and `return` that may run, those of helpers too, with when it does.
    pub points: Vec<(NodePtr, Formula)>,
    /// Each condition, with when it holds. Only a verbatim summary lists these, and the terms.
    pub tests: Vec<(Origin, Formula)>,
    /// The first code that has each value.
    pub terms: FxHashMap<TermId, Origin>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub code: NodePtr,
    /// The same, or the summarised function's call of the helper that holds the code.
    pub site: NodePtr,
}

/// A summary with the space that it was made in. To ask about it, [load](Self::load) it.
pub struct StoredSummary {
    space: Space,
    summary: Summary,
    source_map: SourceMap,
}

/// The summary, or a comparison of summaries, spent its budget.
#[derive(Debug, Clone, Copy)]
pub struct TooComplex;

/// Which helpers a summary sees through. A call of any other is an effect.
///
/// Whether a helper is followed never depends on how deep it lies, so extracting one leaves a summary as it was.
#[derive(Clone, Hash)]
pub struct Focus {
    /// A helper is followed if it has no more nodes than this.
    pub max_size: u32,
    /// These are followed whatever their size.
    pub expanded: BTreeSet<NodePtr>,
    /// A call that may run one of these, or something else, is taken to run that one.
    pub preferred: BTreeSet<NodePtr>,
    /// A method of an object of unknown class is taken to be the only one of that name.
    pub guesses_methods: bool,
    /// Keeps close to the source, and follows only the helpers of these names. See [`Focus::verbatim`].
    pub verbatim: Option<BTreeSet<SmolStr>>,
}

impl Default for Focus {
    fn default() -> Focus {
        let (expanded, preferred) = Default::default();
        Focus { max_size: 250, expanded, preferred, guesses_methods: false, verbatim: None }
    }
}

impl Focus {
    /// For comparing two versions of any function, however large. Only the `helpers` are followed, constants keep
    /// their names, a loop takes one turn, and a call throws only inside a `try`. Every step and callback counts.
    pub fn verbatim(helpers: BTreeSet<SmolStr>) -> Focus {
        Focus { max_size: 800, guesses_methods: true, verbatim: Some(helpers), ..Focus::default() }
    }
}

impl View<'_> {
    pub fn summary(&self, function: NodePtr, focus: &Focus) -> Result<Arc<StoredSummary>, TooComplex> {
        let summarise = || entry::summarise(self, self.code(function), focus).map(Arc::new);
        Result::clone(&self.memo(("summary", function, focus), summarise))
    }
}

impl StoredSummary {
    pub fn parameters(&self) -> &[SmolStr] {
        &self.summary.parameters
    }

    /// Copies the summary into a space that it may share with others, and gives its parameters these names there.
    pub fn load(&self, space: &mut Space, parameters: &[SmolStr]) -> (Summary, SourceMap) {
        let names = self.parameters().iter().cloned().zip(parameters.iter().cloned());
        let mut importer = Importer::new(&self.space, space, names.collect());
        let summary = Summary {
            parameters: parameters.to_vec(),
            fails: importer.formula(self.summary.fails),
            succeeds: importer.formula(self.summary.succeeds),
            says_yes: importer.formula(self.summary.says_yes),
            has_boolean_result: self.summary.has_boolean_result,
            effects: self.summary.effects.iter().map(|effect| effect.imported(&mut importer)).collect(),
        };
        let points = self.source_map.points.iter().map(|&(at, runs)| (at, importer.formula(runs))).collect();
        let tests = self.source_map.tests.iter().map(|&(at, holds)| (at, importer.formula(holds))).collect();
        let mut terms = Vec::from_iter(self.source_map.terms.iter().map(|(&term, &at)| (term, at)));
        terms.sort_by_key(|(term, _)| *term);
        let terms = terms.into_iter().map(|(term, at)| (importer.term(term), at)).collect();
        (summary, SourceMap { effects: self.source_map.effects.clone(), points, tests, terms })
    }
}

impl Effect {
    pub fn usage(&self) -> Option<Usage> {
        if let EffectKind::Call { usage, .. } = self.kind { Some(usage) } else { None }
    }

    pub fn calls_a_parameter(&self, space: &Space) -> bool {
        self.name.is_empty()
            && self.object.is_some_and(|object| space[object].head == Head::Parameter)
            && self.usage().is_some()
    }

    pub fn is_exit(&self) -> bool {
        matches!(self.kind, EffectKind::Return | EffectKind::Throw)
    }

    pub fn is_in_try(&self) -> bool {
        self.regions.contains(&Region::Try)
    }

    /// The object, and then the arguments.
    pub fn operands(&self) -> impl Iterator<Item = TermId> {
        self.object.iter().chain(&self.arguments).copied()
    }

    fn imported(&self, importer: &mut Importer<'_>) -> Effect {
        let regions = self.regions.iter().map(|region| match *region {
            Region::Loop(collection) => Region::Loop(collection.map(|it| importer.term(it))),
            Region::Holding(resource) => Region::Holding(importer.term(resource)),
            Region::Decorator(decorator) => Region::Decorator(importer.term(decorator)),
            _ => region.clone(),
        });
        Effect {
            regions: regions.collect(),
            kind: self.kind,
            name: self.name.clone(),
            object: self.object.map(|object| importer.term(object)),
            arguments: self.arguments.iter().map(|&argument| importer.term(argument)).collect(),
            result: self.result.map(|result| importer.term(result)),
            runs: importer.formula(self.runs),
        }
    }
}

#[cfg(test)]
mod tests;
