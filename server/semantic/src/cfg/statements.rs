//! Builds the graph: statements that direct control.

use uphold_syntax::ast;
use uphold_syntax::{Flags, Kind, Node};

use super::build::Builder;
use super::{BlockId, Step, Test};

#[derive(Clone, Copy)]
pub(super) enum Frame<'a> {
    /// A loop, switch or labelled block. Only a loop has a `next` turn.
    Breakable { node: Node<'a>, done: BlockId, next: Option<BlockId> },
    /// A `finally` block or a `With`, and the handling of throws outside it.
    Finally { block: Node<'a>, on_throw: BlockId, in_try: bool },
}

/// Builds one arm of an `If` or a `Switch`.
type Arm<'f, 'a> = &'f mut dyn FnMut(&mut Builder<'a>, Node<'a>);

impl<'a> Builder<'a> {
    pub fn sequence(&mut self, block: Node<'a>) {
        let done = (!block.text().is_empty()).then(|| self.block());
        self.frames.extend(done.map(|done| Frame::Breakable { node: block, done, next: None }));
        self.statements(block);
        if let Some(done) = done {
            self.frames.pop();
            self.continue_at(done);
        }
    }

    pub fn choice(&mut self, node: Node<'a>, arm: Arm<'_, 'a>) {
        let [condition, then, otherwise] = node.parts();
        let (yes, no, join) = (self.block(), self.block(), self.block());
        self.condition(condition, yes, no);
        for (block, body) in [(yes, then), (no, otherwise)] {
            self.current = block;
            if body.present().is_some() {
                arm(self, body);
            }
            self.continue_at(join);
        }
    }

    pub fn switch(&mut self, node: Node<'a>, arm: Arm<'_, 'a>) {
        let [subject] = node.parts();
        self.expression(subject);
        let done = self.block();
        let cases: Vec<(Node<'a>, BlockId)> = node.children().skip(1).map(|case| (case, self.block())).collect();
        let is_default = |case: Node<'a>| {
            let [patterns, guard] = case.parts();
            patterns.size() == 1 && guard.present().is_none()
        };
        for &(case, body) in cases.iter().filter(|(case, _)| !is_default(*case)) {
            let [patterns, guard] = case.parts();
            let fits = self.block();
            for pattern in patterns.children() {
                let next = self.block();
                // `switch (true)` is how some languages leave the subject out.
                if subject.present().is_some() && (subject.kind(), subject.text()) != (Kind::Bool, "true") {
                    self.fit(subject, pattern, fits, next)
                } else {
                    self.condition(pattern, fits, next)
                }
                self.current = next;
            }
            let next = self.block();
            self.goto(if patterns.size() == 1 { fits } else { next });
            self.current = fits;
            if guard.present().is_some() {
                self.condition(guard, body, next)
            } else {
                self.goto(body)
            }
            self.current = next;
        }
        match cases.iter().find(|(case, _)| is_default(*case)) {
            Some(&(_, body)) => self.goto(body),
            // No value gets here, so the block is a dead end.
            None if node.has(Flags::EXHAUSTIVE) => self.goto(self.current),
            None => self.goto(done),
        }
        self.frames.push(Frame::Breakable { node, done, next: None });
        for (index, &(case, body)) in cases.iter().enumerate() {
            self.current = body;
            let [_, _, block] = case.parts();
            arm(self, block);
            self.goto(cases.get(index + 1).filter(|_| case.has(Flags::FALLS_THROUGH)).map_or(done, |next| next.1));
        }
        self.frames.pop();
        self.current = done;
    }

    pub fn repeat(&mut self, node: Node<'a>) {
        let [target, iterable, condition, body, step, otherwise] = node.parts();
        self.expression(iterable);
        let [head, start, next, exhausted, done] = std::array::from_fn(|_| self.block());
        self.goto(if node.has(Flags::BODY_FIRST) { start } else { head });
        self.current = head;
        if iterable.present().is_some() {
            self.branch(Test::More, start, exhausted);
        } else if condition.present().is_some() {
            self.condition(condition, start, exhausted);
        } else {
            self.goto(start);
        }
        self.current = start;
        if target.present().is_some() {
            self.step(Step::BindItem { target: target.id(), iterable: iterable.id() });
        }
        self.frames.push(Frame::Breakable { node, done, next: Some(next) });
        if node.has(Flags::COMPREHENSION) {
            self.carry(body, node)
        } else {
            self.statement(body)
        }
        self.frames.pop();
        self.continue_at(next);
        self.statement(step);
        self.goto(head);
        self.current = exhausted;
        self.statement(otherwise);
        self.continue_at(done);
    }

    pub fn attempt(&mut self, node: Node<'a>) {
        let [body, catches, otherwise, finally] = node.parts();
        let outside = (self.on_throw, self.in_try);
        let (entry, finish) = (self.current, self.block());
        if finally.present().is_some() {
            let while_throwing = self.block();
            self.current = while_throwing;
            self.statement(finally);
            self.goto(self.on_throw);
            self.frames.push(Frame::Finally { block: finally, on_throw: self.on_throw, in_try: self.in_try });
            self.on_throw = while_throwing;
        }
        let in_handlers = (self.on_throw, self.in_try);
        let (dispatch, succeeded) = (self.block(), self.block());
        if catches.size() > 1 {
            (self.on_throw, self.in_try) = (dispatch, true);
        }
        let start = self.block();
        self.current = entry;
        self.continue_at(start);
        self.part_of(body, node);
        (self.on_throw, self.in_try) = in_handlers;
        self.continue_at(succeeded);
        self.statement(otherwise);
        self.goto(finish);

        self.current = dispatch;
        for catch in catches.children() {
            let (handler, next) = (self.block(), self.block());
            self.branch(Test::Catches(catch.id()), handler, next);
            self.current = handler;
            self.step(Step::Caught(catch.id()));
            let [_, target, block] = catch.parts();
            self.step(Step::Bind { target: target.id(), value: None });
            self.part_of(block, node);
            self.goto(finish);
            self.current = next;
        }
        self.goto(self.on_throw);

        if finally.present().is_some() {
            self.frames.pop();
        }
        (self.on_throw, self.in_try) = outside;
        self.current = finish;
        self.statement(finally);
    }

    /// Builds a `With`, which is itself evaluated on each way out of its body, to let go of its resources.
    pub fn hold(&mut self, node: Node<'a>) {
        let (held, on_throw) = (ast::With::of(node), self.on_throw);
        held.resources().for_each(|resource| self.expression(resource));
        let (entry, while_throwing) = (self.current, self.block());
        self.current = while_throwing;
        self.step(Step::Eval(node.id()));
        self.goto(on_throw);

        self.frames.push(Frame::Finally { block: node, on_throw, in_try: self.in_try });
        self.on_throw = while_throwing;
        let start = self.block();
        self.current = entry;
        self.continue_at(start);
        self.expression(held.body());
        self.frames.pop();
        self.on_throw = on_throw;

        let finish = self.block();
        self.continue_at(finish);
        self.step(Step::Eval(node.id()));
        if has_value(held.body()) {
            self.step(Step::Carry { to: node.id(), from: held.body().id() });
        }
    }

    /// Builds a block, which gives `whole` its value if it has one.
    pub fn part_of(&mut self, block: Node<'a>, whole: Node<'a>) {
        if has_value(block) { self.carry(block, whole) } else { self.statement(block) }
    }

    /// Returns `value`. Each arm of a value that branches is an exit of its own.
    pub fn leave_with(&mut self, at: Node<'a>, value: Node<'a>) {
        let tail = value
            .children()
            .last()
            .filter(|last| value.is(Kind::Block) && value.text().is_empty() && last.is(Kind::Tail));
        let mut leave_by_arm = |builder: &mut Self, arm: Node<'a>| builder.leave_with(arm, arm);
        match (value.kind(), tail) {
            (Kind::If, _) if at.has(Flags::IMPLICIT) || !at.is(Kind::Return) => self.choice(value, &mut leave_by_arm),
            (Kind::Switch, _) if at.has(Flags::IMPLICIT) || !at.is(Kind::Return) => {
                self.switch(value, &mut leave_by_arm)
            }
            (_, Some(tail)) => {
                value.children().filter(|child| *child != tail).for_each(|child| self.statement(child));
                return self.leave_with(tail, ast::Tail::of(tail).value());
            }
            _ => self.expression(value),
        }
        self.step(Step::Return { at: at.id(), value: value.present().map(Node::id) });
        self.unwind_to(0, self.leave);
    }

    pub fn jump(&mut self, node: Node<'a>) {
        let (label, continues) = (node.text(), node.is(Kind::Continue));
        let value = ast::Break::cast(node).and_then(ast::Break::value);
        let found = self.frames.iter().enumerate().rev().find_map(|(depth, frame)| {
            let Frame::Breakable { node: target, done, next } = *frame else { return None };
            let takes_unlabelled = target.is(Kind::Loop) || target.has(Flags::BREAKABLE);
            let is_meant = if label.is_empty() { takes_unlabelled } else { target.text() == label };
            Some((depth, target, if continues { next? } else { done })).filter(|_| is_meant)
        });
        let Some((depth, target, destination)) = found else {
            if self.is_fragment {
                self.step(Step::Return { at: node.id(), value: None });
                self.unwind_to(0, self.leave);
            }
            return;
        };
        if let Some(value) = value {
            self.carry(value, target);
        }
        self.step(Step::Eval(node.id()));
        self.unwind_to(depth, destination);
    }

    /// Goes to `destination` through the `finally` blocks of all but the outermost `depth` frames.
    pub fn unwind_to(&mut self, depth: usize, destination: BlockId) {
        let (frames, handling) = (self.frames.clone(), (self.on_throw, self.in_try));
        while self.frames.len() > depth {
            if let Some(Frame::Finally { block, on_throw, in_try }) = self.frames.pop() {
                (self.on_throw, self.in_try) = (on_throw, in_try);
                let copy = self.block();
                self.continue_at(copy);
                if block.is(Kind::With) { self.step(Step::Eval(block.id())) } else { self.statement(block) }
            }
        }
        (self.frames, (self.on_throw, self.in_try)) = (frames, handling);
        self.goto(destination);
    }
}

fn has_value(block: Node<'_>) -> bool {
    block.children().last().is_some_and(|last| last.is(Kind::Tail))
}
