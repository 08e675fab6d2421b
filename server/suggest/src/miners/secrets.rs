//! Passwords that the code handles and never logs.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_syntax::ast::{self, call};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Kind, Language, Meaning};

use super::{by_language, calls, grouped, units};
use crate::draft::{Claim, Draft, Site};
use crate::names::WORDS;
use crate::survey::Survey;
use crate::{Habit, names, spelling};

const MOST_PATTERNS: usize = 3;
const MOST_FUNCTIONS: usize = 16;
/// Following a value through more helpers than this would slow every check down.
const MOST_HELPERS: usize = 60;

struct Read {
    pattern: String,
    function: Site,
}

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    // A value is followed through every field and global that it is stored in, which a large repository has many of.
    if !survey.is_small() {
        return Vec::new();
    }
    let reads = survey.gather(|view, module| units(module).flat_map(|it| reads_in(view, it)).collect());
    by_language(reads.iter().collect(), |it| &it.function).filter_map(|reads| draft(survey, reads)).collect()
}

fn reads_in<'a>(view: &View<'a>, holder: NodeRef<'a>) -> Vec<Read> {
    let members = holder.descendants().filter(|it| it.is(Kind::Member));
    let patterns = BTreeSet::from_iter(members.filter_map(|it| password(holder.at(it))));
    if patterns.is_empty() || view.reachable([holder.ptr()]).nth(MOST_HELPERS).is_some() {
        return Vec::new();
    }
    patterns.into_iter().map(|pattern| Read { pattern, function: Site::of(holder) }).collect()
}

fn draft(survey: &Survey<'_>, mut reads: Vec<&Read>) -> Option<Draft> {
    let sources = commonest(reads.iter().map(|it| it.pattern.clone()));
    reads.retain(|it| sources.contains(&it.pattern));
    // The passwords of users matter more than those in settings.
    reads.sort_by_key(|it| !names::is_about_accounts(it.function.path()));
    reads.truncate(MOST_FUNCTIONS);
    let language = Language::of_path(reads.first()?.function.path());
    let folders = BTreeSet::from_iter(reads.iter().map(|it| folder_of(it.function.path())));
    let logs = survey.gather(|_, module| {
        let is_near = Some(module.language()) == language && folders.contains(folder_of(module.path));
        if is_near { calls(module).filter_map(logger).collect() } else { Vec::new() }
    });
    let sinks = Some(commonest(logs.into_iter())).filter(|it| !it.is_empty())?;
    let wording = format!("forbid flow {} to {}", spelling::any_of(sources), spelling::any_of(sinks));
    let claims = vec![Claim::new(wording, reads.iter().map(|it| it.function.clone()).collect())];
    let why = "Logs are kept for long, and are read by many.".to_owned();
    let draft = Draft { claims, ..Draft::new(Habit::Secret, "passwords are not logged", why, 0.98) };
    survey.listing(draft, 1).filter(|it| it.sites().len() >= 2)
}

fn commonest(patterns: impl Iterator<Item = String>) -> Vec<String> {
    let mut counted = Vec::from_iter(grouped(patterns.map(|it| (it, ()))));
    counted.sort_by_key(|(_, uses)| Reverse(uses.len()));
    counted.into_iter().take(MOST_PATTERNS).map(|(pattern, _)| pattern).collect()
}

/// A pattern for a field or a getter that gives a password.
fn password(member: NodeRef<'_>) -> Option<String> {
    let name = Some(member.node.text()).filter(|name| names::is_password(name))?;
    let called = call::of_callee(member.node);
    let is_written = member.parent().and_then(ast::assignment).is_some_and(|(target, _)| target == member.node);
    let is_getter = called.is_some_and(|it| call::arguments(it).next().is_none()) && WORDS.getters.starts(name);
    let pattern = if is_getter { format!("$_.{name}()") } else { format!("$_.{name}") };
    (!is_written && (is_getter || called.is_none()) && !names::is_screen(member.path)).then_some(pattern)
}

fn logger(code: NodeRef<'_>) -> Option<String> {
    let (object, level) = ast::member(call::callee(code.node))?;
    let name = ast::last_name(object).filter(|it| spelling::is_identifier(it))?;
    let is_logger = WORDS.loggers.ends(name);
    let logs = is_logger && (WORDS.log_levels.has(level) || call::meaning(code.node) == Some(Meaning::Logs));
    logs.then(|| format!("{name}.$_(...)"))
}
