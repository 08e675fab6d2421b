//! Completion of keywords, paths and names.

use std::collections::{BTreeMap, BTreeSet};

use tower_lsp::lsp_types::{CompletionItem, CompletionItemKind, Position, Range, TextEdit};
use tree_sitter::Node;
use uphold_contract::{Place, REVIEW_CHECKS};
use uphold_engine::Snapshot;

use super::ContractDocument;

const GLOB: &str = "\"GLOB\"";

pub enum Wanted {
    Words(Vec<CompletionItem>),
    /// Only the analysis knows the repository's files.
    Paths(TypedPath),
    /// Keywords, and names from the repository's code.
    Names(Vec<CompletionItem>, TypedName),
}

/// The name of a function or class that is being typed.
pub struct TypedName {
    pub wanted: Nameable,
    pub text: String,
    pub range: Range,
    /// Of the cursor, in the file.
    pub offset: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nameable {
    Function,
    Class,
    Either,
    /// A function that a pattern calls.
    Called,
}

/// A glob that is being typed.
pub struct TypedPath {
    /// Up to and including its last `/`.
    folder: String,
    /// The rest.
    range: Range,
}

pub fn at(file: &ContractDocument<'_>, position: Position) -> Option<Wanted> {
    let (tree, source, cursor) = (file.tree()?, file.text.as_str(), file.offset(position));
    let root = tree.root_node();
    let holds_cursor = |block: &Node<'_>| {
        let mut walk = block.walk();
        let mut braces = block.children(&mut walk).filter(|child| child.end_byte() <= cursor).map(|it| it.kind());
        braces.any(|kind| kind == "{") && !braces.any(|kind| kind == "}")
    };
    let block =
        root.children(&mut root.walk()).take_while(|it| it.start_byte() < cursor).filter(|it| !it.is_extra()).last();
    let block = block.filter(holds_cursor);
    let mut tokens = statement_before(block.unwrap_or(root), source, cursor);

    let is_closed = |token: &Node<'_>| token.end_byte() == cursor && matches!(token.kind(), "string" | "pattern" | ",");
    let current = tokens.pop_if(|token| cursor <= token.end_byte() && !is_closed(token));
    let typed = current.map_or("", |token| &source[token.start_byte()..cursor]);
    let next = next_words(block.map_or("", |block| block.kind()), &tokens, source);
    let ending_here = |text: &str| file.ruler().bytes(cursor - text.len()..cursor);
    if let Some(path) = typed.strip_prefix('"') {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        return next
            .contains(GLOB)
            .then(|| Wanted::Paths(TypedPath { folder: folder.into(), range: ending_here(name) }));
    }
    let name =
        |wanted, text: &str| TypedName { wanted, text: text.to_owned(), range: ending_here(text), offset: cursor };
    if typed.starts_with('`') {
        let word = typed.rsplit(|each: char| !each.is_alphanumeric() && each != '_' && each != '$').next()?;
        return word
            .starts_with(|first: char| first.is_alphabetic() || first == '_')
            .then(|| Wanted::Names(Vec::new(), name(Nameable::Called, word)));
    }
    let keywords = next.iter().filter(|word| word.starts_with(char::is_lowercase));
    let items = keywords.map(|word| item(word, CompletionItemKind::KEYWORD, ending_here(typed))).collect();
    let words: Vec<&str> = tokens.iter().map(|token| &source[token.byte_range()]).collect();
    let wanted = match words[..] {
        _ if !next.contains("NAME") => None,
        ["on", .., "class" | "extends"] => Some(Nameable::Class),
        ["on", ..] => Some(Nameable::Function),
        ["except", "on", ..] => Some(Nameable::Either),
        _ => None,
    };
    (!typed.starts_with('#')).then(|| match wanted {
        Some(wanted) => Wanted::Names(items, name(wanted, typed)),
        None => Wanted::Words(items),
    })
}

/// The tokens of the statement at the cursor that start before it.
fn statement_before<'a>(block: Node<'a>, source: &str, cursor: usize) -> Vec<Node<'a>> {
    let (mut tokens, mut pending) = (Vec::<Node<'a>>::new(), vec![block]);
    let has_ended = |tokens: &[Node<'_>], at: usize| {
        let last = tokens.iter().rfind(|token| !token.is_extra()).or(tokens.last());
        last.is_some_and(|it| it.kind() != "," && source.get(it.end_byte()..at).is_some_and(|gap| gap.contains('\n')))
    };
    while let Some(node) = pending.pop().filter(|node| node.start_byte() < cursor) {
        if node.child_count() > 0 {
            pending.extend(node.children(&mut node.walk()).collect::<Vec<_>>().into_iter().rev());
        } else if node.kind() == "{" {
            tokens.clear();
        } else if !node.is_extra() || cursor <= node.end_byte() {
            if has_ended(&tokens, node.start_byte()) {
                tokens.clear();
            }
            tokens.push(node);
        }
    }
    if has_ended(&tokens, cursor) { Vec::new() } else { tokens }
}

/// The keywords and placeholders that can follow some tokens in a kind of block.
fn next_words(block: &str, tokens: &[Node<'_>], source: &str) -> BTreeSet<&'static str> {
    let Some(place) = Place::ALL.into_iter().find(|place| place.keyword() == block) else {
        return Place::ALL.map(Place::keyword).into_iter().filter(|_| tokens.is_empty()).collect();
    };
    let mut words = Vec::new();
    for word in tokens.iter().map(|token| &source[token.byte_range()]) {
        // A form has one pattern, or one glob before `requires`, where a line may have several.
        if word == "or" || (word == "," && matches!(words[..], ["change", glob] if glob != "only")) {
            _ = words.pop()
        } else {
            words.push(word)
        }
    }
    let mut next = BTreeSet::new();
    place.forms().for_each(|form| follow(form.text, form.tails, &words, &mut next));
    match words[..] {
        ["check"] if place == Place::Settings => next.extend(REVIEW_CHECKS),
        ["retire" | "adopt", "files", ..] => _ = next.insert(GLOB),
        [.., last] if last.starts_with('`') => _ = next.insert("or"),
        _ => {}
    }
    next
}

/// Reads words by a form and then by any of its tails, and collects the elements that can come after them.
fn follow(form: &'static str, tails: &[&'static str], mut words: &[&str], next: &mut BTreeSet<&'static str>) {
    let fits = |word: &str, element: &str| match element.as_bytes() {
        [quote @ (b'`' | b'"'), ..] => word.as_bytes().first() == Some(quote),
        [b'A'..=b'Z' | b'$', ..] => !word.starts_with(['`', '"', ',']),
        _ => element.split('|').any(|keyword| keyword == word),
    };
    for element in form.split(' ') {
        match words.split_first() {
            None => return next.extend(element.split('|')),
            Some((word, rest)) if fits(word, element) => words = rest,
            Some(_) => return,
        }
    }
    for tail in tails {
        let rest = tails.iter().copied().filter(|other| other != tail || tail.starts_with(','));
        follow(tail, &Vec::from_iter(rest), words, next);
    }
}

impl TypedPath {
    /// What the typed folder holds. `contract` is the path of the file that it is typed in.
    pub fn complete(&self, contract: &str, snapshot: &Snapshot) -> Vec<CompletionItem> {
        let folder = match self.folder.strip_prefix("./") {
            Some(rest) => format!("{}{rest}", &contract[..contract.rfind('/').map_or(0, |slash| slash + 1)]),
            None => self.folder.clone(),
        };
        let inside = snapshot.files().filter_map(|(path, _)| path.strip_prefix(&folder));
        let entries: BTreeMap<&str, CompletionItemKind> = inside
            .map(|rest| match rest.split_once('/') {
                Some((name, _)) => (name, CompletionItemKind::FOLDER),
                None => (rest, CompletionItemKind::FILE),
            })
            .collect();
        entries.into_iter().map(|(name, kind)| item(name, kind, self.range)).collect()
    }
}

pub fn item(label: &str, kind: CompletionItemKind, replaces: Range) -> CompletionItem {
    let text_edit = Some(TextEdit::new(replaces, label.to_owned()).into());
    CompletionItem { label: label.to_owned(), kind: Some(kind), text_edit, ..CompletionItem::default() }
}
