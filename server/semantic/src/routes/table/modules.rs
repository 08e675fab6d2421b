//! Modules that list controllers, and the prefixes that a table gives to whole modules.

use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::routing::{Framework, ModulePrefixes};
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind};

use super::{Draft, Table};
use crate::routes::setup::{GLOBALS, Shape, Value};
use crate::routes::{RouteDoubt, path};

/// How deeply the entries of a table may nest.
const MAX_DEPTH: usize = 8;

impl<'a> Table<'_, 'a> {
    pub(super) fn mark_unlisted(&mut self, drafts: &mut [Draft], framework: &'static Framework) {
        let data = framework.module_prefixes.as_ref().filter(|_| !drafts.is_empty());
        let Some(listed) = data.and_then(|data| self.listed_controllers(data, framework)) else { return };
        for draft in drafts.iter_mut().filter(|it| it.controller.is_some_and(|class| !listed.contains(&class))) {
            draft.doubt.get_or_insert(RouteDoubt::Unlisted);
        }
    }

    /// The controllers of the modules that are in use. `None` if there is no module, or if a list is computed.
    fn listed_controllers(&mut self, data: &ModulePrefixes, framework: &Framework) -> Option<Vec<NodePtr>> {
        let view = self.setup.view;
        let modules_mentioning = |word: &str| {
            let files = self.setup.project.mentioning(view, word);
            Vec::from_iter(files.into_iter().filter_map(|file| view.module(file).ok()))
        };
        let is_annotation = |it: NodeRef<'a>| it.descendants().any(|name| name.text() == data.annotation);
        let is_module = |class: NodeRef<'a>| ast::Class::of(class).decorators().any(is_annotation);
        modules_mentioning(&data.annotation).into_iter().flat_map(NodeRef::classes).find(|it| is_module(*it))?;

        // Without an application, nothing uses the outermost module.
        let has_application = self.has_application(framework);
        let is_in_use = |list: &ast::Pair<NodeRef<'a>>| {
            let holder = list.ancestors().find(|it| it.is(Kind::Class)).map(|it| list.at(it));
            holder.filter(|it| has_application && is_module(*it)).is_none_or(|module| self.is_used(module))
        };
        let codes = modules_mentioning(&data.controllers).into_iter();
        let pairs = codes.flat_map(|code| code.descendants().filter_map(move |it| ast::Pair::cast(code.at(it))));
        let lists = Vec::from_iter(pairs.filter(|pair| pair.key().text() == data.controllers).filter(is_in_use));
        let values = Vec::from_iter(lists.into_iter().map(|list| self.setup.evaluate(list.value(), GLOBALS)));
        let items = values.iter().flat_map(|it| self.setup.flattened(it));
        items.map(|it| if let Shape::Class(controller) = it.shape { Some(controller) } else { None }).collect()
    }

    /// Whether product code names a class, other than to import or export it.
    fn is_used(&self, class: NodeRef<'a>) -> bool {
        let (view, name) = (self.setup.view, class.node.text());
        let is_use = |it: NodeRef<'a>| {
            let is_passed_on = it.ancestors().any(|holder| holder.is(Kind::Import))
                || it.parent().is_some_and(|holder| holder.is(Kind::Export));
            !it.has(Flags::BINDS) && !is_passed_on
        };
        let is_renamed = |module: NodeRef<'a>| {
            let imports = module.imports().filter_map(ast::Import::cast);
            let mut own = imports.filter(|it| it.imported().is_some_and(|item| item.text() == name));
            own.any(|it| it.local().is_some_and(|local| local.text() != name))
        };
        let files = self.setup.project.mentioning(view, name);
        let mut modules = files.into_iter().filter_map(|file| view.module(file).ok());
        class.exports().any(|export| export.text() == "default")
            || modules.any(|module| {
                is_renamed(module) || view.occurrences(module.file, name).iter().any(|&id| is_use(module.at_id(id)))
            })
    }

    pub(super) fn below_modules(&mut self, drafts: Vec<Draft>, framework: &'static Framework) -> Vec<Draft> {
        let (view, Some(data)) = (self.setup.view, &framework.module_prefixes) else { return drafts };
        let mut prefixes = Vec::new();
        for module in self.setup.project.mentioning(view, &data.class).into_iter().filter_map(|it| view.module(it).ok())
        {
            let is_table = |it: &NodeRef<'a>| {
                call::receiver(it.node).is_some_and(|it| it.is(Kind::Name) && it.text() == data.class)
            };
            for table in module.calls().filter(is_table).filter_map(|it| ast::Call::of(it).argument(0)) {
                let entries = self.setup.evaluate(table, GLOBALS);
                self.add_prefixes(&entries, "", data, 0, &mut prefixes);
            }
        }
        let placed = drafts.into_iter().flat_map(|draft| {
            let own = prefixes.iter().filter(|(controller, _)| Some(*controller) == draft.controller);
            draft.clone().below_each(&Vec::from_iter(own.map(|(_, prefix)| prefix.clone())))
        });
        placed.collect()
    }

    fn add_prefixes(
        &mut self,
        entries: &Value,
        above: &str,
        data: &ModulePrefixes,
        depth: usize,
        found: &mut Vec<(NodePtr, String)>,
    ) {
        for entry in self.setup.flattened(entries).into_iter().filter(|_| depth < MAX_DEPTH) {
            if let Shape::Class(module) = entry.shape {
                found.extend(self.controllers_of(module, data).into_iter().map(|it| (it, above.to_owned())));
                continue;
            }
            let own = self.setup.own_member(&entry, &data.path);
            let prefix = path::join(above, own.as_ref().map_or("", Value::as_text));
            for inner in data.inner.iter().filter_map(|key| self.setup.own_member(&entry, key)).collect::<Vec<_>>() {
                self.add_prefixes(&inner, &prefix, data, depth + 1, found);
            }
        }
    }

    /// The classes that a module's annotation lists.
    fn controllers_of(&mut self, module: NodePtr, data: &ModulePrefixes) -> Vec<NodePtr> {
        let class = self.setup.view.code(module);
        let parts = ast::Class::of(class.node).decorators().flat_map(|it| it.descendants());
        let lists = parts.filter_map(ast::Pair::cast).filter(|pair| pair.key().text() == data.controllers);
        let listed: Vec<Value> = lists.map(|pair| self.setup.evaluate(class.at(pair.value()), GLOBALS)).collect();
        let classes = listed.iter().flat_map(|it| self.setup.flattened(it));
        classes.filter_map(|it| if let Shape::Class(controller) = it.shape { Some(controller) } else { None }).collect()
    }
}
