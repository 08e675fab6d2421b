//! Values that are written to a file and read back.
//!
//! All files together are one piece of shared state, with a field for each way in which a path is written.

use smol_str::{SmolStr, format_smolstr};
use uphold_db::{NodeRef, hash_of};
use uphold_semantic::libraries::Effect;
use uphold_semantic::matching::initial_value;
use uphold_semantic::variables::{initializer, last_write};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning, Node};

use super::Tracer;
use super::places::local_variable;
use super::store::{Holder, Place, Store};
use super::taint::{Strength, Taint};

/// The name of the holder.
pub const FILES: &str = "[files]";
/// How many variables and wrappers may lie between a use and the path or the open file that it stands for.
const MAX_WRAPPERS: usize = 6;

struct Access<'a> {
    path: NodeRef<'a>,
    writes: bool,
}

impl<'a> Tracer<'_, 'a> {
    fn access(&self, call: NodeRef<'a>) -> Option<Access<'a>> {
        let (argument, writes) = match self.view.file_effect(call)? {
            Effect::ReadFile { argument } => (argument, false),
            Effect::WriteFile { argument } => (argument, true),
            Effect::OpenFile { argument } => {
                let mut modes = call::arguments(call.node).skip(argument.map_or(0, |it| it + 1)).map(call::value_of);
                (argument, modes.any(is_mode_for_writing))
            }
            _ => return None,
        };
        let path = argument.map_or(call::receiver(call.node), |it| ast::Call::of(call.node).argument(it))?;
        Some(Access { path: call.at(call::value_of(path)), writes })
    }

    pub(super) fn reads_a_file(&self, function: NodeRef<'a>) -> bool {
        let mut calls = function::own_nodes(function.node).filter(|node| node.is(Kind::Call));
        calls.any(|call| self.access(function.at(call)).is_some_and(|it| !it.writes))
    }

    /// What a call gets out of a file. Where a path is computed, a file that may be another gives only a doubt.
    pub(super) fn read_file(&self, call: NodeRef<'a>, store: &Store) -> Taint {
        let files = store.has_shared_state().then(|| store.get(&Holder::request(call.language(), FILES)));
        let Some(files) = files.filter(|it| !it.is_empty()) else { return Taint::default() };
        let Some(key) = self.access(call).filter(|it| !it.writes).map(|it| self.file_key(it.path)) else {
            return Taint::default();
        };
        let others = files.fields().filter(|(other, _)| may_be_one_file(other, &key));
        // Too many files have lost their names.
        let possible = Taint::one_of(others.map(|(_, content)| content.clone()).chain([files.part("")]));
        Taint::one_of([files.slot(&key), possible.with_strength(Strength::Stored)]).through(call.ptr())
    }

    /// Puts a call's operands into the file that it names, or that one of them has open.
    pub(super) fn write_file(&self, call: NodeRef<'a>, store: &mut Store) {
        if self.rule.on_every_path() || !self.writes_files(call) {
            return;
        }
        let named = self.access(call).filter(|it| it.writes).map(|it| (it.path, it.path));
        let open = || self.operand_nodes(call).find_map(|operand| Some((operand, self.file_open_in(operand)?)));
        let Some((file, path)) = named.or_else(open) else { return };
        let content = self.operand_nodes(call).filter(|operand| !operand.contains(file.node));
        let taint = Taint::one_of(content.map(|it| self.value(it, store).rendered())).through(call.ptr());
        if !taint.is_empty() {
            store.add(Place::from(Holder::request(call.language(), FILES)).field(&self.file_key(path)), taint);
        }
    }

    /// Whether the source file of some code has a call that writes one.
    fn writes_files(&self, code: NodeRef<'a>) -> bool {
        *self.view.memo(("writes files", code.file), || {
            self.view.code(code.ptr()).calls().any(|call| self.access(call).is_some_and(|it| it.writes))
        })
    }

    /// The path of the file that an object writes to.
    fn file_open_in(&self, object: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let inner = |outer: &NodeRef<'a>| {
            let inner = match (outer.kind(), call::known(outer.node)) {
                (Kind::Call, Some((Meaning::Unwraps | Meaning::Preserves | Meaning::Demands, operand))) => operand,
                (Kind::Call, _) => ast::Call::of(outer.node).argument(0)?,
                _ => return initializer(last_write(*outer).or_else(|| self.view.declaration(*outer))?).value,
            };
            Some(outer.at(ast::peel(inner)))
        };
        let mut layers = std::iter::successors(Some(object.at(ast::peel(object.node))), inner).take(MAX_WRAPPERS);
        layers.find_map(|layer| self.access(layer)).filter(|it| it.writes).map(|it| it.path)
    }

    /// What tells one spelling of a path from another, a colon, and the text that the path surely ends in.
    fn file_key(&self, path: NodeRef<'a>) -> SmolStr {
        let inner = |outer: &NodeRef<'a>| match ast::Call::cast(*outer) {
            Some(made) if made.arguments().count() == 1 && self.edges.callees(made.node).next().is_none() => {
                made.argument(0).filter(|_| is_of_a_type(made.callee().node))
            }
            _ => initial_value(self.view, *outer).or_else(|| initializer(self.view.declaration(*outer)?).value),
        };
        let path = std::iter::successors(Some(path), inner).take(MAX_WRAPPERS).last().unwrap_or(path);
        let has_variables = path.descendants().any(|part| local_variable(path.at(part)).is_some());
        let spelling = hash_of((path.fingerprint(), has_variables.then(|| path.unit().ptr())));
        format_smolstr!("{spelling:x}:{}", end_of(path.node))
    }
}

/// Whether a callee is a type or a function of one, as in `Path(…)` and `Path.of(…)`.
fn is_of_a_type(callee: Node<'_>) -> bool {
    ast::root_of(callee).text().starts_with(char::is_uppercase) || callee.text().starts_with(char::is_uppercase)
}

/// The constant end of a path, which starts with a slash if it is the whole name of the file.
fn end_of(path: Node<'_>) -> String {
    let last = if path.is(Kind::String) { Some(path) } else { path.children().last() };
    let Some(last) = last.filter(|it| matches!(it.kind(), Kind::String | Kind::Template | Kind::Binary)) else {
        return String::new();
    };
    if !last.is(Kind::String) {
        return end_of(last);
    }
    let text = last.text();
    let is_appended = path.is(Kind::Template) || (path.is(Kind::Binary) && path.text() != "/");
    match text.rsplit_once('/') {
        None if is_appended => text.to_owned(),
        parts => format!("/{}", parts.map_or(text, |(_, name)| name)),
    }
}

fn may_be_one_file(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(|key| key.split_once(':').map_or("", |(_, end)| end));
    left.ends_with(right) || right.ends_with(left)
}

fn is_mode_for_writing(argument: Node<'_>) -> bool {
    let mode = argument.text();
    argument.is(Kind::String) && mode.contains(['w', 'a', 'x', '+']) && mode.chars().all(|it| "rwaxbt+".contains(it))
}
