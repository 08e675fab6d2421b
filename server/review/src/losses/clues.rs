//! What the words of lost and gained code suggest that it is there for.

use uphold_db::NodeRef;
use uphold_diff::losses::{Difference, What};
use uphold_semantic::operations::{Operation, operation};
use uphold_semantic::purpose::{Purpose, purpose_of};
use uphold_semantic::words::words;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::shapes::{self, branches, is_short_way_out};
use super::topics::{Setting, Topic, names_in, suggests, topics};
use crate::code::{has_copy_of, last_value};
use crate::lexicon::LEXICON;
use crate::product::callee_name;

/// In nodes. A larger operand is data, whose words say nothing of what it is for.
const MAX_OPERAND: u32 = 24;

/// The weightiest first.
pub fn of_loss(lost: &Difference<'_>) -> Vec<Topic> {
    let code = lost.code;
    let of = |names: Vec<&str>, setting| topics(&names, Some(setting));
    let mut all = match lost.what {
        _ if lost.is_a_test() => of_test(lost, Some(Setting::Tests)),
        What::Applied | What::Replaced if code.is(Kind::Call) => {
            let escapes = shapes::escapes(code).then_some(Topic::Clean);
            let given =
                call::arguments(code.node).filter(|_| shapes::is_link(code)).flat_map(names_of_operand).collect();
            [of(last_name(code.node), Setting::Values), of(given, Setting::Anywhere), of_chain(code)]
                .concat()
                .into_iter()
                .chain(escapes)
                .collect()
        }
        What::Applied => Vec::new(),
        What::Operand if shapes::is_middleware(code, lost.whole) => of(names_in(code.node), Setting::Marks),
        What::Operand | What::Replaced => of(names_of_operand(code.node), Setting::Operands),
        What::Annotation if lost.successor.is_none() && code.is(Kind::Call) => {
            let texts = Vec::from_iter(call::arguments(code.node).filter(|it| it.is(Kind::String)).map(Node::text));
            of(names_in(code.node).into_iter().filter(|name| !texts.contains(name)).collect(), Setting::Marks)
        }
        What::Annotation if is_prose(code.node) => Vec::new(),
        What::Annotation => of(names_in(code.node), Setting::Marks),
        What::Region if shapes::holds_a_monitor(lost) => vec![Topic::Atomic],
        What::Region if code.is(Kind::With) => {
            of(ast::With::of(code.node).resources().flat_map(head_of).collect(), Setting::Regions)
        }
        What::Region => of(head_of(code.node), Setting::Regions),
        _ => [of(head_of(code.node), Setting::Steps), of_what_it_applies(code.node)].concat(),
    };
    all.sort();
    all
}

/// A step may mount middleware, or write a value back once something has been applied to it.
fn of_what_it_applies(step: Node<'_>) -> Vec<Topic> {
    if let Some(write) = ast::Assign::cast(step) {
        let calls = write.value().descendants().filter(|it| it.is(Kind::Call) && has_copy_of(*it, write.target()));
        let own = topics(&Vec::from_iter(calls.flat_map(last_name)), Some(Setting::Values));
        return own.into_iter().filter(|topic| *topic <= Topic::Bound).collect();
    }
    let mounts = step.is(Kind::Call) && LEXICON.habits.installing.has(callee_name(step));
    let mounted = call::arguments(step).filter(|it| mounts && !it.is(Kind::String)).flat_map(last_name);
    topics(&Vec::from_iter(mounted), Some(Setting::Marks))
}

/// Any of a gain's words counts, since it need not be of the same kind as what it stands in for.
pub fn of_gain(gain: &Difference<'_>) -> Vec<Topic> {
    match gain.what {
        _ if gain.is_a_test() => of_test(gain, None),
        What::Region if shapes::holds_a_monitor(gain) => vec![Topic::Atomic],
        What::Annotation | What::Operand | What::Step => {
            [Some(Setting::Marks), None].map(|it| topics(&names_in(gain.code.node), it)).concat()
        }
        _ => topics(&[names_in(gain.code.node), names_in(gain.site.node)].concat(), None),
    }
}

pub fn of_successor(code: NodeRef<'_>) -> Vec<Topic> {
    let is_a_link = code.is(Kind::Call) && call::chained(code.node).is_some();
    let names = if is_a_link { last_name(code.node) } else { names_in(code.node) };
    let escapes = code.is(Kind::Call) && shapes::escapes(code);
    let is_in_a_schema = suggests(Topic::Clean, &start_of_chain(code), Setting::Chains);
    let own = [Some(Setting::Marks), None].map(|setting| topics(&names, setting)).concat();
    own.into_iter().chain((is_in_a_schema || escapes).then_some(Topic::Clean)).collect()
}

/// Each step of a schema checks something, unless it admits more.
fn of_chain(link: NodeRef<'_>) -> Vec<Topic> {
    let own = topics(&start_of_chain(link), Some(Setting::Chains));
    let loosens = suggests(Topic::Clean, &last_name(link.node), Setting::Loosenings);
    if loosens && !own.is_empty() { vec![Topic::Aside] } else { own }
}

/// Whether an option holds a text for people.
pub fn is_prose(option: Node<'_>) -> bool {
    ast::Pair::cast(option).is_some_and(|pair| suggests(Topic::Aside, &[pair.key().text()], Setting::Operands))
}

/// By what it asks, where its variables come from, and what its branch says.
fn of_test(test: &Difference<'_>, setting: Option<Setting>) -> Vec<Topic> {
    let is_whole = matches!(test.what, What::Test { is_partial: false, .. }) && !test.is_in_a_helper();
    let condition = ast::If::cast(test.whole).filter(|_| is_whole).map_or(test.code, ast::If::condition);
    let names = condition.descendants().filter(|it| it.is(Kind::Name));
    let makers = names.filter_map(|name| last_value(test.code.at(name))).flat_map(|value| last_name(value.node));
    let asked = Vec::from_iter(names_in(condition.node).into_iter().chain(makers));
    let refusals = Vec::from_iter(branches(test.whole).filter(|it| is_short_way_out(it.node)));
    let said = Vec::from_iter(refusals.iter().flat_map(|it| names_in(it.node)));
    // Any branch may return distinct rows.
    let said = topics(&said, Some(Setting::Refusals)).into_iter().filter(|topic| *topic != Topic::Once);
    let is_about_an_owner = !refusals.is_empty() && compares_identities(test.code.node);
    topics(&asked, setting)
        .into_iter()
        .chain(said)
        .chain(is_about_an_owner.then_some(Topic::Access))
        .chain(shapes::returns_what_it_found(test).then_some(Topic::Once))
        .collect()
}

/// A text says nothing of what it is for, and nor does a kind of error.
fn names_of_operand(operand: Node<'_>) -> Vec<&str> {
    let value = call::value_of(operand);
    let is_data = matches!(value.kind(), Kind::String | Kind::Template | Kind::Function) || value.size() > MAX_OPERAND;
    let is_data = is_data || ast::last_name(value).is_some_and(|name| LEXICON.tests.failure.ends(name));
    let key = ast::Pair::cast(operand).map(|pair| names_in(pair.key()));
    [key.unwrap_or_default(), if is_data { Vec::new() } else { names_in(value) }].concat()
}

/// The last two names of what a call calls or an assignment writes.
fn head_of(code: Node<'_>) -> Vec<&str> {
    let callee_of = |it| ast::Call::cast(it).map_or(it, |_| call::callee(it));
    let head = ast::assignment(code).map_or_else(|| callee_of(code), |(target, _)| target);
    let object = ast::Member::cast(head).map(ast::Member::object).or(ast::Index::cast(head).map(ast::Index::object));
    object.map(callee_of).into_iter().chain([head]).filter_map(ast::last_name).collect()
}

fn last_name(code: Node<'_>) -> Vec<&str> {
    Vec::from_iter(head_of(code).pop())
}

/// `z` in `z.string().email()`, if that is an import.
fn start_of_chain(link: NodeRef<'_>) -> Vec<&str> {
    let links = std::iter::successors(Some(link.node), |it| call::receiver(ast::Call::cast(*it).map(|it| *it)?));
    let start = links.skip(2).last().map(|it| ast::Call::cast(it).map_or(it, ast::Call::callee));
    Vec::from_iter(start.map(Node::text).filter(|name| link.outline.is_imported(name)))
}

pub fn purpose(call: NodeRef<'_>) -> Option<Purpose> {
    purpose_of(&call::dotted(ast::Call::cast(call.node)?.callee()))
}

/// Whether a call's name says that it may refuse.
pub fn checks(call: NodeRef<'_>) -> bool {
    purpose(call).is_some_and(|it| it <= Purpose::Idempotency)
}

/// Whether a step's name says that it stands guard over other work.
pub fn protects(step: &Difference<'_>) -> bool {
    let guards = |topic: &Topic| *topic <= Topic::Bound && *topic != Topic::Once;
    purpose(step.code).is_some()
        || is_setting(step.code)
        || is_global_setting(step.code)
        || (step.code.is(Kind::Call) && of_loss(step).iter().any(guards))
        || (step.code.is(Kind::Assign) && !of_what_it_applies(step.code.node).is_empty())
}

pub fn is_topical(lost: &Difference<'_>) -> bool {
    of_loss(lost).iter().any(|topic| topic.is_a_safeguard())
}

/// Whether its words leave little doubt that it protects something. "Clear" and "user" are too common for that.
pub fn is_firm(lost: &Difference<'_>) -> bool {
    let is_a_guard = |topic: &Topic| *topic <= Topic::Bound || *topic == Topic::Release;
    of_loss(lost).iter().any(is_a_guard) || suggests(Topic::Refresh, &last_name(lost.code.node), Setting::Duties)
}

/// Whether a step only tells people something.
pub fn is_aside(step: &Difference<'_>) -> bool {
    let own = topics(&head_of(step.code.node), Some(Setting::Steps));
    let does_more = |topic: &Topic| matches!(topic, Topic::Audit | Topic::Atomic);
    let may_refuse = suggests(Topic::Clean, &Vec::from_iter(first_word(step.code.node)), Setting::Steps);
    let is_about_state = step.code.is(Kind::Call)
        && suggests(Topic::Refresh, &last_name(step.code.node), Setting::Duties)
        && call::arguments(step.code.node).next().is_some();
    own.contains(&Topic::Aside) && !own.iter().any(does_more) && !may_refuse && !is_about_state
}

fn first_word(step: Node<'_>) -> Option<&str> {
    words(head_of(step).pop()?).next()
}

/// Whether all that a lost or defeated test lets happen is a message.
pub fn only_tells(effect: NodeRef<'_>) -> bool {
    effect.is(Kind::Call) && is_aside(&Difference::of_step(effect))
}

/// Whether a step makes an error, and neither throws nor returns it.
pub fn only_makes_an_error(step: &Difference<'_>) -> bool {
    let is_an_error = |name: &&str| name.starts_with(char::is_uppercase) && LEXICON.tests.failure.ends(name);
    let is_bare = step.code.is(Kind::Call) && call::receiver(step.code.node).is_none();
    step.what == What::Step && is_bare && last_name(step.code.node).iter().any(is_an_error)
}

/// Whether what is applied to a value makes it say less.
pub fn is_lossy(applied: NodeRef<'_>) -> bool {
    applied.is(Kind::Index) || suggests(Topic::Lossy, &head_of(applied.node), Setting::Values)
}

/// Whether a call's arguments are about whose rows it reads.
pub fn narrows(call: NodeRef<'_>) -> bool {
    call::arguments(call.node).any(|argument| suggests(Topic::Scope, &names_in(argument), Setting::Operands))
}

/// Whether a test is a query's predicate about whose rows it reads.
pub fn is_a_predicate(test: NodeRef<'_>) -> bool {
    is_in_a_query(test) && is_about_rows(test)
}

/// Whether an operand or a step of a query says whose rows it reads.
pub fn picks_an_owner(code: NodeRef<'_>) -> bool {
    let is_a_clause = ast::key_text(code.node).is_some_and(|key| suggests(Topic::Scope, &[key], Setting::Clauses));
    if code.is(Kind::Call) { narrows(code) } else { (is_a_clause || is_in_a_query(code)) && is_about_rows(code) }
}

pub fn is_about_rows(code: NodeRef<'_>) -> bool {
    suggests(Topic::Scope, &names_in(code.node), Setting::Operands)
}

/// Whether a call lists what a query fetches with its rows.
pub fn loads_ahead(call: NodeRef<'_>) -> bool {
    let lists_names = call::arguments(call.node).all(|it| matches!(it.kind(), Kind::String | Kind::Pair));
    call.is(Kind::Call) && lists_names && suggests(Topic::Scope, &last_name(call.node), Setting::Loads)
}

/// Whether a value is the greatest of its type.
pub fn is_boundless(value: Node<'_>) -> bool {
    suggests(Topic::Bound, &Vec::from_iter(ast::last_name(value)), Setting::Loosenings)
}

/// Whether an operand is given to something like `filter(…)` or `where: {…}`.
pub fn is_in_a_query(operand: NodeRef<'_>) -> bool {
    const MAX_DISTANCE: usize = 4;
    operand.ancestors().take(MAX_DISTANCE).any(|taker| match ast::Pair::cast(taker) {
        Some(pair) => suggests(Topic::Scope, &[pair.key().text()], Setting::Clauses),
        None => taker.is(Kind::Call) && suggests(Topic::Scope, &last_name(taker), Setting::Queries),
    })
}

/// Whether a call is in a `try` whose handler names a kind of refusal.
pub fn catches_refusals(call: NodeRef<'_>) -> bool {
    let catches = call.ancestors().find_map(ast::Try::cast).into_iter().flat_map(ast::Try::catches);
    let kinds = Vec::from_iter(catches.flat_map(|it| ast::Catch::of(it).types()).map(Node::text));
    suggests(Topic::Access, &kinds, Setting::Tests)
}

/// Whether a class declares a field for its framework to read, as with `permission_classes = […]`.
pub fn is_setting(field: NodeRef<'_>) -> bool {
    let Some((target, _)) = ast::assignment(field.node).filter(|(_, value)| value.is(Kind::List)) else { return false };
    let is_read =
        |class: Node<'_>| ast::Class::of(class).bases().next().is_some() || function::class_of(class).is_some();
    let guards = |topic: &Topic| matches!(topic, Topic::Access | Topic::Once | Topic::Clean | Topic::Bound);
    function::class_of(field.node).is_some_and(is_read)
        && topics(&[target.text()], Some(Setting::Marks)).iter().any(guards)
}

/// Whether a file of settings has a protective one that it does not read itself, as `EMAIL_TIMEOUT = 30`.
pub fn is_global_setting(step: NodeRef<'_>) -> bool {
    let Some((target, _)) = ast::assignment(step.node).filter(|(target, _)| target.is(Kind::Name)) else {
        return false;
    };
    let is_constant = !target.text().contains(char::is_lowercase) && function::class_of(step.node).is_none();
    let guards = |topic: &Topic| matches!(topic, Topic::Access | Topic::Clean | Topic::Bound);
    is_constant
        && is_in_settings(step)
        && topics(&[target.text()], Some(Setting::Operands)).iter().any(guards)
        && step.root().descendants().filter(|it| it.is(Kind::Name) && it.text() == target.text()).count() == 1
}

pub fn is_in_settings(code: NodeRef<'_>) -> bool {
    function::enclosing(code.node).is_none() && LEXICON.habits.framework_settings.occurs_in(code.path)
}

/// Whether one call's name is another's without a word that narrowed it, as `check_access` is to `check_write_access`.
pub fn asks_less(old: NodeRef<'_>, new: NodeRef<'_>) -> bool {
    let [before, after] = [old, new].map(|code| {
        let names = if code.is(Kind::Call) { last_name(code.node) } else { Vec::new() };
        Vec::from_iter(names.into_iter().flat_map(words).map(str::to_lowercase))
    });
    let dropped = Vec::from_iter(before.iter().filter(|word| !after.contains(word)).map(String::as_str));
    let has_dropped = |topic| suggests(topic, &dropped, Setting::Narrowings);
    !after.is_empty()
        && after.iter().all(|word| before.contains(word))
        && ((after.len() > 1 && has_dropped(Topic::Access)) || (is_a_write(&after) && has_dropped(Topic::Once)))
}

fn is_a_write(words: &[String]) -> bool {
    suggests(Topic::Once, &Vec::from_iter(words.iter().map(String::as_str)), Setting::Queries)
}

/// Whether an annotation or a test named a narrow right, and its successor does not. Whose right it is does not count.
pub fn admits_more(old: NodeRef<'_>, new: NodeRef<'_>) -> bool {
    let kept = Vec::from_iter(names_in(new.node).into_iter().flat_map(words).map(str::to_lowercase));
    let holders = old.descendants().filter_map(ast::Member::cast).map(|it| it.object().text());
    let holders = Vec::from_iter(holders);
    let named = names_in(old.node).into_iter().filter(|name| !holders.contains(name)).flat_map(words);
    let dropped = Vec::from_iter(named.filter(|word| !kept.contains(&word.to_lowercase())));
    let own = Vec::from_iter(
        new.descendants().filter(|it| it.parent().is_none_or(|it| !it.is(Kind::Member))).map(Node::text),
    );
    suggests(Topic::Access, &dropped, Setting::Narrowings) && !suggests(Topic::Access, &own, Setting::Narrowings)
}

/// Whether a test compares two identities, as a check of an owner does.
pub fn compares_identities(test: Node<'_>) -> bool {
    let is_an_identity =
        |side: Node<'_>| side.size() > 1 && suggests(Topic::Access, &head_of(side), Setting::Identities);
    test.descendants().any(|it| match operation(it) {
        Some((Operation::Equals, sides)) => sides.into_iter().all(is_an_identity),
        _ => it.is(Kind::Binary) && it.text() == "==" && it.children().all(is_an_identity),
    })
}

/// By its words alone, for code that could not be summarised.
pub fn looks_like_a_guard(code: NodeRef<'_>) -> bool {
    checks(code) || (shapes::refuses(code) && suggests(Topic::Access, &names_in(code.node), Setting::Refusals))
}
