//! One call, or one chain of calls, of a file of routes.

use uphold_db::NodeRef;
use uphold_grammars::route_files::{RouteFiles, Word};
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call};

use crate::View;
use crate::matching::initial_value;
use crate::routes::path::COMPUTED;

pub(super) struct Statement<'a> {
    data: &'static RouteFiles,
    /// The call that declares a route or a resource, if one does.
    pub declaration: Option<(Word, NodeRef<'a>)>,
    /// Each setting, with the call that has it, and its value.
    settings: Vec<(Word, NodeRef<'a>, Option<NodeRef<'a>>)>,
    /// The functions that hold further routes.
    pub bodies: Vec<NodeRef<'a>>,
}

impl<'a> Statement<'a> {
    pub fn of(code: NodeRef<'a>, data: &'static RouteFiles) -> Option<Self> {
        let inner = |link: &NodeRef<'a>| call::receiver(link.node).filter(|it| it.is(Kind::Call)).map(|it| link.at(it));
        let mut links = Vec::from_iter(std::iter::successors(Some(code).filter(|it| it.is(Kind::Call)), inner));
        links.reverse();
        let start = call::receiver(links.first()?.node).and_then(ast::last_name);
        if start != data.facade.as_deref() || (data.facade.is_none() && links.len() > 1) {
            return None;
        }
        let mut statement = Statement { data, declaration: None, settings: Vec::new(), bodies: Vec::new() };
        links.into_iter().for_each(|link| statement.read(link));
        Some(statement)
    }

    fn read(&mut self, link: NodeRef<'a>) {
        use Word::{ApiResources, Include, Mount, Resource, Resources, Root, Route, RouteForMethods};
        let arguments = || call::arguments(link.node).map(|argument| link.at(argument));
        let is_value = |it: &NodeRef<'a>| !matches!(it.kind(), Kind::Pair | Kind::Record | Kind::Function);
        match self.data.calls.get(call::callee(link.node).text()).copied() {
            Some(word @ (Route | RouteForMethods | Root | Mount | Include | Resources | ApiResources | Resource)) => {
                self.declaration = Some((word, link));
            }
            Some(word) if arguments().any(|it| is_value(&it)) => {
                self.settings.extend(arguments().filter(is_value).map(|value| (word, link, Some(value))));
            }
            Some(word) => self.settings.push((word, link, None)),
            None => {}
        }
        let entries =
            arguments().flat_map(|it| if it.is(Kind::Record) { it.node.children().collect() } else { vec![it.node] });
        for option in entries.filter_map(ast::Pair::cast) {
            let word = self.data.options.get(option.key().text());
            self.settings.extend(word.map(|&word| (word, link, Some(link.at(option.value())))));
        }
        self.bodies.extend(arguments().filter(|argument| argument.is(Kind::Function)));
    }

    pub fn has(&self, word: Word) -> bool {
        self.settings.iter().any(|(each, _, value)| *each == word && value.is_none_or(|it| it.text() != "false"))
    }

    /// Each value of a setting, after the call that has it.
    pub fn all(&self, word: Word) -> impl DoubleEndedIterator<Item = (NodeRef<'a>, NodeRef<'a>)> {
        self.settings
            .iter()
            .filter(move |(each, ..)| *each == word)
            .filter_map(|&(_, link, value)| Some((link, value?)))
    }

    pub fn get(&self, word: Word) -> Option<NodeRef<'a>> {
        self.all(word).next_back().map(|(_, value)| value)
    }

    /// Whether an argument only holds settings. A path or a class as a key is an operand.
    pub fn is_option(&self, argument: NodeRef<'a>) -> bool {
        let is_setting = |pair: ast::Pair<NodeRef<'a>>| {
            let key = pair.key();
            key.is(Kind::String)
                && (self.data.options.contains_key(key.text()) || !key.source().starts_with(['"', '\'']))
        };
        argument.is(Kind::Record) || ast::Pair::cast(argument).is_some_and(is_setting)
    }

    /// Whether `only` and `except` let an action in.
    pub fn admits(&self, action: &str) -> bool {
        let lists = |word| self.all(word).any(|(_, list)| values_of(list).any(|each| each.text() == action));
        (!self.has(Word::Only) || lists(Word::Only)) && !lists(Word::Except)
    }
}

/// The items of a list, or else the one value.
pub(super) fn values_of(value: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    let items: Vec<_> = if value.is(Kind::List) { value.node.children().collect() } else { vec![value.node] };
    items.into_iter().map(move |item| value.at(item))
}

/// A string, with a mark for each part that is computed.
pub(super) fn text_of<'a>(view: &View<'a>, written: NodeRef<'a>) -> String {
    let value = initial_value(view, written).filter(|it| it.is(Kind::String)).unwrap_or(written);
    match value.kind() {
        Kind::String => value.text().to_owned(),
        Kind::Null => String::new(),
        Kind::Template | Kind::Binary => value.children().map(|part| text_of(view, value.at(part))).collect(),
        _ => COMPUTED.to_owned(),
    }
}
