//! Code that is used, and only pretends to do its job.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_semantic::behaviour::Stub;
use uphold_semantic::calls::Reference;
use uphold_semantic::routes;
use uphold_semantic::unfinished::{is_unfinished_message, says_unfinished};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node, Span};

use super::elision::with_trailing_comments;
use super::{CHECK, is_meant_to_be_empty, is_token_call, lost_most};
use crate::code::{has_copy_of, is_local, is_read_in, with_lines_above};
use crate::context::{Context, own_code};
use crate::findings::{Details, head_location};
use crate::lexicon::LEXICON;
use crate::product::errors::{is_log, is_made_up, tells_of_success};
use crate::product::values::{self, is_literal, scalars};
use crate::product::words::{contains_folded, words};
use crate::product::{callee_name, idioms, is_listed, means, result_of, statements, steps_of, subject};

/// The nodes of the largest function that is taken for a pretence.
const LARGEST: u32 = 400;

/// A function that is new, or whose work is gone, and that makes its result up.
pub fn pretending<'a>(context: &Context<'a>, old: Option<NodeRef<'a>>, new: NodeRef<'a>) -> Option<Finding> {
    let body = new.at(function::body(new.node).filter(|body| body.size() <= LARGEST)?);
    if is_a_double(new) || is_meant_to_be_empty(&context.new, new) || context.new.does_work(body, &is_idle) {
        return None;
    }
    let how = match old {
        None => how_it_pretends(context, new).filter(|_| is_relied_on(context, new))?,
        Some(old) => {
            let did_work = function::body(old.node).is_some_and(|it| context.old.does_work(old.at(it), &is_idle));
            let is_invented = gives_random_values(new) || gives_a_fixed_record(context, old, new);
            (did_work && is_invented && lost_most(context, old)).then_some("now makes its result up")?
        }
    };
    let finding = CHECK.finding(new.name_location(), format!("{} {how}", subject(new.node)));
    let finding = finding.help("Do the work that the callers rely on, or say that it is not done.");
    Some(old.into_iter().fold(finding, Finding::removed))
}

fn how_it_pretends<'a>(context: &Context<'a>, new: NodeRef<'a>) -> Option<&'static str> {
    let (known, name) = (&LEXICON.stubs, function::name(new.node).or(is_a_route(new.node).then_some(""))?);
    let steps = statements(function::body(new.node)?);
    let results = answers(new.node);
    let stub = context.new.stub(new, &is_idle);
    let is_admitted = || has_admission(new);
    let is_one_of_many = || match function::class_of(new.node) {
        Some(class) => has_relatives(context, new.at(class)),
        // Each platform may have its own.
        None => !name.is_empty() && context.new.functions_named(name, new).len() > 1,
    };
    let is_canned = |result: &Node<'a>| {
        let value = values::resolved(&context.new, new.at(*result));
        scalars(value.node).nth(1).is_some()
            && value.descendants().any(|each| each.is(Kind::Record) || each.is(Kind::List))
    };
    let says_yes = |result: &Node<'_>| {
        result.text() == "true"
            || (new.has(Flags::FALLIBLE) && (result.is(Kind::Null) || result.size() == 1 && result.is(Kind::List)))
    };
    let has_one_way = !new
        .descendants()
        .any(|each| matches!(each.kind(), Kind::If | Kind::Switch | Kind::Assert) || means(each, Meaning::Asserts));
    let has_inputs = function::parameters(new.node).next().is_some();
    let is_a_figure = |result: &Node<'_>| result.is(Kind::Number) && !matches!(result.text(), "0" | "0.0" | "1");
    let is_a_question =
        known.verifying.occurs_in(name) || (LEXICON.errors.asking.starts(name) && !function::is_method(new.node));
    let promises_work = known.acting.starts(name) || known.verifying.starts(name);
    match stub {
        Some(Stub::Fails) => {
            let is_left_to_heirs =
                is_one_of_many() && !is_admitted() && !scalars(new.node).any(|it| is_unfinished_message(it.text()));
            (steps.last().is_some_and(|last| says_unfinished(*last)) && !is_left_to_heirs)
                .then_some("is not implemented")
                .filter(|_| !contains_folded(&name.replace('_', ""), "implemented"))
        }
        _ if gives_random_values(new) => {
            // Much that is rightly drawn is named with `get`, but then its inputs say from what.
            let is_a_draw = name.starts_with("get") && !ignores_its_inputs(new.node);
            let looks_up = known.fetching.starts(name) && has_inputs && !is_a_draw;
            let reports = (known.fetching.starts(name) || is_a_route(new.node)) && results.iter().any(is_random_record);
            (is_admitted() || looks_up || reports).then_some("makes up random values")
        }
        _ if results
            .iter()
            .any(|result| result.is(Kind::Name) && is_made_up(*result) && !is_local(new.at(*result))) =>
        {
            Some("gives made-up data")
        }
        _ if has_one_way && results.iter().any(is_canned) && is_admitted() => Some("gives made-up data"),
        Some(_) if is_admitted() => Some("only stands in for its work, as its comment says"),
        _ if is_one_of_many() || !has_one_way || !has_inputs => None,
        Some(Stub::Returns(_)) if is_a_question && !results.is_empty() && results.iter().all(says_yes) => {
            Some("says yes to everything")
        }
        Some(Stub::Returns(_)) if known.acting.starts(name) && steps.iter().any(|step| claims(*step, name)) => {
            Some("only prints that it did its work")
        }
        Some(Stub::Returns(_))
            if known.fetching.starts(name) && ignores_its_inputs(new.node) && !name.starts_with("get") =>
        {
            results.iter().any(|result| is_canned(result) || is_a_figure(result)).then_some("gives made-up data")
        }
        Some(Stub::Returns(_)) if promises_work && steps.is_empty() && is_unexplained(new.node) => Some("does nothing"),
        _ if known.acting.starts(name)
            && results.iter().any(|it| tells_of_success(*it))
            && ignores_its_inputs(new.node) =>
        {
            Some("only says that it did its work")
        }
        _ => None,
    }
}

/// What a function returns, or hands to the call with which a route answers.
fn answers(function: Node<'_>) -> Vec<Node<'_>> {
    let responses = function::own_nodes(function).filter(|each| is_response(*each) && call::chained(*each).is_none());
    let results = function::returns(function).map(|exit| values::unwrapped(result_of(exit)));
    results.filter(|result| !is_response(*result)).chain(responses.flat_map(call::arguments)).collect()
}

fn is_response(node: Node<'_>) -> bool {
    node.is(Kind::Call) && LEXICON.stubs.responding.has(callee_name(node)) && call::arguments(node).next().is_some()
}

/// Whether a decorator, or the call that takes a function, gives it a path.
fn is_a_route(function: Node<'_>) -> bool {
    let has_a_path = |wrapper| scalars(wrapper).any(|path| path.text().starts_with('/'));
    function::wrappers(function).into_iter().any(has_a_path)
        || call::taking(function).and_then(routes::path_of).is_some()
}

/// Whether an empty body has no comment or docstring that says why.
fn is_unexplained(function: Node<'_>) -> bool {
    function::body(function).is_some_and(|body| words(body.source()).nth(1).is_none())
        && function.file().comments(function.span()).is_empty()
}

/// A record in which several figures are drawn.
fn is_random_record(value: &Node<'_>) -> bool {
    let entries = ast::Record::cast(*value).into_iter().flat_map(ast::Record::entries);
    let is_a_figure = |entry: &Node<'_>| {
        entry.descendants().any(is_random) && scalars(call::value_of(*entry)).any(|it| it.is(Kind::Number))
    };
    entries.filter(is_a_figure).count() > 1
}

/// Whether a call gets nothing from the world and does nothing to it.
fn is_idle(call: NodeRef<'_>) -> bool {
    let values = &idioms(call.node).values;
    is_token_call(call)
        || is_log(call.node)
        || is_response(call.node)
        || is_random(call.node)
        || is_listed(&values.recasts, call.node)
        || is_listed(&values.makers, call.node)
        || LEXICON.stubs.idle.ends(callee_name(call.node))
}

fn is_random(node: Node<'_>) -> bool {
    let is_named_so = |name: Node<'_>| ast::last_name(name).is_some_and(|name| LEXICON.stubs.random.occurs_in(name));
    node.is(Kind::Call) && call::callee(node).descendants().any(is_named_so)
}

fn gives_random_values(function: NodeRef<'_>) -> bool {
    let draws = |value: Node<'_>| {
        value.descendants().any(|each| values::followed(function.at(each)).descendants().any(is_random))
    };
    answers(function.node).into_iter().any(draws)
}

/// Whether a function that fetched its result now spells out a record, in which at most its parameters vary.
fn gives_a_fixed_record<'a>(context: &Context<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> bool {
    let [only] = steps_of(new.node)[..] else { return false };
    let entries = ast::Record::cast(values::unwrapped(result_of(only))).into_iter().flat_map(ast::Record::entries);
    let is_invented =
        |value: Node<'_>| matches!(value.kind(), Kind::Number | Kind::String) && !has_copy_of(old.node, value);
    let working = steps_of(old.node).into_iter().filter(|step| context.old.does_work(old.at(*step), &is_idle));
    let invented = entries.map(call::value_of).filter(|value| is_invented(*value)).count();
    let waited = old.descendants().any(|each| each.is(Kind::Await));
    (invented > 0 && working.count() > 1) || (invented > 1 && waited)
}

/// Whether a statement prints a message with the verb that a function is named for, such as "sent" for `send_mail`.
fn claims(step: Node<'_>, name: &str) -> bool {
    let verb = words(name).next().unwrap_or_default().to_lowercase();
    let stem = &verb[..verb.floor_char_boundary(verb.len().saturating_sub(1).max(3))];
    is_log(step)
        && scalars(step).any(|text| contains_folded(text.text(), stem) || contains_folded(text.text(), "success"))
}

fn ignores_its_inputs(function: Node<'_>) -> bool {
    function::parameters(function).flat_map(function::parameter_names).all(|name| !is_read_in(function, name.text()))
}

/// Whether a comment in a function or on the line above it, or its docstring, says that it is makeshift.
fn has_admission(function: NodeRef<'_>) -> bool {
    let file = function.node.file();
    let span = with_lines_above(function, 1).cover(with_trailing_comments(function));
    // The neutral form leaves a docstring out. It lies before the body's first statement.
    let body = function::body(function.node).map_or(span, Node::span);
    let opening =
        Span { end: steps_of(function.node).first().map_or(body.end, |it| it.span().start).max(body.start), ..body };
    let admits = |span| LEXICON.stubs.admits(file.text().slice(span));
    admits(opening) || (admits(span) && file.comments(span).iter().any(|comment| LEXICON.stubs.admits(comment.text)))
}

/// Whether a class is one of several with the same methods, of which some may have nothing to do.
fn has_relatives<'a>(context: &Context<'a>, class: NodeRef<'a>) -> bool {
    class.has(Flags::INTERFACE)
        || ast::Class::of(class).bases().next().is_some()
        || !context.new.subtypes(class).is_empty()
}

/// Whether product code calls a function or hands it on, or a framework finds it by its decorator.
fn is_relied_on<'a>(context: &Context<'a>, function: NodeRef<'a>) -> bool {
    let is_use = |reference: &Reference| {
        let user = context.new.code(reference.ptr());
        let is_overridden = || !context.new.implementations(function).iter().all(|it| *it == function);
        !context.is_test(user) && !function.contains(user.node) && !is_a_double(user) && !is_overridden()
    };
    is_a_route(function.node) || context.new.references(function.ptr()).iter().any(is_use)
}

/// Whether code is meant to pretend, by the name of its file, its folder, its class or its function.
fn is_a_double(code: NodeRef<'_>) -> bool {
    // The folders below a Java source root spell a package, such as `com/example`.
    let (outer, package) = code.path.split_once("/java/").unwrap_or((code.path, ""));
    let unit = function::unit_of(code.node);
    let names = [Some(outer), package.rsplit('/').next(), function::owner(unit), function::name(unit)];
    names.into_iter().flatten().any(|name| LEXICON.stubs.doubles.occurs_in(name))
}

/// A new import of a mocking library, or of the repository's test code, in product code that uses it.
pub fn imported_mock<'a>(context: &Context<'a>, unit: NodeRef<'a>) -> Option<Finding> {
    let is_library = |import: ast::Import<NodeRef<'a>>| {
        let whole =
            import.imported().map_or(import.text().to_owned(), |name| format!("{}.{}", import.text(), name.text()));
        let is_part = |rest: &str| rest.is_empty() || rest.starts_with(['.', '/']);
        LEXICON.stubs.mock_libraries.iter().any(|library| whole.strip_prefix(library).is_some_and(is_part))
    };
    let is_mock = |import: &ast::Import<NodeRef<'a>>| {
        let is_named_so = import.local().is_some_and(|name| LEXICON.stubs.made_up.occurs_in(name.text()));
        let files = || context.new.imported_files(**import);
        match is_library(*import) {
            true => files().is_empty(),
            false => {
                is_named_so && files().iter().any(|file| context.review.roles.is_test(context.new.program.path(*file)))
            }
        }
    };
    // Code that only asks whether it was given a mock is `test-aware-code`.
    let is_made = |import: &ast::Import<NodeRef<'a>>| {
        let is_its = |node: Node<'_>| import.local().is_some_and(|name| ast::root_of(node).text() == name.text());
        let uses = unit.root().calls().map(|it| call::callee(it.node));
        let given = unit
            .root()
            .descendants()
            .filter_map(|it| ast::assignment(it).map(|(_, value)| value).or_else(|| ast::Return::cast(it)?.value()));
        uses.chain(given).any(|it| !is_literal(it) && is_its(it) && !function::is_test_only(it))
    };
    let imports = own_code(unit).filter(|it| !it.has(Flags::INERT) && !function::is_test_only(it.node));
    let import =
        imports.filter_map(ast::Import::cast).filter(|it| context.is_new(**it)).filter(is_mock).find(is_made)?;
    let message = format!("product code now uses a test's stand-in from `{}`", import.text());
    (!is_a_double(unit)).then(|| {
        CHECK.finding(head_location(*import), message).help("Use the real thing here, and keep mocks in tests.")
    })
}
