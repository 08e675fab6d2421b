//! Finds the tests that a runner would collect from a file.

use crate::product::first_argument;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use uphold_db::NodeRef;
use uphold_engine::Roles;
use uphold_engine::report::Location;
use uphold_grammars::testing::{Role, TestingData};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Modifiers, Node, NodeId, Scoping, Span};

use super::names::{data, declaring_chain, decorators};
use crate::code::has_modifier;
use crate::findings::head_location;
use crate::lexicon::LEXICON;

#[derive(Clone)]
pub struct Test<'a> {
    /// The function, or the call that takes it.
    pub code: NodeRef<'a>,
    /// `None` for a test that is only announced, or that a macro writes.
    pub function: Option<NodeRef<'a>>,
    pub name: &'a str,
    /// The names of the classes, modules and groups around it, outermost first.
    pub suites: Vec<&'a str>,
    /// Changes when the test does, or the marks, tables and set-up around it.
    pub(crate) signature: u64,
    /// It replaces an earlier test of the same name.
    pub(crate) is_redefinition: bool,
    /// All the tests of its file, in order.
    pub(crate) siblings: Rc<[NodeId]>,
}

impl<'a> Test<'a> {
    fn new(code: NodeRef<'a>, function: Option<NodeRef<'a>>, name: &'a str, suites: Vec<&'a str>) -> Self {
        Test { code, function, name, suites, signature: 0, is_redefinition: false, siblings: [].into() }
    }

    /// A function that asserts on behalf of tests, to be compared as if it were one.
    pub(crate) fn of_helper(function: NodeRef<'a>) -> Self {
        Test::new(function, Some(function), function::name(function.node).unwrap_or_default(), Vec::new())
    }

    pub(crate) fn is_helper(&self) -> bool {
        self.siblings.is_empty()
    }

    pub fn location(&self) -> Location {
        if self.code.is(Kind::Function) { self.code.name_location() } else { head_location(self.code) }
    }

    /// Whether a node of the test's file is a test or holds one.
    pub(crate) fn has_tests_in(&self, node: Node<'_>) -> bool {
        holds_any(node, &self.siblings)
    }
}

pub fn holds_any(node: Node<'_>, tests: &[NodeId]) -> bool {
    tests.get(tests.partition_point(|id| *id < node.id())).is_some_and(|id| *id < node.end())
}

/// The tests of a file, in order.
pub fn tests_in<'a>(module: NodeRef<'a>, roles: &Roles) -> Vec<Test<'a>> {
    let data = data(module.language());
    let is_test_file = roles.is_test(module.path);
    let in_test_folder = || module.path.split('/').any(|part| data.folders.iter().any(|folder| folder == part));
    if !is_test_file && !data.inline && !in_test_folder() {
        return Vec::new();
    }
    let registers = |call: &NodeRef<'a>| data.lists(Role::Registers, call::callee(call.node).text());
    let registrations: Vec<_> = module.calls().filter(registers).collect();
    let names = registrations.iter().filter_map(|it| first_argument(it.node)).map(Node::text);
    let registered = (!registrations.is_empty()).then(|| names.collect());
    let mut finder = Finder { module, data, is_test_file, registered, suites: Vec::new(), found: Vec::new() };
    finder.visit(module.node);
    let mut tests = finder.found;
    let siblings: Rc<[NodeId]> = tests.iter().map(|test| test.code.id()).collect();
    if module.language().data().scoping == Scoping::Function {
        // A second function of the same name replaces the first.
        let last: FxHashMap<_, _> = tests.iter().map(|test| ((test.code.parent(), test.name), test.code)).collect();
        let mut seen = FxHashSet::default();
        tests.retain_mut(|test| {
            let key = (test.code.parent(), test.name);
            test.is_redefinition = !seen.insert(key);
            last[&key] == test.code
        });
    }
    let tags = build_tag(module).map(|span| module.node.file().text().slice(span));
    let mut surroundings = FxHashMap::default();
    for test in &mut tests {
        let mut hasher = FxHasher::default();
        (tags, test.code.fingerprint(), example_output(test.code).map(|(_, text)| text)).hash(&mut hasher);
        for outer in test.code.ancestors() {
            surroundings.entry(outer).or_insert_with(|| surrounding(outer, &siblings)).hash(&mut hasher);
        }
        (test.signature, test.siblings) = (hasher.finish(), siblings.clone());
    }
    tests
}

/// A hash of the parts of a node that hold no test. Shared declarations are left out: few tests depend on each.
fn surrounding(outer: Node<'_>, tests: &[NodeId]) -> u64 {
    let mut hasher = FxHasher::default();
    for part in outer.children().filter(|part| !holds_any(*part, tests) && !is_shared(*part)) {
        part.fingerprint().hash(&mut hasher);
    }
    hasher.finish()
}

/// Whether a statement declares something at the level of a module.
pub fn is_shared(statement: Node<'_>) -> bool {
    let is_top = |block: Node<'_>| block.is(Kind::Module) || block.parent().is_some_and(|it| it.is(Kind::Namespace));
    let declares = match ast::assignment(statement) {
        Some((target, _)) => {
            let data = data(statement.file().language());
            let is_mark = [Role::Marks, Role::SkipUnless].iter().any(|role| data.lists(*role, target.text()));
            !is_mark && !matches!(target.kind(), Kind::Member | Kind::Index)
        }
        None => matches!(statement.kind(), Kind::Function | Kind::Class | Kind::Namespace | Kind::Import),
    };
    declares && statement.parent().is_some_and(is_top)
}

/// The line that limits where a file is built.
pub fn build_tag(module: NodeRef<'_>) -> Option<Span> {
    let (text, tags) = (module.node.file().text(), &data(module.language()).build_tags);
    let lines = (1..=text.line_count()).take_while(|_| !tags.is_empty());
    let mut header = lines.take_while(|line| !text.line(*line).starts_with(char::is_lowercase));
    header.find(|line| tags.iter().any(|tag| text.line(*line).starts_with(tag))).map(|line| text.line_span(line))
}

/// Where the comment starts that says what an example must print, and what it says.
pub fn example_output(function: NodeRef<'_>) -> Option<(Span, String)> {
    let (prefix, heading) = data(function.language()).examples.as_ref()?;
    let comments = function.text().starts_with(prefix).then(|| function.node.file().comments(function.span()))?;
    let plain = |comment: &str| comment.trim_start_matches('/').trim().to_owned();
    let first = comments.iter().rposition(|comment| plain(comment.text).starts_with(heading))?;
    let lines: Vec<String> = comments[first..].iter().map(|comment| plain(comment.text)).collect();
    Some((comments[first].span, lines.join("\n")[heading.len()..].trim().to_owned()))
}

struct Finder<'a> {
    module: NodeRef<'a>,
    data: &'static TestingData,
    is_test_file: bool,
    /// The functions that the file hands to the runner, if it does that itself.
    registered: Option<FxHashSet<&'a str>>,
    suites: Vec<&'a str>,
    found: Vec<Test<'a>>,
}

impl<'a> Finder<'a> {
    fn visit(&mut self, node: Node<'a>) {
        let declares_by_call = self.data.roles.contains_key(&Role::Suite);
        match node.kind() {
            Kind::Function if self.is_test(node) => self.add(node, Some(node), node.text()),
            Kind::Function if !declares_by_call => {}
            Kind::Class if !self.is_collected(node) => {}
            Kind::Class | Kind::Namespace => self.visit_suite(node, node.text()),
            Kind::Call if declares_by_call => match self.declared_by(node) {
                Some(Role::Test) => self.add(node, body_of(node), title(node)),
                Some(_) => self.visit_suite(node, title(node)),
                None => self.visit_parts(node),
            },
            Kind::Call if self.is_macro_test(node) => {
                self.add(node, body_of(node), first_argument(node).map_or("", Node::text))
            }
            _ => self.visit_parts(node),
        }
    }

    fn visit_parts(&mut self, node: Node<'a>) {
        node.children().filter(|part| part.size() > 2).for_each(|part| self.visit(part));
    }

    fn visit_suite(&mut self, node: Node<'a>, name: &'a str) {
        self.suites.push(name);
        self.visit_parts(node);
        self.suites.pop();
    }

    fn add(&mut self, node: Node<'a>, function: Option<Node<'a>>, name: &'a str) {
        let (code, function) = (self.module.at(node), function.map(|function| self.module.at(function)));
        self.found.push(Test::new(code, function, name, self.suites.clone()));
    }

    fn is_test(&self, function: Node<'a>) -> bool {
        let has = |role| decorators(function).any(|decorator| self.data.lists(role, decorator.name));
        let name = function.text();
        if let Some(registered) = &self.registered {
            return registered.contains(name) && function::body(function).is_some();
        }
        let is_named = self.data.test_prefixes.iter().any(|prefix| {
            let rest = name.strip_prefix(prefix.as_str());
            // `Testimony` is no test where names are capitalised.
            rest.is_some_and(|rest| prefix.starts_with(char::is_lowercase) || !rest.starts_with(char::is_lowercase))
        });
        let is_example = example_output(self.module.at(function)).is_some();
        function::body(function).is_some()
            && !self.lacks_suite_mark(function)
            && !function.has(Flags::GETTER)
            && !self.data.hiding_modifiers.iter().any(|word| has_modifier(function, word))
            && (self.data.hiding_modifiers.is_empty() || !function.has_modifier(Modifiers::PRIVATE))
            && (has(Role::Test)
                || is_example
                || (is_named && !has(Role::Fixture) && !self.data.lists(Role::NotTest, name)))
    }

    /// Whether a test's class needs a decorator for the runner to find it, and can get that from nowhere else.
    fn lacks_suite_mark(&self, test: Node<'a>) -> bool {
        let Some(mark) = decorators(test).find_map(|it| self.data.suite_marks.get(it.name)) else { return false };
        function::class_of(test).is_some_and(|class| {
            let is_a_part = class.has(Flags::PARTIAL) || class.has_modifier(Modifiers::ABSTRACT);
            !is_a_part && !decorators(class).any(|it| it.name.contains(mark.as_str()))
        })
    }

    fn is_collected(&self, class: Node<'a>) -> bool {
        let (name, prefixes) = (class.text(), &self.data.suite_prefixes);
        let bases = |class: Node<'a>| ast::Class::of(class).bases().map(Node::text).filter(|base| *base != "object");
        let classes = self.module.classes().map(|class| class.node);
        if self.data.roles.contains_key(&Role::Nested) && function::class_of(class).is_some() {
            return has_modifier(class, "static")
                || class.has_modifier(Modifiers::ABSTRACT)
                || class.has(Flags::INTERFACE)
                || decorators(class).any(|decorator| self.data.lists(Role::Nested, decorator.name))
                || classes.flat_map(bases).any(|base| base == name);
        }
        prefixes.is_empty()
            || prefixes.iter().any(|prefix| name.starts_with(prefix))
            || bases(class).next().is_some()
            || classes.flat_map(bases).any(|base| base == name)
            || LEXICON.tests.base_classes.occurs_in(name)
    }

    fn declared_by(&self, call: Node<'a>) -> Option<Role> {
        // In `it("a", body)->skip("why")`, the first call is the declaration.
        if call::receiver(call).is_some_and(|inner| inner.is(Kind::Call) && body_of(inner).is_some())
            && body_of(call).is_none()
        {
            return None;
        }
        let has_title = first_argument(call).is_some_and(|it| matches!(it.kind(), Kind::String | Kind::Template));
        if !has_title && body_of(call).is_none() {
            return None;
        }
        let (links, _) = declaring_chain(self.module.at(call));
        let has = |role| links.iter().any(|link| self.data.lists(role, link.name));
        let root = links.first().filter(|root| root.word.is(Kind::Name))?.name;
        let is_declaration = self.data.lists(Role::Test, root) || self.data.lists(Role::Suite, root);
        let is_complete = body_of(call).is_some() || links.len() == 1 || has(Role::Skip);
        (is_declaration && is_complete && !has(Role::Hook))
            .then(|| if has(Role::Suite) { Role::Suite } else { Role::Test })
    }

    fn is_macro_test(&self, call: Node<'a>) -> bool {
        let Some(name) = first_argument(call) else { return false };
        self.data.macro_tests
            && ast::is_statement(ast::statement_of(call))
            && name.is(Kind::Name)
            && name.text().starts_with(char::is_lowercase)
            && call::arguments(call).count() > 1
            && (self.is_test_file || call.ancestors().any(|outer| outer.has(Flags::TEST)))
    }
}

pub fn title(call: Node<'_>) -> &str {
    let Some(first) = first_argument(call) else { return "" };
    match first.kind() {
        Kind::String => first.text(),
        Kind::Function => "",
        // `test("title").config(enabled = false) { … }`
        Kind::Pair if let Some(earlier) = call::receiver(call).filter(|it| it.is(Kind::Call)) => title(earlier),
        _ => first.source().trim_matches('`'),
    }
}

/// The function that a call takes as a test's body, perhaps through a wrapper.
pub fn body_of(call: Node<'_>) -> Option<Node<'_>> {
    call::callback(call).and_then(|last| if last.is(Kind::Function) { Some(last) } else { body_of(last) })
}
