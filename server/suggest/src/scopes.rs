//! Scopes for drafts whose clauses rest on functions in many files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use uphold_syntax::languages::{folder_of, is_within};

use crate::draft::{Draft, DraftScope, Site};
use crate::survey::Survey;

/// A list of places or of names that is longer than this is not read by anyone.
const MOST_PLACES: usize = 10;
const MOST_FUNCTIONS: usize = 60;

impl Survey<'_> {
    /// A draft about the functions that its claims rest on, by name. Those of the busiest files come first.
    pub fn listing(&self, mut draft: Draft, most_clauses: usize) -> Option<Draft> {
        let mut files = BTreeMap::<&str, BTreeSet<&String>>::new();
        for site in draft.claims.iter().flat_map(|claim| &claim.sites) {
            files.entry(site.path()).or_default().extend(&site.label);
        }
        let mut files = Vec::from_iter(files);
        files.sort_by_key(|(_, labels)| Reverse(labels.len()));
        let functions = files.iter().take(MOST_PLACES).flat_map(|(path, own)| own.iter().map(move |it| (*path, *it)));
        let (paths, on): (Vec<&str>, Vec<&String>) = functions.take(MOST_FUNCTIONS).unzip();
        let scope = DraftScope { on: on.into_iter().cloned().collect(), names_sites: true, ..self.scope(paths) };
        (draft.scope, draft.noun) = (scope, "functions");
        draft.keep_listed();
        draft.keep_widest(most_clauses);
        draft.keep_listed();
        (!draft.claims.is_empty()).then_some(draft)
    }

    /// A draft about all the code in the files that its claims rest on, or in a few folders that hold those.
    pub fn around(&self, mut draft: Draft, most_clauses: usize) -> Draft {
        draft.keep_widest(most_clauses);
        let mut places = BTreeSet::from_iter(draft.claims.iter().flat_map(|it| &it.sites).map(Site::path));
        while places.len() > MOST_PLACES {
            let depth = |place: &str| place.matches('/').count();
            let deepest = places.iter().map(|it| depth(it)).max();
            let lifted =
                Vec::from_iter(places.iter().map(|&it| if Some(depth(it)) == deepest { folder_of(it) } else { it }));
            let is_outermost = |place: &&str| lifted.iter().all(|other| other == place || !is_within(place, other));
            places = lifted.iter().copied().filter(is_outermost).collect();
        }
        let scope = self.scope(places);
        Draft { scope, noun: "functions", ..draft }
    }
}

impl Draft {
    /// Keeps the claims that rest on the most sites.
    fn keep_widest(&mut self, most: usize) {
        self.claims.sort_by_key(|claim| Reverse(claim.sites.len()));
        self.claims.truncate(most);
    }

    /// Keeps only the sites that the scope lists, and then only the names and files of those.
    pub fn keep_listed(&mut self) {
        let DraftScope { on, within, .. } = &mut self.scope;
        let is_listed = |site: &Site| {
            site.label.as_ref().is_some_and(|it| on.contains(it)) && within.iter().any(|path| path == site.path())
        };
        self.claims.iter_mut().for_each(|claim| claim.sites.retain(is_listed));
        self.claims.retain(|claim| !claim.sites.is_empty());
        let sites = || self.claims.iter().flat_map(|claim| &claim.sites);
        on.retain(|label| sites().any(|site| site.label.as_ref() == Some(label)));
        within.retain(|path| sites().any(|site| site.path() == path));
    }
}
