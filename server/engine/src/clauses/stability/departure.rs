//! Where code departs from its frozen version, other than by what may be added to it.

use uphold_grammars::testing::Role;
use uphold_syntax::ast::function;
use uphold_syntax::ast::{self, assignment, call, peel};
use uphold_syntax::pattern::name_fits;
use uphold_syntax::{Flags, Kind, Node};

use super::layout::same_code;

/// What may be added to frozen code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Additions {
    Nothing,
    Tests,
    AtTheEnd,
}

pub fn only_inline_tests_differ(old: Node<'_>, new: Node<'_>) -> bool {
    old.children().count() == new.children().count()
        && old.children().zip(new.children()).all(|(old, new)| {
            same_code(old, new) || (old.has(Flags::TEST) && departure(old, new, Additions::Tests).is_none())
        })
}

/// The node of the new code at which it first departs from the old, other than by allowed additions.
pub fn departure<'n>(old: Node<'_>, new: Node<'n>, additions: Additions) -> Option<Node<'n>> {
    if same_code(old, new) {
        return None;
    }
    if (old.kind(), old.text(), old.flags()) != (new.kind(), new.text(), new.flags())
        || old.fingerprint() == new.fingerprint()
    {
        return Some(new);
    }
    let is_class_body = new.is(Kind::Block)
        && new.parent().is_some_and(|parent| matches!(parent.kind(), Kind::Class | Kind::Namespace));
    let is_list = matches!(new.kind(), Kind::List | Kind::Record);
    // What is already in a list stays as it is, lists inside it too.
    let inner = if additions == Additions::AtTheEnd && new.is(Kind::List) { Additions::Nothing } else { additions };
    let mut olds = old.children().peekable();
    let mut previous = None::<Node<'n>>;
    for child in new.children() {
        let may_be_added = match additions {
            Additions::Nothing => false,
            Additions::Tests => {
                (new.is(Kind::Module) || is_class_body || is_suite_body(new)) && is_test_or_import(child, old)
            }
            Additions::AtTheEnd if olds.peek().is_none() => is_list || is_class_body || new.is(Kind::Module),
            // A run of constants is a list too, though other declarations follow it.
            Additions::AtTheEnd => {
                child.is(Kind::Import)
                    || ((is_class_body || new.is(Kind::Module))
                        && is_list_item(child, previous)
                        && !olds.peek().is_some_and(|next| next.is(Kind::Let)))
            }
        };
        let kept = olds.peek().map(|&next| {
            if additions == Additions::Tests && widens_import(next, child) {
                None
            } else {
                departure(next, child, inner)
            }
        });
        match kept {
            Some(None) => drop(olds.next()),
            _ if may_be_added => {}
            found => return Some(found.flatten().filter(|found| found.present().is_some()).unwrap_or(child)),
        }
        previous = Some(child);
    }
    olds.next().map(|_| previous.unwrap_or(new))
}

fn is_list_item(constant: Node<'_>, previous: Option<Node<'_>>) -> bool {
    constant.is(Kind::Let) && previous.is_some_and(|previous| previous.is(Kind::Let))
}

/// The body of a callback that groups tests, as that of `describe` does.
fn is_suite_body(block: Node<'_>) -> bool {
    let callback = block.parent().filter(|parent| block.is(Kind::Block) && parent.is(Kind::Function));
    callback.and_then(call::taking).is_some() && block.children().any(is_titled_call)
}

fn is_titled_call(statement: Node<'_>) -> bool {
    let call = peel(statement);
    call.is(Kind::Call)
        && matches!(call::argument(call, 0).kind(), Kind::String | Kind::Template)
        && call::callback(call).is_some()
}

/// Whether a statement adds a test or an import, and changes nothing about the tests that were there.
fn is_test_or_import(added: Node<'_>, old: Node<'_>) -> bool {
    match added.kind() {
        Kind::Import => true,
        Kind::Function | Kind::Class | Kind::Namespace => {
            !is_hook(added)
                && !old.children().any(|each| each.text() == added.text() || ast::local_name(each) == added.text())
        }
        _ => loads(added).is_some() || (is_titled_call(added) && !affects_other_tests(peel(added))),
    }
}

/// Whether a runner runs a declaration around the tests that were there.
fn is_hook(declaration: Node<'_>) -> bool {
    let testing = declaration.file().language().data().testing();
    let is_listed = |name: &str| testing.surrounding.iter().any(|pattern| name_fits(pattern, name));
    let marks = function::wrappers(declaration).into_iter().flat_map(Node::descendants);
    is_listed(declaration.text()) || marks.filter(|node| !node.is(Kind::String)).any(|node| is_listed(node.text()))
}

/// Whether a call such as `it.only(…)` or `jest.mock(…)` keeps other tests from running as they did.
fn affects_other_tests(titled: Node<'_>) -> bool {
    let (testing, callee) = (titled.file().language().data().testing(), call::dotted(call::callee(titled)));
    let is_selecting = |name: &str| testing.lists(Role::Focus, name) || testing.lists(Role::Hook, name);
    testing.lists(Role::PatchModule, &callee) || callee.split('.').any(is_selecting)
}

/// The target and the module of `const { a } = require("m")`.
fn loads(statement: Node<'_>) -> Option<(Node<'_>, &str)> {
    let (target, value) = assignment(statement)?;
    Some(ast::root_of(peel(value))).filter(|root| root.is(Kind::Load)).map(|load| (target, load.text()))
}

/// Whether two statements import from one module, the new one all that the old one did.
fn widens_import(old: Node<'_>, new: Node<'_>) -> bool {
    let has_all = |(old, new): (Node<'_>, Node<'_>)| {
        old.is(Kind::Record)
            && old.children().all(|name| new.children().any(|each| each.fingerprint() == name.fingerprint()))
    };
    (old.is(Kind::Import) && old.fingerprint() == new.fingerprint())
        || loads(old).zip(loads(new)).is_some_and(|(old, new)| old.1 == new.1 && has_all((old.0, new.0)))
}
