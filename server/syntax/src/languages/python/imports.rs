//! Import statements, and calls that import.

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowering::{has_token, span};
use crate::recovery::first_part;
use crate::{Flags, Kind};

impl Lowerer<'_> {
    pub(super) fn imports(&self, syntax: Syntax<'_>, block: &mut Vec<Draft>) {
        let flags = if self.scope.types_only.get() { Flags::PUBLIC | Flags::INERT } else { Flags::PUBLIC };
        let import = |module: SmolStr, local: Draft, imported: Draft| {
            Draft::new(Kind::Import, span(syntax), [local, imported]).with_text(module).with_flags(flags)
        };
        let source = match syntax.kind() {
            "future_import_statement" => Some("__future__".into()),
            _ => syntax.child_in("module_name").map(|module| self.module_text(module)),
        };
        let is_wildcard = || self.text(syntax).contains('*') && has_token(syntax, "wildcard_import");
        if let Some(module) = source.as_ref().filter(|_| is_wildcard()) {
            block.push(import(module.clone(), Draft::missing(), Draft::missing()).with_flags(Flags::WILDCARD));
        }
        for item in syntax.children_by_field_name("name", &mut syntax.walk()) {
            let (name, alias) = (item.child_in("name").unwrap_or(item), item.child_in("alias"));
            let Some(first) = first_part(name) else { continue };
            let local = self.target(alias.unwrap_or(first));
            match &source {
                Some(module) => block.push(import(module.clone(), local, self.name(name))),
                None if alias.is_some() || name.named_child_count() == 1 => {
                    block.push(import(self.module_text(name), local, Draft::missing()));
                }
                None => block.extend([
                    import(self.module_text(name), Draft::missing(), Draft::missing()),
                    import(self.text(first).into(), local, Draft::missing()).with_flags(Flags::INERT),
                ]),
            }
        }
    }

    fn module_text(&self, syntax: Syntax<'_>) -> SmolStr {
        self.text(syntax).chars().filter(|each| !each.is_whitespace() && *each != '\\').collect()
    }
}

/// The module that a call such as `importlib.import_module("x")` loads, if it does nothing else.
pub(super) fn loaded_module(callee: &Draft, arguments: &[Draft]) -> Option<SmolStr> {
    let is_loader = matches!(callee.text.as_str(), "import_module" | "__import__")
        && match callee.children.as_slice() {
            [] => callee.kind == Kind::Name,
            [object] => object.kind == Kind::Name && object.text == "importlib",
            _ => false,
        };
    let (module, rest) = arguments.split_first().filter(|(module, _)| is_loader && module.kind == Kind::String)?;
    let relative = module.text.strip_prefix('.');
    match (rest, relative) {
        ([], _) => Some(module.text.clone()),
        ([package], Some(relative)) => {
            let package = if package.kind == Kind::Pair { package.children.last()? } else { package };
            match (package.kind, package.text.as_str()) {
                (Kind::Name, "__package__" | "__name__") => Some(module.text.clone()),
                (Kind::String, package) if !relative.starts_with('.') => Some(format!("{package}.{relative}").into()),
                _ => None,
            }
        }
        (_, None) => rest.iter().all(is_inert).then(|| module.text.clone()),
        _ => None,
    }
}

fn is_inert(argument: &Draft) -> bool {
    matches!(argument.kind, Kind::Name | Kind::String | Kind::Number | Kind::Null | Kind::List | Kind::Pair)
        && argument.children.iter().all(is_inert)
}
