//! The routes of controllers whose annotations give paths and HTTP methods apart.

use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::routing::{Actions, Framework};
use uphold_syntax::Modifiers;
use uphold_syntax::ast::function;

use super::annotations::Mark;
use super::{Draft, Step, Table};
use crate::routes::path;

/// One way to reach a method.
struct Template {
    /// With none, all.
    methods: Vec<&'static str>,
    path: Option<String>,
    at: NodePtr,
}

impl<'a> Table<'_, 'a> {
    pub(super) fn actions(&mut self, class: NodeRef<'a>, rules: &Actions, framework: &'static Framework) -> Vec<Draft> {
        let view = self.setup.view;
        let lineage = view.lineage(class);
        let marks: Vec<Vec<Mark>> = lineage.iter().map(|each| self.marks(*each, framework)).collect();
        let is_controller =
            class.node.text().ends_with(&rules.class_suffix) || marks.iter().flatten().any(|it| it.row.is_controller);
        if !is_controller || class.has_modifier(Modifiers::ABSTRACT) {
            return Vec::new();
        }
        let paths = |marks: &Vec<Mark>| marks.iter().flat_map(|it| self.paths_of(it)).collect::<Vec<_>>();
        let prefixes = marks.iter().map(paths).find(|it| !it.is_empty()).unwrap_or_default();
        let shared: Vec<Step> = marks.iter().rev().flat_map(|each| self.marked_steps(each, framework)).collect();

        // An override has the annotations of the method that it overrides.
        let mut actions: Vec<(NodeRef<'a>, Vec<Mark>)> = Vec::new();
        let signature = |it: NodeRef<'a>| (function::name(it.node), function::parameters(it.node).count());
        for method in lineage.iter().flat_map(|each| view.methods(*each, None)) {
            let own = self.marks(method, framework);
            let overrides = |it: NodeRef<'a>| it.parent() != method.parent() && signature(it) == signature(method);
            match actions.iter_mut().find(|(each, _)| overrides(*each)) {
                Some((_, marks)) => {
                    let is_routed = marks.iter().any(|it| it.row.is_route);
                    marks.extend(own.into_iter().filter(|it| !is_routed || !it.row.is_route));
                }
                None => actions.push((method, own)),
            }
        }

        let mut drafts = Vec::new();
        for (method, marks) in actions {
            let steps = [shared.clone(), self.marked_steps(&marks, framework)].concat();
            for Template { methods, path, at } in self.templates(&marks) {
                let paths = whole_paths(&prefixes, path.as_deref(), rules);
                let paths: Vec<String> = paths.iter().map(|it| with_names(it, class, method, rules)).collect();
                let own = self.handled_by(method, at, framework).into_iter().map(|it| it.after(&steps));
                drafts.extend(own.flat_map(|it| it.below_each(&paths)).flat_map(|it| it.for_methods(&methods)));
            }
        }
        drafts.into_iter().map(|draft| Draft { controller: Some(class.ptr()), ..draft }).collect()
    }

    /// An annotation with only an HTTP method limits those with only a path, or else is a way of its own.
    fn templates(&self, marks: &[Mark]) -> Vec<Template> {
        let template = |mark: &Mark| Template {
            methods: self.marked_methods(mark.row, &mark.outside),
            path: self.paths_of(mark).into_iter().next(),
            at: mark.at,
        };
        let all = marks.iter().filter(|it| it.row.is_route).map(template);
        let (mut placed, loose): (Vec<Template>, Vec<Template>) = all.partition(|it| it.path.is_some());
        if placed.iter().all(|it| !it.methods.is_empty()) {
            placed.extend(loose);
            return placed;
        }
        for template in placed.iter_mut().filter(|it| it.methods.is_empty()) {
            template.methods = loose.iter().flat_map(|it| it.methods.iter().copied()).collect();
        }
        placed
    }
}

fn whole_paths(prefixes: &[String], own: Option<&str>, rules: &Actions) -> Vec<String> {
    let rooted = own.and_then(|own| rules.roots.iter().find_map(|root| own.strip_prefix(root.as_str())));
    match (rooted, prefixes) {
        (Some(rooted), _) => vec![rooted.to_owned()],
        (None, []) => vec![own.unwrap_or(&rules.default_path).to_owned()],
        (None, _) => prefixes.iter().map(|prefix| path::join(prefix, own.unwrap_or_default())).collect(),
    }
}

fn with_names(path: &str, class: NodeRef<'_>, method: NodeRef<'_>, rules: &Actions) -> String {
    let (class, method) = (class.node.text(), method.node.text());
    path.replace(&rules.class_token, class.strip_suffix(&rules.class_suffix).unwrap_or(class))
        .replace(&rules.method_token, method.strip_suffix(&rules.method_suffix).unwrap_or(method))
}
