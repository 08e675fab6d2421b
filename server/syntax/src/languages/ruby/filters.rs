//! The filters of a controller. Those that its own class declares, and that start before an action, become the first
//! statements of that action. Each also becomes a function, for the classes that inherit it and for what runs afterwards.

use tree_sitter::Node as Syntax;
use uphold_grammars::language::Stage;

use super::Lowerer;
use super::methods::{Place, Role};
use crate::ast::function::PLACE_OF_FILTERS;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Expressions;
use crate::lowering::span;
use crate::pattern::fits_with_wildcard;
use crate::recovery::parts;
use crate::shapes::{call_of, closure};
use crate::{Flags, Kind, Language, Span};

pub(super) struct Filters<'a, 't> {
    /// In the order in which they run.
    declared: Vec<Declaration<'a, 't>>,
    skipped: Vec<Declaration<'a, 't>>,
    owner: Owner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Other,
    Controller,
    /// A base class or a concern, whose methods are there for controllers to use.
    Shared,
}

struct Declaration<'a, 't> {
    /// A symbol, a lambda or a block.
    filter: Syntax<'t>,
    name: Option<&'a str>,
    stage: Stage,
    /// `only:`, `except:`, `if:` and `unless:`.
    options: Vec<(&'a str, Syntax<'t>)>,
}

impl Lowerer<'_> {
    pub(super) fn filters<'t>(&self, class: Syntax<'_>, statements: &[Syntax<'t>]) -> Filters<'_, 't> {
        let words = &Language::Ruby.data().filters;
        let (mut declared, mut skipped) = (Vec::<Declaration<'_, 't>>::new(), Vec::new());
        // A concern declares its filters in a block.
        let unwrapped = |statement: &Syntax<'t>| match (self.directive(*statement), statement.child_in("block")) {
            (Some(("included", _)), Some(block)) => block.child_in("body").map(parts).unwrap_or_default().into_vec(),
            _ => vec![*statement],
        };
        for statement in statements.iter().flat_map(unwrapped) {
            let Some((word, arguments)) = self.directive(statement).filter(|(word, _)| words.includes(word)) else {
                continue;
            };
            let is_one_of = |list: &[String]| list.iter().any(|each| each == word);
            let (pairs, filters): (Vec<_>, Vec<_>) = arguments.into_iter().partition(|it| it.kind() == "pair");
            let option = |pair: &Syntax<'t>| Some((self.symbol(pair.child_in("key")?)?, pair.child_in("value")?));
            for filter in filters.into_iter().chain(statement.child_in("block")) {
                let new = Declaration {
                    filter,
                    name: self.symbol(filter),
                    stage: words.stage(word),
                    options: pairs.iter().filter_map(option).collect(),
                };
                if is_one_of(&words.skip) {
                    skipped.push(new);
                    continue;
                }
                // To declare a filter again replaces it.
                declared.retain(|old| old.name.is_none() || (old.name, old.stage) != (new.name, new.stage));
                declared.insert(if is_one_of(&words.prepend) { 0 } else { declared.len() }, new);
            }
        }
        let is_controller = !declared.is_empty() || self.scope.class.ends_with(words.class_suffix.as_str());
        let owner = match class.kind() {
            "module" if words.concern_marks.iter().any(|mark| self.text(class).contains(mark.as_str())) => {
                Owner::Shared
            }
            "module" => Owner::Other,
            _ if !is_controller => Owner::Other,
            _ if words.shared_classes.iter().any(|name| self.scope.class.ends_with(name.as_str())) => Owner::Shared,
            _ => Owner::Controller,
        };
        Filters { declared, skipped, owner }
    }

    /// Says whether a method is an action or a filter, and for an action what runs before it.
    pub(super) fn place_among_filters(&self, method: Syntax<'_>, filters: &Filters<'_, '_>, place: &mut Place) {
        let name = self.field_text(method, "name");
        let is_filter = filters.declared.iter().any(|each| each.name == Some(name));
        let may_be_action = place.visibility.is_empty()
            && !name.ends_with(['?', '!', '='])
            && method.child_in("parameters").is_none_or(|list| list.named_child_count() == 0);
        place.role = match filters.owner {
            Owner::Other => Role::Plain,
            Owner::Controller if may_be_action && !is_filter && name != "initialize" => Role::Action,
            _ => Role::Filter,
        };
        if place.role == Role::Action {
            place.is_called = method.parent().is_some_and(|body| self.calls_bare(body, name));
            let at = span(method.child_in("name").unwrap_or(method));
            place.filters.push(Draft::leaf(Kind::Other, at, PLACE_OF_FILTERS).with_flags(Flags::IMPLICIT));
            let earlier = filters.declared.iter().filter(|each| each.stage != Stage::After);
            place.filters.extend(earlier.flat_map(|each| self.run_before(Some(name), each, filters)));
        }
    }

    /// Whether some code has a name with nothing before it, other than in a method's heading.
    fn calls_bare(&self, code: Syntax<'_>, name: &str) -> bool {
        let text = self.text(code);
        text.match_indices(name).filter(|(at, _)| !text[..*at].ends_with(['.', ':'])).any(|(at, _)| {
            let start = code.start_byte() + at;
            code.descendant_for_byte_range(start, start + name.len()).is_some_and(|word| {
                word.kind() == "identifier" && self.text(word) == name && !text[..at].ends_with("def ")
            })
        })
    }

    /// A function for each filter, which runs it under its conditions.
    pub(super) fn filter_functions(&self, filters: &Filters<'_, '_>) -> Vec<Draft> {
        let words = &Language::Ruby.data().filters;
        let function = |declaration: &Declaration<'_, '_>| {
            let word = words.append.iter().find(|it| words.stage(it) == declaration.stage).map_or("", String::as_str);
            let at = span(declaration.filter);
            let body = Draft::new(Kind::Block, at, self.run_before(None, declaration, filters));
            let name = format!("{word} {}", declaration.name.unwrap_or("(block)"));
            closure(at, Vec::new(), body).with_text(name).with_flags(Flags::PUBLIC | Flags::IMPLICIT)
        };
        filters.declared.iter().map(function).collect()
    }

    /// Without an action, it is for whoever runs these statements to heed the lists of actions, and the skips.
    fn run_before(
        &self,
        action: Option<&str>,
        declaration: &Declaration<'_, '_>,
        filters: &Filters<'_, '_>,
    ) -> Vec<Draft> {
        let Some(mut conditions) = self.conditions(action, declaration) else { return Vec::new() };
        let is_later_skip = |skip: &&Declaration<'_, '_>| {
            action.is_some()
                && (skip.name, skip.stage) == (declaration.name, declaration.stage)
                && skip.filter.start_byte() > declaration.filter.start_byte()
        };
        for skip in filters.skipped.iter().filter(is_later_skip).filter_map(|skip| self.conditions(action, skip)) {
            let Some(is_skipped) = skip.into_iter().reduce(both) else { return Vec::new() };
            conditions.push(is_skipped.inside(Kind::Not));
        }
        let mut run = self.run(declaration.filter);
        if let Some(call) =
            run.children.first_mut().filter(|_| declaration.stage == Stage::Around && declaration.name.is_some())
        {
            // An empty block stands for the action.
            let action = closure(call.span, Vec::new(), Draft::new(Kind::Block, call.span, []));
            call.children.push(action.with_flags(Flags::TRAILING));
        }
        if let Some(condition) = conditions.into_iter().reduce(both) {
            run = Draft::new(Kind::If, condition.span.cover(run.span), [condition, run, Draft::missing()])
                .inside(Kind::Block);
        }
        halt_after_responses(&mut run);
        run.children
    }

    /// What must hold for a declaration to apply to an action. `None` if it never does.
    fn conditions(&self, action: Option<&str>, declaration: &Declaration<'_, '_>) -> Option<Vec<Draft>> {
        let mut conditions = Vec::new();
        for &(key, value) in &declaration.options {
            let listed = if value.kind().ends_with("array") { parts(value).into_vec() } else { vec![value] };
            let names: Option<Vec<&str>> = listed.iter().map(|each| self.symbol(*each)).collect();
            match (key, names) {
                ("only" | "except", Some(names)) => {
                    action.is_none_or(|it| names.contains(&it) == (key == "only")).then_some(())?
                }
                ("only" | "except", None) => conditions.push(self.expression(value).inside(Kind::Other).with_text(key)),
                ("if" | "unless", _) => conditions.extend(listed.into_iter().map(|each| {
                    let mut run = self.run(each);
                    let test =
                        if run.children.len() == 1 { run.children.remove(0) } else { super::statements::valued(run) };
                    if key == "if" { test } else { test.inside(Kind::Not) }
                })),
                _ => {}
            }
        }
        Some(conditions)
    }

    /// A `Block` that does what a symbol, a lambda or a block stands for.
    fn run(&self, filter: Syntax<'_>) -> Draft {
        let at = span(filter);
        let inner = self.within(super::Scope { is_static: false, ..self.closed_scope() });
        let block = filter.child_in("block").or_else(|| filter.child_in("body").filter(|_| filter.kind() == "lambda"));
        match (self.symbol(filter), block.unwrap_or(filter)) {
            (Some(name), _) => Draft::leaf(Kind::Name, at, name).inside(Kind::Call).inside(Kind::Block),
            (_, block) if matches!(block.kind(), "block" | "do_block") => {
                let mut body = inner.body(block.child_in("body"));
                // Where it may be left early, it stays a function that is called on the spot.
                if leaves(&body) {
                    halt_after_responses(&mut body);
                    body = call_of(at, closure(at, Vec::new(), body), Vec::new()).inside(Kind::Block);
                }
                body
            }
            _ => {
                inner.expression(filter).inside(Kind::Member).with_text("before").inside(Kind::Call).inside(Kind::Block)
            }
        }
    }

    /// `redirect_to login and return` always returns, since a response is true.
    pub(super) fn after_response(&self, statement: Draft) -> Draft {
        if statement.kind != Kind::If
            || !is_response(&statement.children[0])
            || statement.children[2].kind != Kind::Missing
        {
            return statement;
        }
        Draft::new(
            Kind::Block,
            statement.span,
            statement.children.into_iter().take(2).flat_map(|part| match part.kind {
                Kind::Block => part.children,
                _ => vec![part],
            }),
        )
    }
}

fn both(left: Draft, right: Draft) -> Draft {
    Draft::new(Kind::And, left.span.cover(right.span), [left, right])
}

fn leaves(code: &Draft) -> bool {
    code.kind == Kind::Return || (code.kind != Kind::Function && code.children.iter().any(leaves))
}

fn is_response(statement: &Draft) -> bool {
    let fits = |name: &str| Language::Ruby.data().filters.responses.iter().any(|it| fits_with_wildcard(it, "*", name));
    match (statement.kind, statement.children.first()) {
        (Kind::Return, Some(value)) => is_response(value),
        (Kind::Call, Some(callee)) => callee.kind == Kind::Name && fits(&callee.text),
        _ => false,
    }
}

/// A filter that responds on some paths only is refusing the request there, and the action does not run.
pub(super) fn halt_after_responses(body: &mut Draft) {
    if may_end_without_response(body) {
        add_halts(body);
    }
}

fn may_end_without_response(code: &Draft) -> bool {
    match code.kind {
        Kind::Block => match code.children.iter().position(|each| !may_end_without_response(each)) {
            Some(first) => code.children[..first].iter().any(returns_without_response),
            None => true,
        },
        Kind::If => code.children[1..].iter().any(may_end_without_response),
        Kind::Try => may_end_without_response(&code.children[0]),
        Kind::Switch => {
            let mut bodies = code.children[1..].iter().filter_map(|case| case.children.last());
            !code.flags.contains(Flags::EXHAUSTIVE) || bodies.any(may_end_without_response)
        }
        _ => !is_response(code),
    }
}

fn returns_without_response(code: &Draft) -> bool {
    match code.kind {
        Kind::Return => !is_response(code),
        Kind::Function => false,
        _ => code.children.iter().take_while(|each| !is_response(each)).any(returns_without_response),
    }
}

fn add_halts(code: &mut Draft) {
    if matches!(code.kind, Kind::Block | Kind::If | Kind::Try | Kind::Catch | Kind::Group | Kind::Switch | Kind::Case) {
        code.children.iter_mut().for_each(add_halts);
    }
    let Some(first) = code.children.iter().position(is_response).filter(|_| code.kind == Kind::Block) else { return };
    // What follows the response still runs, up to the `return` that the halt takes the place of.
    let end = code.children[first..].iter().position(|each| each.kind == Kind::Return).map(|offset| first + offset);
    if let Some(end) = end {
        let value = code.children.drain(end..).next().and_then(|mut exit| exit.children.pop());
        code.children.extend(value.filter(|value| value.kind == Kind::Call));
    }
    code.children.pop_if(|last| matches!(last.kind, Kind::Bool | Kind::Null));
    let at = code.children.get(first).map_or(Span::default(), |response| response.span);
    code.children
        .push(Draft::new(Kind::Throw, at, [Draft::leaf(Kind::Other, at, "response")]).with_flags(Flags::IMPLICIT));
}
