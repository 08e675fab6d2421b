//! How protective the name of a call or decorator looks. This ranks and words findings, and decides no contract.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use self::Clue::*;
use self::Purpose::*;
use crate::words::{Vocabulary, words};

/// What a protective step is there for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    Authorisation,
    Authentication,
    Signature,
    Idempotency,
    Audit,
    Transaction,
    Lock,
    Escaping,
    Timeout,
    RateLimit,
    /// Some other check, such as `validate_order` or `ensure_open`. The name alone does not say that it matters.
    Validation,
}

impl Purpose {
    /// With its article, for a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Authorisation => "an authorisation check",
            Authentication => "an authentication check",
            Signature => "a signature check",
            Idempotency => "an idempotency check",
            Audit => "an audit call",
            Transaction => "a transaction",
            Lock => "a lock",
            Escaping => "escaping",
            Timeout => "a timeout",
            RateLimit => "a rate limit",
            Validation => "a check",
        }
    }

    /// How much it is likely to matter, from 0 to 1, for ranking.
    pub fn weight(self) -> f32 {
        match self {
            Authorisation | Authentication | Signature => 1.0,
            Idempotency | Audit | Escaping => 0.9,
            Transaction | Lock => 0.8,
            Timeout | RateLimit => 0.7,
            Validation => 0.4,
        }
    }
}

/// A condition on the words of a name. `signs.toml` explains each.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Clue {
    Has(String),
    Lacks(String),
    Starts(String),
    Ends(String),
    Is(String),
    On(String),
    Member,
    Applies,
}

#[derive(Deserialize)]
struct Signs {
    signs: Vec<(Purpose, Vec<Clue>)>,
    lists: FxHashMap<String, String>,
}

static SIGNS: LazyLock<Signs> =
    LazyLock::new(|| toml::from_str(include_str!("signs.toml")).expect("the tests read this file"));

fn vocabulary(written: &'static str) -> Vocabulary {
    Vocabulary(written.strip_prefix('@').map_or(written, |name| &SIGNS.lists[name]))
}

/// The purpose that a dotted name such as `self.audit.record` or `check_permission` suggests.
pub fn purpose_of(dotted: &str) -> Option<Purpose> {
    // Nearly all names have none of these, and this runs on every keystroke.
    static FIRST_CLUES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let lists = SIGNS.signs.iter().filter_map(|(_, clues)| match &clues[0] {
            Has(list) | Lacks(list) | Starts(list) | Ends(list) | Is(list) | On(list) => Some(vocabulary(list)),
            Member | Applies => None,
        });
        lists.flat_map(|list| list.0.split_whitespace()).collect()
    });
    let (objects, name) = dotted.rsplit_once('.').unwrap_or(("", dotted));
    let joined: String = words(name).collect::<String>().to_lowercase();
    if !FIRST_CLUES.contains(joined.as_str())
        && !words(dotted).any(|word| FIRST_CLUES.contains(word.to_lowercase().as_str()))
    {
        return None;
    }
    let fits = |clue: &'static Clue| match clue {
        Has(list) => vocabulary(list).occurs_in(name),
        Lacks(list) => !vocabulary(list).occurs_in(name),
        Starts(list) => vocabulary(list).starts(name),
        Ends(list) => vocabulary(list).ends(name),
        Is(list) => vocabulary(list).has(&joined),
        On(list) => vocabulary(list).occurs_in(objects),
        Member => !objects.is_empty() && !vocabulary("@globals").starts(objects),
        Applies => !vocabulary("@bystanders").starts(name) && !vocabulary("@faults").ends(name),
    };
    SIGNS.signs.iter().find(|(_, clues)| clues.iter().all(fits)).map(|(purpose, _)| *purpose)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn protective_names() {
        let expected = [
            (Authorisation, "check_permission user.hasRole PreAuthorize requireAdmin acl.check"),
            (Authentication, "login_required requireAuth passport.authenticate"),
            (Signature, "verifySignature hmac.compare_digest jwt.verify"),
            (Idempotency, "store.alreadyProcessed idempotency.claim"),
            (Audit, "audit.record writeAuditLog"),
            (Transaction, "transaction.atomic prisma.$transaction db.BeginTx"),
            (Lock, "h.mu.RLock self._lock withLock"),
            (Escaping, "html.EscapeString escapeHTML shlex.quote"),
            (Timeout, "context.WithTimeout socket.setTimeout"),
            (Validation, "ensure_open validateOrder"),
        ];
        for (purpose, names) in expected {
            names.split(' ').for_each(|name| assert_eq!(purpose_of(name), Some(purpose), "{name}"));
        }
    }

    #[test]
    fn ordinary_names() {
        for name in
            "unescape mu.Unlock getPermissions setTimeout clearTimeout PermissionError block author clock".split(' ')
        {
            assert_eq!(purpose_of(name), None, "{name}");
        }
    }
}
