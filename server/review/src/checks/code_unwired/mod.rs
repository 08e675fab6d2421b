//! `code-unwired`: new code that nothing runs, and new parameters that nothing reads.

mod exposure;
mod uses;

use std::cell::RefCell;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use uphold_db::NodeRef;
use uphold_db::interruption::leave_if_cancelled;
use uphold_diff::declaration;
use uphold_engine::Finding;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Flags, Kind, Language, Node};

use self::exposure::{has_plain_decorators, is_application, is_called_from_outside, is_packaged, is_private, name_of};
use self::uses::{Users, Uses};
use crate::context::{ChangedFile, Context};
use crate::findings::{Details, by_cause};
use crate::losses::names_a_safeguard;
use crate::product::steps_of;
use crate::table::{ByLanguage, is_aside, load};
use crate::words::Patterns;
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "code-unwired",
    what: "Nothing but tests uses a new private function, or a new function or middleware of an application, which \
           is a project with routes or a main program. Or such a function gains a parameter that it never reads.\n\n\
           It stays quiet about what is public in any other project, overrides, callbacks, and what a framework \
           finds by its annotation, name or path. It is an info for a function that only lets tests reach or reset \
           code which the product runs too. So it is in a change that adds more than 12 functions, but for a \
           middleware, and for a function that nothing uses and whose name says that it protects something.",
    why: "The feature or the check seems to be there, and its tests pass, while the program behaves as before.",
    example: Example {
        before: &[("rows.py", "def load(rows):\n    return list(rows)\n")],
        after: &[(
            "rows.py",
            "def load(rows):\n    return list(rows)\n\ndef _drop_blank(rows):\n    return filter(None, rows)\n",
        )],
    },
    cannot_see: "A function whose name the product uses for something else, one that only other unused code calls, and a \
        use by a computed name or from outside the repository.",
    run,
};

static TABLE: LazyLock<Table> = LazyLock::new(|| load(include_str!("entry_points.toml")));

/// See `entry_points.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    for_tests: Patterns,
    seams: Patterns,
    customary: Patterns,
    installed: Patterns,
    tooling: Patterns,
    languages: ByLanguage<EntryPoints>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct EntryPoints {
    applications: Vec<String>,
    libraries: Patterns,
    called: Patterns,
    called_if_visible: Patterns,
    served: Patterns,
    plain_decorators: Patterns,
    dispatchers: Patterns,
}

struct Wiring<'c, 'a> {
    context: &'c Context<'a>,
    /// The names of the classes that the changed files had.
    old_classes: FxHashSet<&'a str>,
    /// By folder, whether it is a part of an application.
    applications: RefCell<FxHashMap<(&'a str, Language), bool>>,
}

fn run(context: &Context<'_>) -> Vec<Finding> {
    let old_classes = context.files.iter().filter_map(ChangedFile::old_module).flat_map(NodeRef::classes);
    let old_classes = old_classes.map(|class| class.node.text()).collect();
    let (wiring, mut found) = (Wiring { context, old_classes, applications: RefCell::default() }, Vec::new());
    for (old, new) in context.product().filter(|(_, new)| !is_aside(new.path)) {
        leave_if_cancelled();
        let Some(entries) = TABLE.languages.of(new.language()) else { continue };
        if new.is(Kind::Module) {
            let classes =
                new.classes().filter(|class| wiring.is_new(*class) && wiring.waits_to_be_used(*class, entries));
            found.extend(classes.filter_map(|class| wiring.unused(class, entries)));
        } else if wiring.needs_a_caller(old, new, entries) {
            let unused = old.is_none().then(|| wiring.unused(new, entries)).flatten();
            found.extend(unused.or_else(|| wiring.unread(old, new, entries)));
        }
    }
    by_cause(found.into_iter().map(|finding| (finding.location.path.clone(), finding)))
}

impl<'a> Wiring<'_, 'a> {
    fn unused(&self, added: NodeRef<'a>, entries: &EntryPoints) -> Option<Finding> {
        let may_be_unused = !is_for_tests(added) && (is_packaged(added) || self.has_all_users_here(added, entries));
        let users = may_be_unused.then(|| Uses::of(self.context, added, entries).none_but_tests())??;
        let matters = match users {
            _ if TABLE.installed.matches(name_of(added)) => true,
            Users::None => !self.is_in_a_feature() || names_a_safeguard(name_of(added)),
            Users::Tests => !self.is_in_a_feature() && !self.is_a_seam(added),
        };
        let users = match users {
            Users::None => "nothing uses it",
            // A library opens a function to its package so that tests can reach it.
            Users::Tests => self.has_all_users_here(added, entries).then_some("only tests use it")?,
        };
        let message = format!("`{}` is new, and {users}", name_of(added));
        let finding = CHECK.graded(matters, added.name_location(), message);
        Some(finding.help("Call it where it is meant to run, or remove it."))
    }

    fn unread(&self, old: Option<NodeRef<'a>>, new: NodeRef<'a>, entries: &EntryPoints) -> Option<Finding> {
        let parameter = new_unread_parameter(old, new, entries).filter(|_| old.is_some() || is_private(new))?;
        let is_free_to_choose = self.context.new.stub(new, &|_| false).is_none()
            && self.has_all_users_here(new, entries)
            && Uses::of(self.context, new, entries).are_only_calls();
        let message = format!("`{}` takes `{}`, and never reads it", name_of(new), parameter.text());
        is_free_to_choose.then(|| {
            CHECK.graded(!self.is_in_a_feature(), parameter.location(), message).help("Act on it, or remove it.")
        })
    }

    /// In a large feature, what is unused is a leftover and not the feature itself.
    fn is_in_a_feature(&self) -> bool {
        const MOST_FUNCTIONS: usize = 12;
        self.context.functions.iter().filter(|it| it.old.is_none() && !it.is_test).nth(MOST_FUNCTIONS).is_some()
    }

    /// Whether a function only lets tests set something up, or reach private code that the product runs too.
    fn is_a_seam(&self, added: NodeRef<'a>) -> bool {
        let (view, steps) = (&self.context.new, steps_of(added.node));
        let is_shared = |target: NodeRef<'a>| {
            let mut users = Vec::from_iter(view.references(target.ptr()).iter().map(|it| view.code(it.ptr())));
            users.retain(|user| user.unit() != added && !self.context.is_test(*user));
            is_private(target) && !users.is_empty()
        };
        let forwards = || {
            let calls = steps.iter().flat_map(|step| step.descendants()).filter(|it| it.is(Kind::Call));
            steps.len() == 1 && calls.flat_map(|call| view.bodies(added.at(call))).any(is_shared)
        };
        added.is(Kind::Function) && (TABLE.seams.matches(name_of(added)) || forwards())
    }

    fn is_new(&self, class: NodeRef<'a>) -> bool {
        !class.has(Flags::EXTENSION) && !self.old_classes.contains(class.text())
    }

    fn has_all_users_here(&self, code: NodeRef<'a>, entries: &EntryPoints) -> bool {
        let is_in_application = || {
            let mut known = self.applications.borrow_mut();
            let key = (folder_of(code.path), code.language());
            *known.entry(key).or_insert_with(|| is_application(self.context, code, entries))
        };
        is_private(code) || (!entries.served.matches(code.path) && is_in_application())
    }

    /// Whether a function is new or has other parameters, and runs only if code names it.
    fn needs_a_caller(&self, old: Option<NodeRef<'a>>, new: NodeRef<'a>, entries: &EntryPoints) -> bool {
        let names = |it: NodeRef<'a>| function::parameters(it.node).flat_map(function::parameter_names).count();
        // A new class is judged as a whole, since its methods may be there for a protocol that is not written down.
        let is_of_new_class =
            || !is_private(new) && self.context.new.owning_class(new).is_some_and(|it| self.is_new(it));
        function::is_unit(new.node)
            && old.is_none_or(|old| names(old) < names(new))
            && !is_called_from_outside(&self.context.new, new, entries)
            && !is_of_new_class()
    }

    /// Whether a class has work to do, and no framework can find it by its base or annotation.
    fn waits_to_be_used(&self, class: NodeRef<'a>, entries: &EntryPoints) -> bool {
        let has_work = || {
            let methods = self.context.new.methods(class, None);
            // The name of a class is not written where its extension methods are used.
            let needs_no_name = |it: &NodeRef<'a>| it.text() == "main" || it.has(Flags::EXTENSION);
            methods.iter().any(|it| function::body(it.node).is_some()) && !methods.iter().any(needs_no_name)
        };
        let is_at_top = class.parent().is_some_and(|it| it.is(Kind::Module)) && !class.has(Flags::INTERFACE);
        let has_no_base = ast::Class::of(class).bases().next().is_none();
        is_at_top
            && has_plain_decorators(class.node, entries)
            && (TABLE.installed.matches(class.text()) || (has_no_base && has_work()))
    }
}

/// Whether its name, or the comment above it, says that it is there for tests.
fn is_for_tests(code: NodeRef<'_>) -> bool {
    let text = code.node.file().text();
    let above = (1..declaration(code.node).line()).rev().map(|line| text.line(line).trim_start());
    let comment = above.take_while(|line| line.starts_with(['/', '*', '#']));
    comment.chain([name_of(code)]).any(|it| TABLE.for_tests.matches_a_word(it))
}

fn new_unread_parameter<'a>(old: Option<NodeRef<'a>>, new: NodeRef<'a>, entries: &EntryPoints) -> Option<NodeRef<'a>> {
    let names = |function: NodeRef<'a>| function::parameters(function.node).flat_map(function::parameter_names);
    let is_new = |name: &Node<'a>| old.is_none_or(|old| names(old).all(|it| it.text() != name.text()));
    let may_read = |node: Node<'a>, name: Node<'a>| match node.kind() {
        Kind::Name => (node != name && node.text() == name.text()) || entries.dispatchers.matches(node.text()),
        Kind::String => call::taking(node).is_some() && node.text().contains('{') && node.text().contains(name.text()),
        _ => false,
    };
    // A name beside a rest is there to be left out of it.
    let is_omitted = |name: &Node<'a>| {
        name.ancestors().nth(1).is_some_and(|it| it.is(Kind::Record) && it.children().any(|it| it.is(Kind::Spread)))
    };
    let is_receiver = |name: &Node<'a>| new.language().data().receivers.iter().any(|it| it == name.text());
    let mut added = names(new)
        .filter(|name| is_new(name) && !is_receiver(name))
        .filter(|name| !TABLE.customary.matches(name.text()) && !is_omitted(name));
    added.find(|name| !new.descendants().any(|node| may_read(node, *name))).map(|name| new.at(name))
}
