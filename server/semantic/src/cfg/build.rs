//! Builds the graph: blocks, expressions and conditions.

use rustc_hash::FxHashMap;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Kind, Meaning, Node};

use super::statements::Frame;
use super::{Block, BlockId, End, Step, Test};

const MAX_BLOCKS: usize = 200_000;

pub(super) struct Builder<'a> {
    pub blocks: Vec<Block>,
    pub current: BlockId,
    /// The loops and `try`s around the code being built, innermost last.
    pub frames: Vec<Frame<'a>>,
    pub on_throw: BlockId,
    pub in_try: bool,
    /// Where every way out of the function leads, before its deferred calls.
    pub leave: BlockId,
    /// Only a part of a function is built, so a jump may have its target outside.
    pub is_fragment: bool,
    defers: Vec<Node<'a>>,
    labels: FxHashMap<&'a str, BlockId>,
}

impl<'a> Builder<'a> {
    pub fn build(function: Node<'a>) -> Option<Vec<Block>> {
        let mut builder = Builder {
            blocks: Vec::new(),
            current: 0,
            frames: Vec::new(),
            on_throw: 1,
            in_try: false,
            leave: 1,
            is_fragment: false,
            defers: Vec::new(),
            labels: FxHashMap::default(),
        };
        let (_entry, leave) = (builder.block(), builder.block());
        if !matches!(function.kind(), Kind::Function | Kind::Module) {
            builder.is_fragment = true;
            builder.statement(function);
        } else if let Some(body) = function::body(function) {
            builder.statements(body);
        }
        builder.step(Step::Return { at: function.id(), value: None });
        builder.goto(leave);

        let exit = builder.block();
        builder.on_throw = exit;
        let first = builder.block();
        builder.current = leave;
        builder.continue_at(first);
        while let Some(defer) = builder.defers.pop() {
            let (run, next) = (builder.block(), builder.block());
            builder.branch(Test::Deferred(defer.id()), run, next);
            builder.current = run;
            builder.statement(ast::Defer::of(defer).call());
            builder.continue_at(next);
        }
        builder.goto(exit);
        (builder.blocks.len() <= MAX_BLOCKS).then_some(builder.blocks)
    }

    pub fn block(&mut self) -> BlockId {
        self.blocks.push(Block { steps: Vec::new(), end: End::Exit, on_throw: self.on_throw, in_try: self.in_try });
        self.blocks.len() - 1
    }

    pub fn step(&mut self, step: Step) {
        self.blocks[self.current].steps.push(step);
    }

    /// Ends the current block. What is built next cannot run until `current` is set again.
    fn end(&mut self, end: End) {
        self.blocks[self.current].end = end;
        self.current = self.block();
    }

    pub fn goto(&mut self, next: BlockId) {
        self.end(End::Goto(next));
    }

    pub fn branch(&mut self, test: Test, yes: BlockId, no: BlockId) {
        self.end(End::Branch { test, yes, no });
    }

    pub fn continue_at(&mut self, next: BlockId) {
        self.blocks[self.current].end = End::Goto(next);
        self.current = next;
    }

    pub fn statement(&mut self, node: Node<'a>) {
        self.expression(node);
        self.step(Step::Discard(node.id()));
    }

    /// Evaluates `part`, and makes its value that of `whole`.
    pub fn carry(&mut self, part: Node<'a>, whole: Node<'a>) {
        self.expression(part);
        self.step(Step::Carry { to: whole.id(), from: part.id() });
    }

    pub fn expression(&mut self, node: Node<'a>) {
        if self.blocks.len() > MAX_BLOCKS {
            return;
        }
        match node.kind() {
            Kind::Missing | Kind::Type | Kind::Import | Kind::Decorator => return,
            Kind::Function => {}
            Kind::Class => self.expression(ast::Class::of(node).body()),
            Kind::Block => return self.sequence(node),
            Kind::If => return self.choice(node, &mut |builder, arm| builder.carry(arm, node)),
            Kind::Switch => return self.switch(node, &mut |builder, arm| builder.carry(arm, node)),
            Kind::Loop => return self.repeat(node),
            Kind::Try => return self.attempt(node),
            Kind::With => return self.hold(node),
            Kind::Return => {
                let [value] = node.parts();
                return self.leave_with(node, value);
            }
            Kind::Break | Kind::Continue => return self.jump(node),
            Kind::Goto | Kind::Label => {
                let unused = self.block();
                let place = *self.labels.entry(node.text()).or_insert(unused);
                return if node.is(Kind::Goto) { self.goto(place) } else { self.continue_at(place) };
            }
            Kind::Throw => {
                self.parts(node);
                return self.throw(node);
            }
            Kind::Assert if node.file().language().data().optional_assertions => {
                return self.optional(node, |builder| {
                    builder.assertion(node, ast::Assert::of(node).condition());
                    builder.step(Step::Eval(node.id()));
                });
            }
            Kind::Assert => self.assertion(node, ast::Assert::of(node).condition()),
            Kind::Defer => {
                self.defers.push(node);
                return self.step(Step::Defer(node.id()));
            }
            Kind::And | Kind::Or => return self.short_circuit(node),
            Kind::Fits => {
                let (yes, no, join) = (self.block(), self.block(), self.block());
                self.condition(node, yes, no);
                self.decide(node, [(yes, true, join), (no, false, join)]);
                self.current = join;
                return;
            }
            Kind::Propagate => {
                let operand = ast::Unary::of(node).operand();
                self.expression(operand);
                let (failed, passed) = (self.block(), self.block());
                self.branch(Test::Failed(operand.id()), failed, passed);
                self.current = failed;
                self.step(Step::Return { at: node.id(), value: Some(operand.id()) });
                self.unwind_to(0, self.leave);
                self.current = passed;
            }
            Kind::Let | Kind::Assign => {
                let Some((target, value)) = assignment(node) else { return };
                self.expression(value);
                if matches!(target.kind(), Kind::Member | Kind::Index) {
                    target.children().for_each(|part| self.expression(part));
                }
                self.step(Step::Eval(node.id()));
                // A compound assignment stores its own value, which depends on the target's.
                let stored =
                    if node.is(Kind::Assign) && !node.text().is_empty() { Some(node) } else { value.present() };
                return self.step(Step::Bind { target: target.id(), value: stored.map(Node::id) });
            }
            _ => match node.is(Kind::Call).then(|| call::meaning(node)).flatten() {
                Some(Meaning::Asserts) => self.assertion(node, call::argument(node, 0)),
                Some(Meaning::Debugs) => self.optional(node, |builder| builder.parts(node)),
                _ => self.parts(node),
            },
        }
        self.step(Step::Eval(node.id()));
    }

    fn parts(&mut self, node: Node<'a>) {
        node.children().for_each(|child| self.expression(child));
    }

    fn short_circuit(&mut self, node: Node<'a>) {
        let [left, right] = node.parts();
        let (more, done, join) = (self.block(), self.block(), self.block());
        let is_false = |builder: &mut Self| {
            let block = builder.block();
            builder.decide(node, [(block, false, join)]);
            block
        };
        let (yes, no) = if node.is(Kind::And) { (more, done) } else { (done, self.unless_false(node, more, is_false)) };
        self.condition(left, yes, no);
        self.current = done;
        self.step(Step::Carry { to: node.id(), from: left.id() });
        self.decide(node, [(done, node.is(Kind::Or), join)]);
        self.current = more;
        self.carry(right, node);
        self.continue_at(join);
        self.step(Step::Eval(node.id()));
    }

    fn decide<const N: usize>(&mut self, node: Node<'a>, ways: [(BlockId, bool, BlockId); N]) {
        for (from, truth, next) in ways {
            self.blocks[from].steps.push(Step::Decide { node: node.id(), truth });
            self.blocks[from].end = End::Goto(next);
        }
    }

    fn assertion(&mut self, node: Node<'a>, condition: Node<'a>) {
        let (holds, fails) = (self.block(), self.block());
        self.condition(condition, holds, fails);
        self.current = fails;
        node.children().filter(|part| part.id() > condition.id()).for_each(|message| self.expression(message));
        self.throw(node);
        self.current = holds;
    }

    fn throw(&mut self, node: Node<'a>) {
        self.step(Step::Throw(node.id()));
        self.goto(self.on_throw);
    }

    /// Evaluates a node for its truth, and goes on at `yes` or `no`.
    pub fn condition(&mut self, node: Node<'a>, yes: BlockId, no: BlockId) {
        match node.kind() {
            Kind::Not => self.condition(ast::Unary::of(node).operand(), no, yes),
            Kind::And | Kind::Or => {
                let [left, right] = node.parts();
                let (more, on_yes, on_no) = (self.block(), self.block(), self.block());
                let (left_yes, left_no) =
                    if node.is(Kind::And) { (more, on_no) } else { (on_yes, self.unless_false(node, more, |_| on_no)) };
                self.condition(left, left_yes, left_no);
                self.current = more;
                self.condition(right, on_yes, on_no);
                self.decide(node, [(on_yes, true, yes), (on_no, false, no)]);
            }
            Kind::Fits => {
                let [pattern, value] = node.parts();
                self.expression(value);
                self.fit(value, pattern, yes, no);
            }
            Kind::Bool => self.goto(if node.text() == "true" { yes } else { no }),
            Kind::Null => self.goto(no),
            Kind::Number if node.file().language().data().empty_is_true => self.goto(yes),
            Kind::Number => self.goto(if node.text() == "0" { no } else { yes }),
            _ => {
                self.expression(node);
                self.branch(Test::Truth(node.id()), yes, no);
            }
        }
    }

    /// Tests an evaluated value against a pattern, and binds the pattern's names if it fits.
    pub fn fit(&mut self, value: Node<'a>, pattern: Node<'a>, yes: BlockId, no: BlockId) {
        let fits = self.block();
        self.branch(Test::Fits { value: value.id(), pattern: pattern.id() }, fits, no);
        self.blocks[fits].steps.push(Step::Bind { target: pattern.id(), value: Some(value.id()) });
        self.blocks[fits].end = End::Goto(yes);
    }
}
