use uphold_contract::{Clause, NamePattern, Selector, Severity, parse};

use crate::{EVERYTHING, contract};

#[test]
fn every_clause_is_displayed_as_it_was_written() {
    let file = parse("pay/a.contract", EVERYTHING);
    assert_eq!(file.problems, []);
    let clauses = &file.contracts[0].clauses;
    assert_eq!(clauses.len(), 44);
    for clause in clauses {
        assert_eq!(clause.to_string(), EVERYTHING[clause.span.clone()]);
    }
}

#[test]
fn scope_lines_and_settings_add_up() {
    let file = parse("pay/a.contract", EVERYTHING);
    let (contract, settings) = (&file.contracts[0], &file.settings);
    assert_eq!(contract.why.as_deref(), Some("A \"retried\" request #1 must never charge twice }."));
    assert_eq!(contract.severity, Severity::Warning);
    assert_eq!(contract.scope.within.iter().map(|glob| glob.as_str()).collect::<Vec<_>>(), ["payments/**", "pay/jobs"]);
    assert_eq!(&EVERYTHING[contract.scope.within[1].span.clone()], "\"./jobs\"");
    let selectors: Vec<_> = contract.scope.on.iter().map(|selector| selector.to_string()).collect();
    assert_eq!(selectors[3], "marked `@app.route(...)` or `#[get(...)]`");
    assert_eq!(selectors[4..7], ["passed to `router.post(...)`", "class Ledger", "class extends Model"]);
    assert_eq!(selectors[7..], ["route \"POST /admin/**\"", "route \"/staff/*\""]);
    assert_eq!(contract.scope.except_routes[0].to_string(), "GET /admin/health");
    assert_eq!(&EVERYTHING[contract.scope.on[6].span.clone()], "Model");
    assert_eq!(
        ["error-swallowed", "scope-creep", "test-removed"].map(|check| settings.severity_of(check)),
        [Some(Severity::Error), None, Some(Severity::Warning)]
    );
    assert_eq!((settings.ignore.len(), settings.tests.len(), settings.fails.len()), (1, 1, 1));
}

#[test]
fn every_pattern_but_a_fix_is_listed_with_its_place() {
    let mut contract = parse("a.contract", EVERYTHING).contracts.remove(0);
    let written = EVERYTHING[contract.span.clone()].matches('`').count() / 2;
    assert_eq!(contract.patterns().count(), written - 1);
    assert_eq!(contract.patterns_mut().count(), written - 1);
    assert!(contract.patterns().all(|pattern| EVERYTHING[pattern.span.clone()] == **pattern));
}

#[test]
fn layout_is_free() {
    for text in [
        "contract x { forbid `y` }",
        "contract x{forbid`y`}settings{}",
        "contract\tx\t{\n\n\tforbid\t`y`\t# why\n\n}  # end",
        "contract x  # id\n{\n  forbid `y` }\n",
        "contract\u{a0}x {\n\u{a0}\u{a0}forbid\u{202f}`y`\n}",
    ] {
        let file = parse("a.contract", text);
        assert_eq!(file.problems, [], "{text}");
        assert_eq!(file.contracts[0].clauses[0].to_string(), "forbid `y`");
    }
    assert_eq!(parse("a.contract", "").problems, []);
}

#[test]
fn names_are_as_the_languages_allow() {
    let names = "größe, खोज, $http, Cart.#total, Store::put, verify, marked, passed, contract, on, 処理";
    let contract = contract(&format!("on {names},\n  limit\nfreeze"));
    assert_eq!(contract.invalid_lines, []);
    let read: Vec<_> = contract.scope.on.iter().map(|selector| selector.to_string()).collect();
    assert_eq!(read.join(", "), names.replace("::", ".") + ", limit");
}

#[test]
fn class_applies_to_the_rest_of_its_list() {
    let on = contract("on f, class A, B\non g\nfreeze").scope.on;
    let is_class: Vec<_> = on.iter().map(|selector| matches!(selector.value, Selector::Class(_))).collect();
    assert_eq!(is_class, [false, true, true, false]);
}

#[test]
fn modifiers_come_in_any_order() {
    let clauses = contract("require `f(q)` with q unchanged checked when `a`").clauses;
    assert_eq!(clauses[0].to_string(), "require `f(q)` when `a` checked with q unchanged");
}

#[test]
fn other_backslashes_stand_for_themselves() {
    assert_eq!(contract(r#"verify "grep \d\\""#).clauses[0].value, Clause::Verify(r"grep \d\".into()));
}

#[test]
fn names_match_with_wildcards() {
    let pattern = |owner: Option<&str>, name: &str| NamePattern { owner: owner.map(Into::into), name: name.into() };
    assert!(pattern(None, "handle_*").matches(Some("Api"), "handle_"));
    assert!(pattern(Some("*Controller"), "*").matches(Some("PetController"), "show"));
    assert!(!pattern(Some("*"), "show").matches(None, "show"));
    assert!(!pattern(None, "charge").matches(None, "recharge"));
}

#[test]
fn a_keyword_may_be_an_id_or_a_name() {
    let keywords = uphold_grammars::contract::HIGHLIGHTS.split('"').skip(1).step_by(2);
    for word in keywords.filter(|word| word.chars().all(char::is_alphabetic) && !["class", "extends"].contains(word)) {
        let lines = format!("on {word}\nexcept on {word}, {word}\nrequire `f({word})` with {word} unchanged");
        let file = parse("a.contract", &format!("contract {word} {{\n{lines}\n}}"));
        assert_eq!(file.problems, [], "{word}");
        assert_eq!((file.contracts[0].id.as_str(), file.contracts[0].scope.on[0].to_string()), (word, word.into()));
    }
    assert_eq!(parse("a.contract", "contract 42 {\non $HTTP\nfreeze }").problems, []);
}
