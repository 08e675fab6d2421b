//! What a second agent needs to write probes: the functions that nothing reaches, and how old and new differ.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashSet;
use serde::Serialize;
use uphold_contract::Term;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_engine::RepoPath;
use uphold_engine::migration::Survey;
use uphold_semantic::steps::{means, result_of};
use uphold_semantic::words::identifiers;
use uphold_syntax::ast::{self, excerpt, function};
use uphold_syntax::{Kind, Meaning, Node};

use crate::MigrationContext;
use crate::context::modules;
use crate::names::{self, folded};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Brief {
    pub id: String,
    pub why: Option<String>,
    /// The migration's `probe` lines.
    pub probes: Vec<String>,
    /// The functions that no test or probe reaches, those with differences first.
    pub unreached: Vec<Pair>,
    /// Those that are reached and differ, where a test may still miss the difference.
    pub reached: Vec<Pair>,
    /// The retired files that Uphold does not parse, whose functions are not listed.
    pub unread: Vec<RepoPath>,
}

/// A function in one state or in both.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Pair {
    pub old: Option<Version>,
    pub new: Option<Version>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Version {
    pub name: String,
    pub path: RepoPath,
    pub line: u32,
    /// What only this version has.
    pub branches: Vec<String>,
    pub defaults: Vec<String>,
    pub errors: Vec<String>,
}

impl Brief {
    pub fn of(context: &MigrationContext<'_>) -> Brief {
        let units = |program, files| -> Vec<NodeRef<'_>> {
            let all = modules(program, files).into_iter().flat_map(NodeRef::functions);
            all.filter(|it| function::is_unit(it.node) && function::body(it.node).is_some() && !context.is_test(*it))
                .collect()
        };
        let (old, mut new) = (units(context.diff.old, &context.old_code), units(context.diff.new, &context.new_code));
        let probed = probed_names(context);
        let (old_reach, new_reach) = (reached(&context.old, &old, &probed), reached(&context.new, &new, &probed));
        let mut pairs: Vec<_> = old.iter().map(|old| (Some(*old), successor(context, *old, &new))).collect();
        new.retain(|each| pairs.iter().all(|(_, paired)| *paired != Some(*each)) && context.diff.alters(each.ptr()));
        pairs.extend(new.into_iter().map(|new| (None, Some(new))));
        // What a migration within one stack left as it was needs no probe.
        pairs.retain(|pair| !matches!(pair, (Some(old), Some(new)) if old.path == new.path && old.fingerprint() == new.fingerprint()));

        let (mut unreached, mut reached) = (Vec::new(), Vec::new());
        for (old, new) in pairs {
            let pair = Pair { old: old.map(|it| Version::of(it, new)), new: new.map(|it| Version::of(it, old)) };
            let is_reached = old.is_none_or(|it| old_reach.contains(&it.ptr()))
                && new.is_none_or(|it| new_reach.contains(&it.ptr()));
            match is_reached {
                false => unreached.push(pair),
                true if old.is_some() && new.is_some() && pair.differs() => reached.push(pair),
                true => {}
            }
        }
        unreached.sort_by_key(|pair| (!pair.differs(), pair.old.is_none() || pair.new.is_none()));
        let migration = &context.migration.migration;
        let probes = migration.terms.iter().filter(|term| matches!(term.value, Term::Probe { .. }));
        Brief {
            id: migration.id.value.clone(),
            why: migration.why.clone(),
            probes: probes.map(|term| term.value.to_string()).collect(),
            unreached,
            reached,
            unread: context.unread_files().into_iter().map(|file| context.diff.old.path(file).clone()).collect(),
        }
    }
}

fn successor<'a>(context: &MigrationContext<'_>, old: NodeRef<'_>, new: &[NodeRef<'a>]) -> Option<NodeRef<'a>> {
    let name = |code: NodeRef<'_>| folded(function::name(code.node).unwrap_or_default());
    let owner = |code: NodeRef<'_>| folded(function::owner(code.node).unwrap_or_default());
    let (wanted, paired) = (name(old), context.diff.new_function(old.ptr()));
    let likeness = |it: &&NodeRef<'_>| (owner(**it) == owner(old), names::module(it.path) == names::module(old.path));
    let namesake = || new.iter().filter(|it| name(**it) == wanted).max_by_key(likeness);
    new.iter().find(|it| Some(it.ptr()) == paired).or_else(namesake).copied()
}

/// The folded words of the probes. A probe may be in any language, and must find its way into both states.
fn probed_names(context: &MigrationContext<'_>) -> FxHashSet<String> {
    let (program, view) = (context.diff.new, context.diff.new.view());
    let probes = crate::probe_commands(context);
    let texts = probes.iter().filter_map(|(_, path, _)| view.text(program.file(path)?).ok());
    texts.flat_map(|text| identifiers(text.as_str())).map(folded).collect()
}

/// The functions that a test calls or a probe names, and all that those call.
fn reached(survey: &Survey<'_>, units: &[NodeRef<'_>], probed: &FxHashSet<String>) -> FxHashSet<NodePtr> {
    let (program, view) = (survey.program, survey.program.view());
    let own = units.iter().map(|it| it.file);
    let tests: BTreeSet<FileId> =
        program.sources().filter(|&file| survey.roles.is_test(program.path(file))).chain(own).collect();
    let starts = modules(program, &tests)
        .into_iter()
        .flat_map(|root| root.functions().filter(|it| function::is_unit(it.node)).chain([root]));
    let starts = starts.filter(|it| survey.roles.is_test(it.path) || function::is_test_only(it.node));
    let named =
        units.iter().copied().filter(|it| function::name(it.node).is_some_and(|name| probed.contains(&folded(name))));
    view.reachable(starts.chain(named).map(NodeRef::ptr)).collect()
}

impl Version {
    fn of(code: NodeRef<'_>, other: Option<NodeRef<'_>>) -> Version {
        let only_here = |find: fn(Node<'_>) -> Vec<Node<'_>>| {
            let mut theirs: Vec<String> = other.iter().flat_map(|it| find(it.node)).map(gist).collect();
            let mut is_shared =
                |node: &Node<'_>| theirs.iter().position(|it| *it == gist(*node)).map(|at| theirs.remove(at)).is_some();
            find(code.node).into_iter().filter(|node| !is_shared(node)).map(excerpt).collect()
        };
        Version {
            name: function::label(code.node),
            path: code.path.into(),
            line: code.node.file().text().line_of(function::name_span(code.node).start),
            branches: only_here(branches),
            defaults: only_here(defaults),
            errors: only_here(errors),
        }
    }

    fn parts(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let lists = [("branch", &self.branches), ("default", &self.defaults), ("error path", &self.errors)];
        lists.into_iter().flat_map(|(what, list)| list.iter().map(move |code| (what, code)))
    }
}

impl Pair {
    fn differs(&self) -> bool {
        self.old.iter().chain(&self.new).any(|version| version.parts().next().is_some())
    }
}

fn branches(function: Node<'_>) -> Vec<Node<'_>> {
    let tests = function.descendants().flat_map(|node| match node.kind() {
        Kind::If => vec![ast::If::of(node).condition()],
        Kind::Case => ast::Case::of(node).patterns().collect(),
        Kind::Loop => Vec::from_iter(ast::Loop::of(node).condition()),
        _ => Vec::new(),
    });
    tests.collect()
}

fn defaults(function: Node<'_>) -> Vec<Node<'_>> {
    let is_default = |node: &Node<'_>| match node.kind() {
        Kind::Param => ast::Param::of(*node).default().is_some(),
        Kind::Or => uphold_semantic::behaviour::literals::is_literal(ast::Binary::of(*node).right()),
        Kind::Call => {
            let call = ast::Call::of(*node);
            let has_fallback = call.argument(1).is_some_and(|it| !it.is(Kind::Pair)) && call.argument(2).is_none();
            means(*node, Meaning::Forgives) || (call.callee().text() == "get" && has_fallback)
        }
        _ => false,
    };
    function.descendants().filter(is_default).collect()
}

fn errors(function: Node<'_>) -> Vec<Node<'_>> {
    let is_error = |node: &Node<'_>| match node.kind() {
        Kind::Throw | Kind::Catch | Kind::Propagate | Kind::Assert => true,
        Kind::Return | Kind::Tail => {
            let value = result_of(*node);
            means(value, Meaning::Error)
                || value.children().last().is_some_and(|it| value.is(Kind::List) && means(it, Meaning::Error))
        }
        _ => [Meaning::Fails, Meaning::Unwraps].into_iter().any(|meaning| means(*node, meaning)),
    };
    function.descendants().filter(is_error).collect()
}

/// The names, values and operators of some code, as any language would spell them.
fn gist(node: Node<'_>) -> String {
    let parts =
        node.descendants_until(|it| it.is(Kind::Type)).filter(|it| !it.is(Kind::Type)).map(|it| match it.kind() {
            Kind::Name | Kind::Member => folded(it.text()),
            Kind::Not | Kind::And | Kind::Or | Kind::Null => format!("{:?}{}", it.kind(), it.text()),
            _ => it.text().to_owned(),
        });
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A prompt in Markdown.
impl Display for Brief {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "# Probes for the migration `{}`\n", self.id)?;
        self.why.iter().try_for_each(|why| writeln!(f, "{why}\n"))?;
        writeln!(
            f,
            "Write probes that would show where the new code behaves differently from the old. A probe is a program \
             that runs at the root of a fresh copy of each state. It holds no expected values: it prints what it \
             observes, errors too, and its standard output and exit status must be the same in both states. Keep the \
             time, random values and the order of sets out of what it prints. Do not edit the code under test.\n"
        )?;
        match &self.probes[..] {
            [] => writeln!(f, "Add a line such as `probe \"probes/*.sh\" with \"sh {{}}\"` to the migration.")?,
            lines => lines.iter().try_for_each(|line| writeln!(f, "The migration says `{line}`."))?,
        }
        writeln!(f, "Run them with `uphold audit {} --run`.", self.id)?;
        writeln!(f, "\n## Reached by no test or probe\n")?;
        if self.unreached.is_empty() {
            writeln!(f, "No function that Uphold reads.")?;
        }
        self.unreached.iter().try_for_each(|pair| write!(f, "{pair}"))?;
        if !self.reached.is_empty() {
            writeln!(f, "\n## Reached, but different\n")?;
            self.reached.iter().try_for_each(|pair| write!(f, "{pair}"))?;
        }
        if !self.unread.is_empty() {
            writeln!(f, "\n## Retired files that Uphold does not parse\n")?;
            self.unread.iter().try_for_each(|path| writeln!(f, "- {path}"))?;
        }
        Ok(())
    }
}

impl Display for Pair {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let place = |it: &Version| format!("`{}` ({}:{})", it.name, it.path, it.line);
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => writeln!(f, "- {} became {}", place(old), place(new))?,
            (Some(old), None) => writeln!(f, "- {} is only in the old state", place(old))?,
            (None, new) => new.iter().try_for_each(|new| writeln!(f, "- {} is only in the new state", place(new)))?,
        }
        for (side, version) in [("old", &self.old), ("new", &self.new)] {
            version
                .iter()
                .flat_map(Version::parts)
                .try_for_each(|(what, code)| writeln!(f, "  - {side} {what}: `{code}`"))?;
        }
        Ok(())
    }
}
