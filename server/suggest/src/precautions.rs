//! The protective steps that stand before or around each call, judged by the layout of its function alone.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::purpose::Purpose;
use uphold_syntax::ast::{self, assignment, call, peel};
use uphold_syntax::{Flags, Kind, Node};

use crate::names::{self, List, WORDS, Worth, worth_of};
use crate::spelling::{self, named};

#[derive(Debug, Clone, PartialEq)]
pub struct Precaution {
    pub pattern: String,
    pub manner: Manner,
    pub worth: Worth,
    /// The variables that it is given.
    inputs: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Manner {
    /// It was tested, and came out so.
    If(bool),
    /// It returned no error.
    Passed,
    After,
    Inside,
}

impl Manner {
    /// The clauses that would hold a call to some guards, strongest first.
    pub fn wordings(self, subject: &str, guards: &str) -> Vec<String> {
        let ways: &[&str] = match self {
            Manner::If(true) => &["if"],
            Manner::If(false) => &["if not"],
            Manner::Passed => &["if not", "after"],
            Manner::After => &["after"],
            Manner::Inside => &["inside"],
        };
        ways.iter().map(|way| format!("allow `{subject}` only {way} {guards}")).collect()
    }
}

impl Precaution {
    /// Whether it is there for a call's sake. Whatever else a function does after a check also stands behind it.
    pub fn bears_on(&self, code: NodeRef<'_>, writes: bool) -> bool {
        let shares_input = || variables(code).any(|name| self.inputs.iter().any(|input| input == name));
        match (self.worth.purpose, self.manner) {
            (_, Manner::If(_)) if self.worth.is_access() => true,
            _ if self.worth.is_access() => writes,
            (Purpose::Validation, Manner::After | Manner::Passed) => writes && shares_input(),
            _ => writes,
        }
    }
}

fn variables(code: NodeRef<'_>) -> impl Iterator<Item = &str> {
    let names = code.node.descendants().filter(|node| node.is(Kind::Name));
    let is_local = move |name: &Node<'_>| {
        code.outline.variable(*name).is_some_and(|variable| {
            variable.is_local() && variable.parameter().is_none_or(|it| !it.has(Flags::RECEIVER))
        })
    };
    names.filter(is_local).map(Node::text)
}

/// Visits each call below a node that has some precaution.
pub fn visit<'a>(view: &View<'a>, code: NodeRef<'a>, visitor: &mut impl FnMut(NodeRef<'a>, &[Precaution])) {
    Walk { view, standing: Vec::new(), visitor }.node(code);
}

struct Walk<'v, 'a, V> {
    view: &'v View<'a>,
    standing: Vec<Precaution>,
    visitor: &'v mut V,
}

impl<'a, V: FnMut(NodeRef<'a>, &[Precaution])> Walk<'_, 'a, V> {
    fn node(&mut self, code: NodeRef<'a>) {
        if code.has(Flags::TEST) {
            return;
        }
        if code.is(Kind::Call) && !self.standing.is_empty() {
            (self.visitor)(code, &self.standing);
        }
        let before = self.standing.len();
        for child in code.children() {
            let outside = self.standing.len();
            match code.kind() {
                Kind::If if child != ast::If::of(code.node).condition() => {
                    let choice = ast::If::of(code.node);
                    let is_first = child == choice.then_branch();
                    let refusal = if is_first { choice.else_branch() } else { Some(choice.then_branch()) };
                    self.tested(code.at(choice.condition()), is_first, refusal);
                }
                Kind::With if child == ast::With::of(code.node).body() => {
                    ast::With::of(code).resources().for_each(|resource| self.held(resource));
                }
                Kind::Call if child != call::callee(code.node) && call::value_of(child).is(Kind::Function) => {
                    self.held(code);
                }
                _ => {}
            }
            self.node(code.at(child));
            self.standing.truncate(outside);
            if code.is(Kind::Block) {
                self.ran(code.at(child));
            }
        }
        self.standing.truncate(before);
    }

    /// Notes what is known once a statement has run to its end.
    fn ran(&mut self, statement: NodeRef<'a>) {
        let refusal = ast::If::cast(statement.node).and_then(|choice| {
            let mut branches = [Some(choice.then_branch()), choice.else_branch()].into_iter().flatten();
            Some((choice, branches.find(|it| self.view.always_leaves(statement.at(*it)))?))
        });
        match statement.kind() {
            Kind::Block => statement.children().for_each(|each| self.ran(statement.at(each))),
            _ if let Some((choice, refusal)) = refusal => {
                self.tested(statement.at(choice.condition()), refusal != choice.then_branch(), Some(refusal));
            }
            _ => {
                for code in unconditional_calls(statement.node).map(|node| statement.at(node)) {
                    let Some(worth) = worth_at(code) else { continue };
                    match worth.purpose {
                        // Its block has ended with the statement.
                        Purpose::Lock | Purpose::Transaction if opens_a_block(code.node) => {}
                        Purpose::Lock | Purpose::Transaction => self.held(code),
                        Purpose::Escaping | Purpose::Timeout => {}
                        // A question whose answer is not tested stops nothing.
                        _ if is_question(code.node) => {}
                        _ => self.add(code, Manner::After, worth),
                    }
                }
            }
        }
    }

    /// Notes what a condition's truth implies. `refusal` is what would have run otherwise.
    fn tested(&mut self, condition: NodeRef<'a>, truth: bool, refusal: Option<Node<'a>>) {
        let code = condition.at(peel(condition.node));
        let mut part = |node, truth| self.tested(code.at(node), truth, refusal);
        match code.kind() {
            Kind::Not => part(ast::Unary::of(code.node).operand(), !truth),
            Kind::And | Kind::Or if code.is(Kind::And) == truth => code.children().for_each(|side| part(side, truth)),
            Kind::Binary if code.text() == "==" && ast::Binary::of(code).right().is(Kind::Null) => {
                let before = self.standing.len();
                self.tested(ast::Binary::of(code).left(), true, refusal);
                // What must be absent is an error.
                self.standing[before..].iter_mut().filter(|_| truth).for_each(|each| each.manner = Manner::Passed);
            }
            Kind::Name => only_value(code).into_iter().for_each(|value| part(value, truth)),
            Kind::Call | Kind::Member => {
                let by_name = worth_at(code).filter(|worth| code.is(Kind::Call) || worth.is_access());
                let by_refusal = || refusal.and_then(refused).filter(|_| is_question(code.node));
                // Being refused a right protects nothing, and neither does finding that input is not valid.
                let is_good_news = |worth: &Worth| match worth.purpose {
                    Purpose::Idempotency | Purpose::RateLimit => true,
                    _ => truth != WORDS.bad_news.ends(&call::dotted(named(code.node))),
                };
                if let Some(worth) = by_name.or_else(by_refusal).filter(is_good_news) {
                    self.add(code, Manner::If(truth), worth);
                }
            }
            _ => {}
        }
    }

    fn held(&mut self, resource: NodeRef<'a>) {
        let code = resource.at(peel(assignment(resource.node).map_or(resource.node, |(_, value)| value)));
        let is_monitoring = || {
            let spellings = self.view.qualified_names(code.at(named(code.node)));
            spellings.iter().flat_map(|it| &it.parts).any(|part| names::is_monitoring(part))
        };
        if let Some(worth) =
            worth_at(code).filter(|worth| matches!(worth.purpose, Purpose::Lock | Purpose::Transaction))
            && !is_monitoring()
        {
            self.add(code, Manner::Inside, worth);
        }
    }

    fn add(&mut self, code: NodeRef<'a>, manner: Manner, worth: Worth) {
        let pattern = if code.is(Kind::Call) { spelling::call(code) } else { spelling::name(code) };
        let inputs = variables(code).map(str::to_owned).collect();
        self.standing.extend(pattern.map(|pattern| Precaution { pattern, manner, worth, inputs }));
    }
}

/// A method is judged by its own name first: `authForm.validate()` validates, and does not authenticate.
pub fn worth_at(code: NodeRef<'_>) -> Option<Worth> {
    let name = named(code.node);
    let is_on_local = || spelling::name(code.at(name)).is_some_and(|spelled| spelled.starts_with("$_"));
    let whole = worth_of(&call::dotted(name))?;
    Some(ast::last_name(name).and_then(worth_of).filter(|_| is_on_local()).unwrap_or(whole))
}

/// The calls that run whenever a statement does.
pub fn unconditional_calls(statement: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    use Kind::{And, Case, Catch, Class, Function, If, Loop, Or};
    let is_conditional = move |node: Node<'_>| {
        let is_branch = |parent: Node<'_>| match parent.kind() {
            If => ast::If::of(parent).condition() != node,
            And | Or => ast::Binary::of(parent).left() != node,
            _ => false,
        };
        matches!(node.kind(), Function | Class | Loop | Case | Catch)
            || (node != statement && node.parent().is_some_and(is_branch))
    };
    let nodes = statement.descendants_until(is_conditional).take_while(move |_| !is_conditional(statement));
    nodes.filter(move |node| node.is(Kind::Call) && !is_conditional(*node))
}

/// Whether a call is the resource of a `with`, or takes the code that it is for as a function.
fn opens_a_block(call: Node<'_>) -> bool {
    let is_resource = |with: Node<'_>| ast::With::cast(with).is_some_and(|it| !it.body().contains(call));
    call.ancestors().any(is_resource) || call::arguments(call).any(|it| call::value_of(it).is(Kind::Function))
}

fn is_question(node: Node<'_>) -> bool {
    ast::last_name(named(node)).is_some_and(names::is_question)
}

/// The worth of a check that leads to this code when it fails, if the code turns the caller away.
pub fn refused(code: Node<'_>) -> Option<Worth> {
    /// A larger branch does more than refuse.
    const MOST_NODES: u32 = 60;
    if code.size() > MOST_NODES {
        return None;
    }
    let says = |list: &List| {
        code.descendants().any(|each| match each.kind() {
            Kind::Name | Kind::Member => list.occurs_in(each.text()),
            kind => matches!(kind, Kind::Number | Kind::String) && list.has(each.text()),
        })
    };
    match () {
        _ if says(&WORDS.forbidden) => Some(Worth::of(Purpose::Authorisation)),
        _ => says(&WORDS.unauthorised).then(|| Worth::of(Purpose::Authentication)),
    }
}

/// What a variable that is assigned once was given.
fn only_value(name: NodeRef<'_>) -> Option<Node<'_>> {
    let variable = name.outline.variable(name.node).filter(|variable| name.outline.writes(*variable).count() == 1)?;
    let (target, value) = assignment(variable.declaration.parent()?)?;
    (target == variable.declaration && peel(value).is(Kind::Call)).then_some(value)
}
