//! How protective a call, a type or middleware looks by its name.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use uphold_semantic::purpose::{Purpose, purpose_of};

use super::{List, WORDS, lifts_protection};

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
    if WORDS.opt_outs.occurs_in(name) {
        return None;
    }
    let validates = WORDS.validations.occurs_in(name) || (WORDS.possessions.starts(name) && WORDS.errors.ends(name));
    let is_about_input = WORDS.inputs.occurs_in(name);
    match purpose_of(dotted).filter(|_| !(validates && is_about_input)) {
        None | Some(Purpose::Validation) if checks_a_signature(dotted, name) => Some(Worth::of(Purpose::Signature)),
        Some(Purpose::Signature) if WORDS.plain_keys.occurs_in(name) => None,
        // A check of the program's own set-up is not a check of a caller or of input.
        _ if WORDS.set_up.occurs_in(name) => None,
        None | Some(Purpose::Validation) if validates => Some(Worth { purpose: Purpose::Validation, weight: 0.8 }),
        None if WORDS.allowances.occurs_in(name) && WORDS.fields.ends(name) => {
            Some(Worth { purpose: Purpose::Validation, weight: 1.0 })
        }
        None if WORDS.secret_verbs.starts(name) && WORDS.stored_secrets.occurs_in(name) => {
            Some(Worth::of(Purpose::Escaping))
        }
        // It is all that stands between stored markup and a browser.
        Some(Purpose::Escaping) if WORDS.sanitize_verbs.starts(name) && WORDS.markup.ends(name) => {
            Some(Worth { purpose: Purpose::Escaping, weight: 1.2 })
        }
        purpose => purpose.map(Worth::of),
    }
}

/// `Signature.rsaCheck`, `passwordEncoder.matches`, `user.passwordMatch`.
fn checks_a_signature(dotted: &str, name: &str) -> bool {
    let objects = dotted.strip_suffix(name).unwrap_or_default();
    WORDS.comparisons.occurs_in(name) && (WORDS.comparers.occurs_in(objects) || WORDS.passwords.starts(name))
}

/// The worth of a parameter's type, where having a value of it shows that the caller was let in.
pub fn worth_of_type(name: &str) -> Option<Worth> {
    let has = |list: &List| list.occurs_in(name);
    if has(&WORDS.not_proofs) {
        None
    } else if has(&WORDS.privileged) && has(&WORDS.proofs) {
        Some(Worth::of(Purpose::Authorisation))
    } else if has(&WORDS.identities) || (has(&WORDS.currents) && has(&WORDS.users)) {
        Some(Worth::of(Purpose::Authentication))
    } else {
        None
    }
}

/// The worth of middleware, by its dotted name. Where it is mounted, a name needs no verb to be a check of the caller.
pub fn worth_of_middleware(dotted: &str) -> Option<Worth> {
    let name = dotted.rsplit(['.', ':']).next().unwrap_or(dotted);
    let has = |list: &List| list.occurs_in(name);
    match worth_of(dotted).or_else(|| worth_of_type(name)).filter(|worth| worth.is_access()) {
        _ if lifts_protection(name) => None,
        Some(worth) => Some(worth),
        None if has(&WORDS.privileges) => Some(Worth::of(Purpose::Authorisation)),
        None if WORDS.forgeries.occurs_in(dotted) => Some(Worth::of(Purpose::Signature)),
        None if WORDS.demands.starts(name) && !has(&WORDS.formats) => {
            Some(Worth::of(Purpose::Authentication).times(0.95))
        }
        None => has(&WORDS.logins).then(|| Worth::of(Purpose::Authentication)),
    }
}
