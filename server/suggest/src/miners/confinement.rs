//! A powerful library, or raw access to the database, that only one part of the code uses.

use std::collections::BTreeSet;

use uphold_contract::quoted;
use uphold_db::FileId;
use uphold_engine::Language;
use uphold_semantic::words::Vocabulary;
use uphold_syntax::Flags;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::{folder_of, is_within};

use super::{calls, grouped};
use crate::draft::{Claim, Draft, DraftScope, Site};
use crate::names::module_prefixes;
use crate::survey::Survey;
use crate::{Habit, spelling};

/// The names of libraries, what they give access to, and how much it matters that the access is in one place.
const POWERS: [(&str, &str, f64); 6] = [
    ("bcrypt bcryptjs argon2 scrypt passlib pwdlib", "password hashing", 1.0),
    ("jwt jsonwebtoken jose jjwt", "tokens", 1.0),
    ("stripe braintree paypal", "payments", 0.95),
    ("subprocess child_process exec", "other programs", 0.8),
    ("sql sqlite3 psycopg psycopg2 pymongo mongodb pg pgx mysql2 sqlx diesel rusqlite knex jdbc", "the database", 0.7),
    ("smtp smtplib nodemailer lettre sendgrid", "mail", 0.7),
];

/// A use in more folders than this is not confined.
const MOST_PLACES: usize = 2;

pub fn libraries(survey: &Survey<'_>) -> Vec<Draft> {
    let found = survey.gather(|view, module| {
        let imports = module.imports();
        let outside = imports.filter(|import| {
            !import.has(Flags::INERT) && !function::is_test_only(import.node) && !import.text().starts_with('.')
        });
        let uses = outside.filter_map(|import| {
            let (library, power) = powerful_part(import.text())?;
            view.imported_files(import).is_empty().then(|| ((library.to_owned(), power), Site::file(module.path)))
        });
        uses.collect()
    });
    let draft = |((library, power), sites): ((String, usize), Vec<Site>)| {
        let (_, subject, weight) = POWERS[power];
        let homes = homes(survey, &sites)?;
        let why =
            format!("All use of {library} for {subject} stays in {}, where it can be reviewed.", homes.join(" and "));
        // The evidence is the files that do without it.
        let weight = weight * 0.66 * (sites.len() as f64 + 1.0) / sites.len() as f64;
        Some(Draft {
            scope: DraftScope { except: homes.iter().map(|home| survey.glob(home)).collect(), ..DraftScope::default() },
            noun: "files",
            remark: format!("with an import of {library}"),
            claims: vec![Claim::new(format!("forbid direct import {}", quoted(&library)), sites.clone())],
            ..Draft::new(
                Habit::Confinement,
                &format!("confine {}", library.rsplit(['/', ':']).next().unwrap_or_default()),
                why,
                weight,
            )
        })
    };
    grouped(found).into_iter().filter_map(draft).collect()
}

/// A module's name up to the part that [`POWERS`] lists, and the index of that entry.
fn powerful_part(module: &str) -> Option<(&str, usize)> {
    let power = |part| POWERS.iter().position(|(names, ..)| Vocabulary(names).has(part));
    module_prefixes(module).find_map(|(library, part)| Some((library, power(part)?)))
}

/// Calls such as `db.Query(...)`.
pub fn queries(survey: &Survey<'_>) -> Option<Draft> {
    const MOST_CLAUSES: usize = 6;
    let found = survey.gather(|view, module| {
        let raw = calls(module).filter(|code| {
            let on_database = call::receiver(code.node)
                .and_then(ast::last_name)
                .is_some_and(|name| Vocabulary("db database conn connection cursor pool prisma jdbc").starts(name));
            on_database
                && ast::last_name(call::callee(code.node))
                    .is_some_and(|name| Vocabulary("query exec execute raw").starts(name))
        });
        raw.filter_map(|code| Some((spelling::subject(view, code)?, Site::of(code)))).collect()
    });
    let homes = homes(survey, &found.iter().map(|(_, site)| site.clone()).collect::<Vec<_>>())?;
    let globs: Vec<String> = homes.iter().map(|home| quoted(&survey.glob(home))).collect();
    let mut calls: Vec<_> = grouped(found).into_iter().collect();
    calls.sort_by_key(|(_, sites)| std::cmp::Reverse(sites.len()));
    let claim = |(pattern, sites)| Claim::new(format!("allow `{pattern}` only in {}", globs.join(", ")), sites);
    let why = format!("Queries are written in {}, and nowhere else.", homes.join(" and "));
    let claims = calls.into_iter().take(MOST_CLAUSES).map(claim).collect();
    Some(Draft { claims, ..Draft::new(Habit::Confinement, "confine queries", why, 0.85) })
}

/// The one file, or the few folders, that hold all the sites, if they are a small part of the code.
fn homes(survey: &Survey<'_>, sites: &[Site]) -> Option<Vec<String>> {
    let files: BTreeSet<&str> = sites.iter().map(Site::path).collect();
    let folders: BTreeSet<&str> = files.iter().map(|path| folder_of(path)).collect();
    let outermost = folders
        .iter()
        .copied()
        .filter(|folder| folders.iter().all(|other| other == folder || !is_within(folder, other)));
    let homes: Vec<&str> = if files.len() <= MOST_PLACES { files.into_iter().collect() } else { outermost.collect() };
    let (program, language) = (survey.program, Language::of_path(sites.first()?.path())?);
    let alike =
        survey.files.iter().filter(|&&file| program.language(file).is_some_and(|own| own.interoperates_with(language)));
    let (inside, outside): (Vec<&FileId>, Vec<&FileId>) =
        alike.partition(|&&file| homes.iter().any(|home| is_within(program.path(file), home)));
    let is_small = inside.len() * 2 <= outside.len();
    ((1..=MOST_PLACES).contains(&homes.len()) && is_small).then(|| homes.into_iter().map(str::to_owned).collect())
}
