//! Marks that skip or focus a test.

use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::Run;
use crate::code::variable_of;
use crate::product::callee_name;
use crate::testing::model::discover::build_tag;
use crate::testing::model::names::{Called, Link, chain, declaring_chain, decorators, keyed};
use crate::testing::model::term::Term;
use crate::testing::model::{Skip, SkipKind};

impl<'a> Run<'_, 'a> {
    pub(super) fn skip(&mut self, kind: SkipKind, code: NodeRef<'a>, is_conditional: bool) {
        self.setting.skips.push(Skip { kind, code, is_conditional });
    }

    pub(super) fn read_build_tag(&mut self, module: NodeRef<'a>) {
        if let Some(span) = build_tag(module) {
            let mut words = module.node.file().text().slice(span).split_whitespace();
            let is_never = words.any(|word| self.data.lists(Role::Never, word));
            self.skip(SkipKind::TaggedOut, module, !is_never);
        }
    }

    /// Reads a decorator, or with `is_modifier` a word of a call such as `it.skip`.
    pub(super) fn read_mark(&mut self, link: Link<'a>, file: NodeRef<'a>, is_modifier: bool) {
        // The last call of a chain declares the test, and its arguments are not the mark's.
        let is_followed = |call: &Node<'_>| {
            call.parent()
                .is_some_and(|it| matches!(it.kind(), Kind::Call | Kind::Member) && it.children().next() == Some(*call))
        };
        let own_call = link.call.filter(|call| !is_modifier || is_followed(call));
        let written = own_call.unwrap_or(link.word);
        let mark = file.at(written.parent().filter(|parent| parent.is(Kind::Decorator)).unwrap_or(written));
        let arguments = || own_call.into_iter().flat_map(call::arguments);
        let condition = arguments().find(|each| keyed(*each).is_none_or(|(key, _)| key != "reason"));
        let has = |role| self.data.lists(role, link.name);
        if has(Role::Focus) {
            self.outcome.focuses.push(mark);
        } else if has(Role::Skip) || has(Role::SkipSometimes) {
            self.skip(SkipKind::Skipped, mark, has(Role::SkipSometimes));
        } else if has(Role::SkipIf) || has(Role::SkipUnless) {
            self.skip_when(condition.map(|each| file.at(each)), has(Role::SkipIf), mark);
        } else if has(Role::ExpectFailure) || has(Role::ExpectRaise) {
            // The test still runs, so this matters only when it is new on an old test.
            self.skip(SkipKind::ExpectedToFail, mark, true);
        } else if !is_modifier {
            self.read_mark_arguments(link, mark);
        }
    }

    /// `@Test(enabled = false)`, `#[cfg_attr(unix, ignore)]`, or a mark that a variable holds.
    fn read_mark_arguments(&mut self, link: Link<'a>, mark: NodeRef<'a>) {
        let Some(call) = link.call else {
            let variable = variable_of(mark.at(link.word));
            let value = variable.and_then(|it| ast::assignment(it.declaration.parent()?)).map(|(_, value)| value);
            let known = self.setting.skips.len();
            if let Some(held) = value.and_then(|value| chain(value).pop()).filter(|held| held.call.is_some()) {
                self.read_mark(held, mark, false);
            }
            return self.setting.skips[known..].iter_mut().for_each(|skip| skip.code = mark);
        };
        for argument in call::arguments(call).skip(usize::from(!self.data.lists(Role::Test, link.name))) {
            let (key, value) = keyed(argument).unwrap_or((argument.text(), argument));
            if self.data.lists(Role::SkipUnless, key) {
                self.skip_when(Some(mark.at(value)), false, mark.at(argument));
            } else if self.data.lists(Role::ExpectRaise, key) {
                self.skip(SkipKind::ExpectedToFail, mark.at(argument), true);
            } else if self.data.lists(Role::Skip, key) && keyed(argument).is_some() && !self.data.inline {
                // Beside `SkipUnless` or `SkipWhen`, `Skip` only gives the reason.
                let mut keys = call::arguments(call).filter_map(keyed).map(|(other, _)| other);
                let has_condition = keys.any(|it| matches!(it.strip_prefix(key), Some("Unless" | "When")));
                if !value.is(Kind::Null) && value.text() != "false" {
                    self.skip(SkipKind::Skipped, mark.at(argument), has_condition);
                }
            } else if self.data.lists(Role::Skip, key) && self.data.inline {
                self.skip(SkipKind::Skipped, mark, true);
            }
        }
    }

    /// Skips if a condition has the truth `when`.
    fn skip_when(&mut self, condition: Option<NodeRef<'a>>, when: bool, mark: NodeRef<'a>) {
        let Some(condition) = condition.map(|each| each.at(call::value_of(each.node))) else { return };
        let word = chain(condition.node).pop().filter(|link| link.call.is_none_or(|call| call.size() == 2));
        let is = |role| word.is_some_and(|word| self.data.inline && self.data.lists(role, word.name));
        let truth = match condition.kind() {
            _ if is(Role::Test) => Some(true),
            _ if is(Role::Never) => Some(false),
            // A condition in quotes, or a feature's name.
            Kind::String => None,
            _ => self.evaluate(condition).truth(),
        };
        if truth != Some(!when) {
            self.skip(SkipKind::Skipped, mark, truth.is_none() || self.region != 0);
        }
    }

    /// Reads the words and the options of a call that declares a test or a suite.
    pub(super) fn read_modifiers(&mut self, call: NodeRef<'a>) {
        let ((links, choice), known) = (declaring_chain(call), self.setting.skips.len());
        for link in links {
            self.read_mark(link, call, true);
        }
        if let Some(choice) = choice {
            for skip in &mut self.setting.skips[known..] {
                (skip.code, skip.is_conditional) = (choice, true);
            }
        }
        let is_disabled = |title: &Node<'a>| {
            // Tags stand in brackets, in any order.
            let mut parts = title.text().split_inclusive(']');
            title.is(Kind::String)
                && parts.any(|part| self.data.disabling_prefixes.iter().any(|it| part.starts_with(it.as_str())))
        };
        for setting in call::arguments(call.node) {
            if let Some((_, value)) = keyed(setting).filter(|(key, _)| self.data.lists(Role::SkipUnless, key)) {
                self.skip_when(Some(call.at(value)), false, call.at(setting));
            }
        }
        if let Some(title) = call::arguments(call.node).find(is_disabled) {
            self.skip(SkipKind::Skipped, call.at(title), false);
        }
        let records = call::arguments(call.node).filter(|each| each.is(Kind::Record)).flat_map(Node::children);
        let options = records.chain(call::arguments(call.node).filter(|each| each.is(Kind::Pair)));
        // A tag after the title is an option that is true.
        let tags = call::arguments(call.node).skip(1).filter(|each| each.is(Kind::String));
        for tag in tags.filter(|_| self.data.roles.contains_key(&Role::Applies)) {
            self.read_mark(Link { name: tag.text(), word: tag, call: None }, call, true);
        }
        for (option, (key, value)) in options.filter_map(|option| Some((call.at(option), keyed(option)?))) {
            let has = |role| self.data.lists(role, key);
            if !(has(Role::Focus) || has(Role::Skip) || has(Role::ExpectFailure)) {
                continue;
            }
            match self.evaluate(call.at(value)).truth() {
                Some(false) => {}
                _ if has(Role::Focus) => self.outcome.focuses.push(option),
                truth if has(Role::Skip) => self.skip(SkipKind::Skipped, option, truth.is_none()),
                _ => self.skip(SkipKind::ExpectedToFail, option, true),
            }
        }
    }

    /// Reads `pytestmark = …` and its like. False for any other statement.
    pub(super) fn read_marks_variable(&mut self, statement: NodeRef<'a>) -> bool {
        let Some((target, value)) = ast::assignment(statement.node) else { return false };
        if self.data.lists(Role::Marks, target.text()) {
            self.read_marks(statement.at(value));
        } else if self.data.lists(Role::SkipUnless, target.text()) && target.text().starts_with('_') {
            self.skip_when(Some(statement.at(value)), false, statement);
        } else {
            return false;
        }
        true
    }

    /// Reads one mark or a list of them.
    pub(super) fn read_marks(&mut self, marks: NodeRef<'a>) {
        let each: Vec<_> = if marks.is(Kind::List) { marks.children().collect() } else { vec![marks.node] };
        for link in each.into_iter().filter_map(|mark| chain(mark).pop()) {
            self.read_mark(link, marks, false);
        }
    }

    /// Reads a call that skips the rest of the test. False for any other call.
    pub(super) fn read_skip_call(&mut self, call: NodeRef<'a>, called: &Called<'a>) -> bool {
        if called.is(Role::SkipCall) || called.is(Role::SkipSometimes) {
            self.skip(SkipKind::Skipped, call, self.region != 0 || called.is(Role::SkipSometimes));
        } else if called.is(Role::ExpectFailure) && called.object.is_some() {
            self.skip(SkipKind::ExpectedToFail, call, true);
        } else if (called.is(Role::SkipIf) || called.is(Role::SkipUnless)) && self.data.leading_message {
            let condition = call::arguments(call.node).find(|each| !each.is(Kind::String));
            self.skip_when(condition.map(|each| call.at(each)), called.is(Role::SkipIf), call);
        } else {
            return false;
        }
        true
    }

    /// The mark by which a whole test must throw, and what it says of the exception.
    pub(super) fn demanded_exception(&mut self, function: NodeRef<'a>) -> Option<(NodeRef<'a>, Vec<Term<'a>>)> {
        let demands = |name| self.data.lists(Role::ExpectRaise, name);
        let marked = decorators(function.node).find_map(|link| {
            let mut arguments = link.call.into_iter().flat_map(call::arguments);
            let details: Vec<_> = match demands(link.name) {
                true => arguments.collect(),
                false => vec![arguments.find_map(|each| keyed(each).filter(|(key, _)| demands(key)))?.1],
            };
            Some((function.at(link.call.unwrap_or(link.word)), details))
        });
        let announced = || {
            let statements = function::body(function.node).into_iter().flat_map(Node::children);
            let around = function.ancestors().take_while(|each| matches!(each.kind(), Kind::Call | Kind::Member));
            let announces =
                |it: &Node<'a>| it.is(Kind::Call) && self.data.lists(Role::AnnouncesRaise, callee_name(*it));
            let calls = Vec::from_iter(statements.chain(around).filter(announces));
            Some((function.at(*calls.first()?), calls.into_iter().flat_map(call::arguments).collect()))
        };
        let (mark, details) = marked.or_else(announced)?;
        Some((mark, details.into_iter().map(|detail| self.evaluate(function.at(detail))).collect()))
    }
}
