//! The covered code that runs something which cannot be read: a missing module, reflection, or a macro's output.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_semantic::View;
use uphold_semantic::calls::{Edge, Opacity, OpaqueCall};
use uphold_semantic::matching::Matcher;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Kind, Node};

use super::breach::{Breach, Chain, Doubt};
use super::context::{Context, Guesses, Interest, Sought};
use super::evaluator::Evaluator;
use super::following::Guessing;
use super::violation::Violation;

impl<'a> Evaluator<'a> {
    /// One `unknown` for each root and each cause. Code that is not seen can only break a clause that restricts something.
    ///
    /// `may_lead_there` rules out the functions of a name that reflection spells, given whether a root itself spells it.
    pub(super) fn opaque_calls(
        &self,
        view: &View<'a>,
        index: usize,
        roots: &[NodeRef<'a>],
        guessing: Guessing,
        may_lead_there: &dyn Fn(&str, bool) -> bool,
    ) -> Vec<Violation> {
        let analysis = &self.analyses[index];
        let (matchers, guesses) = (analysis.matchers(), Guesses::default());
        let (Some(subject), Some(&first), false) = (analysis.subject(), roots.first(), matchers.is_empty()) else {
            return Vec::new();
        };
        let (context, interest) = (self.context(view, &guesses), Interest { matchers: &matchers, kind: Sought::Sure });
        // A call that the clause names is understood, wherever its code is.
        let is_named = |call: NodePtr| matchers.iter().any(|it| !it.solve(view, view.code(call)).is_empty());
        let macros = context.macros_that_spell(subject, first);
        let (leaves_the_scope, follows_calls) = (self.leaves_the_scope(), self.follows_calls(analysis));
        // In both cases, a root can gain an `unknown` only by being edited.
        let edited = self
            .edited_units_in(first.file)
            .filter(|_| guessing == Guessing::Off || (!leaves_the_scope && self.is_answered_in_place(analysis)));
        if edited.is_none() && !leaves_the_scope && macros.is_empty() && !view.has_opaque_calls(first.file) {
            return Vec::new();
        }
        // A covered function that answers for its own matches hides none.
        let may_hide =
            |function: NodeRef<'a>| !self.is_answered_in_place(analysis) || !self.scope.covers(view, function);
        let doubts = |function: NodePtr, is_root: bool| {
            let hides_a_match = |name: &str, call: NodeRef<'a>| {
                let interest = Interest { matchers: &[subject], kind: Sought::Sure };
                let named = || view.functions_named(name, call).into_iter();
                follows_calls
                    && may_lead_there(name, is_root)
                    && named().any(|it| may_hide(it) && context.reaches(interest, it.ptr()))
            };
            let calls = view.opaque_calls(function);
            let mut doubts: Vec<_> =
                calls.iter().filter_map(|it| Some((it.call, context.doubt(subject, it, &hides_a_match)?))).collect();
            doubts.retain(|(call, _)| view.is_opaque(view.code(*call)));
            doubts.extend(uses_of_macros(view.code(function), &macros));
            doubts.retain(|(call, _)| !is_named(*call) && !self.scope.excepts(view.code(*call)));
            doubts
        };
        let key = hash_of(("reaches opaque code", interest.key(), self.key));
        let is_worth_entering = |helper: NodePtr| {
            !self.scope.covers(view, view.code(helper))
                && context.reaches_one_that(key, interest, helper, &|code| !doubts(code.ptr(), false).is_empty())
        };

        let mut violations = Vec::new();
        for &root in roots.iter().filter(|root| edited.as_ref().is_none_or(|units| units.contains(&root.ptr()))) {
            let (mut seen, mut causes) = (FxHashSet::from_iter([root.ptr()]), FxHashSet::default());
            let mut pending = VecDeque::from([(root.ptr(), Chain::new())]);
            while let Some((function, chain)) = pending.pop_front() {
                for (call, doubt) in doubts(function, function == root.ptr()) {
                    let (cause, fingerprint) = match doubt {
                        Doubt::Missing(it) | Doubt::Generated(it) => (Some(it), hash_of(view.code(it).text())),
                        _ => (None, view.code(call).fingerprint()),
                    };
                    if causes.insert(fingerprint) {
                        let breach =
                            Breach::doubtful(chain.iter().copied().chain([call]).chain(cause).collect(), doubt);
                        violations.push(Violation { fingerprint, ..self.violation(view, index, root, &breach) });
                    }
                }
                let edges = match () {
                    _ if !leaves_the_scope => Vec::new(),
                    _ if follows_calls || function != root.ptr() => view.edges(function).to_vec(),
                    _ => context.new_edges(root),
                };
                for edge in edges {
                    let at = NodePtr { file: function.file, node: edge.at };
                    let helper = edge.target().filter(|&it| is_worth_entering(it) && !is_named(at) && seen.insert(it));
                    pending.extend(helper.map(|helper| (helper, [&chain[..], &[at]].concat())));
                }
            }
        }
        violations
    }
}

impl<'a> Context<'_, 'a> {
    /// Why a call could run the subject unseen, if it could. `hides_a_match` is asked about the functions of a name.
    fn doubt(
        &self,
        subject: &Matcher,
        opaque: &OpaqueCall,
        hides_a_match: &dyn Fn(&str, NodeRef<'a>) -> bool,
    ) -> Option<Doubt> {
        let (view, call) = (self.view, self.view.code(opaque.call));
        let may_be_subject = match &opaque.cause {
            Opacity::Missing(import) => return Some(Doubt::Missing(*import)),
            Opacity::Reflection(Some(text)) => {
                let key_words = subject.key_words(view, call.language());
                let mut names =
                    text.split(|each: char| !each.is_alphanumeric() && each != '_').filter(|it| !it.is_empty());
                names.any(|name| {
                    key_words.as_ref().is_none_or(|words| words.iter().any(|word| word == name))
                        || hides_a_match(name, call)
                })
            }
            Opacity::Evaluation => self.scope.is_selective(),
            // Without `on`, each function that it could run answers for itself. What is left is a way to spell the subject.
            Opacity::Reflection(None) => self.scope.is_selective() || self.is_new(call),
        };
        may_be_subject.then_some(Doubt::Reflection)
    }

    /// The edges of the calls that a function has and its old version lacks, going by their callees.
    fn new_edges(&self, function: NodeRef<'a>) -> Vec<Edge> {
        let Some(diff) = self.diff.filter(|diff| diff.alters(function.ptr())) else { return Vec::new() };
        let callee = |node: Node<'_>| ast::Call::cast(node).map_or(node, ast::Call::callee).fingerprint();
        let earlier = diff.old_function(function.ptr()).map(|it| diff.old.view().code(it));
        let known = FxHashSet::from_iter(earlier.iter().flat_map(|it| function::own_nodes(it.node)).map(callee));
        let is_new = |node: Node<'_>| !known.contains(&callee(node));
        if !function::own_nodes(function.node).any(|node| node.is(Kind::Call) && is_new(node)) {
            return Vec::new();
        }
        self.view.edges(function.ptr()).iter().filter(|edge| is_new(function.at_id(edge.at).node)).copied().collect()
    }

    fn is_new(&self, code: NodeRef<'a>) -> bool {
        let Some(diff) = self.diff.filter(|diff| diff.touches(code.file)) else { return false };
        let (old, fingerprint) = (diff.old.view(), code.fingerprint());
        let before = diff.old_file(code.file).and_then(|file| old.module(file).ok());
        let count = |module: NodeRef<'_>| module.calls().filter(|call| call.fingerprint() == fingerprint).count();
        count(code.root()) > before.map_or(0, count)
    }

    /// The repository's procedural macros whose own source has a word of the subject, so that they may write it.
    fn macros_that_spell(&self, subject: &Matcher, from: NodeRef<'a>) -> Vec<(SmolStr, NodePtr)> {
        let view = self.view;
        let spells = |(_, function): &&(SmolStr, NodePtr)| {
            let folder = folder_of(view.program.path(function.file));
            let is_part = |file: &_| view.program.path(*file).starts_with(folder);
            let mut words = subject.key_words(view, from.language()).into_iter().flatten();
            words.any(|word| view.mentioning(&word).iter().any(is_part))
        };
        view.procedural_macros(from).iter().filter(spells).cloned().collect()
    }
}

/// The attributes and invocations in a function that name one of some macros.
fn uses_of_macros(function: NodeRef<'_>, macros: &[(SmolStr, NodePtr)]) -> Vec<(NodePtr, Doubt)> {
    let named = |node: Node<'_>| {
        let is_attribute = || node.ancestors().take(2).any(|it| it.is(Kind::Decorator));
        let written = ast::last_name(node)?;
        let name = written.strip_suffix('!').or_else(|| is_attribute().then_some(written))?;
        let (_, definition) = macros.iter().find(|(each, _)| each == name)?;
        Some((function.at(call::of_callee(node).unwrap_or(node)).ptr(), Doubt::Generated(*definition)))
    };
    if macros.is_empty() { Vec::new() } else { function::own_nodes(function.node).filter_map(named).collect() }
}
