//! What names stand for: variables, declarations and imports.

use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_grammars::routing::Makes;
use uphold_syntax::ast::{self, Variable, function};
use uphold_syntax::{Flags, Kind, Modifiers};

use super::{Closure, GLOBALS, Interpreter, Object, Outside, Shape, Value};
use crate::libraries::OutsideName;
use crate::names::{Definition, is_receiver};

impl<'a> Interpreter<'_, 'a> {
    pub(super) fn name(&mut self, name: NodeRef<'a>, frame: usize) -> Value {
        if let Some(variable) = name.outline.variable(name.node) {
            let value = self.variable(name.at(variable.declaration), frame);
            return if name.outline.is_imported(name.text()) { self.or_implied_method(name, value) } else { value };
        }
        // A macro is imported without its mark.
        let unmarked = name.node.text().strip_suffix('!').filter(|it| name.outline.is_imported(it));
        if let Some(imported) = unmarked.and_then(|it| self.named_at(it, name)).filter(Value::is_opaque) {
            return imported;
        }
        let this = self.lineage(frame).find_map(|each| self.frames[each].this.clone());
        match this {
            Some(this) if is_receiver(name) => return this,
            Some(this) if name.language().data().implicit_receiver => {
                if let Some(member) = self.own_member(&this, name.node.text()) {
                    return member;
                }
            }
            _ => {}
        }
        if let Some(declaration) = self.view.declaration(name) {
            return self.variable(declaration, GLOBALS);
        }
        let resolved = self.resolved(name);
        self.or_implied_method(name, resolved)
    }

    /// In a router's callback, a name of outside code may be a method of that router.
    fn or_implied_method(&self, name: NodeRef<'a>, resolved: Value) -> Value {
        let current =
            self.current.last().filter(|it| resolved.is_opaque() && self.routers[it.0].framework.implicit_router);
        current.map_or(resolved, |router| Shape::Method(*router, name.node.text().into()).into())
    }

    /// What the static analysis of names says of an expression.
    pub(super) fn resolved(&mut self, code: NodeRef<'a>) -> Value {
        match self.view.resolve(code) {
            Definition::Module { .. } | Definition::Outside | Definition::Unknown => {
                let names = self.view.outside_names(code);
                if names.is_empty() {
                    Value::default()
                } else {
                    Value::outside(Outside { names, ..Outside::default() })
                }
            }
            definition => self.defined_as(definition),
        }
    }

    fn defined_as(&mut self, definition: Definition<'a>) -> Value {
        match definition {
            Definition::Function(function) => self.declared_function(function),
            Definition::Class(class) => Shape::Class(class.ptr()).into(),
            Definition::Instance(class) => self.object(Object { class: Some(class.ptr()), fields: Vec::new() }),
            Definition::Value(literal) if matches!(literal.kind(), Kind::String | Kind::Template | Kind::Binary) => {
                self.evaluate(literal, GLOBALS)
            }
            Definition::Module { from, spelled, .. } if !self.view.import(from, &spelled).files.is_empty() => {
                Shape::Module(from, spelled).into()
            }
            _ => Value::default(),
        }
    }

    /// A function that is reached by its name, with its decorators or the calls that wrap it.
    pub fn declared_function(&mut self, function: NodeRef<'a>) -> Value {
        let holder = function::holder(function.node).filter(|_| function::is_unit(function.node));
        let value = holder.and_then(ast::assignment).map(|(_, value)| value).filter(|value| value.is(Kind::Call));
        self.once(function.ptr(), |this| match value {
            Some(wrapped) => this.evaluate(function.at(wrapped), GLOBALS),
            None => this.define(function, GLOBALS),
        })
    }

    pub(super) fn closure(function: NodeRef<'a>, frame: usize) -> Value {
        Shape::Function(Closure { function: function.ptr(), frame, this: None, is_result: false }).into()
    }

    /// Computes the value of a declaration when it is first needed.
    pub(super) fn once(&mut self, key: NodePtr, compute: impl FnOnce(&mut Self) -> Value) -> Value {
        if let Some((known, _)) = self.frames[GLOBALS].variables.get(&key) {
            return known.clone();
        }
        self.frames[GLOBALS].variables.insert(key, Default::default());
        let branches = std::mem::take(&mut self.branches);
        let value = compute(self);
        self.branches = branches;
        self.frames[GLOBALS].variables.insert(key, (value.clone(), Vec::new()));
        value
    }

    fn lineage(&self, frame: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(frame), |each| self.frames[*each].parent)
    }

    pub fn known(&self, declaration: NodePtr, frame: usize) -> Option<Value> {
        let mut frames = self.lineage(frame).chain([GLOBALS]);
        frames.find_map(|each| self.frames[each].variables.get(&declaration)).map(|(value, _)| value.clone())
    }

    pub fn variable(&mut self, declaration: NodeRef<'a>, frame: usize) -> Value {
        if function::enclosing(declaration.node).is_none() {
            self.start_if_wiring(declaration.file);
        }
        if let Some(known) = self.known(declaration.ptr(), frame) {
            return known;
        }
        match declaration.kind() {
            Kind::Function if function::is_unit(declaration.node) => return self.declared_function(declaration),
            Kind::Function => return Self::closure(declaration, frame),
            Kind::Class => return Shape::Class(declaration.ptr()).into(),
            Kind::Name => {}
            _ => return Value::default(),
        }
        let Some(declarer) = ast::declarer(declaration.node).map(|it| declaration.at(it)) else {
            return Value::default();
        };
        self.once(declaration.ptr(), |this| match ast::assignment(declarer.node) {
            _ if declarer.is(Kind::Import) => this.imported(declarer),
            _ if declarer.is(Kind::Let) && declarer.has_modifier(Modifiers::ALIAS) => {
                let marks = ast::Let::of(declarer).decorators().map(|it| ast::Decorator::of(it).expression());
                let annotated = marks.map(|mark| this.evaluate(mark, frame)).collect();
                this.list(annotated)
            }
            Some((target, value)) if !value.is(Kind::Missing) => {
                let whole = this.once(declarer.ptr(), |this| this.evaluate(declarer.at(value), frame));
                this.part_named(declarer.at(target), whole, declaration, frame)
            }
            _ => this.by_type(declaration),
        })
    }

    /// The part of a value that one name of a target gets.
    fn part_named(&mut self, target: NodeRef<'a>, whole: Value, name: NodeRef<'a>, frame: usize) -> Value {
        let mut parts = Vec::new();
        self.destructure(target, whole, frame, &mut parts);
        parts.into_iter().find(|(each, _)| *each == name).map(|(_, value)| value).unwrap_or_default()
    }

    /// A router for a parameter or a field that has a router's type, and whose value has not been seen.
    pub(super) fn by_type(&mut self, declaration: NodeRef<'a>) -> Value {
        let named = Outside { names: self.view.outside_names(declaration), ..Outside::default() };
        for framework in self.frameworks() {
            let Some(row) = framework.rows.iter().find(|row| named.is_named(&row.types)) else { continue };
            let role = row.makes.unwrap_or(Makes::Router);
            let router = self.new_router(framework, role, declaration.ptr());
            let owner = function::enclosing(declaration.node).map(|it| declaration.at(it));
            let is_used = |owner: NodeRef<'a>| {
                let references = self.view.references(owner.ptr());
                references.iter().any(|it| !self.view.program.has_test_path(it.ptr().file))
            };
            self.routers[router.0].has_escaped = role == Makes::Router && owner.is_none_or(is_used);
            self.routers[router.0].is_exclusive = row.exclusive;
            self.routers[router.0].covers = row.covers.unwrap_or(framework.covers);
            return Shape::Router(router).into();
        }
        Value::default()
    }

    pub(super) fn assign(&mut self, name: NodeRef<'a>, value: Value, frame: usize) {
        let variable = name.outline.variable(name.node);
        let Some(declaration) = variable.map(|it| name.at(it.declaration)).or_else(|| self.view.declaration(name))
        else {
            return;
        };
        let owner = variable.and_then(Variable::function).map(|owner| name.at(owner).ptr());
        let holder = self.lineage(frame).find(|each| self.frames[*each].function == owner).unwrap_or(GLOBALS);
        let variables = &mut self.frames[holder].variables;
        // In a branch that the last assignment was not in, the variable may as well keep its value.
        let kept = variables.get(&declaration.ptr()).filter(|(old, branches)| {
            let is_unset = matches!(old.shape, Shape::Nothing) || (old.is_opaque() && name.has(Flags::BINDS));
            !is_unset && self.branches.last().is_some_and(|branch| !branches.contains(branch))
        });
        let value = match kept {
            Some((old, _)) => Value::either([value, old.clone()]),
            None => value,
        };
        variables.insert(declaration.ptr(), (value, self.branches.clone()));
    }

    /// What an `Import` binds, or a `Load` gives.
    pub(super) fn imported(&mut self, import: NodeRef<'a>) -> Value {
        let item = ast::Import::cast(import.node).and_then(ast::Import::imported).map(|it| it.text());
        let spelled = SmolStr::from(import.node.text());
        if self.view.imported_files(import).is_empty() {
            if self.view.import(import.file, &spelled).is_missing {
                return Value::default();
            }
            let mut name = OutsideName::qualified(&import.language().module_parts(&spelled).join("."));
            name.parts.extend(item.filter(|item| *item != "default").map(SmolStr::from));
            return Value::outside(Outside { names: vec![name], ..Outside::default() });
        }
        let whole = Value::from(Shape::Module(import.file, spelled.clone()));
        match item {
            Some(item) if item != "default" => self.module_member(import.file, &spelled, item, import),
            None if !import.is(Kind::Load) => whole,
            _ => {
                let files = self.view.import(import.file, &spelled).files.clone();
                files.iter().for_each(|&file| self.start_if_wiring(file));
                files.into_iter().find_map(|file| self.export(file, "default")).unwrap_or(whole)
            }
        }
    }

    pub fn module_member(&mut self, from: FileId, spelled: &SmolStr, name: &str, at: NodeRef<'a>) -> Value {
        let imported = self.view.import(from, spelled);
        let files = imported.files.iter().copied().filter(|_| imported.item.is_empty());
        for file in files {
            if (imported.files.len() == 1 || self.view.has_word(file, name))
                && let Some(value) = self.export(file, name)
            {
                return value;
            }
        }
        let module = Definition::Module { from, spelled: spelled.clone(), certain: true };
        self.defined_as(self.view.member(module, name, at))
    }

    /// What other files get when they import a name from one.
    pub fn export(&mut self, file: FileId, name: &str) -> Option<Value> {
        let module = self.view.module(file).ok()?;
        self.deeper(module, |this| this.find_export(module, name))?
    }

    fn find_export(&mut self, module: NodeRef<'a>, name: &str) -> Option<Value> {
        if let Some(export) = module.exports().rev().find(|export| export.text() == name) {
            self.start_if_wiring(module.file);
            return Some(self.evaluate(export, GLOBALS));
        }
        // `from . import x` in a package's own file asks for the submodule.
        let leads_away =
            |import: &NodeRef<'a>| !self.view.import(import.file, import.text()).files.contains(&module.file);
        let binds_it = |import: &NodeRef<'a>| {
            ast::Import::cast(*import).and_then(ast::Import::local).is_some_and(|local| local.text() == name)
        };
        if let Some(import) = module.imports().find(binds_it) {
            return leads_away(&import).then(|| self.imported(import));
        }
        if let Some(variable) = module.outline.variable_at(name, module.node) {
            return Some(self.variable(module.at(variable.declaration), GLOBALS));
        }
        let passes_all_on = |import: &NodeRef<'a>| import.has(Flags::WILDCARD | Flags::PUBLIC) && leads_away(import);
        let others = module.imports().filter(passes_all_on).flat_map(|import| self.view.imported_files(import));
        let others: Vec<FileId> = others.filter(|&file| self.view.has_word(file, name)).collect();
        let passed_on = others.into_iter().find_map(|file| self.export(file, name));
        passed_on.or_else(|| {
            let whole = (name != "default").then(|| self.export(module.file, "default"))??;
            self.own_member(&whole, name)
        })
    }

    /// What a name in a string would mean as code in its place.
    pub fn named_at(&mut self, name: &str, at: NodeRef<'a>) -> Option<Value> {
        let variable = at.outline.variable_at(name.split('(').next()?, at.node)?;
        Some(self.variable(at.at(variable.declaration), GLOBALS))
    }

    /// The module or the item of one that a dotted name in a string stands for.
    pub fn dotted(&mut self, name: &str, at: NodeRef<'a>) -> Value {
        if !self.view.import(at.file, name).files.is_empty() {
            return Shape::Module(at.file, name.into()).into();
        }
        match name.rsplit_once('.').filter(|(module, _)| !self.view.import(at.file, module).files.is_empty()) {
            Some((module, item)) => self.module_member(at.file, &module.into(), item, at),
            None => Value::outside(Outside { names: vec![OutsideName::qualified(name)], ..Outside::default() }),
        }
    }
}
