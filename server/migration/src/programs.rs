//! The programs that commands run.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use uphold_semantic::words::Patterns;

pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("programs.toml")).expect("every audit in the tests reads this table"));

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Table {
    /// Words that may stand before the program in a command.
    pub launchers: Patterns,
    /// Programs that run another, which may be any later word.
    pub wrappers: Patterns,
    /// Launchers that run a script.
    pub shells: Patterns,
    /// The programs that a file of some name is written for.
    pub tools: BTreeMap<String, Patterns>,
    /// The programs of packages that do not go by the package's name.
    pub programs: BTreeMap<String, Patterns>,
}
