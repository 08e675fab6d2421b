//! The filters that an action inherits, from the bases of its controller and the modules that it includes.
//!
//! Those of its own class that start before it are statements of the action. For the others, each declaration has a
//! function of its own, which is called where the action has a mark for that.

use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::function::Stage;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use crate::View;

impl<'a> View<'a> {
    pub(super) fn inherited_filters(&self, mark: NodeRef<'a>) -> Vec<NodePtr> {
        function::enclosing(mark.node).map(|action| self.filters_of(mark.at(action), false)).unwrap_or_default()
    }

    /// The functions of an action's filters, in the order in which they run. `with_own` adds those of its own class.
    pub fn filters_of(&self, action: NodeRef<'a>, with_own: bool) -> Vec<NodePtr> {
        let Some(own) = function::class_of(action.node).map(|class| action.at(class)) else { return Vec::new() };
        let words = &action.language().data().filters;
        let mut chain: Vec<((Option<&str>, Stage), NodePtr)> = Vec::new();
        for class in self.lineage(own).into_iter().rev() {
            let body = ast::Class::of(class.node).body();
            let is_method = |node: Node<'_>| node.is(Kind::Function) && !node.text().is_empty();
            let written = body.descendants_until(is_method).filter(|node| node.is(Kind::Call));
            for (written, declaration) in
                written.flat_map(|it| self.declarations(class, it).map(move |each| (it, each)))
            {
                let is_one_of = |names: &[String]| names.iter().any(|name| name == call::callee(declaration).text());
                let (skips, prepends) = (is_one_of(&words.skip), is_one_of(&words.prepend));
                if !skips && !prepends && !is_one_of(&words.append) {
                    continue;
                }
                let applies = may_apply(declaration, action.text()) && may_apply(written, action.text());
                let stage = words.stage(call::callee(declaration).text());
                for filter in call::arguments(declaration).filter(|argument| !argument.is(Kind::Pair)) {
                    let name = filter.is(Kind::String).then(|| filter.text());
                    // To declare a filter again replaces it.
                    chain.retain(|(earlier, _)| name.is_none() || *earlier != (name, stage) || (skips && !applies));
                    let mut functions = body.children().filter(|member| function::is_filter(*member));
                    let runs = applies && !skips && (with_own || class != own || stage == Stage::After);
                    if let Some(function) = functions.find(|it| runs && filter.span().contains(it.span())) {
                        chain.insert(if prepends { 0 } else { chain.len() }, ((name, stage), class.at(function).ptr()));
                    }
                }
            }
        }
        chain.into_iter().map(|(_, function)| function).collect()
    }

    /// A call in a class's body, and the skips in the class method that it calls, which is given their options.
    fn declarations(&self, class: NodeRef<'a>, written: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        let (words, callee) = (&class.language().data().filters, call::callee(written));
        let may_be_helper = !words.skip.is_empty() && !words.includes(callee.text());
        let helper = may_be_helper.then(|| self.method(class, callee.text())).flatten();
        let inside = helper.filter(|it| it.has(Flags::STATIC)).into_iter().flat_map(|it| it.node.descendants());
        let is_skip =
            move |it: &Node<'a>| it.is(Kind::Call) && words.skip.iter().any(|w| w == call::callee(*it).text());
        std::iter::once(written).chain(inside.filter(is_skip))
    }

    /// The parameter by which a method is given an action to run, if it is declared as a filter around actions.
    pub fn wrapped_action(&self, method: NodeRef<'a>) -> Option<Node<'a>> {
        let block = function::parameters(method.node).find(|it| it.has(Flags::TRAILING))?;
        let class = method.at(function::class_of(method.node)?);
        let declares_it = |class: NodeRef<'a>| {
            let mut arounds = ast::Class::of(class.node).body().children();
            arounds.any(|it| {
                function::filter_stage(it) == Some(Stage::Around) && it.text().rsplit(' ').next() == Some(method.text())
            })
        };
        let is_filter = !method.language().data().filters.stages.is_empty()
            && (declares_it(class) || self.subtypes(class).iter().any(|it| declares_it(*it)));
        is_filter.then(|| ast::Param::of(block).target())
    }

    /// Whether some code is in the function of a filter that no class inherits, so that it never runs.
    pub(super) fn is_in_unused_filter(&self, code: NodeRef<'a>) -> bool {
        let unit = function::unit_of(code.node);
        function::filter_stage(unit).is_some_and(|stage| stage != Stage::After)
            && function::class_of(unit).is_some_and(|it| self.subtypes(code.at(it)).is_empty())
    }
}

/// Whether a declaration's `only:` and `except:` let an action in. A list that is computed may.
fn may_apply(declaration: Node<'_>, action: &str) -> bool {
    call::arguments(declaration).filter_map(ast::Pair::cast).all(|option| {
        let value = option.value();
        let is_plain = value.descendants().all(|it| matches!(it.kind(), Kind::List | Kind::String));
        let is_listed = value.descendants().any(|it| it.text() == action);
        match option.key().text() {
            "only" if is_plain => is_listed,
            "except" if is_plain => !is_listed,
            _ => true,
        }
    })
}
