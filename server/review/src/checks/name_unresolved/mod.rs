//! `name-unresolved`: new code uses something of the project that does not exist.

mod excuses;
mod members;
mod namespaces;
mod search;

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use uphold_db::NodeRef;
use uphold_db::interruption::leave_if_cancelled;
use uphold_engine::Finding;
use uphold_syntax::{Flags, Kind};

pub(super) use self::excuses::relies_on_surroundings;
use self::search::Search;
use crate::context::{Context, own_code};
use crate::findings::{Details, by_cause, head_location};
use crate::table::{ByLanguage, is_aside, load};
use crate::words::Patterns;
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "name-unresolved",
    what: "New product code imports a module of the project that does not exist or a name that the module lacks, uses a \
        method, field or keyword that the class or function lacks, or uses a name that nothing declares or imports.\n\n\
        It stays quiet about classes with an outside base or dynamic attributes, files that the build makes, code that \
        first asks whether the name exists, and files that already relied on names from nowhere.",
    why: "A plausible name is easily invented. Unless a compiler runs first, it fails only when that line does.",
    example: Example {
        before: &[("dates.py", "def add_days(day, count):\n    return day + count\n")],
        after: &[("loans.py", "from dates import add_business_days\n\nDUE = add_business_days(0, 21)\n")],
    },
    cannot_see: "Names of outside packages, members of objects whose class is not evident, wrong types or numbers of \
        arguments, bare names in a browser script or a new file that imports nothing, and code inside most of Rust's macros.",
    run,
};

static TABLE: LazyLock<ByLanguage<Names>> = LazyLock::new(|| load(include_str!("names.toml")));

/// See `names.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Names {
    predeclared: Patterns,
    members: Patterns,
    plain_decorators: Patterns,
    plain_bases: Patterns,
    plain_macros: Patterns,
    pointers: Patterns,
    pointer_members: Patterns,
    probes: Patterns,
    generated: Patterns,
    generators: Patterns,
    patches: Patterns,
    variable_makers: Patterns,
    ambient_types: bool,
    ambient_names: bool,
}

fn run(context: &Context<'_>) -> Vec<Finding> {
    /// Each absence costs a search, and a file with more than this has one cause.
    const MOST_IN_A_FILE: usize = 50;
    let (mut found, mut counts) = (Vec::new(), FxHashMap::default());
    for (old, new) in context.product().filter(|(_, new)| !is_aside(new.path)) {
        leave_if_cancelled();
        let Some(names) = TABLE.of(new.language()) else { continue };
        let (search, count) = (Search { view: &context.new, names }, counts.entry(new.file).or_insert(0));
        let absences = candidates(old, new).filter_map(|code| Some((code, search.absence(code)?)));
        for (code, absence) in absences.take(MOST_IN_A_FILE - *count) {
            *count += 1;
            if !excuses::is_guarded(code, &absence.name, names)
                && !excuses::is_explained(context, code, &absence.name, names)
            {
                let finding = CHECK.finding(head_location(code), format!("`{}` {}", absence.name, absence.problem));
                found.push((absence.name, finding.help("Use a name that exists, or add the one that is missing.")));
            }
        }
    }
    by_cause(found)
}

/// The code of a changed function or top level, and the uses elsewhere of a name that it no longer imports or declares.
fn candidates<'a>(old: Option<NodeRef<'a>>, new: NodeRef<'a>) -> impl Iterator<Item = NodeRef<'a>> {
    let before = || old.into_iter().flat_map(own_code);
    let bound = before().filter(|it| it.has(Flags::BINDS) && new.is(Kind::Module)).map(|name| name.node.text());
    let lost: FxHashSet<&str> = bound.filter(|name| new.outline.variable_at(name, new.node).is_none()).collect();
    let searched = (!lost.is_empty()).then(|| new.node.descendants()).into_iter().flatten();
    let orphans = searched.filter(move |node| node.is(Kind::Name) && lost.contains(node.text()));

    // What becomes of a member or an import that was there before is the business of `caller-broken`.
    let selects = |code: &NodeRef<'a>| matches!(code.kind(), Kind::Member | Kind::Import);
    let kept: FxHashSet<u64> = before().filter(selects).map(|it| it.fingerprint()).collect();
    let written = own_code(new).filter(move |code| !selects(code) || !kept.contains(&code.fingerprint()));
    written.chain(orphans.map(move |node| new.at(node)))
}

/// Whether every object of a language has a member of this name, or the wrappers that hold its objects do.
pub(super) fn is_common_member(language: uphold_syntax::Language, name: &str) -> bool {
    TABLE.of(language).is_some_and(|names| names.members.matches(name))
}
