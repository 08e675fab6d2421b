//! Ways to lose an error that do not look like a handler.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Kind, Meaning, Node};

use super::handlers::{Handler, handlers, is_error_variable};
use super::tells_of_failure;
use crate::context::{Context, own_code};
use crate::lexicon::LEXICON;
use crate::product::{
    callee_name, first_argument, has_same_callee, idioms, is_listed, is_read, means, statements, steps_of, values,
};

/// The places where a new version of some code loses errors, each with how it does.
pub fn find<'a>(context: &Context<'a>, old: Option<NodeRef<'a>>, new: NodeRef<'a>) -> Vec<(NodeRef<'a>, &'static str)> {
    let errors = &idioms(new.node).errors;
    let has_fewer = |test: &dyn Fn(Node<'_>) -> bool| {
        let count = |unit: NodeRef<'a>| unit.descendants().filter(|each| test(*each)).count();
        old.is_some_and(|old| count(new) < count(old))
    };
    let how = |code: NodeRef<'a>| match code.kind() {
        Kind::Return if overrides_a_failure(code.node) => Some("returns from `finally`, which discards every error"),
        Kind::Call if is_listed(&errors.recoveries, code.node) => {
            is_unheeded(code.node).then_some("recovers from every panic and carries on")
        }
        Kind::Call if is_listed(&errors.settlers, code.node) => {
            let is_unread = ast::peel(ast::statement_of(code.node)) == code.node;
            (is_unread && has_fewer(&|each| means(each, Meaning::Joins))).then_some("now ignores the tasks that fail")
        }
        Kind::Call
            if first_argument(code.node)
                .is_some_and(|it| it.is(Kind::String) && errors.last_resorts.contains(it.text())) =>
        {
            let listener = call::callback(code.node).filter(|it| it.is(Kind::Function))?;
            steps_of(listener).is_empty().then_some("discards every error that nothing else handles")
        }
        Kind::Member if is_listed(&errors.sifters, code.node) => {
            let passes_on_an_item = |each: Node<'_>| {
                let is_item = |name: Node<'_>| {
                    let mut targets = name.ancestors().filter_map(|outer| ast::Loop::cast(outer)?.target());
                    name.is(Kind::Name) && targets.any(|target| target.descendants().any(|it| it.text() == name.text()))
                };
                each.is(Kind::Propagate)
                    && (is_item(ast::Unary::of(each).operand()) || each.descendants().any(|it| it.text() == "collect"))
            };
            has_fewer(&passes_on_an_item).then_some("now passes over the items that fail")
        }
        Kind::Catch => {
            let handler = Handler::at(code).filter(|it| it.feigns_success() && it.discards().is_none())?;
            let was_passed_on = handlers(old?).iter().any(|earlier| handler.succeeds(earlier) && earlier.passes_on());
            was_passed_on.then_some("now answers with a fixed value where it passed the error on")
        }
        Kind::Function => stops_heeding(old?, code).then_some("now ignores the error that its callback is given"),
        _ => None,
    };
    let is_new = |(code, _): &(NodeRef<'a>, &str)| match code.kind() {
        Kind::Return => {
            !old.is_some_and(|old| old.descendants().any(|each| each.is(Kind::Return) && overrides_a_failure(each)))
        }
        _ => context.is_new(*code),
    };
    let unchecked = old.and_then(|old| no_longer_insisted_on(context, old, new));
    let unchecked = unchecked.map(|call| (call, "no longer fails when this call reports a failure"));
    own_code(new).filter_map(|code| Some((code, how(code)?))).filter(is_new).chain(unchecked).collect()
}

/// A call whose bad status the baseline turned into an error, where nothing looks at that status now.
fn no_longer_insisted_on<'a>(context: &Context<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let insisters = &idioms(new.node).errors.insisters;
    let insisted_on = |code: NodeRef<'a>| match code.kind() {
        Kind::Pair
            if ast::Pair::of(code).value().text() == "true" && insisters.contains(ast::Pair::of(code).key().text()) =>
        {
            code.parent()
        }
        Kind::Call if is_listed(insisters, code.node) => {
            Some(values::followed(code.at(call::receiver(code.node)?)).node)
        }
        _ => None,
    };
    let earlier =
        own_code(old).find_map(|code| insisted_on(code).filter(|it| it.is(Kind::Call) && context.is_gone(code)))?;
    let looks = |each: NodeRef<'_>| each.is(Kind::Member) && LEXICON.errors.status.occurs_in(each.text());
    let is_same = |each: &NodeRef<'a>| each.is(Kind::Call) && has_same_callee(each.node, earlier);
    own_code(new).find(is_same).filter(|_| !own_code(new).any(looks))
}

fn overrides_a_failure(exit: Node<'_>) -> bool {
    let attempt = exit.parent().and_then(Node::parent).and_then(ast::Try::cast);
    attempt.is_some_and(|each| exit.parent() == each.finally() && each.catches().next().is_none())
}

/// Whether the closure around a call does nothing but make it, and perhaps ask whether it gave anything.
fn is_unheeded(recovery: Node<'_>) -> bool {
    let is_idle = |step: &Node<'_>| match step.kind() {
        Kind::If => step.children().skip(1).flat_map(statements).all(|each| each.is(Kind::Return)),
        _ => *step == recovery || assignment(*step).is_some_and(|(_, value)| value == recovery),
    };
    let is_kept = recovery.parent().and_then(ast::Assign::cast).is_some_and(|it| it.target().text() != "_");
    !is_kept && function::enclosing(recovery).is_some_and(|closure| steps_of(closure).iter().all(is_idle))
}

/// Whether a callback that is given an error first no longer does anything about it, where its forerunner did.
fn stops_heeding(old: NodeRef<'_>, callback: NodeRef<'_>) -> bool {
    let is_blank = function::parameters(callback.node).next().is_none() && steps_of(callback.node).is_empty();
    let is_deaf = is_blank || heeds(callback.node) == Some(false);
    let Some(taker) = call::taking(callback.node).filter(|_| is_deaf) else { return false };
    let is_forerunner = |call: Node<'_>| {
        callee_name(call) == callee_name(taker)
            && (!is_blank
                || first_argument(call).map(Node::fingerprint) == first_argument(taker).map(Node::fingerprint))
    };
    let namesakes =
        old.descendants().filter(|each| each.is(Kind::Function) && call::taking(*each).is_some_and(is_forerunner));
    call::meaning(taker).is_none() && namesakes.filter_map(heeds).reduce(|a, b| a && b) == Some(true)
}

/// `None` unless a function's first parameter is an error.
fn heeds(callback: Node<'_>) -> Option<bool> {
    let error = ast::Param::of(function::parameters(callback).next()?).target();
    let acts_on = |read: Node<'_>| match read.parent().filter(|parent| parent.is(Kind::If)) {
        Some(branch) => {
            let body = ast::If::of(branch).then_branch();
            tells_of_failure(body) || body.descendants().any(|each| each.is(Kind::Throw) || means(each, Meaning::Logs))
        }
        None => true,
    };
    let mut reads =
        function::body(callback)?.descendants().filter(|each| is_read(*each) && each.text() == error.text());
    (is_error_variable(error) && error.text() != "e").then(|| reads.any(acts_on))
}
