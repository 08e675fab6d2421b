//! Matches statements. A clause that a pattern leaves out, such as an `else`, may be there or not.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, peel};
use uphold_syntax::pattern::{Hole, module_fits};
use uphold_syntax::{Flags, Kind, Node};

use super::Match;
use super::unify::{Solutions, Unifier, fits};

impl<'a> Unifier<'_, 'a> {
    /// Matches two nodes of one kind. `None` for a kind that has no rule of its own.
    pub(super) fn statement(&self, pattern: Node<'_>, code: NodeRef<'a>, found: &Match<'a>) -> Option<Solutions<'a>> {
        Some(match pattern.kind() {
            Kind::Block if pattern.text().is_empty() => {
                let given = Vec::from_iter(code.children().map(|it| code.at(it)));
                self.run_of_statements(&Vec::from_iter(pattern.children()), &given, false, found.clone())
            }
            Kind::If if has_blocks(pattern) != has_blocks(code.node) => Vec::new(),
            Kind::If | Kind::Try => self.written_parts(pattern, code, found.clone()),
            Kind::Catch if ast::Catch::of(pattern).target().is_some_and(is_ellipsis) => {
                self.node(ast::Catch::of(pattern).body(), ast::Catch::of(code).body(), found.clone())
            }
            Kind::Switch => self.switch(ast::Switch::of(pattern), ast::Switch::of(code), found.clone()),
            Kind::Loop => self.repetition(ast::Loop::of(pattern), ast::Loop::of(code), found.clone()),
            Kind::Import => self.import(ast::Import::of(pattern), ast::Import::of(code), found.clone()),
            _ => return None,
        })
    }

    /// Matches the children that the pattern has. Of a group, such as the handlers, the code may have more.
    fn written_parts(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        let pairs = pattern.children().zip(code.children()).filter(|(wanted, _)| wanted.present().is_some());
        pairs.fold(vec![found], |solutions, (wanted, given)| match wanted.kind() {
            Kind::Group => solutions.into_iter().flat_map(|it| self.subset(wanted, code.at(given), it)).collect(),
            _ => self.each(solutions, wanted, code.at(given)),
        })
    }

    /// Each case of the pattern is one of the code's, which may have more.
    fn switch(
        &self,
        wanted: ast::Switch<Node<'_>>,
        given: ast::Switch<NodeRef<'a>>,
        found: Match<'a>,
    ) -> Solutions<'a> {
        let subjects = match (wanted.subject(), given.subject()) {
            (Some(subject), Some(own)) => self.node(subject, own, found),
            (None, None) => vec![found],
            _ => Vec::new(),
        };
        let is_any = |case: &Node<'_>| ast::Case::cast(*case).is_none_or(|it| it.patterns().any(is_ellipsis));
        wanted.cases().filter(|case| !is_any(case)).fold(subjects, |solutions, case| {
            self.first_few(given.cases().flat_map(|own| self.each(solutions.clone(), case, own)))
        })
    }

    fn repetition(
        &self,
        wanted: ast::Loop<Node<'_>>,
        given: ast::Loop<NodeRef<'a>>,
        found: Match<'a>,
    ) -> Solutions<'a> {
        let heading = [wanted.target(), wanted.iterable(), wanted.condition(), wanted.step()];
        let own = [given.target(), given.iterable(), given.condition(), given.step()];
        let is_any = heading.iter().flatten().all(|part| is_ellipsis(*part))
            && heading.iter().any(Option::is_some)
            && wanted.step().and(given.iterable()).is_none();
        let is_alike = || {
            heading.iter().zip(own).all(|(part, own)| part.is_some() || own.is_none())
                && wanted.has(Flags::OVER_KEYS) == given.has(Flags::OVER_KEYS)
        };
        match () {
            _ if is_any => self.node(wanted.body(), given.body(), found),
            _ if is_alike() => self.written_parts(*wanted, *given, found),
            _ => Vec::new(),
        }
    }

    /// The name that an import gives is the importer's business.
    fn import(
        &self,
        wanted: ast::Import<Node<'_>>,
        given: ast::Import<NodeRef<'a>>,
        found: Match<'a>,
    ) -> Solutions<'a> {
        let hole = wanted.local().filter(|local| Hole::of(*local).is_some_and(|hole| hole != Hole::Ellipsis));
        let is_from_it = module_fits(wanted.text(), given.text()) || wanted.text().is_empty();
        let declares_a_package = |import: Node<'_>| import.has(Flags::INERT | Flags::WILDCARD);
        if declares_a_package(*wanted) != declares_a_package(given.node) {
            return Vec::new();
        }
        let takes_it = match (wanted.imported().filter(|name| !is_ellipsis(*name)), given.imported()) {
            _ if wanted.has(Flags::WILDCARD) => is_from_it && given.has(Flags::WILDCARD),
            (Some(name), Some(own)) => is_from_it && fits(name.text(), own.text()),
            (Some(_), None) => false,
            (None, own) if hole.is_some() && Hole::named(wanted.text()).is_none() => is_from_it && own.is_none(),
            (None, _) => {
                let first = statement_of(*given).find(|each| lies_in(ast::Import::of(*each), wanted.text()));
                first == Some(*given)
            }
        };
        match hole.zip(given.local()) {
            _ if !takes_it => Vec::new(),
            Some((hole, local)) => self.literally(hole, local, found),
            None => vec![found],
        }
    }

    /// Matches the names of one statement, in any order, against those of the statement that starts at `code`.
    pub(super) fn several_imports<'p>(
        &self,
        wanted: impl Iterator<Item = Node<'p>>,
        code: NodeRef<'a>,
        found: Match<'a>,
    ) -> Solutions<'a> {
        let start = Vec::from_iter((statement_of(code).next() == Some(code)).then_some(found));
        wanted.filter(|it| !ast::Import::of(*it).imported().is_some_and(is_ellipsis)).fold(start, |solutions, name| {
            self.first_few(statement_of(code).flat_map(|own| self.each(solutions.clone(), name, own)))
        })
    }

    /// Matches statements in order. What follows a `...` may also lie deeper, unless the match must be sure.
    pub(super) fn run_of_statements(
        &self,
        wanted: &[Node<'_>],
        given: &[NodeRef<'a>],
        open_ended: bool,
        found: Match<'a>,
    ) -> Solutions<'a> {
        let solutions = self.sequence(wanted, given, open_ended, found.clone());
        let has_a_gap = wanted.len() > 1 && wanted.iter().any(|each| is_ellipsis(*each));
        if !solutions.is_empty() || self.is_sure || !has_a_gap {
            return solutions;
        }
        let nested = given.iter().flat_map(|statement| {
            let nodes = statement.descendants_until(|it| it.is(Kind::Function)).filter(|it| ast::is_statement(*it));
            nodes.filter(|it| !it.is(Kind::Block)).map(|it| statement.at(it))
        });
        self.sequence(wanted, &Vec::from_iter(nested), open_ended, found)
    }

    /// Matches a statement that is a call against the calls in one that does more, such as `x = f()`.
    pub(super) fn call_in_statement(&self, pattern: Node<'_>, code: NodeRef<'a>, found: &Match<'a>) -> Solutions<'a> {
        let is_simple =
            matches!(code.kind(), Kind::Let | Kind::Assign | Kind::Return) || peel(code.node).is(Kind::Call);
        if !is_simple || !ast::is_statement(pattern) || !ast::is_statement(code.node) || !peel(pattern).is(Kind::Call) {
            return Vec::new();
        }
        let calls =
            code.descendants_until(|it| it.is(Kind::Function) || it.is(Kind::Block)).filter(|it| it.is(Kind::Call));
        self.first_few(calls.flat_map(|call| self.literally(peel(pattern), code.at(call), found.clone())))
    }
}

/// The loop, `if` or switch of a block that only holds it together with what its heading sets up.
pub(super) fn without_setup(statement: Node<'_>) -> Option<Node<'_>> {
    let last = statement.is(Kind::Block).then(|| statement.children().last()).flatten()?;
    (last.span() == statement.span() && matches!(last.kind(), Kind::Loop | Kind::If | Kind::Switch)).then_some(last)
}

/// The same for a pattern, in which that is `...`.
pub(super) fn without_any_setup(pattern: Node<'_>) -> Node<'_> {
    let is_any = |last: &Node<'_>| pattern.children().all(|each| each == *last || is_ellipsis(each));
    without_setup(pattern).filter(is_any).unwrap_or(pattern)
}

/// The imports that are written as one statement with this one.
fn statement_of(import: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    let siblings = import.parent().into_iter().flat_map(Node::children);
    siblings.filter(move |it| it.is(Kind::Import) && it.span() == import.span()).map(move |it| import.at(it))
}

/// Whether an import is of a module, or of a part of it.
fn lies_in(import: ast::Import<NodeRef<'_>>, module: &str) -> bool {
    let separator = import.language().data().module_separator.as_str();
    let name = import.imported().filter(|_| separator != "/").map(|name| name.text());
    let whole = Vec::from_iter([import.text()].into_iter().chain(name)).join(separator);
    let ends = whole.match_indices(separator).map(|(end, _)| end).chain([whole.len()]);
    ends.into_iter().any(|end| module_fits(module, &whole[..end]))
}

fn has_blocks(choice: Node<'_>) -> bool {
    ast::If::of(choice).then_branch().is(Kind::Block)
}

fn is_ellipsis(pattern: Node<'_>) -> bool {
    Hole::of(pattern) == Some(Hole::Ellipsis)
}
