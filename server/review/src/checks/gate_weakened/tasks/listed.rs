//! The commands in the tables of task runners that are not followed, such as mise and Poe.

use uphold_db::FileId;
use uphold_semantic::View;
use uphold_syntax::languages::file_name;

use super::{Stage, Step, Task, script};
use crate::checks::gate_weakened::tools::TABLE;
use crate::config::{self, Tree};
use crate::words::fits;

/// The keys that lead to each table of tasks that a file may have.
pub fn tables(path: &str) -> impl Iterator<Item = &'static str> {
    let homes = TABLE.own_gate.task_tables.iter().filter_map(|home| home.split_once(':'));
    homes.filter(move |(file, _)| fits(file, file_name(path))).map(|(_, keys)| keys)
}

pub fn tasks(view: &View<'_>, file: FileId) -> Vec<Task> {
    let tasks_in = |keys: &str| {
        let document = config::read(view, file);
        let mut keys = keys.split('.').filter(|key| !key.is_empty());
        let table = keys.try_fold((*document).as_ref().ok()?, |tree, key| tree.get(key))?;
        let task = |(name, task): &(String, Tree)| Task {
            name: name.clone(),
            line: task.line,
            steps: steps(task),
            stage: Stage::Called,
        };
        Some(Vec::from_iter(table.entries().iter().map(task)))
    };
    tables(view.program.path(file)).filter_map(tasks_in).flatten().collect()
}

/// Each runner has keys of its own, so every text but a description is taken for a script.
fn steps(task: &Tree) -> Vec<Step> {
    let of_item = |item: &Tree| match item.text() {
        Some(_) => script(item, &Step::default(), true),
        None => {
            let parts = item.entries().iter().filter(|(key, _)| !fits("description|help", key));
            parts.flat_map(|(_, part)| steps(part)).collect()
        }
    };
    task.items().iter().flat_map(of_item).collect()
}
