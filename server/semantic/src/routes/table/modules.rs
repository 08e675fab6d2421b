//! Prefixes that a table gives to the controllers of whole modules.

use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::routing::{Framework, ModulePrefixes};
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call};

use super::{Draft, Table};
use crate::routes::path;
use crate::routes::setup::{GLOBALS, Shape, Value};

/// How deeply the entries of a table may nest.
const MAX_DEPTH: usize = 8;

impl<'a> Table<'_, 'a> {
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
