//! Namespaces, `use` and `include`. Classes and functions are found by their names, in `uphold_semantic`.

use smol_str::{SmolStr, format_smolstr};
use tree_sitter::Node as Syntax;

use super::{GLOBAL, Lowerer};
use crate::draft::Draft;
use crate::fields::Fields;
use crate::languages::{Files, folder_of, folders_upwards, join};
use crate::lowerer::Statements;
use crate::lowering::{child_of_kind, span};
use crate::recovery::{first_part, parts};
use crate::shapes::wildcard_import;
use crate::{Flags, Kind, Span};

impl Lowerer<'_> {
    pub(super) fn namespace(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        if let Some(name) = syntax.child_in("name") {
            let heading = Span { end: span(name).end, ..span(syntax) };
            into.push(wildcard_import(heading, self.text(name)).with_flags(Flags::INERT));
        }
        into.extend(syntax.child_in("body").into_iter().flat_map(|body| self.statements(body)));
    }

    pub(super) fn uses(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        let shared = child_of_kind(syntax, "namespace_name").map_or("", |name| self.text(name));
        for clause in parts(syntax.child_in("body").unwrap_or(syntax)) {
            let Some(path) = first_part(clause).filter(|_| clause.kind() == "namespace_use_clause") else { continue };
            let name = if path.kind() == "name" { path } else { parts(path).pop().unwrap_or(path) };
            let own = self.text(path).strip_suffix(self.text(name)).unwrap_or_default();
            let module = format_smolstr!("{shared}\\{own}");
            let module = Some(module.trim_matches('\\')).filter(|module| !module.is_empty()).unwrap_or(GLOBAL);
            let local = self.binding(clause.child_in("alias").unwrap_or(name));
            into.push(Draft::new(Kind::Import, span(syntax), [local, self.name(name)]).with_text(module));
        }
    }

    /// A `Load` if the path is plain to see, and else a call.
    pub(super) fn inclusion(&self, syntax: Syntax<'_>) -> Draft {
        let operand = self.operand(syntax);
        match path_of(&operand) {
            Some(path) => Draft::leaf(Kind::Load, span(syntax), path),
            None => self.keyword_call(syntax, [operand]),
        }
    }
}

/// A path that starts from the file's own folder starts with a dot.
fn path_of(value: &Draft) -> Option<String> {
    match (value.kind, value.text.as_str(), &value.children[..]) {
        (Kind::String, path, _) => Some(path.to_owned()),
        (Kind::Name, "__DIR__", _) => Some(".".to_owned()),
        (Kind::Name, "__FILE__", _) => Some("./_".to_owned()),
        (Kind::Name, "DIRECTORY_SEPARATOR", _) => Some("/".to_owned()),
        (Kind::Binary, "+", [left, right]) => Some(path_of(left)? + &path_of(right)?),
        (Kind::Call, _, [callee, path]) if callee.text == "dirname" => Some(path_of(path)? + "/.."),
        _ => None,
    }
}

/// Any other path starts from the folder of the script that was run, which is most likely one above.
pub(super) fn included_file(from: &str, path: &str, files: &dyn Files) -> Option<SmolStr> {
    let is_path = path.contains(['.', '/']) && !path.contains('\\');
    let folders = folders_upwards(folder_of(from)).take(if path.starts_with('.') { 1 } else { usize::MAX });
    folders
        .filter(|_| is_path)
        .filter_map(|folder| join(folder, path))
        .find(|file| files.exists(file))
        .map(SmolStr::from)
}
