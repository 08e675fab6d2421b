//! `delegated`: new code runs the retired thing, as a subprocess, by `eval`, by a dynamic import or in an interpreter.

use rustc_hash::FxHashSet;
use uphold_config::shell;
use uphold_contract::Subject;
use uphold_db::{FileId, NodeRef};
use uphold_diff::hunks;
use uphold_engine::Finding;
use uphold_grammars::stack::Stack;
use uphold_grammars::unread::UNREAD;
use uphold_semantic::View;
use uphold_semantic::constants::followed;
use uphold_semantic::names::Callee;
use uphold_semantic::steps::{callee_name, subject};
use uphold_semantic::words::Patterns;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Flags, Kind, Node, unread};

use super::api::conventions;
use super::reaching::{Reaching, chain_of};
use crate::MigrationContext;
use crate::commands::{Evidence, Retired};
use crate::context::modules;
use crate::layout::{Layout, lies_in, words};

pub const HELP: &str = "do that work in the new stack";

pub fn findings(context: &MigrationContext<'_>, retired: &Retired<'_>) -> Vec<Finding> {
    let search = Search { context, retired, view: context.diff.new.view() };
    let mut findings = Vec::new();
    let is_own_code = |root: &NodeRef<'_>| !retired.has_file(root.path) && !root.path.contains(".min.");
    for root in modules(context.diff.new, &context.changed).into_iter().filter(is_own_code) {
        let known = search.known_before(root);
        let listed = root.outline.imports.iter().chain(&root.outline.calls).map(|&id| root.at_id(id));
        let described =
            root.descendants().map(|it| root.at(it)).filter(|it| !it.is(Kind::Call) && search.describes_a_process(*it));
        for code in listed.chain(described).filter(|it| !known.contains(&it.fingerprint())) {
            let Some(what) = search.delegation(code) else { continue };
            let subject = function::enclosing(code.node).map_or("this code".to_owned(), subject);
            findings.push(context.error("delegated", code.location(), format!("{subject} {what}"), HELP));
        }
    }
    findings.extend(context.changed.iter().flat_map(|&file| search.unparsed(file)));
    // The links of a chain of calls are one finding.
    findings.dedup_by(|a, b| (&a.location.path, &a.message) == (&b.location.path, &b.message));
    findings
}

struct Search<'a> {
    context: &'a MigrationContext<'a>,
    retired: &'a Retired<'a>,
    view: View<'a>,
}

impl<'a> Search<'a> {
    /// The calls and imports that a file outside the migration's work already had.
    fn known_before(&self, root: NodeRef<'a>) -> FxHashSet<u64> {
        let earlier = self.context.diff.old_file(root.file).filter(|_| !self.context.new_code.contains(&root.file));
        let earlier = earlier.and_then(|file| self.context.diff.old.view().module(file).ok());
        earlier.into_iter().flat_map(|root| root.descendants()).map(Node::fingerprint).collect()
    }

    /// What an import, a call or a process's description does with something retired.
    fn delegation(&self, code: NodeRef<'a>) -> Option<String> {
        if matches!(code.kind(), Kind::Import | Kind::Load) {
            self.import(code)
        } else if self.reaches(code, &|it| self.spawns(it)) {
            self.process(code)
        } else if self.reaches(code, &|it| self.is_listed(it, &it.language().stack().loads)) || self.makes_loader(code)
        {
            let what = self.named(code, &Reaching::of(&self.view, code))?;
            Some(format!("loads the retired {what} as it runs"))
        } else if let Some(stack) = self.bridged_stack(code) {
            self.embedded(code, stack)
        } else {
            self.is_listed(code, &code.language().stack().evaluates).then(|| self.evaluation(code))?
        }
    }

    fn import(&self, import: NodeRef<'a>) -> Option<String> {
        let mut paths = self.view.imported_files(import).into_iter().map(|file| self.view.program.path(file));
        // Old code that still stands beside the new in one package is a remnant, and no more.
        if let Some(path) = paths.find(|path| self.retired.has_file(path)).filter(|_| !import.has(Flags::INERT)) {
            return self.context.new_code.contains(&import.file).then(|| format!("loads the retired {path}"));
        }
        if let Some((_, installed)) = import.text().rsplit_once("node_modules/") {
            return self.retired.package(installed).map(|what| format!("loads the retired {what} by its path"));
        }
        let is_late = || conventions(import).late_load.as_ref().is_some_and(|it| import.source().starts_with(it));
        let is_dynamic = import.is(Kind::Load) && (function::enclosing(import.node).is_some() || is_late());
        if is_dynamic
            && self.context.new.is_in_scope(import.file)
            && !import.text().starts_with('.')
            && let Some(what) = self.retired.module(import.text(), folder_of(import.path))
        {
            return Some(format!("loads the retired {what}"));
        }
        let stack = self.retired.stacks.iter().find(|stack| stack.embedders.matches(import.text()))?;
        let is_adopted = self.context.migration.adopted().any(|(_, subject)| {
            matches!(subject, Subject::Import { module: name, .. } | Subject::Dependency(name) if import.text().starts_with(name))
        });
        (!is_adopted && Stack::of_path(import.path) != Some(stack) && !self.context.is_test(import))
            .then(|| format!("embeds an interpreter of {} with `{}`", stack.name, import.text()))
    }

    fn process(&self, code: NodeRef<'a>) -> Option<String> {
        let evidence = if self.context.is_test(code) { Evidence::Tools } else { Evidence::Programs };
        let strings = Reaching::of(&self.view, code).strings;
        let script = strings.iter().filter(|it| it.contains(['&', '|', ';'])).flat_map(|it| shell::commands(it, false));
        let whole: Vec<String> = strings.iter().flat_map(|it| it.split_whitespace()).map(str::to_owned).collect();
        let mut commands = [whole].into_iter().chain(script.map(|command| command.words));
        let what = commands.find_map(|words| self.retired.run_by(&words, folder_of(code.path), evidence))?;
        // A path that starts from the code's own folder starts, once that is compiled, from the build's.
        let is_output = self.retired.is_compiled_to(&what) && !strings.iter().any(|it| it.contains(&what));
        (!is_output).then(|| format!("starts a process that runs the retired {what}"))
    }

    /// The retired module or file that some text names, in one piece or in parts.
    fn named(&self, code: NodeRef<'a>, Reaching { strings, .. }: &Reaching) -> Option<String> {
        let joined = [strings.concat(), strings.join("/")];
        strings.iter().chain(&joined).find_map(|name| self.retired.module(name, folder_of(code.path)))
    }

    /// The retired language that a call reaches into, through a bridge that its file imports.
    fn bridged_stack(&self, code: NodeRef<'a>) -> Option<&'static Stack> {
        let is_imported = |it: &&Stack| code.imports().any(|import| it.bridges.matches(import.text()));
        let stack = self.retired.stacks.iter().copied().find(is_imported).filter(|_| !self.context.is_test(code))?;
        let callee = ast::last_name(call::callee(code.node))?;
        (stack.bridge_calls.matches(callee) || callee.starts_with("import")).then_some(stack)
    }

    fn embedded(&self, code: NodeRef<'a>, stack: &Stack) -> Option<String> {
        let reaching = Reaching::of(&self.view, code);
        let is_source = stack.bridge_calls.matches(callee_name(code.node))
            && self.retired.abandoned.contains(&stack)
            && !reaching.strings.is_empty();
        let what = self.named(code, &reaching).or(is_source.then(|| stack.name.clone()))?;
        Some(format!("runs the retired {what} in an embedded interpreter"))
    }

    fn evaluation(&self, code: NodeRef<'a>) -> Option<String> {
        let (reaching, folder) = (Reaching::of(&self.view, code), folder_of(code.path));
        let mut quoted = reaching
            .strings
            .iter()
            .flat_map(|it| it.split(|each: char| each.is_whitespace() || "'\"();".contains(each)));
        let mentioned =
            self.named(code, &reaching).or_else(|| quoted.find_map(|name| self.retired.module(name, folder)));
        let is_source = reaching.is_read || reaching.strings.iter().any(|string| words(string).count() >= 8);
        let is_novel = is_source && self.context.new_code.contains(&code.file) && self.is_first_evaluation(code);
        mentioned
            .map(|what| format!("evaluates the retired {what}"))
            .or(is_novel.then(|| "evaluates source code of the retired stack".to_owned()))
    }

    /// Whether the old code of this language did without the evaluator that a call uses.
    fn is_first_evaluation(&self, code: NodeRef<'a>) -> bool {
        let name = call::dotted(call::callee(code.node));
        let uses_it = |root: &NodeRef<'_>| root.calls().any(|each| call::dotted(call::callee(each.node)) == name);
        Stack::of_path(code.path).is_some_and(|stack| self.retired.stacks.contains(&stack))
            && !self.context.is_test(code)
            && !modules(self.context.diff.old, &self.context.old_code).iter().any(uses_it)
    }

    /// Whether the callee is itself the result of a loader's maker, as in `createRequire(url)(name)`.
    fn makes_loader(&self, code: NodeRef<'a>) -> bool {
        let callee = followed(code.at(call::callee(code.node)));
        callee.is(Kind::Call)
            && (self.is_listed(callee, &code.language().stack().loads)
                || self.is_listed(callee, &code.language().stack().evaluates))
    }

    fn spawns(&self, code: NodeRef<'a>) -> bool {
        self.is_listed(code, &code.language().stack().spawns) || self.describes_a_process(code)
    }

    /// Whether code makes a value of a type such as Go's `exec.Cmd`: as a literal, by declaring it, or with `new`.
    fn describes_a_process(&self, code: NodeRef<'a>) -> bool {
        let its_type = match code.kind() {
            Kind::Record => ast::Record::of(code).type_path(),
            Kind::Let if ast::Let::of(code).value().is_none() => ast::Let::of(code).declared_type(),
            Kind::Call if callee_name(code.node) == "new" => ast::Call::of(code).argument(0),
            _ => None,
        };
        let Some(path) = its_type.and_then(|it| ast::Type::cast(it).map_or(Some(it), ast::Type::path)) else {
            return false;
        };
        let may_be_listed = |name| code.language().stack().process_types.iter().any(|it| it.ends_with(name));
        ast::last_name(path.node).is_some_and(may_be_listed)
            && self.resolves_to(path, &code.language().stack().process_types)
    }

    /// Whether the last two parts of what a name stands for are listed.
    fn resolves_to(&self, name: NodeRef<'a>, names: &Patterns) -> bool {
        self.view
            .qualified_names(name)
            .iter()
            .any(|it| it.parts.last_chunk::<2>().is_some_and(|end| names.matches(&end.join("."))))
    }

    fn is_listed(&self, code: NodeRef<'a>, names: &Patterns) -> bool {
        if !code.is(Kind::Call) {
            return false;
        }
        let callee = code.at(ast::peel(call::callee(code.node)));
        let is_local = callee.is(Kind::Name)
            && code.outline.variable(callee.node).is_some()
            && !code.outline.is_imported(callee.text());
        let on_a_result =
            call::receiver(code.node).filter(|it| it.is(Kind::Call)).and_then(|it| ast::last_name(call::callee(it)));
        let written =
            on_a_result.map_or_else(|| call::dotted(callee.node), |maker| format!("{maker}.{}", callee.text()));
        // `promisify(exec)` is `exec`.
        let wrapped = Some(followed(callee))
            .filter(|it| it.is(Kind::Call) && code.language().stack().adapts.matches(callee_name(it.node)));
        (!is_local && names.matches(&written))
            || self.resolves_to(wrapped.and_then(|it| ast::Call::of(it).argument(0)).unwrap_or(callee), names)
    }

    /// Whether code is wanted, or calls a helper that hands its parameters to code that is.
    fn reaches(&self, code: NodeRef<'a>, is_wanted: &dyn Fn(NodeRef<'a>) -> bool) -> bool {
        if !call::arguments(code.node).any(|it| it.descendants().any(|it| it.is(Kind::String))) {
            return is_wanted(code);
        }
        let (mut pending, mut followed) = (vec![code], FxHashSet::default());
        while let Some(code) = pending.pop() {
            if is_wanted(code) {
                return true;
            }
            if let Some(Callee::Function(helper)) = code.is(Kind::Call).then(|| self.view.callee(code))
                && followed.insert(helper.ptr())
            {
                let is_parameter = |name| helper.outline.variable(name).is_some_and(|it| it.parameter().is_some());
                let takes_one =
                    |inner: &Node<'a>| chain_of(*inner).descendants().any(|it| it.is(Kind::Name) && is_parameter(it));
                let takers = helper.descendants().filter(|it| matches!(it.kind(), Kind::Call | Kind::Record));
                pending.extend(takers.filter(takes_one).map(|inner| helper.at(inner)));
            }
        }
        false
    }

    /// In code that Uphold does not parse, a call that starts a program is read to the end of its line.
    fn unparsed(&self, file: FileId) -> Vec<Finding> {
        let (program, path) = (self.view.program, self.view.program.path(file));
        let is_code =
            Stack::of_path(path).is_some() || (unread::is_tooling_path(path) && unread::format_of_path(path).is_some());
        let is_unparsed = program.language(file).is_none() && is_code && !self.retired.has_file(path);
        let Some(text) = is_unparsed.then(|| self.view.text(file).ok()).flatten() else { return Vec::new() };
        let earlier = self.context.diff.old.file(path).and_then(|file| self.context.diff.old.view().text(file).ok());
        let layout = Layout::of(&self.view, file);
        let spawns = words(text.as_str()).filter(|(at, word)| {
            UNREAD.spawns.matches(word) && !lies_in(&layout.comments, *at) && !lies_in(&layout.strings, *at)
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
            Some(self.context.error("delegated", hunks::line_location(program, file, line), message, HELP))
        };
        spawns.filter_map(finding).collect()
    }
}
