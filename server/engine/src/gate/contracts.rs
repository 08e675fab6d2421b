//! The contract files of one state.

use std::ops::Range;
use std::sync::Arc;

use uphold_contract::{Contract, ContractFile, Problem, Settings};
use uphold_db::{FileId, Unexamined};
use uphold_diff::{Diff, hunks};
use uphold_semantic::Program;

use super::patterns;
use crate::report::{Location, Removed};
use crate::scope::ResolvedScope;
use crate::{Finding, RepoPath, Roles, Severity, Snapshot, Text};

pub struct Source {
    pub path: RepoPath,
    pub text: Arc<Text>,
    pub parsed: ContractFile,
}

impl Source {
    pub fn location(&self, span: &Range<usize>) -> Location {
        Location::new(&self.path, &self.text, span.clone().into())
    }

    /// For a block of the baseline that is gone: where it would be in the new state, and its lines.
    pub fn removal(&self, diff: Diff<'_>, block: &Range<usize>) -> (Location, Removed) {
        let lines = self.location(block);
        let removed = hunks::removed_lines(&self.path, &self.text, lines.line..lines.end_line + 1);
        (diff.old.file(&self.path).map_or(lines.clone(), |file| diff.where_it_was(file, lines.line)), removed)
    }

    pub fn invalid(&self, problem: &Problem) -> Finding {
        let finding = Finding::new(
            "contract-invalid",
            "contract",
            Severity::Error,
            self.location(&problem.span),
            problem.message.clone(),
        );
        Finding { help: Some(problem.suggestion.clone()), ..finding }
    }
}

/// A contract, and the file that it stands in.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub source: &'a Source,
    pub contract: &'a Contract,
}

pub struct Contracts {
    pub sources: Vec<Arc<Source>>,
}

impl Contracts {
    /// A state without its migrations and contracts, but for the one that is `kept`. Its settings stay.
    pub fn stripped(program: &Program, kept: Option<&str>) -> Snapshot {
        let mut state = program.snapshot().clone();
        for source in &Contracts::of(program).sources {
            let others = source.parsed.contracts.iter().filter(|it| Some(it.id.as_str()) != kept).map(|it| &it.span);
            let blocks = Vec::from_iter(others.chain(source.parsed.migrations.iter().map(|it| &it.span)));
            let rest = source.text.as_str().char_indices().filter(|(at, _)| !blocks.iter().any(|it| it.contains(at)));
            let rest = String::from_iter(rest.map(|(_, character)| character));
            state.set_content(source.path.clone(), rest.into_bytes().into());
        }
        state
    }

    pub fn of(program: &Program) -> Contracts {
        let view = program.view();
        let source = |&file| {
            view.memo(("contract file", file), || {
                let path = program.path(file).clone();
                match view.text(file) {
                    Ok(text) => {
                        Source { parsed: uphold_contract::parse(&path, text.as_str()), text: text.clone(), path }
                    }
                    Err(cause) => {
                        let problems = vec![Problem::new(
                            0..0,
                            format!("this contract file was not read, because {cause}"),
                            "save it as UTF-8 text",
                        )];
                        Source {
                            parsed: ContractFile { problems, ..ContractFile::default() },
                            text: Arc::default(),
                            path,
                        }
                    }
                }
            })
        };
        Contracts { sources: program.contract_files().iter().map(source).collect() }
    }

    /// Every contract, those that repeat an id too.
    pub fn all(&self) -> impl Iterator<Item = Written<'_>> {
        self.sources
            .iter()
            .flat_map(|source| source.parsed.contracts.iter().map(|contract| Written { source, contract }))
    }

    /// Each file's settings.
    pub fn settings(&self) -> Vec<(&str, &Settings)> {
        self.sources.iter().map(|source| (source.path.as_str(), &source.parsed.settings)).collect()
    }

    /// A `contract-invalid` for each mistake. Of contracts that share an id, one that `baseline` has is the original.
    pub fn mistakes(&self, program: &Program, roles: &Roles, baseline: &Contracts) -> Vec<Finding> {
        let view = program.view();
        let mut findings: Vec<Finding> = self
            .sources
            .iter()
            .flat_map(|source| source.parsed.problems.iter().map(|problem| source.invalid(problem)))
            .collect();
        let mut contracts: Vec<Written<'_>> = self.all().collect();
        contracts.sort_by_cached_key(|each| {
            (
                &each.contract.id.value,
                !baseline.all().any(|old| old.contract.id == each.contract.id && old.source.path == each.source.path),
            )
        });
        for same_id in contracts.chunk_by(|left, right| left.contract.id == right.contract.id) {
            let first = same_id[0].source.location(&same_id[0].contract.id.span);
            findings.extend(same_id[1..].iter().map(|repeat| {
                let message =
                    format!("the id `{}` is already used at {}:{}", repeat.contract.id.value, first.path, first.line);
                repeat.source.invalid(&Problem::new(
                    repeat.contract.id.span.clone(),
                    message,
                    "give this contract another id",
                ))
            }));
        }
        for Written { source, contract } in contracts {
            let scope = ResolvedScope::new(&contract.scope, roles, program);
            findings.extend(
                contract
                    .patterns()
                    .filter_map(|pattern| patterns::problem(&view, pattern, scope.languages()))
                    .map(|problem| source.invalid(&problem)),
            );
        }
        for source in &self.sources {
            findings.extend(
                source
                    .parsed
                    .settings
                    .fails
                    .iter()
                    .filter_map(|pattern| patterns::problem(&view, pattern, &[]))
                    .map(|problem| source.invalid(&problem)),
            );
        }
        findings
    }
}

/// A warning for each changed contract file whose baseline version is not at hand, as in a partial clone.
pub fn unread_baselines(Diff { old, new, .. }: Diff<'_>) -> Vec<Finding> {
    let view = old.view();
    let unread = |&file: &FileId| {
        let path = old.path(file);
        let cause = view.text(file).err().filter(|cause| matches!(cause, Unexamined::Io(_)))?;
        let message = format!("cannot enforce the baseline's version of {path}, because {cause}");
        let location = Location::new(path, &Text::default(), (0..0).into());
        let finding = Finding::new("contract-amended", Finding::UNKNOWN, Severity::Warning, location, message);
        (old.snapshot().id(path) != new.snapshot().id(path)).then_some(finding)
    };
    old.contract_files().iter().filter_map(unread).collect()
}
