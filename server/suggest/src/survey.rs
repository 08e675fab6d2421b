//! The product code of a repository, and the contracts that it has already.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use uphold_contract::{ContractFile, Glob, quoted};
use uphold_db::interruption::survive_panic;
use uphold_db::{FileId, NodePtr, NodeRef, parallel};
use uphold_engine::scope::ResolvedScope;
use uphold_engine::{Change, Language, Roles};
use uphold_semantic::matching::Matcher;
use uphold_semantic::routes::{Certainty, Route};
use uphold_semantic::{Program, View};
use uphold_syntax::Kind;
use uphold_syntax::ast::function;
use uphold_syntax::languages::{file_name, folder_of, folders_upwards, is_within};

use crate::draft::{Draft, DraftScope, Site};
use crate::{Suggestion, miners, names, spelling};

pub struct Survey<'a> {
    pub change: &'a Change,
    pub program: &'a Program,
    /// The source files that the project itself maintains and ships.
    pub files: Vec<FileId>,
    pub contract_files: Vec<(FileId, ContractFile)>,
    roles: Roles,
    /// The code that declares a route, or that stands for middleware which surely runs before one.
    mounted: OnceLock<FxHashSet<NodePtr>>,
}

impl<'a> Survey<'a> {
    pub fn new(change: &'a Change) -> Self {
        let program = change.diff().new;
        let view = program.view();
        let parse = |&file| Some((file, uphold_contract::parse(program.path(file), view.text(file).ok()?.as_str())));
        let contract_files: Vec<_> = program.contract_files().iter().filter_map(parse).collect();
        let roles = change.roles();
        let is_own = |path: &str| roles.is_product(path) && can_be_written(path) && !names::is_peripheral(path);
        let files = program.sources().filter(|&file| is_own(program.path(file))).collect();
        Survey { change, program, files, contract_files, roles, mounted: OnceLock::new() }
    }

    /// Whether searches of the whole repository are cheap enough to make many of.
    pub fn is_small(&self) -> bool {
        const MOST_FILES: usize = 400;
        self.files.len() <= MOST_FILES
    }

    /// Whether a clause about a call is cheap to check. Each check looks for the callers of all that may match it.
    pub fn is_affordable(&self, subject: &str) -> bool {
        const MOST_FILES: usize = 40;
        let is_rare = || self.program.view().mentioning(spelling::last_word(subject)).len() <= MOST_FILES;
        self.is_small() || !subject.starts_with("$_") || is_rare()
    }

    /// Gathers something from each file, on all cores. A panic on one file loses only that file.
    pub fn gather<T: Send>(&self, find: impl Fn(&View<'a>, NodeRef<'a>) -> Vec<T> + Sync + Send) -> Vec<T> {
        let found = parallel::map(&self.files, |&file| {
            let view = self.program.view();
            survive_panic(|| view.module(file).map(|module| find(&view, module)).ok()).flatten()
        });
        found.into_iter().flatten().flatten().collect()
    }

    /// Lists the routes, which [`Self::is_mounted`] relies on. Waiting for that inside a parallel job could deadlock.
    pub fn read_routes(&self) {
        let routes = self.program.view().routes();
        let steps = routes.iter().flat_map(|it| &it.before).filter(|it| it.certainty == Certainty::Sure);
        let spellings = steps.flat_map(|it| it.spellings.iter().copied());
        self.mounted.get_or_init(|| spellings.chain(routes.iter().map(|it| it.declaration)).collect());
    }

    /// Whether some code sets routes up, so that a contract about those covers it.
    pub fn is_mounted(&self, code: NodePtr) -> bool {
        self.mounted.get().is_some_and(|mounted| mounted.contains(&code))
    }

    /// Whether a function runs before the handler of some route.
    pub fn is_middleware(&self, function: NodePtr) -> bool {
        self.is_mounted(function) && self.program.view().code(function).is(Kind::Function)
    }

    /// The handlers that have no name, each as a site that its route stands for.
    pub fn inline_handlers(&self) -> BTreeMap<NodePtr, Site> {
        let view = self.program.view();
        let routes = view.routes();
        let site = |route: &Route| {
            let handler = view.code(route.handler.filter(|_| route.doubt.is_none())?);
            let label = Some(quoted(&miners::routes::spelled(route)));
            handler.unit().is(Kind::Module).then(|| (handler.ptr(), Site::of(handler).labelled(label)))
        };
        routes.iter().filter_map(site).collect()
    }

    /// Limits a draft about all the code to that in its own language, where there is other code to read.
    pub fn confine_to_its_language(&self, draft: &mut Draft) {
        let data_of = |path: &str| Language::of_path(path).map(|it| it.data().folder);
        let Some(own) = draft.sites().first().and_then(|it| data_of(&it.path)) else { return };
        if !draft.scope.within.is_empty() || !draft.scope.routes.is_empty() {
            return;
        }
        let paths = self.program.sources().map(|file| self.program.path(file).as_str());
        let (alike, others): (Vec<&str>, Vec<&str>) = paths.partition(|it| data_of(it) == Some(own));
        let extensions = BTreeSet::from_iter(alike.iter().filter_map(|it| Some(file_name(it).rsplit_once('.')?.1)));
        if !others.is_empty() {
            draft.scope.within = extensions.iter().map(|extension| format!("**/*.{extension}")).collect();
            draft.scope.except.extend(self.test_globs(alike.into_iter().filter(|it| self.roles.is_test(it)).collect()));
        }
    }

    /// Everything in the product code that a pattern matches.
    pub fn matches(&self, pattern: &str) -> Vec<Site> {
        let (view, matcher, everything) = (self.program.view(), Matcher::new([pattern]), Default::default());
        let scope = ResolvedScope::new(&everything, &self.roles, self.program);
        let files = scope.files_mentioning(&view, &matcher, self.files.iter().copied());
        let found = files.into_iter().filter_map(|file| view.module(file).ok());
        let found = found.flat_map(|module| matcher.find_in(&view, module));
        found.filter(|code| !function::is_test_only(code.node)).map(Site::of).collect()
    }

    /// The product code in some files and folders. The root is `""`.
    pub fn scope<'p>(&self, places: impl IntoIterator<Item = &'p str>) -> DraftScope {
        let places: BTreeSet<&str> = places.into_iter().collect();
        if places.contains("") {
            return DraftScope::default();
        }
        let within = places.iter().map(|place| self.glob(place)).collect();
        // A glob takes in the tests that it matches.
        let is_inside = |path: &&str| places.iter().any(|place| is_within(path, place));
        let paths = self.program.sources().map(|file| self.program.path(file).as_str());
        let tests: Vec<&str> = paths.filter(is_inside).filter(|path| self.roles.is_test(path)).collect();
        DraftScope { within, except: self.test_globs(tests), ..DraftScope::default() }
    }

    pub fn glob(&self, file_or_folder: &str) -> String {
        let is_file = self.program.file(file_or_folder).is_some();
        if is_file { file_or_folder.to_owned() } else { format!("{file_or_folder}/**") }
    }

    fn test_globs(&self, mut tests: Vec<&str>) -> Vec<String> {
        let languages: BTreeSet<usize> =
            tests.iter().filter_map(|path| Some(Language::of_path(path)? as usize)).collect();
        let by_convention = languages.into_iter().flat_map(|index| &Language::ALL[index].data().tests);
        let by_setting = self.contract_files.iter().flat_map(|(_, parsed)| &parsed.settings.tests);
        let globs =
            by_convention.filter_map(|glob| Glob::new(glob, "").ok()).chain(by_setting.map(|it| it.value.clone()));
        let mut is_needed = |glob: &Glob| tests.extract_if(.., |path| glob.matches(path)).count() > 0;
        globs.filter(|glob| is_needed(glob)).map(|glob| glob.as_str().to_owned()).collect()
    }

    /// Takes out the clauses that one of the repository's contracts already has for the same code.
    pub fn drop_known_claims(&self, draft: &mut Draft) {
        let view = self.program.view();
        for contract in self.contract_files.iter().flat_map(|(_, parsed)| &parsed.contracts) {
            let scope = ResolvedScope::new(&contract.scope, &self.roles, self.program);
            let is_covered = |site: &Site| {
                let Some(file) = self.program.file(site.path()) else { return false };
                let holds = |root| {
                    let root = Site::of(view.code(root));
                    root.holds(&site.location) || site.holds(&root.location)
                };
                if scope.is_selective() {
                    scope.roots(&view, file).iter().copied().any(holds)
                } else {
                    scope.has_file(file)
                }
            };
            draft.claims.retain(|claim| {
                let is_said = contract.clauses.iter().any(|clause| claim.wordings.contains(&clause.value.to_string()));
                // A confinement leaves out the very files that it rests on.
                !(is_said && (draft.habit == crate::Habit::Confinement || claim.sites.iter().any(is_covered)))
            });
        }
    }

    /// Gives each draft an id that nothing else has.
    pub fn publish(&self, drafts: Vec<Draft>) -> Vec<Suggestion> {
        let parsed = || self.contract_files.iter().map(|(_, parsed)| parsed);
        let contracts = parsed().flat_map(|file| &file.contracts).map(|contract| contract.id.value.clone());
        let migrations = parsed().flat_map(|file| &file.migrations).map(|migration| migration.id.value.clone());
        let mut taken: BTreeSet<String> = contracts.chain(migrations).collect();
        let publish = |draft: Draft| {
            let numbered = (2..).map(|number| format!("{}-{number}", draft.id));
            let id = std::iter::once(draft.id.clone()).chain(numbered).find(|id| taken.insert(id.clone()));
            draft.publish(id.unwrap_or_default())
        };
        drafts.into_iter().map(publish).collect()
    }
}

/// Whether a glob or a comment can spell a path as it is.
pub fn can_be_written(path: &str) -> bool {
    !path.contains(|each: char| each.is_control() || "*?{}\\".contains(each))
}

/// The deepest folder that holds all of some files.
pub fn common_folder<'p>(paths: impl IntoIterator<Item = &'p str>) -> &'p str {
    let mut paths = paths.into_iter();
    let first = folder_of(paths.next().unwrap_or_default());
    paths.fold(first, |common, path| folders_upwards(common).find(|folder| is_within(path, folder)).unwrap_or(""))
}
