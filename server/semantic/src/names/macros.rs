//! The repository's own macros: which rule an invocation runs, and the items that invocations declare.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::MacroCapture;
use uphold_syntax::{Flags, Kind, Node};

use crate::View;

impl<'a> View<'a> {
    /// The rule that runs where a name such as `crate::check!` is invoked.
    pub(crate) fn macro_rule(&self, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let name = ast::last_name(code.node).filter(|_| ast::is_macro_name(code.node))?;
        let rules = self.rules_in_scope(code, name).or_else(|| self.rules_elsewhere(code, name))?;
        let invocation = code.parent()?.source();
        let fits = |rule: &&NodeRef<'a>| {
            rules.len() > 1
                && code
                    .language()
                    .match_macro(ast::Function::of(rule.node).parameter_list().source(), invocation)
                    .is_some()
        };
        rules.iter().find(fits).or(rules.last()).copied()
    }

    fn rules_in_scope(&self, code: NodeRef<'a>, name: &str) -> Option<Vec<NodeRef<'a>>> {
        let variable = code.outline.variable_at(name, code.node).filter(|_| code.is(Kind::Name))?;
        Some(code.outline.writes(variable).map(|rule| code.at(rule)).collect())
    }

    /// A macro is seen all over its crate, whichever way it is passed on, and in others if it is exported.
    fn rules_elsewhere(&self, code: NodeRef<'a>, written: &str) -> Option<Vec<NodeRef<'a>>> {
        let macros = code.language().data().modules().macros.as_ref()?;
        let root = ast::root_of(code.node).text().trim_end_matches('!');
        let import = code
            .imports()
            .find(|import| ast::local_name(import.node) == root && ast::imported_name(import.node).is_some());
        let renamed =
            import.filter(|_| code.is(Kind::Name)).and_then(|it| Some(format!("{}!", ast::imported_name(it.node)?)));
        let name = renamed.as_deref().unwrap_or(written);
        let module = import.map(|import| import.text()).or(code.is(Kind::Member).then_some(root));
        let source = match module {
            Some(module) => *self.import(code.file, module).files.first()?,
            None if macros.standard.iter().any(|standard| standard == name) => return None,
            None => code.file,
        };
        let crate_of = |file: FileId| self.program.module_name(file).into_iter().next();
        let mut definitions = self.macro_definitions(name, &macros.keyword);
        definitions.retain(|rules| {
            let (rule, home) = (rules[0], crate_of(rules[0].file));
            let is_for_tests = self.program.has_test_path(rule.file) || function::is_test_only(rule.node);
            let is_in_test = self.program.has_test_path(code.file) || function::is_test_only(code.node);
            let is_visible =
                home == crate_of(source) || (rule.has(Flags::PUBLIC) && self.may_use_crate(source, rule.file));
            is_visible && (is_in_test || !is_for_tests)
        });
        definitions
            .into_iter()
            .min_by_key(|rules| (rules[0].file != source, crate_of(rules[0].file) != crate_of(source)))
    }

    /// Whether a file, or the root of its crate, names the crate of another. A repository with no manifest is one crate.
    fn may_use_crate(&self, user: FileId, other: FileId) -> bool {
        let tree = self.program.language(user).and_then(|language| language.data().modules().tree.as_ref());
        let roots = tree.map(|tree| self.program.import(user, &tree.root).files.clone()).unwrap_or_default();
        let name = self.program.module_name(other).into_iter().next();
        name.is_none_or(|name| roots.into_iter().chain([user]).any(|file| self.mentions(file, &name)))
    }

    /// For each file that defines a macro outside its functions, the rules.
    fn macro_definitions(&self, name: &str, keyword: &str) -> Vec<Vec<NodeRef<'a>>> {
        let found = self.memo(("macro definitions", name), || {
            let defines = |file: &FileId| {
                let follows = |rest: &str| rest.trim_start_matches(['!', ' ']).starts_with(name.trim_end_matches('!'));
                self.mentions(*file, name)
                    && self.text(*file).is_ok_and(|text| text.as_str().split(keyword).any(follows))
            };
            let files = self.mentioning(keyword);
            let modules = files.iter().copied().filter(defines).filter_map(|file| self.module(file).ok());
            let rules =
                modules.flat_map(NodeRef::functions).filter(|it| it.text() == name && function::is_unit(it.node));
            rules.map(NodeRef::ptr).collect::<Vec<_>>()
        });
        let by_file = found.chunk_by(|left, right| left.file == right.file);
        by_file.map(|rules| rules.iter().map(|&rule| self.code(rule)).collect()).collect()
    }

    /// What the macros that a file invokes declare under a name: at its top, or else in the type `owner`.
    pub(super) fn macro_item(&self, file: FileId, owner: Option<&str>, name: &str) -> Option<NodeRef<'a>> {
        self.program.language(file)?.data().modules().macros.as_ref()?;
        let items = self.memo(("macro items", file), || {
            let mut items = Items::default();
            let Ok(module) = self.module(file) else { return items };
            let outside_functions = module.descendants_until(|node| node.is(Kind::Function));
            for invocation in outside_functions.filter(|node| call::is_item_macro(*node)).map(|it| module.at(it)) {
                let owner = function::class_of(invocation.node).map(Node::text);
                items.add(invocation, owner, &[]);
                if let Some(rule) = self.macro_rule(ast::Call::of(invocation).callee()) {
                    let captures = module
                        .language()
                        .match_macro(ast::Function::of(rule.node).parameter_list().source(), invocation.source());
                    if let Some(body) = ast::Function::of(rule).body() {
                        items.add(body, owner, &captures.unwrap_or_default());
                    }
                }
            }
            items
        });
        items.0.get(&(owner.map(SmolStr::from), name.into())).map(|&item| self.code(item))
    }
}

/// Declarations by their owner and their name.
#[derive(Default)]
struct Items(FxHashMap<(Option<SmolStr>, SmolStr), NodePtr>);

impl Items {
    /// Adds the functions, types, methods, modules and imports in some code, under each name that they are given.
    fn add(&mut self, code: NodeRef<'_>, owner: Option<&str>, captures: &[MacroCapture]) {
        let is_item = |it: Node<'_>| matches!(it.kind(), Kind::Function | Kind::Class | Kind::Namespace | Kind::Import);
        for item in code.descendants_until(is_item).filter(|node| is_item(*node)) {
            let declared = code.at(ast::Import::cast(item).and_then(ast::Import::local).unwrap_or(item));
            let given = captures.iter().filter(|(variable, _)| variable == declared.text());
            for name in given.map(|(_, name)| name.as_str()).chain([declared.text()]) {
                if item.is(Kind::Class) && owner.is_none() {
                    self.add(code.at(ast::Class::of(item).body()), Some(name), captures);
                }
                if !item.has(Flags::EXTENSION) {
                    self.0.insert((owner.map(SmolStr::from), name.into()), declared.ptr());
                }
            }
        }
    }
}
