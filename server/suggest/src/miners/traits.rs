//! What a function or class has that its siblings might have too.

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_semantic::names::{Callee, Definition};
use uphold_semantic::purpose::Purpose;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use crate::names::{Worth, worth_of, worth_of_type};
use crate::precautions::{refused, unconditional_calls};
use crate::spelling;

#[derive(Debug, Clone)]
pub struct Trait {
    pub pattern: String,
    /// It is a decorator or a parameter, and no call in the body.
    pub is_declared: bool,
    /// The name of the call, decorator or type.
    pub name: String,
    pub named: NodePtr,
    by_name: Option<Worth>,
}

impl Trait {
    pub fn wordings(&self) -> Vec<String> {
        let pattern = &self.pattern;
        match self.is_declared {
            true => vec![format!("require declared `{pattern}`")],
            false => vec![format!("require `{pattern}` checked"), format!("require `{pattern}`")],
        }
    }

    /// A parameter's type is a guard only where a framework has to make the value before it can call the function.
    pub fn is_parameter_type(&self) -> bool {
        self.is_declared && self.pattern.contains("$_")
    }

    /// How protective it is, by its name or else by what its definition does.
    pub fn worth(&self, view: &View<'_>) -> Option<Worth> {
        let by_definition = || access_within(view, view.code(self.named)).map(|worth| worth.times(0.95));
        match self.by_name {
            Some(worth) if worth.purpose != Purpose::Validation => Some(worth),
            weak => by_definition().or(weak),
        }
    }
}

/// The worth of a function, or of a type that is built from a request, that checks who its caller is.
fn access_within<'a>(view: &View<'a>, named: NodeRef<'a>) -> Option<Worth> {
    let definitions = match (view.callable(named), view.resolve(named)) {
        (_, Definition::Class(class)) if named.parent()?.is(Kind::Type) => {
            let mut methods = view.methods(class, None);
            methods.retain(|method| function::name(method.node).is_some_and(|name| name.starts_with("from_request")));
            let mentions_token =
                |node: Node<'_>| node.is(Kind::String) && node.text().eq_ignore_ascii_case("authorization");
            if methods.iter().any(|method| method.descendants().any(mentions_token)) {
                return Some(Worth::of(Purpose::Authentication));
            }
            methods
        }
        (Callee::Function(function), _) => vec![function],
        _ => return None,
    };
    definitions.into_iter().find_map(access_in)
}

/// The worth of a function whose own code checks who its caller is.
fn access_in(definition: NodeRef<'_>) -> Option<Worth> {
    const MOST_NODES: u32 = 600;
    let body = function::body(definition.node).filter(|body| body.size() <= MOST_NODES)?;
    let calls = body.descendants().filter(|node| node.is(Kind::Call));
    let mut checks = calls.filter_map(|node| worth_of(&call::dotted(call::callee(node))));
    checks.find(|worth| worth.is_access()).or_else(|| refusal_in(definition))
}

/// The worth of a function that turns some callers away as unknown, or as not allowed.
pub fn refusal_in(definition: NodeRef<'_>) -> Option<Worth> {
    let branches = function::body(definition.node)?.descendants().filter_map(ast::If::cast);
    branches.into_iter().find_map(|branch| refused(branch.then_branch()))
}

/// The decorators, parameters and unconditional calls of a function, or the decorators of a class.
pub fn of(declaration: NodeRef<'_>) -> Vec<Trait> {
    let is_function = declaration.is(Kind::Function);
    let parameters = || function::parameters(declaration.node);
    let class = function::class_of(declaration.node).filter(|_| is_function);
    let on_parameters = parameters()
        .flat_map(|parameter| ast::Param::of(parameter).decorators())
        .filter_map(ast::Decorator::cast)
        .map(ast::Decorator::expression);
    let marks = [declaration.node].into_iter().chain(class).flat_map(function::wrappers).chain(on_parameters);
    let mut traits: Vec<Trait> = Vec::new();
    let mut add = |pattern: Option<String>, is_declared, named: Node<'_>, by_name| {
        let name = call::dotted(named).rsplit('.').next().unwrap_or_default().to_owned();
        let named = NodePtr { file: declaration.file, node: named.id() };
        let pattern = pattern.filter(|pattern| traits.iter().all(|known| known.pattern != *pattern));
        traits.extend(pattern.map(|pattern| Trait { pattern, is_declared, name, named, by_name }));
    };
    for mark in marks {
        let named = spelling::named(mark);
        add(spelling::decorator(declaration.at(mark)), true, named, worth_of(&call::dotted(named)));
        // The same among a route's options, as in `@app.get("/", dependencies=[Depends(admin)])`.
        for option in call::arguments(mark).filter_map(ast::Pair::cast).filter(|option| option.value().is(Kind::List)) {
            for (pattern, inner, worth) in option.value().children().filter_map(|each| dependency(declaration.at(each)))
            {
                let route = spelling::decorator(declaration.at(mark));
                let router = route
                    .as_deref()
                    .and_then(|route| route.split('(').next()?.rsplit_once('.'))
                    .map(|(router, _)| router);
                let key = option.key().text();
                add(router.map(|router| format!("{router}.$*(..., {key}=[..., {pattern}, ...])")), true, inner, worth);
            }
        }
    }
    for parameter in parameters() {
        let parts = ast::Param::of(parameter);
        if let Some(path) = parts.declared_type().and_then(spelling::type_path) {
            add(spelling::declaration(parameter, "$_"), true, path, ast::last_name(path).and_then(worth_of_type));
        }
        if let Some((pattern, inner, worth)) = parts.default().and_then(|it| dependency(declaration.at(it))) {
            add(Some(pattern), true, inner, worth);
        }
    }
    let body = function::body(declaration.node).filter(|_| is_function);
    for node in body.into_iter().flat_map(unconditional_calls).filter(|node| call::meaning(*node).is_none()) {
        let named = call::callee(node);
        add(spelling::call(declaration.at(node)), false, named, worth_of(&call::dotted(named)));
    }
    traits
}

/// A function that the framework runs first, as in `Depends(current_user)`: the pattern, its name and its worth.
fn dependency(code: NodeRef<'_>) -> Option<(String, Node<'_>, Option<Worth>)> {
    let mut arguments = ast::Call::cast(code.node)?.arguments();
    let inner = arguments.next().filter(|_| arguments.next().is_none())?;
    let pattern = format!("{}({})", spelling::name(spelling::callee(code))?, spelling::name(code.at(inner))?);
    let name = call::dotted(inner);
    Some((pattern, inner, worth_of_type(&name).or_else(|| worth_of(&name))))
}
