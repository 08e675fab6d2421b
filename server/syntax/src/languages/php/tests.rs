use crate::Language::Php;
use crate::languages::testing::{Fixture, lowered, lowered_pattern};

#[test]
fn spellings_of_one_thing_are_lowered_alike() {
    for (left, right) in [
        ("$a?->b;", "$a->b;"),
        ("(int) $a;", "intval($a);"),
        ("\\strlen(@$a);", "strlen($a);"),
        ("$a or throw $b;", "if (!$a) { throw $b; }"),
        ("if ($a): b(); elseif ($c): d(); endif;", "if ($a) b(); else if ($c) d();"),
        ("exit;", "exit();"),
        ("f([$this, 'b']);", "f($this->b(...));"),
        ("\"${a} $b[c]\";", "\"{$a} {$b['c']}\";"),
        ("?><?= $a ?>", "echo $a;"),
        ("array(1, TRUE);", "[1, true];"),
    ] {
        assert_eq!(lowered(Php, &format!("<?php {left}")), lowered(Php, &format!("<?php {right}")));
    }
}

#[test]
fn only_capitals_make_a_hole() {
    let has_hole = |pattern| lowered_pattern(Php, pattern).contains("Uphold");
    assert!(["$A = 1", "$_->b()", "f(...)", "$a->b$*()", "$a->$B()", "#[A(...)]"].into_iter().all(has_hole));
    assert!(!["$user", "$_GET['a']", "$GLOBALS", "f('$a')"].into_iter().any(has_hole));
    assert_eq!(lowered_pattern(Php, "a.b()"), lowered_pattern(Php, "a->b()"));
}

#[test]
fn an_include_is_found_from_its_own_folder_or_one_above() {
    let files = Fixture(&[("lib/db.php", ""), ("admin/page.php", "")]);
    let resolve = |module| Php.resolve_module("admin/page.php", module, &files).map(|target| target.files);
    assert_eq!(resolve("./../lib/db.php"), Some(vec!["lib/db.php".into()]));
    assert_eq!(resolve("lib/db.php"), Some(vec!["lib/db.php".into()]));
    assert_eq!(resolve("./lib/db.php"), None);
}
