//! What must hold in every language, whatever is typed.

use std::sync::Arc;
use std::{env, fs, thread};

use uphold_syntax::{Kind, Language, Node, SourceFile, Text, Unreadable};

/// The least that the binary gives to a thread.
const SMALLEST_STACK: usize = 8 << 20;
const EDITS: usize = 200;
const TYPED: [&str; 22] = [
    "x", "é", "1", " ", "\n", "\n\n", "    ", "(", ")", "{", "}", "[", "<", ">", "\"", "`", ",", ".", ";", "&a", "f()",
    "#",
];

const ONE_LINERS: [(Language, &str); 3] = [
    (
        Language::Go,
        "func f(a ...T) (n int) { for _, v := range a { switch v { case 1: g(T{A: `é`}) } }; last(); return }",
    ),
    (Language::Java, "class A { @B(c = 1) void f(T... a) { try (var r = g(x -> \"é\")) { a[0]++; } last(); } }"),
    (Language::Rust, "mod m { #[a(b = 1)] fn f(a: T) { match a { A(b) => g!(\"é{b}\", |x| x?), _ => {} } last(); } }"),
];

fn sample(language: Language) -> String {
    let (javascript, types) = (include_str!("samples/javascript.txt"), include_str!("samples/types.txt"));
    let elements = include_str!("samples/elements.txt");
    match language {
        Language::Python => include_str!("samples/python.txt").into(),
        Language::JavaScript => [javascript, elements].concat(),
        Language::TypeScript => [javascript, types].concat(),
        Language::Tsx => [javascript, types, elements].concat(),
        Language::Go => include_str!("samples/go.txt").into(),
        Language::Rust => include_str!("samples/rust.txt").into(),
        Language::Java => include_str!("samples/java.txt").into(),
        Language::CSharp => include_str!("samples/csharp.txt").into(),
        Language::Kotlin => include_str!("samples/kotlin.txt").into(),
        Language::C => include_str!("samples/c.txt").into(),
        Language::Cpp => [include_str!("samples/c.txt"), include_str!("samples/cpp.txt")].concat(),
        Language::Php => include_str!("samples/php.txt").into(),
        Language::Ruby => include_str!("samples/ruby.txt").into(),
    }
}

fn parse(language: Language, code: &str, previous: Option<&SourceFile>) -> SourceFile {
    SourceFile::parse(language, Arc::new(Text::new(code)), previous).unwrap()
}

/// A xorshift generator.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % limit as u64) as usize
    }

    /// Types something, deletes something, or copies a line.
    fn edit(&mut self, code: &str) -> String {
        let at = code.floor_char_boundary(self.below(code.len()));
        let (before, after) = code.split_at(at);
        match self.below(4) {
            0 => [before, &after[after.floor_char_boundary(1 + self.below(12))..]].concat(),
            1 => {
                let mut lines: Vec<_> = code.split_inclusive('\n').collect();
                lines.insert(self.below(lines.len()), lines[self.below(lines.len())]);
                lines.concat()
            }
            _ => [before, TYPED[self.below(TYPED.len())], after].concat(),
        }
    }
}

/// Edits code at random, and says how often the result parsed and so was compared with a fresh parse.
fn compare_after_edits(language: Language, mut sound: String, edits: usize) -> usize {
    let mut random = Random(0x9e37_79b9_7f4a_7c15);
    let (mut code, mut file, mut compared) = (sound.clone(), parse(language, &sound, None), 0);
    for _ in 0..edits {
        // Mostly undo an edit that broke the code, but sometimes break it further.
        let base = if random.below(5) == 0 { &code } else { &sound };
        code = random.edit(base);
        file = parse(language, &code, Some(&file));
        let fresh = parse(language, &code, None);
        if !fresh.errors().is_empty() {
            continue;
        }
        assert_eq!(file.errors(), [], "{code}");
        assert_eq!(file.root().size(), fresh.root().size(), "{code}");
        for (node, expected) in file.root().descendants().zip(fresh.root().descendants()) {
            let [found, wanted] = [node, expected].map(|node| {
                (
                    node.kind(),
                    node.flags(),
                    node.text(),
                    node.span(),
                    node.parent().map(|parent| parent.id()),
                    node.fingerprint(),
                    (node.modifiers(), node.written_type(), node.cast_type()),
                    (node.type_arguments(), node.type_parameters()),
                )
            });
            assert_eq!(found, wanted, "{code}");
        }
        sound.clone_from(&code);
        compared += 1;
    }
    compared
}

#[test]
fn an_edited_file_equals_a_fresh_one() {
    for language in Language::ALL {
        assert_eq!(parse(language, &sample(language), None).errors(), [], "{language:?}");
        let compared = compare_after_edits(language, sample(language), EDITS);
        assert!(compared > EDITS / 10, "{language:?} was compared only {compared} times");
    }
}

/// Takes some of this crate's own files. `REAL_FILES` names a file that lists others, one path a line.
#[test]
fn an_edited_real_file_equals_a_fresh_one() {
    let own = ["label", "parse", "text"].map(|name| format!("{}/src/{name}.rs\n", env!("CARGO_MANIFEST_DIR"))).concat();
    let paths = env::var("REAL_FILES").map_or(own, |list| fs::read_to_string(list).unwrap());
    let compare = |path| compare_after_edits(Language::of_path(path).unwrap(), fs::read_to_string(path).unwrap(), 30);
    assert!(paths.lines().map(compare).sum::<usize>() > paths.lines().count());
}

#[test]
fn code_with_any_character_missing_keeps_its_later_names() {
    for (language, code) in ONE_LINERS {
        for (offset, removed) in code[..code.find("last").unwrap() - 2].char_indices() {
            let broken = [&code[..offset], &code[offset + removed.len_utf8()..]].concat();
            let file = parse(language, &broken, None);
            // The grammar may take what follows an error for a type, or for the inside of a string.
            let is_text = |node: Node<'_>| node.size() == 1 && node.source().contains("last");
            assert!(file.root().descendants().any(|node| node.text().contains("last") || is_text(node)), "{broken}");
        }
    }
}

#[test]
fn a_function_that_moves_is_lowered_as_if_it_were_new() {
    let layout = |file: SourceFile| Vec::from_iter(file.root().descendants().map(|n| (n.fingerprint(), n.span())));
    for (language, code) in ONE_LINERS {
        let (previous, moved) = (parse(language, code, None), format!("// moved\n{code}"));
        assert_eq!(layout(parse(language, &moved, Some(&previous))), layout(parse(language, &moved, None)));
    }
}

#[test]
fn calls_in_broken_code_are_kept() {
    for (language, code) in [
        (Language::Python, "def f():\n    g(1 2 kept())\n"),
        (Language::Python, "if kept() $ 1:\n    pass\n"),
        (Language::JavaScript, "function f() { g(1 kept()); }"),
        (Language::TypeScript, "class A { f() { if (kept() 1) {} } }"),
    ] {
        let file = parse(language, code, None);
        assert_ne!(file.errors(), [], "{code}");
        let calls = file.root().descendants().filter(|node| node.is(Kind::Call) && node.child(0).text() == "kept");
        assert_eq!(calls.count(), 1, "{:?}", file.root());
    }
}

#[test]
fn deep_nesting_is_lowered_or_refused() {
    let nested = |open: &str, close: &str, depth| format!("x = {}1{}", open.repeat(depth), close.repeat(depth));
    for (language, code) in [
        (Language::Python, nested("[", "]", 990)),
        (Language::Python, nested("lambda: ", "", 990)),
        (Language::TypeScript, nested("[", "]", 990)),
        (Language::TypeScript, nested("a => ", "", 990)),
    ] {
        let lowering = thread::Builder::new().stack_size(SMALLEST_STACK).spawn(move || parse(language, &code, None));
        assert!(lowering.unwrap().join().unwrap().root().size() > 990);
    }
    for code in [nested("(", ")", 2000), format!("if a: b\n{}", "elif a: b\n".repeat(2000))] {
        let refusal = SourceFile::parse(Language::Python, Arc::new(Text::new(&code)), None).err();
        assert_eq!(refusal, Some(Unreadable::TooDeep));
    }
}
