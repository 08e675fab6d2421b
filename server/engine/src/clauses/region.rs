//! Whether code runs once per item, or within a block that something opens.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::behaviour::iterates;
use uphold_semantic::matching::{Matcher, initial_value};
use uphold_semantic::transactions::opening_of;
use uphold_syntax::ast::{self, assignment, call, function, peel};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::context::Context;
use super::wrapping::{self, Wrapping};

/// Only spares the stack. Each helper is searched once, however long the chain.
const MAX_DEPTH: usize = 1000;

#[derive(Clone, Copy)]
pub enum Region<'m> {
    Loop,
    OpenedBy(&'m Matcher),
}

impl Region<'_> {
    /// Whether `code` is inside the region, judging by `function` alone and not by its callers. `None` past the limit.
    pub fn contains<'a>(self, context: Context<'_, 'a>, function: NodeRef<'a>, code: NodeRef<'a>) -> Option<bool> {
        let (answers, is_cut_short) = (&RefCell::default(), &Cell::new(false));
        let is_inside = Search { region: self, context, answers, depth: 0, is_cut_short }.contains(function, code);
        (is_inside || !is_cut_short.get()).then_some(is_inside)
    }

    /// Whether code is in a callback that runs after every block around it has ended.
    pub fn is_put_off<'a>(self, context: Context<'_, 'a>, function: NodeRef<'a>, code: NodeRef<'a>) -> bool {
        self.deferring(context, function, code).is_some() && self.contains(context, function, code) != Some(true)
    }

    /// The innermost such callback.
    fn deferring<'a>(self, context: Context<'_, 'a>, function: NodeRef<'a>, code: NodeRef<'a>) -> Option<Node<'a>> {
        let is_function = |part: &Node<'a>| {
            let is_bound =
                || call::meaning(*part) == Some(Meaning::Binds) && (*part == code.node || !code.is(Kind::Call));
            let is_anonymous_class = || part.is(Kind::Call) && part.children().any(|it| it.is(Kind::Class));
            part.is(Kind::Function)
                || is_anonymous_class()
                || is_bound()
                || (*part == code.node && ast::last_name(*part).is_some())
        };
        let runs_later = |part: &Node<'a>| match part.kind() {
            Kind::Spawn => !reports_back(code.at(*part)),
            _ => is_function(part) && context.view.is_deferred(code.at(*part)) && !is_waited_for(*part),
        };
        let mut around = code.lineage().take_while(|each| *each != function.node);
        around.find(|part| matches!(self, Region::OpenedBy(_)) && runs_later(part))
    }

    /// Equal for the same region.
    pub fn key(self) -> Option<u64> {
        if let Region::OpenedBy(opener) = self { Some(opener.key()) } else { None }
    }
}

#[derive(Clone, Copy)]
struct Search<'m, 'a> {
    region: Region<'m>,
    context: Context<'m, 'a>,
    /// For each value, helper and parameter that has been followed. One that is being followed opens nothing.
    answers: &'m RefCell<FxHashMap<NodePtr, bool>>,
    depth: usize,
    is_cut_short: &'m Cell<bool>,
}

impl<'a> Search<'_, 'a> {
    fn follow(self, code: NodeRef<'a>, search: impl FnOnce(Self) -> bool) -> bool {
        if let Some(&answer) = self.answers.borrow().get(&code.ptr()) {
            return answer;
        }
        if self.depth == MAX_DEPTH {
            self.is_cut_short.set(true);
            return false;
        }
        self.answers.borrow_mut().insert(code.ptr(), false);
        let answer = search(Search { depth: self.depth + 1, ..self });
        self.answers.borrow_mut().insert(code.ptr(), answer);
        answer
    }

    fn contains(self, function: NodeRef<'a>, code: NodeRef<'a>) -> bool {
        let deferring = self.region.deferring(self.context, function, code);
        let mut lineage = code.lineage().take_while(|each| *each != function.node && Some(*each) != deferring);
        let is_enclosed = |child: Node<'a>| {
            let is_anonymous_class = child.is(Kind::Call) && child.children().any(|part| part.is(Kind::Class));
            let is_callback = child.is(Kind::Function)
                || is_anonymous_class
                || (child == code.node && ast::last_name(child).is_some());
            child.parent().is_some_and(|parent| self.encloses(code.at(parent), child))
                || (is_callback && self.is_called_inside(code.at(child)))
        };
        lineage.any(is_enclosed)
            || (deferring.is_none() && (self.is_wrapped(function) || self.is_filtered_inside(function)))
            || self.uses_temporary_guard(code)
    }

    fn encloses(self, parent: NodeRef<'a>, child: Node<'a>) -> bool {
        let opens = |node: Node<'a>| self.opens(parent.at(node));
        let has_guards = parent.language().data().scoped_guards;
        match (self.region, parent.kind()) {
            (Region::Loop, Kind::Loop) => {
                ![ast::Loop::of(parent.node).iterable(), ast::Loop::of(parent.node).else_branch()]
                    .contains(&Some(child))
            }
            (Region::Loop, _) => false,
            (_, Kind::With) => {
                let block = ast::With::of(parent.node);
                child == block.body() && (block.resources().any(opens) || opens(parent.node))
            }
            (_, Kind::Group) => {
                parent.parent().is_some_and(|with| with.is(Kind::With))
                    && parent.children().take_while(|each| *each != child).any(opens)
            }
            (_, Kind::Block) => self.follows_opening(parent, child),
            (_, Kind::If) => {
                let branch = ast::If::of(parent.node);
                has_guards
                    && child == branch.then_branch()
                    && ast::Fits::cast(branch.condition()).is_some_and(|it| opens(it.value()))
            }
            (_, Kind::Switch) => {
                has_guards && ast::Switch::of(parent.node).subject().is_some_and(|it| it != child && opens(it))
            }
            _ => false,
        }
    }

    /// Whether an earlier statement of a block opened the region for the rest of it.
    fn follows_opening(self, block: NodeRef<'a>, statement: Node<'a>) -> bool {
        let before: Vec<Node<'a>> = block.children().take_while(|each| *each != statement).collect();
        before.iter().enumerate().any(|(index, &opening)| {
            let between = &before[index + 1..];
            let guard = assignment(opening)
                .and_then(|(target, _)| target.descendants().find(|name| name.is(Kind::Name)))
                .map(Node::text);
            let is_held = block.language().data().scoped_guards && guard.is_some_and(|name| name != "_");
            let lock = call::receiver(peel(opening)).filter(|_| peel(opening).is(Kind::Call)).map(Node::fingerprint);
            let releases = |each: Node<'a>| {
                call::known(each).is_some_and(|(meaning, operand)| {
                    meaning == Meaning::Releases
                        && (Some(operand.text()) == guard || Some(operand.fingerprint()) == lock)
                })
            };
            let mut after = block.children().skip(before.len() + 1);
            let is_closed_later = between.iter().any(|each| each.is(Kind::Defer) && !each.has(Flags::IMPLICIT))
                || ast::Try::cast(statement).and_then(ast::Try::finally).is_some()
                || (lock.is_some() && after.any(|each| releases(peel(each))));
            let is_released = || {
                between.iter().any(|each| {
                    each.descendants_until(|part| {
                        matches!(part.kind(), Kind::Defer | Kind::Function)
                            || part.parent().and_then(ast::If::cast).is_some_and(|it| it.condition() != part)
                    })
                    .any(|part| !each.is(Kind::Defer) && releases(part))
                })
            };
            // In `if err := Q(); err != nil { return }` the opening is the first statement of a small block.
            let opening = match Vec::from_iter(opening.children().take(3))[..] {
                [first, test] if opening.is(Kind::Block) && is_closed_later && test.is(Kind::If) => first,
                _ => opening,
            };
            (is_held || is_closed_later) && self.opens(block.at(opening)) && !is_released()
        })
    }

    /// Whether a resource is the region's: it matches, holds a match, or is a helper that opens the region.
    fn opens(self, resource: NodeRef<'a>) -> bool {
        let Region::OpenedBy(opener) = self.region else { return false };
        let view = self.context.view;
        let value = resource.at(peel(assignment(resource.node).map_or(resource.node, |(_, value)| value)));
        if opener.matches(view, value) {
            return true;
        }
        if !value.is(Kind::Call) {
            return initial_value(view, value).is_some_and(|held| self.follow(held, |deeper| deeper.opens(held)));
        }
        if let Some((
            Meaning::Unwraps | Meaning::Preserves | Meaning::Demands | Meaning::Forgives | Meaning::Success,
            operand,
        )) = call::known(value.node)
        {
            return self.opens(value.at(operand));
        }
        self.holds_for_targets(value, |helper| {
            let own = || helper.descendants_until(|each| each.is(Kind::Function));
            self.follow(helper, |deeper| match own().any(|each| each.is(Kind::Yield)) {
                true => own().filter(|each| each.is(Kind::Yield)).all(|each| deeper.contains(helper, helper.at(each))),
                false => function::results(helper.node).last().is_some_and(|it| deeper.opens(helper.at(it))),
            })
        })
    }

    /// A block is open only if every target opens it. Any of them may loop.
    fn holds_for_targets(self, call: NodeRef<'a>, holds: impl Fn(NodeRef<'a>) -> bool) -> bool {
        let (view, targets) = (self.context.view, self.context.view.targets(call));
        let mut answers = targets.functions.iter().map(|&target| holds(view.code(target)));
        match self.region {
            Region::Loop => answers.any(|holds| holds),
            Region::OpenedBy(_) => targets.remainder.is_none() && answers.all(|holds| holds),
        }
    }

    /// Whether a function that is passed as an argument runs inside the region.
    fn is_called_inside(self, callback: NodeRef<'a>) -> bool {
        let Some(call) = call::taking(callback.node).map(|call| callback.at(call)) else { return false };
        let is_direct = match self.region {
            Region::Loop => iterates(call.node),
            Region::OpenedBy(opener) => opener.matches(self.context.view, call),
        };
        is_direct
            || self.holds_for_targets(call, |helper| {
                let mut bound = call::bind(call.node, helper.node).into_iter();
                let own = bound.find(|(argument, _)| argument.contains(callback.node));
                own.is_some_and(|(_, parameter)| self.uses_inside(helper, ast::Param::of(parameter).target()))
            })
    }

    /// Whether a function uses a variable inside the region: always for a block, and ever for a loop.
    fn uses_inside(self, function: NodeRef<'a>, declaration: Node<'a>) -> bool {
        let variable = function.outline.variable(declaration);
        let body = function::body(function.node).into_iter().flat_map(Node::descendants);
        let is_run = |name: &Node<'a>| {
            name.parent().is_some_and(|parent| parent.is(Kind::Call) || call::chained(*name).is_some())
        };
        let uses = body.filter(|name| {
            name.is(Kind::Name)
                && name.text() == declaration.text()
                && is_run(name)
                && function.outline.variable(*name) == variable
        });
        self.follow(function.at(declaration), |deeper| {
            let inside: Vec<bool> = uses.map(|name| deeper.contains(function, function.at(name))).collect();
            inside.contains(&true) && (matches!(self.region, Region::Loop) || !inside.contains(&false))
        })
    }

    fn is_wrapped(self, function: NodeRef<'a>) -> bool {
        let Region::OpenedBy(opener) = self.region else { return false };
        let of_class = function::class_of(function.node).map(function::wrappers).unwrap_or_default();
        let own = wrapping::wrappers(self.context, function);
        own.iter().copied().chain(of_class.into_iter().map(|each| function.at(each))).any(|wrapper| {
            let opens_it = |Wrapping { function, inner }: Wrapping<'a>| self.uses_inside(function, inner.node);
            opener.matches_decorator(self.context.view, wrapper)
                || (wrapper.is(Kind::Call) && self.opens(wrapper))
                || Wrapping::of(self.context.view, wrapper).is_some_and(opens_it)
        })
    }

    /// Whether a filter around an action always runs it inside the region.
    fn is_filtered_inside(self, action: NodeRef<'a>) -> bool {
        let (view, first) = (self.context.view, function::body(action.node).and_then(|it| it.children().next()));
        if matches!(self.region, Region::Loop) || !first.is_some_and(function::is_place_of_filters) {
            return false;
        }
        let filters = view.filters_of(action, true).into_iter().map(|it| view.code(it));
        filters.filter(|it| function::filter_stage(it.node) == Some(function::Stage::Around)).any(|filter| {
            let run = function::body(filter.node).and_then(|it| it.children().find(|it| it.is(Kind::Call)));
            let block = run.and_then(|it| call::arguments(it).find(|it| it.is(Kind::Function)));
            block.is_some_and(|block| self.is_called_inside(filter.at(block)))
        })
    }

    /// `lock().insert(…)` holds its guard for the length of the expression.
    fn uses_temporary_guard(self, code: NodeRef<'a>) -> bool {
        let mut receivers = std::iter::successors(Some(code.node), |each| call::receiver(peel(*each))).skip(1);
        code.language().data().scoped_guards
            && receivers.any(|receiver| peel(receiver).is(Kind::Call) && self.opens(code.at(receiver)))
    }
}

/// Whether the call that starts a callback keeps what it gives, by which the block may wait for that callback.
fn is_waited_for(callback: Node<'_>) -> bool {
    call::taking(callback).is_some_and(|start| {
        let is_joined = |it: Node<'_>| it.is(Kind::Await) || call::meaning(it) == Some(Meaning::Joins);
        let is_in_promise = start.ancestors().filter_map(call::taking).any(|outer| outer.has(Flags::CONSTRUCTS));
        is_in_promise
            || start.parent().is_some_and(is_joined)
            || call::chained(start).is_some_and(|it| !ast::is_statement(it) || is_joined(it))
    })
}

/// Whether a spawned call shares a local variable with the code after it, such as a channel to wait on.
fn reports_back(spawn: NodeRef<'_>) -> bool {
    let names = spawn.descendants().filter(|it| it.is(Kind::Name) && opening_of(spawn.at(*it)).is_none());
    let variables = names.filter_map(|it| spawn.outline.variable(it));
    let mut shared =
        variables.filter(|it| it.is_local() && it.parameter().is_none() && !spawn.contains(it.declaration));
    shared.any(|it| spawn.outline.uses(it.declaration).any(|used| used.id() >= spawn.end()))
}
