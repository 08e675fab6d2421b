//! Names the differences between a proof and the same proof computed again.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;
use serde_json::Value;
use uphold_contract::is_contract_file;

use super::statement::FileChange;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub kind: DifferenceKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DifferenceKind {
    /// The file is no proof, or is not as it was written.
    Proof,
    Signature,
    Code,
    Contract,
    Traces,
    /// A verdict, a status, a finding, a waiver or the result of a command.
    Result,
    /// Wording, or a place that shows a status. Another version of Uphold may well put these otherwise.
    Detail,
}

impl DifferenceKind {
    pub(super) fn that(self, message: impl Into<String>) -> Difference {
        Difference { kind: self, message: message.into() }
    }
}

/// Both lists are against the same baseline, so a file that neither has is the same in both.
pub fn files(proved: &[FileChange], found: &[FileChange]) -> Vec<Difference> {
    let mut sides: BTreeMap<&str, [Option<&FileChange>; 2]> = BTreeMap::new();
    for (side, changes) in [proved, found].into_iter().enumerate() {
        changes.iter().for_each(|change| sides.entry(&change.path).or_default()[side] = Some(change));
    }
    let difference = |(path, sides): (&str, [Option<&FileChange>; 2])| {
        let how = match sides {
            [proved, found] if proved == found => return None,
            [_, Some(FileChange { object: None, .. })] => "is gone, and the proved code has it",
            [Some(FileChange { object: None, .. }), _] => "is here, and the proved change deletes it",
            [Some(proved), Some(found)] if proved.object == found.object => "has another mode than was proved",
            [Some(_), Some(_)] => "is not as it was proved",
            [Some(_), None] => "lacks the change that was proved",
            [None, _] => "has a change that was not proved",
        };
        let kind = if is_contract_file(path) { DifferenceKind::Contract } else { DifferenceKind::Code };
        Some(kind.that(format!("{path} {how}")))
    };
    sides.into_iter().filter_map(difference).collect()
}

pub fn statements(proved: &Value, found: &Value) -> Vec<Difference> {
    let mut walk = Walk { trail: Vec::new(), keys: Vec::new(), differences: Vec::new() };
    walk.values(proved, found);
    walk.differences
}

struct Walk<'a> {
    /// The way to the values, for people.
    trail: Vec<String>,
    keys: Vec<&'a str>,
    differences: Vec<Difference>,
}

impl<'a> Walk<'a> {
    fn values(&mut self, proved: &'a Value, found: &'a Value) {
        match (proved, found) {
            _ if proved == found => {}
            (Value::Object(proved), Value::Object(found)) => {
                for key in proved.keys().chain(found.keys().filter(|key| !proved.contains_key(*key))) {
                    self.keys.push(key);
                    self.trail.push(key.clone());
                    match (proved.get(key), found.get(key)) {
                        _ if matches!(self.keys[..], ["predicate", "seal" | "uphold_version" | "changes"]) => {}
                        (Some(proved), Some(found)) => self.values(proved, found),
                        (None, _) => self.report(self.kind(), "the proof lacks it"),
                        (_, None) => self.report(DifferenceKind::Detail, "this version of Uphold writes no such key"),
                    }
                    self.trail.pop();
                    self.keys.pop();
                }
            }
            (Value::Array(proved), Value::Array(found)) => self.lists(proved, found),
            _ if self.kind() == DifferenceKind::Contract => {
                self.report(DifferenceKind::Contract, "the contract's text is not the one that was proved")
            }
            _ => self.report(self.kind(), &format!("the proof says {}, and it is {}", brief(proved), brief(found))),
        }
    }

    /// Pairs items by what they are about, so that one more does not make all that follow differ.
    fn lists(&mut self, proved: &'a [Value], found: &'a [Value]) {
        let mut unpaired: BTreeMap<String, VecDeque<&Value>> = BTreeMap::new();
        found.iter().for_each(|item| unpaired.entry(label(item)).or_default().push_back(item));
        for item in proved {
            let label = label(item);
            let twin = unpaired.get_mut(&label).and_then(VecDeque::pop_front);
            self.trail.push(label);
            match twin {
                Some(twin) => self.values(item, twin),
                None => self.report(self.kind(), "only the proof has it"),
            }
            self.trail.pop();
        }
        for (label, _) in unpaired.into_iter().filter(|(_, items)| !items.is_empty()) {
            self.trail.push(label);
            self.report(self.kind(), "the proof lacks it");
            self.trail.pop();
        }
    }

    fn kind(&self) -> DifferenceKind {
        match self.keys[..] {
            ["subject", ..] => DifferenceKind::Code,
            [_, "contracts"] | [_, "contracts", "digest" | "baseline_digest"] => DifferenceKind::Contract,
            [_, "traces", "files" | "services", ..] => DifferenceKind::Traces,
            [.., "message" | "places" | "faults" | "approval_digest"] | [_, "runs", "reason"] => DifferenceKind::Detail,
            [.., "place"] => DifferenceKind::Detail,
            _ => DifferenceKind::Result,
        }
    }

    fn report(&mut self, kind: DifferenceKind, what: &str) {
        let steps = self.trail.iter().map(String::as_str).skip_while(|step| *step == "predicate");
        self.differences.push(kind.that(format!("{}: {what}", steps.collect::<Vec<_>>().join(" > "))));
    }
}

fn label(item: &Value) -> String {
    let text = |key: &str| item[key].as_str();
    let file = text("place").map(|place| place.rsplitn(3, ':').last().unwrap_or(place));
    let name = ["id", "clause", "command", "rule", "sha256", "service.name", "name"].into_iter().find_map(text);
    match (name.or(item.as_str()), file) {
        (Some(name), Some(file)) => format!("{name} in {file}"),
        (Some(name), None) | (None, Some(name)) => name.to_owned(),
        (None, None) => brief(item),
    }
}

fn brief(value: &Value) -> String {
    const LONGEST: usize = 160;
    let text = value.to_string();
    text.char_indices().nth(LONGEST).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}
