//! Go's package clause and imports.

use tree_sitter::Node as Syntax;

use super::declarations::spec_span;
use super::{Lowerer, OWN_PACKAGE};
use crate::draft::Draft;
use crate::fields::Fields;
use crate::literals::unquoted;
use crate::lowering::span;
use crate::shapes::wildcard_import;
use crate::{Flags, Kind};

impl Lowerer<'_> {
    pub(super) fn package(&self, clause: Syntax<'_>) -> Draft {
        wildcard_import(span(clause), OWN_PACKAGE).with_flags(Flags::INERT)
    }

    pub(super) fn import(&self, spec: Syntax<'_>) -> Draft {
        let path = unquoted(self.field_text(spec, "path"));
        let local = match spec.child_in("name") {
            Some(alias) if alias.kind() == "dot" => return wildcard_import(spec_span(spec), path),
            Some(alias) => self.declared(alias),
            None => Draft::leaf(Kind::Name, span(spec), default_name(path)).with_flags(Flags::BINDS),
        };
        Draft::new(Kind::Import, spec_span(spec), [local, Draft::missing()]).with_text(path)
    }
}

/// The name that a package has by convention.
fn default_name(path: &str) -> &str {
    // Only versions from 2 on are suffixes of a module path; `v1` is a package's own name.
    let is_version = |part: &str| part.strip_prefix('v').and_then(|digits| digits.parse::<u32>().ok()) > Some(1);
    let last = match path.rsplit_once('/') {
        Some((before, last)) if is_version(last) => before.rsplit('/').next().unwrap_or(before),
        Some((_, last)) => last,
        None => path,
    };
    let name = last.strip_prefix("go-").or_else(|| last.strip_prefix("go.")).unwrap_or(last);
    name.split(['.', '-']).next().unwrap_or(name)
}
