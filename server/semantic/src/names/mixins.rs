//! The bases that a class gets by way of a function which makes a subclass of its argument.

use uphold_db::NodeRef;
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call, function};

use super::resolve::{Definition, Resolver};

impl<'a> Resolver<'_, 'a> {
    /// `Csv` for the base `Quiet(Csv)`, and for the base `Base` of the class that `Quiet(Base)` makes.
    pub(super) fn mixed_in(&mut self, base: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let path = ast::Type::cast(base).and_then(ast::Type::path);
        let Some(path) = path.filter(|_| base.language().data().functions_are_objects) else { return Vec::new() };
        let given = if path.is(Kind::Call) { vec![path] } else { self.passed_for_base(path).unwrap_or_default() };
        let mut classes = Vec::new();
        given.into_iter().for_each(|value| self.add_classes(value, &mut classes));
        classes
    }

    fn add_classes(&mut self, value: NodeRef<'a>, classes: &mut Vec<NodeRef<'a>>) {
        if let Definition::Class(class) = self.aside(|this| this.resolve(value))
            && !classes.contains(&class)
        {
            classes.push(class);
        }
        // What a library makes of a class need not extend it.
        if let Some(applied) = ast::Call::cast(value)
            && matches!(self.aside(|this| this.resolve(*applied)), Definition::Class(_))
        {
            applied.arguments().for_each(|argument| self.add_classes(argument, classes));
        }
    }

    /// What the calls of a function pass for a base that is its parameter.
    fn passed_for_base(&self, base: NodeRef<'a>) -> Option<Vec<NodeRef<'a>>> {
        let parameter = base.is(Kind::Name).then(|| base.outline.variable(base.node)?.parameter())??;
        let mixin = function::enclosing(parameter)?;
        let (view, name) = (self.view, function::name(mixin)?);
        let modules = view.peers_mentioning(name, base).into_iter().filter_map(|file| view.module(file).ok());
        let calls = modules.flat_map(NodeRef::calls).filter(|it| call::callee(it.node).text() == name);
        let passed = |applied: NodeRef<'a>| {
            let (argument, _) = call::bind(applied.node, mixin).into_iter().find(|(_, each)| *each == parameter)?;
            Some(applied.at(call::value_of(argument)))
        };
        Some(calls.filter_map(passed).collect())
    }
}
