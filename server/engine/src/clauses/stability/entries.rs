//! The entries of a named list, set or map, in code or in a configuration file.

use uphold_config::{Tree, Value};
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_diff::hunks;
use uphold_semantic::View;
use uphold_semantic::matching::initial_value;
use uphold_semantic::operations::{Operation, operation};
use uphold_syntax::ast::{self, assignment, call, excerpt, function, peel};
use uphold_syntax::{Kind, Meaning, Node};

use crate::report::Location;

const DATA_FORMATS: [&str; 9] = ["yaml", "yml", "json", "jsonc", "json5", "toml", "properties", "ini", "cfg"];
/// How many constants a list may be made from. Any further one is an entry itself.
const MAX_CONSTANTS: usize = 1000;

pub struct Entry {
    /// Equal for entries that differ only in layout and quotes.
    pub key: String,
    pub shown: String,
    pub location: Location,
}

/// `PATHS` for `Settings.PATHS`.
pub fn last_part(name: &str) -> &str {
    name.rsplit(['.', ':']).next().unwrap_or(name)
}

/// The entries that a file gives a name, if it has that name; or why the file cannot be read.
pub fn of(view: &View<'_>, file: FileId, name: &str) -> Result<Option<Vec<Entry>>, String> {
    if view.program.language(file).is_some() {
        let module = view.module(file).map_err(ToString::to_string)?;
        return match view.has_word(file, last_part(name)) {
            true if !view.is_sound(file) => Err("it has a syntax error".to_owned()),
            true => Ok(Reader { view, entries: Vec::new(), followed: Vec::new() }.constant(module, name)),
            false => Ok(None),
        };
    }
    let extension = view.program.path(file).rsplit('.').next().unwrap_or_default().to_lowercase();
    let has_the_name = view.text(file).ok().is_none_or(|text| text.as_str().contains(last_part(name)));
    if !DATA_FORMATS.contains(&extension.as_str()) || !has_the_name {
        return Ok(None);
    }
    let documents = uphold_config::documents(view, file);
    let documents = documents.map_err(|it| format!("line {} is malformed: {}", it.line, it.reason))?;
    // Keys that come before any section are in one of this name.
    let trees = documents.iter().map(|tree| tree.get("default").filter(|_| extension == "properties").unwrap_or(tree));
    let entries = trees.filter_map(|tree| under_key(tree, name)).reduce(|all, more| [all, more].concat());
    let entry = |(key, line): (String, u32)| Entry {
        shown: format!("{:?}", uphold_secrets::mask(&key)),
        key,
        location: hunks::line_location(view.program, file, line),
    };
    Ok(entries.map(|entries| entries.into_iter().map(entry).collect()))
}

/// The entries at a dotted key, with their lines. A key may hold dots itself, or be that of one entry: `hosts[0]`.
fn under_key(tree: &Tree, path: &str) -> Option<Vec<(String, u32)>> {
    let below = |(key, value): &(String, Tree)| match (path.strip_prefix(key.as_str()), key.strip_prefix(path)) {
        (Some(""), _) => Some(items(value)),
        (Some(rest), _) => under_key(value, rest.strip_prefix('.')?),
        (_, Some(index)) if index.starts_with('[') => Some(items(value)),
        (_, rest) => Some(vec![(rest?.strip_prefix('.')?.to_owned(), value.line)]),
    };
    tree.items().iter().flat_map(Tree::entries).filter_map(below).reduce(|all, more| [all, more].concat())
}

fn items(collection: &Tree) -> Vec<(String, u32)> {
    match &collection.value {
        Value::Scalar(text) => {
            let items = text.split([',', '\n']).map(str::trim).filter(|it| !matches!(*it, "" | "\\" | "~" | "null"));
            items.map(|item| (item.to_owned(), collection.line)).collect()
        }
        Value::List(items) => items.iter().map(|item| (flattened(item), item.line)).collect(),
        Value::Map(entries) => {
            let with_its_own = |(key, value): &(String, Tree)| {
                let inner = if value.text().is_some() { Vec::new() } else { items(value) };
                let inner = inner.into_iter().map(|(item, line)| (format!("{key}: {item}"), line));
                Vec::from_iter([(key.clone(), value.line)].into_iter().chain(inner))
            };
            entries.iter().flat_map(with_its_own).collect()
        }
    }
}

fn flattened(tree: &Tree) -> String {
    match &tree.value {
        Value::Scalar(text) => text.clone(),
        Value::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(flattened)).join(", ")),
        Value::Map(entries) => {
            let mut entries = Vec::from_iter(entries.iter().map(|(key, value)| format!("{key}: {}", flattened(value))));
            entries.sort();
            format!("{{{}}}", entries.join(", "))
        }
    }
}

struct Reader<'r, 'a> {
    view: &'r View<'a>,
    entries: Vec<Entry>,
    /// The values of the constants that have been read.
    followed: Vec<NodePtr>,
}

impl<'a> Reader<'_, 'a> {
    /// What a module gives a constant, where it declares it and afterwards.
    fn constant(mut self, module: NodeRef<'a>, name: &str) -> Option<Vec<Entry>> {
        let owner = name.strip_suffix(last_part(name)).map(|it| last_part(it.trim_end_matches(['.', ':'])));
        let is_it = |code: Node<'a>| {
            let is_local = code.is(Kind::Name) && module.outline.variable(code).is_some_and(|it| it.is_local());
            let mut owners = code.ancestors().filter(|it| it.is(Kind::Class)).chain(ast::member(code).map(|it| it.0));
            let is_owned = owner.is_none_or(|owner| owner.is_empty() || owners.any(|it| it.text() == owner));
            ast::last_name(code) == Some(last_part(name)) && !is_local && is_owned
        };
        let mut is_there = false;
        for node in module.descendants().filter(|node| !function::is_test_only(*node) || node.is(Kind::Module)) {
            match assignment(node) {
                Some((target, value)) if is_it(target) && node.text() != "-" => {
                    is_there = true;
                    self.collection(module.at(value), "");
                }
                Some((target, _)) if ast::Index::cast(target).is_some_and(|it| is_it(it.object())) => {
                    self.entry(ast::Index::of(module.at(target)).index(), "");
                }
                None if node.is(Kind::Call) && call::receiver(node).is_some_and(is_it) => {
                    self.addition(module.at(node))
                }
                _ => {}
            }
        }
        (is_there || !self.entries.is_empty()).then_some(self.entries)
    }

    /// A call of one of the constant's methods.
    fn addition(&mut self, method: NodeRef<'a>) {
        let stores = matches!(operation(method.node), Some((Operation::Stores | Operation::Merges, _)));
        if stores || call::meaning(method.node) == Some(Meaning::Appends) {
            let arguments = Vec::from_iter(ast::Call::of(method).arguments());
            // A key comes before its value.
            let is_keyed = stores && arguments.len() == 2;
            arguments.into_iter().take(if is_keyed { 1 } else { usize::MAX }).for_each(|it| self.collection(it, ""));
        }
    }

    /// Adds the entries of a collection, however it is built. `within` is the key that holds it.
    fn collection(&mut self, code: NodeRef<'a>, within: &str) {
        let code = code.at(peel(code.node));
        let parts = |skipped: usize| code.children().skip(skipped).map(move |part| code.at(part));
        match code.kind() {
            Kind::Missing | Kind::Null => {}
            Kind::List => parts(0).for_each(|element| self.entry(element, within)),
            Kind::Record => parts(1).for_each(|field| self.entry(field, within)),
            Kind::Pair => self.entry(code, within),
            Kind::Spread | Kind::Or => parts(0).for_each(|part| self.collection(part, within)),
            Kind::Binary if matches!(code.text(), "+" | "|") => parts(0).for_each(|it| self.collection(it, within)),
            Kind::If => parts(1).for_each(|branch| self.collection(branch, within)),
            Kind::Function => {
                let results = function::returns(code.node).flat_map(Node::children);
                results.for_each(|result| self.collection(code.at(result), within));
            }
            Kind::Call => {
                // `List` in `List.of(…)` is no collection.
                let is_value =
                    |it: &NodeRef<'a>| ast::last_name(it.node).is_none() || initial_value(self.view, *it).is_some();
                let receiver = call::receiver(code.node).map(|it| code.at(it)).filter(is_value);
                receiver.into_iter().chain(parts(1)).for_each(|operand| self.collection(operand, within));
            }
            _ => match initial_value(self.view, code).filter(|_| self.followed.len() < MAX_CONSTANTS) {
                Some(value) if self.followed.contains(&value.ptr()) => {}
                Some(value) => {
                    self.followed.push(value.ptr());
                    self.collection(value, within);
                }
                None => self.entry(code, within),
            },
        }
    }

    fn entry(&mut self, code: NodeRef<'a>, within: &str) {
        if let Some(spread) = ast::Spread::cast(code) {
            return self.collection(spread.value(), within);
        }
        let pair = ast::Pair::cast(code);
        let written = pair.map_or(code, ast::Pair::key);
        let value = initial_value(self.view, written).filter(|it| it.size() == 1).unwrap_or(written);
        let key = format!("{within}{:?}", Vec::from_iter(value.descendants().map(|it| (it.kind(), it.text()))));
        let shown = format!("`{}`", excerpt(written.node));
        self.entries.push(Entry { key: key.clone(), shown, location: written.location() });
        if let Some(inner) = pair.map(ast::Pair::value).filter(|it| matches!(it.kind(), Kind::List | Kind::Record)) {
            self.collection(inner, &key);
        }
    }
}
