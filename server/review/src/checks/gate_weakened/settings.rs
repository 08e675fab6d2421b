//! Compares each tool's settings, as they take effect in a folder.

use std::collections::BTreeSet;

use uphold_db::FileId;
use uphold_semantic::View;
use uphold_syntax::languages::{file_name, folder_of, folders_upwards};

use super::loosening::{Comparison, Loosening, Moves};
use super::paths::is_below;
use super::runs;
use super::strictness::{Reader, Strictness};
use super::tools::{Effect, TABLE, Tool};
use crate::config;
use crate::context::{ChangedFile, Context};

/// One tool's settings in one folder, before and after. `None` where it has none.
pub struct Configuration<'a> {
    pub tool: &'static Tool,
    /// The changed file that stands for it.
    pub file: ChangedFile<'a>,
    old: Option<Vec<Strictness>>,
    new: Option<Vec<Strictness>>,
}

pub fn changed<'a>(context: &Context<'a>, files: &[ChangedFile<'a>]) -> Vec<Configuration<'a>> {
    let mut seen = BTreeSet::new();
    let mut configurations = Vec::new();
    for (index, tool) in TABLE.tools.iter().enumerate() {
        for &file in files.iter().filter(|file| tool.is_configured_in(file.path)) {
            if seen.insert((index, folder_of(file.path), variant(file.path))) {
                let old = read(&context.old, tool, file.old.map_or(file.path, |old| old.path));
                configurations.push(Configuration { tool, file, old, new: read(&context.new, tool, file.path) });
            }
        }
    }
    configurations.retain(|each| each.old.is_some() || each.new.is_some());
    configurations
}

/// A file such as `tsconfig.build.json` stands on its own, beside the folder's main configuration.
fn variant(path: &str) -> Option<&str> {
    Some(file_name(path)).filter(|name| name.starts_with("tsconfig.") && *name != "tsconfig.json")
}

/// The settings that are in force beside a file, whichever of the folder's files they come from.
fn read(view: &View<'_>, tool: &'static Tool, beside: &str) -> Option<Vec<Strictness>> {
    let program = view.program;
    let files = program.in_folder(folder_of(beside)).filter(|&file| variant(program.path(file)) == variant(beside));
    let mut homes: Vec<(usize, FileId, Vec<Strictness>)> = Vec::new();
    for file in files {
        for (rank, section) in tool.sections_in(program.path(file)) {
            let mut reader = Reader::new(tool, program.path(file));
            if (*config::read(view, file)).as_ref().is_ok_and(|tree| reader.section(tree, section)) {
                homes.push((rank, file, reader.strictnesses));
            }
        }
    }
    homes.sort_by_key(|(rank, file, _)| (*rank, *file));
    homes.dedup_by(|later, earlier| tool.exclusive && later.1 == earlier.1);
    homes.truncate(if tool.exclusive { 1 } else { usize::MAX });
    (!homes.is_empty()).then(|| homes.into_iter().flat_map(|(_, _, strictnesses)| strictnesses).collect())
}

impl Configuration<'_> {
    pub fn note_moves(&self, moves: &mut Moves) {
        moves.note(self.old.as_deref().unwrap_or_default(), self.new.as_deref().unwrap_or_default());
    }

    /// `arrivals` are the tools that the change starts to configure or to run.
    pub fn loosenings(&self, context: &Context<'_>, moves: &Moves, arrivals: &[&Tool]) -> Vec<Loosening> {
        let folder = folder_of(self.file.path);
        let compare = |old: &[Strictness], new: &[Strictness], inherits| {
            Comparison { review: context.review, moves, old, new, inherits, targets: &[] }.loosenings()
        };
        let has_code = |view: &View<'_>| view.program.sources().any(|file| is_below(view.program.path(file), folder));
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => compare(old, new, false),
            (Some(_), None) if !folder.is_empty() && !has_code(&context.new) => Vec::new(),
            // Only a variant that others build on is missed.
            (Some(_), None) if variant(self.file.path).is_some_and(|name| !name.contains("base")) => Vec::new(),
            (Some(old), None) => {
                let is_replaced = arrivals.iter().any(|tool| *tool != self.tool && tool.can_replace(self.tool));
                let kept = old.iter().filter(|strictness| !is_replaced || strictness.rule.effect == Effect::Floor);
                let mut outer = self.outer(&context.new).unwrap_or_default();
                outer.retain(|strictness| strictness.strength > 0.0);
                compare(&kept.cloned().collect::<Vec<_>>(), &outer, false)
            }
            (None, Some(_)) if !has_code(&context.old) => Vec::new(),
            (None, Some(new)) => match self.outer(&context.old) {
                // A new file for a part of the project is expected to choose its own files.
                Some(outer) => {
                    let chooses_files = |strictness: &&Strictness| strictness.rule.effect >= Effect::ExcludeProduct;
                    let is_own =
                        |strictness: &&Strictness| self.tool.does("test") && strictness.rule.effect == Effect::Exclude;
                    let new: Vec<Strictness> = new
                        .iter()
                        .filter(|strictness| !chooses_files(strictness) || is_own(strictness))
                        .cloned()
                        .collect();
                    compare(&outer, &new, true)
                }
                None if self.was_in_use(context, moves) => compare(&[], new, true),
                None => Vec::new(),
            },
            (None, None) => Vec::new(),
        }
    }

    pub fn is_arrival(&self) -> bool {
        self.old.is_none()
    }

    /// The settings that would apply if the folder had none of its own.
    fn outer(&self, view: &View<'_>) -> Option<Vec<Strictness>> {
        let skipped = usize::from(variant(self.file.path).is_none());
        let mut folders = folders_upwards(folder_of(self.file.path)).skip(skipped);
        folders.find_map(|folder| read(view, self.tool, format!("{folder}/-").trim_start_matches('/')))
    }

    /// The exceptions that come with a new tool take nothing away. Tests run without any settings.
    fn was_in_use(&self, context: &Context<'_>, moves: &Moves) -> bool {
        let succeeds_another =
            moves.shed.iter().any(|strictness| strictness.tool != self.tool && strictness.tool.can_replace(self.tool));
        (self.tool.does("test") && !succeeds_another) || runs::is_run_anywhere(&context.old, self.tool)
    }
}
