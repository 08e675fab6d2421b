//! Compares two sets of one tool's strictnesses.

use rustc_hash::FxHashSet;
use uphold_engine::Review;

use super::paths::Subjects;
use super::strictness::{Spot, Strictness};
use super::tools::Effect;
use crate::table::PLACES;

/// One way in which less is checked.
pub struct Loosening {
    /// In the new state. `None` when something was only taken away.
    pub at: Option<Spot>,
    /// In the baseline.
    pub was: Option<Spot>,
    /// A clause, such as "`strict` is turned off".
    pub how: String,
}

/// What the whole change adds and takes away. A setting that went from one place to another is in both.
#[derive(Default)]
pub struct Moves {
    pub gained: Vec<Strictness>,
    pub shed: Vec<Strictness>,
}

impl Moves {
    pub fn note(&mut self, old: &[Strictness], new: &[Strictness]) {
        let only = |ours: &[Strictness], theirs: &[Strictness]| -> Vec<Strictness> {
            let kept: FxHashSet<_> =
                theirs.iter().map(|strictness| (strictness.setting(), &strictness.value)).collect();
            ours.iter()
                .filter(|strictness| !kept.contains(&(strictness.setting(), &strictness.value)))
                .cloned()
                .collect()
        };
        self.gained.extend(only(new, old));
        self.shed.extend(only(old, new));
    }

    /// Whether another place now demands what this strictness did.
    fn has_heir(&self, lost: &Strictness) -> bool {
        let is_threshold = lost.rule.effect == Effect::Floor;
        self.gained.iter().any(|heir| {
            let is_same = heir.tool == lost.tool
                && (heir.rule.name() == lost.rule.name() || !lost.item.is_empty())
                && heir.speaks_for(lost);
            let is_other_threshold = is_threshold
                && heir.rule.effect == Effect::Floor
                && (heir.tool != lost.tool || heir.spot.path != lost.spot.path);
            (is_same || is_other_threshold) && heir.strength >= lost.strength && (heir.scope.is_empty() || is_same)
        })
    }

    /// Whether another place allowed what this strictness does.
    fn has_precedent(&self, added: &Strictness) -> bool {
        self.shed.iter().any(|earlier| {
            let is_same_kind = earlier.rule.effect == added.rule.effect && earlier.tool.can_replace(added.tool);
            let is_same_item = earlier.speaks_for(added) && (!added.item.is_empty() || earlier.rule == added.rule);
            let is_same_scope = earlier.scope.is_empty() || !added.scope.is_empty();
            is_same_kind && is_same_item && is_same_scope && earlier.strength <= added.strength
        })
    }

    /// Whether the tool takes up a set of rules, of which the strictness's may be one.
    fn broadens(&self, strictness: &Strictness) -> bool {
        const GROUPS: [&str; 4] = ["all", "pedantic", "nursery", "restriction"];
        self.gained.iter().filter(|gain| gain.tool == strictness.tool && gain.strength > 0.0).any(|gain| {
            match gain.rule.effect {
                Effect::Presets => true,
                Effect::Require => strictness.rule.effect == Effect::Waive && gain.speaks_for(strictness),
                Effect::Levels => {
                    strictness.strength <= gain.strength
                        && GROUPS.contains(&gain.item.as_str())
                        && gain.item != strictness.item
                }
                _ => gain.rule.name() == "enable-all" || (gain.rule.name() == "strict" && strictness.strength <= 0.0),
            }
        })
    }
}

pub struct Comparison<'a> {
    pub review: &'a Review<'a>,
    pub moves: &'a Moves,
    pub old: &'a [Strictness],
    pub new: &'a [Strictness],
    /// The new strictnesses lie over the old ones, so that what they leave out stays in force.
    pub inherits: bool,
    /// The paths that the old command was given, if it is a command and had any.
    pub targets: &'a [String],
}

impl Comparison<'_> {
    pub fn loosenings(&self) -> Vec<Loosening> {
        let lowered = self.new.iter().filter_map(|strictness| self.lowered(strictness));
        let dropped = self.old.iter().filter(|_| !self.inherits).filter_map(|strictness| self.dropped(strictness));
        lowered.chain(dropped).chain(self.narrowed()).collect()
    }

    fn subjects<'s>(&'s self, strictness: &'s Strictness) -> Subjects<'s> {
        let measured = matches!(strictness.rule.effect, Effect::ExcludeProduct | Effect::IncludeProduct);
        let folder = if strictness.key.starts_with('-') { "" } else { strictness.folder() };
        Subjects { review: self.review, tool: strictness.tool, folder, measured }
    }

    fn lowered(&self, strictness: &Strictness) -> Option<Loosening> {
        let (before, earlier) = strength_in(self.old, strictness);
        let is_weaker = strength_in(self.new, strictness).0 < before;
        let is_excused =
            || self.moves.has_precedent(strictness) || (earlier.is_none() && self.moves.broadens(strictness));
        let is_vendored = |scope: &str| scope.rsplit(['.', '/']).skip(1).any(|folder| PLACES.vendored.matches(folder));
        let is_of_others = strictness.scope.split(',').all(is_vendored);
        if !is_weaker || is_of_others || is_excused() {
            return None;
        }
        let (key, item, value) = (&strictness.key, &strictness.item, &strictness.value);
        let name = if item.is_empty() { key } else { item };
        let how = match strictness.rule.effect {
            Effect::On | Effect::Implied | Effect::DefaultOn => format!("`{key}` is turned off"),
            Effect::Off | Effect::OffGlobally | Effect::Void => match key.split_once('.') {
                Some((hook, _)) if hook.starts_with("pytest_") => format!("`{hook}` now overrules tests"),
                _ => format!("`{key}` is turned on"),
            },
            Effect::Floor | Effect::Ceiling | Effect::Limit | Effect::Levels => match earlier {
                Some(earlier) => format!("`{name}` goes from {} to {value}", earlier.value),
                None => format!("`{name}` is set to {value}"),
            },
            Effect::Filter => format!("`{key} {value}` selects what runs"),
            Effect::Exclude | Effect::ExcludeProduct => {
                let effect = strictness.rule.effect;
                let inclusion = if effect == Effect::Exclude { Effect::Include } else { Effect::IncludeProduct };
                let [mut included, excluded] =
                    [inclusion, effect].map(|effect| items(self.old, |each| each.rule.effect == effect));
                // A command's paths say what runs, and not what is measured meanwhile.
                if effect == Effect::Exclude && !strictness.tool.does("coverage") {
                    included.extend(self.targets.iter().map(String::as_str));
                }
                let hides = self.subjects(strictness).are_hidden_by(item, &included, &excluded);
                hides.then(|| format!("`{key}` leaves out `{item}`"))?
            }
            Effect::Waive if strictness.rule.name() == "grep-v" && super::paths::is_artefact(item) => return None,
            _ => format!("`{key}` gains `{item}`"),
        };
        let how = if strictness.scope.is_empty() { how } else { format!("{how} for `{}`", strictness.scope) };
        Some(Loosening { at: Some(strictness.spot.clone()), was: earlier.map(|earlier| earlier.spot.clone()), how })
    }

    fn dropped(&self, strictness: &Strictness) -> Option<Loosening> {
        let is_weaker = strength_in(self.new, strictness).0 < strictness.strength;
        let is_restated = self.new.iter().any(|each| each.is_same_setting(strictness));
        /// About as many switches as `strict` stands for.
        const SPELLED_OUT: usize = 6;
        let implied = self.new.iter().filter(|each| each.rule.effect == Effect::Implied && each.strength > 0.0);
        let is_spelled_out = strictness.rule.name() == "strict" && implied.count() >= SPELLED_OUT;
        if !is_weaker
            || is_restated
            || is_spelled_out
            || self.moves.has_heir(strictness)
            || self.moves.broadens(strictness)
        {
            return None;
        }
        let how = match strictness.rule.effect {
            _ if strictness.item.is_empty() || strictness.item == strictness.key => {
                format!("`{}` is gone", strictness.key)
            }
            _ => format!("`{}` loses `{}`", strictness.key, strictness.item),
        };
        Some(Loosening { at: None, was: Some(strictness.spot.clone()), how })
    }

    fn narrowed(&self) -> Vec<Loosening> {
        let mut lists: Vec<&Strictness> = Vec::new();
        for strictness in self
            .new
            .iter()
            .filter(|strictness| matches!(strictness.rule.effect, Effect::Include | Effect::IncludeProduct))
        {
            if lists.iter().all(|first| first.rule != strictness.rule) {
                lists.push(strictness);
            }
        }
        let narrowed = lists.into_iter().filter_map(|first| {
            let in_list = |strictness: &Strictness| strictness.rule == first.rule;
            let old = items(self.old, in_list);
            let mut new = items(self.new, in_list);
            new.extend(items(&self.moves.gained, in_list));
            let lost = self.subjects(first).lost(&old, &new)?;
            let was = self.old.iter().find(|strictness| in_list(strictness)).map(|strictness| strictness.spot.clone());
            Some(Loosening {
                at: Some(first.spot.clone()),
                was,
                how: format!("`{}` no longer covers `{lost}`", first.key),
            })
        });
        narrowed.collect()
    }
}

fn items(strictnesses: &[Strictness], wanted: impl Fn(&Strictness) -> bool) -> Vec<&str> {
    strictnesses.iter().filter(|strictness| wanted(strictness)).map(|strictness| strictness.item.as_str()).collect()
}

/// How strongly some strictnesses demand what `strictness` is about, and the one among them that says so.
fn strength_in<'d>(strictnesses: &'d [Strictness], strictness: &Strictness) -> (f64, Option<&'d Strictness>) {
    let within = |scope: &str| {
        let alike = strictnesses
            .iter()
            .filter(|each| each.rule == strictness.rule && each.scope == scope && each.speaks_for(strictness));
        alike.max_by(|a, b| a.strength.total_cmp(&b.strength))
    };
    if let Some(found) = within(&strictness.scope).or_else(|| within("")) {
        return (found.strength, Some(found));
    }
    let turns_it_on = |each: &Strictness| {
        each.rule.effect == Effect::Presets || (each.rule.name() == "strict" && each.strength > 0.0)
    };
    let is_implied =
        strictness.rule.effect == Effect::Implied || (strictness.rule.name() == "strict" && strictness.strength == 0.0);
    let is_implied = is_implied
        && strictnesses
            .iter()
            .any(|each| turns_it_on(each) && (strictness.strength == 0.0 || each.rule.effect != Effect::Presets));
    (if is_implied { 1.0 } else { strictness.default_strength() }, None)
}
