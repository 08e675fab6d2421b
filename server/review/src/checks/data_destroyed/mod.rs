//! `data-destroyed`: a migration that loses data, or one that is edited after it was committed.

mod script;

use std::sync::LazyLock;

use serde::Deserialize;
use uphold_db::Location;
use uphold_diff::hunks::line_location;
use uphold_engine::Finding;
use uphold_syntax::languages::{file_name, folder_of};

use self::script::{Loss, Script};
use crate::context::{ChangedFile, Context, Version};
use crate::findings::{Details, by_cause};
use crate::table::{is_document, is_sample, load};
use crate::words::Patterns;
use crate::words::contains_folded;
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "data-destroyed",
    what: "A database migration drops a table or a column, or empties a table, on the way up; or a committed migration \
        is edited or deleted. It reads SQL, and the migrations of tools such as Alembic, Django, Knex, TypeORM, goose, \
        SeaORM and Liquibase.\n\n\
        It stays quiet about the way down, a rename, data that the change copies first, a table that the change itself \
        makes, comments and layout, and old migrations that a new one replaces.",
    why: "Dropped data does not come back with a revert. A database that has run a migration never sees an edit to it.",
    example: Example {
        before: &[("migrations/001_start.sql", "CREATE TABLE visits (id int, nurse text);\n")],
        after: &[("migrations/002_notes.sql", "ALTER TABLE visits DROP COLUMN nurse;\n")],
    },
    cannot_see: "Whether the data is still wanted, whether a copy is complete, a narrower type, an update that \
        overwrites, and whether a committed migration has run anywhere.",
    run,
};

static TABLE: LazyLock<Table> = LazyLock::new(|| load(include_str!("migrations.toml")));

/// See `migrations.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    folders: Patterns,
    numbered: Patterns,
    marks: Patterns,
    others: Patterns,
    down: Patterns,
    down_comments: Vec<String>,
    reversible: Patterns,
    filler: Patterns,
    drops_table: Vec<String>,
    drops_column: Vec<String>,
    empties: Vec<String>,
    filters: Patterns,
    emptying_methods: Patterns,
    disposable: Patterns,
    copies: Vec<String>,
    creates: Vec<String>,
}

fn run(context: &Context<'_>) -> Vec<Finding> {
    let is_one = |file: &&ChangedFile<'_>| !file.is_test && file.old.or(file.new).is_some_and(is_migration);
    let mut migrations: Vec<_> = context.all_files().filter(is_one).collect();
    migrations.sort_by_key(|file| file.path);
    let (mut found, mut added) = (Vec::new(), Vec::<Script>::new());
    for file in &migrations {
        match (file.old, file.new) {
            (None, Some(new)) => {
                let script = Script::of(new);
                let losses =
                    script.losses(&added).into_iter().filter(|loss| !loss.is_remade || was_there(context, loss));
                found.extend(losses.filter(|_| file.is_wanted).map(|loss| (file.path, destroys(context, new, &loss))));
                added.push(script);
            }
            (Some(old), Some(new)) if file.is_wanted && file.new_error.is_none() => {
                let Some(line) = Script::of(new).first_difference(&Script::of(old)) else { continue };
                found.push(("", rewritten(line_location(context.diff.new, new.file, line), "edited")));
            }
            (Some(_), None) if file.is_wanted && migrations.iter().all(|other| other.old.is_some()) => {
                let is_left = |other| is_in_folder(context.diff.new.path(other));
                found.extend(
                    context
                        .diff
                        .new
                        .files()
                        .any(is_left)
                        .then(|| ("", rewritten(Location::file(file.path), "deleted"))),
                );
            }
            _ => {}
        }
    }
    by_cause(found)
}

fn is_in_folder(path: &str) -> bool {
    folder_of(path).rsplit('/').take(3).any(|folder| TABLE.folders.matches(&folder.to_lowercase()))
}

fn is_migration(version: Version<'_>) -> bool {
    let (path, name) = (version.path, file_name(version.path));
    let is_numbered = [name, file_name(folder_of(path))].iter().any(|name| TABLE.numbered.matches(name));
    let is_marked = || version.text().is_some_and(|text| TABLE.marks.occurs_in(text.as_str()));
    let is_plain =
        !file_name(folder_of(path)).starts_with("version") && !path.contains("changelog") || name.ends_with(".sql");
    let is_flyway = name.starts_with('V') && name.contains("__") && name.ends_with(".sql");
    (is_flyway || (is_in_folder(path) && ((is_plain && (is_numbered || name.ends_with(".sql"))) || is_marked())))
        && !TABLE.others.matches(path)
        && !is_sample(folder_of(path))
        && !is_document(path)
}

/// Whether a committed migration names what is dropped.
fn was_there(context: &Context<'_>, loss: &Loss) -> bool {
    let mut files = context.diff.old.files().filter(|&file| is_in_folder(context.diff.old.path(file)));
    files.any(|file| context.old.text(file).is_ok_and(|text| contains_folded(text.as_str(), &loss.subject)))
}

fn destroys(context: &Context<'_>, file: Version<'_>, loss: &Loss) -> Finding {
    let message = format!("this migration {} `{}`, and nothing copies the data first", loss.verb, loss.subject);
    CHECK
        .finding(line_location(context.diff.new, file.file, loss.line), message)
        .help("Rename it or copy the data first, unless it is meant to go.")
}

fn rewritten(location: Location, how: &str) -> Finding {
    CHECK
        .finding(location, format!("a committed migration is {how}, which a database that has run it will never see"))
        .help("Leave it as it was, and add a new migration.")
}
