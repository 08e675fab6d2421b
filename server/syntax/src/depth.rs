//! The limit on nesting, which keeps lowering and the analysis within their stacks.

use rustc_hash::FxHashSet;
use tree_sitter::Node as Syntax;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Language;

const MAX_NESTING: usize = 1000;
/// Classes and their methods lie no deeper. Each level that is remembered hashes the text once more.
const REMEMBERED_LEVELS: usize = 5;

/// The large declarations of a tree that keeps the limit. The next version need not look into those that it shares.
#[derive(Default)]
pub(crate) struct Shallow(FxHashSet<u64>);

impl Shallow {
    /// `None` if the tree is nested too deeply.
    pub fn check(language: Language, root: Syntax<'_>, text: &[u8], previous: Option<&Shallow>) -> Option<Shallow> {
        let (mut shallow, mut pending) = (Shallow::default(), vec![(root, 0)]);
        while let Some((node, above)) = pending.pop() {
            let depth = above + language.frontend().nesting(node);
            if depth > MAX_NESTING {
                return None;
            }
            if (1..=REMEMBERED_LEVELS).contains(&above) && !node.has_error() {
                let place = (node.descendant_count() as u64) << 32 | u64::from(node.kind_id()) << 16 | above as u64;
                let key = xxh3_64_with_seed(text.get(node.byte_range()).unwrap_or_default(), place);
                shallow.0.insert(key);
                if previous.is_some_and(|previous| previous.0.contains(&key)) {
                    continue;
                }
            }
            // A subtree cannot be deeper than it has nodes, which rules out nearly all of them unvisited.
            let large = |child: &Syntax<'_>| depth + child.descendant_count() > MAX_NESTING;
            pending.extend(node.children(&mut node.walk()).filter(large).map(|child| (child, depth)));
        }
        Some(shallow)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::{Language, SourceFile, Text, Unreadable};

    #[test]
    fn an_edit_that_sinks_unchanged_code_past_the_limit_is_refused() {
        let parse = |text: &str, previous: Option<&SourceFile>| {
            SourceFile::parse(Language::JavaScript, Arc::new(Text::new(text)), previous)
        };
        // Two blocks leave the function at a level that is remembered, and ten do not.
        for (lists, blocks) in [(994, 2), (990, 10)] {
            let function = format!("function f() {{ return {}1{}; }}", "[".repeat(lists), "]".repeat(lists));
            let first = parse(&function, None).unwrap();
            let second = parse(&format!("g();\n{function}"), Some(&first)).unwrap();
            let sunk = format!("g();\n{}{function}{}", "{".repeat(blocks), "}".repeat(blocks));
            assert_eq!(parse(&sunk, Some(&second)).err(), Some(Unreadable::TooDeep));
        }
    }
}
