//! `forbid copies` in a language that Uphold does not parse, where only the punctuation of code can be compared.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use uphold_db::FileId;
use uphold_engine::Finding;
use uphold_grammars::stack::Stack;
use uphold_semantic::Program;

use crate::MigrationContext;
use crate::layout::{Layout, lies_in};

/// In marks.
const SHORTEST_FUNCTION: usize = 36;
/// In blocks, such as namespaces and classes.
const DEEPEST_FUNCTION: usize = 8;

/// An `unknown` if a file has gained the outline of some retired code.
pub fn finding(context: &MigrationContext<'_>, term: usize) -> Option<Finding> {
    let (old, new, files) = (context.diff.old, context.diff.new, context.unread_files());
    let retired: FxHashSet<u64> = files.iter().flat_map(|&file| outlines(old, file)).collect();
    let could_hold = |&&file: &&FileId| {
        files.iter().any(|&each| Stack::of_path(old.path(each)) == Stack::of_path(new.path(file))) && {
            let had = context.diff.old_file(file).filter(|it| !files.contains(it)).map(|it| outlines(old, it));
            outlines(new, file).difference(&had.unwrap_or_default()).any(|run| retired.contains(run))
        }
    };
    let path = new.path(*context.changed.iter().find(could_hold)?);
    let message = format!("cannot rule out a copy in {path}, because {}", super::why_unread(context)?);
    Some(context.at_term(Finding::UNKNOWN, term, message, "have a person check this"))
}

/// A hash of each stretch that could be the body of a function, with every name and comment taken out.
fn outlines(program: &Program, file: FileId) -> FxHashSet<u64> {
    let view = program.view();
    let (layout, text) = (Layout::of(&view, file), view.text(file).map_or("", |text| text.as_str()));
    let code = text.char_indices().filter(|(at, each)| !each.is_whitespace() && !lies_in(&layout.comments, *at));
    let is_name = |at, each: char| (each.is_alphabetic() || each == '_') && !lies_in(&layout.strings, at);
    let mut marks: Vec<char> = code.map(|(at, each)| if is_name(at, each) { '_' } else { each }).collect();
    marks.dedup_by(|left, right| left == right && *left == '_');
    let has_blocks = marks.windows(2).any(|pair| pair == [';', '}']);
    let bodies = if has_blocks { blocks(&marks) } else { marks.windows(SHORTEST_FUNCTION).collect() };
    bodies.into_iter().map(|body| FxBuildHasher.hash_one(body)).collect()
}

/// What stands between braces, where that is several statements.
fn blocks(marks: &[char]) -> Vec<&[char]> {
    let (mut open, mut found) = (Vec::new(), Vec::new());
    for (at, mark) in marks.iter().enumerate() {
        match mark {
            '{' => open.push(at),
            '}' => found.extend(open.pop().filter(|_| open.len() < DEEPEST_FUNCTION).map(|start| &marks[start..=at])),
            _ => {}
        }
    }
    found.retain(|block| block.len() >= SHORTEST_FUNCTION && block.iter().filter(|mark| **mark == ';').count() >= 3);
    found
}
