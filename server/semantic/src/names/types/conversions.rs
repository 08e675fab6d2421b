//! The functions that make a value of one type from another, where only the wanted type says which.

use std::sync::Arc;

use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning};

use crate::View;
use crate::names::Callee;
use crate::names::resolve::{Definition, Resolver};

#[derive(Default)]
pub(crate) struct Conversions {
    pub functions: Vec<NodePtr>,
    /// The wanted type is the repository's own, so no library has a conversion to it.
    pub are_all: bool,
}

impl<'a> View<'a> {
    /// The repository's functions that a call such as `value.into()` or `Default::default()` may run.
    pub(crate) fn conversions(&self, call: NodeRef<'a>) -> Conversions {
        let (conversions, callee) = (&call.language().data().implicit.conversions, call::callee(call.node));
        let Some(name) = conversions.get(callee.text()).filter(|_| callee.is(Kind::Member)) else {
            return Conversions::default();
        };
        let object = ast::Member::of(call.at(callee)).object();
        let mut resolver = Resolver::new(self, call);
        let wanted = resolver.expected(call);
        let wanted = resolver.erased(wanted);
        let functions = match call::receiver(call.node) {
            Some(_) => self.converters(name, &|| self.resolve(object), &wanted),
            None if wanted.class().is_none() || self.resolve(object).class().is_some() => Vec::new(),
            None => self.converters(name, &|| Definition::Unknown, &wanted),
        };
        Conversions { functions, are_all: wanted.class().is_some() }
    }

    /// Those that a `Propagate` may run on its operand's error.
    pub(crate) fn conversions_of_error(&self, exit: NodeRef<'a>) -> Vec<NodePtr> {
        let name = exit.language().data().implicit.error_conversion.as_deref();
        let Some((name, function)) = name.zip(function::enclosing(exit.node)) else { return Vec::new() };
        let wanted = *self.memo(("error class", exit.at(function).ptr()), || {
            let declared = ast::declared_type(function).map(|it| self.code(exit.at(it).ptr()))?;
            let mut resolver = Resolver::new(self, declared);
            let result = resolver.instance_of(declared);
            resolver.error_in(&result).class().map(NodeRef::ptr)
        });
        let source = || {
            let mut resolver = Resolver::new(self, exit);
            let result = resolver.evaluate(ast::Unary::of(exit).operand());
            if result.is_merely_outside() { Definition::Outside } else { resolver.error_in(&result) }
        };
        wanted.map(|class| self.converters(name, &source, &Definition::Instance(self.code(class)))).unwrap_or_default()
    }

    /// The functions of a name that make a `wanted` from a `source`. One of the two must be the repository's class.
    fn converters(&self, name: &str, source: &dyn Fn() -> Definition<'a>, wanted: &Definition<'a>) -> Vec<NodePtr> {
        let Some(class) = wanted.class().or_else(|| source().class()) else { return Vec::new() };
        let candidates = self.functions_beside(class, name);
        if candidates.is_empty() {
            return Vec::new();
        }
        let source = source();
        let fits = |converter: &NodePtr| {
            let converter = self.code(*converter);
            let declared = function::parameters(converter.node).next().and_then(ast::declared_type);
            let mut resolver = Resolver::new(self, converter);
            let taken = declared.map_or(Definition::Unknown, |it| resolver.instance_of(converter.at(it)));
            let taken = resolver.erased(taken);
            let is_open = taken == Definition::Unknown || source == Definition::Unknown;
            match wanted.class() {
                Some(_) if function::owner(converter.node) != Some(class.text()) => false,
                Some(_) => is_open || taken.class() == source.class(),
                None => taken.class() == Some(class),
            }
        };
        candidates.iter().copied().filter(fits).collect()
    }

    /// The product's functions of a name, in the files that have a class in the heading of some declaration.
    fn functions_beside(&self, class: NodeRef<'a>, name: &str) -> Arc<Vec<NodePtr>> {
        self.memo(("functions beside", class.text(), name), || {
            let files = self.files_that_may_extend(class.text());
            let files = files.iter().filter(|&&it| !self.program.has_test_path(it) && self.may_declare(it, name));
            let functions = files.filter_map(|&file| self.module(file).ok()).flat_map(NodeRef::functions);
            let is_it = |it: &NodeRef<'a>| it.text() == name && !function::is_test_only(it.node);
            functions.filter(is_it).map(NodeRef::ptr).collect()
        })
    }
}

impl<'a> Resolver<'_, 'a> {
    fn error_in(&mut self, result: &Definition<'a>) -> Definition<'a> {
        let error = self.argument(result, 1);
        self.erased(error)
    }

    /// A value of the type that its place asks of an expression.
    fn expected(&mut self, code: NodeRef<'a>) -> Definition<'a> {
        let Some(parent) = code.parent().filter(|_| !self.out_of_steps()).map(|it| code.at(it)) else {
            return Definition::Unknown;
        };
        if let [written, ..] = code.type_arguments() {
            return self.value_of_type(code, written);
        }
        let expected = match parent.kind() {
            Kind::Let => self.expected_of_variable(ast::Let::of(parent)),
            Kind::Assign => Some(self.evaluate(ast::Assign::of(parent).target())),
            Kind::Return => self.expected_result(parent),
            Kind::Block if !code.is(Kind::Tail) => None,
            Kind::Tail | Kind::Block | Kind::If | Kind::Case | Kind::Switch | Kind::Propagate | Kind::Await => {
                Some(self.expected(parent))
            }
            Kind::Pair => parent.parent().filter(|it| it.is(Kind::Record)).map(|record| {
                let object = self.evaluate(code.at(record));
                self.member(object, ast::Pair::of(parent.node).key().text())
            }),
            Kind::Call => self.expected_of_argument(parent, code),
            Kind::Member => {
                use Meaning::{Demands, Forgives, Preserves, Unwraps};
                let keeps_it =
                    |next: &_| matches!(call::meaning(*next), Some(Unwraps | Preserves | Demands | Forgives));
                call::chained(code.node).filter(keeps_it).map(|next| self.expected(code.at(next)))
            }
            _ => None,
        };
        expected.unwrap_or(Definition::Unknown)
    }

    fn expected_of_variable(&mut self, variable: ast::Let<NodeRef<'a>>) -> Option<Definition<'a>> {
        if let Some(declared) = variable.declared_type() {
            return Some(self.instance_of(declared));
        }
        let name = Some(variable.target()).filter(|it| it.is(Kind::Name))?;
        let later = name.outline.uses(name.node).filter(|it| it.id() >= variable.end());
        later.map(|used| self.expected(name.at(used))).find(|it| *it != Definition::Unknown)
    }

    fn expected_result(&mut self, exit: NodeRef<'a>) -> Option<Definition<'a>> {
        let declared = ast::declared_type(function::enclosing(exit.node)?)?;
        Some(self.instance_of(exit.at(declared)))
    }

    fn expected_of_argument(&mut self, taker: NodeRef<'a>, argument: NodeRef<'a>) -> Option<Definition<'a>> {
        match call::meaning(taker.node) {
            Some(Meaning::Success | Meaning::Present | Meaning::Copies) => return Some(self.expected(taker)),
            Some(Meaning::Error) => {
                let result = self.expected(taker);
                return Some(self.error_in(&result));
            }
            _ => {}
        }
        let Callee::Function(helper) = self.view.callee(taker) else { return None };
        let (_, parameter) = call::bind(taker.node, helper.node).into_iter().find(|(it, _)| *it == argument.node)?;
        Some(self.instance_of(helper.at(ast::declared_type(parameter)?)))
    }
}
