//! What a class declares in its own body, by name.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, ClassMember, NameTable, assignment, function};
use uphold_syntax::{Flags, Kind, Node};

use super::autoload::has_open_classes;
use super::resolve::is_receiver;
use crate::View;

/// A function that `new` makes objects of stands for a class too, and declares nothing.
fn body_of(class: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    ast::Class::cast(class).into_iter().flat_map(ast::Class::members)
}

/// The functions in a class's body.
pub(super) fn own_methods(class: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let values = body_of(class).map(|member| assignment(member).map_or(member, |(_, value)| value));
    values.filter(|each| each.is(Kind::Function))
}

impl<'a> View<'a> {
    /// Methods come first, then declarations.
    pub(super) fn members_named(&self, class: NodeRef<'a>, name: &str) -> impl Iterator<Item = ClassMember> + use<'a> {
        let class = self.code(class.ptr());
        let find = || -> NameTable<ClassMember> {
            let named = own_methods(class.node).filter_map(|each| Some((function::name(each)?, each)));
            let methods = named.map(|(name, method)| (name.into(), ClassMember::Method(method.id())));
            let declared =
                declared_fields(class.node).map(|field| (field.text().into(), ClassMember::Declared(field.id())));
            methods.chain(declared).collect()
        };
        let members = class.outline.members(class.id());
        members.map_or(&[][..], |members| members.declared.get_or_init(find).get(name)).iter().copied()
    }

    /// The target of the first `this.name = …` in a constructor, or else in another method.
    pub(crate) fn assigned_field(&self, class: NodeRef<'a>, name: &str) -> Option<NodeRef<'a>> {
        let class = self.code(class.ptr());
        let find = || assigned_fields(class).map(|target| (target.text().into(), target.id())).collect();
        class.outline.members(class.id())?.assigned.get_or_init(find).get(name).first().map(|&id| class.at_id(id))
    }
}

fn declared_fields(class: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let declared = body_of(class).map(|member| assignment(member).map_or(member, |(target, _)| target));
    let constructors = body_of(class).filter(|member| member.has(Flags::CONSTRUCTS));
    let promoted = constructors.flat_map(function::parameters).filter(|parameter| parameter.has(Flags::FIELD));
    let fields = declared.chain(promoted.map(|parameter| ast::Param::of(parameter).target()));
    fields.filter(|each| matches!(each.kind(), Kind::Name | Kind::Class))
}

fn assigned_fields(class: NodeRef<'_>) -> impl Iterator<Item = Node<'_>> {
    let methods = body_of(class.node).filter(|member| member.is(Kind::Function));
    let declares_its_fields = class.language().data().implicit_receiver && !has_open_classes(class.language());
    let others = methods.clone().filter(move |method| !method.has(Flags::CONSTRUCTS) && !declares_its_fields);
    let code = methods.filter(|method| method.has(Flags::CONSTRUCTS)).chain(others).flat_map(Node::descendants);
    let targets = code.filter_map(assignment).filter(|(_, value)| !value.is(Kind::Null)).map(|(target, _)| target);
    targets.filter(move |target| {
        target.is(Kind::Member) && ast::member(*target).is_some_and(|(object, _)| is_receiver(class.at(object)))
    })
}
