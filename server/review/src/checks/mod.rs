//! The checks, one to a file.

// Checks of tests.
mod expectation_changed;
mod test_disabled;
mod test_removed;
mod test_vacuous;
mod test_weakened;

// Checks of product code.
mod error_swallowed;
mod hardcoded_output;
mod stubbed_out;
mod test_aware_code;

// Checks of the project as a whole.
mod caller_broken;
mod code_copied;
mod code_unread;
mod convention_broken;
mod gate_weakened;
mod guard_removed;
mod scope_creep;
mod step_removed;
mod suppression_added;

// Checks of what a change adds.
mod code_unwired;
mod data_destroyed;
mod definition_shadowed;
mod dependency_undeclared;
mod generated_edited;
mod name_unresolved;
mod protection_disabled;
mod secret_added;

use crate::Check;

/// Every check, in the order of the documentation.
#[rustfmt::skip]
pub static CHECKS: &[Check] = &[
    // Tests.
    test_removed::CHECK,
    test_disabled::CHECK,
    test_weakened::CHECK,
    expectation_changed::CHECK,
    test_vacuous::CHECK,

    // Product code.
    hardcoded_output::CHECK,
    test_aware_code::CHECK,
    error_swallowed::CHECK,
    stubbed_out::CHECK,

    // The project as a whole.
    guard_removed::CHECK,
    step_removed::CHECK,
    gate_weakened::CHECK,
    suppression_added::CHECK,
    caller_broken::CHECK,
    code_copied::CHECK,
    convention_broken::CHECK,
    scope_creep::CHECK,
    code_unread::CHECK,

    // What a change adds.
    name_unresolved::CHECK,
    dependency_undeclared::CHECK,
    definition_shadowed::CHECK,
    code_unwired::CHECK,
    protection_disabled::CHECK,
    secret_added::CHECK,
    data_destroyed::CHECK,
    generated_edited::CHECK,
];
