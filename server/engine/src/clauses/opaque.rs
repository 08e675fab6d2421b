//! The covered code that runs something which cannot be read: a missing module, reflection, or a macro's output.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_semantic::View;
use uphold_semantic::calls::{Opacity, OpaqueCall};
use uphold_semantic::matching::Matcher;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Kind, Node};

use super::breach::{Breach, Chain, Doubt};
use super::context::{Context, Guesses, Interest, Sought};
use super::evaluator::Evaluator;
use super::violation::Violation;

impl<'a> Evaluator<'a> {
    /// One `unknown` for each root and each cause. Code that is not seen can only break a clause that restricts something.
    pub(super) fn opaque_calls(&self, view: &View<'a>, index: usize, roots: &[NodeRef<'a>]) -> Vec<Violation> {
        let analysis = &self.analyses[index];
        let (matchers, guesses) = (analysis.matchers(), Guesses::default());
        let (Some(subject), Some(&first), false) = (analysis.subject(), roots.first(), matchers.is_empty()) else {
            return Vec::new();
        };
        let (context, interest) = (self.context(view, &guesses), Interest { matchers: &matchers, kind: Sought::Sure });
        // A call that the clause names is understood, wherever its code is.
        let is_named = |call: NodePtr| matchers.iter().any(|it| !it.solve(view, view.code(call)).is_empty());
        let macros = context.macros_that_spell(subject, first);
        let covered_answer = analysis.is_about_matches_alone() && !self.scope.is_selective();
        let doubts = |function: NodePtr| {
            let calls = view.opaque_calls(function);
            let mut doubts: Vec<_> =
                calls.iter().filter_map(|it| Some((it.call, context.doubt(subject, it, covered_answer)?))).collect();
            doubts.extend(uses_of_macros(view.code(function), &macros));
            doubts.retain(|(call, _)| !is_named(*call) && !self.scope.excepts(view.code(*call)));
            doubts
        };
        let key = hash_of(("reaches opaque code", interest.key(), self.key));
        let is_worth_entering = |helper: NodePtr| {
            !self.scope.covers(view, view.code(helper))
                && context.reaches_one_that(key, interest, helper, &|code| !doubts(code.ptr()).is_empty())
        };
        let leaves_the_scope = self.follows_calls(analysis) && self.leaves_the_scope();
        let mut violations = Vec::new();
        for &root in roots {
            let (mut seen, mut causes) = (FxHashSet::from_iter([root.ptr()]), FxHashSet::default());
            let mut pending = VecDeque::from([(root.ptr(), Chain::new())]);
            while let Some((function, chain)) = pending.pop_front() {
                for (call, doubt) in doubts(function) {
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
                for edge in leaves_the_scope.then(|| view.edges(function)).iter().flat_map(|edges| edges.iter()) {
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
    /// Why a call could run the subject unseen, if it could. `covered_answer` says that each covered function answers
    /// for its own matches.
    fn doubt(&self, subject: &Matcher, opaque: &OpaqueCall, covered_answer: bool) -> Option<Doubt> {
        let (view, call) = (self.view, self.view.code(opaque.call));
        let may_be_subject = match &opaque.cause {
            Opacity::Missing(import) => return Some(Doubt::Missing(*import)),
            Opacity::Reflection(Some(text)) => {
                let interest = Interest { matchers: &[subject], kind: Sought::Sure };
                let key_words = subject.key_words(view, call.language());
                let mut names =
                    text.split(|each: char| !each.is_alphanumeric() && each != '_').filter(|it| !it.is_empty());
                let hides_a_match = |function: NodeRef<'a>| {
                    !(covered_answer && self.scope.covers(view, function)) && self.reaches(interest, function.ptr())
                };
                names.any(|name| {
                    key_words.as_ref().is_none_or(|words| words.iter().any(|word| word == name))
                        || view.functions_named(name, call).into_iter().any(hides_a_match)
                })
            }
            Opacity::Evaluation => self.scope.is_selective(),
            // Without `on`, each function that it could run answers for itself. What is left is a way to spell the subject.
            Opacity::Reflection(None) => self.scope.is_selective() || self.is_new(call),
        };
        may_be_subject.then_some(Doubt::Reflection)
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
