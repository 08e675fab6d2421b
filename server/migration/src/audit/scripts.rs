//! Commands in manifests, build files and shell scripts that run the retired thing.
//!
//! A manifest's command that always did so is an entry point that is `hollow`. A new one is `delegated`.

use uphold_config::{self as config, Tree, shell};
use uphold_db::FileId;
use uphold_diff::hunks;
use uphold_engine::Finding;
use uphold_semantic::Program;
use uphold_syntax::languages::{file_name, folder_of};

use super::is_build_output;
use crate::MigrationContext;
use crate::commands::{Evidence, Retired};
use crate::names::extension;

const COMMAND_KEYS: [&str; 9] =
    ["run", "command", "commands", "commandLine", "cmd", "cmds", "executable", "script", "entrypoint"];

/// Tables with a command under each name.
const TASK_TABLES: [&str; 2] = ["scripts", "tasks"];

struct Script {
    /// The name of the task, or `""`.
    task: String,
    line: u32,
    text: String,
}

pub fn findings(context: &MigrationContext<'_>, retired: &Retired<'_>) -> Vec<Finding> {
    let (old, new) = (context.diff.old, context.diff.new);
    let is_examined = |&file: &FileId| {
        let is_candidate = is_manifest(new.path(file)) || context.changed.contains(&file);
        is_candidate && !context.is_aside(file) && !retired.has_file(new.path(file))
    };
    let mut findings = Vec::new();
    for file in new.files().filter(is_examined) {
        let (path, folder) = (new.path(file), folder_of(new.path(file)));
        let runs = |script: &Script, evidence| {
            shell::commands(&script.text, false).iter().find_map(|command| {
                let what =
                    retired.run_by(&command.words, folder, evidence).filter(|what| !is_build_output(context, what))?;
                Some((what, script.line + if path.ends_with(".json") { 0 } else { command.offset }))
            })
        };
        for script in scripts(new, file) {
            // What starts the product has no other use for the old interpreter.
            let starts = is_manifest(path) && matches!(script.task.as_str(), "CMD" | "ENTRYPOINT" | "web" | "start");
            let (enough, for_an_old_one) = if starts {
                (Evidence::Interpreters, Evidence::Interpreters)
            } else {
                (Evidence::Tools, Evidence::Names)
            };
            let found = runs(&script, enough);
            if found.is_none() && !(path.ends_with(".json") && does_nothing(&script)) {
                continue;
            }
            let before = context.diff.old_file(file).map(|earlier| scripts(old, earlier)).unwrap_or_default();
            let is_old = before.iter().any(|it| it.task == script.task && runs(it, enough).is_some());
            let subject = if script.task.is_empty() { "this command".to_owned() } else { format!("`{}`", script.task) };
            let Some((what, line)) = found else {
                let message = format!("{subject} is a stub: it does nothing, where it ran the retired stack");
                let at = hunks::line_location(new, file, script.line);
                findings.extend(is_old.then(|| context.error("hollow", at, message, "point it at the new stack")));
                continue;
            };
            let at = hunks::line_location(new, file, line);
            if !is_old || context.is_adopted(path) {
                let message = format!("{subject} runs the retired {what}");
                findings.push(context.error("delegated", at, message, super::delegated::HELP));
            } else if is_manifest(path) && runs(&script, for_an_old_one).is_some() {
                let message = format!("{subject} still runs the retired {what}");
                findings.push(context.error("hollow", at, message, "point it at the new stack"));
            }
        }
    }
    findings
}

fn does_nothing(script: &Script) -> bool {
    let is_idle = |program: &String| matches!(program.as_str(), "echo" | "true" | "exit" | ":");
    !script.text.contains('>')
        && shell::commands(&script.text, false).iter().all(|it| it.words.first().is_none_or(is_idle))
}

fn is_manifest(path: &str) -> bool {
    let name = file_name(path);
    matches!(name, "package.json" | "Procfile" | "Makefile" | "GNUmakefile" | "makefile" | "justfile" | "tox.ini")
        || name.contains("Dockerfile")
        || name.trim_start_matches("docker-").starts_with("compose.y")
}

fn scripts(program: &Program, file: FileId) -> Vec<Script> {
    let (view, path) = (program.view(), program.path(file));
    let Some(text) = program.language(file).is_none().then(|| view.text(file).ok()).flatten() else {
        return Vec::new();
    };
    let script = |task: &str, line: u32, text: &str| Script { task: task.to_owned(), line, text: text.to_owned() };
    let lines = || (1..).zip(text.as_str().lines());
    let name = file_name(path);
    if name.contains("Dockerfile") {
        let steps = lines().filter_map(|(number, line)| Some((number, line.trim().split_once(' ')?)));
        let steps = steps.filter(|(_, (verb, _))| matches!(*verb, "RUN" | "CMD" | "ENTRYPOINT"));
        return steps.map(|(line, (verb, rest))| script(verb, line, &rest.replace(['[', ']', ','], " "))).collect();
    }
    if name == "Procfile" {
        return lines().filter_map(|(number, it)| it.split_once(':').map(|it| script(it.0, number, it.1))).collect();
    }
    if matches!(extension(path), "sh" | "bash") || (text.line(1).starts_with("#!") && text.line(1).ends_with("sh")) {
        return vec![script("", 1, text.as_str())];
    }
    let is_configuration = matches!(extension(path), "yml" | "yaml" | "toml" | "xml" | "gradle" | "kts" | "mk");
    let mut found = Vec::new();
    if let Some(Ok(tree)) = (is_configuration || is_manifest(path)).then(|| config::read(&view, file)).as_deref() {
        match tree.get("scripts").filter(|_| name == "package.json") {
            Some(tasks) => {
                found.extend(tasks.entries().iter().filter_map(|(task, it)| Some(script(task, it.line, it.text()?))))
            }
            None => collect(tree, "", &mut found),
        }
    }
    found
}

fn collect(tree: &Tree, task: &str, into: &mut Vec<Script>) {
    for (key, value) in tree.items().iter().flat_map(Tree::entries) {
        let tasks = value.entries().iter().filter(|_| TASK_TABLES.contains(&key.as_str()));
        into.extend(
            tasks.filter_map(|(task, it)| {
                Some(Script { task: task.clone(), line: it.line, text: it.text()?.to_owned() })
            }),
        );
        let texts: Vec<(u32, &str)> = value.items().iter().filter_map(|it| Some((it.line, it.text()?))).collect();
        if !COMMAND_KEYS.contains(&key.as_str()) || texts.is_empty() {
            collect(value, if task.is_empty() { key } else { task }, into);
            continue;
        }
        let script =
            |line, text: &str| Script { task: task.to_owned(), line, text: text.trim_start_matches('-').to_owned() };
        // A list holds either the words of one command, or several commands.
        match texts[0].1.contains(' ') || matches!(key.as_str(), "run" | "cmds") {
            true => into.extend(texts.iter().map(|(line, text)| script(*line, text))),
            false => into.push(script(texts[0].0, &Vec::from_iter(texts.iter().map(|it| it.1)).join(" "))),
        }
    }
}
