//! `guard-removed`: a function no longer makes a protective step.

mod defused;
mod host;
mod outwards;
mod restore;
mod substitutes;
mod work;

use rustc_hash::FxHashSet;
use uphold_db::NodeRef;
use uphold_diff::owner_of;
use uphold_engine::Finding;
use uphold_engine::report::Location;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use self::defused::Defused;
use self::host::Host;
use self::outwards::Central;
use self::restore::restoration;
use self::substitutes::is_restated;
use self::work::{effects, guarded_work, survives};
use crate::code::is_local;
use crate::context::Context;
use crate::findings::{Details, head_location, replacement};
use crate::guards::{self, Guard, extent, guard_at};
use crate::{Check, Example};
use uphold_semantic::purpose::Purpose;

pub const CHECK: Check = Check {
    name: "guard-removed",
    what: "A function no longer makes a protective step that it made before, itself or through a helper: an \
        authorisation, signature or idempotency check, a lock, a transaction, an audit call, escaping, a timeout or a \
        rate limit. A check that is still made counts as lost if its failure is now only logged.\n\n\
        It stays quiet when the step moved to a helper, a decorator, a middleware or every caller, when another step \
        with the same purpose took its place, and when the code that it guarded went too.",
    why: "Tests rarely exercise a guard, so a rewrite that loses one still passes.",
    example: Example {
        before: &[("pages.py", "def delete(user, page):\n    check_permission(user, page)\n    page.remove()\n")],
        after: &[("pages.py", "def delete(user, page):\n    page.remove()\n")],
    },
    cannot_see: "It knows a step by its name, so it misses a plain comparison or an oddly named helper. It does not \
        notice a step that now runs too late or only on some paths. A contract can require all of these.",
    run,
};

/// A step that the old version of a function made at `site`: there, or inside the helper that is called there.
struct Loss<'a> {
    guard: Guard<'a>,
    site: NodeRef<'a>,
}

fn run(context: &Context<'_>) -> Vec<Finding> {
    let (mut findings, central) = (Vec::new(), Central::default());
    for (old, new) in context.product().filter_map(|(old, new)| Some((old?, new))) {
        let mut reported = Vec::new();
        for loss in losses(context, old, new) {
            if !reported.contains(&loss.guard.purpose)
                && is_unguarded(context, &loss, old, new)
                && !central.has_taken_over(context, &loss.guard, new)
            {
                reported.push(loss.guard.purpose);
                findings.push(finding(&loss, old, new));
            }
        }
        let defused = defused::find(old, new).into_iter().filter(|each| !reported.contains(&each.guard.purpose));
        findings.extend(defused.map(|each| no_longer_stops(&each)));
    }
    findings
}

/// The steps whose code is gone. This is all the work that an ordinary edit causes.
fn losses<'a>(context: &Context<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> Vec<Loss<'a>> {
    // A name is told apart by its place too, since `lock` in `with lock:` may also stand elsewhere.
    let key = |code: NodeRef<'_>| match code.kind() {
        Kind::Name | Kind::Member if guards::is_held(code.node) => !code.fingerprint(),
        Kind::Name | Kind::Member | Kind::Call | Kind::Pair if guards::is_middleware(code.node) => {
            code.fingerprint()
                ^ call::taking(code.node)
                    .map_or(0, |route| route.child(1).fingerprint().rotate_left(1) ^ route.child(0).fingerprint())
        }
        _ => code.fingerprint(),
    };
    let may_guard = |code: &NodeRef<'_>| {
        matches!(code.kind(), Kind::Call | Kind::Pair | Kind::Name | Kind::Member | Kind::Index | Kind::If)
    };
    let kept: FxHashSet<u64> = extent(new).filter(may_guard).map(key).collect();
    let gone = extent(old).filter(may_guard).filter(|code| !kept.contains(&key(*code)));
    // A function that is paired on its own answers for itself.
    let gone = gone.filter(|code| owner_of(*code) == old || !old.contains(code.node));
    // A variable that holds a function can be renamed without any step being lost.
    let calls_a_local = |code: &NodeRef<'a>| code.is(Kind::Call) && is_local(code.at(code.child(0)));
    let gone = gone.filter(|code| !calls_a_local(code) || context.is_gone(*code));
    let losses = gone.filter_map(|site| {
        let guard = guard_at(site).filter(|guard| guard.purpose != Purpose::Validation);
        Some(Loss { guard: guard.or_else(|| guard_in_helper(context, site, new))?, site })
    });
    losses.collect()
}

/// The check inside a helper that is no longer called. It counts if the helper did little else, or if the rest of
/// its work is still done.
fn guard_in_helper<'a>(context: &Context<'a>, site: NodeRef<'a>, new: NodeRef<'a>) -> Option<Guard<'a>> {
    let name = ast::last_name(call::callee(site.node)).filter(|_| site.is(Kind::Call)).or(ast::last_name(site.node))?;
    if extent(new).any(|code| ast::last_name(code.node) == Some(name)) {
        return None;
    }
    let helper = guards::helper_at(&context.old, site)?;
    let guard = guards::direct(helper).into_iter().find(|guard| guard.purpose <= Purpose::Audit)?;
    let work = effects(function::body(helper.node)?.children(), helper);
    let is_only_a_check = site.parent().is_some_and(|parent| parent.is(Kind::Decorator)) || guard_at(site).is_some();
    (is_only_a_check || work.is_empty() || survives(&work, &[new])).then_some(guard)
}

fn is_unguarded<'a>(context: &Context<'a>, loss: &Loss<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> bool {
    let guard = &loss.guard;
    // Escaping, a timeout and a middleware protect one value, call or route. The others protect the function.
    let host = Host::of(loss, new);
    let count = |guards: &[Guard<'_>]| guards.iter().filter(|each| each.is_same_step(guard)).count();
    let (own_before, own_after) = (guards::direct(old), guards::direct(new));
    let is_kept = match host {
        Host::Gone => true,
        Host::Bare => count(&own_after) >= count(&own_before),
        Host::Function => count(&own_after) > 0,
    };
    if is_kept || is_restated(context, loss, old, new) {
        return false;
    }
    let helpers = guards::reach(&context.new, new, 3);
    let (before, after) = (guards::reached(&context.old, old), guards::reached(&context.new, new));
    let is_gained = |each: &Guard<'_>| !before.iter().any(|earlier| earlier.is_same_step(each));
    let is_still_made = if host == Host::Bare { count(&after) >= count(&before) } else { count(&after) > 0 };
    let renamed = guards::helper_at(&context.old, loss.site).and_then(|helper| context.diff.new_function(helper.ptr()));
    let is_renamed = host != Host::Bare && helpers[1..].iter().any(|helper| Some(helper.ptr()) == renamed);
    // A check of something that the function no longer handles went with that thing.
    let is_gone = |name: Node<'_>| name.is(Kind::Name) && extent(new).all(|code| code.text() != name.text());
    let is_moot = own_after.iter().any(|each| each.purpose == guard.purpose)
        && loss.site.is(Kind::Call)
        && call::arguments(loss.site.node)
            .any(|each| is_gone(each) && old.descendants().filter(|other| other.text() == each.text()).count() > 2);
    !is_still_made
        && !is_moot
        && !is_renamed
        && !after.iter().any(|each| each.can_replace(guard) && is_gained(each))
        && (host == Host::Bare || survives(&guarded_work(loss.site, old), &guards::reach(&context.new, new, 1)))
}

fn finding(loss: &Loss<'_>, old: NodeRef<'_>, new: NodeRef<'_>) -> Finding {
    let (step, label) = (ast::excerpt(loss.guard.code.node), function::label(new.node));
    let through =
        if loss.site == loss.guard.code { String::new() } else { format!(" in `{}`", ast::excerpt(loss.site.node)) };
    let (subject, location) = match new.kind() {
        Kind::Function => (format!("`{label}`"), new.name_location()),
        _ => (label, place_at_top_level(loss.site, new)),
    };
    let finding = CHECK
        .finding(location, format!("{subject} lost {}: `{step}`{through}", loss.guard.purpose.noun()))
        .help("Put the step back, before the work that it protects.")
        .removed(loss.site);
    match restoration(loss.site, loss.guard.purpose, old, new) {
        Some(edit) => finding.restore(format!("Restore `{}`", ast::excerpt(loss.site.node)), vec![edit]),
        None => finding,
    }
}

fn no_longer_stops(defused: &Defused<'_>) -> Finding {
    let message = format!("{} that fails no longer stops the work after it", defused.guard.purpose.noun());
    let finding = CHECK.finding(head_location(defused.new), message).help("Turn the caller away again.");
    finding.removed(defused.old).restore("Restore the check", vec![replacement(defused.new, defused.old)])
}

fn place_at_top_level(site: NodeRef<'_>, module: NodeRef<'_>) -> Location {
    let statement = module.children().find(|each| module.node.file().text().line_of(each.span().end) >= site.line());
    statement.map_or(Location::file(module.path), |statement| head_location(module.at(statement)))
}
