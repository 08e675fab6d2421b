//! The methods that may run where a member of an object of unknown class is only read.
//!
//! That is a getter of its name, or any method of its name where the member is a callback, as in `map(store.save, rows)`.

use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::{Edge, EdgeKind, whole_words};
use crate::View;
use crate::operations::values_data;
use crate::values::{Effort, Evaluator, Value};

impl<'a> View<'a> {
    /// The edge that a read has if its object is of a method's class. `None` where it cannot be, or is known to be.
    pub fn guessed_read(&self, member: NodeRef<'a>, method: NodeRef<'a>) -> Option<Edge> {
        let kind = match method.has(Flags::GETTER) {
            _ if !is_read(member.node) || values_data(member.node).getter_marks.is_empty() => return None,
            _ if method.contains(member.node) || !method.language().interoperates_with(member.language()) => {
                return None;
            }
            true => EdgeKind::Implicit(method.ptr()),
            false if call::is_called_back(member.node) => EdgeKind::Value(method.ptr()),
            false => return None,
        };
        let object = member.at(ast::peel(ast::Member::of(member.node).object()));
        (self.may_own(object, method) && self.has_all_that_is_used(method, object))
            .then_some(Edge { at: member.id(), kind })
    }

    /// The reads in some files that may run a method. `key` must hold all that the choice of files depends on.
    pub fn guessed_reads_of(&self, method: NodeRef<'a>, key: u64, counts: impl Fn(FileId) -> bool) -> Vec<NodePtr> {
        if values_data(method.node).getter_marks.is_empty() || !function::is_method(method.node) {
            return Vec::new();
        }
        // A thousand methods may share a name, so its mentions are sorted out once for all of them.
        let is_getter = method.has(Flags::GETTER);
        let reads =
            self.memo(("reads of a name", function::name(method.node), method.language(), is_getter, key), || {
                let mut files = self.files_that_may_use(method);
                files.retain(|&file| counts(file));
                let may_run_it = |it: &NodeRef<'a>| is_read(it.node) && (is_getter || call::is_called_back(it.node));
                Vec::from_iter(self.mentions_of(method, &files).into_iter().filter(may_run_it).map(NodeRef::ptr))
            });
        reads.iter().copied().filter(|&member| self.guessed_read(self.code(member), method).is_some()).collect()
    }

    /// The edges that the reads in some code may have. This looks each name up in the repository, so ask only about edits.
    pub fn guessed_reads_in(&self, code: NodeRef<'a>) -> Vec<Edge> {
        let mut edges = Vec::new();
        if values_data(code.node).getter_marks.is_empty() {
            return edges;
        }
        for member in code.descendants().filter(|it| is_read(*it)).map(|it| code.at(it)) {
            let is_unknown =
                || !Evaluator::new(self, Effort::LOCAL).objects(ast::Member::of(member).object()).is_complete();
            if is_unknown() && self.may_have_a_method(member) {
                let methods = self.methods_named(member.text(), member).into_iter();
                edges.extend(methods.filter_map(|method| self.guessed_read(member, method)));
            }
        }
        edges
    }

    /// Whether the text of some file could declare what a read runs. Most members are fields, and need no file parsed.
    fn may_have_a_method(&self, member: NodeRef<'a>) -> bool {
        let (name, marks) = (member.text(), &values_data(member.node).getter_marks);
        let declares_it = |file: FileId| {
            let text = self.text(file).map_or("", |text| text.as_str());
            whole_words(text, name)
                .any(|(before, after)| after.starts_with('(') && marks.iter().any(|it| before.ends_with(it)))
        };
        call::is_called_back(member.node) || self.peers_mentioning(name, member).into_iter().any(declares_it)
    }

    /// Whether an object whose class does not show where it is used may be one that has a method.
    fn may_own(&self, object: NodeRef<'a>, method: NodeRef<'a>) -> bool {
        let is_its_record = |value: &Value| matches!(value, Value::Literal(record) if record.file == method.file && self.code(*record).contains(method.node));
        let local = Evaluator::new(self, Effort::LOCAL).objects(object);
        if local.is_complete() {
            return local.iter().any(is_its_record);
        }
        let is_possible = |value: &Value| match *value {
            Value::Object { class, .. } => {
                self.owning_class(method).is_some_and(|own| self.lineage(self.code(class)).contains(&own))
            }
            _ => *value == Value::Unknown || is_its_record(value),
        };
        let is_a_librarys = || self.outside_names(object).iter().any(|name| name.is_qualified) && object.is(Kind::Name);
        !is_a_librarys() && Evaluator::new(self, Effort::WITH_CALLERS).objects(object).iter().any(is_possible)
    }

    /// Whether a method's class has every member that a function selects from an object. A library's base may have any.
    fn has_all_that_is_used(&self, method: NodeRef<'a>, object: NodeRef<'a>) -> bool {
        let Some(class) = self.owning_class(method).filter(|it| !self.has_outside_base(*it)) else { return true };
        let is_of_it = |member: &ast::Member<Node<'a>>| member.object().fingerprint() == object.fingerprint();
        let members = function::own_nodes(object.unit().node).filter_map(ast::Member::cast).filter(is_of_it);
        let family = [self.lineage(class), self.subtypes(class)].concat();
        let is_there = |name: &str| {
            let has_it =
                |it: &NodeRef<'a>| self.class_member(*it, name, object).or(self.assigned_field(*it, name)).is_some();
            family.iter().any(has_it)
        };
        members.filter(|it| !is_written(**it)).all(|member| is_there(member.text()))
    }
}

fn is_read(node: Node<'_>) -> bool {
    let is_in_a_type = || node.ancestors().any(|it| matches!(it.kind(), Kind::Type | Kind::Decorator));
    node.is(Kind::Member) && call::of_callee(node).is_none() && !is_written(node) && !is_in_a_type()
}

fn is_written(member: Node<'_>) -> bool {
    member.parent().and_then(assignment).is_some_and(|(target, _)| target == member)
}
