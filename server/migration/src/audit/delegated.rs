//! `delegated`: new code runs the retired thing, as a subprocess, by `eval`, by a dynamic import or in an interpreter.

use rustc_hash::FxHashSet;
use uphold_contract::Subject;
use uphold_engine::facts::{self, call, function};
use uphold_engine::names::Callee;
use uphold_engine::program::{Code, FileId, View};
use uphold_engine::{Finding, hunks};
use uphold_review::config::shell;
use uphold_review::product::values::followed;
use uphold_review::product::{callee_name, subject};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Flags, Kind, Node};

use super::api::conventions;
use super::reaching::{Reaching, chain_of};
use crate::Scene;
use crate::commands::{Evidence, Retired};
use crate::lexing::{Layout, lies_in, words};
use crate::names::extension;
use crate::scene::modules;
use crate::stacks::{TABLE, Words, stack_of};

pub const HELP: &str = "do that work in the new stack";
/// How many helpers are followed in a row.
const MAX_DEPTH: usize = 3;

pub fn findings(scene: &Scene<'_>, retired: &Retired<'_>) -> Vec<Finding> {
    let search = Search { scene, retired, view: scene.diff.new.view() };
    let mut findings = Vec::new();
    let is_own_code = |root: &Code<'_>| !retired.has_file(root.path) && !root.path.contains(".min.");
    for root in modules(scene.diff.new, &scene.changed).into_iter().filter(is_own_code) {
        let known = search.known_before(root);
        let imports = root.outline.imports.iter().map(|&id| root.at_id(id)).map(|it| (it, search.import(it)));
        let calls = root.outline.calls.iter().map(|&id| root.at_id(id));
        let calls = calls.filter(|it| !known.contains(&it.fingerprint())).map(|it| (it, search.call(it)));
        for (code, what) in imports.filter(|(it, _)| !known.contains(&it.fingerprint())).chain(calls) {
            let subject = function::enclosing(code.node).map_or("this code".to_owned(), subject);
            findings
                .extend(what.map(|what| scene.error("delegated", code.location(), format!("{subject} {what}"), HELP)));
        }
    }
    findings.extend(scene.changed.iter().flat_map(|&file| search.unparsed(file)));
    // The links of a chain of calls are one finding.
    findings.dedup_by(|a, b| (&a.location.path, &a.message) == (&b.location.path, &b.message));
    findings
}

struct Search<'a> {
    scene: &'a Scene<'a>,
    retired: &'a Retired<'a>,
    view: View<'a>,
}

impl<'a> Search<'a> {
    /// The calls and imports that a file outside the migration's work already had.
    fn known_before(&self, root: Code<'a>) -> FxHashSet<u64> {
        let earlier = self.scene.diff.old_file(root.file).filter(|_| !self.scene.new_code.contains(&root.file));
        let earlier = earlier.and_then(|file| self.scene.diff.old.view().module(file).ok());
        earlier.into_iter().flat_map(|root| root.descendants()).map(Node::fingerprint).collect()
    }

    fn import(&self, import: Code<'a>) -> Option<String> {
        let mut paths = self.view.imported_files(import).into_iter().map(|file| self.view.program.path(file));
        // Old code that still stands beside the new in one package is a remnant, and no more.
        if let Some(path) = paths.find(|path| self.retired.has_file(path)).filter(|_| !import.has(Flags::INERT)) {
            return self.scene.new_code.contains(&import.file).then(|| format!("loads the retired {path}"));
        }
        if let Some((_, installed)) = import.text().rsplit_once("node_modules/") {
            return self.retired.package(installed).map(|what| format!("loads the retired {what} by its path"));
        }
        let is_late = || conventions(import).late_load.as_ref().is_some_and(|it| import.source().starts_with(it));
        let is_dynamic = import.is(Kind::Load) && (function::enclosing(import.node).is_some() || is_late());
        if is_dynamic
            && self.scene.new.is_in_scope(import.file)
            && !import.text().starts_with('.')
            && let Some(what) = self.retired.module(import.text(), folder_of(import.path))
        {
            return Some(format!("loads the retired {what}"));
        }
        let stack = self.retired.stacks.iter().find(|stack| stack.embedders.has(import.text()))?;
        let is_adopted = self.scene.migration.adopted().any(|(_, subject)| {
            matches!(subject, Subject::Import { module: name, .. } | Subject::Dependency(name) if import.text().starts_with(name))
        });
        (!is_adopted && stack_of(import.path) != Some(stack) && !self.scene.is_test(import))
            .then(|| format!("embeds an interpreter of {} with `{}`", stack.name, import.text()))
    }

    fn call(&self, code: Code<'a>) -> Option<String> {
        let folder = folder_of(code.path);
        let named = |reaching: &Reaching| {
            let joined = [reaching.strings.concat(), reaching.strings.join("/")];
            reaching.strings.iter().chain(&joined).find_map(|name| self.retired.module(name, folder))
        };
        if self.reaches(code, &TABLE.spawns, MAX_DEPTH) {
            let evidence = if self.scene.is_test(code) { Evidence::Tools } else { Evidence::Programs };
            let strings = Reaching::of(&self.view, code).strings;
            let script = strings
                .iter()
                .filter(|string| string.contains(['&', '|', ';']))
                .flat_map(|it| shell::commands(it, false));
            let whole: Vec<String> = strings.iter().flat_map(|it| it.split_whitespace()).map(str::to_owned).collect();
            let mut commands = [whole].into_iter().chain(script.map(|command| command.words));
            let what = commands.find_map(|words| self.retired.run_by(&words, folder, evidence))?;
            // A path that starts from the code's own folder starts, once that is compiled, from the build's.
            let is_output = self.retired.is_compiled_to(&what) && !strings.iter().any(|it| it.contains(&what));
            return (!is_output).then(|| format!("starts a process that runs the retired {what}"));
        }
        if self.reaches(code, &TABLE.loads, MAX_DEPTH) || self.makes_loader(code) {
            return named(&Reaching::of(&self.view, code)).map(|what| format!("loads the retired {what} as it runs"));
        }
        let bridged = self.retired.stacks.iter().find(|stack| {
            code.outline.imports.iter().any(|&id| stack.bridges.has(code.at_id(id).text())) && !self.scene.is_test(code)
        });
        let callee = facts::last_name(code.child(0)).unwrap_or_default();
        if let Some(stack) = bridged.filter(|stack| stack.bridge_calls.has(callee) || callee.starts_with("import")) {
            let reaching = Reaching::of(&self.view, code);
            let is_source = stack.bridge_calls.has(callee)
                && self.retired.abandoned.contains(stack)
                && !reaching.strings.is_empty();
            let what = named(&reaching).or(is_source.then(|| stack.name.clone()))?;
            return Some(format!("runs the retired {what} in an embedded interpreter"));
        }
        if !self.is_listed(code, &TABLE.evaluates) {
            return None;
        }
        let reaching = Reaching::of(&self.view, code);
        let mut quoted = reaching
            .strings
            .iter()
            .flat_map(|it| it.split(|each: char| each.is_whitespace() || "'\"();".contains(each)));
        let mentioned = named(&reaching).or_else(|| quoted.find_map(|name| self.retired.module(name, folder)));
        let is_source = reaching.is_read || reaching.strings.iter().any(|string| words(string).count() >= 8);
        let is_novel = is_source && self.scene.new_code.contains(&code.file) && self.is_first_evaluation(code);
        mentioned
            .map(|what| format!("evaluates the retired {what}"))
            .or(is_novel.then(|| "evaluates source code of the retired stack".to_owned()))
    }

    /// Whether the old code of this language did without the evaluator that a call uses.
    fn is_first_evaluation(&self, code: Code<'a>) -> bool {
        let name = call::dotted(code.child(0));
        let uses_it =
            |root: &Code<'_>| root.outline.calls.iter().any(|&id| call::dotted(root.at_id(id).child(0)) == name);
        stack_of(code.path).is_some_and(|stack| self.retired.stacks.contains(&stack))
            && !self.scene.is_test(code)
            && !modules(self.scene.diff.old, &self.scene.old_code).iter().any(uses_it)
    }

    /// Whether the callee is itself the result of a loader's maker, as in `createRequire(url)(name)`.
    fn makes_loader(&self, code: Code<'a>) -> bool {
        let callee = followed(code.at(code.child(0)));
        callee.is(Kind::Call) && (self.is_listed(callee, &TABLE.loads) || self.is_listed(callee, &TABLE.evaluates))
    }

    fn is_listed(&self, code: Code<'a>, names: &Words) -> bool {
        let callee = code.at(facts::peel(code.child(0)));
        let is_local = callee.is(Kind::Name)
            && code.outline.variable(callee.node).is_some()
            && !code.outline.is_imported(callee.text());
        let on_a_result =
            call::receiver(code.node).filter(|it| it.is(Kind::Call)).and_then(|it| facts::last_name(it.child(0)));
        let written =
            on_a_result.map_or_else(|| call::dotted(callee.node), |maker| format!("{maker}.{}", callee.text()));
        // `promisify(exec)` is `exec`.
        let wrapped = Some(followed(callee)).filter(|it| it.is(Kind::Call) && TABLE.adapts.has(callee_name(it.node)));
        let spellings = self.view.spellings(wrapped.map_or(callee, |it| it.at(it.child(1))));
        let mut resolved =
            spellings.iter().filter(|it| it.parts.len() > 1).map(|it| it.parts[it.parts.len() - 2..].join("."));
        (!is_local && names.has(&written)) || resolved.any(|name| names.has(&name))
    }

    /// Whether a call is listed, or is of a helper that hands its parameters to one that is.
    fn reaches(&self, code: Code<'a>, names: &Words, depth: usize) -> bool {
        if self.is_listed(code, names) {
            return true;
        }
        let has_text =
            depth < MAX_DEPTH || call::arguments(code.node).any(|it| it.descendants().any(|it| it.is(Kind::String)));
        let Some(Callee::Function(helper)) = (depth > 0 && has_text).then(|| self.view.callee(code)) else {
            return false;
        };
        let is_parameter = |name| helper.outline.variable(name).is_some_and(|it| it.parameter().is_some());
        let mut calls = helper.descendants().filter(|it| it.is(Kind::Call));
        calls.any(|inner| {
            chain_of(inner).descendants().any(|it| it.is(Kind::Name) && is_parameter(it))
                && self.reaches(helper.at(inner), names, depth - 1)
        })
    }

    /// In code that Uphold does not parse, a call that starts a program is read to the end of its line.
    fn unparsed(&self, file: FileId) -> Vec<Finding> {
        let (program, path) = (self.view.program, self.view.program.path(file));
        let is_code = stack_of(path).is_some() || matches!(extension(path), "gradle" | "kts");
        let is_unparsed = program.language(file).is_none() && is_code && !self.retired.has_file(path);
        let Some(text) = is_unparsed.then(|| self.view.text(file).ok()).flatten() else { return Vec::new() };
        let earlier = self.scene.diff.old.file(path).and_then(|file| self.scene.diff.old.view().text(file).ok());
        let layout = Layout::of(&self.view, file);
        let spawns = words(text.as_str()).filter(|(at, word)| {
            TABLE.foreign_spawns.has(word) && !lies_in(&layout.comments, *at) && !lies_in(&layout.strings, *at)
        });
        let finding = |(at, _): (usize, &str)| {
            let line = text.line_of(at as u32);
            earlier.is_none_or(|earlier| !earlier.as_str().contains(text.line(line))).then_some(())?;
            // The command may also be what the call is made on, as in `"make".execute()`.
            let strings = layout.strings.iter().filter(|span| {
                span.end as usize + 1 == at || (at as u32..text.line_span(line).end).contains(&span.start)
            });
            let words = strings.flat_map(|span| text.slice(*span).trim_matches(['"', '\'']).split_whitespace());
            let what =
                self.retired.run_by(&Vec::from_iter(words.map(str::to_owned)), folder_of(path), Evidence::Programs)?;
            let message = format!("this code starts a process that runs the retired {what}");
            Some(self.scene.error("delegated", hunks::line_location(program, file, line), message, HELP))
        };
        spawns.filter_map(finding).collect()
    }
}
