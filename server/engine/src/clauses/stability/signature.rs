//! `preserve signature`: every call that worked still does.

use uphold_db::NodeRef;
use uphold_diff::hunks;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Flags, Kind, Node};

use super::{Compared, Comparison};
use crate::Finding;
use crate::clauses::wording;
use crate::report::Location;

impl<'a> Comparison<'_, 'a> {
    pub(super) fn preserve_signature(&self) -> Compared {
        let (diff, old) = (self.diff, self.diff.old.view());
        let scope = &self.old.scope;
        let is_promised = |function: &NodeRef<'a>| match scope.is_selective() {
            true => scope.roots(&old, function.file).contains(&function.ptr()),
            false => {
                function::is_unit(function.node)
                    && scope.covers(&old, *function)
                    && !scope.is_test(*function)
                    && is_exported(*function)
            }
        };
        let promised: Vec<NodeRef<'a>> =
            diff.pairing.functions.iter().filter_map(|pair| Some(old.code(pair.old?))).filter(is_promised).collect();
        Compared {
            sites: promised.len(),
            findings: promised.iter().filter_map(|&it| self.broken_promise(it)).collect(),
        }
    }

    fn broken_promise(&self, before: NodeRef<'a>) -> Option<Finding> {
        let (diff, new, label) = (self.diff, self.diff.new.view(), function::label(before.node));
        let paired = diff.new_function(before.ptr()).map(|place| new.code(place));
        let module =
            paired.map(|after| after.file).or(diff.new_file(before.file)).and_then(|file| new.module(file).ok());
        // An overload, or an alias under the old name, keeps the promise as well as the function itself does.
        let namesakes = module.into_iter().flat_map(NodeRef::functions);
        let mut candidates: Vec<NodeRef<'a>> =
            namesakes.filter(|each| function::is_unit(each.node) && function::label(each.node) == label).collect();
        let stand_in = candidates.is_empty().then(|| self.stand_in(before, &label)).flatten();
        candidates.extend(stand_in);
        let must_be_exported = !self.old.scope.is_selective() && stand_in.is_none();
        let faults = candidates.iter().map(|&after| Some((after, fault(before, after, must_be_exported)?)));
        let faults: Vec<_> = faults.collect::<Option<_>>()?;
        if module.is_some_and(|module| !new.is_sound(module.file)) {
            return None;
        }
        let (location, fault) =
            match (faults.iter().find(|(after, _)| Some(*after) == paired).or(faults.first()), paired) {
                (Some((after, fault)), _) => (after.name_location(), fault.clone()),
                (None, Some(after)) => (after.name_location(), format!("was renamed to {}", wording::named(after))),
                (None, None) => (self.where_it_was(before), "was removed".to_owned()),
            };
        let removed = Some(hunks::removed_lines(before.path, before.node.file().text(), header_lines(before)));
        Some(Finding {
            removed,
            ..self.finding(location, format!("`{label}` {fault}"), "keep the old signature working")
        })
    }

    /// The function that callers now get under the old name, through an alias or by inheritance.
    fn stand_in(&self, before: NodeRef<'a>, label: &str) -> Option<NodeRef<'a>> {
        let new = self.diff.new.view();
        let module = new.module(self.diff.new_file(before.file)?).ok()?;
        if function::owner(before.node).is_none() {
            return new.top_level_function(module, label);
        }
        let class = function::class_of(before.node)?;
        new.method(module.classes().find(|each| each.text() == class.text())?, function::name(before.node)?)
    }

    pub(super) fn where_it_was(&self, removed: NodeRef<'a>) -> Location {
        self.diff.where_it_was(removed.file, removed.name_location().line)
    }
}

fn header_lines(function: NodeRef<'_>) -> std::ops::Range<u32> {
    let first = function.name_location().line;
    let end = ast::Function::cast(function).map_or(function.span().start, |it| it.parameter_list().span().end);
    first..function.node.file().text().line_of(end).max(first) + 1
}

/// Whether other modules can call a function.
fn is_exported(function: NodeRef<'_>) -> bool {
    let is_offered = |declaration: Node<'_>, name: Option<&str>| {
        let mut exported = function
            .outline
            .exports
            .iter()
            .flat_map(|&id| function.at_id(id).node.descendants_until(|each| each.is(Kind::Function)));
        std::iter::once(declaration)
            .chain(declaration.ancestors().take(4))
            .any(|each| each.is(Kind::Export) || (each == declaration && each.has(Flags::PUBLIC)))
            || exported.any(|each| each.is(Kind::Name) && Some(each.text()) == name)
    };
    let holder = function::holder(function.node).unwrap_or(function.node);
    match function::class_of(function.node) {
        Some(class) => {
            holder.has(Flags::PUBLIC) && (class.has(Flags::EXTENSION) || is_offered(class, Some(class.text())))
        }
        None if holder.is(Kind::Pair) => holder
            .parent()
            .and_then(Node::parent)
            .is_some_and(|object| is_offered(object, function::owner(function.node))),
        None => is_offered(holder, function::name(function.node)),
    }
}

/// How the new version fails a call that the old one accepted, as words to follow its name.
fn fault(before: NodeRef<'_>, after: NodeRef<'_>, must_be_exported: bool) -> Option<String> {
    let by_name = before.language().data().named_arguments;
    let name = |parameter: Node<'_>| ast::excerpt(ast::Param::of(parameter).target().present().unwrap_or(parameter));
    let is_positional = |parameter: &Node<'_>| !parameter.flags().intersects(Flags::NAMED_ONLY | Flags::REST);
    let rest = |named: bool| {
        function::parameters(after.node).find(|each| each.has(Flags::REST) && each.has(Flags::NAMED_ONLY) == named)
    };
    let mut positional = function::parameters(after.node).filter(is_positional);
    let mut kept = Vec::new();
    for old in function::parameters(before.node) {
        let namesake = function::parameters(after.node)
            .find(|each| name(*each) == name(old) && !each.flags().intersects(Flags::POSITIONAL_ONLY | Flags::REST));
        let new = match (old.has(Flags::REST), old.has(Flags::NAMED_ONLY)) {
            (true, named) => rest(named),
            (false, true) => namesake.or(rest(true)),
            (false, false) => positional.next().or(rest(false)),
        };
        let Some(new) = new else { return Some(format!("no longer takes `{}`", name(old))) };
        if by_name
            && is_positional(&old)
            && !old.has(Flags::POSITIONAL_ONLY)
            && Some(new) != namesake
            && !(new.has(Flags::REST) && rest(true).is_some())
        {
            return Some(format!("no longer takes `{}` by that name in that position", name(old)));
        }
        if function::is_optional(old) && !function::is_optional(new) {
            return Some(format!("now requires `{}`", name(new)));
        }
        if let Some(declared) = ast::declared_type(old).filter(|it| it.text() != ast::type_text(new)) {
            return Some(format!("changed the type of `{}`, which was `{}`", name(old), declared.source()));
        }
        kept.push(new);
    }
    let is_typed = ast::declared_type(before.node).is_some()
        || before.language().data().scoping == uphold_syntax::Scoping::Sequential;
    let differs = |flag| before.has(flag) != after.has(flag);
    let receiver = |function| function::receiver(function).filter(|_| !by_name).map(Passing::of);
    let promise = before.language().data().words.promise.as_deref();
    let promised = promise.is_some_and(|promise| ast::type_text(before.node).split('<').next() == Some(promise));
    match function::parameters(after.node).find(|each| !kept.contains(each) && !function::is_optional(*each)) {
        Some(added) => Some(format!("now requires `{}`", name(added))),
        None if is_typed && ast::type_text(before.node) != ast::type_text(after.node) => {
            Some("changed its result type".to_owned())
        }
        None if differs(Flags::ASYNC) && !promised => Some("changed whether it is async".to_owned()),
        None if (differs(Flags::STATIC)
            && (before.has(Flags::STATIC) || !(by_name || before.language().data().implicit_receiver)))
            || receiver(before.node) != receiver(after.node) =>
        {
            Some("changed how it takes its object".to_owned())
        }
        None if must_be_exported && !is_exported(after) => Some("is no longer public".to_owned()),
        None if is_default_export(before) != is_default_export(after) => {
            Some("changed whether it is the default export".to_owned())
        }
        None => None,
    }
}

/// How a method takes its object.
#[derive(PartialEq)]
enum Passing {
    Value,
    Reference,
    MutableReference,
}

impl Passing {
    fn of(receiver: Node<'_>) -> Passing {
        let tokens = receiver.file().tokens(receiver.span());
        // A `mut` before that mark only lets the method assign to its own variable.
        match tokens.iter().position(|token| matches!(token.text, "&" | "*")) {
            None => Passing::Value,
            Some(mark) if tokens[mark..].iter().any(|token| token.text == "mut") => Passing::MutableReference,
            Some(_) => Passing::Reference,
        }
    }
}

fn is_default_export(function: NodeRef<'_>) -> bool {
    let mut defaults = function.exports().filter(|export| export.text() == "default");
    defaults.any(|export| {
        let value = ast::Export::of(export.node).value();
        value == function.node || (value.is(Kind::Name) && Some(value.text()) == function::name(function.node))
    })
}
