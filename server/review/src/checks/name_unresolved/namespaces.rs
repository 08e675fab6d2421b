//! Classes that are missing where a namespace and a name say which one is meant.

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_semantic::names::Definition;
use uphold_syntax::ast::{self, call};
use uphold_syntax::languages::{Files, file_name, folder_of, folders_upwards};
use uphold_syntax::{Flags, Kind};

use super::search::{Absence, Search};

impl<'a> Search<'_, 'a> {
    pub(super) fn of_autoloaded_class(&self, code: NodeRef<'a>) -> Option<Absence> {
        code.language().data().autoload.as_ref()?;
        let namespaces = code.imports().filter(|it| it.has(Flags::INERT));
        let own = namespaces.map(|it| code.language().module_parts(it.text())).find(|parts| !parts.is_empty())?;
        match code.kind() {
            Kind::Import => self.of_own_import(code, &own),
            Kind::Name => self.of_unimported_class(code),
            _ => None,
        }
    }

    /// An import from a namespace whose folder is in the project.
    fn of_own_import(&self, import: NodeRef<'a>, own: &[SmolStr]) -> Option<Absence> {
        let name = ast::Import::of(import.node).imported()?.text();
        let wanted = import.language().module_parts(import.text());
        let shared = own.iter().zip(&wanted).take_while(|(left, right)| left == right).count();
        let root = folders_upwards(folder_of(import.path)).nth(own.len() - shared).filter(|_| shared > 0)?;
        let below_root =
            |parts: &[SmolStr]| parts[shared..].iter().fold(root.to_owned(), |path, part| format!("{path}/{part}"));
        let (folder, program) = (below_root(&wanted), self.view.program);
        let is_missing = name.starts_with(char::is_uppercase)
            && name.contains(char::is_lowercase)
            && below_root(own) == folder_of(import.path)
            && (program.has_folder(&folder) || (shared == 1 && self.is_whole_namespace(root, &own[0])))
            && !program.has_folder(&format!("{folder}/{name}"))
            && !program.exists(&format!("{folder}/{name}.{}", import.path.rsplit('.').next()?))
            && self.view.imported_files(import).is_empty();
        is_missing.then(|| Absence { name: name.to_owned(), problem: format!("is not in `{}`", import.text()) })
    }

    /// Whether a folder at the top of a project holds a namespace of its name, which no package can be expected to add to.
    fn is_whole_namespace(&self, folder: &str, namespace: &str) -> bool {
        file_name(folder) == namespace.to_lowercase() && self.view.program.in_folder(folder_of(folder)).next().is_some()
    }

    /// In a namespace, the name of a class means one of that namespace, unless it is imported or starts with a separator.
    fn of_unimported_class(&self, code: NodeRef<'a>) -> Option<Absence> {
        let (name, parent) = (code.node.text(), code.parent()?);
        let is_class = match parent.kind() {
            Kind::Member => !parent.has(Flags::PATH) && parent.text() != "class",
            Kind::Call => parent.has(Flags::CONSTRUCTS) && call::callee(parent) == code.node,
            kind => kind == Kind::Type,
        };
        let is_missing = is_class
            && name.starts_with(char::is_uppercase)
            && code.source() == name
            && !code.outline.is_imported(name)
            && self.view.resolve(code) == Definition::Unknown;
        is_missing.then(|| Absence { name: name.to_owned(), problem: "is neither declared nor imported".to_owned() })
    }
}
