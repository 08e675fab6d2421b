//! What rules and clauses mean. `explain` and SARIF read this.

mod gate;
mod review;

pub struct RuleDoc {
    pub name: &'static str,
    /// One sentence, or a few for a review check.
    pub what: &'static str,
    pub why: &'static str,
    pub example: &'static str,
    pub remedy: &'static str,
}

/// Every rule that no contract file defines. Another source of rules is chained here.
pub fn all() -> impl Iterator<Item = &'static RuleDoc> {
    gate::RULES.iter().chain(review::RULES.iter())
}

pub fn find(name: &str) -> Option<&'static RuleDoc> {
    all().find(|rule| rule.name == name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_built_in_rule_is_explained() {
        assert_eq!(uphold_contract::BUILT_IN_RULES.iter().find(|name| super::find(name).is_none()), None);
    }
}
