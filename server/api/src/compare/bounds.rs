//! Which sets of values lie within which.

use crate::model::{Bound, Scalar};

/// Each format has the values of those before it in its row, and the last has all that a client can hold.
const WIDTHS: [&[&str]; 3] =
    [&["int8", "int16", "int32", "int64"], &["uint8", "uint16", "uint32", "uint64"], &["float", "double"]];

pub(super) fn includes(outer: &Scalar, inner: &Scalar) -> bool {
    let is_widest = |format: &str| ["int64", "double"].contains(&format);
    let has_format = match (outer.format.as_deref(), inner.format.as_deref()) {
        _ if outer.kind != inner.kind => true,
        (None, _) => true,
        (Some(outer), None) => is_widest(outer),
        (Some(outer), Some(inner)) => {
            let is_wider = |row: &&[&str]| {
                let width = |format: &str| row.iter().position(|each| *each == format);
                width(outer).zip(width(inner)).is_some_and(|(outer, inner)| outer > inner)
            };
            outer == inner || WIDTHS.iter().any(is_wider)
        }
    };
    outer.kind.includes(inner.kind) && has_format
}

/// Whether every value that meets `known` meets `wanted`.
pub(super) fn implies(known: &Bound, wanted: &Bound) -> bool {
    use Bound::{Above, AtLeast, AtMost, Below, MultipleOf};
    match (known, wanted) {
        (AtMost(known) | Below(known), AtMost(wanted)) | (Below(known), Below(wanted)) => known <= wanted,
        (AtMost(known), Below(wanted)) => known < wanted,
        (AtLeast(known) | Above(known), AtLeast(wanted)) | (Above(known), Above(wanted)) => known >= wanted,
        (AtLeast(known), Above(wanted)) => known > wanted,
        (MultipleOf(known), MultipleOf(wanted)) => ((known / wanted).round() - known / wanted).abs() < 1e-9,
        _ => known == wanted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ScalarKind;

    #[test]
    fn a_format_includes_the_narrower_ones() {
        let integer = |format: Option<&str>| Scalar { kind: ScalarKind::Integer, format: format.map(Into::into) };
        assert!(includes(&integer(Some("int64")), &integer(Some("int32"))));
        assert!(includes(&integer(Some("int64")), &integer(None)));
        assert!(!includes(&integer(Some("int32")), &integer(None)));
        assert!(!includes(&integer(Some("int64")), &integer(Some("uint32"))));
    }

    #[test]
    fn an_open_bound_is_tighter_than_a_closed_one() {
        assert!(implies(&Bound::Below(5.0), &Bound::AtMost(5.0)));
        assert!(!implies(&Bound::AtMost(5.0), &Bound::Below(5.0)));
        assert!(implies(&Bound::MultipleOf(0.3), &Bound::MultipleOf(0.1)));
    }
}
