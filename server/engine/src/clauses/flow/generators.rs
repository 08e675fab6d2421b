//! The values that are sent into a generator, where they come out of its `yield`.

use uphold_db::NodeRef;
use uphold_semantic::behaviour::is_generator;
use uphold_semantic::operations::values_data;
use uphold_semantic::variables::initializer;
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call, function};

use super::Tracer;
use super::invocation::Invocation;
use super::solve::Frame;
use super::store::Holder;

impl<'a> Tracer<'_, 'a> {
    /// Runs the generators that a call such as `runner.send(value)` may resume, and adds what they yield to its result.
    pub(super) fn resume_generators(&mut self, call: NodeRef<'a>, frame: &mut Frame<'a>) {
        let resumes = values_data(call.node).resumes.iter().any(|name| name == call::callee(call.node).text());
        let sent = ast::Call::of(call).argument(0).filter(|it| resumes && !self.value(*it, &frame.store).is_empty());
        let declaration = sent.and(call::receiver(call.node)).and_then(|it| self.view.declaration(call.at(it)));
        let Some(maker) = declaration.and_then(|it| initializer(it).value).filter(|it| it.is(Kind::Call)) else {
            return;
        };
        let view = self.view;
        for generator in view.targets(maker).functions.into_iter().map(|it| view.code(it)) {
            if is_generator(generator.node) {
                let yielded = self.helper(&Invocation::resuming(call, generator, sent), frame).item();
                frame.has_failed = false;
                frame.store.add(Holder::Temporary(call.id()).into(), yielded);
            }
        }
    }
}

/// Where a generator keeps what it is sent. Its body stands for that, as a declaration does for a variable.
pub(super) fn inbox(generator: NodeRef<'_>) -> Option<Holder> {
    Some(Holder::Variable(generator.at(function::body(generator.node)?).ptr()))
}
