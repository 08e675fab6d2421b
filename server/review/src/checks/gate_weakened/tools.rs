//! The table of tools in `tools.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use uphold_contract::wildcard;
use uphold_semantic::words::{Patterns, fits};
use uphold_syntax::Language;
use uphold_syntax::languages::file_name;

pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("tools.toml")).expect("the table is compiled in, and tests read it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Table {
    /// Programs that run a later word of their command line.
    pub launchers: Patterns,
    /// Words after which a launcher only fetches what it names.
    pub installing: Patterns,
    /// Programs that check nothing.
    pub inert: Patterns,
    /// Flags of many tools that take the next word as their value.
    pub valued: Patterns,
    /// Names of files and folders that nobody expects to be checked.
    pub artefacts: Patterns,
    /// The paths of the files that have jobs: those of CI services, and those of git hooks.
    pub pipelines: Patterns,
    pub hook_pipelines: Patterns,
    /// The paths of shell scripts that are meant to check something.
    pub scripts: Patterns,
    pub own_gate: OwnGate,
    pub runners: BTreeMap<String, Runner>,
    #[serde(rename = "tool")]
    pub tools: Vec<Tool>,
}

/// How Uphold itself is run.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct OwnGate {
    pub programs: Patterns,
    /// Its subcommands that judge no change.
    pub other_commands: Patterns,
    /// More programs that start it and pass its status on.
    pub launchers: Patterns,
    /// Programs that put their first operands at their last, and those whose output the script itself spells out.
    pub copiers: Patterns,
    pub writers: Patterns,
    /// The folders that package managers put on the `PATH`.
    pub searched_folders: Patterns,
    /// The hooks whose failure stops git.
    pub git_hooks: Patterns,
    pub agent_settings: Patterns,
    /// Those of them that must be plain JSON. Their agent runs no hook of a file that has a comment.
    pub plain_json: Patterns,
    /// As `FILE:KEYS`, the tables of tasks whose runners are not followed.
    pub task_tables: Patterns,
    /// The names that git and the services have for the commit under test.
    heads: Patterns,
    /// Conditions that hold for every pull request, without spaces and quotes.
    pub routine_conditions: Patterns,
    /// Keys of a job or a step that let it fail, and those that choose when it runs.
    pub forgiving_keys: Patterns,
    pub narrowing_keys: Patterns,
}

impl OwnGate {
    /// Whether a revision is the commit under test, or is counted from it. Of `a || b`, the first decides.
    pub fn names_head(&self, revision: &str) -> bool {
        let first = revision.split("||").next().unwrap_or_default();
        first.split(|each: char| !each.is_alphanumeric() && !"_.@/".contains(each)).any(|name| self.heads.matches(name))
    }
}

/// A program that runs named tasks from a file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    pub commands: Patterns,
    pub files: Patterns,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Tool {
    pub name: String,
    /// The extension of a file that it checks.
    language: Option<String>,
    /// Its purposes. A tool can take the place of another that shares one.
    does: Patterns,
    /// Each way to run it: the program, then words that must follow it, or with `!` must not.
    pub commands: Vec<Patterns>,
    /// The pre-commit hooks that run it, besides its commands.
    pub hooks: Patterns,
    /// Words in the name of a task that stand for it.
    pub tasks: Patterns,
    /// Its settings, as `FILE:SECTION`, in order of precedence. A section that starts with `**.` is at any depth.
    pub homes: Patterns,
    /// Keys below which nothing bears on the checks that always run.
    pub unrelated: Patterns,
    /// It reads only the first of its homes that a folder has.
    pub exclusive: bool,
    /// It runs a later word of its command line.
    pub launches: bool,
    /// A plain word on its command line selects tests by name.
    pub names_filter: bool,
    pub opaque: bool,
    #[serde(flatten)]
    rules: BTreeMap<Effect, Patterns>,
}

/// How a setting or flag bears on what is checked. A key that fits two of them has the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Its value is more of the command line.
    Arguments,
    /// A switch that checks more.
    On,
    /// The same, and `strict` turns it on.
    Implied,
    /// The same, and it is on by default.
    DefaultOn,
    /// A switch that checks less.
    Off,
    /// The same, but it is routine for a single module.
    OffGlobally,
    /// A switch with which a run is no check at all.
    Void,
    /// A number that must be reached.
    Floor,
    /// A number that must not be passed. Without it there is no bound.
    Ceiling,
    /// The same, but without it the tool's own bound applies.
    Limit,
    /// Rules, each with a level such as `warn`.
    Levels,
    /// Other configuration to build on.
    Presets,
    /// Rules to apply.
    Require,
    /// Rules or tests to leave out.
    Waive,
    /// An expression that selects tests.
    Filter,
    /// Python's warning filters.
    Warnings,
    /// As `Exclude` and `Include`, for the product code that a test runner measures.
    ExcludeProduct,
    IncludeProduct,
    /// Paths to leave out.
    Exclude,
    /// The only paths to check.
    Include,
}

/// A setting or flag of a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Rule {
    pub effect: Effect,
    /// Its spellings, with `|` between them. One that starts with `-` is only a flag.
    pub spellings: &'static str,
}

/// Whether a key fits a pattern, whatever its case and the marks between its words.
pub fn is_key(pattern: &str, key: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> + Clone {
        text.bytes().filter(|byte| !b"-_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    wildcard::matches_items(letters(pattern), letters(key), |wanted| *wanted == b'*', |wanted, got| wanted == got)
}

impl Rule {
    pub fn name(self) -> &'static str {
        self.spellings.split('|').next().unwrap_or_default()
    }
}

impl PartialEq for Tool {
    fn eq(&self, other: &Tool) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Tool {
    pub fn rules(&'static self) -> impl Iterator<Item = Rule> {
        let lists = self.rules.iter();
        lists.flat_map(|(&effect, rules)| rules.iter().map(move |spellings| Rule { effect, spellings }))
    }

    pub fn does(&self, purpose: &str) -> bool {
        self.does.matches(purpose)
    }

    pub fn can_replace(&self, other: &Tool) -> bool {
        let same_language = self.language.is_none() || other.language.is_none() || self.language == other.language;
        same_language && self.does.iter().any(|purpose| other.does(purpose))
    }

    pub fn reads(&self, language: Language) -> bool {
        let own = self.language.as_ref().and_then(|extension| Language::of_path(&format!(".{extension}")));
        own.is_none_or(|own| own.interoperates_with(language))
    }

    /// The sections of a file that hold this tool's settings, each with its rank among the homes.
    pub fn sections_in<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
        let homes = self.homes.iter().enumerate().filter_map(|(rank, home)| Some((rank, home.split_once(':')?)));
        homes.filter(|(_, (file, _))| fits(file, file_name(path))).map(|(rank, (_, section))| (rank, section))
    }

    pub fn is_configured_in(&self, path: &str) -> bool {
        self.sections_in(path).next().is_some()
    }
}
