//! The covered code that cannot be examined: it does not parse, or is too much work to match.

use uphold_contract::Selector;
use uphold_db::NodeRef;
use uphold_db::{FileId, NodePtr};
use uphold_diff::owner_of;
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;
use uphold_syntax::ast::function;
use uphold_syntax::{Kind, Span};

use super::breach::{Breach, Doubt};
use super::evaluator::Evaluator;
use super::violation::Violation;
use super::wording;
use crate::report::{Location, Related};

impl<'a> Evaluator<'a> {
    /// One `unknown` for each root that has a syntax error, and for an error that may hide a root.
    pub(super) fn syntax_errors(&self, view: &View<'a>, module: NodeRef<'a>, roots: &[NodeRef<'a>]) -> Vec<Violation> {
        let (source, scope) = (module.node.file(), &self.contract.scope);
        let mut broken: Vec<(NodeRef<'a>, Span)> = roots
            .iter()
            .filter_map(|root| Some((*root, error_in(*root).or_else(|| error_cutting_short(*root))?)))
            .collect();
        if broken.is_empty() && !source.errors().is_empty() {
            let hiding_error = |(selector, entry): (usize, &uphold_contract::Spanned<Selector>)| {
                let is_missing = self.scope.declarations(view, selector, module.file).is_empty();
                match &entry.value {
                    _ if !self.scope.may_select(view, selector, module.file) => None,
                    Selector::Function(name) | Selector::Class(name) if !name.name.contains('*') => source
                        .errors()
                        .iter()
                        .copied()
                        .find(|error| source.text().slice(*error).contains(&name.name))
                        .or(error_in(module).filter(|_| is_missing)),
                    _ => error_in(module),
                }
            };
            broken.extend(scope.on.iter().enumerate().find_map(hiding_error).map(|error| (module, error)));
        }
        let violation = |(root, error): (NodeRef<'a>, Span)| {
            let text = source.text();
            let start = error.start.max(root.span().start);
            let place = Location::new(
                module.path,
                text,
                Span { start, end: error.end.min(text.line_span(text.line_of(start)).end).max(start) },
            );
            let message = format!("cannot check {}: it has a syntax error", wording::named(root));
            Violation::new(None, self.finding(None, place, message, "mend the syntax error".to_owned()), root, root)
        };
        broken.into_iter().filter(|_| self.reads_code()).map(violation).collect()
    }

    /// An `unknown` for code that one of a clause's patterns could match in too many ways to try, in a file or in the
    /// helpers that its roots call.
    pub(super) fn undecided(
        &self,
        view: &View<'a>,
        index: usize,
        module: NodeRef<'a>,
        roots: &[NodeRef<'a>],
    ) -> Option<Violation> {
        let analysis = &self.analyses[index];
        let mut matchers: Vec<&Matcher> = analysis.patterns();
        matchers.extend(self.scope.selecting_patterns());
        matchers.retain(|matcher| matcher.can_give_up(view, module.language()));
        if matchers.is_empty() {
            return None;
        }
        let first_in = |code: NodeRef<'a>| {
            let undecided = matchers.iter().flat_map(|matcher| matcher.find(view, code.file).undecided.clone());
            undecided.map(|id| code.at_id(id)).find(|each| code.contains(each.node))
        };
        let in_helper = |root: &NodeRef<'a>| {
            Some((*root, view.reachable([root.ptr()]).map(|it| view.code(it)).find_map(first_in)?))
        };
        let (root, code) = match first_in(module) {
            Some(code) => (code.unit(), code),
            None => roots.iter().filter(|_| self.follows_calls(analysis)).find_map(in_helper)?,
        };
        let place = if code.file == module.file { code.location() } else { root.name_location() };
        let message = "cannot check this code: the pattern's `...` fit it in too many ways".to_owned();
        let mut finding = self.finding(None, place, message, "write the pattern with fewer `...`".to_owned());
        let obstacle = (code.file, Some(owner_of(code).ptr()));
        finding.related.extend((code.file != module.file).then(|| where_it_stops(view, obstacle)));
        Some(Violation { obstacle: Some(obstacle), ..Violation::new(Some(index), finding, root, code) })
    }
}

/// The file that the analysis could not enter, and the helper in it, if that is known.
pub(super) fn obstacle(view: &View<'_>, breach: &Breach) -> Option<(FileId, Option<NodePtr>)> {
    let helper = || {
        let call = view.code(*breach.chain.last()?);
        let edges = view.edges(call.unit().ptr());
        let target = edges.iter().filter(|edge| edge.at == call.id()).find_map(|edge| edge.target())?;
        Some(owner_of(view.code(target)))
    };
    match breach.doubt? {
        Doubt::Unresolved | Doubt::File | Doubt::Missing(_) | Doubt::Reflection | Doubt::Generated(_) => None,
        Doubt::Unparsed(file) => {
            Some((file, helper().filter(|it| it.file == file && it.is_broken()).map(NodeRef::ptr)))
        }
        _ => helper().map(|helper| (helper.file, Some(helper.ptr()))),
    }
}

pub(super) fn where_it_stops(view: &View<'_>, (file, helper): (FileId, Option<NodePtr>)) -> Related {
    let first_error = || {
        let source = view.module(file).ok()?.node.file();
        let start = source.errors().first()?.start;
        Some(Location::new(view.program.path(file), source.text(), Span { start, end: start }))
    };
    let location = helper.map(|helper| view.code(helper).name_location()).or_else(first_error);
    let location = location.unwrap_or_else(|| Location::file(view.program.path(file)));
    Related { location, message: "this could not be examined".to_owned(), baseline: false }
}

/// A root's first syntax error. Those in a module's units are theirs and not the module's.
pub(crate) fn error_in(root: NodeRef<'_>) -> Option<Span> {
    let source = root.node.file();
    if !root.is(Kind::Module) {
        return source.error_in(root.span());
    }
    let units = || root.outline.functions.iter().map(|&id| source.node(id)).filter(|each| function::is_unit(*each));
    source.errors().iter().copied().find(|error| !units().any(|unit| unit.span().contains(*error)))
}

/// An error that has ended a function early: it follows the function, and what follows is indented as its body was.
fn error_cutting_short(function: NodeRef<'_>) -> Option<Span> {
    let (source, end) = (function.node.file(), function.span().end);
    let error = source.errors().iter().copied().find(|error| error.start >= end)?;
    let text = source.text();
    let indentation = |line: u32| text.line(line).len() - text.line(line).trim_start().len();
    let starts_with_word = |line: &u32| text.line(*line).trim_start().starts_with(char::is_alphabetic);
    let next = (text.line_of(end) + 1..=text.line_count()).find(starts_with_word)?;
    (text.line_of(error.start) <= next && indentation(next) > indentation(function.line())).then_some(error)
}
