//! What the words in a name say about the thing that has it.

use uphold_semantic::purpose::{Purpose, purpose_of};
use uphold_semantic::words::{Vocabulary, words};
use uphold_syntax::languages::{file_name, folder_of};

const WRITES: Vocabulary = Vocabulary(
    "create update delete remove save insert upsert store persist destroy drop purge flush truncate reset send publish \
    charge refund pay transfer withdraw deposit debit credit capture grant revoke ban approve cancel execute exec \
    enqueue upload write import issue ship rotate deactivate disable invite",
);
const READS: Vocabulary = Vocabulary("get find list fetch load query search select export download count");
const STORES: Vocabulary =
    Vocabulary("storage store repository repositories repo repos queries dao db database persistence crud");

/// Whether a call's name says that it changes something that lasts.
pub fn writes(name: &str) -> bool {
    const IN_MEMORY: Vocabulary = Vocabulary(
        "element node listener header headers prefix suffix string str byte bytes context ref hash timeout logger \
        response error exception schema param params attribute line file class",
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
    const FOLDERS: Vocabulary =
        Vocabulary("vendor vendored third_party third-party node_modules generated fixtures migrations alembic e2e");
    /// Deeper down, these are also the names of features.
    const TOP_FOLDERS: Vocabulary = Vocabulary("dist gen examples docs doc scripts cypress playwright benchmarks");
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

/// How a protective step is judged here.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Worth {
    pub purpose: Purpose,
    pub weight: f64,
}

impl Worth {
    pub fn of(purpose: Purpose) -> Worth {
        Worth { purpose, weight: f64::from(purpose.weight()) }
    }

    pub fn times(self, factor: f64) -> Worth {
        Worth { weight: self.weight * factor, ..self }
    }

    /// Whether it is about who the caller is, or what they may do.
    pub fn is_access(self) -> bool {
        self.purpose <= Purpose::Signature
    }
}

/// The worth of a call or a decorator, by its dotted name.
pub fn worth_of(dotted: &str) -> Option<Worth> {
    let name = dotted.rsplit('.').next().unwrap_or(dotted);
    // These lift a protection, or are named after what they are exempt from.
    if Vocabulary("exempt skip no without unchecked unsafe anonymous public mock").occurs_in(name) {
        return None;
    }
    let validates = Vocabulary("valid validate validated").occurs_in(name)
        || (Vocabulary("has").starts(name) && Vocabulary("errors").ends(name));
    let is_about_input = Vocabulary("creation modification update form input payload body schema").occurs_in(name);
    match purpose_of(dotted).filter(|_| !(validates && is_about_input)) {
        // A check of the program's own set-up is not a check of a caller or of input.
        _ if Vocabulary("enabled default config configuration settings options").occurs_in(name) => None,
        None | Some(Purpose::Validation) if validates => Some(Worth { purpose: Purpose::Validation, weight: 0.8 }),
        None if Vocabulary("disallowed allowed").occurs_in(name) && Vocabulary("fields").ends(name) => {
            Some(Worth { purpose: Purpose::Validation, weight: 1.0 })
        }
        None if Vocabulary("hash encrypt").starts(name) && Vocabulary("password secret token").occurs_in(name) => {
            Some(Worth::of(Purpose::Escaping))
        }
        // It is all that stands between stored markup and a browser.
        Some(Purpose::Escaping) if Vocabulary("sanitize sanitise").starts(name) && Vocabulary("html").ends(name) => {
            Some(Worth { purpose: Purpose::Escaping, weight: 1.2 })
        }
        purpose => purpose.map(Worth::of),
    }
}

/// The worth of a parameter's type, where having a value of it shows that the caller was let in.
pub fn worth_of_type(name: &str) -> Option<Worth> {
    let has = |list| Vocabulary(list).occurs_in(name);
    if has("data request response form dto error service repository config id input create update params type") {
        None
    } else if has("admin superuser staff manager moderator owner")
        && has("current token user guard headers auth claims session required")
    {
        Some(Worth::of(Purpose::Authorisation))
    } else if has("auth authenticated authorized claims principal identity") || (has("current logged") && has("user")) {
        Some(Worth::of(Purpose::Authentication))
    } else {
        None
    }
}

/// The worth of middleware, by its dotted name. Where it is mounted, a name needs no verb to be a check of the caller.
pub fn worth_of_middleware(dotted: &str) -> Option<Worth> {
    let name = dotted.rsplit(['.', ':']).next().unwrap_or(dotted);
    let has = |list| Vocabulary(list).occurs_in(name);
    match worth_of(dotted).or_else(|| worth_of_type(name)).filter(|worth| worth.is_access()) {
        _ if lifts_protection(name) => None,
        Some(worth) => Some(worth),
        None if has("admin admins permission permissions role roles staff authority") => {
            Some(Worth::of(Purpose::Authorisation))
        }
        None => has("auth authed authenticator jwt").then(|| Worth::of(Purpose::Authentication)),
    }
}

/// Whether a name says that callers need nothing.
pub fn lifts_protection(name: &str) -> bool {
    Vocabulary("exempt skip no without unchecked unsafe anonymous public mock optional soft try permit").occurs_in(name)
}

const OWNERS: Vocabulary = Vocabulary(
    "user member owner author tenant project org organization organisation team workspace household customer",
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
    Vocabulary("tsx jsx vue svelte html").has(path.rsplit('.').next().unwrap_or_default())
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
