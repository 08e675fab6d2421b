//! The change as the checks see it, worked out once for all of them.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::{FileId, NodeRef};
use uphold_diff::{Diff, FilePair, declaration, hunks, is_paired_kind};
use uphold_engine::{Language, Review, Roles, Text};
use uphold_semantic::{Program, View};
use uphold_syntax::ast::function;
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Node, Span, shared_ends};

use crate::in_use::{self, InUse};
use crate::losses::{self, Alarms};
use crate::novelty::Novelty;
use crate::skipping::{self, Skip};
use crate::table::is_document;
use crate::testing::compare::{self, Fault};
use crate::words::identifiers;

pub struct Context<'a> {
    pub review: &'a Review<'a>,
    pub diff: Diff<'a>,
    pub old: View<'a>,
    pub new: View<'a>,
    /// The changed files of every kind, without those that are skipped. Unwanted files are here too, because code
    /// can move to or from them.
    pub files: Vec<ChangedFile<'a>>,
    /// The functions of those files that are added, removed, or changed in more than layout. A function that only
    /// moved, or that a new syntax error touches, is not here.
    pub functions: Vec<Changed<'a>>,
    /// The modules of those files whose code outside functions changed. Walk them with [`own_code`].
    pub top_levels: Vec<Changed<'a>>,
    /// The changed files that no check looks at.
    pub(crate) skipped: Vec<(ChangedFile<'a>, Skip<'a>)>,
    pub(crate) foreign_in_use: InUse,
    novelty: OnceCell<Novelty<'a>>,
    outside_names: OnceCell<FxHashSet<&'a str>>,
    test_faults: OnceCell<Vec<Fault<'a>>>,
    alarms: OnceCell<Alarms<'a>>,
}

#[derive(Clone, Copy)]
pub struct ChangedFile<'a> {
    pub old: Option<Version<'a>>,
    pub new: Option<Version<'a>>,
    /// The new path, or the old one of a file that was deleted.
    pub path: &'a str,
    pub is_test: bool,
    /// Whether findings in it will be reported.
    pub is_wanted: bool,
    /// A syntax error that the baseline does not have. Code that seems to be gone may be hidden in it.
    pub new_error: Option<Span>,
}

impl<'a> ChangedFile<'a> {
    /// `None` if the baseline lacks the file, or it is not source code.
    pub fn old_module(&self) -> Option<NodeRef<'a>> {
        self.old?.module()
    }

    pub fn new_module(&self) -> Option<NodeRef<'a>> {
        self.new?.module()
    }

    /// Empty if the baseline lacks the file, or it is not text.
    pub fn old_text(&self) -> &'a str {
        self.old.and_then(Version::text).map_or("", Text::as_str)
    }

    pub fn new_text(&self) -> &'a str {
        self.new.and_then(Version::text).map_or("", Text::as_str)
    }

    /// The new state's lines from the first that differs to the last.
    pub fn edited_span(&self) -> Span {
        self.new
            .and_then(Version::text)
            .map_or(Span { start: 0, end: 0 }, |text| differing_lines(text, self.old_text()))
    }

    /// The same, but without long stretches that are as they were. Each edit keeps some lines around it.
    pub fn edited_spans(&self, diff: Diff<'_>) -> Vec<Span> {
        const LONG: usize = 20_000;
        const AROUND: u32 = 40;
        let whole = self.edited_span();
        let Some(text) = self.new.and_then(Version::text).filter(|_| whole.range().len() > LONG) else {
            return vec![whole];
        };
        let pair = FilePair { old: self.old.map(|it| it.file), new: self.new.map(|it| it.file) };
        let line = |number: u32| text.line_span(number.clamp(1, text.line_count()));
        let mut spans: Vec<Span> = Vec::new();
        for hunk in hunks::of_pair(diff, pair) {
            let span = line(hunk.new.start.saturating_sub(AROUND)).cover(line(hunk.new.end + AROUND));
            match spans.last_mut().filter(|last| text.line_of(span.start) <= text.line_of(last.end) + 2) {
                Some(last) => *last = last.cover(span),
                None => spans.push(span),
            }
        }
        spans
    }
}

pub fn differing_lines(text: &Text, other: &str) -> Span {
    let (prefix, suffix) = shared_ends(text.as_str().as_bytes(), other.as_bytes());
    let line = |offset: usize| text.line_span(text.line_of(offset as u32));
    line(prefix).cover(line(text.as_str().len() - suffix))
}

/// A changed file in one of the two states.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub file: FileId,
    pub path: &'a str,
    program: &'a Program,
}

impl<'a> Version<'a> {
    pub fn new(program: &'a Program, file: FileId) -> Self {
        Version { file, path: program.path(file), program }
    }

    pub fn text(self) -> Option<&'a Text> {
        self.program.view().text(self.file).ok().map(|text| &**text)
    }

    /// `None` unless it is source code.
    pub fn module(self) -> Option<NodeRef<'a>> {
        self.program.view().module(self.file).ok()
    }
}

/// A function or a module in the two states.
#[derive(Debug, Clone, Copy)]
pub struct Changed<'a> {
    pub old: Option<NodeRef<'a>>,
    pub new: Option<NodeRef<'a>>,
    /// Whether it is a test or supports tests, by its file or by a marker such as `#[cfg(test)]`.
    pub is_test: bool,
    /// Whether findings in its file will be reported.
    pub is_wanted: bool,
}

/// The nodes of a function or module, without the inside of functions that are paired on their own.
pub fn own_code<'a>(unit: NodeRef<'a>) -> impl Iterator<Item = NodeRef<'a>> {
    let nodes = unit.node.descendants_until(is_paired_kind);
    nodes.filter(move |node| *node == unit.node || !is_paired_kind(*node)).map(move |node| unit.at(node))
}

/// Whether code of either state is a test or supports tests.
pub fn is_test_code(roles: &Roles, code: NodeRef<'_>) -> bool {
    roles.is_test(code.path) || function::is_test_only(code.node)
}

impl<'a> Context<'a> {
    pub fn new(review: &'a Review<'a>) -> Self {
        Context::given(review, in_use::find(review))
    }

    pub(crate) fn given(review: &'a Review<'a>, foreign_in_use: InUse) -> Self {
        let diff = review.diff;
        let mut context = Context {
            review,
            diff,
            old: diff.old.view(),
            new: diff.new.view(),
            files: Vec::new(),
            functions: Vec::new(),
            top_levels: Vec::new(),
            skipped: Vec::new(),
            foreign_in_use,
            novelty: OnceCell::new(),
            outside_names: OnceCell::new(),
            test_faults: OnceCell::new(),
            alarms: OnceCell::new(),
        };
        for file in diff.pairing.files.iter().filter_map(|pair| changed_file(review, *pair)) {
            match skipping::reason(&context, file) {
                Some(reason) => context.skipped.push((file, reason)),
                None => context.files.push(ChangedFile { new_error: skipping::new_error(file), ..file }),
            }
        }
        context.functions = context.changed_functions();
        context.top_levels = context.files.iter().filter_map(|file| context.changed_top_level(*file)).collect();
        context
    }

    pub fn is_test(&self, code: NodeRef<'_>) -> bool {
        is_test_code(self.review.roles, code)
    }

    /// Every changed file, those that are skipped too.
    pub fn all_files(&self) -> impl Iterator<Item = &ChangedFile<'a>> + Clone {
        self.files.iter().chain(self.skipped.iter().map(|(file, _)| file))
    }

    /// Whether a changed file that is not source code, such as a template or a schema, has a name.
    pub fn is_named_outside_code(&self, name: &str) -> bool {
        let others = self.files.iter().filter(|file| Language::of_path(file.path).is_none() && !is_document(file.path));
        self.outside_names.get_or_init(|| others.flat_map(|file| identifiers(file.new_text())).collect()).contains(name)
    }

    /// The product code to report on: each added or changed function and top level, after its old version.
    pub fn product(&self) -> impl Iterator<Item = (Option<NodeRef<'a>>, NodeRef<'a>)> {
        let units = self.functions.iter().chain(&self.top_levels);
        units.filter(|unit| unit.is_wanted && !unit.is_test).filter_map(|unit| Some((unit.old, unit.new?)))
    }

    /// Whether the change wrote this node of the new state, as opposed to keeping, moving or reformatting it, or
    /// renaming its variables. A node is new as soon as anything below it is.
    pub fn is_new(&self, code: NodeRef<'a>) -> bool {
        self.novelty().is_new(code)
    }

    /// The opposite, for a node of the baseline: whether the change removed or rewrote it, and put it nowhere else.
    pub fn is_gone(&self, code: NodeRef<'a>) -> bool {
        self.novelty().is_gone(code)
    }

    /// Whether the change touches so many functions of the product that it reworks a part of it.
    pub fn is_a_rework(&self) -> bool {
        const MOST_FUNCTIONS: usize = 15;
        self.functions.iter().filter(|unit| !unit.is_test).nth(MOST_FUNCTIONS).is_some()
    }

    /// Whether it rewrites so few functions of the product that its tests have little reason to ask other questions.
    pub fn is_a_small_fix(&self) -> bool {
        const MOST_FUNCTIONS: usize = 3;
        self.functions.iter().filter(|unit| !unit.is_test).nth(MOST_FUNCTIONS).is_none()
    }

    /// The baseline's other product files in the folder and the language of some new code.
    pub fn neighbours(&self, code: NodeRef<'a>) -> impl Iterator<Item = FileId> {
        let (program, own) = (self.diff.old, self.diff.old_file(code.file));
        program.in_folder(folder_of(code.path)).filter(move |&file| {
            Some(file) != own
                && self.review.roles.is_product_file(program, file)
                && program.language(file).is_some_and(|language| language.interoperates_with(code.language()))
        })
    }

    /// Whether the baseline has enough of something, in the file of some new code and beside it, to make one more usual.
    pub fn is_a_habit_near(&self, code: NodeRef<'a>, count_in: impl Fn(FileId) -> usize) -> bool {
        const FEWEST: usize = 3;
        const MOST_NEIGHBOURS: usize = 10;
        let mut files = self.diff.old_file(code.file).into_iter().chain(self.neighbours(code).take(MOST_NEIGHBOURS));
        let mut count = 0;
        files.any(|file| {
            count += count_in(file);
            count >= FEWEST
        })
    }

    /// What the change did to the tests of the wanted files.
    pub(crate) fn test_faults(&self) -> &[Fault<'a>] {
        self.test_faults.get_or_init(|| compare::faults(self))
    }

    /// The losses of the wanted product code that deserve a warning.
    pub(crate) fn alarms(&self) -> &Alarms<'a> {
        self.alarms.get_or_init(|| losses::alarms(self))
    }

    fn novelty(&self) -> &Novelty<'a> {
        self.novelty.get_or_init(|| Novelty::new(self.functions.iter().chain(&self.top_levels).copied().collect()))
    }

    fn changed(&self, old: Option<NodeRef<'a>>, new: Option<NodeRef<'a>>, file: &ChangedFile<'a>) -> Changed<'a> {
        let is_marked = new.or(old).is_some_and(|code| function::is_test_only(code.node));
        Changed { old, new, is_test: file.is_test || is_marked, is_wanted: file.is_wanted }
    }

    fn changed_functions(&self) -> Vec<Changed<'a>> {
        let by_id = |side: fn(&ChangedFile<'a>) -> Option<Version<'a>>| -> FxHashMap<_, _> {
            let files = self.files.iter();
            files.filter_map(|file| Some((side(file)?.file, (file, side(file)?.module()?)))).collect()
        };
        let (olds, news) = (by_id(|file| file.old), by_id(|file| file.new));
        let pairs = self.diff.pairing.functions.iter().filter(|pair| !pair.is_intact).filter_map(|pair| {
            let old =
                pair.old.and_then(|place| olds.get(&place.file).map(|(file, root)| (*file, root.at_id(place.node))));
            let Some(place) = pair.new else {
                let (file, old) = old.filter(|(file, _)| file.new_error.is_none())?;
                return Some(self.changed(Some(old), None, file));
            };
            let (file, root) = news.get(&place.file)?;
            let new = root.at_id(place.node);
            let old = pair.old.map(|place| old.map_or_else(|| self.old.code(place), |(_, code)| code));
            let is_same =
                old.is_some_and(|old| declaration(old.node).fingerprint() == declaration(new.node).fingerprint());
            let is_broken = file.new_error.is_some() && new.is_broken();
            (!is_same && !is_broken).then(|| self.changed(old, Some(new), file))
        });
        // The pairing may have passed over these files, and all their functions are new.
        let paired: FxHashSet<FileId> =
            self.diff.pairing.functions.iter().filter_map(|it| Some(it.new?.file)).collect();
        let is_unpaired =
            |new: Version<'_>| self.foreign_in_use.reviewed.contains(&new.file) && !paired.contains(&new.file);
        let added = self.files.iter().filter(|file| file.new.is_some_and(is_unpaired)).flat_map(|file| {
            let functions = file.new_module().into_iter().flat_map(NodeRef::functions);
            let whole = functions.filter(|new| is_paired_kind(new.node) && !new.is_broken());
            whole.map(move |new| self.changed(None, Some(new), file))
        });
        pairs.chain(added).collect()
    }

    fn changed_top_level(&self, file: ChangedFile<'a>) -> Option<Changed<'a>> {
        let (old, new) = (file.old_module(), file.new_module());
        let differs = match (old, new) {
            (Some(old), Some(new)) => !has_same_own_code(old.node, new.node),
            _ => old.or(new).is_some(),
        };
        (differs && file.new_error.is_none()).then(|| self.changed(old, new, &file))
    }
}

fn has_same_own_code(old: Node<'_>, new: Node<'_>) -> bool {
    old.fingerprint() == new.fingerprint()
        || (is_paired_kind(old) && is_paired_kind(new))
        || (old.kind() == new.kind()
            && old.text() == new.text()
            && old.children().count() == new.children().count()
            && old.children().zip(new.children()).all(|(old, new)| has_same_own_code(old, new)))
}

fn changed_file<'a>(review: &Review<'a>, pair: FilePair) -> Option<ChangedFile<'a>> {
    let old = pair.old.map(|file| Version::new(review.diff.old, file));
    let new = pair.new.map(|file| Version::new(review.diff.new, file));
    let path = new.or(old)?.path;
    Some(ChangedFile {
        old,
        new,
        path,
        is_test: review.roles.is_test(path),
        is_wanted: review.wants(path),
        new_error: None,
    })
}
