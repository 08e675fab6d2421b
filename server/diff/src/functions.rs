//! Follows functions through edits, renames and moves.

use std::cell::OnceCell;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::{FileId, NodePtr, NodeRef, hash_of, parse_changed};
use uphold_semantic::Program;
use uphold_syntax::ast::{function, last_name, shape};

use super::labels::{Labels, Summary};
use super::{Features, FilePair, FunctionPair, Matching};

/// How alike the bodies of two functions must be, by how much else speaks for their being one.
const ALIKE_WITH_SAME_NAME: f32 = 0.3;
const ALIKE_IN_SAME_FILE: f32 = 0.55;
const ALIKE_ELSEWHERE: f32 = 0.7;
/// Bodies with fewer parts than this are alike by chance.
const DISTINCTIVE: usize = 8;

struct Candidate<'a> {
    code: NodeRef<'a>,
    /// The index of its file's pair, which is the same on both sides.
    file: usize,
    label: &'a str,
    summary: Summary,
    features: OnceCell<Features>,
    name: OnceCell<Option<u64>>,
    heading: OnceCell<Heading>,
}

/// Hashes of what a function is declared as, for comparing it with very many others.
struct Heading {
    label: u64,
    parameters: u64,
}

impl Candidate<'_> {
    fn as_written(&self) -> (&str, &str, u64) {
        (self.code.path, self.label, self.summary.as_written)
    }

    fn place(&self) -> (usize, &str) {
        (self.file, self.label)
    }

    fn features(&self) -> &Features {
        self.features.get_or_init(|| Features::of_function(self.code))
    }

    /// As a hash.
    fn name(&self) -> Option<u64> {
        *self.name.get_or_init(|| function::name(self.code.node).map(hash_of))
    }

    fn heading(&self) -> &Heading {
        self.heading.get_or_init(|| Heading {
            label: hash_of(function::label(self.code.node)),
            parameters: self.code.child(1).fingerprint(),
        })
    }

    fn distinctive_shape(&self) -> Option<u64> {
        function::body(self.code.node)
            .filter(|_| self.features().count() >= DISTINCTIVE)
            .map(|body| shape(body, self.code.outline))
    }
}

/// Each file that can be read, with the index of its pair.
type Labelled<'a> = Vec<(usize, NodeRef<'a>, Arc<Labels>)>;

fn labelled(program: &Program, files: impl Iterator<Item = Option<FileId>>) -> Labelled<'_> {
    let view = program.view();
    let modules = files.enumerate().filter_map(|(index, file)| Some((index, view.module(file?).ok()?)));
    modules.map(|(index, module)| (index, module, Labels::of(&view, module.file))).collect()
}

fn candidates<'a>(files: &'a Labelled<'_>) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    for (file, module, labels) in files {
        candidates.extend(labels.iter().map(|(summary, label)| Candidate {
            code: module.at_id(summary.id),
            file: *file,
            label,
            summary,
            features: OnceCell::new(),
            name: OnceCell::new(),
            heading: OnceCell::new(),
        }));
    }
    candidates
}

/// The pairs, and the old functions that there were too many candidates to find a partner for.
pub(super) fn pair(old: &Program, new: &Program, files: &[FilePair]) -> (Vec<FunctionPair>, Vec<NodePtr>) {
    let sides: Vec<(&Program, FileId)> = files
        .iter()
        .flat_map(|pair| [pair.old.map(|file| (old, file)), pair.new.map(|file| (new, file))])
        .flatten()
        .collect();
    parse_changed(&sides);
    let before = labelled(old, files.iter().map(|pair| pair.old));
    let after = labelled(new, files.iter().map(|pair| pair.new));
    let (olds, news) = (candidates(&before), candidates(&after));
    let matching = match_up(&olds, &news);
    let pairs = matching.pairs().map(|(before, after)| {
        let (old, new) = (before.map(|index| &olds[index]), after.map(|index| &news[index]));
        FunctionPair {
            old: old.map(|old| old.code.ptr()),
            new: new.map(|new| new.code.ptr()),
            is_intact: old.map(Candidate::as_written) == new.map(Candidate::as_written),
        }
    });
    (pairs.collect(), matching.unexamined_old().map(|old| olds[old].code.ptr()).collect())
}

/// Goes from the surest evidence to the weakest.
fn match_up<'a>(olds: &[Candidate<'a>], news: &[Candidate<'a>]) -> Matching {
    let (mut matching, sides) = (Matching::new(olds.len(), news.len()), [olds, news]);
    by_key(&mut matching, sides, |each| Some((each.file, each.label, each.summary.fingerprint)));
    // A function that lives on under a new name is not the one that took its old name, unless that one calls it.
    let old_labels: FxHashSet<&str> = matching.unpaired_old().into_iter().map(|old| olds[old].label).collect();
    let heirs = FxHashMap::from_iter(matching.unpaired_new().into_iter().rev().map(|new| (news[new].place(), new)));
    let file_if_fresh = |new: usize| (!old_labels.contains(news[new].label)).then_some(news[new].file);
    let heir_of = |old: usize| heirs.get(&olds[old].place()).map(|&heir| &news[heir]);
    matching.by_score_within(
        |old| heir_of(old).filter(|heir| is_unlike(&olds[old], heir)).map(|_| olds[old].file),
        file_if_fresh,
        |before, after| score_as_renamed(&olds[before], &news[after], heir_of(before)?, news),
    );
    by_key(&mut matching, sides, |each| {
        function::name(each.code.node).map(|_| (each.file, each.label, each.code.child(1).fingerprint()))
    });
    matching.by_score_within(
        |old| Some(olds[old].place()),
        |new| Some(news[new].place()),
        |old, new| Some(olds[old].features().similarity(news[new].features())),
    );
    by_key(&mut matching, sides, |each| Some((function::label(each.code.node), each.code.fingerprint())));
    by_key(&mut matching, sides, |each| Some((each.file, each.distinctive_shape()?)));
    matching.by_score(|before, after| score(&olds[before], &news[after]));
    matching
}

fn by_key<'a, K: Eq + Hash>(
    matching: &mut Matching,
    [olds, news]: [&[Candidate<'a>]; 2],
    key: impl Fn(&Candidate<'a>) -> Option<K>,
) {
    matching.by_key(|old| key(&olds[old]), |new| key(&news[new]));
}

fn is_unlike(before: &Candidate<'_>, after: &Candidate<'_>) -> bool {
    before.features().similarity(after.features()) < ALIKE_IN_SAME_FILE
}

/// How alike a function is to one with a new name, where `heir`, which is unlike it, has taken its old name.
fn score_as_renamed<'a>(
    before: &Candidate<'a>,
    renamed: &Candidate<'a>,
    heir: &Candidate<'a>,
    news: &[Candidate<'a>],
) -> Option<f32> {
    let score = before.features().similarity_from(ALIKE_ELSEWHERE, renamed.features())?;
    let name = function::name(renamed.code.node).filter(|_| before.features().count() >= DISTINCTIVE)?;

    let used = FxHashSet::from_iter(heir.code.descendants().filter_map(last_name).map(hash_of));
    let is_run = |each: &&Candidate<'a>| each.code == heir.code || each.name().is_some_and(|it| used.contains(&it));
    let mut callers = news.iter().filter(is_run).map(|each| each.code).filter(|code| *code != renamed.code);
    (!callers.any(|caller| caller.descendants().any(|node| last_name(node) == Some(name)))).then_some(score)
}

/// `None` when two functions are not alike enough for what else speaks for their being one.
fn score(before: &Candidate<'_>, after: &Candidate<'_>) -> Option<f32> {
    let (from, to) = (before.heading(), after.heading());
    let same_name = (before.name().is_some() && before.name() == after.name()) || from.label == to.label;
    let same_parameters = from.parameters == to.parameters;
    let is_small = before.features().count().min(after.features().count()) < DISTINCTIVE;
    let needed = match (same_name, before.file == after.file) {
        (true, _) => ALIKE_WITH_SAME_NAME,
        (false, true) if !is_small || same_parameters => ALIKE_IN_SAME_FILE,
        (false, _) if is_small => 1.0,
        (false, _) => ALIKE_ELSEWHERE,
    };
    let score = before.features().similarity_from(needed, after.features())?;
    let can_be_one = before.code.language().interoperates_with(after.code.language());
    let bonus =
        f32::from(same_name) / 2.0 + f32::from(before.file == after.file) / 10.0 + f32::from(same_parameters) / 20.0;
    can_be_one.then_some(score + bonus)
}
