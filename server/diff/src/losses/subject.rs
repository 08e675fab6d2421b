//! What a difference is about: the names in its values, and the variables in its code.

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_semantic::symbolic::{Head, Space, TermId};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning, Node};

use super::side::{Side, parts_near};
use super::{Difference, Places, Question, What};

/// Names are in lower case, without separators.
#[derive(Debug, Clone, Default)]
pub(super) struct Subject {
    /// Those that tell it from others: the outermost ones.
    own: Vec<SmolStr>,
    all: Vec<SmolStr>,
}

impl Subject {
    pub fn of(space: &Space, terms: &[TermId]) -> Subject {
        let name = |term: TermId| {
            let is_named =
                !matches!(space[term].head, Head::Item | Head::Code(Kind::Binary | Kind::Index | Kind::Other));
            Some(folded(&space[term].text)).filter(|name| is_named && !name.is_empty())
        };
        let outermost = |&term: &TermId| {
            let names_at = |depth| Vec::from_iter(parts_near(space, vec![term], depth).filter_map(name));
            (if space.is(term, Kind::Pair) { 2 } else { 0 }..3)
                .map(names_at)
                .find(|names| !names.is_empty())
                .unwrap_or_default()
        };
        let all = parts_near(space, terms.to_vec(), 3).filter_map(name).collect();
        Subject { own: terms.iter().flat_map(outermost).collect(), all }
    }

    /// The same, with the name of what is written.
    pub fn named(mut self, name: &str) -> Subject {
        self.own = vec![folded(name)];
        self.all.push(folded(name));
        self
    }

    fn has(&self, name: &str) -> bool {
        const SHORTEST_PART: usize = 5;
        self.all.iter().any(|own| own == name || (name.len() >= SHORTEST_PART && own.contains(name)))
    }

    pub fn touches(&self, other: &Subject) -> bool {
        self.all.iter().any(|name| other.has(name))
    }

    /// Whether another has most of this one's own names. A long name says more than a short one.
    pub fn is_within(&self, other: &Subject) -> bool {
        let length = |names: &mut dyn Iterator<Item = &SmolStr>| names.map(|name| name.len()).sum::<usize>();
        3 * length(&mut self.own.iter().filter(|name| other.has(name))) > 2 * length(&mut self.own.iter())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Went {
    /// With its other uses.
    Variable,
    Parameter,
}

/// What lost code was about, if that is gone too.
pub(super) fn went_too<'a>(
    lost: &Difference<'a>,
    old: &Side<'_, 'a>,
    new: &Side<'_, 'a>,
    places: &Places,
) -> Option<Went> {
    let is_test = matches!(lost.what, What::Test { .. });
    let code = if lost.is_in_a_helper() {
        lost.site
    } else if is_test {
        lost.whole
    } else {
        lost.code
    };
    let asked = if is_test && !lost.is_in_a_helper() { asked_by(lost.code) } else { code };
    let went = |name: NodeRef<'a>| {
        let variable = name.outline.variable(name.node).filter(|it| it.is_local() && !code.contains(it.declaration));
        let declaration =
            variable.filter(|it| it.declaration.parent().is_none_or(|it| !it.is(Kind::Import)))?.declaration;
        if new.unit.descendants().any(|each| each.is(Kind::Name) && each.text() == name.text()) {
            return None;
        }
        if let Some(parameter) = ast::declarer(declaration).filter(|it| it.is(Kind::Param)) {
            // One that is renamed has its old name in the summary.
            let is_gone = function::enclosing(parameter) == Some(old.unit.node)
                && !new.summary.parameters.iter().any(|it| it == name.text());
            // One with a default is the function's own setting, and no input.
            let has_a_default = ast::Param::of(parameter).default().is_some()
                || declaration.parent().is_some_and(|it| it.is(Kind::Assign));
            return is_gone.then_some(if has_a_default { Went::Variable } else { Went::Parameter });
        }
        let statement = ast::declarer(declaration).unwrap_or(declaration);
        let is_still_made = old.pairs().any(|(own, _)| statement.contains(old.site(own).node));
        // A collection of what has been seen is only there to be asked.
        let is_bookkeeping = matches!(lost.what, What::Test { asks: Question::Membership, .. });
        let is_prepared = |it: &Node<'a>| {
            let statement = ast::statement_of(*it);
            let is_alike = statement.fingerprint() == code.fingerprint()
                || ast::assignment(statement).is_some_and(|(target, _)| target == *it);
            !is_test && (is_alike || places.of(name.at(*it)) == lost.place)
        };
        let is_logged = |it: &Node<'a>| it.ancestors().any(|each| call::meaning(each) == Some(Meaning::Logs));
        let is_tested = |it: &Node<'a>| {
            is_test && ast::If::cast(ast::statement_of(*it)).is_some_and(|it| it.else_branch().is_none())
        };
        let is_for_the_test = |it: &Node<'a>| {
            let is_written = it.parent().and_then(ast::assignment).is_some_and(|(target, _)| target == *it);
            is_test && (asked.contains(*it) || is_written)
        };
        let mut others = name.outline.uses(declaration).filter(|it| {
            !code.contains(*it) && !is_logged(it) && !is_tested(it) && !is_prepared(it) && !is_for_the_test(it)
        });
        let head = ast::Call::cast(code.node).map(ast::Call::callee).or(ast::assignment(code.node).map(|it| it.0));
        let is_its_object = lost.what == What::Step && head.is_some_and(|it| ast::root_of(it) == name.node);
        (!is_still_made && !is_bookkeeping && (is_its_object || others.next().is_some())).then_some(Went::Variable)
    };
    let is_about_values = !matches!(lost.what, What::Annotation | What::Await | What::Handler | What::Region);
    asked.descendants().filter(|it| is_about_values && it.is(Kind::Name)).filter_map(|name| went(asked.at(name))).max()
}

/// A case's pattern is about the subject of its `switch`.
fn asked_by(test: NodeRef<'_>) -> NodeRef<'_> {
    let case = test.parent().and_then(Node::parent).filter(|it| it.is(Kind::Case));
    let subject = case.and_then(Node::parent).and_then(ast::Switch::cast).and_then(ast::Switch::subject);
    subject.map_or(test, |it| test.at(it))
}

fn folded(name: &str) -> SmolStr {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
