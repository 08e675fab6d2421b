//! Parts of the code that never import others.

use std::collections::{BTreeMap, BTreeSet};

use uphold_contract::quoted;
use uphold_db::FileId;
use uphold_semantic::words::words;
use uphold_syntax::Flags;
use uphold_syntax::ast::function;
use uphold_syntax::languages::{folder_of, folders_upwards, is_within};

use super::grouped;
use crate::Habit;
use crate::draft::{Claim, Draft, Site};
use crate::names::{WORDS, module_prefixes, stem};
use crate::survey::Survey;

const MOST_CLAUSES: usize = 5;

/// From the bottom up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    Shared,
    Model,
    Data,
    Service,
    /// A folder that is named after what it is about, and has an entry point of its own.
    Feature,
    Entry,
    /// Code that draws a page, and may run in a browser.
    Screen,
}

/// A folder or a file that is a layer.
struct Part<'a> {
    path: &'a str,
    layer: Layer,
    files: Vec<FileId>,
    imports: BTreeSet<FileId>,
    web_libraries: BTreeSet<&'a str>,
}

impl Part<'_> {
    fn name(&self) -> &str {
        stem(self.path)
    }

    fn uses(&self, other: &Part<'_>) -> bool {
        other.files.iter().any(|file| self.imports.contains(file))
    }
}

fn layer_named(name: &str) -> Option<Layer> {
    let layers = [
        (Layer::Shared, &WORDS.shared_layers),
        (Layer::Model, &WORDS.model_layers),
        (Layer::Data, &WORDS.data_layers),
        (Layer::Service, &WORDS.service_layers),
        (Layer::Entry, &WORDS.entry_layers),
        (Layer::Screen, &WORDS.screen_layers),
    ];
    layers.into_iter().find(|(_, names)| names.has(name)).map(|(layer, _)| layer)
}

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let parts = parts(survey);
    let mut drafts = Vec::new();
    for part in &parts {
        // Layers of one application lie side by side, or nearly.
        let is_near = |other: &&Part<'_>| {
            let beside = |one: &Part<'_>, two: &Part<'_>| {
                is_within(one.path, folder_of(two.path))
                    && one.path.matches('/').count() <= two.path.matches('/').count() + 1
            };
            let is_nested = is_within(other.path, part.path) || is_within(part.path, other.path);
            let speak = |file: FileId| survey.program.language(file);
            let understands =
                speak(part.files[0]).zip(speak(other.files[0])).is_some_and(|(one, two)| one.interoperates_with(two));
            !is_nested && understands && (beside(part, other) || beside(other, part)) && !part.uses(other)
        };
        let apart: Vec<&Part<'_>> = parts.iter().filter(is_near).collect();
        drafts.extend([
            upwards(survey, part, &apart),
            past_the_middle(
                survey,
                part,
                &apart,
                parts.iter().any(|other| other.layer == Layer::Data && part.uses(other)),
            ),
        ]);
    }
    drafts.into_iter().flatten().collect()
}

fn parts<'a>(survey: &Survey<'a>) -> Vec<Part<'a>> {
    let found = survey.gather(|view, module| {
        let (mut files, mut libraries) = (Vec::new(), Vec::new());
        let imports = module.imports();
        for import in imports.filter(|import| !import.has(Flags::INERT) && !function::is_test_only(import.node)) {
            let own = view.imported_files(import);
            libraries.extend(web_library(import.node.text()).filter(|_| own.is_empty()));
            files.extend(own);
        }
        vec![(module.file, (files, libraries))]
    });
    let imports: BTreeMap<FileId, _> = found.into_iter().collect();
    let places = imports.keys().map(|&file| survey.program.path(file).as_str()).flat_map(folders_upwards);
    let neighbours = grouped(places.filter_map(|place| Some((folder_of(place), layer_named(stem(place))?))));
    let memberships = imports.keys().flat_map(|&file| {
        let path = survey.program.path(file).as_str();
        // A file is a layer only beside another, as `models.py` is beside `views.py`.
        let is_layered = || {
            neighbours
                .get(folder_of(path))
                .is_some_and(|layers| layers.iter().any(|layer| Some(*layer) != layer_named(stem(path))))
        };
        let places = folders_upwards(folder_of(path)).chain(is_layered().then_some(path));
        let named = places.filter(|place| layer_named(stem(place)).is_some());
        // Inside a layer's folder, a file or a folder with such a name is a detail of that layer.
        let outermost = named.min_by_key(|place| place.len());
        Some((outermost.unwrap_or(folder_of(path)), file))
    });
    let part = |(path, files): (&'a str, Vec<FileId>)| {
        let is_entry =
            |file: &FileId| words(stem(survey.program.path(*file))).last().and_then(layer_named) == Some(Layer::Entry);
        let layer = layer_named(stem(path))
            .or_else(|| (!path.is_empty() && files.iter().any(is_entry)).then_some(Layer::Feature))?;
        let (own, web) =
            (files.iter().flat_map(|file| &imports[file].0), files.iter().flat_map(|file| &imports[file].1));
        Some(Part { path, layer, imports: own.copied().collect(), web_libraries: web.copied().collect(), files })
    };
    grouped(memberships).into_iter().filter_map(part).collect()
}

fn web_library(module: &str) -> Option<&str> {
    module_prefixes(module)
        .find(|(_, part)| WORDS.web_libraries.has(part) && !module.starts_with('@'))
        .map(|(library, _)| library)
}

/// A lower layer knows nothing of those that are built on it.
fn upwards(survey: &Survey<'_>, part: &Part<'_>, apart: &[&Part<'_>]) -> Option<Draft> {
    let weight = match part.layer {
        Layer::Model | Layer::Data => 0.78,
        Layer::Service => 0.75,
        _ => return None,
    };
    let is_above = |other: &&Part<'_>| other.layer > part.layer && (other.uses(part) || other.layer >= Layer::Entry);
    let above: Vec<&Part<'_>> = apart.iter().copied().filter(is_above).collect();
    above.iter().find(|other| other.uses(part))?;
    let why = format!("The {} layer must not depend on the code that is built on it.", part.name());
    let mut draft = forbidding(
        survey,
        part,
        above.clone(),
        false,
        Draft::new(Habit::Layer, &format!("{} layer", part.name()), why, weight),
    );
    let libraries: BTreeSet<&str> = above.iter().flat_map(|other| &other.web_libraries).copied().collect();
    for library in libraries.difference(&part.web_libraries).take(2) {
        let sites = draft.claims[0].sites.clone();
        draft.claims.push(Claim::new(format!("forbid direct import {}", quoted(library)), sites));
    }
    Some(draft)
}

/// Screens, and entry points that have services, do not reach for the data themselves.
fn past_the_middle(survey: &Survey<'_>, part: &Part<'_>, apart: &[&Part<'_>], uses_data: bool) -> Option<Draft> {
    let is_screen = part.layer == Layer::Screen;
    let data: Vec<&Part<'_>> = apart.iter().copied().filter(|other| other.layer == Layer::Data).collect();
    let why = format!("The {} layer must not reach the data layer by itself.", part.name());
    let draft = Draft::new(
        Habit::Layer,
        &format!("no data access in {}", part.name()),
        why,
        if is_screen { 0.8 } else { 0.72 },
    );
    (part.layer >= Layer::Entry && !data.is_empty() && !uses_data)
        .then(|| forbidding(survey, part, data, !is_screen, draft))
}

fn forbidding(
    survey: &Survey<'_>,
    part: &Part<'_>,
    mut others: Vec<&Part<'_>>,
    is_direct: bool,
    draft: Draft,
) -> Draft {
    others.sort_by_key(|other| std::cmp::Reverse(other.files.len()));
    let sites: Vec<Site> = part.files.iter().map(|&file| Site::file(survey.program.path(file))).collect();
    let claim = |other: &Part<'_>| {
        let ways = ["import", "direct import"].into_iter().skip(usize::from(is_direct));
        Claim {
            wordings: ways.map(|way| format!("forbid {way} {}", quoted(&survey.glob(other.path)))).collect(),
            sites: sites.clone(),
        }
    };
    let claims = others.into_iter().take(MOST_CLAUSES).map(claim).collect();
    Draft { scope: survey.scope([part.path]), claims, noun: "files", ..draft }
}
