//! Looks names up in a language's testing data.

use crate::product::callee_name;
use smol_str::{SmolStr, format_smolstr};
use uphold_db::NodeRef;
use uphold_grammars::testing::{Forms, Role, TestingData, Usage};
use uphold_syntax::ast::{self, call, peel};
use uphold_syntax::{Flags, Kind, Language, Node};

use crate::code::parameter_of;
use crate::lexicon::LEXICON;
use crate::product::values::followed;

pub fn data(language: Language) -> &'static TestingData {
    language.data().testing()
}

/// The name of a call, in each of the ways that the data can list it.
pub struct Called<'a> {
    pub name: &'a str,
    /// The last name of the object or module.
    pub qualifier: Option<&'a str>,
    pub object: Option<NodeRef<'a>>,
    data: &'static TestingData,
    /// Each with whether the object is then the first operand.
    spellings: Vec<(SmolStr, bool)>,
}

impl<'a> Called<'a> {
    pub fn of(call: NodeRef<'a>) -> Self {
        let callee = call::callee(call.node);
        let name = ast::last_name(callee).unwrap_or_default();
        let object = ast::member(callee).map(|(object, _)| call.at(peel(object)));
        let qualifier = object.and_then(|object| match object.kind() {
            _ if is_context(object) => Some("t"),
            Kind::Call => ast::last_name(call::callee(object.node)),
            _ => ast::last_name(object.node),
        });
        let mut spellings = Vec::with_capacity(3);
        match object {
            None => spellings.push((name.into(), false)),
            Some(_) => {
                spellings.extend(qualifier.map(|qualifier| (format_smolstr!("{qualifier}.{name}"), false)));
                spellings.extend((!callee.has(Flags::PATH)).then(|| (format_smolstr!(".{name}"), true)));
            }
        }
        spellings.push((format_smolstr!("*{name}"), false));
        Called { name, qualifier, object, data: data(call.language()), spellings }
    }

    pub fn is(&self, role: Role) -> bool {
        self.as_role(role).is_some()
    }

    /// If the call has a role, whether it has it as a method of its first operand.
    pub fn as_role(&self, role: Role) -> Option<bool> {
        let names = self.data.roles.get(&role)?;
        self.spellings.iter().find(|(spelling, _)| names.contains(spelling.as_str())).map(|(_, is_method)| *is_method)
    }

    pub fn usage(&self, forms: &Forms) -> Option<(Usage, bool)> {
        self.spellings.iter().find_map(|(spelling, is_method)| Some((forms.get(spelling)?, *is_method)))
    }
}

/// Whether an expression is the object that the runner passes to a test.
pub fn is_context(code: NodeRef<'_>) -> bool {
    let data = data(code.language());
    match code.kind() {
        Kind::Call => code.size() <= 3 && data.lists(Role::Context, callee_name(code.node)),
        Kind::Name => {
            let has_the_type = |prefix: &String| {
                parameter_of(code)
                    .and_then(|it| ast::Param::of(it).declared_type())
                    .is_some_and(|it| it.text().trim_start_matches('*').starts_with(prefix))
            };
            data.lists(Role::Context, code.text()) || data.context_type.as_ref().is_some_and(has_the_type)
        }
        _ => false,
    }
}

/// Whether an operand is a variable whose name says that it holds the expected value.
pub fn is_expectation(operand: Node<'_>) -> bool {
    ast::last_name(operand).is_some_and(|name| LEXICON.tests.expected.starts(name))
}

/// One word of a chain such as `it.each(rows)` or `expect(x).not.toBe(1)`.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub name: &'a str,
    /// The `Name` or `Member`.
    pub word: Node<'a>,
    pub call: Option<Node<'a>>,
}

/// The words of a chain, first to last.
pub fn chain(mut node: Node<'_>) -> Vec<Link<'_>> {
    let (mut links, mut call) = (Vec::new(), None);
    loop {
        match node.kind() {
            Kind::Call => call = Some(node),
            Kind::Member | Kind::Name => links.push(Link { name: node.text(), word: node, call: call.take() }),
            Kind::Index if let Some((_, name)) = ast::member(node) => {
                links.push(Link { name, word: node, call: call.take() });
            }
            Kind::Await | Kind::Propagate | Kind::Tail | Kind::Decorator => {}
            _ => break,
        }
        let Some(inner) = node.children().next() else { break };
        node = inner;
    }
    links.reverse();
    links
}

/// The words of a call that may declare a test, with an alias such as `const slow = it.skip` spelled out. Of a choice
/// such as `isCi ? it.skip : it` it gives the longer side, and the choice itself.
pub fn declaring_chain(call: NodeRef<'_>) -> (Vec<Link<'_>>, Option<NodeRef<'_>>) {
    let (written, root) = (chain(call.node), ast::root_of(call::callee(call.node)));
    let value = if root.is(Kind::Name) { followed(call.at(root)) } else { call.at(root) };
    let choice = value.is(Kind::If).then_some(value);
    let spelled = match choice {
        Some(choice) => choice.children().skip(1).map(chain).max_by_key(Vec::len).unwrap_or_default(),
        None if value.node != root => chain(value.node),
        None => Vec::new(),
    };
    let data = data(call.language());
    match spelled.first().is_some_and(|first| data.lists(Role::Test, first.name) || data.lists(Role::Suite, first.name))
    {
        true => {
            (spelled.into_iter().chain(written.into_iter().skip(usize::from(root.is(Kind::Name)))).collect(), choice)
        }
        false => (written, None),
    }
}

/// The last word of each decorator of a function, class or namespace.
pub fn decorators(declaration: Node<'_>) -> impl Iterator<Item = Link<'_>> {
    ast::Decorated::cast(declaration)
        .into_iter()
        .flat_map(ast::Decorated::decorators)
        .filter_map(|decorator| chain(decorator).pop())
}

/// The value of a keyword argument or a field.
pub fn keyed(node: Node<'_>) -> Option<(&str, Node<'_>)> {
    ast::Pair::cast(node).map(|pair| (pair.key().text(), pair.value()))
}
