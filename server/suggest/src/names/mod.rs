//! What the words in a name say about the thing that has it.

mod worth;

use uphold_semantic::words::{Vocabulary, words};
use uphold_syntax::languages::{file_name, folder_of};

pub use self::worth::{Worth, worth_of, worth_of_middleware, worth_of_type};

const WRITES: Vocabulary = Vocabulary(
    "create update delete remove save insert upsert store persist destroy drop purge flush truncate reset send publish \
    charge refund pay transfer withdraw deposit debit credit capture grant revoke ban approve cancel execute exec \
    enqueue submit upload write import issue ship rotate deactivate disable invite",
);
const READS: Vocabulary = Vocabulary("get find list fetch load query search select export download count");
const STORES: Vocabulary =
    Vocabulary("storage store repository repositories repo repos queries dao db database persistence crud");

/// Whether a call's name says that it changes something that lasts.
pub fn writes(name: &str) -> bool {
    const IN_MEMORY: Vocabulary = Vocabulary(
        "element node listener header headers prefix suffix string str byte bytes context ref hash timeout logger \
        response error exception schema param params attribute line file class criteria form builder",
    );
    WRITES.starts(name) && !IN_MEMORY.ends(name)
}

pub fn reads(name: &str) -> bool {
    READS.starts(name)
}

/// Whether a name is one that maps, lists and buffers have too.
pub fn is_collection_verb(name: &str) -> bool {
    Vocabulary("remove insert update store write flush reset drop exec cancel capture truncate rotate").has(name)
}

/// Whether a name is that of the call by which a database is handed a write.
pub fn ends_a_write(name: &str) -> bool {
    Vocabulary("add merge commit exec execute").starts(name)
}

pub fn ends_a_transaction(name: &str) -> bool {
    Vocabulary("commit rollback").starts(name)
}

pub fn is_a_handle(name: &str) -> bool {
    Vocabulary("tx trx txn").has(name)
}

pub fn is_update(name: &str) -> bool {
    Vocabulary("update claim").starts(name)
}

/// Whether a method's name says that it gives a field, or answers a question.
pub fn only_looks(name: &str) -> bool {
    reads(name) || is_question(name) || Vocabulary("set as into clone equals id string user").starts(name)
}

/// Whether a name says that something leaves for another service.
pub fn sends(name: &str) -> bool {
    Vocabulary("send upload publish notify enqueue dispatch emit").starts(name)
        || (Vocabulary("put").starts(name) && Vocabulary("object file").ends(name))
}

/// Whether a dotted name is that of a call which takes something out of a cache.
pub fn evicts(dotted: &str) -> bool {
    let (objects, name) = dotted.rsplit_once('.').unwrap_or(("", dotted));
    if !Vocabulary("invalidate evict clear delete del bust remove purge").starts(name) {
        return false;
    }
    let is_on_a_client = Vocabulary("utils query client").occurs_in(objects);
    let is_on_a_cache = Vocabulary("cache").occurs_in(dotted);
    // A map in memory has these too.
    let is_bare = Vocabulary("clear delete remove").has(name) && !Vocabulary("redis service").occurs_in(objects);
    !is_on_a_client && (Vocabulary("invalidate evict").starts(name) || (is_on_a_cache && !is_bare))
}

/// Whether a dotted name is that of a call which tells the rest of the application of an event.
pub fn announces(dotted: &str) -> bool {
    let name = dotted.rsplit('.').next().unwrap_or(dotted);
    Vocabulary("emit publish trigger").starts(name)
        && dotted != name
        && Vocabulary("event events emitter bus webhook webhooks").occurs_in(dotted)
}

/// Whether a dotted name is that of a call which hashes a password or a token.
pub fn hashes_a_secret(dotted: &str) -> bool {
    let name = dotted.rsplit('.').next().unwrap_or(dotted);
    let has = |list| Vocabulary(list).occurs_in(dotted);
    let hashes = Vocabulary("hash hashpw").starts(name)
        || (Vocabulary("hash").ends(name) && Vocabulary("generate get create").starts(name));
    (hashes && has("password pwd token secret key bcrypt argon scrypt"))
        || (Vocabulary("encode make").starts(name) && has("password") && (has("encoder") || words(name).count() == 2))
        || ["set_password", "GenerateFromPassword"].contains(&name)
}

/// Whether a name is one that a helper which checks may have.
pub fn may_check(name: &str) -> bool {
    let verbs = "get find load fetch check ensure assert require verify validate must reject guard authorize parse";
    Vocabulary(verbs).starts(name) && !lifts_protection(name)
}

/// Whether a condition is about who is calling, or about what they may do.
pub fn is_about_rights(text: &str) -> bool {
    let rights = "user admin superuser staff owner member role roles permission permissions perm rights access can rw";
    Vocabulary(rights).occurs_in(text)
}

/// Whether a method of an audit trail adds to it.
pub fn records(name: &str) -> bool {
    Vocabulary("audit log record create add insert write save").occurs_in(name)
}

/// Whether a name says that repeats are taken out of a list, which stops no request.
pub fn thins_a_list(name: &str) -> bool {
    Vocabulary("dedupe deduplicate").starts(name)
}

pub fn is_sanitizer(dotted: &str) -> bool {
    Vocabulary("sanitize sanitise sanitizer").occurs_in(dotted)
}

pub fn is_password(name: &str) -> bool {
    name.len() >= "password".len()
        && Vocabulary("password").ends(name)
        && !Vocabulary("has is reset forgot change hashed show allow").occurs_in(name)
}

/// Whether a path is that of code which signs users up or in.
pub fn is_about_accounts(path: &str) -> bool {
    Vocabulary("auth user users account accounts member admin login session").occurs_in(path)
}

/// Whether a name or a dotted key is that of the paths which need no login.
pub fn lists_open_paths(name: &str) -> bool {
    let has = |list| Vocabulary(list).occurs_in(name);
    let is_open = || has("public open anonymous unauthenticated whitelist allowlist permit permitted");
    let is_exempt = || has("ignore ignored exempt skip exclude excluded no") && has("auth secure security login csrf");
    (is_open() && has("paths urls routes endpoints methods patterns auth security whitelist")) || is_exempt()
}

/// Whether a name asks something, as `is_admin` and `canView` do.
pub fn is_question(name: &str) -> bool {
    Vocabulary("is has can may was already").starts(name)
}

/// Whether a path or a dotted name is that of code which keeps data.
pub fn is_store(name: &str) -> bool {
    STORES.occurs_in(name)
}

/// Whether a file is someone else's, or is generated, or is not part of what runs in production.
pub fn is_peripheral(path: &str) -> bool {
    const FOLDERS: Vocabulary = Vocabulary(
        "vendor vendored third_party third-party node_modules generated fixtures migrations alembic e2e examples mocks testdata",
    );
    /// Deeper down, these are also the names of features.
    const TOP_FOLDERS: Vocabulary = Vocabulary("dist gen docs doc scripts cypress playwright benchmarks");
    const INFIXES: Vocabulary = Vocabulary("min pb gen generated stories d");
    folder_of(path).split('/').any(|folder| FOLDERS.has(folder) || folder.starts_with('.'))
        || folder_of(path).split('/').take(2).any(|folder| TOP_FOLDERS.has(folder))
        || file_name(path).rsplit('.').nth(1).is_some_and(|infix| INFIXES.has(infix))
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
    let has = |list| Vocabulary(list).occurs_in(name);
    // Anyone can send that header.
    has("exempt skip no without unchecked unsafe anonymous public mock optional soft try permit")
        || (has("user") && has("agent"))
}

const OWNERS: Vocabulary = Vocabulary(
    "user member owner author creator tenant project org organization organisation team workspace space household \
    customer",
);

/// Whether some code is about whom a record belongs to.
pub fn is_owner(text: &str) -> bool {
    OWNERS.occurs_in(text)
        && !Vocabulary("name email password type role status count").ends(text.trim_end_matches("()"))
}

/// Whether a field is an owner, or the id of one.
pub fn is_owner_key(key: &str) -> bool {
    matches!(Vec::from_iter(words(key))[..], [owner] | [owner, "id" | "Id" | "ID"] if OWNERS.has(&owner.to_lowercase()))
}

/// Whether a longer name has the id of an owner in it, other than as the thing that it gets: `findByUserId`.
pub fn has_owner_key(name: &str) -> bool {
    let all = Vec::from_iter(words(name));
    all.windows(2).any(|pair| OWNERS.has(pair[0]) && pair[1].eq_ignore_ascii_case("id"))
}

/// Whether some code gives who is calling.
pub fn is_caller(text: &str) -> bool {
    Vocabulary("request req current ctx context session auth principal claims caller actor").occurs_in(text)
        || (Vocabulary("user member").starts(text) && text.contains('.'))
}

/// Whether an object is a database's session or connection.
pub fn is_session(dotted: &str) -> bool {
    Vocabulary("session db tx").has(dotted.rsplit('.').next().unwrap_or(dotted)) && !dotted.contains("req")
}

/// Whether a file draws a page. Its checks hide controls, and protect nothing.
pub fn is_screen(path: &str) -> bool {
    path.rsplit('.').take(2).any(|ending| Vocabulary("tsx jsx vue svelte html component").has(ending))
}

/// Whether a name belongs to monitoring, which has transactions of its own.
pub fn is_monitoring(name: &str) -> bool {
    Vocabulary("sentry apm newrelic tracer tracing telemetry opentelemetry span").occurs_in(name)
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
