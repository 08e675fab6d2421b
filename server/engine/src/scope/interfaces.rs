//! The schemas and the classes that `preserve api` is about.

use uphold_api::{Format, name_of, types_in};
use uphold_contract::Selector;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_syntax::{Flags, Kind};

use super::ResolvedScope;

impl ResolvedScope<'_> {
    /// The files that may be schemas. With `on` there are none, and without `in` all but those of tests.
    pub fn schema_files(&self) -> Vec<FileId> {
        let is_covered = |file: FileId| match self.written.within.is_empty() {
            true => {
                !self.leaves_out(self.program.path(file)) && self.roles.may_be_product_schema(self.program.path(file))
            }
            false => self.has_file(file),
        };
        let may_be_schema = |file: &FileId| Format::of_path(self.program.path(*file)).is_some() && is_covered(*file);
        self.program.files().filter(|_| !self.is_selective()).filter(may_be_schema).collect()
    }

    /// The classes and type aliases that one `on` entry selects.
    pub(crate) fn types<'v>(&self, view: &View<'v>, selector: usize) -> Vec<NodeRef<'v>> {
        let in_file = |file: FileId| match &self.written.on[selector].value {
            Selector::Class(name) => {
                let has_parts =
                    || view.text(file).is_ok_and(|it| name.name.split('*').all(|part| it.as_str().contains(part)));
                let types = has_parts().then(|| view.module(file).ok()).flatten().into_iter().flat_map(types_in);
                types.filter(|each| name.matches(None, name_of(*each)) && !self.excepts(*each)).collect()
            }
            _ => {
                let mut selected = self.declarations(view, selector, file);
                selected.retain(|each| each.is(Kind::Class) && !each.has(Flags::EXTENSION));
                selected
            }
        };
        let find = || -> Vec<NodePtr> {
            let files = Vec::from_iter(self.files());
            view.index(&files);
            let candidates = files.into_iter().filter(|&file| self.may_select(view, selector, file));
            candidates.flat_map(in_file).map(NodeRef::ptr).collect()
        };
        match self.written.on[selector].value {
            Selector::Class(_) | Selector::ClassExtends(_) | Selector::Marked(_) => {
                view.memo(("types", self.key, selector), find).iter().map(|&each| view.code(each)).collect()
            }
            _ => Vec::new(),
        }
    }
}
