//! Shows that a contract can fail: breaks the code in memory, and demands a finding.
//!
//! `removals` takes away what a clause relies on, `additions` adds what it forbids, and `files` serves the clauses that
//! are about files. A break that does not parse is no break.

mod additions;
mod files;
mod removals;

use serde::Serialize;
use uphold_contract::Clause;
use uphold_db::{FileId, NodeRef};
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;
use uphold_syntax::{Flags, Kind, Span};

use crate::clauses::Evaluator;
use crate::gate::rules::Rule;
use crate::gate::{Gate, anchors};
use crate::query::Search;
use crate::report::{Edit, Location};
use crate::{Change, Contracts, Engine, Finding, Options, Severity, Snapshot};

/// A clause is broken at no more sites than this.
const MAX_SITES: usize = 20;
/// The name of what a break puts in the place of other code.
const STAND_IN: &str = "uphold_test";

#[derive(Debug, Serialize)]
pub struct Tested {
    pub id: String,
    pub tried: usize,
    pub caught: usize,
    pub survivors: Vec<Survivor>,
    /// The clauses for which no break was found.
    pub untried: Vec<String>,
}

/// A break that the contract did not notice.
#[derive(Debug, Serialize)]
pub struct Survivor {
    #[serde(flatten)]
    pub location: Location,
    pub clause: String,
    /// Such as "`audit(…)` is taken out".
    pub description: String,
}

impl Tested {
    pub fn has_passed(&self) -> bool {
        self.tried > 0 && self.survivors.is_empty()
    }
}

/// Ways to break a clause at one site. Code may be protected twice over, so it is enough that one way is caught.
struct Trial {
    /// The function, or else the line, that the finding must be about.
    site: Location,
    description: String,
    attempts: Vec<Vec<Edit>>,
    /// Whether a finding elsewhere will do, because each attempt is about this site alone.
    is_alone: bool,
}

/// One contract, on the code that is to be broken.
struct Bench<'b, 'a> {
    view: &'b View<'a>,
    evaluator: &'b Evaluator<'a>,
}

/// Tests the contracts of a state that are wanted, in the order of their ids.
pub fn run(state: &Snapshot, is_wanted: impl Fn(&str) -> bool) -> Vec<Tested> {
    let mut engine = Engine::new(|_| Vec::new());
    let unchanged = engine.change(Some(state), state);
    let diff = unchanged.diff();
    let gate = Gate::new(diff, true, false);
    let roles = gate.roles();
    let rules = gate.rules(&roles);
    let untested =
        |id: &str| Tested { id: id.to_owned(), tried: 0, caught: 0, survivors: Vec::new(), untried: Vec::new() };
    let test = |rule: &Rule<'_>| {
        let (_, scope) = rule.scopes(&roles, diff);
        let evaluator = Evaluator::new(&rule.contract, &rule.fails, &rule.followed.parameters, scope, diff.new, None);
        let (bench, mut tested) =
            (Bench { view: &diff.new.view(), evaluator: &evaluator }, untested(&rule.contract.id));
        // Each break takes a check, to which the other contracts would only add time.
        let alone = Contracts::stripped(diff.new, Some(rule.contract.id.as_str()));
        let alone = engine.change(Some(&alone), &alone);
        rule.contract.clauses.iter().for_each(|clause| tested.add(&alone, clause, bench.trials(clause)));
        tested
    };
    let mut tested = Vec::from_iter(rules.rules.iter().filter(|rule| is_wanted(&rule.contract.id)).map(test));
    tested.extend(rules.unusable.iter().filter(|id| is_wanted(id)).map(|id| untested(id)));
    tested.sort_by(|left, right| left.id.cmp(&right.id));
    tested
}

impl Tested {
    fn add(&mut self, unchanged: &Change, clause: &Clause, trials: Vec<Trial>) {
        let before = self.tried;
        for trial in trials {
            let Some(is_caught) = trial.run(unchanged, &self.id, clause) else { continue };
            self.tried += 1;
            self.caught += usize::from(is_caught);
            let Trial { site: location, description, .. } = trial;
            self.survivors.extend((!is_caught).then(|| Survivor { location, clause: clause.to_string(), description }));
        }
        self.untried.extend((self.tried == before).then(|| clause.to_string()));
    }
}

impl Trial {
    /// Whether the break is caught. `None` if it cannot be made, or if the site is broken already.
    fn run(&self, unchanged: &Change, id: &str, clause: &Clause) -> Option<bool> {
        let is_here = |place: &Location| {
            place.path == self.site.path && (self.site.line..=self.site.end_line).contains(&place.line)
        };
        let is_at_the_site =
            |finding: &Finding| is_here(&finding.location) || finding.related.iter().any(|it| is_here(&it.location));
        let breaks_it = |finding: &Finding| finding.rule == id && finding.kind == clause.keyword();
        let catches = |finding: &Finding| {
            let is_lost = finding.rule == anchors::LOST && finding.severity == Severity::Error;
            let is_its_anchor = is_lost && finding.message.starts_with(&format!("contract `{id}`"));
            finding.new && (is_its_anchor || (breaks_it(finding) && (self.is_alone || is_at_the_site(finding))))
        };
        let mut is_made = false;
        for edits in self.attempts.iter().filter(|edits| !edits.is_empty()) {
            let broken = unchanged.edited(edits);
            if parses(&broken) {
                is_made = true;
                if broken.check(&Options::default()).is_ok_and(|report| report.findings.iter().any(catches)) {
                    return Some(true);
                }
            }
        }
        let everything = Options { all: true, paths: std::slice::from_ref(&self.site.path), ..Options::default() };
        let was_broken = || {
            let findings = unchanged.check(&everything).map(|report| report.findings).unwrap_or_default();
            findings.iter().any(|finding| breaks_it(finding) && is_at_the_site(finding))
        };
        (is_made && !was_broken()).then_some(false)
    }
}

fn parses(broken: &Change) -> bool {
    let diff = broken.diff();
    let mut edited = diff.pairing.files.iter().filter_map(|pair| pair.new);
    edited.all(|file| diff.new.language(file).is_none() || diff.new.view().is_sound(file))
}

impl<'a> Bench<'_, 'a> {
    fn trials(&self, clause: &Clause) -> Vec<Trial> {
        [self.removals(clause), self.additions(clause), self.changes_to_files(clause)].into_iter().flatten().collect()
    }

    fn roots(&self) -> Vec<NodeRef<'a>> {
        self.every_root().take(MAX_SITES).collect()
    }

    /// The functions at which the contract's clauses start, or the top levels of files that have none.
    fn every_root(&self) -> impl Iterator<Item = NodeRef<'a>> {
        let (view, scope) = (self.view, &self.evaluator.scope);
        let mut files = match scope.is_selective() {
            true => [self.evaluator.candidates(view), scope.outlying_files(view)].concat(),
            false => scope.files().filter(|&file| view.program.language(file).is_some()).collect(),
        };
        files.sort_unstable();
        files.dedup();
        let of_file = move |file: FileId| {
            let roots = Vec::from_iter(scope.roots(view, file).iter().map(|&root| view.code(root)));
            let has_functions = roots.len() > 1;
            roots.into_iter().filter(move |root| !(has_functions && root.is(Kind::Module)))
        };
        files.into_iter().filter(move |&file| view.is_sound(file)).flat_map(of_file)
    }

    /// The classes that the contract selects.
    fn classes(&self) -> Vec<NodeRef<'a>> {
        let (view, scope) = (self.view, &self.evaluator.scope);
        let files = if scope.is_selective() { self.evaluator.candidates(view) } else { Vec::new() };
        let selected = |file| (0..scope.written.on.len()).flat_map(move |it| scope.declarations(view, it, file));
        let classes = files.into_iter().flat_map(selected).filter(|it| it.is(Kind::Class) && !it.has(Flags::EXTENSION));
        classes.take(MAX_SITES).collect()
    }

    /// The matches in the contract's files and in the rest of the product.
    fn matches(&self, matcher: &Matcher) -> Vec<NodeRef<'a>> {
        let (view, scope) = (self.view, &self.evaluator.scope);
        let files = Vec::from_iter(view.program.sources().filter(|&it| scope.has_file(it) || scope.is_product(it)));
        Search { view, scope, files: &files }.matches_of(matcher).0
    }
}

fn replace(code: NodeRef<'_>, span: Span, text: impl Into<String>) -> Edit {
    Edit { location: Location::new(code.path, code.node.file().text(), span), text: text.into() }
}

fn insert(code: NodeRef<'_>, offset: u32, text: impl Into<String>) -> Edit {
    replace(code, Span { start: offset, end: offset }, text)
}
