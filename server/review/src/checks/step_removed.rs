//! `step-removed`: a call or a write that was made only for its effect is gone.

use crate::{Check, Example, losses};

pub const CHECK: Check = Check {
    name: "step-removed",
    what: "A call or a write that was made only for its effect is gone, commented out or out of reach, while the code \
        around it stays. A route that another overwrites counts too.\n\n\
        It stays quiet about logging, when the step moved or another took its place, and when what it was about went too. \
        Where half of its function is rewritten it is an info, as for `guard-removed`, unless its name says that it releases, \
        saves or invalidates something.",
    why: "Nothing uses the result of such a step, so neither the compiler nor most tests notice that it is missing.",
    example: Example {
        before: &[("notes.py", "def save(note):\n    store.put(note)\n    cache.invalidate(note.id)\n")],
        after: &[("notes.py", "def save(note):\n    store.put(note)\n")],
    },
    cannot_see: "It takes any new call in the same place for the step's successor, unless the step's name says that it \
        protects something.",
    run: |context| losses::findings(context, &CHECK),
};
