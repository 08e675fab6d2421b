//! The vocabulary of the neutral form.

/// What a node is.
///
/// Each variant lists its children in order. `x?` is always there, but may be [`Kind::Missing`]; `x...` is any
/// number; `[x...]` is one [`Kind::Group`]. "Text" is [`crate::Node::text`]. Read the children by name,
/// through the wrappers in [`crate::ast`], such as [`crate::ast::If`].
///
/// Modifiers, references, casts, type arguments and type parameters are no children, but details of the node that they
/// are written on: see [`crate::Node::modifiers`] and the methods beside it. Parentheses, non-null assertions and
/// dereferences are not represented. An expression may stand wherever a statement does, and the other way round.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// An optional child that is absent.
    Missing,
    /// A list of children with no meaning of its own.
    Group,
    /// A construct that has no kind of its own: `child...`, all evaluated in order. Text: the grammar's name for
    /// it. Code that does not parse is also `Other`.
    Other,

    /// The file: `statement...`.
    Module,
    /// A module inside a file: `[Decorator...] Block`. Text: its name.
    Namespace,
    /// A class, struct, enum, interface, object type, trait or `impl` block: `[Decorator...] [base Type...] Block`.
    /// Fields and enum members are `Let`s in the block. Text: its name, without type parameters.
    Class,
    /// Any function, method or closure: `[Decorator...] [Param...] result-Type? Block?`. A body that is an
    /// expression is `Block(Return(expression))`. Text: its own name, empty if it has none.
    Function,
    /// `[Decorator...] target Type? default?`. The target is `Missing` for a parameter with no name.
    Param,
    /// A decorator, annotation or attribute: a `Name`, `Member` or `Call`. Text: empty.
    Decorator,
    /// A declared type: `path?`, the `Name` or `Member` of the class whose methods a value of this type has, seen
    /// through pointers, optionals, promises and results. Text: the whole type without white space.
    /// [`crate::Node::written_type`] has its structure.
    Type,
    /// One imported name: `local-Name? imported-Name?`. With no imported name the local stands for the module
    /// itself. Text: the module as it is spelled.
    Import,
    /// Offers a value to importers under a name: `value`. Text: the name, `default` for the module's own value. A
    /// declaration that is exported where it stands is only flagged [`Flags::PUBLIC`].
    Export,
    /// Declares a variable, constant or field: `[Decorator...] target Type? value?`.
    Let,
    /// `target value`. Text: empty, or the operator of a compound assignment without `=`, such as `+`.
    ///
    /// A target is a `Name`, `Member` or `Index`, or destructures with `List`, `Record`, `Spread`, a `Call` whose
    /// arguments are targets (`Some(x)`), or an `Assign` that gives a default.
    Assign,

    /// `statement...`. Text: a label that `Break` can name.
    Block,
    /// The last child of a block that has a value: `expression`.
    Tail,
    /// A statement or a conditional expression: `condition then else?`.
    If,
    /// Every loop and comprehension: `target? iterable? condition? body step? else?`. With neither an iterable nor
    /// a condition it runs until it is left. Text: its label.
    Loop,
    /// `subject? Case...`. With no subject, each case's patterns are conditions. Text: its label.
    Switch,
    /// `[pattern...] guard? Block`. No pattern means any value. A pattern is a value to compare with, or a target.
    Case,
    /// Whether a value fits a pattern, whose names it binds: `pattern value`. The names are visible in the
    /// enclosing `If` or `Loop`; directly under `Not`, in the enclosing block.
    Fits,
    /// `Block [Catch...] else-Block? finally-Block?`.
    Try,
    /// `[Type...] target? Block`. No type means anything.
    Catch,
    /// A block that holds resources or a lock: `[resource...] Block`. A resource is a `Let` or an expression.
    With,
    /// `value?`. Several values are one `List`.
    Return,
    /// `value?`.
    Throw,
    /// `value?`. Text: a label.
    Break,
    /// No children. Text: a label.
    Continue,
    /// No children. Text: the name of a `Label` in the same function.
    Goto,
    /// A place that a `Goto` may name. No children. Text: its name.
    Label,
    /// Runs when the function ends: `Call`.
    Defer,
    /// Starts and is not waited for: `Call`.
    Spawn,
    /// An assertion that is part of the language: `condition message?`.
    Assert,

    /// Text: the identifier. `this` and `super` are names, and a macro's name ends in `!`.
    Name,
    /// `object`. Text: the member's name.
    Member,
    /// `object index`.
    Index,
    /// `callee argument...`. A keyword argument is a `Pair`.
    Call,
    /// A keyword argument or a field: `key value`. A key that is an identifier is a `String`.
    Pair,
    /// `value`, unpacked into the surrounding list.
    Spread,
    /// A module that is loaded by an expression, such as `require("fs")`. Text: the module as it is spelled.
    Load,
    /// Text: the value, with escapes decoded.
    String,
    /// Text: the value as written, in lower case, with no separators or type suffix.
    Number,
    /// Text: `true` or `false`.
    Bool,
    /// `None`, `null`, `undefined` or `nil`.
    Null,
    /// A string with values in it: `part...`, each a `String` or an expression.
    Template,
    /// An array, list, tuple or set: `element...`.
    List,
    /// An object, dictionary, struct literal or JSX element: `type-path? entry...`, each entry a `Pair`, a `Spread`
    /// or a positional value. A method is a `Pair` whose value is a `Function`.
    Record,
    /// `operand`. `a != b` is `Not(Binary ==)`, and so are `is not` and `not in`.
    Not,
    /// `left right`, where the right side runs only if the left is true.
    And,
    /// `left right`, where the right side runs only if the left is false. Text: empty, or `??`.
    Or,
    /// `operand`. Text: the operator.
    Unary,
    /// `left right`. Text: the operator; every kind of equality or identity is `==`.
    Binary,
    /// `operand`.
    Await,
    /// Returns the operand's error, or else has its value: `operand`.
    Propagate,
    /// `value?`.
    Yield,
}

bitflags::bitflags! {
    /// Details of a node. Patterns ignore them.
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
    pub struct Flags: u32 {
        /// `Name`: this occurrence declares a variable, parameter or import.
        const BINDS = 1;
        /// `Name` that binds: visible in the whole function, whatever the language's scoping.
        const HOISTED = 1 << 1;
        /// A declaration that other modules may use, or an `Import` that passes the name on.
        const PUBLIC = 1 << 2;
        /// `Function`.
        const ASYNC = 1 << 3;
        /// `Function`, `Let` or `Block` in a class that belongs to no instance.
        const STATIC = 1 << 4;
        /// `Function` that reports failure in its result: a Go `error`, a Rust `Result`.
        const FALLIBLE = 1 << 5;
        /// `Function` that runs when its class is called, or a `Call` written with `new`.
        const CONSTRUCTS = 1 << 6;
        /// `Param` that stands for the object itself, and that a call does not pass among its arguments.
        const RECEIVER = 1 << 7;
        /// `Param` that takes the remaining positional arguments.
        const REST = 1 << 8;
        /// `Param` that can only be passed by name; with `REST`, it takes the remaining named arguments.
        const NAMED_ONLY = 1 << 9;
        /// `Param` that cannot be passed by name, in a language where others can.
        const POSITIONAL_ONLY = 1 << 10;
        /// `Param` or field that may be left out although it has no default. `Call` that is left out if its callee, or an
        /// object on the way to that, is null; but the callee has the flag if only its own object decides.
        const OPTIONAL = 1 << 11;
        /// `Param` of a constructor that also declares a field.
        const FIELD = 1 << 12;
        /// `Class` that adds methods to a type declared elsewhere, as `impl` does. `Function` that is called as a
        /// method of its first parameter.
        const EXTENSION = 1 << 13;
        /// `Class` that is an interface or trait.
        const INTERFACE = 1 << 14;
        /// `Import` of all the module's names.
        const WILDCARD = 1 << 15;
        /// `Import` that only names something and is no dependency: type-only, Rust's `mod`, the file's own package.
        const INERT = 1 << 16;
        /// `Member` that is written as a path, such as `a::b`.
        const PATH = 1 << 17;
        /// `Loop` whose body runs before its condition.
        const BODY_FIRST = 1 << 18;
        /// `Loop` that is an expression and collects the `Tail` of its body.
        const COMPREHENSION = 1 << 19;
        /// `Switch` in which some case always matches.
        const EXHAUSTIVE = 1 << 20;
        /// `Switch` that a `Break` with no label leaves.
        const BREAKABLE = 1 << 21;
        /// `Case` whose end leads into the next case.
        const FALLS_THROUGH = 1 << 22;
        /// `Let` that cannot be assigned again.
        const CONSTANT = 1 << 23;
        /// `Function`, `Class` or `Namespace` that exists only for tests, inside a file of any kind.
        const TEST = 1 << 24;
        /// `Return`, `Tail`, `Defer` or other node that the source does not spell out.
        const IMPLICIT = 1 << 25;
        /// `Function` that runs when its name is read, as a property does.
        const GETTER = 1 << 26;
        /// `Function` or `Let` that the preprocessor puts in the place of its name.
        const MACRO = 1 << 27;
        /// `Class` that other declarations of the same name add to.
        const PARTIAL = 1 << 28;
        /// An argument that is a call's block, or the `Param` that takes it, wherever they stand among the others.
        const TRAILING = 1 << 29;
        /// `Loop` whose target takes each key or position, and only after that the item.
        const OVER_KEYS = 1 << 31;
    }
}
