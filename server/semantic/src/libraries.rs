//! Which row of `grammars/libraries` some code matches.

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_grammars::library::{NamePattern, Row, name_parts};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning};

pub use uphold_grammars::library::{Effect, Timing};

use crate::View;
use crate::names::Definition;
use crate::variables::{initializer, last_write};

/// Bounds the work on one name, which a cycle of aliases would make endless. Past it, code matches no row.
const MAX_STEPS: u32 = 64;

/// What outside code is called, from its package down. A call's result and a type's object go by the name of the
/// function or the type.
#[derive(Clone)]
pub(crate) struct OutsideName {
    pub parts: Vec<SmolStr>,
    /// Whether it starts with a package. A name that nothing declares comes from a prelude or a wildcard import.
    pub is_qualified: bool,
}

impl OutsideName {
    pub fn qualified(name: &str) -> OutsideName {
        OutsideName { parts: name_parts(name).map(SmolStr::from).collect(), is_qualified: true }
    }

    fn imported(import: NodeRef<'_>) -> OutsideName {
        OutsideName::qualified(&import.language().module_parts(import.text()).join("."))
    }

    /// Whether it is what a pattern names, or a part of that.
    pub fn starts_with(&self, pattern: &NamePattern) -> bool {
        let parts: Vec<&str> = self.parts.iter().map(SmolStr::as_str).collect();
        let is_it = |head: &[&str]| if self.is_qualified { pattern.matches(head) } else { pattern.ends_with(head) };
        (1..=parts.len()).any(|length| is_it(&parts[..length]))
    }

    pub fn matches(&self, pattern: &NamePattern) -> bool {
        let parts: Vec<&str> = self.parts.iter().map(SmolStr::as_str).collect();
        if self.is_qualified { pattern.matches(&parts) } else { pattern.matches_unqualified(&parts) }
    }
}

impl<'a> View<'a> {
    /// The row that describes a call of a library, or an expression that names one of its objects.
    pub fn library_row(&self, code: NodeRef<'a>) -> Option<&'static Row> {
        *self.memo(("library row", code.ptr()), || {
            let code = self.code(code.ptr());
            let named = if code.is(Kind::Call) { code.at(call::callee(code.node)) } else { code };
            let names = self.outside_names(named);
            let mut rows = code.language().data().libraries().flat_map(|library| &library.rows);
            rows.find(|row| row.names.iter().any(|pattern| names.iter().any(|name| name.matches(pattern))))
        })
    }

    /// Whether two calls are of the same function of the same library.
    pub fn call_the_same_outside_code(&self, left: NodeRef<'a>, right: NodeRef<'a>) -> bool {
        let [left, right] = [left, right].map(|it| self.outside_names(it.at(call::callee(it.node))));
        left.iter().any(|name| name.is_qualified && right.iter().any(|other| other.parts == name.parts))
    }

    /// Whether a call reads, writes or opens a file. Most calls are ruled out by their last name.
    pub fn file_effect(&self, call: NodeRef<'a>) -> Option<Effect> {
        let is_on_file =
            |it: &Effect| matches!(it, Effect::ReadFile { .. } | Effect::WriteFile { .. } | Effect::OpenFile { .. });
        let names = self.memo(("calls on files", call.language()), || {
            let rows = call.language().data().libraries().flat_map(|library| &library.rows);
            let patterns = rows.filter(|row| is_on_file(&row.does)).flat_map(|row| &row.names);
            Vec::from_iter(patterns.filter_map(NamePattern::last))
        });
        let may_be_one = call.is(Kind::Call) && names.contains(&call::callee(call.node).text());
        may_be_one.then(|| self.library_row(call))?.map(|row| row.does).filter(is_on_file)
    }

    /// What the outside code is called that an expression names or comes from.
    pub(crate) fn outside_names(&self, code: NodeRef<'a>) -> Vec<OutsideName> {
        Namer { view: self, steps: 0 }.names(code)
    }
}

struct Namer<'v, 'a> {
    view: &'v View<'a>,
    steps: u32,
}

impl<'a> Namer<'_, 'a> {
    fn names(&mut self, code: NodeRef<'a>) -> Vec<OutsideName> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Vec::new();
        }
        let code = code.at(ast::peel(code.node));
        match code.kind() {
            Kind::Load => vec![OutsideName::imported(code)],
            Kind::Type => ast::Type::of(code).path().map(|path| self.names(path)).unwrap_or_default(),
            Kind::Record => ast::Record::of(code).type_path().map(|path| self.names(path)).unwrap_or_default(),
            Kind::Or => code.children().flat_map(|side| self.names(code.at(side))).collect(),
            Kind::Call => self.of_result(code),
            Kind::Name | Kind::Member | Kind::Index => self.of_name(code),
            _ => Vec::new(),
        }
    }

    fn of_result(&mut self, call: NodeRef<'a>) -> Vec<OutsideName> {
        if let Some((Meaning::Unwraps | Meaning::Copies | Meaning::Binds, operand)) = call::known(call.node) {
            return self.names(call.at(operand));
        }
        let callee = call.at(call::callee(call.node));
        let Definition::Function(function) = self.view.resolve(callee) else { return self.names(callee) };
        let declared = ast::Function::of(function.node).result_type();
        let results = declared
            .into_iter()
            .chain(function::returns(function.node).filter_map(|exit| ast::Return::of(exit).value()));
        results.flat_map(|result| self.names(function.at(result))).collect()
    }

    fn of_name(&mut self, code: NodeRef<'a>) -> Vec<OutsideName> {
        let definition = self.view.resolve(code);
        match definition {
            Definition::Function(function) if function::body(function.node).is_some() => return Vec::new(),
            Definition::Class(class) | Definition::Instance(class) | Definition::Inherited(class) => {
                return self.of_bases(class);
            }
            _ => {}
        }
        if let Some(declaration) = self.view.declaration(code) {
            let latest = last_write(code).filter(|write| *write != declaration);
            return latest.into_iter().chain([declaration]).flat_map(|target| self.of_target(target)).collect();
        }
        if let Some((object, member)) = ast::member(code.node) {
            return with_member(self.names(code.at(object)), member);
        }
        if code.is(Kind::Name) { self.of_foreign_name(code) } else { Vec::new() }
    }

    /// A class of the repository has the members of the outside classes that it inherits from.
    fn of_bases(&mut self, class: NodeRef<'a>) -> Vec<OutsideName> {
        ast::Class::of(class).bases().flat_map(|base| self.names(base)).collect()
    }

    fn of_target(&mut self, target: NodeRef<'a>) -> Vec<OutsideName> {
        let given = initializer(target);
        let is_parameter = ast::declarer(target.node).is_some_and(|declarer| declarer.is(Kind::Param));
        let mut names: Vec<_> = given.declared_type.iter().chain(&given.value).flat_map(|it| self.names(*it)).collect();
        if let Some(pair) = target.parent().and_then(ast::Pair::cast) {
            return with_member(names, pair.key().text());
        }
        if is_parameter && names.is_empty() {
            let customary = target.language().data().libraries().filter_map(|it| it.parameters.get(target.text()));
            names.extend(customary.map(|name| OutsideName::qualified(name)));
        }
        names
    }

    /// A name that is imported, or that nothing declares.
    fn of_foreign_name(&mut self, name: NodeRef<'a>) -> Vec<OutsideName> {
        let Some(variable) = name.outline.variable(name.node) else {
            // The namespace with no name is no file's own, and holds the standard library.
            let is_outermost = |import: &NodeRef<'a>| import.text() == name.language().data().module_separator;
            let may_be_outside = |import: &NodeRef<'a>| !import.has(Flags::INERT) || is_outermost(import);
            let wildcards = name.imports().filter(|import| import.has(Flags::WILDCARD) && may_be_outside(import));
            let shared = self.view.global_imports(name);
            let globals = name.language().data().globals.iter().map(String::as_str);
            let globals = globals.chain(shared.iter().map(SmolStr::as_str)).map(OutsideName::qualified);
            let mut names = with_member(wildcards.map(OutsideName::imported).chain(globals).collect(), name.text());
            names.push(OutsideName { parts: vec![name.text().into()], is_qualified: false });
            return names;
        };
        let Some(import) = variable.declaration.parent().filter(|parent| parent.is(Kind::Import)) else {
            return Vec::new();
        };
        if !self.view.imported_files(name.at(import)).is_empty() {
            return Vec::new();
        }
        let module = vec![OutsideName::imported(name.at(import))];
        match ast::Import::of(import).imported().filter(|item| item.text() != "default") {
            Some(item) => with_member(module, item.text()),
            None => module,
        }
    }
}

pub(crate) fn with_member(mut names: Vec<OutsideName>, member: &str) -> Vec<OutsideName> {
    names.iter_mut().for_each(|name| name.parts.push(member.into()));
    names
}
