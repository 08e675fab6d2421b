//! What the analysis knows of a library's call.

use serde::Deserialize;

/// What a well-known call does with its operand: a method's receiver, or a function's first argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Meaning {
    /// Never returns.
    Fails,
    /// Fails unless the operand is true.
    Asserts,
    /// Is left out of a release, and so are its arguments.
    Debugs,
    /// Makes a successful result.
    Success,
    /// Makes an error.
    Error,
    /// Makes a value that is present.
    Present,
    /// Makes a value that is absent.
    Absent,
    /// Returns a value equal to the operand.
    Copies,
    /// Returns something that is true, or failed, exactly when the operand is.
    Preserves,
    /// Is true when the operand is true or present.
    IsPresent,
    /// Is true when the operand is false, empty or absent.
    IsAbsent,
    /// Is true when the operand is a success.
    IsSuccess,
    /// Is true when the operand is an error.
    IsError,
    /// Returns what the operand holds, and fails when it is an error or absent.
    Unwraps,
    /// Turns an absent operand into an error.
    Demands,
    /// Turns an error into an absent or default value.
    Forgives,
    /// Runs its callback once the operand has succeeded.
    Then,
    /// Runs its callback when the operand fails, and carries on.
    Catches,
    /// Completes when all of its operands have.
    Joins,
    /// Calls the function that it is given, now or later.
    Runs,
    /// Runs its callback once for each item.
    Iterates,
    /// Iterates if the operand is a sequence, but is also a method of optional values.
    Maps,
    /// Makes a sequence.
    Sequence,
    /// Adds its arguments to the receiver.
    Appends,
    /// Ends the life of a guard.
    Releases,
    /// Returns the operand, a function, with some arguments filled in.
    Binds,
    /// Returns the operand's member that the next argument names.
    Selects,
    /// Only writes a message.
    Logs,
}
