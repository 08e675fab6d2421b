//! Calls that wait for something to become true, and fail the test if it never does.

use uphold_db::NodeRef;
use uphold_syntax::Kind;

use super::Run;
use crate::lexicon::LEXICON;
use crate::testing::model::claim::Claim;
use crate::testing::model::names::Called;
use crate::testing::model::term::{Term, known};

impl<'a> Run<'_, 'a> {
    /// Reads `wait_until(() => condition)` as an assertion of that condition. False for any other call.
    pub(super) fn read_wait(&mut self, code: NodeRef<'a>, called: &Called<'a>, arguments: &[Term<'a>]) -> bool {
        if !LEXICON.tests.waiting.occurs_in(called.name) {
            return false;
        }
        let callback = arguments.iter().find(|argument| argument.is(Kind::Function));
        let Some(condition) = callback.and_then(|it| it.parts.last()).filter(|result| is_condition(result)) else {
            self.note_awaited_values(code, called, arguments);
            return false;
        };
        let may_fail = self.helper(code).is_none_or(|helper| self.can_fail(helper));
        if may_fail {
            self.assert(Claim::of_condition(condition, false), code);
        }
        may_fail
    }

    /// `wait_for_status("stopped")` may stand for an assertion of that value. Many waits are mere pauses, so none is missed.
    fn note_awaited_values(&mut self, code: NodeRef<'a>, called: &Called<'a>, arguments: &[Term<'a>]) {
        let texts: Vec<_> = arguments.iter().filter(|argument| argument.is(Kind::String)).cloned().collect();
        if !texts.is_empty() {
            let (start, subject) = (self.asserted(), Term::leaf(Kind::Name, called.name, code));
            self.assert(vec![Claim::other(called.name, false, &subject, texts, code)], code);
            self.outcome.assertions[start..].iter_mut().for_each(|assertion| assertion.is_implicit = true);
        }
    }

    fn can_fail(&self, helper: NodeRef<'a>) -> bool {
        helper.descendants().any(|each| match each.kind() {
            Kind::Throw | Kind::Assert => true,
            Kind::Call => {
                self.fails(helper.at(each)) || LEXICON.tests.asserting.starts(Called::of(helper.at(each)).name)
            }
            _ => false,
        })
    }
}

fn is_condition(result: &Term<'_>) -> bool {
    matches!(result.kind, Kind::Binary | Kind::Not | Kind::And | Kind::Or) || result.is_known(known::PREDICATE)
}
