//! Valid code is never called a syntax error, and the code after it is read.
//!
//! Each line of a file in `valid/` is one sample, in which `⏎` stands for a line end.

use std::sync::Arc;

use uphold_syntax::{Kind, Language, SourceFile, Text};

/// Each language's samples, and some code that calls `last`.
const SAMPLES: [(Language, &str, &str); 12] = [
    (Language::C, include_str!("valid/c.txt"), "void g(void) { last(); }"),
    (Language::Cpp, include_str!("valid/cpp.txt"), "void g() { last(); }"),
    (Language::CSharp, include_str!("valid/csharp.txt"), "class Z { void G() { last(); } }"),
    (Language::Kotlin, include_str!("valid/kotlin.txt"), "fun g() { last() }"),
    (Language::Go, include_str!("valid/go.txt"), "func g() { last() }"),
    (Language::Java, include_str!("valid/java.txt"), "class Z { void g() { last(); } }"),
    (Language::JavaScript, include_str!("valid/javascript.txt"), "last()"),
    (Language::Php, include_str!("valid/php.txt"), "last();"),
    (Language::Ruby, include_str!("valid/ruby.txt"), "last()"),
    (Language::Python, include_str!("valid/python.txt"), "last()"),
    (Language::Rust, include_str!("valid/rust.txt"), "fn g() { last() }"),
    (Language::TypeScript, include_str!("valid/typescript.txt"), "last()"),
];

fn parse(language: Language, code: &str, previous: Option<&SourceFile>) -> SourceFile {
    SourceFile::parse(language, Arc::new(Text::new(code)), previous).unwrap()
}

fn calls(file: &SourceFile, name: &str) -> bool {
    file.root().descendants().any(|node| node.is(Kind::Call) && node.child(0).text() == name)
}

#[test]
fn every_sample_is_read_fresh_and_after_an_edit() {
    let mut failures = Vec::new();
    for (language, samples, last) in SAMPLES {
        let before = parse(language, &format!("{last}\n"), None);
        for sample in samples.lines() {
            let code = format!("{}\n{last}\n", sample.replace('⏎', "\n"));
            let mut files = [None, Some(&before)].into_iter().map(|previous| parse(language, &code, previous));
            if let Some(file) = files.find(|file| !file.errors().is_empty() || !calls(file, "last")) {
                let places = Vec::from_iter(file.errors().iter().map(|error| &code[error.start as usize..]));
                let places = Vec::from_iter(places.iter().map(|place| format!("{place:.30}")));
                failures.push(format!("{language:?}: {sample}\n  at {places:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn no_beginning_of_a_sample_makes_the_parser_panic() {
    for (language, samples, _) in SAMPLES {
        for sample in samples.lines().map(|sample| sample.replace('⏎', "\n")) {
            for (end, _) in sample.char_indices().step_by(5) {
                let file = parse(language, &format!("{}é", &sample[..end]), None);
                assert!(file.root().is(Kind::Module));
            }
        }
    }
}

/// Each of these has a colon or an angle bracket before code that could pass for a type.
#[test]
fn code_is_never_hidden_as_a_type() {
    for code in [
        "f(a ? (b) : { c: kept() })",
        "f(a ? (b) : ({ c = kept() }) => d)",
        "f(a ? (b): C => d : [kept()])",
        "f({ a: [kept()], const: 1, b: 2 })",
        "let a; b: { kept() }",
        "switch (a) { case f(): { kept() } }",
        "f(<a>(note: {kept()})</a>)",
        "f(`(a: ${[kept()]})`, /(a: [/)])/)",
        "class A { a = b ? c : { d: kept() } }",
        "f(a < [kept()], b > c)",
    ] {
        let file = parse(Language::JavaScript, &format!("// @flow\ntype T = {{| a: ?B |}};\n{code}"), None);
        assert!(calls(&file, "kept") || !file.errors().is_empty(), "{code}");
        assert!(file.errors().is_empty() || code.contains("): C =>"), "{code}");
    }
}

#[test]
fn a_real_error_beside_new_syntax_is_still_one() {
    for (language, code) in [
        (Language::Go, "func f() { _ = new(1 2) }\n"),
        (Language::JavaScript, "// @flow\nfunction f(a: ?B) { g(1 2) }"),
        (Language::Python, "lazy import a\nb = = 1\n"),
        (Language::TypeScript, "class A { accessor a = (1 2); override accessor b = 1 }"),
    ] {
        assert_ne!(parse(language, code, None).errors(), [], "{code}");
    }
}
