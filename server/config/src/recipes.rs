//! Makefiles and justfiles.

use rustc_hash::FxHashMap;
use uphold_syntax::Text;

use super::{Malformed, Tree};

/// Variables that each refer to several others multiply.
const MAX_BYTES: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Make,
    Just,
}

struct Recipe {
    names: Vec<String>,
    line: u32,
    needs: String,
    commands: Vec<(u32, String)>,
}

/// A map from each target to its `needs` and the lines to `run`, with variables filled in. A line whose failure is
/// ignored starts with `-`.
pub fn read(text: &Text, dialect: Dialect) -> Result<Tree, Malformed> {
    let mut variables = FxHashMap::from_iter([("MAKE".to_owned(), "make".to_owned())]);
    let mut recipes: Vec<Recipe> = Vec::new();
    for (number, line) in logical_lines(text) {
        let is_command = line.starts_with('\t') || (dialect == Dialect::Just && line.starts_with(' '));
        if is_command {
            recipes.last_mut().into_iter().for_each(|recipe| recipe.commands.push((number, line.trim().to_owned())));
            continue;
        }
        let line = line.split('#').next().unwrap_or_default();
        let rule = line.split_once(':').filter(|(head, rest)| {
            !rest.trim_start_matches(':').starts_with('=') && (dialect == Dialect::Just || !head.contains('='))
        });
        if let Some((head, rest)) = rule {
            let (needs, command) = rest.trim_start_matches(':').split_once(';').unwrap_or((rest, ""));
            let count = if dialect == Dialect::Just { 1 } else { usize::MAX };
            let names = head.trim_start_matches('@').split_whitespace().take(count).map(str::to_owned).collect();
            let commands = vec![(number, command.trim().to_owned())];
            recipes.push(Recipe { names, line: number, needs: needs.to_owned(), commands });
        } else if let Some((head, value)) = line.split_once('=') {
            let name = head.trim_end_matches([':', '?', '+']).split_whitespace().last().unwrap_or_default();
            let value = if dialect == Dialect::Just { value.trim().trim_matches(['"', '\'']) } else { value.trim() };
            let earlier = variables.get(name).map_or("", String::as_str);
            let value = match head.ends_with('+') {
                true => format!("{earlier} {value}"),
                false => value.replace(&format!("$({name})"), earlier).replace(&format!("${{{name}}}"), earlier),
            };
            if value.len() > MAX_BYTES {
                return Err(too_large(number));
            }
            variables.insert(name.to_owned(), value.trim().to_owned());
        }
    }
    let is_named = |recipe: &Recipe, name: &str| recipe.names.iter().any(|each| each == name);
    let ignored = recipes.iter().find(|recipe| is_named(recipe, ".IGNORE")).map(|recipe| recipe.needs.trim());
    let targets = recipes.iter().flat_map(|recipe| recipe.names.iter().map(move |name| (name, recipe)));
    let targets = targets.filter(|(name, _)| !name.starts_with('.')).map(|(name, recipe)| {
        let ignores_all = ignored.is_some_and(|names| names.is_empty() || names.split(' ').any(|each| each == name));
        let commands = recipe.commands.iter().map(|(number, command)| {
            let bare = command.trim_start_matches(['@', '+', '-', ' ']);
            let is_ignored = ignores_all || command[..command.len() - bare.len()].contains('-');
            let command = expand(bare, &variables).ok_or_else(|| too_large(*number))?;
            // Make writes `$$` for the shell's `$`.
            let command = if dialect == Dialect::Make { command.replace("$$", "$") } else { command };
            Ok(Tree::scalar(*number, format!("{}{command}", if is_ignored { "-" } else { "" })))
        });
        let commands = commands.collect::<Result<Vec<_>, _>>()?;
        let needs = expand(&recipe.needs, &variables).ok_or_else(|| too_large(recipe.line))?;
        let needs = needs.split_whitespace().map(|need| Tree::scalar(recipe.line, need));
        let parts = [("needs", Tree::list(recipe.line, needs)), ("run", Tree::list(recipe.line, commands))];
        Ok((name.clone(), Tree::map(recipe.line, parts.map(|(key, tree)| (key.to_owned(), tree)))))
    });
    Ok(Tree::map(1, targets.collect::<Result<Vec<_>, _>>()?))
}

fn too_large(line: u32) -> Malformed {
    Malformed::over_limit(line, "its variables expand too far")
}

fn logical_lines(text: &Text) -> Vec<(u32, String)> {
    let mut lines: Vec<(u32, String)> = Vec::new();
    for (number, line) in (1..).zip(text.as_str().lines()) {
        match lines.last_mut().filter(|(_, last)| last.ends_with('\\')) {
            Some((_, last)) => last.replace_range(last.len() - 1.., &format!(" {}", line.trim())),
            None => lines.push((number, line.to_owned())),
        }
    }
    lines
}

/// A text with its variables filled in. `None` if it outgrows the budget.
fn expand(text: &str, variables: &FxHashMap<String, String>) -> Option<String> {
    let mut expansion = Expansion { variables, open: Vec::new(), text: String::new(), bytes_left: MAX_BYTES };
    expansion.add(text)?;
    Some(expansion.text)
}

struct Expansion<'v> {
    variables: &'v FxHashMap<String, String>,
    /// The variables that are being filled in. One that refers to itself stays as it is.
    open: Vec<&'v str>,
    text: String,
    bytes_left: usize,
}

impl<'v> Expansion<'v> {
    fn add(&mut self, mut rest: &'v str) -> Option<()> {
        self.bytes_left = self.bytes_left.checked_sub(rest.len() + self.open.len() + 1)?;
        while let Some(next) = rest.chars().next() {
            let Some((name, value, after)) = self.reference(rest) else {
                self.text.push(next);
                rest = &rest[next.len_utf8()..];
                continue;
            };
            self.open.push(name);
            self.add(value)?;
            self.open.pop();
            rest = after;
        }
        Some(())
    }

    /// The name and value of the variable that a text starts with, and what follows it.
    fn reference(&self, text: &'v str) -> Option<(&'v str, &'v str, &'v str)> {
        let mut brackets = [("$(", ")"), ("${", "}"), ("{{", "}}")].into_iter();
        let (name, after) = brackets.find_map(|(open, close)| text.strip_prefix(open)?.split_once(close))?;
        let value = self.variables.get(name.trim()).filter(|_| !self.open.contains(&name.trim()))?;
        Some((name.trim(), value, after))
    }
}
