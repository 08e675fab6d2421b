//! `definition-shadowed`: a second definition of a name in one scope.

use rustc_hash::FxHashMap;
use uphold_db::NodeRef;
use uphold_diff::declaration;
use uphold_engine::Finding;
use uphold_semantic::View;
use uphold_syntax::ast::{self, function};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Extensions, Flags, Kind, Modifiers, Node};

use crate::code::{is_conditional, is_target};
use crate::context::Context;
use crate::findings::{Details, by_cause, head_location};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "definition-shadowed",
    what: "The change leaves two definitions of a function, method, class, constant or key in one scope, or a \
        definition with the name of an import.\n\n\
        It stays quiet about overloads, getters and setters, branches for platforms, functions that a decorator \
        registers, and a name that is used before it is defined again.",
    why: "Only one of the two counts, so either the edit has no effect or it replaces code that nobody meant to touch.",
    example: Example {
        before: &[("price.js", "function total(cart) {\n  return cart.net + cart.tax;\n}\n")],
        after: &[(
            "price.js",
            "function total(cart) {\n  return cart.net + cart.tax;\n}\nfunction total(cart) {\n  return cart.net;\n}\n",
        )],
    },
    cannot_see: "Definitions in different scripts of one page, keys of data files, and a function that is replaced from \
        another module.",
    run,
};

#[derive(Clone, Copy)]
struct Definition<'a> {
    /// The statement or entry.
    item: NodeRef<'a>,
    name: &'a str,
    /// The function or class, or else the item.
    value: Node<'a>,
}

fn run(context: &Context<'_>) -> Vec<Finding> {
    let mut found = Vec::new();
    for file in context.files.iter().filter(|file| file.is_wanted && file.new_error.is_none()) {
        let Some(module) = file.new_module() else { continue };
        let edited = file.edited_span();
        let is_edited = |node: Node<'_>| node.span().start <= edited.end && edited.start <= node.span().end;
        let mut pairs = clashes(&context.new, module, &is_edited);
        if let Some(old) = file.old_module().filter(|_| !pairs.is_empty()) {
            for (earlier, _) in clashes(&context.old, old, &|_| true) {
                pairs.iter().position(|(first, _)| first.name == earlier.name).map(|index| pairs.remove(index));
            }
        }
        found.extend(pairs.into_iter().map(|(first, second)| {
            let is_added = is_edited(second.item.node) && second.item.file == module.file;
            let (here, other) = if is_added { (second, first) } else { (first, second) };
            let finding = CHECK
                .finding(place(here), format!("`{}` is defined twice in one scope", here.name))
                .related(place(other), "the other definition")
                .help("Merge the two, or rename one.");
            (file.path, finding)
        }));
    }
    by_cause(found)
}

fn place(definition: Definition<'_>) -> uphold_db::Location {
    let is_named = matches!(definition.value.kind(), Kind::Function | Kind::Class);
    if is_named { definition.item.at(definition.value).name_location() } else { head_location(definition.item) }
}

/// The definitions that hide one another, in the scopes that `is_edited` accepts.
fn clashes<'a>(
    view: &View<'a>,
    module: NodeRef<'a>,
    is_edited: &dyn Fn(Node<'a>) -> bool,
) -> Vec<(Definition<'a>, Definition<'a>)> {
    let is_scope =
        |node: &Node<'a>| matches!(node.kind(), Kind::Module | Kind::Block | Kind::Record) && is_edited(*node);
    let mut found = Vec::new();
    for scope in module.descendants_until(|node| !node.is(Kind::Group) && !is_edited(node)).filter(is_scope) {
        let mut earlier = FxHashMap::<&str, Vec<Definition<'a>>>::default();
        for second in definitions(module.at(scope)) {
            let namesakes = earlier.entry(second.name).or_default();
            found.extend(
                namesakes
                    .iter()
                    .rev()
                    .take(MOST_OVERLOADS)
                    .find(|first| hides(**first, second))
                    .map(|first| (*first, second)),
            );
            namesakes.push(second);
        }
    }
    // Where a folder is one scope, a file for some platforms only is named after them or says so in a directive.
    let is_in_every_build = |module: &NodeRef<'a>| {
        !module.node.file().text().as_str().contains("go:build")
            && !module.path.rsplit('/').next().is_some_and(|it| it.contains('_'))
    };
    if module.language().data().extensions == Extensions::Folder && is_in_every_build(&module) {
        let neighbours: Vec<_> = view.program.in_folder(folder_of(module.path)).collect();
        for own in definitions(module).filter(|own| is_edited(own.item.node) && !own.item.is(Kind::Import)) {
            let files = neighbours.iter().filter(|&&file| {
                file != module.file
                    && view.program.language(file) == Some(module.language())
                    && view.mentions(file, own.name)
            });
            let mut others =
                files.filter_map(|&file| view.module(file).ok()).filter(is_in_every_build).flat_map(definitions);
            found.extend(others.find(|other| other.name == own.name && hides(own, *other)).map(|other| (own, other)));
        }
    }
    found
}

/// How many earlier definitions of a name each one is compared with.
const MOST_OVERLOADS: usize = 32;

fn definitions<'a>(scope: NodeRef<'a>) -> impl Iterator<Item = Definition<'a>> {
    let is_outer = function::enclosing(scope.node).is_none() || scope.parent().is_some_and(|it| it.is(Kind::Class));
    scope.node.children().filter_map(move |item| {
        let (name, value) = match item.kind() {
            Kind::Function => (item.text(), function::body(item).filter(|_| !function::is_macro(item)).map(|_| item)?),
            Kind::Class if !item.flags().intersects(Flags::EXTENSION | Flags::INTERFACE) => (item.text(), item),
            Kind::Import if is_outer => (ast::Import::of(item).local().filter(|it| it.has(Flags::BINDS))?.text(), item),
            // A compiler first sets every export to nothing.
            Kind::Export
                if !matches!(ast::Export::of(item).value().kind(), Kind::Export | Kind::Unary | Kind::Null) =>
            {
                (item.text(), item)
            }
            Kind::Pair => {
                let pair = ast::Pair::of(item);
                let is_pattern = pair.value().descendants().take(2).any(|it| it.has(Flags::BINDS));
                (Some(pair.key()).filter(|key| key.is(Kind::String) && !is_pattern)?.text(), pair.value())
            }
            _ => {
                let (target, value) = ast::assignment(item).filter(|_| item.text().is_empty() && is_outer)?;
                let is_constant = item.has(Flags::CONSTANT) || !target.text().contains(char::is_lowercase);
                let is_definition = target.is(Kind::Name) && (is_constant || value.is(Kind::Function));
                (is_definition && !value.is(Kind::Null)).then_some((target.text(), value.present()?))?
            }
        };
        let value = if matches!(value.kind(), Kind::Function | Kind::Class) { value } else { item };
        (!matches!(name, "" | "_")).then_some(Definition { item: scope.at(item), name, value })
    })
}

fn hides(first: Definition<'_>, second: Definition<'_>) -> bool {
    let (data, (one, other)) = (first.item.language().data(), (first.value, second.value));
    let constness = |it: Node<'_>| if it.is(Kind::Function) { Flags::CONSTANT } else { Flags::empty() };
    let role = |it: Node<'_>| {
        (it.flags() & (Flags::GETTER | Flags::STATIC | constness(it)), it.modifiers() & Modifiers::SETTER)
    };
    let owner = |it: Node<'_>| it.is(Kind::Function).then(|| function::owner(it).map(str::to_owned)).flatten();
    let decorators = |it: Node<'_>| {
        let all = ast::Decorated::cast(it).into_iter().flat_map(ast::Decorated::decorators);
        all.map(Node::fingerprint).collect::<Vec<_>>()
    };
    let types = |it: Node<'_>| {
        let declared = |it: Node<'_>| (ast::Param::of(it).declared_type().map(Node::fingerprint), it.flags());
        ast::Function::cast(it).into_iter().flat_map(ast::Function::parameters).map(declared).collect::<Vec<_>>()
    };
    if role(one) != role(other)
        || owner(one) != owner(other)
        || one.is(Kind::Export) != other.is(Kind::Export)
        || other.is(Kind::Import)
    {
        return false;
    }
    if !data.functions_are_objects {
        let may_repeat = first.name == "init" && data.extensions == Extensions::Folder && owner(one).is_none();
        return one.kind() == other.kind()
            && (!first.item.is(Kind::Pair)
                || (data.spreads_override && first.item.parent().is_some_and(|it| it.is(Kind::Record))))
            && !may_repeat
            && !is_conditional(first.item.node)
            && !is_conditional(second.item.node)
            && (!data.overloading || types(one) == types(other));
    }
    // A decorator may have registered the first, and the second may build on it.
    let is_registered = decorators(one) != decorators(other) && !decorators(one).is_empty();
    let is_overload = !decorators(one).is_empty() && types(one) != types(other);
    let is_used = || {
        let between = first.item.parent().into_iter().flat_map(Node::children);
        let between = between.filter(|it| first.item.id() < it.id() && it.id() <= second.item.id());
        let is_deferred = |it: Node<'_>| it.is(Kind::Block) && it.parent().is_some_and(|it| it.is(Kind::Function));
        let mut names = between.flat_map(|it| it.descendants_until(is_deferred));
        names.any(|it| it.is(Kind::Name) && it.text() == first.name && !it.has(Flags::BINDS) && !is_target(it))
    };
    let is_hoisted = first.item.is(Kind::Pair) || (data.members_by_index && first.item.is(Kind::Function));
    let is_typed_apart = declaration(one).has_modifier(Modifiers::ALIAS) || first.item.has(Flags::INERT);
    !is_registered && !is_overload && !is_typed_apart && (is_hoisted || !is_used())
}
