//! Turns each way of writing an assertion into claims.

use uphold_db::NodeRef;
use uphold_grammars::testing::{Form, Role, Usage};
use uphold_syntax::Kind;

use super::claim::{Claim, Relation, Tolerance, anything};
use super::names::{data, is_expectation};
use super::term::{Term, known};

/// The predicates that can stand in a term, as [`known::PREDICATE`] with their position here as the first part.
const PREDICATES: [Form; 10] = [
    Form::Equal,
    Form::Near,
    Form::Truthy,
    Form::Null,
    Form::Empty,
    Form::Contains,
    Form::StartsWith,
    Form::EndsWith,
    Form::Matches,
    Form::Instance,
];

/// The term for a call that answers a question. [`Claim::of_condition`] reads it.
pub fn predicate<'a>(usage: Usage, mut operands: Vec<Term<'a>>, at: NodeRef<'a>) -> Option<Term<'a>> {
    let position = PREDICATES.iter().position(|form| *form == usage.form)?;
    if usage.swapped && operands.len() > 1 {
        operands.swap(0, 1);
    }
    operands.insert(0, Term::numeric(position as f64, at));
    let term = Term::known(known::PREDICATE, operands, at);
    Some(if usage.negated { Term::new(Kind::Not, "", vec![term], at) } else { term })
}

impl<'a> Claim<'a> {
    /// What it takes for a condition to be true, or with `negated` false.
    pub fn of_condition(condition: &Term<'a>, negated: bool) -> Vec<Self> {
        let at = condition.origin;
        let form = |form, negated, left: &Term<'a>, right: &Term<'a>| {
            Claim::of_form(form, negated, &[left.clone(), right.clone()], at)
        };
        match (condition.kind, condition.text.as_str(), condition.parts.as_slice()) {
            (Kind::Not, _, [operand]) => Claim::of_condition(operand, !negated),
            (Kind::And | Kind::Or, "", both) if condition.is(Kind::Or) == negated => {
                both.iter().flat_map(|side| Claim::of_condition(side, negated)).collect()
            }
            (Kind::And, "", both) => {
                let sides = both.iter().map(|side| match side.kind {
                    Kind::Not => side.parts[0].clone(),
                    _ => Term::new(Kind::Not, "", vec![side.clone()], side.origin),
                });
                Claim::of_condition(&Term::new(Kind::Or, "", sides.collect(), at), false)
            }
            (Kind::Binary, "==", [left, right]) if names_its_expectation(at) && !left.is_constant() => {
                Claim::oriented(negated, left.clone(), right.clone(), None)
            }
            (Kind::Binary, "==", [left, right]) => form(Form::Equal, negated, left, right),
            (Kind::Binary, ">", [left, right]) => form(Form::Above, negated, left, right),
            (Kind::Binary, ">=", [left, right]) => form(Form::AtLeast, negated, left, right),
            (Kind::Binary, "<", [left, right]) => form(Form::AtLeast, !negated, left, right),
            (Kind::Binary, "<=", [left, right]) => form(Form::Above, !negated, left, right),
            (Kind::Binary, "in", [item, container]) => form(Form::Contains, negated, container, item),
            (Kind::Binary, "instanceof", [left, right]) => form(Form::Instance, negated, left, right),
            (Kind::Other, known::PREDICATE, [which, operands @ ..]) => {
                let form = which.number().and_then(|position| PREDICATES.get(position as usize));
                form.map(|form| Claim::of_form(*form, negated, operands, at)).unwrap_or_default()
            }
            // A test's own function that compares a result with what is expected of it.
            (Kind::Call, _, [helper, result, rest @ ..])
                if helper.is(Kind::Name) && helper.state != 0 && result.is(Kind::Call) && !rest.is_empty() =>
            {
                vec![Claim::other(&helper.text, negated, result, rest.to_vec(), at)]
            }
            _ => vec![Claim::new(Relation::Truthy, negated, condition.clone(), anything(at))],
        }
    }

    /// What an assertion of some form says about its operands, of which the subject is the first.
    pub fn of_form(form: Form, negated: bool, operands: &[Term<'a>], at: NodeRef<'a>) -> Vec<Self> {
        let Some((subject, rest)) = operands.split_first() else {
            return Claim::of_condition(&Term::boolean(form == Form::Pass, at), false);
        };
        let given = rest.first().map(|first| first.as_pair().map_or(first, |(_, value)| value));
        let expected = given.cloned().unwrap_or_else(|| anything(at));
        let plain = |relation| vec![Claim::new(relation, negated, subject.clone(), expected.clone())];
        let equal = |subject: &Term<'a>, expected| Claim::equality(negated, subject.clone(), expected, None);
        let (number, member) = (|value| Term::numeric(value, at), |name| subject.member(name, at));
        let was_called = || vec![Claim::new(Relation::Equal, !negated, member(known::CALLS), number(0.0))];
        let arguments = || equal(&member(known::ARGUMENTS), Term::list(rest.to_vec(), at));
        match form {
            Form::Equal if given.is_none() => plain(Relation::Other("snapshot".into())),
            Form::Equal | Form::Near | Form::NearPlaces => {
                let tolerance = tolerance(form, rest.get(1..).unwrap_or_default(), at);
                Claim::equality(negated, subject.clone(), expected, tolerance)
            }
            Form::Truthy => Claim::of_condition(subject, negated),
            Form::Pass => Claim::of_condition(&Term::boolean(true, at), false),
            Form::True | Form::False => equal(subject, Term::boolean(form == Form::True, at)),
            Form::Null => equal(subject, Term::leaf(Kind::Null, "", at)),
            Form::Zero => equal(subject, Term::known(known::UNSET, Vec::new(), at)),
            Form::Above | Form::AtLeast => {
                Claim::bound(form == Form::Above, negated, subject.clone(), given.cloned().unwrap_or(number(0.0)))
            }
            Form::Contains if subject.is_constant() && !expected.is_constant() => {
                vec![Claim::new(Relation::Among, negated, expected, subject.clone())]
            }
            Form::Contains => plain(Relation::Contains),
            Form::StartsWith => plain(Relation::StartsWith),
            Form::EndsWith => plain(Relation::EndsWith),
            Form::Matches => plain(Relation::Matches),
            Form::Instance => vec![Claim::new(Relation::Instance, negated, subject.clone(), type_of(&expected))],
            Form::Length => equal(&member(known::LENGTH), expected),
            Form::Empty => equal(&member(known::LENGTH), number(0.0)),
            Form::Raises => Claim::of_raising(negated, subject, rest, at),
            Form::Message => equal(&member(known::MESSAGE), expected),
            Form::MessageContains => vec![Claim::new(Relation::Contains, negated, member(known::MESSAGE), expected)],
            Form::Called => was_called(),
            Form::CalledOnce => equal(&member(known::CALLS), number(1.0)),
            Form::CalledTimes => equal(&member(known::CALLS), expected),
            Form::CalledWith if negated => arguments(),
            Form::CalledWith => [was_called(), arguments()].concat(),
            Form::CalledOnceWith => [equal(&member(known::CALLS), number(1.0)), arguments()].concat(),
        }
    }

    fn equality(negated: bool, subject: Term<'a>, expected: Term<'a>, tolerance: Option<Tolerance>) -> Vec<Self> {
        match plainness(&subject) > plainness(&expected) {
            true => Claim::oriented(negated, expected, subject, tolerance),
            false => Claim::oriented(negated, subject, expected, tolerance),
        }
    }

    /// An equality of which it is known which side is the subject.
    fn oriented(negated: bool, subject: Term<'a>, expected: Term<'a>, tolerance: Option<Tolerance>) -> Vec<Self> {
        let at = expected.origin;
        let is_condition = matches!(subject.kind, Kind::Not | Kind::Binary) || subject.is_known(known::PREDICATE);
        let is_flag = expected.is(Kind::Bool) || (is_condition && expected.is_known(known::UNSET));
        if let Some(truth) = expected.truth().filter(|_| is_flag)
            && (is_condition || data(at.language()).strict_booleans)
        {
            return Claim::of_condition(&subject, negated == truth);
        }
        for wrapper in [known::VALUE, known::ERROR] {
            if let Some(result) = subject.object_of(wrapper).filter(|_| at.language().data().error_values) {
                return Claim::equality(negated, result.clone(), Term::known(wrapper, vec![expected], at), tolerance);
            }
        }
        match (subject.parts.as_slice(), expected.parts.as_slice()) {
            ([left, right, ..], _) if subject.is_known(known::DIFFERENCE) => {
                Claim::equality(negated, right.clone(), left.clone(), None)
            }
            ([mock], calls) if subject.text == known::CALL_LIST && expected.is(Kind::List) && !negated => {
                let count = [mock.clone(), Term::numeric(calls.len() as f64, at)];
                let each = calls.iter().map(|call| [mock.member(known::ARGUMENTS, at), call.clone()]);
                let arguments = each.flat_map(|pair| Claim::of_form(Form::Equal, false, &pair, at));
                Claim::of_form(Form::CalledTimes, false, &count, at).into_iter().chain(arguments).collect()
            }
            (results, values)
                if is_several_results(&subject)
                    && expected.is(Kind::List)
                    && !negated
                    && results.len() == values.len() =>
            {
                let pairs = results.iter().zip(values);
                pairs.flat_map(|(a, b)| Claim::equality(false, a.clone(), b.clone(), tolerance)).collect()
            }
            (_, [value, settings @ ..]) if expected.is_known(known::APPROXIMATE) => {
                Claim::equality(negated, subject, value.clone(), self::tolerance(Form::Near, settings, at))
            }
            (_, [part]) if expected.is_known(known::PARTIAL) => {
                vec![Claim::new(Relation::Contains, negated, subject, part.clone())]
            }
            _ => vec![Claim { tolerance, ..Claim::new(Relation::Equal, negated, subject, expected) }],
        }
    }

    fn bound(is_strict: bool, negated: bool, subject: Term<'a>, limit: Term<'a>) -> Vec<Self> {
        if plainness(&subject) > plainness(&limit) {
            return Claim::bound(!is_strict, !negated, limit, subject);
        }
        if let [distance] = subject.parts.as_slice()
            && let ([left, right], "-") = (distance.parts.as_slice(), distance.text.as_str())
            && subject.is_known(known::ABSOLUTE)
            && negated
        {
            let tolerance = Tolerance { width: limit.number().unwrap_or(f64::NAN), is_rounded: false };
            return Claim::equality(false, left.clone(), right.clone(), Some(tolerance));
        }
        let is_count = subject.object_of(known::LENGTH).or(subject.object_of(known::CALLS)).is_some();
        if is_count && limit.number() == Some(if is_strict { 0.0 } else { 1.0 }) {
            return vec![Claim::new(Relation::Equal, !negated, subject, Term::numeric(0.0, limit.origin))];
        }
        vec![Claim::new(if is_strict { Relation::Above } else { Relation::AtLeast }, negated, subject, limit)]
    }

    /// `details` are the exception's type, its text, an instance of it, or fields that it must have.
    pub fn of_raising(negated: bool, subject: &Term<'a>, details: &[Term<'a>], at: NodeRef<'a>) -> Vec<Self> {
        let error = subject.member(known::ERROR, at);
        let about_text =
            |text: &Term<'a>| Claim::new(Relation::Contains, false, error.member(known::MESSAGE, at), text.clone());
        let mut claims = vec![Claim::new(Relation::Raises, negated, subject.clone(), anything(at))];
        for detail in details.iter().filter(|_| !negated) {
            let has_type = !claims[0].expected.is_known(known::ANYTHING);
            match (detail.kind, detail.as_pair()) {
                (_, Some((key, text))) if data(at.language()).lists(Role::MessageKeyword, key) => {
                    claims.push(about_text(text));
                }
                (Kind::Pair | Kind::Function | Kind::Null, _) => {}
                // That is the assertion's own message.
                (Kind::String | Kind::Template, _) if data(at.language()).leading_message => {}
                (Kind::String | Kind::Template | Kind::Other, _) => claims.push(about_text(detail)),
                (Kind::Record, _) => {
                    claims.extend(detail.parts.iter().filter_map(Term::as_pair).map(|(key, value)| {
                        match data(at.language()).lists(Role::Message, key) {
                            true => about_text(value),
                            false => Claim::new(Relation::Equal, false, error.member(key, at), value.clone()),
                        }
                    }))
                }
                (Kind::Call, _) if !has_type => {
                    claims[0].expected = detail.parts[0].clone();
                    claims.extend(detail.parts.get(1).map(about_text));
                }
                _ if !has_type => claims[0].expected = type_of(detail),
                _ => claims.push(about_text(detail)),
            }
        }
        claims
    }
}

fn names_its_expectation(comparison: NodeRef<'_>) -> bool {
    comparison.is(Kind::Binary) && comparison.children().filter(|side| is_expectation(*side)).count() == 1
}

/// Whether a term is a list that only gathers results, so that they can be compared at once.
fn is_several_results(list: &Term<'_>) -> bool {
    let is_untouched = || list.state == list.parts.iter().fold(0, |sum, it| it.state.wrapping_add(sum));
    list.is(Kind::List)
        && list.origin.is(Kind::List)
        && list.parts.len() > 1
        && is_untouched()
        && list.parts.iter().all(|it| !it.is_literal)
}

/// How much a term looks like an expected value, and not like a result.
fn plainness(term: &Term<'_>) -> u8 {
    let is_upper = |term: &Term<'_>| term.text.starts_with(char::is_uppercase);
    match term.kind {
        _ if term.is_constant() || term.is_known(known::APPROXIMATE) => 2,
        Kind::Name | Kind::Member if term.state == 0 => u8::from(term.walk().all(is_upper)),
        _ => 0,
    }
}

/// `A` for `A.class`.
fn type_of<'a>(term: &Term<'a>) -> Term<'a> {
    term.object_of("class").unwrap_or(term).clone()
}

/// The tolerance that the arguments after an expected value give.
fn tolerance(form: Form, settings: &[Term<'_>], at: NodeRef<'_>) -> Option<Tolerance> {
    let data = data(at.language());
    let rounded = |places: f64| Tolerance { width: 0.5 * 10f64.powf(-places), is_rounded: true };
    let given = settings.iter().enumerate().filter_map(|(position, setting)| {
        let (is_places, value) = match setting.as_pair() {
            Some((key, value)) if data.lists(Role::Places, key) => (true, value),
            Some((key, value)) if data.lists(Role::Delta, key) => (false, value),
            None if position == 0 && (setting.is(Kind::Number) || (form != Form::Equal && !setting.is_literal)) => {
                (form == Form::NearPlaces, setting)
            }
            _ => return None,
        };
        let value = value.number().unwrap_or(f64::NAN);
        Some(if is_places { rounded(value) } else { Tolerance { width: value, is_rounded: false } })
    });
    let widest = given.reduce(|a, b| Tolerance { width: a.width + b.width, ..a });
    widest.or((form != Form::Equal).then(|| rounded(data.default_places.into()))).filter(|each| each.width != 0.0)
}
