//! `uphold lsp`, driven over stdio as an editor drives it.

mod actions;
mod client;
mod commands;
mod contract_files;
mod diagnostics;
mod disk;
mod folders;
mod incremental;
mod lenses;
mod lifecycle;
mod restoring_tests;
mod reviewing;
mod spellings;
mod storm;
mod text;

use crate::support::Project;

const CHARGE_ONCE: &str = "\
contract charge-once {
  why \"A retried request must never charge twice.\"
  on charge
  allow `gateway.charge(...)` only if not `ledger.seen(...)`
}
";

const GUARD: &str = "    if ledger.seen(key):\n        return None\n";

const API: &str = "\
def charge(key, amount):
    if ledger.seen(key):
        return None
    return gateway.charge(amount)
";

fn shop() -> Project {
    Project::with(&[("pay.contract", CHARGE_ONCE), ("api.py", API)])
}
