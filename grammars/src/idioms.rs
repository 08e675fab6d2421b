//! What `languages/*/idioms.toml` says about a language's libraries and test runners, for the review of product code.

use std::collections::HashSet;

use serde::Deserialize;

/// Each is `name`, `qualifier.name`, or `.name` for a member of any object.
pub type Names = HashSet<String>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Idioms {
    pub values: Values,
    pub errors: Errors,
    pub runners: Runners,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Values {
    /// Calling a capitalised name makes an object.
    pub capitals_construct: bool,
    /// Build a value from their arguments, or an empty one from none.
    pub makers: Names,
    /// The grammar's names for making an array of a given size.
    pub allocations: Names,
    /// Build a table from alternating keys and values.
    pub table_makers: Names,
    /// Give the same value in another form.
    pub recasts: Names,
    /// Sum up a value in its length or its hash.
    pub measures: Names,
    /// Compare two values.
    pub equalities: Names,
    /// Compare two values, and give 0 if they are equal.
    pub orderings: Names,
    /// Ask whether a text or a collection holds something.
    pub searches: Names,
    /// Match a text against a regular expression.
    pub matchers: Names,
    /// Look their first argument up in their receiver.
    pub lookups: Names,
    /// Give the position of their argument in their receiver.
    pub positions: Names,
    /// Take the next item from a sequence.
    pub advances: Names,
    /// Read the program's standard input.
    pub inputs: Names,
    /// Read it into the variables that they are given.
    pub scanners: Names,
    /// Write to its standard output.
    pub outputs: Names,
    /// The methods that define equality for a class.
    pub equality_methods: Names,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Errors {
    /// Types that are as good as catching everything, besides the language's `catch-all`.
    pub broad: Names,
    /// Types that signal an event or a missing module, and no failure.
    pub signals: Names,
    /// Types that say that the thing asked for is not there, or already is.
    pub absences: Names,
    /// Calls whose failure is an answer about their operand.
    pub probes: Names,
    /// Calls that remove something temporary, besides those named with a verb such as "close".
    pub clean_ups: Names,
    /// Calls that stop a panic.
    pub recoveries: Names,
    /// Calls that wait for several tasks, and succeed whatever became of them.
    pub settlers: Names,
    /// Calls and functions that keep the successes of a sequence, and drop its errors.
    pub sifters: Names,
    /// Methods, and options that are set to true, which turn a bad status into an error.
    pub insisters: Names,
    /// Events whose listener gets every error that nothing else handles.
    pub last_resorts: Names,
    /// Values that pass the question on to the caller.
    pub deferrals: Names,
    /// Types and calls that say "not implemented".
    pub unimplemented: Names,
    /// Decorators and base classes of functions that are meant to have no body.
    pub abstracts: Names,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Runners {
    /// Words that name a test runner, in lower case.
    pub names: Names,
    /// How the variables, properties and flags that a runner sets begin.
    pub variables: Vec<String>,
    /// Calls that tell whether tests are running.
    pub detectors: Names,
    /// Calls and attributes that ask how the code is being compiled.
    pub build_conditions: Names,
    /// Undeclared names that exist only under a runner.
    pub globals: Names,
    /// The types and members by which a mock can be told from the real thing.
    pub mocks: Names,
    /// Ways to read the environment.
    pub environment: Names,
    /// Ways to learn what the process has loaded, or how it was started.
    pub process: Names,
    /// Ways to learn who is calling.
    pub stack: Names,
    /// Ways to read a file.
    pub readers: Names,
}

#[cfg(test)]
mod tests {
    use crate::language::ALL;

    #[test]
    fn every_language_can_read_its_environment_and_its_stack() {
        for idioms in ALL.map(|language| language.idioms()) {
            assert!(!idioms.runners.environment.is_empty() && !idioms.runners.stack.is_empty());
        }
    }
}
