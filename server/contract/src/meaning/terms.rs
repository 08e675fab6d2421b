//! What each line of a migration means.

use crate::{Subject, Term};

pub fn meaning(term: &Term) -> &'static str {
    match term {
        Term::Retire(Subject::Files(_)) => {
            "No such file may be added. In the end none is left, under any name or encoding, and nothing runs one."
        }
        Term::Retire(Subject::Dependency(_)) => {
            "No manifest may gain it, though its version may change. In the end none declares it, and nothing runs it."
        }
        Term::Retire(_) => "No use in scope may be added, though one may be edited or moved. In the end none is left.",
        Term::Adopt(Subject::Files(_)) => "In the end such files exist, do the work of the old ones, and are checked.",
        Term::Adopt(Subject::Dependency(_)) => "In the end a manifest declares it.",
        Term::Adopt(_) => "In the end code in scope uses it.",
        Term::ForbidCopies => {
            "No retired function of five statements or more survives with only its names, comments and layout changed."
        }
        Term::PreserveApi => "Each public function and type still exists. Across languages, its case style may change.",
        Term::Verify(_) => "Under `audit --run` the command passes, also with the old tests that still apply.",
        Term::Probe { .. } => {
            "Under `audit --run` each of these files runs on the old state and on the new, and must print the same \
             and exit alike."
        }
    }
}
