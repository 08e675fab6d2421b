//! What an agent has been told, and when to stop telling it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::ptr;

use serde::{Deserialize, Serialize};

use super::findings::{Examination, Found, Mark};

const VERSION: u32 = 1;

/// Blocks in a row with no progress.
const PATIENCE: usize = 3;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    version: u32,
    /// For each work tree, the findings that the agent knows of and has not mended.
    told: BTreeMap<String, Vec<Mark>>,
    /// For each work tree, a digest of the last change of which the agent was told everything.
    settled: BTreeMap<String, String>,
    /// The warnings that have had their one block.
    warned: Vec<Mark>,
    /// The notes that the user has seen.
    said: Vec<String>,
    streak: Streak,
    /// Its conversation was compacted, and it has not been told since what is open.
    has_forgotten: bool,
    /// For a subagent, the findings that were there when it began.
    inherited: Vec<Mark>,
    /// Each hears nothing of what its parent or another is told.
    subagents: BTreeMap<String, Memory>,
}

/// The stops that were blocked in a row.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Streak {
    /// The errors at each of them.
    blocks: Vec<Vec<String>>,
    since_progress: usize,
    /// Whether the last event was one of them.
    is_unbroken: bool,
    /// Whether the last stop was one of them.
    is_open: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ruling {
    Allow,
    Block { is_last: bool },
    GiveUp,
}

impl Memory {
    /// A memory that is missing or damaged is empty, which at worst repeats a finding.
    pub fn decode(bytes: &[u8]) -> Memory {
        let memory = serde_json::from_slice(bytes).ok().filter(|memory: &Memory| memory.version == VERSION);
        memory.unwrap_or(Memory { version: VERSION, ..Memory::default() })
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    /// The memory of the conversation itself, or of one of its subagents.
    pub fn of(&mut self, subagent: Option<&str>) -> &mut Memory {
        match subagent {
            Some(id) => self.subagents.entry(id.to_owned()).or_default(),
            None => self,
        }
    }

    /// A subagent that is resumed still answers for what it was told.
    pub fn inherit(&mut self, found: &[Found]) {
        self.inherited = self.untold(found).into_iter().map(|each| each.mark.clone()).collect();
    }

    /// Drops what is not a subagent's doing: what it found at its start, and what another was told first.
    pub fn keep_own(&self, subagent: &str, found: &mut Vec<Found>) {
        let nothing = Memory::default();
        let own = self.subagents.get(subagent).unwrap_or(&nothing);
        let mut unclaimed = without(own.untold(found), own.inherited.iter().collect());
        for other in self.subagents.values().chain([self]).filter(|other| !ptr::eq(*other, own)) {
            unclaimed = without(unclaimed, other.told.values().flatten().collect());
        }
        let untold = own.untold(found);
        let is_foreign = |each: &Found| has(&untold, each) && !has(&unclaimed, each);
        let mut verdicts = Vec::from_iter(found.iter().map(is_foreign)).into_iter();
        found.retain(|_| verdicts.next() == Some(false));
    }

    pub fn note_activity(&mut self) {
        self.streak.is_unbroken = false;
    }

    pub fn note_compaction(&mut self) {
        self.has_forgotten = true;
        self.settled.clear();
    }

    pub fn has_forgotten(&self) -> bool {
        self.has_forgotten
    }

    /// Whether it must be told everything again. It is true once for each compaction.
    pub fn take_forgetting(&mut self) -> bool {
        std::mem::take(&mut self.has_forgotten)
    }

    pub fn was_sent_back(&self) -> bool {
        self.streak.is_open
    }

    pub fn end_streak(&mut self) {
        self.streak = Streak::default();
    }

    pub fn untold<'a>(&self, found: &'a [Found]) -> Vec<&'a Found> {
        without(found.iter().collect(), self.told.values().flatten().collect())
    }

    /// A finding that has been mended is forgotten, so it is told again if it comes back.
    pub fn remember_told(&mut self, Examination { found, checked, .. }: &Examination, left_out: &[&Found]) {
        for (root, state) in checked {
            let root = root.to_string_lossy().into_owned();
            self.told.remove(&root);
            self.settled.insert(root, if left_out.is_empty() { state.clone() } else { String::new() });
        }
        for each in found.iter().filter(|each| !has(left_out, each)) {
            self.told.entry(each.root.to_string_lossy().into_owned()).or_default().push(each.mark.clone());
        }
    }

    pub fn forget(&mut self, marks: &[Mark]) {
        self.told.values_mut().for_each(|told| told.retain(|mark| !marks.contains(mark)));
    }

    pub fn settled(&self, root: &Path) -> Option<&str> {
        self.settled.get(&*root.to_string_lossy()).map(String::as_str)
    }

    pub fn unfinished_trees(&self) -> impl Iterator<Item = PathBuf> {
        self.told.keys().map(PathBuf::from)
    }

    pub fn unsaid(&mut self, notes: &[String]) -> Option<String> {
        let unsaid: Vec<&String> = notes.iter().filter(|note| !self.said.contains(note)).collect();
        let message = (!unsaid.is_empty()).then(|| super::feedback::notes(&unsaid));
        self.said = notes.to_vec();
        message
    }

    pub fn rule_on_stop(&mut self, found: &[Found], is_repeat: bool, most_blocks: usize) -> Ruling {
        let (errors, warnings): (Vec<_>, Vec<_>) = found.iter().partition(|each| each.is_error());
        let has_new_warning = !without(warnings.clone(), self.warned.iter().collect()).is_empty();
        // A new turn starts a new count. Stops with nothing between them are in a row, whatever the agent says.
        if !is_repeat && !self.streak.is_unbroken {
            self.end_streak();
        }
        let ruling = match errors.is_empty() && !has_new_warning {
            true => Ruling::Allow,
            false => self.streak.extend(errors.iter().map(|each| each.mark.what.clone()).collect(), most_blocks),
        };
        if ruling == Ruling::Allow {
            self.end_streak();
        }
        self.warned = warnings.iter().map(|each| each.mark.clone()).collect();
        ruling
    }
}

impl Streak {
    /// Progress is mending an error, without coming back to a state that was blocked before.
    fn extend(&mut self, mut errors: Vec<String>, most_blocks: usize) -> Ruling {
        errors.sort();
        let times = |errors: &[String], error: &String| errors.iter().filter(|each| *each == error).count();
        let has_mended = |last: &Vec<String>| last.iter().any(|error| times(&errors, error) < times(last, error));
        if self.blocks.last().is_some_and(has_mended) && !self.blocks.contains(&errors) {
            self.since_progress = 0;
        }
        let is_spent = |streak: &Streak| streak.since_progress >= PATIENCE || streak.blocks.len() >= most_blocks;
        self.is_unbroken = !is_spent(self);
        self.is_open = self.is_unbroken;
        if !self.is_unbroken {
            return Ruling::GiveUp;
        }
        self.blocks.push(errors);
        self.since_progress += 1;
        Ruling::Block { is_last: is_spent(self) }
    }
}

fn has(list: &[&Found], found: &Found) -> bool {
    list.iter().any(|each| ptr::eq(*each, found))
}

/// The findings that are left when each mark has claimed one, first on its own line and then anywhere in its file.
fn without<'a>(mut found: Vec<&'a Found>, mut marks: Vec<&Mark>) -> Vec<&'a Found> {
    let tests: [fn(&Mark, &Mark) -> bool; 2] = [|left, right| left == right, |left, right| left.what == right.what];
    for is_same in tests {
        found.retain(|each| {
            let claim = marks.iter().position(|mark| is_same(mark, &each.mark));
            claim.map(|index| marks.swap_remove(index)).is_none()
        });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOST_BLOCKS: usize = 20;

    /// How many stops are blocked before the first that is not. Each letter is an error.
    fn blocked(stops: impl IntoIterator<Item = String>) -> usize {
        let mut streak = Streak::default();
        let rulings =
            stops.into_iter().map(|errors| streak.extend(errors.chars().map(String::from).collect(), MOST_BLOCKS));
        rulings.take_while(|ruling| *ruling != Ruling::GiveUp).count()
    }

    #[test]
    fn only_mending_is_progress() {
        let of = |stops: &str| blocked(stops.split(' ').map(String::from));
        assert_eq!(of("a a a a a"), 3);
        assert_eq!(of("a ab abc abcd"), 3);
        assert_eq!(of("aaa aaa aaa aa a a a a"), 7);
        assert_eq!(of("a b a b a b a b"), 4);
    }

    #[test]
    fn trading_one_error_for_another_ends_too() {
        assert_eq!(blocked(('a'..='z').map(String::from)), MOST_BLOCKS);
    }
}
