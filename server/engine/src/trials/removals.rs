//! Breaks that take away what a clause relies on: a guard, a step, an argument or a value.

use std::collections::BTreeSet;

use uphold_contract::{Clause, FlowSource, FlowTarget, Forbidden, Patterns, Permission, Requirement, Selector};
use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::matching::Matcher;
use uphold_semantic::queries::link_of;
use uphold_syntax::ast::{self, call, excerpt, function};
use uphold_syntax::{Flags, Kind, Node, Span};

use super::{Bench, MAX_SITES, STAND_IN, Trial, insert, replace};
use crate::clauses::spellings;
use crate::report::Edit;

/// How many helpers of a site are searched for what protects it.
const MAX_HELPERS: usize = 300;

impl<'a> Bench<'_, 'a> {
    pub(super) fn removals(&self, clause: &Clause) -> Vec<Trial> {
        let of = |guard: &Patterns| Matcher::of(guard).into_test().through_values();
        match clause {
            Clause::Require(Requirement { required, unchanged, .. }) => {
                let free_names = unchanged.iter().flat_map(|name| spellings(name)).collect();
                self.without(&of(required).with_free_names(free_names), self.starts(), false)
            }
            Clause::Preserve(kept) => {
                let matcher = of(kept);
                let trials = self.without(&matcher, self.sites(kept), false);
                // The finding is at the helper that lost it.
                trials.into_iter().map(|trial| Trial { is_alone: true, ..trial }).collect()
            }
            Clause::RequireFlow { source: FlowSource::Pattern(source), target } => {
                self.without(&of(source), self.targets(target), false)
            }
            Clause::RequireFlow { source: FlowSource::Parameter(name), target } => {
                let is_a_use =
                    |node: Node<'_>| node.is(Kind::Name) && node.text() == name.value && !node.has(Flags::BINDS);
                self.without_words(self.targets(target), &name.value, &|node| is_a_use(node).then(|| node.span()))
            }
            Clause::RequireAfter { required, trigger, .. } => self.without(&of(required), self.sites(trigger), false),
            Clause::RequireDeclared(declared) => self.undeclared(&Matcher::of(declared)),
            Clause::Allow { subject, permission: Permission::After(guard) | Permission::Inside(guard) } => {
                self.without(&of(guard), self.guarded_sites(subject, &of(guard)), false)
            }
            Clause::Allow { subject, permission: Permission::If { guard, .. } } => {
                self.without(&of(guard), self.guarded_sites(subject, &of(guard)), true)
            }
            Clause::Forbid { subject, condition: Forbidden::UnlessContains { text, .. }, .. } => {
                let in_a_string = |node: Node<'_>| {
                    let offset = node.source().find(text.as_str()).filter(|_| node.is(Kind::String))?;
                    let start = node.span().start + offset as u32;
                    Some(Span { start, end: start + text.len() as u32 })
                };
                self.without_words(self.sites(subject), text, &in_a_string)
            }
            Clause::Forbid { subject, condition: Forbidden::Unless(_), .. } => {
                let matcher = Matcher::of(subject);
                let calls = self.matches(&matcher).into_iter().filter(|it| self.evaluator.scope.covers(self.view, *it));
                calls.take(MAX_SITES).filter_map(|call| self.without_arguments(&matcher, call)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The roots; or where outside code serves every selected route, the code that declares those.
    fn starts(&self) -> Vec<NodeRef<'a>> {
        let mut starts = self.roots();
        if starts.is_empty() {
            let routes = self.evaluator.scope.routes(self.view);
            starts.extend(routes.iter().take(MAX_SITES).map(|route| self.view.code(route.declaration).unit()));
            starts.dedup();
        }
        starts
    }

    /// Where the classes in the files of the selected routes name a class as their base.
    fn uses_as_a_base(&self, mixin: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let routes = self.evaluator.scope.routes(self.view);
        let files = BTreeSet::from_iter(routes.iter().map(|route| route.site().file));
        let classes = files.into_iter().filter_map(|file| self.view.module(file).ok()).flat_map(NodeRef::classes);
        let bases =
            classes.flat_map(|class| ast::Class::of(class).bases()).filter_map(|it| ast::Type::cast(it)?.path());
        bases.filter(|base| ast::last_name(base.node) == Some(mixin.text())).collect()
    }

    fn targets(&self, target: &FlowTarget) -> Vec<NodeRef<'a>> {
        if let FlowTarget::Pattern(sink) = target { self.sites(sink) } else { self.roots() }
    }

    /// The covered functions that run a match.
    fn sites(&self, subject: &Patterns) -> Vec<NodeRef<'a>> {
        let (scope, matches) = (&self.evaluator.scope, self.matches(&Matcher::of(subject).through_values()));
        if scope.is_selective() {
            return self.every_root().filter(|root| !self.near(*root, &matches).is_empty()).take(MAX_SITES).collect();
        }
        let mut units = Vec::from_iter(matches.iter().filter(|it| scope.covers(self.view, **it)).map(|it| it.unit()));
        units.dedup();
        units.into_iter().take(MAX_SITES).collect()
    }

    /// The same, without the selected functions whose only matches are the guard's own work, and would go with it.
    fn guarded_sites(&self, subject: &Patterns, guard: &Matcher) -> Vec<NodeRef<'a>> {
        let (view, mut sites) = (self.view, self.sites(subject));
        if self.evaluator.scope.is_selective() && !self.evaluator.scope.has_routes() {
            let (guards, matches) = (self.guards(guard), self.matches(&Matcher::of(subject).through_values()));
            sites.retain(|&site| {
                let own = self.near(site, &guards);
                let helpers = own.iter().filter(|it| it.is(Kind::Call)).flat_map(|&call| view.bodies(call));
                let in_a_guard = BTreeSet::from_iter(view.reachable(helpers.map(NodeRef::ptr)).take(MAX_HELPERS));
                let is_apart = |it: &NodeRef<'a>| it.unit() == site || !in_a_guard.contains(&it.unit().ptr());
                !own.is_empty() && self.near(site, &matches).iter().any(is_apart)
            });
        }
        sites
    }

    /// Those of some pieces of code that lie in a function or in its helpers.
    fn near(&self, site: NodeRef<'a>, codes: &[NodeRef<'a>]) -> Vec<NodeRef<'a>> {
        let helpers: BTreeSet<NodePtr> = self.view.reachable([site.ptr()]).take(MAX_HELPERS).collect();
        let is_near = |code: &&NodeRef<'a>| {
            helpers.contains(&code.unit().ptr())
                || (!site.is(Kind::Module) && code.file == site.file && site.contains(code.node))
        };
        codes.iter().filter(is_near).copied().collect()
    }

    /// The matches of a guard, with those that depend on what a caller passes, and those that are decorators.
    fn guards(&self, matcher: &Matcher) -> Vec<NodeRef<'a>> {
        let (view, scope) = (self.view, &self.evaluator.scope);
        let files = view.program.sources().filter(|&file| scope.has_file(file) || scope.is_product(file));
        let modules = scope.files_mentioning(view, matcher, files).into_iter().filter_map(|it| view.module(it).ok());
        let in_module = |module: NodeRef<'a>| {
            let found = matcher.find(view, module.file);
            let marks = module.descendants().filter_map(ast::Decorator::cast).map(|it| module.at(it.expression()));
            let marks = marks.filter(|mark| matcher.matches_decorator(view, *mark)).map(|mark| mark.id());
            let ids = BTreeSet::from_iter(found.sure.iter().chain(&found.conditional).copied().chain(marks));
            ids.into_iter().map(move |id| module.at_id(id))
        };
        modules.flat_map(in_module).collect()
    }

    /// Adds to the matches of a guard the expressions by which the selected routes mount it.
    fn with_mounted(&self, guard: &Matcher, mut matches: Vec<NodeRef<'a>>) -> Vec<NodeRef<'a>> {
        let (view, routes) = (self.view, self.evaluator.scope.routes(self.view));
        for step in routes.iter().flat_map(|route| &route.before).filter(|step| step.is_matched_by(view, guard)) {
            let written = || {
                step.spellings
                    .iter()
                    .map(|&it| view.code(it))
                    .filter(|it| !matches!(it.kind(), Kind::Function | Kind::Class))
            };
            let mounted = written().find(|it| guard.matches_decorator(view, *it)).or_else(|| written().next_back());
            let is_apart =
                |new: &NodeRef<'a>| matches.iter().all(|it| !it.contains(new.node) && !new.contains(it.node));
            // A mixin is mounted by inheriting from it.
            let classes = step.spellings.iter().map(|&it| view.code(it)).filter(|it| it.is(Kind::Class));
            let inherited = classes.filter(|_| mounted.is_none()).flat_map(|it| self.uses_as_a_base(it));
            let fresh = Vec::from_iter(mounted.into_iter().chain(inherited).filter(is_apart));
            matches.extend(fresh);
        }
        matches
    }

    /// Takes a guard away: first near each site, and then everywhere.
    fn without(&self, guard: &Matcher, sites: Vec<NodeRef<'a>>, is_a_test: bool) -> Vec<Trial> {
        let (all, mut trials) = (self.with_mounted(guard, self.guards(guard)), Vec::new());
        let has_routes = self.evaluator.scope.written.on.iter().any(|it| matches!(it.value, Selector::Route(_)));
        for site in sites.into_iter().filter(|site| !site.is(Kind::Module) || is_a_test || !all.is_empty()) {
            let near = self.near(site, &all);
            let trial =
                |description, attempts| Trial { site: site.location(), description, attempts, is_alone: has_routes };
            let everywhere = Vec::from_iter(all.iter().copied().map(removal));
            trials.push(trial(
                format!("{guard} is taken out"),
                vec![near.iter().copied().map(removal).collect(), everywhere.clone()],
            ));
            if let [only] = near[..]
                && is_a_test
                && site.contains(only.node)
            {
                // A caller's guard may still hold, so those go too.
                let others = all.iter().copied().filter(|other| *other != only).map(removal);
                let attempts = inversions(only)
                    .flat_map(|edits| [edits.clone(), edits.into_iter().chain(others.clone()).collect()]);
                trials.push(trial(format!("`{}` is turned round", excerpt(only.node)), attempts.collect()));
            }
        }
        trials
    }

    /// Replaces the words that `find` gives: in each site and its helpers, and then in their files and in its callers'.
    fn without_words(
        &self,
        sites: Vec<NodeRef<'a>>,
        words: &str,
        find: &dyn Fn(Node<'_>) -> Option<Span>,
    ) -> Vec<Trial> {
        let view = self.view;
        let edits = |code: NodeRef<'a>| {
            Vec::from_iter(code.descendants().filter_map(find).map(|span| replace(code, span, STAND_IN)))
        };
        let first_word = words.split(|each: char| !each.is_alphanumeric() && each != '_').find(|word| !word.is_empty());
        let holders = first_word.map(|word| view.mentioning(word)).unwrap_or_default();
        let everywhere = Vec::from_iter(holders.iter().filter_map(|&file| view.module(file).ok()).flat_map(edits));
        let trial = |site: NodeRef<'a>| Trial {
            site: site.location(),
            description: format!("`{words}` is taken out"),
            attempts: vec![edits(site), everywhere.clone()],
            is_alone: false,
        };
        sites.into_iter().map(trial).collect()
    }

    /// Drops each argument in turn, and then all of them, as long as the code is still what the clause forbids.
    fn without_arguments(&self, subject: &Matcher, code: NodeRef<'a>) -> Option<Trial> {
        let arguments = Vec::from_iter(ast::Call::cast(code.node)?.arguments());
        let takes_any = |pattern: Node<'_>| {
            pattern.is(Kind::Call) && call::arguments(pattern).all(|it| uphold_syntax::pattern::Hole::of(it).is_some())
        };
        let all = arguments.iter().map(|argument| argument.span()).reduce(Span::cover)?;
        let dropped = arguments.iter().rev().map(|it| it.span()).map(|span| vec![replace(code, span, STAND_IN)]);
        // What excuses a query may be in another call of its chain.
        let emptied = |other: NodeRef<'a>| {
            let spans = ast::Call::cast(other.node)?.arguments().map(Node::span);
            Some(replace(other, spans.reduce(Span::cover)?, STAND_IN))
        };
        let is_in_a_chain = link_of(code.node).is_some();
        let links = subject.find_in(self.view, code.unit()).into_iter().filter(|_| is_in_a_chain).filter_map(emptied);
        let whole = [vec![replace(code, all, STAND_IN)], vec![replace(code, all, "")], links.collect()];
        let attempts = dropped.chain(whole).collect();
        let description = format!("`{}` loses an argument", excerpt(code.node));
        let is_still_a_match = subject.roots(self.view, code.language()).all(takes_any);
        is_still_a_match.then(|| Trial { site: code.location(), description, attempts, is_alone: is_in_a_chain })
    }

    /// Takes a declaration's words away from each selected function or class, and then from all code.
    fn undeclared(&self, declared: &Matcher) -> Vec<Trial> {
        let (view, scope) = (self.view, &self.evaluator.scope);
        let names_classes =
            scope.written.on.iter().all(|it| matches!(it.value, Selector::Class(_) | Selector::ClassExtends(_)));
        let sites = if names_classes && scope.is_selective() { self.classes() } else { self.roots() };
        let Some(language) = sites.first().map(|site| site.language()) else { return Vec::new() };
        let names = declared.names_in(view, language);
        let find = |node: Node<'_>| {
            let name = match node.kind() {
                Kind::Function => function::name(node).map(|name| (name, function::name_span(node))),
                Kind::Name => Some((node.text(), node.span())),
                Kind::Member => Some((
                    node.text(),
                    Span { start: node.span().end.saturating_sub(node.text().len() as u32), ..node.span() },
                )),
                _ => None,
            };
            name.filter(|(name, _)| names.contains(name)).map(|(_, span)| span)
        };
        let mut trials = self.without_words(sites.clone(), names.first().unwrap_or(&""), &find);
        // A declaration may come from the class around a method, and a function's span need not have its decorators.
        for (trial, site) in trials.iter_mut().zip(sites) {
            let in_its_file = site.root().descendants().filter(|it| !it.parent().is_some_and(|it| it.is(Kind::Import)));
            trial.attempts.insert(1, in_its_file.filter_map(find).map(|span| replace(site, span, STAND_IN)).collect());
        }
        trials
    }
}

/// Puts something else in a guard's place. The arguments of a call stay, since they may hold what it guards.
fn removal(guard: NodeRef<'_>) -> Edit {
    match ast::Call::cast(guard).map(ast::Call::callee) {
        Some(callee) => {
            replace(guard, callee.span(), format!("{STAND_IN}{}", if callee.text().ends_with('!') { "!" } else { "" }))
        }
        None if guard.is(Kind::Decorator) => replace(guard, guard.span(), ""),
        None if ast::is_statement(guard.node) => replace(
            guard,
            guard.span(),
            format!("{STAND_IN}(){}", if guard.source().ends_with(';') { ";" } else { "" }),
        ),
        None => replace(guard, guard.span(), STAND_IN),
    }
}

/// A guard that is a condition, negated in each way that some language spells that.
fn inversions(guard: NodeRef<'_>) -> impl Iterator<Item = Vec<Edit>> {
    let value = guard.lineage().take_while(|each| ast::peel(*each) == guard.node).last().unwrap_or(guard.node);
    let is_condition = value.parent().is_some_and(|parent| match parent.kind() {
        Kind::If => ast::If::of(parent).condition() == value,
        kind => matches!(kind, Kind::Not | Kind::And | Kind::Or) && parent.span() != value.span(),
    });
    let negated = move |not: &str| {
        vec![insert(guard, value.span().start, format!("({not}(")), insert(guard, value.span().end, "))")]
    };
    ["!", "not "].into_iter().filter(move |_| is_condition).map(negated)
}
