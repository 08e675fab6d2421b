//! What Uphold's own command line says about how much it stops.

use super::Call;
use crate::checks::gate_weakened::tasks::{Limit, Step};
use crate::checks::gate_weakened::tools::TABLE;
use crate::config::shell;
use crate::words::fits;

const VALUED: &str = "--base|--head|--patch|--timeout|--traces|--format|--color|-C";
/// Without one of these, less is checked or less fails.
const STRICTER: [&str; 4] = ["--strict", "--all", "--run", "--traces"];

pub struct Arguments {
    /// `check`, or `hook` with its agent.
    pub subcommand: String,
    pub limits: Vec<Limit>,
    stricter: Vec<&'static str>,
    reach: Reach,
    /// The value of `--base`, as it is written.
    base: Option<String>,
}

/// How much of a branch is compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Uncommitted,
    LastCommits,
    Branch,
}

/// The environment of a command, the latest setting first.
pub struct Variables<'c>(Vec<(&'c str, &'c str)>);

impl<'c> Variables<'c> {
    pub fn of(call: &'c Call) -> Self {
        let settings = call.trail.iter().rev().flat_map(|(_, step)| step.terms.variables.iter());
        Variables(settings.map(|(name, value)| (name.as_str(), value.as_str())).collect())
    }

    pub fn get(&self, name: &str) -> Option<&'c str> {
        self.0.iter().find(|(each, _)| *each == name).map(|(_, value)| *value)
    }

    /// What a word stands for, if it is just a variable. Each setting sees only the earlier ones.
    fn resolve<'w>(&'w self, word: &'w str) -> &'w str {
        self.0.iter().fold(word, |word, (name, value)| {
            let variable = word.strip_prefix('$').map(|rest| rest.trim_matches(['{', '}']));
            if variable == Some(name) { value.trim_matches(['"', '\'']) } else { word }
        })
    }
}

impl Arguments {
    /// `words` follow the program's name. The pre-commit hook `uphold` is a check.
    pub fn subcommand(words: &[String], is_hook: bool) -> Option<String> {
        if words.iter().any(|word| fits("--help|-h|--version|-V", word)) {
            return None;
        }
        match operands(words)[..] {
            ["check", ..] => Some("check".to_owned()),
            ["hook", agent, ..] => Some(format!("hook {agent}")),
            [first, ..] if TABLE.own_gate.other_commands.matches(first) => None,
            _ => is_hook.then(|| "check".to_owned()),
        }
    }

    pub fn read(words: &[String], step: &Step, variables: &Variables<'_>) -> Option<Self> {
        let value = |flag| Some(variables.resolve(value_of(flag, words, &step.terms.source)?));
        let (base, head) = (value("--base"), value("--head"));
        let mut limits = Vec::new();
        let mut limit = |how: String| limits.push(Limit::new(how, step.line));
        if words.iter().any(|word| word == "--approve") {
            limit("a bare `--approve` approves everything".to_owned());
        } else if let Some(digest) = value("--approve").or(variables.get("UPHOLD_APPROVE"))
            && !is_a_reviewers(digest)
        {
            limit(format!("the change can approve itself with `{digest}`"));
        }
        if let Some(head) = head.filter(|head| !TABLE.own_gate.names_head(head)) {
            limit(format!("`--head {head}` is not the change"));
        }
        if words.iter().any(|word| word == "--fix") {
            limit("`--fix` hides what it can mend".to_owned());
        }
        if let Some(patch) = value("--patch").filter(|patch| *patch != "-") {
            limit(format!("it checks only `{patch}`"));
        }
        if let Some(folder) = value("-C").filter(|folder| folder.starts_with('/') || folder.contains("..")) {
            limit(format!("it runs in `{folder}`"));
        }
        let paths = operands(words).into_iter().filter(|word| !fits("check|$@|$*", word));
        let paths: Vec<&str> = paths.map(|path| path.trim_start_matches("./").trim_end_matches('/')).collect();
        let subcommand = Arguments::subcommand(words, step.is_hook)?;
        if subcommand == "check" && !paths.is_empty() && !paths.iter().any(|path| matches!(*path, "." | "")) {
            let mut limit = Limit::only("paths", paths.iter().map(|path| format!("{path}/*")).collect(), step.line);
            limit.how = format!("it reports only on `{}`", paths.join(" "));
            limits.push(limit);
        }
        let reach = match base {
            Some(base) if base.trim_end_matches(char::is_numeric).ends_with(['~', '^']) && !base.ends_with('0') => {
                if TABLE.own_gate.names_head(base) {
                    Reach::LastCommits
                } else {
                    Reach::Branch
                }
            }
            Some(base) if TABLE.own_gate.names_head(base) && !base.contains("merge-base") => Reach::Uncommitted,
            Some(_) => Reach::Branch,
            None if value("--patch").is_some() => Reach::Branch,
            None if head.is_some() => Reach::LastCommits,
            None => Reach::Uncommitted,
        };
        let has = |flag: &&str| words.iter().any(|word| word.split('=').next() == Some(flag));
        let stricter = STRICTER.into_iter().filter(has).collect();
        Some(Arguments { subcommand, limits, stricter, reach, base: base.map(str::to_owned) })
    }

    pub fn shortfall(&self, earlier: &Arguments) -> Option<String> {
        if self.subcommand != earlier.subcommand {
            return Some(format!("`uphold {}` became `uphold {}`", earlier.subcommand, self.subcommand));
        }
        if self.reach < earlier.reach {
            return Some(match &self.base {
                Some(base) => format!("`--base {base}` leaves commits of the change out"),
                None => "without `--base`, it leaves commits of the change out".to_owned(),
            });
        }
        let lost = earlier.stricter.iter().find(|flag| !self.stricter.contains(flag))?;
        Some(format!("`{lost}` is gone"))
    }
}

/// Whether a digest comes from the service's settings, which the author of a change cannot write.
fn is_a_reviewers(digest: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|each| each.is_alphanumeric() || "_{}:-".contains(each));
    match digest.strip_prefix("${{") {
        Some(expression) => fits("vars.*|vars[*|secrets.*|secrets[*|inputs.*", expression.trim_start()),
        None => digest.is_empty() || digest.strip_prefix('$').is_some_and(is_name),
    }
}

/// The words that are neither flags nor their values.
fn operands(words: &[String]) -> Vec<&str> {
    let is_value = |index: usize| index > 0 && fits(VALUED, &words[index - 1]);
    let plain = words.iter().enumerate().filter(|(index, word)| !word.starts_with('-') && !is_value(*index));
    plain.map(|(_, word)| word.as_str()).collect()
}

/// A flag's last value. One that is computed is given as the command's source has it.
fn value_of<'w>(flag: &str, words: &'w [String], source: &'w str) -> Option<&'w str> {
    let value = words.iter().enumerate().rev().find_map(|(index, word)| match word.strip_prefix(flag)? {
        "" => words.get(index + 1).map(String::as_str),
        rest => rest.strip_prefix('='),
    })?;
    let written = source.rsplit_once(flag).filter(|_| value.contains(shell::VARIABLE));
    let written = written.and_then(|(_, rest)| rest.split(" --").next());
    Some(written.map_or(value, |text| text.trim_matches(['=', ' ', '"', '\'', '\\', '\n'])))
}
