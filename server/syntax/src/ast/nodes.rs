//! Names for the children of each [`Kind`], in place of their positions.
//!
//! `ast::If::cast(node)?.else_branch()` asks what kind a node is, and `ast::If::of(node).else_branch()` suits code
//! that already knows. A wrapper holds a [`Node`], or a [`Handle`] that knows more, and gives its children as the
//! same type. It costs nothing at run time.
//!
//! | in [`Kind`]'s layout | the accessor gives |
//! | --- | --- |
//! | `x` | a node, which is [`Kind::Missing`] only in code that does not parse |
//! | `x?` | an `Option` |
//! | `x...` and `[x...]` | an iterator |

use std::ops::Deref;

use crate::{Kind, Node};

/// A [`Node`], or something that holds one and can move to another node of the same file.
pub trait Handle<'a>: Copy {
    fn node(self) -> Node<'a>;
    fn moved_to(self, node: Node<'a>) -> Self;
}

impl<'a> Handle<'a> for Node<'a> {
    #[inline]
    fn node(self) -> Node<'a> {
        self
    }

    #[inline]
    fn moved_to(self, node: Node<'a>) -> Self {
        node
    }
}

macro_rules! accessor {
    ($name:ident: one $position:literal) => {
        #[inline]
        pub fn $name(self) -> N {
            self.0.moved_to(self.0.node().child($position))
        }
    };
    ($name:ident: optional $position:literal) => {
        #[inline]
        pub fn $name(self) -> Option<N> {
            self.0.node().child($position).present().map(|child| self.0.moved_to(child))
        }
    };
    ($name:ident: inside $position:literal) => {
        #[inline]
        pub fn $name(self) -> impl Iterator<Item = N> + Clone {
            self.0.node().child($position).children().map(move |child| self.0.moved_to(child))
        }
    };
    ($name:ident: from $position:literal) => {
        #[inline]
        pub fn $name(self) -> impl Iterator<Item = N> + Clone {
            self.0.node().children().skip($position).map(move |child| self.0.moved_to(child))
        }
    };
}

macro_rules! wrappers {
    ($($wrapper:ident($($kind:ident)|+) { $($name:ident: $shape:ident $position:literal),* })*) => {$(
        #[doc = concat!("A node of one of these kinds:" $(, " [`Kind::", stringify!($kind), "`]")+, ".")]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $wrapper<N>(N);

        impl<'a, N: Handle<'a>> $wrapper<N> {
            /// `None` for a node of another kind.
            #[inline]
            pub fn cast(node: N) -> Option<Self> {
                matches!(node.node().kind(), $(Kind::$kind)|+).then_some(Self(node))
            }

            /// For a node that is known to be of this kind.
            #[inline]
            #[track_caller]
            pub fn of(node: N) -> Self {
                debug_assert!(Self::cast(node).is_some(), "{:?} is no {}", node.node().kind(), stringify!($wrapper));
                Self(node)
            }

            $(accessor!($name: $shape $position);)*
        }

        impl<N> Deref for $wrapper<N> {
            type Target = N;

            #[inline]
            fn deref(&self) -> &N {
                &self.0
            }
        }
    )*};
}

wrappers! {
    Namespace(Namespace) { decorators: inside 0, body: one 1, statements: inside 1 }
    Class(Class) { decorators: inside 0, bases: inside 1, base_list: one 1, body: one 2, members: inside 2 }
    Function(Function) {
        decorators: inside 0, parameters: inside 1, parameter_list: one 1,
        result_type: optional 2, body: optional 3, body_or_missing: one 3
    }
    Param(Param) { decorators: inside 0, target: one 1, declared_type: optional 2, default: optional 3 }
    Let(Let) { decorators: inside 0, target: one 1, declared_type: optional 2, value: optional 3 }
    Declaration(Let | Param) { decorators: inside 0, target: one 1, declared_type: optional 2, value: optional 3 }
    Decorated(Namespace | Class | Function | Param | Let) { decorators: inside 0, decorator_list: one 0 }
    Typed(Function | Param | Let) { declared_type: optional 2 }
    Decorator(Decorator) { expression: one 0 }
    Type(Type) { path: optional 0 }
    Import(Import) { local: optional 0, imported: optional 1 }
    Export(Export) { value: one 0 }
    Assign(Assign) { target: one 0, value: one 1 }

    Block(Block | Module) { statements: from 0 }
    Tail(Tail) { value: one 0 }
    If(If) { condition: one 0, then_branch: one 1, else_branch: optional 2 }
    Loop(Loop) {
        target: optional 0, iterable: optional 1, condition: optional 2,
        body: one 3, step: optional 4, else_branch: optional 5
    }
    Switch(Switch) { subject: optional 0, cases: from 1 }
    Case(Case) { patterns: inside 0, guard: optional 1, body: one 2 }
    Fits(Fits) { pattern: one 0, value: one 1 }
    Try(Try) { body: one 0, catches: inside 1, else_branch: optional 2, finally: optional 3 }
    Catch(Catch) { types: inside 0, target: optional 1, body: one 2 }
    With(With) { resources: inside 0, body: one 1 }
    Return(Return) { value: optional 0 }
    Throw(Throw) { value: optional 0 }
    Break(Break) { value: optional 0 }
    Yield(Yield) { value: optional 0 }
    Defer(Defer) { call: one 0 }
    Spawn(Spawn) { call: one 0 }
    Assert(Assert) { condition: one 0, message: optional 1 }

    Selection(Member | Index) { object: one 0 }
    Member(Member) { object: one 0 }
    Index(Index) { object: one 0, index: one 1 }
    Call(Call) { callee: one 0, arguments: from 1 }
    Pair(Pair) { key: one 0, value: one 1 }
    Spread(Spread) { value: one 0 }
    Template(Template) { pieces: from 0 }
    List(List) { elements: from 0 }
    Record(Record) { type_path: optional 0, entries: from 1 }
    Applied(Call | Record) { head: one 0 }
    Unary(Unary | Not | Await | Propagate) { operand: one 0 }
    Binary(Binary | And | Or) { left: one 0, right: one 1 }
}

impl<'a, N: Handle<'a>> Call<N> {
    /// An argument by its position, from 0.
    #[inline]
    pub fn argument(self, position: usize) -> Option<N> {
        self.arguments().nth(position)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{Language, SourceFile, Text};

    #[test]
    fn accessors_follow_the_layout_of_each_kind() {
        let code = "@d\ndef f(a: A = 1) -> R:\n  for x in xs:\n    if x: g(x, k=2)\n  try: h()\n  except E as e: i()\n";
        let file = SourceFile::parse(Language::Python, Arc::new(Text::new(code)), None).unwrap();
        let nodes = || file.root().descendants();

        let function = nodes().find_map(Function::cast).unwrap();
        assert_eq!(Vec::from_iter(function.decorators().map(Node::source)), ["@d"]);
        assert_eq!(function.result_type().map(Node::text), Some("R"));
        let parameter = Param::of(function.parameters().next().unwrap());
        assert_eq!((parameter.target().text(), parameter.default().map(Node::text)), ("a", Some("1")));

        let each = nodes().find_map(Loop::cast).unwrap();
        assert_eq!((each.iterable().map(Node::text), each.condition()), (Some("xs"), None));
        let branch = nodes().find_map(If::cast).unwrap();
        assert_eq!((branch.condition().text(), branch.else_branch()), ("x", None));
        assert_eq!(Loop::cast(*branch), None);

        let call = nodes().find_map(Call::cast).unwrap();
        assert_eq!(call.argument(1).and_then(Pair::cast).map(|pair| pair.key().text()), Some("k"));
        let catch = nodes().find_map(Catch::cast).unwrap();
        assert_eq!((catch.types().count(), catch.target().map(Node::text)), (1, Some("e")));
    }
}
