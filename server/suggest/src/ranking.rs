//! Puts drafts in order: the best first, with no habit crowding out the others.

use rustc_hash::FxHashMap;

use crate::Habit;
use crate::draft::Draft;

/// Below this a draft is more likely a coincidence than a rule.
const LOWEST_SCORE: f64 = 0.5;

/// Each draft counts for this much less than it would if the one before it of the same habit were not there.
const REPETITION: f64 = 0.88;
/// Each guard of routes is a rule of its own, and one is as much missed as another.
const REPETITION_OF_ROUTES: f64 = 0.91;

pub fn ordered(mut drafts: Vec<Draft>) -> Vec<Draft> {
    drafts.retain(|draft| draft.score() >= LOWEST_SCORE);
    let mut scored = by_score(drafts);
    let mut seen = FxHashMap::default();
    for (score, draft) in &mut scored {
        let before = seen.entry((draft.habit, draft.is_a_listing().then(|| draft.id.clone()))).or_insert(0);
        let repetition = if draft.habit == Habit::Routes { REPETITION_OF_ROUTES } else { REPETITION };
        *score *= repetition.powi(*before);
        *before += 1;
    }
    sort(&mut scored);
    scored.into_iter().map(|(_, draft)| draft).collect()
}

fn by_score(drafts: Vec<Draft>) -> Vec<(f64, Draft)> {
    let mut scored: Vec<(f64, Draft)> = drafts.into_iter().map(|draft| (draft.score(), draft)).collect();
    sort(&mut scored);
    scored
}

fn sort(scored: &mut [(f64, Draft)]) {
    scored.sort_by(|(left_score, left), (right_score, right)| {
        right_score.total_cmp(left_score).then_with(|| (&left.id, left.sites()).cmp(&(&right.id, right.sites())))
    });
}

/// Adds drafts to the end of a list, in order, without those that say again what a better one says.
pub fn extend(list: &mut Vec<Draft>, more: Vec<Draft>) {
    let mut fresh: Vec<Draft> = Vec::new();
    for (_, draft) in by_score(more) {
        if !is_said(&draft, list.iter().chain(&fresh)) {
            fresh.push(draft);
        }
    }
    list.extend(ordered(fresh));
}

/// Whether most of a draft's sites lie in files where other drafts have the same topic.
pub fn is_said<'d>(draft: &Draft, others: impl Iterator<Item = &'d Draft>) -> bool {
    let alike: Vec<_> = others.filter(|other| other.topic == draft.topic).flat_map(Draft::sites).collect();
    let sites = draft.sites();
    sites.iter().filter(|site| alike.iter().any(|other| other.path == site.path)).count() * 2 >= sites.len()
}
