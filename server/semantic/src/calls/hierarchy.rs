//! Which classes extend or implement which.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::{Flags, Kind, ast};

use crate::View;
use crate::names::module_word;

impl<'a> View<'a> {
    /// A class, and then all that it inherits from, nearest first.
    pub fn lineage(&self, class: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        self.closure("lineage", self.whole_class(class), |class| self.bases(class))
    }

    /// The classes of the product that extend or implement a class by name, at any remove.
    pub fn subtypes(&self, class: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        if !class.language().data().subclasses && !class.has(Flags::INTERFACE) {
            return Vec::new();
        }
        self.closure("subtypes", class, |class| self.direct_subtypes(class)).split_off(1)
    }

    /// The classes of a name, in any file.
    pub fn classes_named(&self, name: &str) -> Vec<NodeRef<'a>> {
        let found = self.memo(("classes named", name), || -> Vec<NodePtr> {
            let files = self.mentioning(name);
            let modules =
                files.iter().filter(|&&file| self.may_declare_class(file, name)).filter_map(|&it| self.module(it).ok());
            let is_it = |class: &NodeRef<'a>| class.text() == name && !class.has(Flags::EXTENSION);
            modules.flat_map(NodeRef::classes).filter(is_it).map(NodeRef::ptr).collect()
        });
        found.iter().map(|&class| self.code(class)).collect()
    }

    fn closure(
        &self,
        key: &str,
        start: NodeRef<'a>,
        next: impl Fn(NodeRef<'a>) -> Vec<NodeRef<'a>>,
    ) -> Vec<NodeRef<'a>> {
        let found = self.memo((key, start.ptr()), || {
            let (mut found, mut done) = (vec![start.ptr()], 0);
            while let Some(&class) = found.get(done) {
                done += 1;
                for other in next(self.code(class)) {
                    found.extend(Some(other.ptr()).filter(|it| !found.contains(it)));
                }
            }
            found
        });
        found.iter().map(|&class| self.code(class)).collect()
    }

    fn direct_subtypes(&self, class: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        if class.text().is_empty() || class.has(Flags::EXTENSION) {
            return Vec::new();
        }
        let found = self.memo(("direct subtypes", class.ptr()), || -> Vec<NodePtr> {
            let class = self.code(class.ptr());
            let mut files = self.peers_mentioning(class.text(), class);
            files.retain(|&file| file == class.file || self.may_extend(file, class.text()));
            // A default export is imported under any name.
            if class.exports().any(|export| export.text() == "default") {
                files.extend(self.peers_mentioning(&module_word(class.path), class));
            }
            files.sort();
            files.dedup();
            self.prefetch(&files);
            let heirs =
                files.into_iter().flat_map(|file| self.heirs_in(file).get(&class.ptr()).cloned().unwrap_or_default());
            heirs.filter(|&other| self.counts_as_product(self.code(other), class)).collect()
        });
        found.iter().map(|&class| self.code(class)).collect()
    }

    /// A file's classes by each of their direct bases.
    fn heirs_in(&self, file: FileId) -> Arc<FxHashMap<NodePtr, Vec<NodePtr>>> {
        self.memo(("heirs in", file), || {
            let mut heirs = FxHashMap::<NodePtr, Vec<NodePtr>>::default();
            let classes = self.module(file).into_iter().flat_map(NodeRef::classes);
            for class in classes.filter(|class| ast::Class::of(*class).bases().next().is_some()) {
                self.bases(class).into_iter().for_each(|base| heirs.entry(base.ptr()).or_default().push(class.ptr()));
            }
            heirs
        })
    }

    /// The files that may add methods to the class of a name.
    pub(crate) fn files_that_may_extend(&self, name: &str) -> Arc<Vec<FileId>> {
        self.memo(("may extend", name), || {
            self.mentioning(name).iter().copied().filter(|&file| self.may_extend(file, name)).collect()
        })
    }

    fn may_declare_class(&self, file: FileId, name: &str) -> bool {
        let (Some(language), Ok(text)) = (self.program.language(file), self.text(file)) else { return false };
        let (text, keywords) = (text.as_str(), &language.data().words.class_keywords);
        whole_words(text, name).any(|(before, after)| {
            let (before, after) = (before.trim_end(), after.trim_start());
            keywords.iter().any(|keyword| before.ends_with(keyword.as_str()) || after.starts_with(keyword.as_str()))
        })
    }

    /// Whether a name may stand among the bases of a class in a file, or get another name there. Far cheaper than
    /// parsing the file.
    fn may_extend(&self, file: FileId, name: &str) -> bool {
        *self.memo(("may extend", file, name), || self.has_in_a_heading(file, name))
    }

    fn has_in_a_heading(&self, file: FileId, name: &str) -> bool {
        /// How far a heading's keyword may be from a base.
        const REACH: usize = 400;
        let (Some(language), Ok(text)) = (self.program.language(file), self.text(file)) else { return false };
        let (text, keywords) = (text.as_str(), &language.data().words.heading_keywords);
        whole_words(text, name).any(|(before, after)| {
            let before = &before[before.floor_char_boundary(before.len().saturating_sub(REACH))..];
            let heading = before.rsplit(['{', '}', ';']).next().unwrap_or(before);
            let statement = || after.split(';').next().unwrap_or(after);
            let is_anonymous = before.ends_with("new ") && (statement().contains(") {") || statement().contains("){"));
            let has_keyword = || keywords.iter().any(|keyword| whole_words(heading, keyword).next().is_some());
            // The parameters of a class may be too long for its keyword to be in reach.
            let follows_parameters = || {
                language.data().declared_namespaces
                    && heading.split(')').skip(1).any(|rest| rest.trim_start().starts_with(':'))
            };
            is_anonymous || follows_parameters() || after.starts_with(" as ") || has_keyword()
        })
    }

    /// Whether a class, or one of its ancestors, has a base that the repository does not declare.
    pub fn has_outside_base(&self, class: NodeRef<'a>) -> bool {
        let written = |class: NodeRef<'a>| {
            ast::Class::cast(class).into_iter().flat_map(ast::Class::bases).filter(|base| base.is(Kind::Type)).count()
        };
        self.lineage(class).into_iter().any(|class| written(class) > self.bases(class).len())
    }
}

/// The text before and after each occurrence of a word.
pub fn whole_words<'t>(text: &'t str, word: &str) -> impl Iterator<Item = (&'t str, &'t str)> {
    let text = if word.is_empty() { "" } else { text };
    let is_word = |each: char| each.is_alphanumeric() || each == '_';
    let parts = memchr::memmem::find_iter(text.as_bytes(), word).map(|at| (&text[..at], &text[at + word.len()..]));
    parts.filter(move |(before, after)| !before.ends_with(is_word) && !after.starts_with(is_word))
}
