//! A library for passwords, tokens or payments that only one part of the code uses.

use std::collections::BTreeSet;

use uphold_contract::quoted;
use uphold_db::FileId;
use uphold_engine::Language;
use uphold_syntax::Flags;
use uphold_syntax::ast::function;
use uphold_syntax::languages::{folder_of, is_within};

use super::grouped;
use crate::Habit;
use crate::draft::{Claim, Draft, DraftScope, Site};
use crate::names::{WORDS, module_prefixes};
use crate::survey::Survey;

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
    let draft = |((library, subject), sites): ((String, &str), Vec<Site>)| {
        let homes = homes(survey, &sites)?;
        let why =
            format!("All use of {library} for {subject} stays in {}, where it can be reviewed.", homes.join(" and "));
        // The evidence is the files that do without it.
        let weight = 0.66 * (sites.len() as f64 + 1.0) / sites.len() as f64;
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

/// A module's name up to the part that names such a library, and what that library is for.
fn powerful_part(module: &str) -> Option<(&str, &'static str)> {
    let powers = [
        (&WORDS.hashers, "password hashing"),
        (&WORDS.token_libraries, "tokens"),
        (&WORDS.payment_libraries, "payments"),
    ];
    let power = |part: &str| powers.iter().find(|(names, _)| names.has(part)).map(|(_, subject)| *subject);
    module_prefixes(module).find_map(|(library, part)| Some((library, power(part)?)))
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
