//! What the change did to the product code, as far as that explains a change to tests.

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::{NodePtr, NodeRef};
use uphold_diff::Features;
use uphold_semantic::names::Callee;
use uphold_syntax::ast::call;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Flags, Kind};

use crate::code::{field_source, is_local};
use crate::context::{ChangedFile, Context};
use crate::product::words::{identifiers, is_in_identifier};
use crate::testing::model::term::Term;

/// Shorter texts are alike by chance.
const DISTINCTIVE_TEXT: usize = 4;
/// A shorter text is found inside another by chance.
const DISTINCTIVE_PART: usize = 10;
const STILL_ALIKE: f32 = 0.75;
/// How many such texts and names are looked for.
const MOST_PARTS: usize = 2000;

pub struct Source<'c, 'a> {
    context: &'c Context<'a>,
    /// How many more times each name or key is declared than it was.
    declared: FxHashMap<&'a str, i32>,
    /// The paths, names and texts that the changed product code had, and has no longer.
    gone: FxHashSet<&'a str>,
    /// The longer ones among those, in [`plain`] spelling.
    gone_parts: Vec<String>,
    removed_functions: FxHashMap<&'a str, Vec<NodePtr>>,
}

impl<'c, 'a> Source<'c, 'a> {
    pub fn new(context: &'c Context<'a>) -> Self {
        let (declared, gone, gone_parts, removed_functions) = Default::default();
        let mut source = Source { context, declared, gone, gone_parts, removed_functions };
        let mut remaining = FxHashSet::default();
        let was_test = |file: &ChangedFile<'_>| file.old.is_some_and(|old| context.review.roles.is_test(old.path));
        for file in context.files.iter().filter(|file| !file.is_test && !was_test(file) && file.new_error.is_none()) {
            source.gone.extend(file.new.is_none().then_some(file.path));
            for code in product_code(file.old_module()) {
                source.count(code, -1);
                let is_text = code.is(Kind::String) && code.text().len() >= DISTINCTIVE_TEXT;
                source.gone.extend((is_text || declares(code)).then(|| code.node.text()));
            }
            for code in product_code(file.new_module()) {
                source.count(code, 1);
                remaining.insert(code.node.text());
            }
        }
        for unit in context.functions.iter().filter(|unit| unit.old.is_some_and(|old| !context.is_test(old))) {
            let Some((old, name)) = unit.old.and_then(|old| Some((old, function::name(old.node)?))) else { continue };
            // A function that has another name and much other code is not the one that its tests were about.
            let is_alike = |new: &NodeRef<'_>| {
                let similarity = || Features::of_function(old).similarity(&Features::of_function(*new));
                function::name(new.node) == Some(name) || similarity() >= STILL_ALIKE
            };
            match unit.new.filter(is_alike) {
                Some(_) => _ = remaining.insert(name),
                None => source.removed_functions.entry(name).or_default().push(old.ptr()),
            }
        }
        source.gone.retain(|text| !text.is_empty() && !remaining.contains(text));
        source.gone_parts = parts_only_in(&source.gone, &remaining);
        source
    }

    fn count(&mut self, code: NodeRef<'a>, sign: i32) {
        if declares(code) {
            *self.declared.entry(code.node.text()).or_default() += sign;
        } else if ast::Let::cast(code).is_some_and(|it| it.value().is_none()) && function::class_of(code.node).is_some()
        {
            // A field's tags and annotations give it other names.
            for word in field_source(code.node).split('"').skip(1).step_by(2).flat_map(identifiers) {
                *self.declared.entry(word).or_default() += sign;
            }
        }
    }

    fn balance(&self, name: &str) -> i32 {
        self.declared.get(name).copied().unwrap_or_default()
    }

    /// Whether the product code declares a name or a key more often than it did.
    pub fn adds(&self, name: &str) -> bool {
        self.balance(name) > 0
    }

    /// Whether some test code reads a field that a type has lost, although another type may still have one of that name.
    pub fn drops_a_field_read_in(&self, code: NodeRef<'a>) -> bool {
        let mut fields = code.descendants().filter(|it| it.is(Kind::Member) && call::of_callee(*it).is_none());
        fields.any(|field| self.balance(field.text()) < 0)
    }

    fn renames(&self, old: &str, new: &str) -> bool {
        let is_renamed = |old: &str, new: &str| self.balance(old) < 0 && self.adds(new);
        old == new || is_renamed(old, new) || is_renamed(&old.to_uppercase(), &new.to_uppercase())
    }

    /// Whether two texts differ only in identifiers and keys that the product code renames.
    pub fn explains(&self, old: &str, new: &str) -> bool {
        self.renames(old, new)
            || (identifiers(old).count() == identifiers(new).count()
                && identifiers(old).zip(identifiers(new)).all(|(old, new)| self.renames(old, new))
                && old.replace(is_in_identifier, "") == new.replace(is_in_identifier, ""))
    }

    /// Whether some test code of the baseline uses product code that is gone.
    pub fn lost_what_is_used_in(&self, code: NodeRef<'a>) -> bool {
        code.descendants().map(|node| code.at(node)).any(|each| match each.kind() {
            Kind::Call => self.runs_removed_function(each),
            Kind::String => self.gone.contains(each.text()) || self.lost_what_is_named_in(each.text()),
            _ => self.gone.contains(each.text()) && !is_local(each),
        })
    }

    /// Whether a text holds a message, a key or a long name that is gone, in any style.
    pub fn lost_what_is_named_in(&self, text: &str) -> bool {
        let text = if self.gone_parts.is_empty() { String::new() } else { plain(text) };
        text.len() >= DISTINCTIVE_PART && self.gone_parts.iter().any(|part| text.contains(part))
    }

    pub fn lost_part_of(&self, term: &Term<'a>) -> bool {
        !self.gone.is_empty()
            && term.walk().any(|part| self.gone.contains(part.text.as_str()) && !is_local(part.origin))
    }

    fn runs_removed_function(&self, call: NodeRef<'a>) -> bool {
        let Some(removed) = ast::last_name(call::callee(call.node)).and_then(|name| self.removed_functions.get(name))
        else {
            return false;
        };
        matches!(self.context.old.callee(call), Callee::Function(callee) if removed.contains(&callee.ptr()))
    }
}

/// The distinctive stretches of some texts that no remaining text holds. A format's slots end a stretch.
fn parts_only_in(gone: &FxHashSet<&str>, remaining: &FxHashSet<&str>) -> Vec<String> {
    let stretches = gone.iter().flat_map(|text| text.split(['{', '}', '%', '\n'])).map(plain);
    let mut parts: Vec<_> = stretches.filter(|part| part.len() >= DISTINCTIVE_PART).collect();
    parts.sort();
    parts.truncate(MOST_PARTS);
    let long = remaining.iter().filter(|text| !parts.is_empty() && text.len() >= DISTINCTIVE_PART);
    let remaining = long.map(|text| plain(text)).collect::<Vec<_>>().join(" ");
    parts.retain(|part| !remaining.contains(part));
    parts
}

/// The letters and digits of a text, in lower case.
pub fn plain(text: &str) -> String {
    text.chars().filter(|each| each.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn product_code(module: Option<NodeRef<'_>>) -> impl Iterator<Item = NodeRef<'_>> {
    module
        .into_iter()
        .flat_map(|module| module.node.descendants_until(|node| node.has(Flags::TEST)).map(move |node| module.at(node)))
}

/// Whether a node gives a name to something that a test can use: a declaration, a parameter, a field or a key.
fn declares(code: NodeRef<'_>) -> bool {
    let Some(parent) = code.parent() else { return false };
    match code.kind() {
        Kind::Function | Kind::Class | Kind::Namespace | Kind::Export => !code.has(Flags::TEST),
        Kind::Name => code.has(Flags::BINDS) && !parent.is(Kind::Import) && (parent.is(Kind::Param) || !is_local(code)),
        Kind::Member => ast::Assign::cast(parent).is_some_and(|it| it.target() == code.node),
        Kind::String => ast::Pair::cast(parent).is_some_and(|it| it.key() == code.node) || parent.is(Kind::Index),
        _ => false,
    }
}
