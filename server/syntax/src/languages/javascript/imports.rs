//! Imports and exports, of both ES modules and CommonJS.

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::declarations::Site;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Expressions;
use crate::lowering::{has_token, span};
use crate::recovery::{first_part, parts};
use crate::{Flags, Kind};

impl Lowerer<'_> {
    pub(super) fn import(&self, syntax: Syntax<'_>, block: &mut Vec<Draft>) {
        let clause = first_part(syntax).filter(|clause| clause.kind().ends_with("_clause"));
        let requires = clause.filter(|clause| clause.kind() == "import_require_clause");
        let source = self.field(requires.unwrap_or(syntax), "source");
        let is_type = is_type_only(syntax);
        let import = |local: Draft, imported: Draft| {
            Draft::new(Kind::Import, span(syntax), [local, imported])
                .with_text(source.text.clone())
                .flagged_if(is_type, Flags::INERT)
        };
        if let Some(clause) = requires {
            let local = first_part(clause).map(|name| self.binding(name)).into();
            let load = Draft::leaf(Kind::Load, span(clause), source.text.clone());
            return block.push(match is_type {
                true => import(local, Draft::missing()),
                false => Draft::plain_let(span(syntax), local, load).with_flags(Flags::CONSTANT),
            });
        }
        let before = block.len();
        for item in clause.map(parts).unwrap_or_default() {
            match item.kind() {
                "named_imports" => {
                    for specifier in parts(item) {
                        let (name, alias) = self.specifier(specifier);
                        block.push(
                            import(alias.with_flags(Flags::BINDS), name)
                                .flagged_if(is_type_only(specifier), Flags::INERT),
                        );
                    }
                }
                "namespace_import" => {
                    block.push(import(first_part(item).map(|name| self.binding(name)).into(), Draft::missing()))
                }
                _ => block.push(import(self.binding(item), Draft::leaf(Kind::Name, span(item), "default"))),
            }
        }
        if block.len() == before {
            block.push(import(Draft::missing(), Draft::missing()));
        }
    }

    pub(super) fn export(&self, syntax: Syntax<'_>, block: &mut Vec<Draft>) {
        let at = span(syntax);
        let export = |name: &str, value: Draft| Draft::new(Kind::Export, at, [value]).with_text(name);
        let (decorators, rest): (Vec<_>, Vec<_>) =
            parts(syntax).into_iter().partition(|part| part.kind() == "decorator");
        let site = Site { span: at, flags: Flags::PUBLIC, decorators: &decorators };
        if let Some(declared) = syntax.child_in("declaration") {
            self.declaration(declared, site, block);
            if let Some(name) = declared.child_in("name").filter(|_| has_token(syntax, "default")) {
                block.push(export("default", self.name(name)));
            }
        } else if let Some(source) = syntax.child_in("source") {
            self.reexport(syntax, source, block);
        } else if let Some(&value) = rest.first() {
            match value.kind() {
                "export_clause" => block.extend(parts(value).into_iter().map(|specifier| {
                    let (name, alias) = self.specifier(specifier);
                    export(&alias.text, name)
                })),
                "class" => block.push(export("default", self.class(value, Site { flags: Flags::empty(), ..site }))),
                // `export as namespace Name` declares no value.
                _ if has_token(syntax, "namespace") => {}
                _ => block.push(export("default", self.expression(value))),
            }
        }
    }

    fn reexport(&self, syntax: Syntax<'_>, source: Syntax<'_>, block: &mut Vec<Draft>) {
        let (module, missing) = (self.expression(source).text, Draft::missing);
        // The grammar is not shown the `type` of `export type *`.
        let is_type = is_type_only(syntax) || self.text(syntax).starts_with("export type *");
        let flags = if is_type { Flags::PUBLIC | Flags::INERT } else { Flags::PUBLIC };
        let import = |local: Draft, imported: Draft| {
            Draft::new(Kind::Import, span(syntax), [local, imported]).with_text(module.clone()).with_flags(flags)
        };
        let clause = first_part(syntax).unwrap_or(source);
        match (clause.kind(), parts(clause).as_slice()) {
            ("export_clause", []) => block.push(import(missing(), missing())),
            ("export_clause", specifiers) => block.extend(specifiers.iter().map(|&specifier| {
                let (name, alias) = self.specifier(specifier);
                import(alias, name).flagged_if(is_type_only(specifier), Flags::INERT)
            })),
            ("namespace_export", name) => {
                let local = name.first().map(|name| self.exchanged_name(*name));
                block
                    .push(import(local.unwrap_or_else(|| Draft::leaf(Kind::Name, span(clause), "default")), missing()));
            }
            _ => block.push(import(missing(), missing()).with_flags(Flags::WILDCARD)),
        }
    }

    /// The two names of `name as alias`, which are the same when there is no alias.
    fn specifier(&self, syntax: Syntax<'_>) -> (Draft, Draft) {
        let name = self.field_as(syntax, "name", Self::exchanged_name);
        let alias = syntax.child_in("alias").map_or_else(|| name.clone(), |alias| self.exchanged_name(alias));
        (name, alias)
    }

    fn exchanged_name(&self, syntax: Syntax<'_>) -> Draft {
        Draft::leaf(Kind::Name, span(syntax), self.member_name(syntax))
    }
}

fn is_type_only(syntax: Syntax<'_>) -> bool {
    has_token(syntax, "type") || has_token(syntax, "typeof")
}

/// The module of `require("m")` or `import("m")`, whose options are data.
pub(super) fn loaded_module(callee: &Draft, arguments: &[Draft]) -> Option<SmolStr> {
    fn is_data(draft: &Draft) -> bool {
        matches!(draft.kind, Kind::Record | Kind::Pair | Kind::String | Kind::Missing)
            && draft.children.iter().all(is_data)
    }
    let is_loader = callee.kind == Kind::Name && matches!(callee.text.as_str(), "require" | "import");
    let module = arguments.first().filter(|module| is_loader && module.kind == Kind::String)?;
    arguments.iter().all(is_data).then(|| module.text.clone())
}

/// The name under which an assignment to this target exports its value.
pub(super) fn exported_name(target: &Draft) -> Option<SmolStr> {
    let is_name = |draft: &Draft, name: &str| draft.kind == Kind::Name && draft.text == name;
    let is_module_exports = |draft: &Draft| {
        draft.kind == Kind::Member
            && draft.text == "exports"
            && draft.children.iter().all(|object| is_name(object, "module"))
    };
    let name = match (target.kind, target.children.as_slice()) {
        _ if is_module_exports(target) => return Some("default".into()),
        (Kind::Member, _) => &target.text,
        (Kind::Index, [_, key]) if key.kind == Kind::String => &key.text,
        _ => return None,
    };
    let object = target.children.first()?;
    (is_name(object, "exports") || is_module_exports(object)).then(|| name.clone())
}
