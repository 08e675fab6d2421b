//! Recognises assertions that are chains, such as `expect(x).not.toBe(1)`.

use crate::lexicon::LEXICON;
use crate::product::{callee_name, first_argument};
use uphold_db::NodeRef;
use uphold_grammars::testing::{Form, Role};
use uphold_syntax::{Kind, ast};

use super::Run;
use super::assertions::{thrown_by, type_arguments};
use crate::testing::model::claim::{Claim, Relation};
use crate::testing::model::names::{Called, Link, chain};
use crate::testing::model::term::{Term, known};
use crate::testing::model::{Assertion, Guard};

/// The state of a chain of matchers.
struct Chain<'a> {
    subject: Term<'a>,
    negated: bool,
    /// What is expected to throw, once the subject has become the exception.
    thrower: Option<Term<'a>>,
    code: NodeRef<'a>,
}

impl<'a> Run<'_, 'a> {
    /// Reads a chain of matchers. False for any other expression.
    pub(super) fn read_matchers(&mut self, code: NodeRef<'a>) -> bool {
        if !self.data.roles.contains_key(&Role::Subject) {
            return false;
        }
        let links = chain(code.node);
        let roles = [Role::Subject, Role::ThrownSubject, Role::ThrownType, Role::Verify];
        let start = links.iter().enumerate().find_map(|(position, link)| match link.call {
            Some(call) if self.polls(code.at(call)) => Some((position, Role::Subject)),
            Some(call) => {
                roles.into_iter().find(|role| Called::of(code.at(call)).is(*role)).map(|role| (position, role))
            }
            None => (link.word.is(Kind::Member) && self.data.lists(Role::SubjectProperty, link.name))
                .then_some((position, Role::Subject)),
        });
        let Some((position, role)) = start else { return false };
        let (first, rest) = (links[position], &links[position + 1..]);
        let operands = match first.call {
            // `total.Should()`
            Some(call) if Called::of(code.at(call)).as_role(role) == Some(true) => {
                self.operands(code.at(call), &Called::of(code.at(call)), true)
            }
            Some(call) if self.polls(code.at(call)) => {
                self.arguments(code.at(call)).iter().take(1).map(thrown_by).collect()
            }
            Some(call) => self.arguments(code.at(call)),
            None => vec![self.evaluate(code.at(ast::Member::of(first.word).object()))],
        };
        // The type may be a part of the name, as in `assertThatIllegalStateException()`.
        let named_type = || Term::leaf(Kind::Name, first.name.trim_start_matches("assertThat"), code);
        let operands = if role == Role::ThrownType && operands.is_empty() { vec![named_type()] } else { operands };
        let Some(subject) = operands.first().cloned() else { return true };
        let start = self.asserted();
        let mut chain = Chain { subject, negated: false, thrower: None, code };
        match role {
            Role::Verify => return self.read_verification(&operands, rest, code),
            // `then(mock).should(times(2)).save(item)`
            _ if let [Link { name, call: Some(mode), .. }, rest @ ..] = rest
                && self.data.lists(Role::SubjectProperty, name) =>
            {
                let operands = [operands, self.arguments(code.at(*mode))].concat();
                return self.read_verification(&operands, rest, code);
            }
            Role::ThrownSubject => self.throw(&mut chain, &[]),
            Role::ThrownType => {
                let thrower =
                    rest.iter().filter_map(|link| first_argument(link.call?)).find(|it| it.is(Kind::Function));
                chain.subject = thrower.map_or(chain.subject, |thrower| self.evaluate(code.at(thrower)));
                self.throw(&mut chain, &operands);
            }
            _ if rest.is_empty() => {
                if let [.., subject, matcher] = operands.as_slice() {
                    chain.subject = subject.clone();
                    self.apply_matcher_object(&mut chain, matcher);
                }
            }
            _ => {}
        }
        for (index, link) in rest.iter().enumerate() {
            self.read_link(&mut chain, *link, index + 1 == rest.len());
        }
        if ast::is_statement(code.node) && rest.iter().any(|link| self.data.lists(Role::Resolves, link.name)) {
            self.guard(start, Guard::Unawaited);
        }
        true
    }

    /// Whether a call such as `expect.poll(read)` starts a chain about what its callback gives.
    fn polls(&self, call: NodeRef<'a>) -> bool {
        let object = ast::call::receiver(call.node).filter(|object| object.is(Kind::Name));
        object.is_some_and(|it| self.data.lists(Role::Subject, it.text()))
            && LEXICON.tests.waiting.has(callee_name(call.node))
    }

    /// Asserts that the subject throws, and goes on with the exception.
    fn throw(&mut self, chain: &mut Chain<'a>, details: &[Term<'a>]) {
        let thrower = chain.thrower.clone().unwrap_or_else(|| thrown_by(&chain.subject));
        if chain.thrower.is_some() {
            // This says more than the first word of the chain did.
            let is_bare = |last: &mut Assertion<'a>| last.claim.relation == Relation::Raises && last.code == chain.code;
            self.outcome.assertions.pop_if(is_bare);
        }
        chain.subject = self.assert_raises(chain.negated, &thrower, details, chain.code);
        chain.thrower = Some(thrower);
    }

    fn read_link(&mut self, chain: &mut Chain<'a>, link: Link<'a>, is_last: bool) {
        let has = |role| self.data.lists(role, link.name);
        let argument = link.call.and_then(first_argument).map(|argument| chain.code.at(argument));
        if let Some(matcher) = argument.filter(|_| has(Role::Applies)) {
            chain.negated ^= has(Role::Negation);
            self.apply_matcher_chain(chain, matcher);
        } else if let Some(subject) = argument.filter(|_| has(Role::NextSubject)) {
            (chain.subject, chain.negated) = (self.evaluate(subject), false);
        } else if has(Role::Negation) {
            chain.negated = !chain.negated;
        } else if has(Role::Rejects) {
            self.throw(chain, &[]);
        } else if !has(Role::Filler) && (link.call.is_some() || is_last) {
            let call = link.call.map(|call| chain.code.at(call));
            let arguments = call.map(|call| [type_arguments(call), self.arguments(call)].concat()).unwrap_or_default();
            self.apply_matcher(chain, link.name, arguments);
        }
    }

    /// Applies a matcher that further words may refine, as in `be_within(1).of(9)` or `receive(:save).with(1)`.
    fn apply_matcher_chain(&mut self, state: &mut Chain<'a>, matcher: NodeRef<'a>) {
        let links = chain(matcher.node);
        let Some(first) = links.first().filter(|first| first.call.is_some()) else {
            let matcher = self.evaluate(matcher);
            return self.apply_matcher_object(state, &matcher);
        };
        let mut arguments: Vec<Term<'a>> = Vec::new();
        for call in links.iter().filter_map(|link| link.call) {
            arguments.extend(self.arguments(matcher.at(call)));
        }
        let form = self.data.matchers.get(first.name).map(|usage| usage.form);
        match (form, &arguments[..]) {
            (Some(Form::Near), _) => arguments.reverse(),
            (Some(Form::Equal), []) => {
                return self.assert(
                    Claim::of_form(Form::Truthy, state.negated, std::slice::from_ref(&state.subject), state.code),
                    state.code,
                );
            }
            (Some(_), [pair, ..]) if pair.is(Kind::Pair) => {
                arguments = vec![Term::new(Kind::Record, "", arguments, matcher)]
            }
            _ => {}
        }
        self.apply_matcher(state, first.name, arguments);
    }

    /// Applies a matcher that is passed as a value, as in `assertThat(x, is(not(empty())))`.
    fn apply_matcher_object(&mut self, chain: &mut Chain<'a>, matcher: &Term<'a>) {
        if self.apply_throwing_constraint(chain, matcher.origin) {
            return;
        }
        let negates = |word: &Term<'_>| word.is(Kind::Member) && self.data.lists(Role::Negation, &word.text);
        let word = if matcher.is(Kind::Call) { matcher.parts.first().unwrap_or(matcher) } else { matcher };
        // `Is.Not.Null`
        chain.negated ^= word.is(Kind::Member) && word.parts.first().is_some_and(negates);
        if matcher.is(Kind::Member)
            && self.data.matchers.get(&matcher.text).is_some()
            && self.data.lists(Role::Constraints, &root_word(matcher))
        {
            return self.apply_matcher(chain, &matcher.text, Vec::new());
        }
        let Some((callee, arguments)) = matcher.parts.split_first().filter(|_| matcher.is(Kind::Call)) else {
            return self.assert(
                Claim::of_form(Form::Equal, chain.negated, &[chain.subject.clone(), matcher.clone()], chain.code),
                chain.code,
            );
        };
        let is_matcher = |term: &Term<'_>| {
            term.is(Kind::Call) && {
                let name = &term.parts[0].text;
                self.data.matchers.get(name).is_some() || self.data.lists(Role::Negation, name)
            }
        };
        match arguments {
            [inner] if self.data.lists(Role::Negation, &callee.text) => {
                chain.negated = !chain.negated;
                self.apply_matcher_object(chain, inner);
            }
            [inner] if is_matcher(inner) && is_matcher(matcher) => self.apply_matcher_object(chain, inner),
            _ => self.apply_matcher(chain, &callee.text, arguments.to_vec()),
        }
    }

    /// Applies `Throws.TypeOf<E>()`, `Throws.ArgumentException` or `Throws.Nothing`. False for any other matcher.
    fn apply_throwing_constraint(&mut self, state: &mut Chain<'a>, matcher: NodeRef<'a>) -> bool {
        let (links, data) = (chain(matcher.node), self.data);
        let [first, rest @ ..] = &links[..] else { return false };
        if !data.lists(Role::Constraints, first.name) || !data.lists(Role::Rejects, first.name) {
            return false;
        }
        let details = match rest.iter().find(|link| !data.lists(Role::Filler, link.name)) {
            Some(link) if data.lists(Role::Negation, link.name) => {
                state.negated = !state.negated;
                Vec::new()
            }
            Some(&Link { call: Some(call), .. }) => {
                [type_arguments(matcher.at(call)), self.arguments(matcher.at(call))].concat()
            }
            class => Vec::from_iter(class.map(|class| Term::leaf(Kind::Name, class.name, matcher))),
        };
        self.throw(state, &details);
        true
    }

    fn apply_matcher(&mut self, chain: &mut Chain<'a>, name: &str, mut arguments: Vec<Term<'a>>) {
        let code = chain.code;
        if let Some(key) = arguments.first().and_then(Term::string).filter(|_| self.data.lists(Role::Property, name)) {
            let member = key.split('.').fold(chain.subject.clone(), |object, key| object.member(key, code));
            let claims = match arguments.get(1) {
                Some(value) => Claim::of_form(Form::Equal, chain.negated, &[member, value.clone()], code),
                None => Claim::of_form(Form::Null, !chain.negated, &[member], code),
            };
            return self.assert(claims, code);
        }
        if self.data.lists(Role::NthCall, name) && !arguments.is_empty() {
            arguments.remove(0);
        }
        let Some(usage) = self.data.matchers.get(name) else {
            return self.assert(vec![Claim::other(name, chain.negated, &chain.subject, arguments, code)], code);
        };
        let negated = chain.negated != usage.negated;
        if usage.form == Form::Raises || (usage.form == Form::Instance && chain.thrower.is_some()) {
            chain.negated = negated;
            return self.throw(chain, &arguments);
        }
        if self.data.lists(Role::ListMatcher, name) {
            arguments = vec![Term::list(arguments, code)];
        }
        let each_apart = usage.form == Form::Contains && arguments.len() > 1 && self.data.leading_message;
        let groups = if each_apart { arguments.into_iter().map(|each| vec![each]).collect() } else { vec![arguments] };
        for group in groups {
            let operands = [vec![chain.subject.clone()], group].concat();
            self.assert(Claim::of_form(usage.form, negated, &operands, code), code);
        }
    }

    /// Reads `verify(mock, times(2)).save(item)`.
    fn read_verification(&mut self, operands: &[Term<'a>], rest: &[Link<'a>], code: NodeRef<'a>) -> bool {
        let Some((name, call)) = rest.first().and_then(|link| Some((link.name, link.call?))) else { return false };
        let method = operands[0].member(name, code);
        let mode = operands.get(1).and_then(|mode| mode.parts.split_first());
        let usage = mode.and_then(|(callee, _)| self.data.matchers.get(&callee.text));
        let (form, negated) = usage.map_or((Form::CalledOnce, false), |usage| (usage.form, usage.negated));
        let count = [std::slice::from_ref(&method), mode.map_or(&[], |(_, count)| count)].concat();
        let mut claims = Claim::of_form(form, negated, &count, code);
        let arguments = Term::list(self.arguments(code.at(call)), code.at(call));
        if !arguments.parts.is_empty() && !negated {
            claims.push(Claim::new(Relation::Equal, false, method.member(known::ARGUMENTS, code), arguments));
        }
        self.assert(claims, code);
        true
    }
}

fn root_word(term: &Term<'_>) -> String {
    term.parts.first().map_or_else(|| term.text.to_string(), root_word)
}
