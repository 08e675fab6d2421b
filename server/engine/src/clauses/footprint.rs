//! What some statements leave behind for the rest of their function, besides the calls that they make.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::values::Value;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Kind, Meaning, Node};

use crate::affected::makes_code;

#[derive(Default)]
pub struct Footprint<'a> {
    /// The statement after them may not run.
    pub jumps: bool,
    /// What they return, or assign to something that outlives them: each target, and each value.
    pub stored: Vec<NodeRef<'a>>,
}

impl<'a> Footprint<'a> {
    /// `None` if they do anything else, such as to declare a function or to open a block.
    pub fn of(view: &View<'a>, statements: &[NodeRef<'a>]) -> Option<Self> {
        let mut footprint = Footprint::default();
        for code in statements.iter().flat_map(|statement| statement.descendants().map(|node| statement.at(node))) {
            match code.kind() {
                Kind::Call if matches!(call::meaning(code.node), Some(Meaning::Releases | Meaning::Selects)) => {
                    return None;
                }
                Kind::Call => {
                    footprint.jumps |=
                        !matches!(call::meaning(code.node), None | Some(Meaning::Logs)) || view.is_fatal(code)
                }
                Kind::Let | Kind::Assign => {
                    let (target, value) = assignment(code.node)?;
                    if !is_confined(code.at(target), statements) {
                        footprint
                            .stored
                            .extend([code.at(target)].into_iter().chain(value.present().map(|it| code.at(it))));
                    }
                }
                Kind::Return | Kind::Tail => {
                    footprint.jumps = true;
                    footprint.stored.extend(code.children().filter_map(Node::present).map(|value| code.at(value)));
                }
                Kind::Loop => {
                    footprint.jumps = true;
                    footprint.stored.extend(ast::Loop::of(code).target().filter(|it| !is_confined(*it, statements)));
                }
                Kind::Throw | Kind::Break | Kind::Continue | Kind::Propagate | Kind::Assert => footprint.jumps = true,
                Kind::If | Kind::Block | Kind::Group | Kind::Type | Kind::Not | Kind::And | Kind::Or => {}
                Kind::Name
                | Kind::Member
                | Kind::Index
                | Kind::Pair
                | Kind::List
                | Kind::Record
                | Kind::Unary
                | Kind::Binary => {}
                Kind::String | Kind::Number | Kind::Bool | Kind::Null | Kind::Template | Kind::Missing => {}
                _ => return None,
            }
        }
        Some(footprint)
    }

    /// Whether nothing that they store or pass on can decide what some other call runs.
    pub fn is_only_data(&self, view: &View<'a>, statements: &[NodeRef<'a>]) -> bool {
        let is_data = |code: &NodeRef<'a>| {
            let is_plain = |value: &Value| matches!(value, Value::Literal(_) | Value::Outside | Value::Parameter(_));
            // A variable whose type is not written takes it from what it is given, and so does a function's result.
            let has_type = || match code.parent().map(Node::kind) {
                Some(Kind::Return | Kind::Tail) => {
                    function::enclosing(code.node).is_some_and(|it| ast::Function::of(it).result_type().is_some())
                }
                _ => code
                    .outline
                    .variable(code.node)
                    .and_then(|it| ast::declarer(it.declaration))
                    .and_then(ast::Declaration::cast)
                    .is_some_and(|it| it.declared_type().is_some()),
            };
            let is_a_value = code.parent().and_then(assignment).is_some_and(|(_, value)| value == code.node);
            (is_a_value || has_type()) && view.values(*code).iter().all(is_plain)
        };
        self.stored.iter().all(is_data) && !statements.iter().any(|statement| makes_code(view, *statement))
    }
}

/// Whether a target only names local variables that no other statement mentions.
fn is_confined<'a>(target: NodeRef<'a>, statements: &[NodeRef<'a>]) -> bool {
    if target.is(Kind::List) {
        return target.children().all(|part| is_confined(target.at(part), statements));
    }
    let variable = target.variable();
    // The name counts and not the variable, since a new one may hide another from the code below.
    let is_elsewhere = |name: Node<'a>| {
        name.is(Kind::Name) && name.text() == target.text() && !statements.iter().any(|it| it.contains(name))
    };
    let is_blank = target.is(Kind::Name) && target.text() == "_" && variable.is_none();
    is_blank || (variable.is_some_and(|it| it.is_local()) && !target.unit().descendants().any(is_elsewhere))
}
