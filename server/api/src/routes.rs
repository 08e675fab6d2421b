//! The routes that code declares, as an interface.

use std::collections::BTreeSet;

use smol_str::{SmolStr, format_smolstr};
use uphold_db::{FileId, NodeRef};
use uphold_diff::Diff;
use uphold_semantic::View;
use uphold_semantic::names::module_word;
use uphold_semantic::routes::{Route, RouteDoubt, may_match};
use uphold_syntax::Kind;

use crate::model::{Entry, Field, Flow, Interface, Place, Role, TypeId};
use crate::outcome::Outcome;

/// Compares some routes of the baseline with all those of the new state.
pub fn compare_routes(diff: Diff<'_>, routes: &[Route]) -> Outcome {
    if routes.is_empty() {
        return Outcome::default();
    }
    let (old_view, new_view) = (diff.old.view(), diff.new.view());
    let before = old_view.routes();
    let is_dropped = |route: &Route| {
        let was_listed = |old: &Route| (&old.path, old.method, old.doubt) == (&route.path, route.method, None);
        route.doubt == Some(RouteDoubt::Unlisted) && before.iter().any(was_listed)
    };
    let after = Vec::from_iter(new_view.routes().iter().filter(|it| !is_dropped(it)).cloned());
    let (mut old, mut new) = (Interface::default(), Interface::default());
    new.entries.extend(after.iter().flat_map(|route| entries(&new_view, route)));
    let kept: BTreeSet<SmolStr> = new.entries.iter().map(|entry| entry.field.key.clone()).collect();
    let is_fresh = |route: &&Route| {
        !before.iter().any(|it| (&it.path, it.method, it.doubt) == (&route.path, route.method, route.doubt))
    };
    let fresh = Vec::from_iter(after.iter().filter(is_fresh));
    let broken = newly_broken(diff);
    for route in routes {
        let mut own = entries(&old_view, route);
        let is_kept =
            |Entry { field, .. }: &Entry| field.wider_keys.iter().chain([&field.key]).any(|key| kept.contains(key));
        let is_missing = !own.iter().all(is_kept);
        let in_own_file = broken.iter().find(|place| diff.old_file(place.file) == Some(route.declaration.file));
        if let Some(&place) = in_own_file.or(broken.first().filter(|_| is_missing)) {
            new.doubt(place, "it does not parse, and may hide routes".to_owned());
            continue;
        }
        if is_missing {
            if let Some(other) = fresh.iter().find(|other| may_be(route, other)) {
                let doubt = other.doubt.or(route.doubt).unwrap_or(RouteDoubt::ComputedPath);
                new.doubt(
                    first_line(new_view.code(other.declaration)),
                    format!("`{other}` may or may not be `{route}`: {doubt}"),
                );
                continue;
            }
            let causes = causes(diff, route);
            own.iter_mut().for_each(|entry| entry.field.causes.clone_from(&causes));
        }
        old.entries.extend(own);
    }
    let mut outcome = Outcome::default();
    outcome.add(diff, &old, &new);
    Outcome { sites: routes.len(), ..outcome }
}

/// Two if its last parameter may be left out.
fn entries(view: &View<'_>, route: &Route) -> Vec<Entry> {
    let (declaration, shape) = (view.code(route.declaration), route.shape());
    let is_optional = route.path.ends_with('?') || route.path.ends_with("]]") || route.path.ends_with("?}");
    let shorter =
        shape.rsplit_once('/').filter(|_| is_optional).map(|(start, _)| if start.is_empty() { "/" } else { start });
    let entry = |path: &str| {
        let key = format_smolstr!("{} {path}", route.method.unwrap_or("*"));
        let mut field = Field::new(Role::Operation, key, first_line(declaration), TypeId::ANY);
        field.label = format_smolstr!("{route}");
        field.wider_keys.push(format_smolstr!("* {path}"));
        Entry::new(view.program.path(declaration.file), Flow::Output, field)
    };
    [shape.as_str()].into_iter().chain(shorter).map(entry).collect()
}

fn first_line(code: NodeRef<'_>) -> Place {
    Place::new(code.file, code.line())
}

/// Whether two routes could be one, if all were known of them.
fn may_be(old: &Route, new: &Route) -> bool {
    let is_unplaced = |route: &Route| matches!(route.doubt, Some(RouteDoubt::UnseenMount | RouteDoubt::TooComplex));
    let ends_in =
        |whole: &Route, part: &Route| is_unplaced(part) && whole.shape().ends_with(part.shape().trim_end_matches('/'));
    let fits_method = new.method.is_none() || new.method == old.method;
    fits_method && (may_match(&old.path, &new.path) || ends_in(old, new) || ends_in(new, old))
}

/// The first syntax error of each changed file that had none.
fn newly_broken(diff: Diff<'_>) -> Vec<Place> {
    let (old, new) = (diff.old.view(), diff.new.view());
    let was_sound = |file: Option<FileId>| file.is_none_or(|file| old.is_sound(file));
    let files = diff.pairing.files.iter().filter(|pair| was_sound(pair.old)).filter_map(|pair| pair.new);
    let sources = files.filter(|&file| diff.new.language(file).is_some() && !diff.new.has_test_path(file));
    sources.filter(|&file| !new.is_sound(file)).map(|file| Place::first_error(&new, file)).collect()
}

/// The lines of the changed files that may have made a route's path: those with a part of it, and then those that name
/// its module, its router or the code that declares it.
fn causes(diff: Diff<'_>, route: &Route) -> Vec<Place> {
    let view = diff.old.view();
    let declaration = view.code(route.declaration);
    let (path, module) = (format!("{}/", route.path), module_word(declaration.path));
    let holders = declaration.ancestors().filter(|each| matches!(each.kind(), Kind::Function | Kind::Class));
    let router = declaration.descendants().find(|each| each.is(Kind::Name));
    let names = Vec::from_iter(holders.chain(router).map(|each| each.text()).chain([module.as_str()]));
    let is_part = |text: &str| !text.is_empty() && path.contains(&format!("/{text}/"));
    let (mut parts, mut uses) = (Vec::new(), Vec::new());
    for root in diff.pairing.files.iter().filter_map(|pair| view.module(pair.old?).ok()) {
        for node in root.descendants() {
            match node.kind() {
                Kind::String if is_part(node.text().trim_matches('/')) => parts.push(first_line(root.at(node))),
                Kind::Name | Kind::Member
                    if names.contains(&node.text()) && node.ancestors().any(|it| it.is(Kind::Call)) =>
                {
                    uses.push(first_line(root.at(node)));
                }
                _ => {}
            }
        }
    }
    let handler = route.handler.map(|handler| first_line(view.code(handler)));
    [vec![Place::of(declaration)], parts, Vec::from_iter(handler), uses].concat()
}
