use crate::Language::Ruby;
use crate::languages::testing::{Fixture, lowered};

#[test]
fn spellings_of_one_thing_are_lowered_alike() {
    for (left, right) in [
        ("a.b c, d: 1", "a.b(c(), :d => 1)"),
        ("a unless b", "if !b then a end"),
        ("a or return", "return unless a"),
        ("a { |b| b }", "a do |b| b end"),
        ("a(&:b)", "a { it.b }"),
        ("raise A, 'b'", "fail A.new('b')"),
        ("a rescue b", "begin; a; rescue; b; end"),
        ("a.nil?", "a == nil"),
        ("a(<<~A, <<~B)\n  b #{c}\nA\n  d\nB\n", "a(\"b #{c}\\n\", \"d\\n\")"),
        ("def a(b) = super", "def a(b)\n  super(b)\nend"),
        ("redirect_to a and return", "redirect_to a; return"),
    ] {
        assert_eq!(
            lowered(Ruby, left).replace("POSITIONAL_ONLY", ""),
            lowered(Ruby, right).replace("POSITIONAL_ONLY", "")
        );
    }
}

#[test]
fn a_name_is_a_call_until_it_is_assigned() {
    let code = lowered(Ruby, "a\na = 1\na");
    assert_eq!(code.lines().map(|line| line.contains("Call")).collect::<Vec<_>>(), [true, false, false]);
}

#[test]
fn a_required_file_is_on_the_load_path() {
    let files = Fixture(&[("lib/shop/cart.rb", ""), ("lib/shop/json.rb", ""), ("spec/helper.rb", "")]);
    let resolve = |module| Ruby.resolve_module("spec/a_spec.rb", module, &files).map(|target| target.files);
    assert_eq!(resolve("shop/cart"), Some(vec!["lib/shop/cart.rb".into()]));
    assert_eq!(resolve("../lib/shop/cart"), Some(vec!["lib/shop/cart.rb".into()]));
    assert_eq!(resolve("helper"), Some(vec!["spec/helper.rb".into()]));
    assert_eq!(resolve("json"), None);
}
