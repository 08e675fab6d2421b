//! Decides which repositories are checked, and hands each document to the one that holds it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use dashmap::DashMap;
use tower_lsp::lsp_types::Url;
use uphold_engine::RepoPath;
use uphold_workspace::{is_too_wide, real_path, work_tree_around};

use crate::analysis::{Analysis, Baseline, Event, Setup};
use crate::capabilities::Features;
use crate::document::{Document, path_of};
use crate::outbox::Outbox;

pub type Documents = DashMap<Url, Document>;

pub struct Workspace {
    features: Features,
    outbox: Outbox,
    /// The baseline that the settings name.
    baseline: String,
    /// The baselines that commands chose for an earlier server, by the real path of each root.
    choices: HashMap<PathBuf, String>,
    /// As the client spells them.
    folders: BTreeSet<PathBuf>,
    /// The client has never named a folder, so any file's repository is checked.
    is_folderless: bool,
    /// By the real path of each root.
    analyses: BTreeMap<PathBuf, Analysis>,
}

impl Workspace {
    pub fn new(
        features: Features,
        outbox: Outbox,
        baseline: String,
        choices: HashMap<Url, String>,
        folders: &[Url],
    ) -> Self {
        let choices = choices.into_iter().filter_map(|(root, choice)| Some((path_of(&root)?, choice))).collect();
        let is_folderless = folders.is_empty();
        let folders = folders.iter().filter_map(|uri| uri.to_file_path().ok()).collect();
        Workspace { features, outbox, baseline, choices, folders, is_folderless, analyses: BTreeMap::new() }
    }

    pub fn features(&self) -> Features {
        self.features
    }

    pub fn change_folders(&mut self, added: &[Url], removed: &[Url], documents: &Documents) {
        for folder in removed.iter().filter_map(|uri| uri.to_file_path().ok()) {
            self.folders.remove(&folder);
        }
        self.folders.extend(added.iter().filter_map(|uri| uri.to_file_path().ok()));
        self.is_folderless &= self.folders.is_empty();
        let roots = self.roots_of_folders();
        let is_wanted = |root: &PathBuf| roots.contains_key(root) || self.repository_of(root).as_ref() == Some(root);
        for root in Vec::from_iter(self.analyses.keys().filter(|root| !is_wanted(root)).cloned()) {
            self.analyses.remove(&root);
        }
        for (root, folder) in roots {
            self.start(root, &folder);
        }
        documents.iter().for_each(|document| self.open(&document));
    }

    /// Each folder's repository. Folders outside git stand for themselves, unless one holds the other.
    fn roots_of_folders(&self) -> BTreeMap<PathBuf, PathBuf> {
        let real: Vec<PathBuf> = self.folders.iter().map(|folder| real_path(folder)).collect();
        let mut roots = BTreeMap::new();
        for (folder, spelling) in real.iter().zip(&self.folders) {
            let repository = work_tree_around(folder).filter(|root| !is_too_wide(root));
            let outermost = || real.iter().filter(|outer| folder.starts_with(outer) && !is_too_wide(outer)).min();
            match repository.or_else(|| outermost().cloned()) {
                Some(root) => _ = roots.entry(root).or_insert_with(|| spelling.clone()),
                None => tracing::info!("{} is too wide to check as a whole", folder.display()),
            }
        }
        roots
    }

    /// `spelling` is how the client writes some path in the repository.
    fn start(&mut self, root: PathBuf, spelling: &Path) {
        if self.analyses.contains_key(&root) {
            return;
        }
        let spelled_root = spelling.ancestors().find(|folder| real_path(folder) == root).unwrap_or(&root);
        let Ok(uri) = Url::from_file_path(spelled_root) else { return };
        let (features, outbox) = (self.features, self.outbox.clone());
        let chosen = self.choices.get(&root).map(|choice| Baseline::chosen(choice));
        let baseline = chosen.unwrap_or_else(|| Baseline::configured(&self.baseline));
        match Analysis::start(Setup { root: root.clone(), uri, features, outbox, baseline }) {
            Ok(analysis) => _ = self.analyses.insert(root, analysis),
            Err(error) => tracing::error!("cannot start a thread for {}: {error}", root.display()),
        }
    }

    /// The repository around a folder, if it lies in a workspace folder.
    fn repository_of(&self, folder: &Path) -> Option<PathBuf> {
        let is_in_workspace = |root: &Path| self.folders.iter().any(|folder| root.starts_with(real_path(folder)));
        work_tree_around(folder).filter(|root| !is_too_wide(root) && (self.is_folderless || is_in_workspace(root)))
    }

    /// Also starts on the document's repository.
    pub fn open(&mut self, document: &Document) {
        if let Some(root) = document.path.as_deref().and_then(|path| self.repository_of(path.parent()?)) {
            self.start(root, &document.uri.to_file_path().unwrap_or_default());
        }
        self.tell(document, |path| Event::Edited(path, document.clone()));
    }

    /// Sends an event about a document to the analysis that holds it.
    pub fn tell(&self, document: &Document, event: impl FnOnce(RepoPath) -> Event) {
        if let Some((analysis, path)) = document.path.as_deref().and_then(|path| self.holder(path)) {
            analysis.tell(event(path));
        }
    }

    /// The analysis that holds a file, and the file's path in it.
    pub fn locate(&self, uri: &Url) -> Option<(&Analysis, RepoPath)> {
        self.holder(&path_of(uri)?)
    }

    fn holder(&self, file: &Path) -> Option<(&Analysis, RepoPath)> {
        // A repository sorts after the one around it, so this finds the innermost.
        self.analyses.iter().rev().find_map(|(root, analysis)| {
            let parts: Option<Vec<&str>> = file.strip_prefix(root).ok()?.iter().map(|part| part.to_str()).collect();
            Some((analysis, parts?.join("/").into()))
        })
    }

    /// The analysis that holds `root`, or all of them.
    pub fn select(&self, root: Option<&Url>) -> Vec<&Analysis> {
        match root {
            Some(root) => self.locate(root).map(|(analysis, _)| analysis).into_iter().collect(),
            None => self.analyses.values().collect(),
        }
    }

    /// Clients repeat their settings, and that must not undo a baseline that a command chose.
    pub fn configure_baseline(&mut self, baseline: &str) {
        if self.baseline != baseline {
            baseline.clone_into(&mut self.baseline);
            self.choices.clear();
            self.analyses.values().for_each(|it| it.tell(Event::Baseline(Baseline::configured(baseline), None)));
        }
    }
}
