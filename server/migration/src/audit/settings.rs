//! A checker's configuration, with those that it extends.

use uphold_config::{self as config, Tree};
use uphold_contract::Glob;
use uphold_db::FileId;
use uphold_grammars::stack::Checker;
use uphold_semantic::Program;
use uphold_semantic::words::Vocabulary;
use uphold_syntax::languages::{folder_of, join};

/// A configuration's own settings, then those of the files that it extends.
#[derive(Default)]
pub struct Settings {
    sections: Vec<Tree>,
    pub excludes: Vec<Tree>,
    /// The files that the checker starts from.
    includes: Vec<Glob>,
    /// Those that its own `excludes` take out again.
    left_out: Vec<Glob>,
    /// The line of its own list of those, if it has one.
    pub includes_line: Option<u32>,
    pub bases: Vec<FileId>,
    /// It extends something outside the repository, which may turn anything on.
    is_open: bool,
}

/// A setting that is a truth value, and its line.
#[derive(Clone, Copy)]
pub struct Switch {
    pub is_on: bool,
    pub line: u32,
}

impl Settings {
    pub fn of(program: &Program, checker: &Checker, own: FileId) -> Settings {
        let (mut settings, mut pending, home) = (Settings::default(), vec![own], folder_of(program.path(own)));
        let mut unlisted: Vec<&str> = checker.includes.iter().collect();
        while let Some(file) = pending.pop() {
            let Ok(tree) = &*config::read(&program.view(), file) else { continue };
            let folder = folder_of(program.path(file));
            let sections = checker.sections.iter().filter_map(|it| it.split('.').try_fold(tree, Tree::get));
            settings.sections.extend(sections.cloned());
            if file == own {
                let excludes = checker.excludes.iter().filter_map(|key| tree.get(key));
                settings.excludes = excludes.flat_map(Tree::items).cloned().collect();
                settings.left_out = settings.excludes.iter().filter_map(|entry| glob(home, entry.text()?)).collect();
                settings.includes_line = checker.includes.iter().find_map(|key| tree.get(key)).map(|it| it.line);
            }
            // Of each list, the nearest takes the place of those in its bases.
            let lists = unlisted.extract_if(.., |key| tree.get(key).is_some()).filter_map(|key| tree.get(key));
            settings.includes.extend(lists.flat_map(Tree::texts).filter_map(|entry| {
                let from_home = checker.own_folder.as_ref().and_then(|it| entry.strip_prefix(it));
                from_home.map_or_else(|| glob(folder, entry), |rest| glob(home, rest))
            }));
            for base in tree.get("extends").into_iter().flat_map(Tree::texts) {
                let path = join(folder, base).unwrap_or_default();
                let base = program.file(&path).or_else(|| program.file(&format!("{path}.json")));
                settings.is_open |= base.is_none();
                let base = base.filter(|base| *base != own && !settings.bases.contains(base));
                settings.bases.extend(base);
                pending.extend(base);
            }
        }
        if unlisted.len() == checker.includes.iter().count() {
            settings.includes.extend(glob(home, "."));
        }
        settings
    }

    pub fn get(&self, key: &str) -> Option<Switch> {
        let value = self.sections.iter().find_map(|section| section.get(key))?;
        Some(Switch { is_on: Vocabulary("true allow").has(value.text()?), line: value.line })
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(|it| it.is_on)
    }

    /// A setting that `strict` implies.
    pub fn strictness(&self, key: &str) -> Option<Switch> {
        self.get(key).or_else(|| self.get("strict")).or((!self.is_open).then_some(Switch { is_on: false, line: 1 }))
    }

    pub fn includes(&self, path: &str) -> bool {
        self.includes.iter().any(|glob| glob.matches(path))
    }

    pub fn leaves_out(&self, path: &str) -> bool {
        self.left_out.iter().any(|glob| glob.matches(path))
    }
}

/// A path or a glob, as a file in some folder has it.
pub fn glob(folder: &str, written: &str) -> Option<Glob> {
    let path = join(folder, &written.replace('\\', "/"))?;
    Glob::new(if path.is_empty() { "." } else { &path }, "").ok()
}
