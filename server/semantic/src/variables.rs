//! Which declaration a name or a member reads, what that is given, and which writes reach a use.

use smallvec::SmallVec;
use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, Variable, assignment, call, declarer, function};
use uphold_syntax::{Flags, Kind, Node, Scoping};

use crate::View;
use crate::names::{Definition, is_receiver};
use crate::operations::getter_field;

/// The declared type and the first value of a variable or a field.
#[derive(Default)]
pub struct Initializer<'a> {
    pub declared_type: Option<NodeRef<'a>>,
    pub value: Option<NodeRef<'a>>,
}

impl<'a> View<'a> {
    /// The target that declares the variable or the field that an expression names, in whichever file.
    pub fn declaration(&self, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
        if let Some((object, name)) = ast::member(code.node) {
            return match self.resolve(code.at(object)) {
                Definition::Class(class) | Definition::Instance(class) => self.field(class, name),
                Definition::Module { from, spelled, .. } => self.module_variable(from, &spelled, name, &mut Vec::new()),
                _ => None,
            };
        }
        let name = code.is(Kind::Name).then(|| code.text())?;
        if let Some(variable) = code.outline.variable(code.node) {
            return self.through_imports(code.at(variable.declaration), &mut Vec::new());
        }
        if let Some(declaration) = declared_in_a_macro(code) {
            return Some(declaration);
        }
        let classes = code.ancestors().filter(|each| each.is(Kind::Class) && code.language().data().implicit_receiver);
        classes.into_iter().find_map(|class| self.field(code.at(class), name)).or_else(|| {
            if code.language().data().declared_namespaces {
                return self.variable_in_namespace(code, name);
            }
            let mut wildcards = code.imports().filter(|import| import.has(Flags::WILDCARD));
            wildcards.find_map(|import| self.module_variable(code.file, import.text(), name, &mut Vec::new()))
        })
    }

    /// Whether a call only reads a field of its object, going by its name: `hook.url()` or `hook.getUrl()`.
    pub fn is_accessor(&self, code: NodeRef<'a>) -> bool {
        let takes_nothing = code.is(Kind::Call) && call::arguments(code.node).next().is_none();
        let Some(object) = call::receiver(code.node).filter(|_| takes_nothing) else { return false };
        let callee = call::callee(code.node);
        let class = || self.resolve(code.at(object)).class().filter(|it| it.is(Kind::Class));
        getter_field(callee).is_some() || class().is_some_and(|class| self.field(class, callee.text()).is_some())
    }

    /// Whether a name is of a top-level variable that its file declares and never gives a value other than null.
    pub fn is_unset(&self, name: NodeRef<'a>) -> bool {
        self.declaration(name).is_some_and(|declaration| {
            let variable = declaration.outline.variable(declaration.node).filter(|it| !it.is_local());
            variable.is_some_and(|it| declaration.outline.writes(it).count() == 1)
                && declaration.parent().is_some_and(|it| it.is(Kind::Let))
                && initializer(declaration).value.is_none_or(|value| value.is(Kind::Null))
        })
    }

    /// Like [`Self::declaration`], for a name that has no node of its own, such as one in a type.
    pub fn declaration_named(&self, at: NodeRef<'a>, name: &str) -> Option<NodeRef<'a>> {
        self.through_imports(at.at(at.outline.variable_at(name, at.node)?.declaration), &mut Vec::new())
    }

    fn through_imports(&self, declaration: NodeRef<'a>, seen: &mut Vec<FileId>) -> Option<NodeRef<'a>> {
        let declarer = declaration.is(Kind::Name).then(|| declarer(declaration.node)).flatten()?;
        let required = assignment(declarer).map(|(_, value)| value).filter(|value| value.is(Kind::Load));
        let key = declaration.parent().and_then(ast::Pair::cast).map(ast::Pair::key);
        match (required, key) {
            _ if declarer.is(Kind::Import) => self.module_variable(
                declaration.file,
                declarer.text(),
                ast::Import::of(declarer).imported()?.text(),
                seen,
            ),
            (Some(module), Some(key)) => {
                self.module_variable(declaration.file, module.text(), key.text(), seen).or(Some(declaration))
            }
            _ => Some(declaration),
        }
    }

    /// A top-level variable of the module that the file `from` imports as `spelled`.
    fn module_variable(&self, from: FileId, spelled: &str, name: &str, seen: &mut Vec<FileId>) -> Option<NodeRef<'a>> {
        let imported = self.import(from, spelled);
        imported.files.iter().find_map(|&file| {
            let is_candidate = !seen.contains(&file) && self.has_word(file, name);
            let module = is_candidate.then(|| self.module(file).ok()).flatten()?;
            let exported =
                module.exports().find(|export| export.text() == name).map(|it| ast::Export::of(it.node).value());
            let local_name = exported.filter(|value| value.is(Kind::Name)).map_or(name, Node::text);
            let variable = module.outline.variable_at(local_name, module.node)?;
            seen.push(file);
            self.through_imports(module.at(variable.declaration), seen)
        })
    }

    /// The target that declares a field of a class, or of a class that it inherits from.
    pub fn field(&self, class: NodeRef<'a>, name: &str) -> Option<NodeRef<'a>> {
        let own = |class: NodeRef<'a>| {
            let parts = if class.has(Flags::PARTIAL) { self.parts_of(class) } else { vec![self.whole_class(class)] };
            parts.into_iter().flat_map(fields).find(|field| field.text() == name)
        };
        own(class).or_else(|| self.lineage(class).into_iter().skip(1).find_map(own))
    }
}

/// A static that a macro at the top of a name's file declares, as `thread_local!` does.
fn declared_in_a_macro(name: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let items = name.node.file().root().children().filter(|_| name.language().data().scoping == Scoping::Sequential);
    let blocks = items.filter(|item| call::is_item_macro(*item)).flat_map(call::arguments);
    let mut targets = blocks.flat_map(Node::children).filter_map(ast::Let::cast).map(ast::Let::target);
    targets.find(|target| target.text() == name.text()).map(|target| name.at(target))
}

/// The targets that declare a class's own fields: in its body, then in its constructors.
pub fn fields(class: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    let members = ast::Class::of(class.node).members();
    let declared = members.clone().filter_map(assignment).filter(|(_, value)| !value.is(Kind::Function));
    let constructors = members.filter(|member| member.is(Kind::Function) && member.has(Flags::CONSTRUCTS));
    let promoted = constructors.clone().flat_map(function::parameters).filter(|each| each.has(Flags::FIELD));
    let assigned = constructors.flat_map(Node::descendants).filter_map(assignment).map(|(target, _)| target);
    let is_of_this =
        move |target: &Node<'_>| ast::Member::cast(class.at(*target)).is_some_and(|it| is_receiver(it.object()));
    let names = declared.map(|(target, _)| target).filter(|target| target.is(Kind::Name));
    let targets =
        names.chain(promoted.map(|parameter| ast::Param::of(parameter).target())).chain(assigned.filter(is_of_this));
    targets.map(move |target| class.at(target))
}

/// What the target of a declaration or an assignment is given there. For a part of a target, that is the whole value.
pub fn initializer(target: NodeRef<'_>) -> Initializer<'_> {
    let Some(declarer) = declarer(target.node) else { return Initializer::default() };
    let declaration = ast::Declaration::cast(declarer);
    let value = declaration.and_then(ast::Declaration::value).or(ast::Assign::cast(declarer).map(ast::Assign::value));
    Initializer {
        declared_type: declaration.and_then(ast::Declaration::declared_type).map(|it| target.at(it)),
        value: value.map(|value| target.at(ast::peel(value))),
    }
}

/// The last target in the source before a name that gives its variable a value.
pub fn last_write(name: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let variable = name.variable()?;
    let is_done = |write: &Node<'_>| write.parent().is_some_and(|parent| !parent.contains(name.node));
    name.outline.writes_before(variable, name.id()).rfind(is_done).map(|write| name.at(write))
}

/// Where a value is used that is put in a local variable, if that holds nothing else and no closure has it.
pub fn uses_of_held(value: NodeRef<'_>) -> Option<Vec<NodeRef<'_>>> {
    let (target, _) =
        assignment(value.parent()?).filter(|(target, own)| *own == value.node && target.is(Kind::Name))?;
    let variable =
        value.outline.variable(target).filter(|it| it.is_local() && value.outline.writes(*it).count() == 1)?;
    let uses = Vec::from_iter(value.outline.uses(target).map(|name| value.at(name)));
    uses.iter().all(|name| function::enclosing(name.node) == variable.function()).then_some(uses)
}

/// The writes whose value a variable may still hold at a node.
pub fn reaching_writes<'a>(at: NodeRef<'a>, variable: Variable<'a>) -> SmallVec<[Node<'a>; 2]> {
    let writes: SmallVec<[Node<'a>; 2]> = at.outline.writes(variable).collect();
    if writes.len() == 1 {
        return writes;
    }
    let owner = variable.function();
    let runs_in_order = !at.is(Kind::Module) && function::enclosing(at.node) == owner;
    // Code in another function may run when all of the module has.
    let is_after_all = !runs_in_order && owner.is_none();
    let is_earlier = |write: Node<'a>| is_after_all || is_complete_before(write, at.node);
    // Items of one name are alternatives, such as those for two platforms.
    let is_item = |write: Node<'a>| write.is(Kind::Function) || write.parent().is_some_and(|it| it.is(Kind::Import));
    let is_alternative = |write: Node<'a>| is_item(write) && at.language().data().scoping == Scoping::Sequential;
    let overwrites = |write: &Node<'a>| {
        function::enclosing(*write) == owner
            && is_earlier(*write)
            && !is_alternative(*write)
            && always_runs_before(*write, at.node)
    };
    let Some(last) = writes.iter().copied().rfind(overwrites) else { return writes };
    let outermost_loop = at.ancestors().filter(|each| each.is(Kind::Loop) && !each.contains(last)).last();
    let may_reach = |write: &mut Node<'a>| {
        let is_later_in_a_loop = outermost_loop.is_some_and(|repeated| repeated.contains(*write));
        let is_unordered = !runs_in_order || is_earlier(*write) || is_later_in_a_loop;
        function::enclosing(*write) != owner || (write.id() >= last.id() && is_unordered)
    };
    let mut writes = writes;
    writes.retain(may_reach);
    writes
}

/// `x` is not yet written in the value of `x = f(x)`.
fn is_complete_before(write: Node<'_>, at: Node<'_>) -> bool {
    let statement = declarer(write).filter(|it| write.is(Kind::Name) && assignment(*it).is_some());
    statement.map_or(write.id() < at.id(), |statement| statement.end() <= at.id())
}

/// Whether every way to `at` passes an earlier node, because that is a statement of a block around it.
pub fn always_runs_before(earlier: Node<'_>, at: Node<'_>) -> bool {
    let branches = |each: &Node<'_>| {
        matches!(
            each.kind(),
            Kind::Block | Kind::Module | Kind::Function | Kind::If | Kind::And | Kind::Or | Kind::Loop
        )
    };
    earlier.ancestors().find(branches).is_some_and(|block| block.contains(at))
}

/// Whether an assignment's target is written through, as in `*name = value`. The neutral form leaves the star out.
pub fn is_dereferenced(target: Node<'_>) -> bool {
    let assignment = target.parent().and_then(ast::Assign::cast).filter(|it| it.target() == target);
    assignment.is_some_and(|it| it.source().starts_with('*'))
}
