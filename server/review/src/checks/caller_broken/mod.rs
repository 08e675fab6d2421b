//! `caller-broken`: a call that still uses a function's old name, place or parameters.

mod access;
mod classes;
mod exports;
mod functions;
mod records;
mod routes;
mod signature;

use std::cell::OnceCell;

use uphold_db::interruption::leave_if_cancelled;
use uphold_db::{FileId, NodeRef};
use uphold_engine::Finding;
use uphold_semantic::View;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Flags, Kind};

use crate::code::variable_of;
use crate::context::Context;
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "caller-broken",
    what: "A function or a class is removed, renamed, moved, made private or no longer exported, or a function is \
        given parameters that its old calls do not fit, stops being static or becomes asynchronous, or a record gains \
        or loses a component, and a caller in the repository still uses the old form. \
        The finding is at that call or import. It also finds a request, by a literal path, for a route that \
        is gone.\n\n\
        It stays quiet when every caller was updated, when the old name lives on as an alias or an overload, and \
        when the call cannot be resolved with certainty.",
    why: "An edit that sees only some files leaves the others behind, and in a dynamic language nothing complains \
        until that line runs.",
    example: Example {
        before: &[
            ("prices.py", "def total(cart):\n    return sum(cart)\n"),
            ("shop.py", "from prices import total\n\ntotal([1])\n"),
        ],
        after: &[("prices.py", "def total(cart, tax):\n    return sum(cart) + tax\n")],
    },
    cannot_see: "Calls on objects whose class is not evident, reflection, callers outside the repository, a \
        narrowing to subclasses or to a crate, and changes to types. Of what a function returns, it sees \
        only the number of values in Go.",
    run,
};

const HELP: &str = "Update this caller, or keep the old form working.";

fn run(context: &Context<'_>) -> Vec<Finding> {
    let users = Users { context, wanted: OnceCell::new() };
    let mut findings = functions::stale_calls(context, &users);
    findings.extend(records::stale_uses(context, &users));
    let mut add = |finding: Finding, name: &str| {
        let is_told = |each: &Finding| each.location.path == finding.location.path && is_about(each, name);
        if !findings.iter().any(is_told) {
            findings.push(finding);
        }
    };
    for class in classes::gone(context) {
        for at in users.modules(class, class.text()).filter_map(|user| classes::stale_use(context, user, class)) {
            add(classes::finding(at, class), class.text());
        }
    }
    for (home, name) in exports::withdrawn(context) {
        for at in users.modules(home, name).filter_map(|user| exports::stale_use(context, user, home.file, name)) {
            add(exports::finding(at, home, name), name);
        }
    }
    findings.extend(routes::stale_requests(context));
    findings
}

fn is_about(finding: &Finding, name: &str) -> bool {
    finding.message.split('`').nth(1).is_some_and(|label| label.split('.').any(|part| part == name))
}

/// Finds the wanted files that may use a name.
struct Users<'c, 'a> {
    context: &'c Context<'a>,
    wanted: OnceCell<Vec<FileId>>,
}

impl<'a> Users<'_, 'a> {
    /// The files that mention a name which some code declares, among `candidates` or else in the whole repository.
    fn files(&self, declarer: NodeRef<'_>, name: &str, candidates: Option<Vec<FileId>>) -> Vec<FileId> {
        /// For more files than this, a search of the whole repository on all cores is quicker.
        const FEW: usize = 16;
        let (view, program) = (&self.context.new, self.context.new.program);
        let is_wanted = |file: &FileId| self.context.review.wants(program.path(*file));
        let wanted = self.wanted.get_or_init(|| program.sources().filter(is_wanted).collect());
        let mut files = candidates
            .unwrap_or_else(|| if wanted.len() > FEW { view.mentioning(name).to_vec() } else { wanted.clone() });
        files.retain(|&file| {
            wanted.binary_search(&file).is_ok()
                && program.language(file).is_some_and(|language| language.interoperates_with(declarer.language()))
                && view.mentions(file, name)
        });
        files
    }

    fn modules(&self, declarer: NodeRef<'_>, name: &str) -> impl Iterator<Item = NodeRef<'a>> {
        let (context, files) = (self.context, self.files(declarer, name, None));
        context.new.prefetch(&files);
        files.into_iter().inspect(|_| leave_if_cancelled()).filter_map(|file| context.new.module(file).ok())
    }
}

fn wildcards(module: NodeRef<'_>) -> usize {
    module.imports().filter(|import| import.has(Flags::WILDCARD)).count()
}

/// The same code in the baseline's version of the file.
fn twin<'a>(context: &Context<'a>, code: NodeRef<'a>, wanted: impl Fn(NodeRef<'a>) -> bool) -> Option<NodeRef<'a>> {
    let module = context.old.module(context.diff.old_file(code.file)?).ok()?;
    if !context.diff.touches(code.file) {
        return Some(module.at_id(code.id())).filter(|same| wanted(*same));
    }
    let label = |node| function::label(function::unit_of(node));
    let copies = module
        .descendants()
        .filter(|each| each.fingerprint() == code.fingerprint() && label(*each) == label(code.node));
    copies.map(|each| module.at(each)).find(|each| wanted(*each))
}

/// A class and all its bases. `None` if one of them is outside the repository.
fn whole_lineage<'a>(view: &View<'a>, class: NodeRef<'a>) -> Option<Vec<NodeRef<'a>>> {
    let is_resolved = |class: &NodeRef<'a>| {
        let written = ast::Class::of(class.node).bases().filter(|base| base.is(Kind::Type) && base.text() != "object");
        view.bases(*class).len() >= written.count()
    };
    Some(view.lineage(class)).filter(|all| all.iter().all(is_resolved))
}

/// The declaration of the variable that an expression starts with, to tell whether it has been pointed elsewhere.
fn origin(code: NodeRef<'_>) -> Option<u64> {
    let declaration = variable_of(code.at(ast::root_of(code.node)))?.declaration;
    let declarer = declaration
        .ancestors()
        .find(|each| matches!(each.kind(), Kind::Import | Kind::Let | Kind::Assign | Kind::Param));
    let Some(declarer) = declarer.filter(|_| declaration.is(Kind::Name)) else { return Some(0) };
    Some(ast::assignment(declarer).map_or(declarer, |(_, value)| value).fingerprint())
}
