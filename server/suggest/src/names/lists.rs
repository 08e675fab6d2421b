//! The lists in `words.toml`.

use std::ops::Deref;
use std::sync::LazyLock;

use serde::Deserialize;
use uphold_semantic::words::Vocabulary;

pub static WORDS: LazyLock<Words> =
    LazyLock::new(|| toml::from_str(include_str!("words.toml")).expect("the tests read this file"));

#[derive(Deserialize)]
#[serde(from = "String")]
pub struct List(Vocabulary);

impl From<String> for List {
    fn from(words: String) -> List {
        List(Vocabulary(words.leak()))
    }
}

impl Deref for List {
    type Target = Vocabulary;

    fn deref(&self) -> &Vocabulary {
        &self.0
    }
}

macro_rules! lists {
    ($($name:ident)*) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Words {
            $(pub $name: List,)*
        }
    };
}

lists! {
    writes reads stores in_memory collection_verbs write_ends updates responses lookups lookers getters sessions statement_calls
    payload_keys criteria
    transaction_ends handles acquisitions unlocks closes monitors
    sends puts put_objects announcements event_channels audit_verbs ledgers ledger_verbs removals bare_removals
    evictions revalidations caches cache_clients page_caches thinners
    passwords not_passwords accounts secrets stored_secrets hashed_things hash_verbs hash_nouns makers secret_verbs
    encode_verbs encoders comparisons comparers plain_keys concealers loggers log_levels
    owners owner_attributes callers caller_objects users agents currents identities logins
    demands formats
    check_verbs questions rights privileges privileged proofs not_proofs forgeries forbidden unauthorised clients
    opt_outs lifters openness exemptions defences path_lists settings_files settings_formats
    validations possessions errors bad_news inputs allowances fields set_up sanitizers sanitize_verbs
    injection_targets markup
    http_methods entry_roles route_marks route_calls plain_marks
    peripheral_folders peripheral_top_folders peripheral_files peripheral_infixes screen_endings
    shared_layers model_layers data_layers service_layers entry_layers screen_layers web_libraries hashers
    token_libraries payment_libraries
    safe_flags safe_options timeouts
}
