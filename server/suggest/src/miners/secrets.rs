//! Passwords that the code handles and never logs.

use std::collections::BTreeSet;

use uphold_db::NodeRef;
use uphold_semantic::words::Vocabulary;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning};

use super::{calls, grouped};
use crate::draft::{Claim, Draft, Site};
use crate::survey::{Survey, common_folder};
use crate::{Habit, names, spelling};

const MOST_PATTERNS: usize = 4;
const MOST_FILES: usize = 8;
const LEVELS: Vocabulary = Vocabulary("debug info warn warning error exception log printf println");

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let reads = survey.gather(|_, module| {
        let members = module.descendants().filter(|it| it.is(Kind::Member) && !function::is_test_only(*it));
        members.filter_map(|it| password(module.at(it))).collect()
    });
    let paths: BTreeSet<&str> = reads.iter().map(|(_, site)| site.path()).collect();
    let logs =
        survey.gather(|_, module| calls(module).filter(|_| paths.contains(module.path)).filter_map(logger).collect());
    let commonest = |patterns: Vec<String>| {
        let mut counted: Vec<_> = grouped(patterns.into_iter().map(|it| (it, ()))).into_iter().collect();
        counted.sort_by_key(|(_, uses)| std::cmp::Reverse(uses.len()));
        counted.into_iter().take(MOST_PATTERNS).map(|(pattern, _)| pattern).collect::<Vec<_>>()
    };
    let (sources, sinks) = (commonest(reads.iter().map(|(it, _)| it.clone()).collect()), commonest(logs));
    let sites: Vec<Site> = reads.iter().filter(|(it, _)| sources.contains(it)).map(|(_, site)| site.clone()).collect();
    if sinks.is_empty() || sites.len() < 2 {
        return Vec::new();
    }
    let scope = if paths.len() <= MOST_FILES { survey.scope(paths) } else { survey.scope([common_folder(paths)]) };
    let claims =
        vec![Claim::new(format!("forbid flow {} to {}", spelling::any_of(sources), spelling::any_of(sinks)), sites)];
    let why = "Logs are kept for long, and are read by many.".to_owned();
    vec![Draft { scope, claims, noun: "reads", ..Draft::new(Habit::Secret, "passwords are not logged", why, 0.95) }]
}

/// A pattern for a field or a getter that gives a password.
fn password(member: NodeRef<'_>) -> Option<(String, Site)> {
    let (name, called) = (member.node.text(), call::of_callee(member.node));
    let is_written = member.parent().and_then(ast::assignment).is_some_and(|(target, _)| target == member.node);
    let is_getter = called.is_some_and(|it| call::arguments(it).next().is_none()) && Vocabulary("get").starts(name);
    let is_password = Vocabulary("password").ends(name)
        && !Vocabulary("has is reset forgot change hashed show allow").occurs_in(name);
    let pattern = if is_getter { format!("$_.{name}()") } else { format!("$_.{name}") };
    (is_password && !is_written && (is_getter || called.is_none()) && !names::is_screen(member.path))
        .then(|| (pattern, Site::of(member)))
}

fn logger(code: NodeRef<'_>) -> Option<String> {
    let (object, level) = ast::member(call::callee(code.node))?;
    let name = ast::last_name(object).filter(|it| spelling::is_identifier(it))?;
    let logs =
        call::meaning(code.node) == Some(Meaning::Logs) || (Vocabulary("log logger").ends(name) && LEVELS.has(level));
    logs.then(|| format!("{name}.$_(...)"))
}
