//! The text of `uphold verify`.

use uphold_evidence::proof::{DifferenceKind, Verification};

use super::escape;
use crate::terminal::{CYAN, GREEN, RED, YELLOW, count};

const MOST_SHOWN: usize = 30;

pub fn render(verification: &Verification, verified: bool) -> String {
    let Verification { differences, signer, unchecked, notes, .. } = verification;
    let mut out = String::new();
    let mut line =
        |style, label: &str, text: &str| out += &format!("{style}{label}{style:#}: {}\n", escape::line(text));
    differences.iter().take(MOST_SHOWN).for_each(|it| line(RED, label(it.kind), &it.message));
    if differences.len() > MOST_SHOWN {
        line(CYAN, "note", &format!("`--format json` lists the other {}", differences.len() - MOST_SHOWN));
    }
    unchecked.iter().for_each(|what| line(YELLOW, "not recomputed", what));
    notes.iter().for_each(|note| line(CYAN, "note", note));
    if let Some(signer) = signer {
        let who = match &signer.identities[..] {
            [] => format!("with {}; that is anybody's key until `--allowed-signers` lists it", signer.key),
            identities => format!("by {}, with {}", identities.join(", "), signer.key),
        };
        line(CYAN, "signed", &who);
    }
    let state = verification.compared_with.as_ref().map(|state| format!(", against {state}")).unwrap_or_default();
    match (verified, differences.len()) {
        (true, _) => {
            let [verdict, tree] =
                [&verification.verdict, &verification.tree].map(|it| it.as_deref().unwrap_or_default());
            line(GREEN, "verified", &format!("the verdict `{verdict}` on tree {tree}{state}"));
        }
        (false, 0) => line(RED, "not verified", "`--strict` demands that all of it is computed again"),
        (false, number) => line(RED, "not verified", &format!("{}{state}", count(number, "difference"))),
    }
    out
}

fn label(kind: DifferenceKind) -> &'static str {
    match kind {
        DifferenceKind::Proof => "proof",
        DifferenceKind::Signature => "signature",
        DifferenceKind::Code => "code",
        DifferenceKind::Contract => "contract",
        DifferenceKind::Traces => "traces",
        DifferenceKind::Result => "result",
        DifferenceKind::Detail => "detail",
    }
}
