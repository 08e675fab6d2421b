//! Follows a name through variables, aliases and types to what it stands for.

use smallvec::SmallVec;
use smol_str::SmolStr;
use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, Variable, call, function};
use uphold_syntax::types::TypeData;
use uphold_syntax::{Flags, Kind, Node};

use super::autoload::is_declared_by_path;
use super::parts::bound_receiver;
use super::types::{Inferred, Substitution};
use crate::View;

/// Bounds the work on one name, which cycles of aliases or imports would make endless.
const MAX_STEPS: u32 = 400;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Definition<'a> {
    Function(NodeRef<'a>),
    Class(NodeRef<'a>),
    /// An object of this class.
    Instance(NodeRef<'a>),
    /// What an object inherits from the bases of this class.
    Inherited(NodeRef<'a>),
    Namespace(NodeRef<'a>),
    /// What the file `from` imports as `spelled`. It may be outside code, and then, unless it is `certain`, it may
    /// be an object in a module and no module itself.
    Module {
        from: FileId,
        spelled: SmolStr,
        certain: bool,
    },
    /// Some other expression, such as a constant's literal.
    Value(NodeRef<'a>),
    /// A value whose type has arguments. It is seen only while a name is being resolved.
    Inferred(Inferred<'a>),
    /// Known not to be the repository's code.
    Outside,
    /// It should be in this file, which does not parse.
    Unparsed(FileId),
    Unknown,
}

/// One of the dotted names that an expression goes by.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct QualifiedName {
    pub parts: SmallVec<[SmolStr; 4]>,
    /// Its last part alone names it: it is a variable, an item of a module, or a member of the current object.
    pub bare: bool,
}

pub(super) struct Resolver<'v, 'a> {
    pub view: &'v View<'a>,
    /// The call whose callee is being resolved, which decides between overloads.
    pub call: Option<NodeRef<'a>>,
    /// The look-ups that are under way, to cut cycles short.
    pub resolving_bases: Vec<NodeRef<'a>>,
    pub exporting: Vec<(FileId, SmolStr)>,
    pub spellings: Option<Vec<QualifiedName>>,
    /// A function's returns are being read for its type.
    pub is_inferring: bool,
    /// The last `Import` or `Load` on the way whose module is missing.
    pub missing: Option<NodeRef<'a>>,
    /// The traits in a file's scope are being listed, which must not ask for them again.
    pub is_finding_traits: bool,
    pub substitution: Substitution<'a>,
    pub data: &'static TypeData,
    steps: u32,
}

impl<'a> View<'a> {
    /// What an expression stands for.
    pub fn resolve(&self, code: NodeRef<'a>) -> Definition<'a> {
        Resolver::new(self, code).resolve(code)
    }

    /// Every dotted name that an expression goes by: as written, and through each import, alias and type.
    pub fn qualified_names(&self, code: NodeRef<'a>) -> Vec<QualifiedName> {
        let mut resolver = Resolver { spellings: Some(Vec::new()), ..Resolver::new(self, code) };
        resolver.evaluate(code);
        resolver.spellings.unwrap_or_default()
    }
}

impl<'v, 'a> Resolver<'v, 'a> {
    pub fn new(view: &'v View<'a>, code: NodeRef<'a>) -> Self {
        let call = call::of_callee(code.node);
        Resolver {
            view,
            call: call.map(|call| code.at(call)),
            resolving_bases: Vec::new(),
            exporting: Vec::new(),
            spellings: None,
            is_inferring: false,
            missing: None,
            is_finding_traits: false,
            substitution: Substitution::default(),
            data: code.language().data().types(),
            steps: 0,
        }
    }

    pub fn out_of_steps(&mut self) -> bool {
        self.steps += 1;
        self.steps > MAX_STEPS
    }

    pub fn spell(&mut self, bare: bool, parts: impl FnOnce() -> SmallVec<[SmolStr; 4]>) {
        if let Some(spellings) = &mut self.spellings {
            spellings.push(QualifiedName { parts: parts(), bare });
        }
    }

    /// Runs `resolve` for something whose names are not names of the expression in hand.
    pub fn unspelled<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let spellings = self.spellings.take();
        let result = resolve(self);
        self.spellings = spellings;
        result
    }

    /// Runs `resolve` for something that is not the expression in hand: it has other names, and is not being called.
    pub fn aside<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let call = self.call.take();
        let result = self.unspelled(resolve);
        self.call = call;
        result
    }

    /// How many names have been found so far.
    pub fn spelled(&self) -> usize {
        self.spellings.as_ref().map_or(0, Vec::len)
    }

    pub fn spelled_since(&mut self, first: usize) -> &mut [QualifiedName] {
        self.spellings.as_mut().map_or(&mut [], |spellings| &mut spellings[first..])
    }

    pub fn unspell_since(&mut self, first: usize) {
        self.spellings.iter_mut().for_each(|spellings| spellings.truncate(first));
    }

    pub fn is_outside_module(&self, from: FileId, spelled: &str) -> bool {
        self.view.import(from, spelled).files.is_empty()
    }

    pub fn resolve(&mut self, code: NodeRef<'a>) -> Definition<'a> {
        let value = self.evaluate(code);
        self.erased(value)
    }

    pub(super) fn select(&mut self, object: NodeRef<'a>, name: &str, is_path: bool) -> Definition<'a> {
        self.selection(object, name, is_path).1
    }

    /// What an object stands for, and what its member does.
    pub(super) fn selection(
        &mut self,
        object: NodeRef<'a>,
        name: &str,
        is_path: bool,
    ) -> (Definition<'a>, Definition<'a>) {
        if let Some(spelled) = self.class_with_package(object, name) {
            return (Definition::Unknown, self.whole_module(object.file, &spelled));
        }
        let (first, call) = (self.spelled(), self.call.take());
        let owner = if is_path && object.is(Kind::Name) { self.path_root(object) } else { self.evaluate(object) };
        self.call = call;
        if let Some(found) = (owner == Definition::Unknown).then(|| self.in_written_namespace(object, name)).flatten() {
            return (owner, found);
        }
        let data = object.language().data();
        let is_global = object.is(Kind::Name) && data.globals.iter().any(|global| global == object.text());
        let bare = is_global
            || is_receiver(object)
            || matches!(owner, Definition::Module { certain: true, .. } | Definition::Namespace(_))
            || (matches!(owner, Definition::Module { .. } | Definition::Class(_)) && data.paths_as_members)
            || (matches!(owner, Definition::Module { .. })
                && is_path
                && !object.text().starts_with(char::is_uppercase));
        for spelling in self.spelled_since(first) {
            spelling.parts.push(name.into());
            spelling.bare = bare;
        }
        let is_own_instance = matches!(owner, Definition::Class(_)) && data.types().own_instances.contains(name);
        if is_own_instance || data.types().class_literal.as_deref() == Some(name) {
            return (owner.clone(), owner);
        }
        let member = self.member(owner.clone(), name);
        let call = self.call.filter(|_| !matches!(member, Definition::Function(_) | Definition::Class(_)));
        let extension = call.and_then(|call| self.view.extension_functions(call, || owner.class()).pop());
        (owner, extension.map_or(member, Definition::Function))
    }

    /// The first name of a path such as `a::b`, which may be a module that needs no import.
    fn path_root(&mut self, root: NodeRef<'a>) -> Definition<'a> {
        // A wildcard import would offer it as a part of its own module.
        if root.language().data().modules().tree.as_ref().is_some_and(|tree| tree.root == root.text()) {
            self.spell(true, || SmallVec::from_iter([root.text().into()]));
            return self.whole_module(root.file, root.text());
        }
        match self.name(root, root.text()) {
            Definition::Unknown => {
                self.type_parameter(root, root.text()).unwrap_or_else(|| self.whole_module(root.file, root.text()))
            }
            found => found,
        }
    }

    /// The full name of a class of the repository, where `object` is its package, as in `com.shop.Orders`.
    fn class_with_package(&self, object: NodeRef<'a>, name: &str) -> Option<String> {
        let root = ast::root_of(object.node);
        let may_be_package = object.language().data().paths_as_members
            && !object.language().data().nested_namespaces
            && name.starts_with(char::is_uppercase)
            && root.is(Kind::Name)
            && !object.source().contains(|each: char| each.is_uppercase() || each == '(')
            && !is_receiver(object.at(root))
            && object.outline.variable(root).is_none();
        let spelled = may_be_package.then(|| format!("{}.{name}", call::dotted(object.node)))?;
        (!self.view.import(object.file, &spelled).files.is_empty()).then_some(spelled)
    }

    /// What `name` would mean if it were written at a node.
    pub fn name(&mut self, at: NodeRef<'a>, name: &str) -> Definition<'a> {
        self.spell(true, || SmallVec::from_iter([name.into()]));
        let data = at.language().data();
        let variable = at.outline.variable_at(name, at.node).filter(|it| !is_declared_by_path(at.at(it.declaration)));
        if variable.is_none() && data.receivers.iter().any(|receiver| receiver == name) {
            return self.receiver(at, name == "super");
        }
        // Methods and variables may share a name where a bare call means a method.
        let is_callee = self.call.is_some_and(|call| call::of_callee(at.node) == Some(call.node));
        let bound = bound_receiver(at).filter(|_| !variable.is_some_and(Variable::is_local));
        let object = bound.map(|bound| self.aside(|this| this.variable(at, bound)));
        if let Some(found) = object.as_ref().and_then(Definition::class).and_then(|it| self.bare_member(it, name)) {
            self.spell_as_member(at, bound, name);
            return found;
        }
        if data.implicit_receiver && (is_callee || !variable.is_some_and(Variable::is_local)) {
            let mut classes = at.ancestors().filter(|each| each.is(Kind::Class));
            if let Some(found) = classes.find_map(|class| self.bare_member(at.at(class), name)) {
                return found;
            }
        }
        match variable {
            Some(variable) => self.variable(at, variable),
            None => self.undeclared(at, name).unwrap_or_else(|| {
                self.spell_as_member(at, bound, name);
                Definition::Unknown
            }),
        }
    }

    /// The member that a bare name means. A constructor does not hide the class whose name it has.
    fn bare_member(&mut self, class: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        self.class_member(class, name).filter(|found| {
            !matches!(found, Definition::Function(it) if it.has(Flags::CONSTRUCTS) && function::owner(it.node) == Some(name))
        })
    }

    /// Gives a bare name the names that it has as a member of a variable.
    fn spell_as_member(&mut self, at: NodeRef<'a>, object: Option<Variable<'a>>, name: &str) {
        let Some(object) = object.filter(|_| self.spellings.is_some()) else { return };
        let (first, call) = (self.spelled(), self.call.take());
        self.variable(at, object);
        self.call = call;
        self.spelled_since(first).iter_mut().for_each(|spelling| spelling.parts.push(name.into()));
    }

    /// A function, class or namespace, which goes by the name of its module too.
    pub fn declared(&mut self, declaration: NodeRef<'a>) -> Definition<'a> {
        let owner = declaration.is(Kind::Function).then(|| function::owner(declaration.node)).flatten();
        let program = self.view.program;
        self.spell(owner.is_none(), || {
            let module = program.module_name(declaration.file);
            module.into_iter().chain(owner.map(SmolStr::from)).chain([declaration.text().into()]).collect()
        });
        match declaration.kind() {
            Kind::Function => Definition::Function(declaration),
            Kind::Class => Definition::Class(self.view.whole_class(declaration)),
            _ => Definition::Namespace(declaration),
        }
    }
}

/// Whether an expression is the current object: `this`, `self`, `super()` or a method's named receiver.
pub fn is_receiver(code: NodeRef<'_>) -> bool {
    let name: Node<'_> = ast::Call::cast(code.node).map_or(code.node, ast::Call::callee);
    name.is(Kind::Name)
        && match code.outline.variable(name) {
            Some(variable) => variable.parameter().is_some_and(|parameter| parameter.has(Flags::RECEIVER)),
            None => code.language().data().receivers.iter().any(|receiver| receiver == name.text()),
        }
}
