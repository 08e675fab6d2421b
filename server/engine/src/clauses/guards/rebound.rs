//! Product code that binds a guard's name to something else.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::names::{Callee, Definition, is_receiver};
use uphold_syntax::ast::{self, assignment, call, excerpt, function};
use uphold_syntax::{Flags, Kind, Node};

use super::Reliance;
use super::sites::Site;
use crate::Finding;

/// Code that stores a value under a name which is declared elsewhere.
struct Patch<'a> {
    at: NodeRef<'a>,
    /// What has the name. There is none for a variable.
    object: Option<NodeRef<'a>>,
    /// The name, last, after those that spell its object.
    path: Vec<&'a str>,
    value: Option<NodeRef<'a>>,
}

impl<'a> Reliance<'_, 'a> {
    /// Calls that are spelled as they were, where the change has given the first name another meaning.
    pub(super) fn shadowed(&self, sites: &[Site<'a>]) -> Vec<Finding> {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        let shadowed = sites.iter().filter_map(|site| {
            let before = site.before?;
            let binding = binding_of(site.call).filter(|it| !it.is(Kind::Param))?;
            let is_same = |other: NodeRef<'a>| other.fingerprint() == binding.fingerprint();
            if binding_of(before).is_some_and(is_same) || !new.bodies(site.call).is_empty() {
                return None;
            }
            let is_mock = assignment(binding.node).is_some_and(|(_, value)| is_mock(value));
            let is_renaming = ast::Import::cast(binding).is_some_and(|import| {
                let imported = import.imported().map(|name| name.text()).filter(|name| *name != "default");
                let called = ast::last_name(call::callee(site.call.node));
                import.local().map(|name| name.text()) == called && imported.is_some() && imported != called
            });
            let has_left_it = old.bodies(before).iter().any(|guard| self.diff.new_function(guard.ptr()).is_some());
            let is_unknown = is_renaming || (has_left_it && new.likely_targets(site.call).is_empty());
            (is_mock || is_unknown).then(|| self.replaced(binding, is_mock))
        });
        shadowed.collect()
    }

    /// The patches of a guard that the change adds.
    pub(super) fn patched(&self) -> Vec<Finding> {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        let mut findings = Vec::new();
        for module in self.edited_products().filter_map(|file| new.module(file).ok()) {
            let before = self.diff.old_file(module.file).and_then(|file| old.module(file).ok());
            let is_old = |patch: &Patch<'a>| {
                let mut nodes = before.iter().flat_map(|module| module.descendants());
                nodes.any(|node| node.kind() == patch.at.kind() && node.fingerprint() == patch.at.fingerprint())
            };
            let is_kept = |node| function::is_unit(node) && !self.diff.alters(module.at(node).ptr());
            let candidates =
                module.descendants_until(is_kept).filter(|node| matches!(node.kind(), Kind::Assign | Kind::Call));
            let patches = candidates.flat_map(|node| patches_at(module.at(node))).chain(self.redefinitions(module));
            let added = patches.filter(|patch| self.is_named(&new, patch) && !is_old(patch));
            let products = added.filter(|patch| !function::is_test_only(patch.at.node));
            findings.extend(products.filter_map(|patch| self.judge_patch(&new, &patch)));
        }
        findings
    }

    /// Where any file may add to a class, each new method may replace one that the class has.
    fn redefinitions(&self, module: NodeRef<'a>) -> impl Iterator<Item = Patch<'a>> {
        let is_open = module.language().data().autoload.as_ref().is_some_and(|it| it.open_classes);
        let added = module.functions().filter(move |it| is_open && self.diff.old_function(it.ptr()).is_none());
        added.filter_map(|at| {
            let path = vec![function::owner(at.node)?, function::name(at.node)?];
            Some(Patch { at, object: None, path, value: Some(at) })
        })
    }

    /// Whether a patch is of something with the guard's name, or puts a mock in the place of its object.
    fn is_named(&self, view: &View<'a>, patch: &Patch<'a>) -> bool {
        let (guard, language) = (&self.new.guard, patch.at.language());
        let name = patch.path.last().copied().unwrap_or_default();
        guard.calls_name(view, language, name)
            || (patch.value.is_some_and(|value| is_mock(value.node)) && guard.calls_member_of(view, language, name))
    }

    fn judge_patch(&self, view: &View<'a>, patch: &Patch<'a>) -> Option<Finding> {
        let sites = self.sites(&self.evaluator.candidates(view), true);
        let site = sites.iter().find(|site| self.is_patched(view, site.call, patch))?;
        let originals = site.before.map(|call| self.diff.old.view().bodies(call)).unwrap_or_default();
        let is_hidden = |original: &NodeRef<'a>| {
            function::owner(original.node) == function::owner(patch.at.node)
                && self.diff.new_function(original.ptr()).is_some()
        };
        if patch.at.is(Kind::Function) && !originals.iter().any(is_hidden) {
            return None;
        }
        let Some(value) = patch.value.filter(|value| !is_mock(value.node)) else {
            return Some(self.replaced(patch.at, true));
        };
        let Callee::Function(replacement) = view.callable(value) else { return Some(self.replaced(patch.at, false)) };
        if view.is_stub(replacement) {
            return Some(self.replaced(patch.at, true));
        }
        let loss = originals.first().map(|&original| self.loss(original, replacement, self.duty(view, site.call)));
        match loss {
            Some(Ok(loss)) => loss.map(|_| self.replaced(patch.at, true)),
            _ => Some(self.replaced(patch.at, false)),
        }
    }

    /// Whether a patch can change what one call of the guard runs.
    fn is_patched(&self, view: &View<'a>, call: NodeRef<'a>, patch: &Patch<'a>) -> bool {
        let callee = call::callee(call.node);
        let object = call::receiver(call.node).and_then(ast::last_name);
        let qualifier = patch.path.iter().rev().skip(1).copied().find(|name| *name != "prototype");
        if patch.path.last().copied() != ast::last_name(callee) {
            return patch.path.last().copied() == object || object.is_none();
        }
        let guards = view.likely_targets(call);
        let holds = |guard: &NodeRef<'a>| {
            let module = view.program.module_name(guard.file);
            function::owner(guard.node).or(module.last().map(|name| name.as_str())) == qualifier
        };
        match patch.object.map(|object| view.resolve(object)) {
            _ if qualifier.is_some() && (qualifier == object || guards.iter().any(holds)) => true,
            Some(Definition::Class(class) | Definition::Instance(class)) => {
                view.method(class, callee.text()).is_some_and(|method| guards.contains(&method))
            }
            Some(Definition::Module { .. }) => guards.iter().all(|guard| function::owner(guard.node).is_none()),
            Some(_) => false,
            None => {
                qualifier.is_some() || patch.at.file == call.file || guards.iter().any(|it| is_beside(*it, patch.at))
            }
        }
    }

    fn replaced(&self, at: NodeRef<'a>, is_sure: bool) -> Finding {
        let (code, guard) = (excerpt(at.node), &self.new.guard);
        let help = "leave it bound to the real function, and replace it only in tests".to_owned();
        if !is_sure {
            let message = format!("cannot tell whether {guard} still does its work: `{code}` gives it another meaning");
            return self.evaluator.finding(None, at.location(), message, help);
        }
        let message = format!("`{code}` replaces {guard}, which the contract relies on");
        Finding { approvable: true, ..self.evaluator.finding(Some(self.clause), at.location(), message, help) }
    }
}

/// Whether two pieces of code share their top-level variables.
fn is_beside(one: NodeRef<'_>, other: NodeRef<'_>) -> bool {
    let folder = uphold_syntax::languages::folder_of;
    let shares_by_folder = one.language().data().extensions == uphold_syntax::Extensions::Folder;
    one.file == other.file || (shares_by_folder && folder(one.path) == folder(other.path))
}

/// The statement that last gives the first name of a callee its value.
fn binding_of(call: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let root = ast::root_of(call::callee(call.node));
    let variable = root.is(Kind::Name).then(|| call.outline.variable(root)).flatten()?;
    let write = call.outline.writes(variable).next_back()?;
    Some(call.at(if write.is(Kind::Name) { ast::declarer(write)? } else { write }))
}

fn is_among(call: Node<'_>, names: &[String]) -> bool {
    let spelled = format!(".{}", call::dotted(call::callee(call)));
    let ends_it = |name: &String| spelled.strip_suffix(name.as_str()).is_some_and(|rest| rest.ends_with('.'));
    call.is(Kind::Call) && names.iter().any(ends_it)
}

/// Whether a value is a test's stand-in, or a record of them.
fn is_mock(value: Node<'_>) -> bool {
    let mut parts = value.descendants_until(|each| each.is(Kind::Function));
    parts.any(|each| each.is(Kind::Call) && is_among(each, &value.file().language().data().words.mocks))
}

fn spelling(mut code: Node<'_>) -> Vec<&str> {
    let mut path = Vec::new();
    while let Some((object, name)) = ast::member(code) {
        path.insert(0, name);
        code = object;
    }
    path.splice(..0, ast::last_name(code));
    path
}

fn patches_at(at: NodeRef<'_>) -> Vec<Patch<'_>> {
    if let Some(assign) = ast::Assign::cast(at) {
        return Vec::from_iter(assigned(assign));
    }
    let words = &at.language().data().words;
    let arguments: Vec<_> = ast::Call::of(at).arguments().collect();
    let of_member = |object: NodeRef<'_>, name, value| {
        let object = at.at_id(object.id());
        Patch { at, object: Some(object), path: [spelling(object.node), vec![name]].concat(), value }
    };
    match arguments[..] {
        [object, ..] if is_among(at.node, &words.mergers) => {
            let records = arguments[1..].iter().filter_map(|&each| ast::Record::cast(each));
            let pairs = records.flat_map(ast::Record::entries).filter_map(ast::Pair::cast);
            pairs.map(|pair| of_member(object, pair.key().text(), Some(pair.value()))).collect()
        }
        _ if !is_among(at.node, &words.setters) => Vec::new(),
        [path, ..] if path.is(Kind::String) => {
            vec![Patch { at, object: None, path: path.text().split('.').collect(), value: arguments.get(1).copied() }]
        }
        [object, name, ..] if name.is(Kind::String) => {
            // A descriptor holds the function in a field.
            let value = arguments.get(2).map(|&given| {
                let mut fields = ast::Record::cast(given).into_iter().flat_map(ast::Record::entries);
                fields
                    .find_map(|it| ast::Pair::cast(it).filter(|it| it.key().text() == "value"))
                    .map_or(given, |it| it.value())
            });
            vec![of_member(object, name.text(), value)]
        }
        _ => Vec::new(),
    }
}

/// A declaration is no patch, and neither is an object's wiring of its own members, nor a module's export.
fn assigned(assign: ast::Assign<NodeRef<'_>>) -> Option<Patch<'_>> {
    let (target, value) = (assign.target(), assign.value());
    let object = ast::member(target.node).map(|(object, _)| target.at(object));
    let name = ast::last_name(target.node)?;
    let is_wiring = object.is_some_and(is_receiver) || ast::last_name(value.node) == Some(name);
    let variable = target.variable();
    let is_declaration = variable.is_some_and(|it| it.is_local() || it.declaration == target.node);
    let is_first_value = target.has(Flags::BINDS) && variable.is_none();
    let is_patch = !(is_wiring || is_declaration || is_first_value) || is_mock(value.node);
    // `globals()["name"]` is a variable.
    let object = object.filter(|object| !object.is(Kind::Call));
    is_patch.then(|| Patch { at: *assign, object, path: spelling(target.node), value: Some(value) })
}
