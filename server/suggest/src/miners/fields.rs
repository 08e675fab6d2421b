//! Constraints that are declared on the fields of a class: what input must look like, and what is never sent out.

use uphold_db::NodeRef;
use uphold_semantic::words::{Vocabulary, words};
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Node};

use crate::draft::{Claim, Draft, Site};
use crate::survey::Survey;
use crate::{Habit, names, spelling};

const MOST_CLAUSES: usize = 10;

/// Whole names, in lower case.
const VALIDATORS: Vocabulary = Vocabulary(
    "notblank notempty pattern size email min max positive digits past future length matches minlength maxlength \
    isemail isnotempty isuuid isurl isenum",
);
const CONCEALERS: Vocabulary = Vocabulary("jsonignore exclude");
const SECRETS: Vocabulary = Vocabulary("password secret token hash salt key");

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let classes = survey.gather(|_, module| module.classes().map(|class| class.ptr()).collect());
    let view = survey.program.view();
    classes.into_iter().filter_map(|class| draft(survey, view.code(class))).collect()
}

fn draft(survey: &Survey<'_>, class: NodeRef<'_>) -> Option<Draft> {
    let name = Some(class.text()).filter(|name| names::is_plain(name) && !function::is_test_only(class.node))?;
    let (mut claims, mut hides_a_secret) = (Vec::new(), false);
    for field in
        ast::Class::of(class.node).members().filter_map(ast::Let::cast).filter(|member| member.target().is(Kind::Name))
    {
        let conceals = |mark: Node<'_>| is_among(mark, CONCEALERS) && SECRETS.occurs_in(field.target().text());
        let marks = field.decorators().filter_map(ast::Decorator::cast).map(ast::Decorator::expression);
        let marks: Vec<Node<'_>> = marks.filter(|mark| is_among(*mark, VALIDATORS) || conceals(*mark)).collect();
        hides_a_secret |= marks.iter().any(|mark| conceals(*mark));
        let spelled: Vec<String> = marks.into_iter().filter_map(|mark| spelling::decorator(class.at(mark))).collect();
        if let Some(declaration) = spelling::declaration(*field, field.target().text()).filter(|_| !spelled.is_empty())
        {
            let wording = format!("require declared `{} {declaration}`", spelled.join(" "));
            claims.push(Claim::new(wording, vec![Site::of(class.at(field.target()))]));
        }
    }
    claims.truncate(MOST_CLAUSES);
    let (why, weight) = match hides_a_secret {
        true => (format!("The secrets in {name} must never be serialised."), 1.3),
        false => (format!("These constraints are all that keeps bad input out of {name}."), 0.66),
    };
    let mut draft = Draft::new(Habit::Fields, &format!("{name} constraints"), why, weight);
    draft.scope.within.push(survey.glob(class.path));
    draft.scope.on.push(format!("class {name}"));
    draft.scope.names_sites = true;
    (claims.len() >= 2 || hides_a_secret).then_some(Draft { claims, noun: "fields", ..draft })
}

fn is_among(mark: Node<'_>, list: Vocabulary) -> bool {
    let name = ast::last_name(spelling::named(mark));
    name.is_some_and(|name| list.has(&String::from_iter(words(name))))
}
