//! What the words in a name say about the thing that has it.

mod lists;
mod worth;

use uphold_semantic::words::{identifiers, words};
use uphold_syntax::languages::{file_name, folder_of};

pub use self::lists::{List, WORDS};
pub use self::worth::{Worth, worth_of, worth_of_middleware, worth_of_type};

/// Whether a call's name says that it changes something that lasts.
pub fn writes(name: &str) -> bool {
    WORDS.writes.starts(name) && !WORDS.in_memory.ends(name)
}

pub fn is_a_response(name: &str) -> bool {
    WORDS.responses.has(name)
}

pub fn reads(name: &str) -> bool {
    WORDS.reads.starts(name)
}

/// Whether a name is one that maps, lists and buffers have too.
pub fn is_collection_verb(name: &str) -> bool {
    WORDS.collection_verbs.has(name)
}

/// Whether a name is that of the call by which a database is handed a write.
pub fn ends_a_write(name: &str) -> bool {
    WORDS.write_ends.starts(name)
}

pub fn ends_a_transaction(name: &str) -> bool {
    WORDS.transaction_ends.starts(name)
}

pub fn is_a_handle(name: &str) -> bool {
    WORDS.handles.has(name)
}

pub fn is_update(name: &str) -> bool {
    WORDS.updates.starts(name)
}

/// Whether a method's name says that it gives a field, or answers a question.
pub fn only_looks(name: &str) -> bool {
    reads(name) || is_question(name) || WORDS.lookers.starts(name)
}

/// Whether a name says that something leaves for another service.
pub fn sends(name: &str) -> bool {
    WORDS.sends.starts(name) || (WORDS.puts.starts(name) && WORDS.put_objects.ends(name))
}

/// Whether a dotted name is that of a call which takes something out of a cache.
pub fn evicts(dotted: &str) -> bool {
    let (objects, name) = dotted.rsplit_once('.').unwrap_or(("", dotted));
    if !WORDS.removals.starts(name) {
        return false;
    }
    let is_on_a_client = WORDS.page_caches.occurs_in(objects);
    let is_on_a_cache = WORDS.caches.occurs_in(dotted);
    // A map in memory has these too.
    let is_bare = WORDS.bare_removals.has(name) && !WORDS.cache_clients.occurs_in(objects);
    !is_on_a_client && (WORDS.evictions.starts(name) || (is_on_a_cache && !is_bare))
}

/// Whether a dotted name is that of a call which tells the rest of the application of an event.
pub fn announces(dotted: &str) -> bool {
    let name = dotted.rsplit('.').next().unwrap_or(dotted);
    WORDS.announcements.starts(name) && dotted != name && WORDS.event_channels.occurs_in(dotted)
}

/// Whether a dotted name is that of a call which hashes a password or a token.
pub fn hashes_a_secret(dotted: &str) -> bool {
    let name = dotted.rsplit('.').next().unwrap_or(dotted);
    let has = |list: &List| list.occurs_in(dotted);
    let hashes = WORDS.hash_verbs.starts(name) || (WORDS.hash_nouns.ends(name) && WORDS.makers.starts(name));
    (hashes && has(&WORDS.hashed_things))
        || (WORDS.encode_verbs.starts(name)
            && has(&WORDS.passwords)
            && (has(&WORDS.encoders) || words(name).count() == 2))
        || ["set_password", "GenerateFromPassword"].contains(&name)
}

/// Whether a name is one that a helper which checks may have.
pub fn may_check(name: &str) -> bool {
    WORDS.check_verbs.starts(name) && !lifts_protection(name)
}

/// Whether a condition is about who is calling, or about what they may do.
pub fn is_about_rights(text: &str) -> bool {
    WORDS.rights.occurs_in(text)
}

/// Whether a method of an audit trail adds to it.
pub fn records(name: &str) -> bool {
    WORDS.audit_verbs.occurs_in(name)
}

/// Whether a name says that repeats are taken out of a list, which stops no request.
pub fn thins_a_list(name: &str) -> bool {
    WORDS.thinners.starts(name)
}

/// Whether a dotted name is that of a call which makes text safe for a page, a query or a path.
pub fn is_sanitizer(dotted: &str) -> bool {
    WORDS.sanitizers.occurs_in(dotted) && WORDS.injection_targets.occurs_in(dotted)
}

/// Whether a dotted name is that of code which calls a service.
pub fn is_a_client(dotted: &str) -> bool {
    WORDS.clients.occurs_in(dotted)
}

pub fn is_password(name: &str) -> bool {
    name.len() >= "password".len() && WORDS.passwords.ends(name) && !WORDS.not_passwords.occurs_in(name)
}

/// Whether a path is that of code which signs users up or in.
pub fn is_about_accounts(path: &str) -> bool {
    WORDS.accounts.occurs_in(path)
}

/// Whether a name or a dotted key is that of the paths which need no login.
pub fn lists_open_paths(name: &str) -> bool {
    let has = |list: &List| list.occurs_in(name);
    let is_open = || has(&WORDS.openness);
    let is_exempt = || has(&WORDS.exemptions) && has(&WORDS.defences);
    (is_open() && has(&WORDS.path_lists)) || is_exempt()
}

/// Whether a name asks something, as `is_admin` and `canView` do.
pub fn is_question(name: &str) -> bool {
    WORDS.questions.starts(name)
}

/// Whether a path or a dotted name is that of code which keeps data.
pub fn is_store(name: &str) -> bool {
    WORDS.stores.occurs_in(name)
}

/// Whether a file is someone else's, or is generated, or is not part of what runs in production.
pub fn is_peripheral(path: &str) -> bool {
    folder_of(path).split('/').any(|folder| WORDS.peripheral_folders.has(folder) || folder.starts_with('.'))
        || folder_of(path).split('/').take(2).any(|folder| WORDS.peripheral_top_folders.has(folder))
        || WORDS.peripheral_files.has(stem(path))
        || file_name(path).rsplit('.').nth(1).is_some_and(|infix| WORDS.peripheral_infixes.has(infix))
}

/// A file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

/// Each part of a module's name, after the name up to and with that part.
pub fn module_prefixes(module: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut start = 0;
    module.split(['/', '.', ':']).map(move |part| {
        let end = start + part.len();
        start = end + 1;
        (&module[..end], part)
    })
}

/// Whether a name says that callers need nothing.
pub fn lifts_protection(name: &str) -> bool {
    let has = |list: &List| list.occurs_in(name);
    // Anyone can send that header.
    has(&WORDS.lifters) || (has(&WORDS.users) && has(&WORDS.agents))
}

/// Whether some code is about whom a record belongs to.
pub fn is_owner(text: &str) -> bool {
    WORDS.owners.occurs_in(text) && !WORDS.owner_attributes.ends(text.trim_end_matches("()"))
}

/// Whether a field is an owner, or the id of one.
pub fn is_owner_key(key: &str) -> bool {
    matches!(Vec::from_iter(words(key))[..], [owner] | [owner, "id" | "Id" | "ID"] if WORDS.owners.has(&owner.to_lowercase()))
}

/// Whether a condition in SQL tests an owner's column for equality.
pub fn compares_an_owner(condition: &str) -> bool {
    let mut left_sides = condition.split('=').rev().skip(1).filter(|it| !it.ends_with(['!', '<', '>']));
    left_sides.any(|it| identifiers(it).last().is_some_and(is_owner_key))
}

/// Whether a longer name has the id of an owner in it, other than as the thing that it gets: `findByUserId`.
pub fn has_owner_key(name: &str) -> bool {
    let all = Vec::from_iter(words(name));
    all.windows(2).any(|pair| WORDS.owners.has(pair[0]) && pair[1].eq_ignore_ascii_case("id"))
}

/// Whether some code gives who is calling.
pub fn is_caller(text: &str) -> bool {
    WORDS.callers.occurs_in(text) || (WORDS.caller_objects.starts(text) && text.contains('.'))
}

/// Whether an object is a database's session or connection.
pub fn is_session(dotted: &str) -> bool {
    WORDS.sessions.has(dotted.rsplit('.').next().unwrap_or(dotted)) && !dotted.contains("req")
}

/// Whether a file draws a page. Its checks hide controls, and protect nothing.
pub fn is_screen(path: &str) -> bool {
    path.rsplit('.').take(2).any(|ending| WORDS.screen_endings.has(ending))
}

/// Whether a name belongs to monitoring, which has transactions of its own.
pub fn is_monitoring(name: &str) -> bool {
    WORDS.monitors.occurs_in(name)
}

/// Whether an `on` line can spell a name.
pub fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && name.chars().all(|each| each.is_alphanumeric() || each == '_')
        && !["class", "extends", "marked", "passed", "on"].contains(&name)
}

/// `can-view-website` for `canViewWebsite`.
pub fn kebab(name: &str) -> String {
    let id = words(name).filter(|word| word.is_ascii()).collect::<Vec<_>>().join("-").to_lowercase();
    if id.is_empty() { "suggested".to_owned() } else { id }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_lifts_a_protection_is_not_one() {
        assert!(worth_of("login_required").is_some());
        assert_eq!(worth_of("skip_auth_check"), None);
    }

    #[test]
    fn a_package_called_example_is_not_an_example() {
        assert!(!is_peripheral("src/main/java/com/example/App.java"));
        assert!(is_peripheral("examples/app.py") && is_peripheral("static/app.min.js"));
    }
}
