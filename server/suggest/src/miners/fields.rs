//! The secrets in a class that are declared never to be sent out.

use uphold_db::NodeRef;
use uphold_semantic::words::words;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Node};

use crate::draft::{Claim, Draft, Site};
use crate::names::WORDS;
use crate::survey::Survey;
use crate::{Habit, names, spelling};

const MOST_CLAUSES: usize = 10;

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let classes = survey.gather(|_, module| module.classes().map(|class| class.ptr()).collect());
    let view = survey.program.view();
    classes.into_iter().filter_map(|class| draft(survey, view.code(class))).collect()
}

fn draft(survey: &Survey<'_>, class: NodeRef<'_>) -> Option<Draft> {
    let name = Some(class.text()).filter(|name| names::is_plain(name) && !function::is_test_only(class.node))?;
    let fields = ast::Class::of(class).members().filter_map(ast::Let::cast);
    let claims = Vec::from_iter(fields.filter_map(concealment).take(MOST_CLAUSES));
    claims.first()?;
    let why = format!("The secrets in {name} must never be serialised.");
    let mut draft = Draft::new(Habit::Fields, &format!("{name} hides secrets"), why, 1.3);
    draft.scope.within.push(survey.glob(class.path));
    draft.scope.on.push(format!("class {name}"));
    draft.scope.names_sites = true;
    Some(Draft { claims, noun: "fields", ..draft })
}

fn concealment(field: ast::Let<NodeRef<'_>>) -> Option<Claim> {
    let target = Some(field.target()).filter(|it| it.is(Kind::Name) && WORDS.secrets.occurs_in(it.text()))?;
    let mut marks = field.decorators().filter_map(ast::Decorator::cast).map(ast::Decorator::expression);
    let mark = spelling::decorator(marks.find(|it| conceals(it.node))?)?;
    let declaration = spelling::declaration(field.node, target.text())?;
    Some(Claim::new(format!("require declared `{mark} {declaration}`"), vec![Site::of(target)]))
}

fn conceals(mark: Node<'_>) -> bool {
    let name = ast::last_name(spelling::named(mark));
    name.is_some_and(|name| WORDS.concealers.has(&String::from_iter(words(name))))
}
