//! How each statement is written, for explaining a line that the grammar rejected. A test holds the two together.

use super::spelling;

/// A kind of block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Contract,
    Settings,
    Migration,
}

impl Place {
    pub const ALL: [Place; 3] = [Place::Contract, Place::Settings, Place::Migration];

    pub fn keyword(self) -> &'static str {
        match self {
            Place::Contract => "contract",
            Place::Settings => "settings",
            Place::Migration => "migration",
        }
    }

    pub fn header(self) -> &'static str {
        match self {
            Place::Contract => "contract ID {",
            Place::Settings => "settings {",
            Place::Migration => "migration ID {",
        }
    }

    pub fn forms(self) -> impl Iterator<Item = &'static Form> {
        FORMS.iter().filter(move |form| form.places.contains(&self))
    }

    /// The first words of the block's statements.
    pub fn keywords(self) -> Vec<&'static str> {
        let mut keywords: Vec<_> = self.forms().map(Form::keyword).collect();
        keywords.dedup();
        keywords
    }

    /// The keyword that a line's first word is, or was meant to be.
    pub fn intended_keyword(self, word: &str) -> Option<&'static str> {
        spelling::closest(word, self.keywords())
    }
}

/// Elements between spaces: keywords (`a|b` is either), `` `P` ``, `"TEXT"`, `NAME`, `N`, `$X` and `,`.
pub struct Form {
    pub text: &'static str,
    /// What may follow, in any order.
    pub tails: &'static [&'static str],
    pub places: &'static [Place],
}

impl Form {
    pub fn keyword(&self) -> &'static str {
        self.text.split(' ').next().unwrap_or_default()
    }
}

const CONTRACT: &[Place] = &[Place::Contract];
const SETTINGS: &[Place] = &[Place::Settings];
const MIGRATION: &[Place] = &[Place::Migration];
const CONTRACT_OR_MIGRATION: &[Place] = &[Place::Contract, Place::Migration];

const MORE_GLOBS: &[&str] = &[", \"GLOB\""];
const MORE_SELECTORS: &[&str] = &[", NAME", ", marked `P`", ", passed to `P`", ", class NAME", ", class extends NAME"];
const MORE_ROUTES: &[&str] = &[", \"ROUTE\""];
const FIX: &[&str] = &["fix `R`"];
const SANITIZERS: &[&str] = &["unless through `C`"];

const fn form(places: &'static [Place], text: &'static str, tails: &'static [&'static str]) -> Form {
    Form { text, tails, places }
}

pub const FORMS: &[Form] = &[
    form(CONTRACT_OR_MIGRATION, "why \"TEXT\"", &[]),
    form(CONTRACT, "severity error|warning|info", &[]),
    form(CONTRACT_OR_MIGRATION, "in \"GLOB\"", MORE_GLOBS),
    form(CONTRACT_OR_MIGRATION, "except \"GLOB\"", MORE_GLOBS),
    form(CONTRACT, "except on NAME", &[", NAME"]),
    form(CONTRACT, "except on route \"ROUTE\"", MORE_ROUTES),
    form(CONTRACT, "on NAME", MORE_SELECTORS),
    form(CONTRACT, "on marked `P`", MORE_SELECTORS),
    form(CONTRACT, "on passed to `P`", MORE_SELECTORS),
    form(CONTRACT, "on class NAME", MORE_SELECTORS),
    form(CONTRACT, "on class extends NAME", MORE_SELECTORS),
    form(CONTRACT, "on route \"ROUTE\"", MORE_ROUTES),
    form(&[Place::Contract, Place::Settings], "fails `P`", &[]),
    form(CONTRACT, "forbid `P`", FIX),
    form(CONTRACT, "forbid `P` unless `Q`", FIX),
    form(CONTRACT, "forbid `P` unless $X contains \"TEXT\"", FIX),
    form(CONTRACT, "forbid `P` inside loop", FIX),
    form(CONTRACT, "forbid `P` inside `Q`", FIX),
    form(CONTRACT, "forbid flow `S` to `K`", SANITIZERS),
    form(CONTRACT, "forbid flow parameter NAME to `K`", SANITIZERS),
    form(CONTRACT, "forbid import \"MODULE\"", &[]),
    form(CONTRACT, "forbid direct import \"MODULE\"", &[]),
    form(CONTRACT, "forbid cycle", &[]),
    form(MIGRATION, "forbid copies", &[]),
    form(CONTRACT, "layers \"GLOB\"", MORE_GLOBS),
    form(CONTRACT, "require `P`", &["when `Q`", "checked", "with NAME unchanged"]),
    form(CONTRACT, "require `P` after `Q`", &[]),
    form(CONTRACT, "require `P` after `Q` on success", &[]),
    form(CONTRACT, "require flow `S` to `K`", &[]),
    form(CONTRACT, "require flow `S` to return", &[]),
    form(CONTRACT, "require flow parameter NAME to `K`", &[]),
    form(CONTRACT, "require flow parameter NAME to return", &[]),
    form(CONTRACT, "require declared `P`", &[]),
    form(CONTRACT, "allow `P` only after `Q`", &[]),
    form(CONTRACT, "allow `P` only if `Q`", &[]),
    form(CONTRACT, "allow `P` only if not `Q`", &[]),
    form(CONTRACT, "allow `P` only inside `Q`", &[]),
    form(CONTRACT, "allow `P` only in \"GLOB\"", MORE_GLOBS),
    form(CONTRACT, "preserve `P`", &[]),
    form(CONTRACT, "preserve signature", &[]),
    form(CONTRACT_OR_MIGRATION, "preserve api", &[]),
    form(CONTRACT, "freeze", &[]),
    form(CONTRACT, "freeze strict|append-only", &[]),
    form(CONTRACT, "freeze shrink-only NAME", &[]),
    form(CONTRACT, "change only \"GLOB\"", MORE_GLOBS),
    form(CONTRACT, "change \"GLOB\" requires \"GLOB\"", MORE_GLOBS),
    form(CONTRACT, "limit N lines|files|line|file", &[]),
    form(CONTRACT_OR_MIGRATION, "verify \"COMMAND\"", &[]),
    form(CONTRACT, "trace \"SPAN\" requires|forbids \"SPAN\"", &[]),
    form(CONTRACT, "trace \"SPAN\" requires \"SPAN\" with \"KEY\" equal to \"KEY\"", &[]),
    form(CONTRACT, "trace \"SPAN\" requires \"SPAN\" before \"SPAN\"", &[]),
    form(CONTRACT, "trace \"SPAN\" at most N \"SPAN\"", &[]),
    form(CONTRACT, "trace \"SPAN\" within N ms|s at PERCENTILE", &[]),
    form(SETTINGS, "check NAME error|warning|info|off", &[]),
    form(SETTINGS, "ignore \"GLOB\"", MORE_GLOBS),
    form(SETTINGS, "tests \"GLOB\"", MORE_GLOBS),
    form(MIGRATION, "from \"REVISION\"", &[]),
    form(MIGRATION, "retire import|files|dependency \"NAME\"", &[", \"NAME\""]),
    form(MIGRATION, "retire `P`", &[]),
    form(MIGRATION, "adopt import|files|dependency \"NAME\"", &[", \"NAME\""]),
    form(MIGRATION, "adopt `P`", &[]),
    form(MIGRATION, "probe \"GLOB\" with \"COMMAND\"", &[]),
];

#[cfg(test)]
mod tests {
    use super::super::outline;
    use super::*;

    #[test]
    fn the_grammar_accepts_every_form() {
        for form in FORMS {
            for (tail, choice) in form.tails.iter().chain(&[""]).flat_map(|tail| (0..4).map(move |n| (tail, n))) {
                let elements = form.text.split(' ').chain(tail.split(' '));
                let words = elements.map(|element| match element {
                    "N" => "3",
                    _ => element.split('|').cycle().nth(choice).unwrap(),
                });
                let text = format!("contract c {{\n{}\n}}", words.collect::<Vec<_>>().join(" "));
                let tree = outline::parse_tree(&text).unwrap();
                assert_eq!(outline::blocks(&tree, &text).1, [], "{text}");
            }
        }
    }
}
