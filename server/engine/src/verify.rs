//! `verify` clauses. The caller runs the commands, and the engine turns their outcomes into findings.

use uphold_contract::Clause;

use crate::gate::rules::Rule;
use crate::report::{ContractState, Status};
use crate::{Finding, Options};

pub trait CommandRunner: Sync {
    /// Runs a shell command at the root of the new state.
    fn run(&self, command: &str) -> CommandOutcome;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CommandOutcome {
    Succeeded,
    /// `reason` completes "the command …", such as "exited with status 2". `output` is the end of what it printed.
    Failed {
        reason: String,
        output: String,
    },
}

pub(crate) fn report(rule: &Rule<'_>, options: &Options<'_>, findings: &mut Vec<Finding>, state: &mut ContractState) {
    for (clause, place) in rule.contract.clauses.iter().zip(&rule.clause_places) {
        let Clause::Verify(command) = &clause.value else { continue };
        let status = match options.runner.map(|runner| runner.run(command)) {
            None => Status::NotRun,
            Some(CommandOutcome::Succeeded) => Status::Held,
            Some(CommandOutcome::Failed { reason, output }) => {
                let message = format!("the command {command:?} {reason}\n{output}").trim_end().to_owned();
                findings.push(Finding::new(
                    &state.id,
                    clause.keyword(),
                    rule.contract.severity,
                    place.location.clone(),
                    message,
                ));
                Status::Violated
            }
        };
        state.status = state.status.max(status);
        state.sites += usize::from(status != Status::NotRun);
    }
}
