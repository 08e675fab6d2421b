//! The methods that the repository's traits add to a library's types.

use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Extensions, Flags, Kind};

use crate::View;
use crate::names::member_table::own_methods;
use crate::names::resolve::{Definition, Resolver};

/// How many wildcard imports are followed, one after another, in search of traits.
const MAX_WILDCARDS: usize = 2;

impl<'a> Resolver<'_, 'a> {
    /// A member of a library's value.
    pub fn outside_member(&mut self, name: &str) -> Definition<'a> {
        self.added_method(name).unwrap_or(Definition::Outside)
    }

    /// The method of this name in a trait that is in scope at the call, and is implemented for a library's type.
    pub(super) fn added_method(&mut self, name: &str) -> Option<Definition<'a>> {
        let call = self.call.filter(|call| call.language().data().extensions == Extensions::Anywhere)?;
        if self.is_finding_traits {
            return None;
        }
        let method = self.view.added_method(call.file, name)?;
        Some(self.declared(method))
    }
}

impl<'a> View<'a> {
    /// The method of a name that a trait in a file's scope gives to a library's types.
    pub(crate) fn added_method(&self, file: FileId, name: &str) -> Option<NodeRef<'a>> {
        let added = self.memo(("added methods", file), || self.added_methods(file));
        added.iter().find(|(each, _)| each == name).map(|(_, method)| self.code(*method))
    }

    fn added_methods(&self, file: FileId) -> Vec<(SmolStr, NodePtr)> {
        let traits = self.traits_in_scope(file, MAX_WILDCARDS).into_iter().filter(|each| self.extends_a_library(*each));
        let methods = traits.flat_map(|each| own_methods(each.node).map(move |method| each.at(method)));
        let with_receiver = methods.filter(|method| function::receiver(method.node).is_some());
        with_receiver.map(|method| (method.text().into(), method.ptr())).collect()
    }

    fn traits_in_scope(&self, file: FileId, wildcards: usize) -> Vec<NodeRef<'a>> {
        let Ok(module) = self.module(file) else { return Vec::new() };
        let mut classes = Vec::from_iter(module.classes());
        for import in module.imports().filter_map(ast::Import::cast) {
            let is_type = import.imported().is_some_and(|name| name.text().starts_with(char::is_uppercase));
            if is_type && let Definition::Class(class) = self.trait_finder(module).import(*import) {
                classes.push(class);
            } else if import.has(Flags::WILDCARD) && wildcards > 0 && !function::is_test_only(import.node) {
                let files = self.imported_files(*import).into_iter().filter(|each| *each != file);
                classes.extend(files.flat_map(|each| self.traits_in_scope(each, wildcards - 1)));
            }
        }
        classes.retain(|class| class.has(Flags::INTERFACE));
        classes
    }

    /// Whether a trait's own file implements it for a type that the repository does not declare, or for any type.
    fn extends_a_library(&self, interface: NodeRef<'a>) -> bool {
        let is_that = |base: NodeRef<'a>| {
            base.is(Kind::Type) && base.written_type().and_then(|it| it.name()) == Some(interface.text())
        };
        let mut implementations =
            interface.classes().filter(|each| each.has(Flags::EXTENSION) && ast::Class::of(*each).bases().any(is_that));
        implementations.any(|each| {
            let is_blanket = each.type_parameters().iter().any(|parameter| parameter.name == each.text());
            is_blanket || self.trait_finder(each).instance_of(each).class().is_none()
        })
    }

    fn trait_finder(&self, at: NodeRef<'a>) -> Resolver<'_, 'a> {
        let mut resolver = Resolver::new(self, at);
        resolver.is_finding_traits = true;
        resolver
    }
}
