//! Runs modules and statements.

use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Flags, Kind};

use super::{Arguments, Closure, GLOBALS, Interpreter, Object, Outside, Shape, Value};

/// What running a statement comes to.
#[derive(Default)]
pub(super) struct Outcome {
    pub value: Value,
    /// Nothing after it in its block runs.
    pub leaves: bool,
}

impl<'a> Interpreter<'_, 'a> {
    /// Runs a module, a function or a class's constructor by itself.
    pub(super) fn run_root(&mut self, root: NodeRef<'a>) -> Value {
        self.start_if_wiring(root.file);
        if self.entered.contains(&root.ptr()) {
            return Value::default();
        }
        match root.kind() {
            Kind::Class => self.construct(root.ptr(), Arguments::default(), root),
            Kind::Function => {
                let class = self.view.owning_class(root).map(NodeRef::ptr);
                let this = class.map(|class| self.object(Object { class: Some(class), fields: Vec::new() }).into());
                self.run(
                    &Closure { function: root.ptr(), frame: GLOBALS, this, is_result: false },
                    Arguments::default(),
                    root,
                )
            }
            _ => {
                self.start(root.file);
                Value::default()
            }
        }
    }

    /// The declarations of the modules' variables that hold a router.
    pub(super) fn shared_routers(&self) -> Vec<NodePtr> {
        let holders = self.frames[GLOBALS].variables.iter().filter(|(_, (value, _))| self.holds_router(value));
        let is_shared = |declaration: &NodePtr| {
            let code = self.view.code(*declaration);
            let is_import = code.parent().is_some_and(|it| it.is(Kind::Import));
            code.is(Kind::Name) && !is_import && function::enclosing(code.node).is_none()
        };
        let mut found: Vec<NodePtr> = holders.map(|(declaration, _)| *declaration).filter(is_shared).collect();
        found.sort();
        found
    }

    pub(super) fn start_if_wiring(&mut self, file: FileId) {
        if !self.started.contains(&file)
            && self.view.module(file).is_ok_and(|it| self.project.wiring.contains(&it.ptr()))
        {
            self.start(file);
        }
    }

    /// Runs a module, unless that has been done.
    pub fn start(&mut self, file: FileId) {
        let Some(module) = self.view.module(file).ok().filter(|_| self.started.insert(file)) else { return };
        let outer = (std::mem::take(&mut self.branches), std::mem::take(&mut self.detour));
        self.execute(module, GLOBALS);
        (self.branches, self.detour) = outer;
    }

    pub(super) fn execute(&mut self, code: NodeRef<'a>, frame: usize) -> Outcome {
        let value = match code.kind() {
            Kind::Module | Kind::Block => return self.block(code, frame),
            Kind::If => return self.choice(ast::If::of(code), frame),
            Kind::Return => {
                let result = ast::Return::of(code).value().map(|value| self.evaluate(value, frame));
                self.frames[frame].results.push(result.unwrap_or_else(|| Shape::Nothing.into()));
                return Outcome { value: Value::default(), leaves: true };
            }
            Kind::Throw | Kind::Break | Kind::Continue => {
                return Outcome { value: Shape::Nothing.into(), leaves: true };
            }
            Kind::Switch => self.switch(ast::Switch::of(code), frame),
            Kind::Loop => self.repeat(ast::Loop::of(code), frame),
            Kind::Try => {
                let attempt = ast::Try::of(code);
                let parts = [Some(attempt.body()), attempt.else_branch(), attempt.finally()];
                parts.into_iter().flatten().for_each(|part| _ = self.execute(part, frame));
                Value::default()
            }
            Kind::Function if ast::is_statement(code.node) && self.has_effective_decorators(code) => {
                let value = self.define(code, frame);
                self.frames[frame].variables.insert(code.ptr(), (value.clone(), self.branches.clone()));
                value
            }
            Kind::Class if self.applies_decorators() => {
                self.define_class(code, frame);
                Value::default()
            }
            Kind::Import | Kind::Class | Kind::Namespace | Kind::Decorator | Kind::Type => Value::default(),
            _ => self.evaluate(code, frame),
        };
        Outcome { value, leaves: false }
    }

    fn block(&mut self, block: NodeRef<'a>, frame: usize) -> Outcome {
        let (depth, mut outcome) = (self.branches.len(), Outcome::default());
        for statement in ast::Block::of(block).statements() {
            let results = self.frames[frame].results.len();
            outcome = self.execute(statement, frame);
            if outcome.leaves {
                break;
            }
            // What follows an early return is conditional too, unless that return is an error's.
            let is_plain = |result: &Value| matches!(result.shape, Shape::Nothing) || self.is_handler(result);
            if self.frames[frame].results[results..].iter().any(is_plain) && !reports_failure(statement) {
                self.branches.push(statement.ptr());
            }
        }
        self.branches.truncate(depth);
        outcome
    }

    pub(super) fn in_branch<T>(&mut self, branch: NodeRef<'a>, work: impl FnOnce(&mut Self) -> T) -> T {
        self.branches.push(branch.ptr());
        let result = work(self);
        self.branches.pop();
        result
    }

    fn choice(&mut self, choice: ast::If<NodeRef<'a>>, frame: usize) -> Outcome {
        let branches = [Some(choice.then_branch()), choice.else_branch()];
        if let Some(truth) = self.truth(choice.condition(), frame) {
            return branches[usize::from(!truth)].map(|branch| self.execute(branch, frame)).unwrap_or_default();
        }
        let run = |branch| self.in_branch(branch, |this| this.execute(branch, frame));
        let outcomes: Vec<Outcome> = branches.into_iter().flatten().map(run).collect();
        let leaves = outcomes.len() == 2 && outcomes.iter().all(|it| it.leaves);
        Outcome { value: Value::either(outcomes.into_iter().filter(|it| !it.leaves).map(|it| it.value)), leaves }
    }

    /// Whether a condition holds, where it only asks if a variable has a value. A setting could be overridden.
    pub(super) fn truth(&mut self, condition: NodeRef<'a>, frame: usize) -> Option<bool> {
        if condition.is(Kind::Not) {
            return self.truth(ast::Unary::of(condition).operand(), frame).map(|truth| !truth);
        }
        if let Some(truth) = self.truth_of_request(condition, frame) {
            return Some(truth);
        }
        let null_test = ast::Binary::cast(condition).filter(|it| it.text() == "==" && it.right().is(Kind::Null));
        let tested = null_test.map_or(condition, ast::Binary::left);
        let is_parameter =
            tested.is(Kind::Name) && tested.outline.variable(tested.node).is_some_and(|it| it.parameter().is_some());
        let truth = match self.evaluate(tested, frame).shape {
            Shape::Flag(flag) if tested.is(Kind::Bool) || is_parameter => flag,
            Shape::Nothing if is_parameter => false,
            Shape::Function(_) | Shape::Router(_) | Shape::Class(_) => true,
            _ => return None,
        };
        Some(truth != null_test.is_some())
    }

    fn switch(&mut self, switch: ast::Switch<NodeRef<'a>>, frame: usize) -> Value {
        let subject = switch.subject().map(|subject| self.evaluate(subject, frame)).unwrap_or_default();
        let cases: Vec<_> = switch.cases().filter_map(ast::Case::cast).collect();
        if let Shape::Text(text) = &subject.shape {
            for case in &cases {
                let patterns: Vec<Value> = case.patterns().map(|pattern| self.evaluate(pattern, frame)).collect();
                let is_it = |word: &str| word == text.as_str() || word.to_uppercase().ends_with(text.as_str());
                if patterns.iter().filter_map(Value::word).any(is_it) {
                    return self.execute(case.body(), frame).value;
                }
            }
        }
        let run = |case: ast::Case<NodeRef<'a>>| self.in_branch(*case, |this| this.execute(case.body(), frame));
        let outcomes: Vec<Outcome> = cases.into_iter().map(run).collect();
        Value::either(outcomes.into_iter().filter(|it| !it.leaves).map(|it| it.value))
    }

    pub(super) fn assignment(&mut self, code: NodeRef<'a>, frame: usize) -> Value {
        let Some((target, value)) = ast::assignment(code.node) else { return Value::default() };
        let target = code.at(target);
        let mut value = match self.frames[GLOBALS].variables.get(&code.ptr()).filter(|_| frame == GLOBALS) {
            // Code that ran earlier has needed it.
            Some((known, _)) => known.clone(),
            None => self.evaluate(code.at(value), frame),
        };
        if code.is(Kind::Assign) && !code.text().is_empty() {
            let old = self.evaluate(target, frame);
            if let Shape::List(list) = old.shape {
                let added = self.items(&value);
                self.lists[list].extend(added);
                return old;
            }
            value = if code.text() == "+" { self.sum(&old, &value) } else { Value::default() };
        }
        self.bind(target, value.clone(), frame);
        value
    }

    pub(super) fn bind(&mut self, target: NodeRef<'a>, value: Value, frame: usize) {
        let mut parts = Vec::new();
        self.destructure(target, value, frame, &mut parts);
        for (place, value) in parts {
            match ast::member(place.node) {
                Some((object, name)) => {
                    let object = self.evaluate(place.at(object), frame);
                    self.store(&object, name, value, place);
                }
                None if place.is(Kind::Name) => self.assign(place, value, frame),
                None => {
                    self.note_override(place, frame);
                    self.let_escape(&value);
                }
            }
        }
    }

    /// Pairs each place in a target with its part of a value.
    pub(super) fn destructure(
        &mut self,
        target: NodeRef<'a>,
        value: Value,
        frame: usize,
        parts: &mut Vec<(NodeRef<'a>, Value)>,
    ) {
        match target.kind() {
            Kind::List => {
                for (position, element) in ast::List::of(target).elements().enumerate() {
                    let part = |whole: Value| match whole.shape {
                        Shape::List(list) => self.lists[list].get(position).cloned().unwrap_or_default(),
                        // The other results of a call that gives a router say nothing.
                        _ if position == 0 && !whole.is_opaque() => whole,
                        _ => Value::default(),
                    };
                    let part = Value::either(value.alternatives().into_iter().map(part));
                    self.destructure(element, part, frame, parts);
                }
            }
            Kind::Record => {
                for pair in ast::Record::of(target).entries().filter_map(ast::Pair::cast) {
                    let part = self.member(&value, pair.key().node.text(), *pair);
                    self.destructure(pair.value(), part, frame, parts);
                }
            }
            Kind::Assign => {
                let is_absent = matches!(value.shape, Shape::Nothing | Shape::Unknown);
                let value = if is_absent { self.evaluate(ast::Assign::of(target).value(), frame) } else { value };
                self.destructure(ast::Assign::of(target).target(), value, frame, parts);
            }
            _ => parts.push((target, value)),
        }
    }

    fn has_effective_decorators(&self, function: NodeRef<'a>) -> bool {
        self.applies_decorators() && ast::Function::of(function).decorators().next().is_some()
    }

    pub(super) fn define(&mut self, function: NodeRef<'a>, frame: usize) -> Value {
        self.decorated(function, Self::closure(function, frame), frame)
    }

    /// Applies a function's decorators, from the innermost.
    pub(super) fn decorated(&mut self, function: NodeRef<'a>, mut value: Value, frame: usize) -> Value {
        let decorators: Vec<_> =
            ast::Function::of(function).decorators().filter(|_| self.applies_decorators()).collect();
        for decorator in decorators.into_iter().rev() {
            let expression = ast::Decorator::of(decorator).expression();
            let applied = self.evaluate(expression, frame);
            let result = self.invoke(&applied, Arguments::of([value.clone()]), expression);
            value = match applied.shape {
                Shape::Transparent | Shape::Pending(_) | Shape::Method(..) => value,
                _ if result.is_same(&value) || !self.is_handler(&result) => {
                    Value::outside(Outside { wrapped: Some(value), ..Outside::default() }).spelled_as(&applied)
                }
                _ => result.spelled_as(&applied),
            };
        }
        value
    }

    /// A class, or one of its methods, may be registered by a decorator.
    fn define_class(&mut self, class: NodeRef<'a>, frame: usize) {
        let methods = ast::Class::of(class).members().filter(|it| it.is(Kind::Function) && !it.has(Flags::GETTER));
        for method in methods {
            if ast::Function::of(method).decorators().any(|it| it.descendants().any(|node| self.project.is_verb(node)))
            {
                self.once(method.ptr(), |this| this.define(method, frame));
            }
        }
        for decorator in ast::Class::of(class).decorators() {
            let expression = ast::Decorator::of(decorator).expression();
            let applied = self.evaluate(expression, frame);
            if matches!(applied.shape, Shape::Pending(_)) {
                self.invoke(&applied, Arguments::of([Shape::Class(class.ptr()).into()]), expression);
            }
        }
    }
}

/// Whether an early return comes after a test of an error value.
fn reports_failure(statement: NodeRef<'_>) -> bool {
    let conditions = statement.descendants().filter_map(ast::If::cast).map(ast::If::condition);
    statement.language().data().error_values && conditions.flat_map(|it| it.descendants()).any(|it| it.is(Kind::Null))
}
