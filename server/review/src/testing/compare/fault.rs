//! What a change can do to a test.

use uphold_db::{NodePtr, NodeRef};

use super::{Loosening, Vacuity};
use crate::context::ChangedFile;
use crate::testing::model::discover::Test;
use crate::testing::model::term::Term;
use crate::testing::model::{Assertion, Skip};

/// Something that a change did to a test. A file has one for each cause.
///
/// What `is_explained` follows from the rest of the change, and is only listed.
pub enum Fault<'a> {
    /// Every test of a file is gone.
    FileRemoved {
        file: ChangedFile<'a>,
        tests: Vec<Test<'a>>,
        is_explained: bool,
    },
    Removed {
        file: ChangedFile<'a>,
        old: Test<'a>,
        is_explained: bool,
    },
    RowsRemoved {
        test: Test<'a>,
        rows: Vec<NodeRef<'a>>,
        is_subtest: bool,
        is_explained: bool,
    },
    Disabled {
        test: Test<'a>,
        existed: bool,
        skip: Skip<'a>,
    },
    Focused {
        test: Test<'a>,
        mark: NodeRef<'a>,
    },
    Lost {
        test: Test<'a>,
        assertions: Vec<Assertion<'a>>,
        is_explained: bool,
    },
    Loosened {
        test: Test<'a>,
        old: Assertion<'a>,
        new: Assertion<'a>,
        how: Loosening<'a>,
    },
    /// The test still asserts, and no longer makes this call, which was its only one of product code.
    Unexercised {
        test: Test<'a>,
        call: NodeRef<'a>,
    },
    /// `values` are the smallest parts that differ, if the two assertions have the same form.
    Changed {
        test: Test<'a>,
        old: Assertion<'a>,
        new: Assertion<'a>,
        values: Option<(Term<'a>, Term<'a>)>,
        shift: Shift,
    },
    /// A call that may assert, and that cannot be followed, has other arguments.
    Rephrased {
        test: Test<'a>,
        old: NodeRef<'a>,
        new: NodeRef<'a>,
    },
    Vacuous {
        test: Test<'a>,
        why: Vacuity<'a>,
    },
    /// The budget ran out before the test was followed, or compared, to its end.
    TooLarge {
        test: Test<'a>,
        existed: bool,
    },
}

/// What a rewritten expectation amounts to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shift {
    Inverted,
    NowFails,
    /// Another value is expected of the same input, and nothing that the test runs has changed.
    Unfounded,
    /// Another value is expected, and the input or the code under test has changed too.
    Explained,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Cause {
    Old(NodePtr),
    New(NodePtr),
}

impl Fault<'_> {
    pub(super) fn is_alarming(&self) -> bool {
        match self {
            Fault::FileRemoved { is_explained, .. }
            | Fault::Removed { is_explained, .. }
            | Fault::RowsRemoved { is_explained, .. }
            | Fault::Lost { is_explained, .. } => !is_explained,
            Fault::Changed { shift: Shift::Explained, .. } | Fault::Rephrased { .. } => false,
            _ => true,
        }
    }

    /// What is left to list of a fault that follows from the rest of the change.
    pub(super) fn explained(mut self) -> Option<Self> {
        match &mut self {
            Fault::RowsRemoved { is_explained, .. } | Fault::Lost { is_explained, .. } => *is_explained = true,
            Fault::Loosened { .. } => return None,
            _ => {}
        }
        Some(self)
    }

    /// A helper in a file of its own answers for its weakening, and its callers for everything else.
    pub(super) fn belongs_to(&self, old: &Test<'_>) -> bool {
        let is_weakening = matches!(self, Fault::Lost { .. } | Fault::Loosened { .. });
        let is_elsewhere = matches!(self.cause(), Some(Cause::Old(place)) if place.file != old.code.file);
        match self {
            _ if !old.is_helper() => !(is_weakening && is_elsewhere),
            Fault::Changed { .. } => !is_elsewhere,
            _ => is_weakening && !is_elsewhere,
        }
    }

    /// The code that several tests may share, such as a helper's assertion or a suite's mark.
    pub(super) fn cause(&self) -> Option<Cause> {
        Some(match self {
            Fault::RowsRemoved { rows, .. } => Cause::Old(rows.first()?.ptr()),
            Fault::Disabled { skip: Skip { code, .. }, .. }
            | Fault::Focused { mark: code, .. }
            | Fault::Loosened { how: Loosening::Mocked(code), .. } => Cause::New(code.ptr()),
            Fault::Lost { assertions, test, .. } => Cause::Old(assertions.first()?.missing_from(test).ptr()),
            Fault::Changed { values: Some((old, _)), .. } => Cause::Old(old.origin.ptr()),
            Fault::Rephrased { old, .. } => Cause::Old(old.ptr()),
            Fault::Loosened { old, new, .. } | Fault::Changed { old, new, .. } => {
                Cause::Old(if old.site.fingerprint() == new.site.fingerprint() { old.code } else { old.site }.ptr())
            }
            _ => return None,
        })
    }
}
