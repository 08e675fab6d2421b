//! The literal text that reaches a call, through variables, constants, lists and builders.

use rustc_hash::FxHashSet;
use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_semantic::constants::resolved;
use uphold_semantic::steps::callee_name;
use uphold_semantic::words::Vocabulary;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

const APPENDS: Vocabulary = Vocabulary("add append push extend");

#[derive(Default)]
pub struct Reaching {
    /// In order.
    pub strings: Vec<String>,
    /// Some of the value is read from a file, or decoded.
    pub is_read: bool,
    /// Each value is read once, so a chain of variables can be followed to its end.
    seen: FxHashSet<NodePtr>,
}

impl Reaching {
    /// `code` is a call, or makes a value that describes a process.
    pub fn of<'a>(view: &View<'a>, code: NodeRef<'a>) -> Reaching {
        let (mut reaching, chain) = (Reaching::default(), chain_of(code.node));
        // A builder may be kept in a variable, and be given its arguments later.
        let declaration = if code.is(Kind::Let) { Some(code.node) } else { chain.parent() };
        let builder = declaration.and_then(ast::assignment).map(|(target, _)| code.at(target));
        let mut values = Vec::from_iter(code.is(Kind::Call).then_some(chain));
        for field in code.language().stack().command_fields.iter() {
            let given = code.children().filter(|it| code.is(Kind::Record) && it.is(Kind::Pair));
            values.extend(
                given.filter(|pair| ast::Pair::of(*pair).key().text() == field).map(|pair| ast::Pair::of(pair).value()),
            );
            values.extend(builder.into_iter().flat_map(|it| assigned_to(it, field)));
        }
        values.extend(builder.into_iter().flat_map(calls_on).flat_map(call::arguments));
        values.into_iter().for_each(|value| reaching.collect(view, code.at(value)));
        reaching
    }

    fn collect<'a>(&mut self, view: &View<'a>, code: NodeRef<'a>) {
        let mut below = |node: Node<'a>| self.collect(view, code.at(node));
        match code.kind() {
            Kind::Function | Kind::Type => {}
            Kind::Pair => below(ast::Pair::of(code.node).value()),
            Kind::If => code.children().skip(1).for_each(below),
            Kind::String => self.strings.push(code.text().to_owned()),
            Kind::Call if code.language().stack().looks_up.matches(&call::dotted(call::callee(code.node))) => {
                code.children().skip(2).for_each(below)
            }
            Kind::Name | Kind::Member => self.follow(view, code),
            _ => code.children().for_each(below),
        }
    }

    fn follow<'a>(&mut self, view: &View<'a>, name: NodeRef<'a>) {
        let dotted = call::dotted(name.node);
        let interpreter = Some(name.language().stack()).filter(|stack| stack.own_interpreter.matches(&dotted));
        self.strings.extend(interpreter.and_then(|stack| stack.interpreters.iter().next()).map(str::to_owned));
        self.is_read |=
            name.language().stack().reads.matches(name.text()) && name.parent().is_some_and(|it| it.is(Kind::Call));
        let values = match resolved(view, name) {
            value if value != name => vec![value],
            _ if name.is(Kind::Name) => assigned_values(name).into_iter().map(|it| name.at(it)).collect(),
            _ => return name.children().for_each(|child| self.collect(view, name.at(child))),
        };
        let appended = calls_on(name).into_iter().filter(|it| APPENDS.starts(callee_name(*it)));
        for value in values.into_iter().chain(appended.flat_map(call::arguments).map(|it| name.at(it))) {
            if self.seen.insert(value.ptr()) {
                self.collect(view, value);
            }
        }
    }
}

/// Each value that a variable is given, alone or as one of several results.
pub fn assigned_values(name: NodeRef<'_>) -> Vec<Node<'_>> {
    let writes = name.outline.variable(name.node).into_iter().flat_map(|it| name.outline.writes(it));
    let holders = writes.filter_map(|write| write.ancestors().find(|it| !it.is(Kind::List)));
    holders.filter_map(ast::assignment).map(|(_, value)| value).collect()
}

fn uses_of(name: NodeRef<'_>) -> impl Iterator<Item = Node<'_>> {
    let variable = name.is(Kind::Name).then(|| name.outline.variable(name.node)).flatten();
    let nodes = variable.into_iter().flat_map(|it| it.scope.descendants());
    nodes.filter(move |it| it.is(Kind::Name) && it.text() == name.text() && name.outline.variable(*it) == variable)
}

/// The calls that are made on a variable and on their results, in the order in which they run.
fn calls_on(name: NodeRef<'_>) -> Vec<Node<'_>> {
    uses_of(name).flat_map(|it| std::iter::successors(call::chained(it), |link| call::chained(*link))).collect()
}

/// The values that a field of a variable is given.
fn assigned_to<'a>(name: NodeRef<'a>, field: &'a str) -> impl Iterator<Item = Node<'a>> {
    let members = uses_of(name).filter_map(Node::parent).filter(move |it| it.is(Kind::Member) && it.text() == field);
    members.filter_map(|member| ast::assignment(member.parent()?).filter(|it| it.0 == member)).map(|it| it.1)
}

/// The last of the calls that are made in a row on a call's result.
pub fn chain_of(first: Node<'_>) -> Node<'_> {
    std::iter::successors(Some(first), |link| call::chained(*link)).last().unwrap_or(first)
}
