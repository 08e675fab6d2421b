//! Configuration that is written as a program, such as `eslint.config.js` or `conftest.py`.

use uphold_syntax::ast::{self, assignment, call, last_name, peel};
use uphold_syntax::{Kind, Meaning, Node};

use super::{MAX_DEPTH, Malformed, Tree};

/// A map of what the top level assigns, exports and defines. What it does only under a condition is left out.
pub fn read(module: Node<'_>) -> Result<Tree, Malformed> {
    if let Some(error) = module.file().errors().first() {
        return Err(Malformed::new(module.file().text().line_of(error.start), "it has a syntax error"));
    }
    Ok(Tree::map(1, module.children().filter_map(statement)))
}

fn statement(node: Node<'_>) -> Option<(String, Tree)> {
    let (name, tree) = match node.kind() {
        Kind::Export => (node.text(), value(ast::Export::of(node).value(), 0)),
        Kind::Function => {
            (node.text(), Tree::map(node.line(), ast::function::body(node)?.descendants().filter_map(effect)))
        }
        Kind::Call if call::meaning(node) == Some(Meaning::Appends) => {
            (last_name(call::receiver(node)?)?, value(ast::Call::of(node).argument(0)?, 0))
        }
        _ => {
            let (target, assigned) = assignment(node).filter(|(_, value)| !value.is(Kind::Load))?;
            (last_name(target)?, value(assigned, 0))
        }
    };
    Some((name.to_owned(), tree))
}

/// What a hook does: each name that it calls or reads from an object, `name=` for each that it assigns, and `filter`
/// for a choice among items.
fn effect(node: Node<'_>) -> Option<(String, Tree)> {
    let name = match node.kind() {
        Kind::Member => node.text().to_owned(),
        Kind::Assign if ast::Assign::of(node).target().is(Kind::Member) => {
            format!("{}=", ast::Assign::of(node).target().text())
        }
        Kind::Assign if ast::Assign::of(node).target().is(Kind::Index) => {
            let reorders = ast::Assign::of(node).value().is(Kind::Call)
                && last_name(call::callee(ast::Assign::of(node).value())) == Some("sorted");
            (!reorders && !ast::Index::of(ast::Assign::of(node).target()).index().is(Kind::String))
                .then(|| "filter".to_owned())?
        }
        Kind::Return if ast::Return::of(node).value().is_some() => "return".to_owned(),
        _ => return None,
    };
    Some((name, Tree::scalar(node.line(), "true")))
}

fn value(node: Node<'_>, depth: usize) -> Tree {
    let (node, line) = (peel(node), node.line());
    let inner = |node| value(node, depth + 1);
    match node.kind() {
        _ if depth > MAX_DEPTH => Tree::list(line, []),
        Kind::String | Kind::Number | Kind::Bool => Tree::scalar(line, node.text()),
        Kind::Spread => inner(ast::Spread::of(node).value()),
        Kind::List => Tree::list(line, node.children().map(inner)),
        Kind::Binary if node.text() == "+" => Tree::list(line, node.children().map(inner)),
        Kind::Record => Tree::map(
            line,
            node.children().filter_map(|entry| match entry.kind() {
                Kind::Pair => Some((ast::Pair::of(entry).key().text().to_owned(), inner(ast::Pair::of(entry).value()))),
                Kind::Spread => Some(("extends".to_owned(), inner(entry))),
                _ => None,
            }),
        ),
        Kind::Call => {
            let name = last_name(call::callee(node)).unwrap_or_default().to_owned();
            Tree::map(line, [(name, Tree::list(line, call::arguments(node).map(inner)))])
        }
        Kind::Function => {
            let returns = uphold_syntax::ast::function::returns(node);
            Tree::list(line, returns.map(|exit| inner(exit.child(0))))
        }
        // A preset, such as `js.configs.recommended`.
        Kind::Member | Kind::Index if call::dotted(node).contains(".configs.") => {
            Tree::map(line, [("extends".to_owned(), Tree::scalar(line, call::dotted(node)))])
        }
        _ => Tree::list(line, []),
    }
}
