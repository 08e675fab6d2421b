//! Which expressions stand for a function's input, and which become its output.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, assignment, call};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use crate::code::{is_local, parameter_of, variable_of};
use crate::lexicon::LEXICON;
use crate::product::{callee_name, idioms, is_listed, is_read, values};

/// How many nodes are looked at to trace one expression.
const BUDGET: usize = 200;

#[derive(Debug, Clone, Copy)]
pub struct Input {
    pub reach: Reach,
    /// By its name or its type, it picks one of a few alternatives.
    pub is_selector: bool,
}

/// How much of an input an expression covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// An item, a field, or something that is worked out from it.
    Part,
    /// Its length, its sum or its hash.
    Measure,
    Whole,
}

impl Input {
    pub const WHOLE: Input = Input { reach: Reach::Whole, is_selector: false };

    pub fn of(code: NodeRef<'_>) -> Option<Input> {
        trace(code, &mut { BUDGET })
    }

    pub fn at_most(self, reach: Reach) -> Input {
        Input { reach: self.reach.min(reach), ..self }
    }

    pub fn named(self, name: &str) -> Input {
        Input { is_selector: LEXICON.answers.selectors.ends(name) || name.starts_with("__"), ..self }
    }
}

fn trace(code: NodeRef<'_>, budget: &mut usize) -> Option<Input> {
    *budget = budget.checked_sub(1)?;
    let values = &idioms(code.node).values;
    let mut widest = |parts: Vec<Node<'_>>| {
        let inputs = parts.into_iter().filter_map(|part| trace(code.at_id(part.id()), budget));
        inputs.max_by_key(|input| (input.reach, !input.is_selector))
    };
    match code.kind() {
        _ if reads_input(code) => Some(Input::WHOLE),
        Kind::Name => variable(code, budget),
        Kind::Member if is_listed(&values.measures, code.node) => {
            Some(widest(code.children().collect())?.at_most(Reach::Measure))
        }
        Kind::Member | Kind::Index => {
            let whole = widest(code.children().take(1).collect())?;
            let part = if whole.reach == Reach::Measure { whole } else { whole.at_most(Reach::Part) };
            Some(ast::last_name(code.node).map_or(part, |name| part.named(name)))
        }
        Kind::Call if calls_reader(code) => Some(Input::WHOLE),
        Kind::Call => {
            let operands = call::receiver(code.node).into_iter().chain(call::arguments(code.node).map(call::value_of));
            let operand = widest(operands.collect())?;
            let keeps_all = [&values.recasts, &values.makers].into_iter().any(|names| is_listed(names, code.node))
                || call::meaning(code.node) == Some(Meaning::Copies);
            Some(match () {
                _ if is_listed(&values.measures, code.node) => Input::WHOLE.at_most(Reach::Measure),
                _ if keeps_all => operand,
                _ => operand.at_most(Reach::Part).named(callee_name(code.node)),
            })
        }
        // Many inputs share a remainder or a bit.
        Kind::Binary if matches!(code.text(), "%" | "&") => None,
        Kind::Binary
        | Kind::Template
        | Kind::List
        | Kind::Record
        | Kind::Pair
        | Kind::Loop
        | Kind::Block
        | Kind::Tail => {
            let is_joined =
                code.children().filter(|part| part.present().is_some() && !values::is_scalar(*part)).count() > 1;
            widest(code.children().collect())
                .map(|input| Input { is_selector: input.is_selector && !is_joined, ..input })
        }
        Kind::Await | Kind::Propagate | Kind::Spread => widest(code.children().collect()),
        _ => None,
    }
}

fn variable(name: NodeRef<'_>, budget: &mut usize) -> Option<Input> {
    let Some(variable) = variable_of(name) else {
        return (name.text() == "this").then_some(Input::WHOLE.at_most(Reach::Part));
    };
    let write = name.outline.writes(variable).rfind(|write| write.id() < name.id() && !is_given_by(*write, name.node));
    if let Some(parameter) = variable.parameter().filter(|_| write.is_none_or(|it| it == variable.declaration)) {
        let is_callback = variable.function().is_some_and(|function| call::taking(function).is_some());
        let reach = if parameter.has(Flags::RECEIVER) || is_callback { Reach::Part } else { Reach::Whole };
        let declared = ast::Param::of(parameter).declared_type().map_or("", Node::text);
        let input = Input::WHOLE.at_most(reach).named(name.text());
        return Some(Input { is_selector: input.is_selector || LEXICON.answers.characters.has(declared), ..input });
    }
    let write = write?;
    let binds = |it: &Node<'_>| matches!(it.kind(), Kind::Loop | Kind::Case | Kind::Fits | Kind::Let | Kind::Assign);
    let holder = write.ancestors().take_while(|it| !it.is(Kind::Block)).find(binds)?;
    let input = match (holder.kind(), assignment(holder)) {
        (Kind::Loop, _) => trace(name.at(ast::Loop::of(holder).iterable()?), budget)?.at_most(Reach::Part),
        (Kind::Case, _) => trace(name.at(ast::Switch::cast(holder.parent()?)?.subject()?), budget)?.named(name.text()),
        (Kind::Fits, _) => trace(name.at(ast::Fits::of(holder).value()), budget)?.named(name.text()),
        // In a script, what is declared empty is filled from the input.
        (_, Some((_, value))) if value.size() == 1 && !value.is(Kind::Name) && !values::is_scalar(value) => {
            has_input_in(name.at(variable.scope)).then_some(Input::WHOLE)?
        }
        (_, Some((_, value))) => trace(name.at(value), budget)?,
        _ => return None,
    };
    // `key` is what code calls its input once that is fit for a table.
    let is_selector = input.reach != Reach::Measure && name.text() != "key" && input.named(name.text()).is_selector;
    Some(Input { is_selector: input.is_selector || is_selector, ..input })
}

/// Whether a name is read in the very assignment that writes it.
fn is_given_by(write: Node<'_>, read: Node<'_>) -> bool {
    write.ancestors().find(|each| !each.is(Kind::List)).is_some_and(|it| assignment(it).is_some() && it.contains(read))
}

/// Whether an expression is the standard input, or a call that reads it.
fn reads_input(code: NodeRef<'_>) -> bool {
    let values = &idioms(code.node).values;
    (is_listed(&values.inputs, code.node) || is_listed(&values.scanners, code.node)) && parameter_of(code).is_none()
}

pub fn has_input_in(code: NodeRef<'_>) -> bool {
    code.descendants().any(|each| reads_input(code.at(each)))
}

/// Whether a call runs a short function of its file, or a method of a reader, that reads the standard input.
fn calls_reader(call: NodeRef<'_>) -> bool {
    const SHORT: u32 = 60;
    let name = call.at(ast::root_of(call::callee(call.node)));
    let declared = variable_of(name).map(|it| it.declaration).filter(|it| it.is(Kind::Function));
    let reader =
        declared.or(Some(values::followed(name).node).filter(|it| it.has(Flags::CONSTRUCTS) || !it.is(Kind::Call)));
    reader.is_some_and(|it| it != name.node && it.size() < SHORT && has_input_in(call.at(it)))
}

pub fn is_output(node: Node<'_>) -> bool {
    node.is(Kind::Call) && is_listed(&idioms(node).values.outputs, node)
}

/// Whether an expression lies in what is returned or printed, itself or by way of a few variables.
pub fn is_answer(code: NodeRef<'_>) -> bool {
    const MOST_VARIABLES: usize = 3;
    reaches_output(code, MOST_VARIABLES)
}

fn reaches_output(code: NodeRef<'_>, variables: usize) -> bool {
    const MOST_READS: usize = 8;
    let is_condition = |node: Node<'_>| node.parent().and_then(ast::If::cast).is_some_and(|it| it.condition() == node);
    let mut users = code.lineage().take_while(|it| !it.is(Kind::Function) && !is_condition(*it));
    users.find_map(|user| {
        let list = call::known(user).filter(|(meaning, _)| *meaning == Meaning::Appends).map(|(_, list)| list);
        let target = assignment(user)
            .map(|(target, _)| target)
            .or(list)
            .and_then(|it| it.descendants().find(|it| it.is(Kind::Name)));
        match target.map(|target| code.at(target)) {
            _ if user.is(Kind::Return) || is_output(user) => Some(true),
            Some(name) => {
                let scope = variable_of(name).filter(|_| variables > 0).map(|variable| variable.scope);
                let later = scope.into_iter().flat_map(Node::descendants).filter(|it| it.id() >= user.end());
                let mut reads = later.filter(|it| is_read(*it) && it.text() == name.text()).take(MOST_READS);
                Some(reads.any(|read| reaches_output(code.at(read), variables - 1)))
            }
            None => (ast::is_statement(user) && !user.is(Kind::Tail)).then_some(false),
        }
    }) == Some(true)
}

/// Whether an expression has the same value for every input: a literal, a named constant or a formula of those.
pub fn is_fixed(code: NodeRef<'_>) -> bool {
    let is_variable = |name: NodeRef<'_>| {
        let is_written = || variable_of(name).is_some_and(|it| it.declaration.parent().and_then(assignment).is_some());
        let is_imported =
            variable_of(name).and_then(|it| it.declaration.parent()).is_some_and(|it| it.is(Kind::Import));
        name.text() == "this"
            || (is_local(name) && !is_imported)
            || (is_written() && !values::is_named_constant(name.node))
    };
    let is_open = |part: Node<'_>| match part.kind() {
        Kind::Name => is_variable(code.at(part)) || reads_input(code.at(part)),
        Kind::Call => call::arguments(part).next().is_none() && !values::is_literal(part),
        _ => matches!(part.kind(), Kind::Function | Kind::Await | Kind::Loop),
    };
    // A bare name in lower case may be a field of the object.
    let may_be_a_field = |part: Node<'_>| {
        part.is(Kind::Name) && code.language().data().implicit_receiver && part.text().starts_with(char::is_lowercase)
    };
    values::is_literal(code.node)
        || (code.present().is_some() && !code.descendants().any(|it| is_open(it) || may_be_a_field(it)))
}
