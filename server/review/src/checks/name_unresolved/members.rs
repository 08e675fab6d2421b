//! Members that a class lacks, and keywords that a function does not take.

use uphold_db::NodeRef;
use uphold_semantic::names::{Callee, Definition};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::search::{Absence, Search};
use crate::code::variable_of;

impl<'a> Search<'_, 'a> {
    pub(super) fn of_class(&self, object: NodeRef<'a>, class: NodeRef<'a>, name: &str) -> Option<Absence> {
        // Without a checker, a variable may hold something else by now, or what a resource or a rest stands for.
        let is_uncertain = |variable: ast::Variable<'a>| {
            let is_indirect =
                |it: Node<'a>| it.has(Flags::REST) || it.ancestors().nth(1).is_some_and(|it| it.is(Kind::With));
            object.outline.writes(variable).nth(1).is_some()
                || ast::declarer(variable.declaration).is_some_and(is_indirect)
        };
        let is_dynamic = class.language().data().functions_are_objects;
        let is_vague = class.text().is_empty() || class.has(Flags::EXTENSION);
        if is_vague
            || self.view.may_have_member(class, name)
            || (is_dynamic && variable_of(object).is_some_and(is_uncertain))
        {
            return None;
        }
        let family = self.view.family(class);
        let is_closed = |each: &NodeRef<'a>| self.is_closed(*each) && !self.view.may_have_member(*each, name);
        family
            .iter()
            .all(is_closed)
            .then(|| Absence { name: name.to_owned(), problem: format!("is not a member of `{}`", class.text()) })
    }

    /// Whether all of a class's members are in the repository's code.
    fn is_closed(&self, class: NodeRef<'a>) -> bool {
        let is_known = |base: NodeRef<'a>| {
            let path = ast::Type::cast(base).and_then(ast::Type::path);
            path.is_some_and(|path| {
                self.names.plain_bases.matches(path.text()) || matches!(self.view.resolve(path), Definition::Class(_))
            })
        };
        let data = class.language().data();
        let is_patch = self.names.patches.matches(class.path)
            || (data.autoload.is_some()
                && (data.types().builtins.contains(class.text()) || data.types().primitives.contains(class.text())));
        // A trait's methods use those of whichever class takes it.
        let is_mixin = data.autoload.is_some()
            && class.has(Flags::INTERFACE)
            && self.view.subtypes(class).is_empty()
            && !data.implicit_receiver;
        !is_patch && !is_mixin && ast::Class::of(class).bases().all(is_known) && self.has_plain_decorators(class.node)
    }

    fn has_plain_decorators(&self, declaration: Node<'_>) -> bool {
        function::wrappers(declaration).into_iter().all(|wrapper| {
            let callee = ast::Call::cast(wrapper).map_or(wrapper, ast::Call::callee);
            let derived = call::arguments(wrapper).filter(|_| callee.text() == "derive");
            derived.chain([callee]).all(|name| self.names.plain_decorators.matches(name.text()))
        })
    }

    /// Where names need no import, a call may be of an overload that a library, or another file, has.
    fn has_no_other_overload(&self, call: NodeRef<'a>, keyword: &str) -> bool {
        let Callee::Function(method) = self.view.callee(call) else { return false };
        let is_closed = |class: NodeRef<'a>| {
            let takes_it =
                |each: &NodeRef<'a>| each.descendants().any(|it| it.has(Flags::BINDS) && it.text() == keyword);
            self.view.lineage(class).iter().all(|it| self.is_closed(*it) && !it.has(Flags::PARTIAL) && !takes_it(it))
        };
        let may_extend = |it: &NodeRef<'a>| it.has(Flags::EXTENSION);
        !method.has(Flags::CONSTRUCTS)
            && self.view.owning_class(method).is_some_and(is_closed)
            && !self.view.functions_named(method.text(), call).iter().any(may_extend)
    }

    /// A keyword of a call, a field of a record that names its type, or a name that is taken out of an object.
    pub(super) fn of_key(&self, pair: NodeRef<'a>) -> Option<Absence> {
        let (holder, data) = (pair.at(pair.parent()?), pair.language().data());
        let name = Some(ast::Pair::of(pair.node).key()).filter(|key| key.is(Kind::String))?.text();
        if let Some(record) = ast::Record::cast(holder) {
            return match (record.type_path(), holder.parent().and_then(ast::assignment)) {
                (Some(path), _) if !data.functions_are_objects => match self.view.resolve(path) {
                    Definition::Class(class) => self.of_class(path, class, name),
                    _ => None,
                },
                (None, Some((target, value))) if target == holder.node && value.is(Kind::Load) => {
                    self.of_selection(pair, pair.at(value), name)
                }
                _ => None,
            };
        }
        let callee = ast::Call::cast(holder).filter(|_| data.named_arguments)?.callee();
        if self.names.ambient_names && !self.has_no_other_overload(holder, name) {
            return None;
        }
        let class = if let Definition::Class(class) = self.view.resolve(callee) { Some(class) } else { None };
        let Callee::Function(function) = self.view.callee(holder) else { return self.of_class(callee, class?, name) };
        let refuses = |function: &NodeRef<'a>| {
            let takes = |parameter: Node<'_>| {
                let takes_a_table =
                    data.keywords_fill_a_table && !parameter.flags().intersects(Flags::NAMED_ONLY | Flags::TRAILING);
                let is_by_position = |it: Node<'_>| !it.has(Flags::NAMED_ONLY);
                (takes_a_table && function::parameters(function.node).all(is_by_position))
                    || parameter.has(Flags::REST | Flags::NAMED_ONLY)
                    || ast::Param::of(parameter).target().text() == name
            };
            !ast::Function::of(function.node).parameters().any(takes) && self.has_plain_decorators(function.node)
        };
        let is_plain = |class: NodeRef<'a>| self.view.lineage(class).into_iter().all(|it| self.is_closed(it));
        let is_evident = class.is_none_or(is_plain)
            && variable_of(callee).is_none_or(|it| callee.outline.writes(it).count() == 1 && it.parameter().is_none());
        let namesakes = function.functions().filter(|it| function::label(it.node) == function::label(function.node));
        let overrides = || if class.is_some() { Vec::new() } else { self.view.implementations(function) };
        (refuses(&function) && is_evident && namesakes.chain(overrides()).all(|it| refuses(&it))).then(|| Absence {
            name: name.to_owned(),
            problem: format!("is not a parameter of `{}`", function::label(function.node)),
        })
    }
}
