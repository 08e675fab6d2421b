//! `require declared`: decorators, annotations, parameters, fields and members.

use uphold_contract::Selector;
use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;
use uphold_syntax::ast::{self, assignment, function, peel};
use uphold_syntax::{Kind, Node};

use super::evaluator::Evaluator;
use super::violation::Violation;
use super::{composed, wording};

pub(super) fn violations<'a>(
    evaluator: &Evaluator<'a>,
    view: &View<'a>,
    index: usize,
    patterns: &Matcher,
    module: NodeRef<'a>,
) -> Vec<Violation> {
    let (scope, clause) = (&evaluator.scope, &evaluator.contract.clauses[index].value);
    let mut selected: Vec<NodeRef<'a>> = Vec::new();
    for (selector, entry) in evaluator.contract.scope.on.iter().enumerate() {
        let names_classes = matches!(entry.value, Selector::Class(_) | Selector::ClassExtends(_));
        let found = scope.declarations(view, selector, module.file);
        selected.extend(
            found
                .into_iter()
                .filter(|each| each.is(Kind::Class) == names_classes && !each.has(uphold_syntax::Flags::EXTENSION)),
        );
    }
    let has_functions = evaluator
        .contract
        .scope
        .on
        .iter()
        .any(|entry| !matches!(entry.value, Selector::Class(_) | Selector::ClassExtends(_)));
    let others: Vec<_> = if scope.is_selective() {
        scope.kept_functions().filter(|_| has_functions).collect()
    } else {
        scope.roots(view, module.file).to_vec()
    };
    selected.extend(
        others
            .into_iter()
            .filter(|each| each.file == module.file)
            .map(|each| view.code(each))
            .filter(|each| each.is(Kind::Function)),
    );
    selected.sort_by_key(|each| each.id());
    selected.dedup();
    let is_readable = |each: &NodeRef<'a>| each.is(Kind::Class) || !each.is_broken();
    let lacking = selected.into_iter().filter(|each| is_readable(each) && !inherits(view, patterns, *each));
    lacking
        .flat_map(|each| {
            if let Some(by_route) = evaluator.undeclared_routes(view, index, each, patterns) {
                return by_route;
            }
            let message = format!("{} does not declare {patterns}", wording::named(each));
            let finding =
                evaluator.finding(Some(clause), each.name_location(), message, format!("add {patterns} to it"));
            let fingerprint = if each.is(Kind::Class) { uphold_db::hash_of(each.text()) } else { 0 };
            vec![Violation { fingerprint, ..Violation::new(Some(index), finding, each, each) }]
        })
        .collect()
}

/// Whether a function declares it, or a class does, itself or through a base class.
fn inherits<'a>(view: &View<'a>, patterns: &Matcher, declaration: NodeRef<'a>) -> bool {
    match declaration.kind() {
        Kind::Class => view.lineage(declaration).into_iter().any(|class| declares(view, patterns, class)),
        _ => declares(view, patterns, declaration),
    }
}

fn declares<'a>(view: &View<'a>, patterns: &Matcher, declaration: NodeRef<'a>) -> bool {
    let is_marked = |node: Node<'a>| {
        function::wrappers(node).into_iter().any(|mark| composed::is_mark(view, patterns, declaration.at(mark)))
    };
    let fits = |part: Node<'a>| {
        let decorators = ast::Declaration::cast(part).into_iter().flat_map(ast::Declaration::decorators);
        // A parameter's default is where some frameworks declare its dependencies.
        let value = ast::Param::cast(part).and_then(ast::Param::default).or(assignment(part).map(|(_, value)| value));
        let name = ast::Param::cast(part).map(ast::Param::target).or(assignment(part).map(|(target, _)| target));
        [Some(peel(part)), value, name].into_iter().flatten().any(|each| patterns.matches(view, declaration.at(each)))
            || decorators
                .filter_map(ast::Decorator::cast)
                .any(|mark| composed::is_mark(view, patterns, declaration.at(mark.expression())))
            || ast::Param::cast(declaration.at(part))
                .and_then(ast::Param::declared_type)
                .is_some_and(|it| composed::is_in_alias(view, patterns, it))
    };
    if declaration.is(Kind::Function) {
        let class = function::class_of(declaration.node);
        return is_marked(declaration.node)
            || class.is_some_and(is_marked)
            || ast::Function::of(declaration.node).parameters().any(fits);
    }
    let members = || ast::Class::cast(declaration.node).into_iter().flat_map(ast::Class::members);
    let promoted =
        members().flat_map(function::parameters).filter(|parameter| parameter.has(uphold_syntax::Flags::FIELD));
    is_marked(declaration.node)
        || members().chain(promoted).any(fits)
        || members().any(|member| member.is(Kind::Function) && patterns.names(view, declaration.at(member)))
}
