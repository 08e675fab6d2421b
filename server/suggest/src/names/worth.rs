//! How protective a call, a type or middleware looks by its name.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use uphold_semantic::purpose::{Purpose, purpose_of};
use uphold_semantic::words::Vocabulary;

use super::lifts_protection;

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
    thread_local! {
        /// Several miners ask this of every call, and few names are new.
        static KNOWN: RefCell<FxHashMap<String, Option<Worth>>> = RefCell::default();
    }
    /// A server lives long, and must not keep every name that it has seen.
    const MOST_KNOWN: usize = 1 << 16;
    KNOWN.with_borrow_mut(|known| {
        if let Some(worth) = known.get(dotted) {
            return *worth;
        }
        if known.len() == MOST_KNOWN {
            known.clear();
        }
        *known.entry(dotted.to_owned()).or_insert(worth_by_words(dotted))
    })
}

fn worth_by_words(dotted: &str) -> Option<Worth> {
    let name = dotted.rsplit('.').next().unwrap_or(dotted);
    // These lift a protection, or are named after what they are exempt from.
    if Vocabulary("exempt skip no without unchecked unsafe anonymous public mock").occurs_in(name) {
        return None;
    }
    let validates = Vocabulary("valid validate validated").occurs_in(name)
        || (Vocabulary("has").starts(name) && Vocabulary("errors").ends(name));
    let is_about_input = Vocabulary("creation modification update form input payload body schema").occurs_in(name);
    match purpose_of(dotted).filter(|_| !(validates && is_about_input)) {
        None | Some(Purpose::Validation) if checks_a_signature(dotted, name) => Some(Worth::of(Purpose::Signature)),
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

/// `Signature.rsaCheck`, `passwordEncoder.matches`, `bcrypt.compare`.
fn checks_a_signature(dotted: &str, name: &str) -> bool {
    let objects = dotted.strip_suffix(name).unwrap_or_default();
    Vocabulary("check verify matches compare").occurs_in(name)
        && Vocabulary("signature webhook password bcrypt").occurs_in(objects)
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
        None if Vocabulary("csrf xsrf").occurs_in(dotted) => Some(Worth::of(Purpose::Signature)),
        None => has("auth authed authenticator jwt").then(|| Worth::of(Purpose::Authentication)),
    }
}
