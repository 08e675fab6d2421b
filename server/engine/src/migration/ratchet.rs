//! Under `check`, what remains of something retired is old, and a new use of it is an error.

use uphold_contract::Subject;
use uphold_db::interruption::leave_if_cancelled;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_diff::{Diff, Matching, owner_of};
use uphold_semantic::Program;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Flags, Kind};

use super::{InForce, Migrations, Survey, Use};
use crate::Finding;
use crate::check::{Check, Tally};
use crate::gate::waivers;
use crate::report::{ContractState, Progress, Remainder, Status};

/// Enforces each migration, and tells how far each has come if the whole change is being checked.
pub fn run(
    check: &Check<'_>,
    migrations: Migrations,
    tally: &mut Tally,
    states: &mut Vec<ContractState>,
) -> Vec<Progress> {
    tally.findings.extend(migrations.findings);
    states.extend(migrations.unusable.into_iter().map(|id| ContractState { id, status: Status::Unknown, sites: 0 }));
    let mut progress = Vec::new();
    for migration in &migrations.in_force {
        let (old, new) = Survey::of_both(check.diff, migration, check.roles);
        let ratchet = Ratchet { check, migration, old, new };
        let mut state = ContractState { id: migration.id().to_owned(), status: Status::Held, sites: 0 };
        let mut retired = Vec::new();
        for (term, subject) in migration.retired() {
            leave_if_cancelled();
            retired.push(ratchet.turn(term, subject, tally, &mut state));
        }
        progress.extend(check.options.paths.is_empty().then(|| Progress::new(&state.id, retired)));
        states.push(state);
    }
    progress.sort_by(|left, right| left.id.cmp(&right.id));
    progress
}

struct Ratchet<'a> {
    check: &'a Check<'a>,
    migration: &'a InForce,
    old: Survey<'a>,
    new: Survey<'a>,
}

impl Ratchet<'_> {
    fn turn(&self, term: usize, subject: &Subject, tally: &mut Tally, state: &mut ContractState) -> Remainder {
        let (diff, options) = (self.check.diff, self.check.options);
        let before = self.old.among(subject, &Vec::from_iter(diff.pairing.files.iter().filter_map(|pair| pair.old)));
        let after = self.new.among(subject, &Vec::from_iter(diff.pairing.files.iter().filter_map(|pair| pair.new)));
        let others = diff.new.files().filter(|&file| !diff.touches(file) && options.wants(diff.new.path(file)));
        let is_counting = options.all || options.paths.is_empty();
        let untouched = if is_counting { self.new.among(subject, &Vec::from_iter(others)) } else { Vec::new() };

        let matching = pair(diff, subject, &before, &after);
        let changed = after.iter().enumerate().map(|(index, each)| {
            let earlier = matching.old_of(index).map(|index| &before[index]);
            let was_waived = earlier.is_some_and(|old| waivers::covering(diff.old, &self.finding(term, old)).is_some());
            let is_new =
                earlier.is_none() && !is_regrouped(diff, each, &before) && !follows_moved_code(diff, each, &before);
            (each, is_new || was_waived || each.doubt.is_some(), was_waived)
        });
        for (each, new, was_waived) in
            changed.chain(untouched.iter().filter(|_| options.all).map(|it| (it, false, true)))
        {
            let mut finding = self.finding(term, each);
            finding.message = each.why_unknown().unwrap_or_else(|| message(subject, each, new));
            finding.new = new;
            if let Some(waiver) = waivers::covering(diff.new, &finding) {
                tally.used_waivers.push(waiver.location.clone());
                if was_waived {
                    continue;
                }
                finding = waivers::added(finding, &waiver);
            }
            if finding.new || options.all {
                state.status = state.status.max(if each.doubt.is_some() { Status::Unknown } else { Status::Violated });
            }
            tally.findings.push(finding);
        }
        let count = |uses: &[Use]| uses.iter().chain(&untouched).filter(|each| each.doubt.is_none()).count();
        state.sites += count(&after);
        Remainder { subject: subject.to_string(), remaining: count(&after), before: count(&before) }
    }

    fn finding(&self, term: usize, each: &Use) -> Finding {
        let adopted: Vec<String> = self.migration.adopted().map(|(_, subject)| subject.to_string()).collect();
        let (kind, help) = match &each.doubt {
            Some(_) => (Finding::UNKNOWN, "have a person check this file".to_owned()),
            None if adopted.is_empty() => ("retire", "do without it".to_owned()),
            None => ("retire", format!("use what the migration adopts: {}", adopted.join(", "))),
        };
        Finding { help: Some(help), ..self.migration.finding(kind, Some(term), each.location.clone(), String::new()) }
    }
}

fn message(subject: &Subject, Use { label, .. }: &Use, is_new: bool) -> String {
    match (subject, is_new) {
        (Subject::Files(_), true) => format!("this file is new, and {subject} are being retired"),
        (Subject::Files(_), false) => "this file is still to be migrated".to_owned(),
        (Subject::Dependency(_), true) => format!("the dependency `{label}` is new here, and is being retired"),
        (Subject::Dependency(_), false) => format!("the dependency `{label}` is still to be removed"),
        (Subject::Import { .. }, true) => format!("this is a new use of `{label}`, which is being retired"),
        (Subject::Pattern(_), true) => format!("`{label}` is a new use of {subject}, which is being retired"),
        (_, false) => format!("this use of `{label}` is still to be migrated"),
    }
}

/// Pairs uses one to one. A use may be edited where it stands, or move unedited.
fn pair(diff: Diff<'_>, subject: &Subject, old: &[Use], new: &[Use]) -> Matching {
    let mut matching = Matching::new(old.len(), new.len());
    let old_file = |index: usize| diff.new_file(old[index].file).filter(|_| old[index].doubt.is_none());
    let old_owner = |index: usize| diff.new_function(owner(diff.old, &old[index])?);
    let new_owner = |index: usize| owner(diff.new, &new[index]);
    let (old_print, new_print) = (|index: usize| old[index].fingerprint, |index: usize| new[index].fingerprint);
    matching.by_key(|it| Some((old_owner(it)?, old_print(it))), |it| Some((new_owner(it)?, new_print(it))));
    matching.by_key(|it| Some((old_file(it)?, old_print(it))), |it| Some((new[it].file, new_print(it))));
    match subject {
        Subject::Files(_) => {}
        Subject::Dependency(_) => matching.by_key(|_| Some(()), |_| Some(())),
        Subject::Import { .. } => matching.by_key(old_file, |it| Some(new[it].file)),
        Subject::Pattern(_) => {
            matching.by_key(old_owner, new_owner);
            matching.by_key(|it| Some(old_print(it)), |it| Some(new_print(it)));
        }
    }
    matching
}

fn owner(program: &Program, each: &Use) -> Option<NodePtr> {
    Some(owner_of(program.view().code(*each.code.first()?)).ptr())
}

/// Whether an import statement brings in only names that its file already imported, as when a list is split.
fn is_regrouped(diff: Diff<'_>, each: &Use, before: &[Use]) -> bool {
    let (old_view, new_view) = (diff.old.view(), diff.new.view());
    let earlier = before.iter().filter(|old| diff.new_file(old.file) == Some(each.file)).flat_map(|old| &old.code);
    let was_imported = |new: NodeRef<'_>| {
        earlier.clone().map(|place| old_view.code(*place)).any(|old| {
            let has_name = old.has(Flags::WILDCARD) || ast::imported_name(old.node) == ast::imported_name(new.node);
            old.is(Kind::Import) && new.is(Kind::Import) && old.text() == new.text() && has_name
        })
    };
    !each.code.is_empty() && each.code.iter().all(|place| was_imported(new_view.code(*place)))
}

/// Whether an import is needed only by functions that came here from a file which had it.
fn follows_moved_code(diff: Diff<'_>, each: &Use, before: &[Use]) -> bool {
    let view = diff.new.view();
    let codes: Vec<NodeRef<'_>> = each.code.iter().map(|place| view.code(*place)).collect();
    let Some(first) = codes.first() else { return false };
    let mut needs = Vec::new();
    for code in &codes {
        let local = match code.kind() {
            Kind::Import => ast::Import::of(code.node).local().unwrap_or(code.node),
            Kind::Load if function::enclosing(code.node).is_none() => code
                .ancestors()
                .find(|each| each.is(Kind::Let))
                .map_or(code.node, |holder| ast::Let::of(holder).target()),
            _ => {
                needs.push(*code);
                continue;
            }
        };
        let bound: Vec<&str> = local.descendants().filter(|it| it.has(Flags::BINDS)).map(|it| it.text()).collect();
        let reads = first.root().descendants().filter(|it| it.is(Kind::Name) && !it.has(Flags::BINDS));
        let reads =
            reads.filter(|name| bound.contains(&name.text()) && !name.parent().is_some_and(|it| it.is(Kind::Import)));
        needs.extend(reads.map(|name| first.at(name)));
    }
    let had_it = |file: FileId| diff.new_file(file) != Some(each.file) && before.iter().any(|old| old.file == file);
    let has_moved = |need: &NodeRef<'_>| {
        let function = owner_of(*need).ptr();
        !diff.alters(function) && diff.old_function(function).is_some_and(|old| had_it(old.file))
    };
    !needs.is_empty() && needs.iter().all(has_moved)
}
