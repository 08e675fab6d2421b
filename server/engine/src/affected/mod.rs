//! What a change could affect, found by following names and not by evaluating contracts.

mod declarations;
mod search;
mod uses;
mod wiring;

use uphold_syntax::{Flags, Kind, Language, Node};

pub use search::{Bounds, Runners, dependents, nearest_runners, runners};
pub use uses::Calls;
pub use wiring::makes_code;

use uphold_db::{FileId, NodeRef};
use uphold_diff::{Diff, FilePair};
use uphold_semantic::Program;
use uphold_syntax::ast::assignment;

fn paths(diff: Diff<'_>, pair: FilePair) -> [Option<&str>; 2] {
    [pair.old.map(|file| diff.old.path(file).as_str()), pair.new.map(|file| diff.new.path(file).as_str())]
}

fn languages(diff: Diff<'_>, pair: FilePair) -> [Option<Language>; 2] {
    [pair.old.and_then(|file| diff.old.language(file)), pair.new.and_then(|file| diff.new.language(file))]
}

fn is_manifest(diff: Diff<'_>, pair: FilePair) -> bool {
    pair.old.is_some_and(|file| diff.old.is_manifest(file)) || pair.new.is_some_and(|file| diff.new.is_manifest(file))
}

/// Whether the change alters some kind of code in any source file, or how imports resolve.
fn alters(diff: Diff<'_>, fingerprints: fn(NodeRef<'_>) -> Vec<u64>) -> bool {
    let of = |program: &Program, file: Option<FileId>| {
        file.and_then(|file| program.view().module(file).ok()).map(fingerprints)
    };
    diff.pairing.files.iter().any(|&pair| {
        let ([from, to], before) = (paths(diff, pair), of(diff.old, pair.old));
        before != of(diff.new, pair.new) || (from != to && before.is_some()) || is_manifest(diff, pair)
    })
}

/// Whether the change may alter what any source file depends on.
pub fn alters_imports(diff: Diff<'_>) -> bool {
    alters(diff, |module| {
        let names_a_class = |node: &Node<'_>| node.is(Kind::Member) && node.text().starts_with(char::is_uppercase);
        let is_dependency = |node: &Node<'_>| {
            matches!(node.kind(), Kind::Import | Kind::Load) || node.has(Flags::PATH) || names_a_class(node)
        };
        module.descendants().filter(is_dependency).map(Node::fingerprint).collect()
    })
}

/// Whether the change may alter an alias or a constant that other files use.
pub fn alters_bindings(diff: Diff<'_>) -> bool {
    alters(diff, |module| {
        let outside_functions = module.descendants_until(|each| each.is(Kind::Function));
        let is_binding = |node: &Node<'_>| match assignment(*node) {
            Some((_, value)) => !value.is(Kind::Function) && value.present().is_some(),
            None => node.is(Kind::Export) || (node.is(Kind::Import) && node.has(Flags::PUBLIC)),
        };
        outside_functions.filter(is_binding).map(Node::fingerprint).collect()
    })
}
