//! The commands of a CMake script, whatever conditions they stand under.

use uphold_syntax::Text;

use super::Tree;

/// Each command is a key, and the words between its brackets are a list.
pub fn read(text: &Text) -> Tree {
    let (mut commands, mut open) = (Vec::new(), None::<(String, u32, Vec<Tree>)>);
    for (line, written) in (1..).zip(text.as_str().lines()) {
        let mut rest = written.split('#').next().unwrap_or_default();
        if let Some((name, arguments)) = rest.split_once('(').filter(|_| open.is_none()) {
            (open, rest) = (Some((name.trim().to_lowercase(), line, Vec::new())), arguments);
        }
        let words = rest.split(|each: char| each.is_whitespace() || "\"();:<>".contains(each));
        if let Some((_, _, arguments)) = &mut open {
            arguments.extend(words.filter(|word| !word.is_empty()).map(|word| Tree::scalar(line, word)));
        }
        if let Some((name, line, arguments)) = open.take_if(|_| rest.trim_end().ends_with(')')) {
            commands.push((name, Tree::list(line, arguments)));
        }
    }
    Tree::map(1, commands)
}
