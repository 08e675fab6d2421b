use uphold_engine::Position;
use uphold_engine::report::{ContractState, Edit, Fix, FixKind, Location, Related, Removed};

use super::*;

const SOURCE: &str =
    "def charge(order):\n\treceipt = gateway.charge(order)  # \u{202e}é\x1b[2J\n\treturn eval(receipt)\n";
const CONTRACT: &str = "contract charge-once {\n  allow `gateway.charge(...)` only if not `ledger.seen(...)`\n}\n";

struct Files;

impl Sources for Files {
    fn text(&self, path: &str, in_baseline: bool) -> Option<Arc<Text>> {
        let text = match (path, in_baseline) {
            ("pay/a b,é.py", false) => SOURCE.to_owned(),
            ("pay.contract", false) => CONTRACT.to_owned(),
            ("gone.py", true) => "def audit(query):\n    log(query)\n".to_owned(),
            ("min.js", false) => format!("{0}eval(x);{0}", "f(1);".repeat(20_000)),
            _ => return None,
        };
        Some(Arc::new(Text::new(&text)))
    }
}

fn at(path: &str, line: u32, column: u32, end_column: u32) -> Location {
    Location::between(path, Position { line, column }, Position { line, column: end_column })
}

fn report() -> Report {
    let finding = |rule, kind, severity, location, message: &str| {
        Finding::new(rule, kind, severity, location, message.to_owned())
    };
    let related = |location, message: &str, baseline| Related { location, message: message.to_owned(), baseline };
    let path = "pay/a b,é.py";
    let rewrite = Edit { location: at("min.js", 1, 100_001, 100_005), text: "parse".to_owned() };
    let findings = vec![
        Finding {
            why: Some("Never charge twice: <b>100%</b> [sure](x), @team.".to_owned()),
            help: Some("test `ledger.seen(...)` first".to_owned()),
            related: vec![related(at("pay.contract", 2, 3, 61), "the clause", false)],
            removed: Some(Removed {
                path: path.into(),
                line: 2,
                text: "\tif ledger.seen(order):\n\t\treturn\n".to_owned(),
                added_in: None,
            }),
            ..finding(
                "charge-once",
                "allow",
                Severity::Error,
                at(path, 2, 12, 33),
                "`gateway.charge(order)` is not guarded",
            )
        },
        Finding {
            approvable: true,
            related: vec![related(at("gone.py", 2, 5, 15), "it ran this", true)],
            ..finding("audited", "preserve", Severity::Warning, at("gone.py", 1, 5, 10), "`audit` is gone")
        },
        Finding {
            fixes: vec![Fix { kind: FixKind::Rewrite, title: "use `parse`".to_owned(), edits: vec![rewrite] }],
            ..finding("no-eval", "forbid", Severity::Error, at("min.js", 1, 100_001, 100_008), "`eval(x)` is forbidden")
        },
        finding("tests", "verify", Severity::Error, Location::file("pay.contract"), "it failed\n::error::two\n```"),
        finding("waiver-unused", "waiver", Severity::Info, at("unreadable.py", 7, 1, 9), "it waives nothing"),
        Finding {
            new: false,
            ..finding("no-eval", "forbid", Severity::Error, at(path, 3, 9, 22), "`eval(receipt)` is forbidden")
        },
    ];
    let state = |id: &str, status| ContractState { id: id.to_owned(), status, sites: 1 };
    Report {
        verdict: Verdict::Block,
        findings,
        contracts: vec![state("charge-once", Status::Violated), state("layers", Status::Held)],
        migrations: Vec::new(),
        approval_digest: Some("0123abcd".to_owned()),
        notes: vec!["a note".to_owned()],
    }
}

fn rendered(format: Format) -> String {
    let outcome = Outcome { report: &report(), base: Some("c0ffee"), all: false, sources: &Files };
    let output = format.render(&outcome).unwrap().replace(env!("CARGO_PKG_VERSION"), "VERSION");
    if format == Format::Text { anstream::adapter::strip_str(&output).to_string() } else { output }
}

#[test]
fn text() {
    insta::assert_snapshot!(rendered(Format::Text));
}

#[test]
fn json() {
    insta::assert_snapshot!(rendered(Format::Json));
}

#[test]
fn sarif() {
    insta::assert_snapshot!(rendered(Format::Sarif));
}

#[test]
fn github() {
    insta::assert_snapshot!(rendered(Format::Github));
}

#[test]
fn markdown() {
    insta::assert_snapshot!(rendered(Format::Markdown));
}

#[test]
fn any_range_can_be_shown() {
    let places =
        [0, 1, 2, 3, 4, 40].into_iter().flat_map(|line| [0, 1, 2, 38, 99].map(|column| Position { line, column }));
    let mut report = report();
    report.findings.truncate(1);
    for (start, end) in places.clone().flat_map(|start| places.clone().map(move |end| (start, end))) {
        report.findings[0].location = Location::between("pay/a b,é.py", start, end);
        let text = Format::Text.render(&Outcome { report: &report, base: None, all: true, sources: &Files }).unwrap();
        assert!(text.contains("pay/a b,é.py") && !text.contains("\x1b[2J"));
    }
}
