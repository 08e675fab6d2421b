//! The keywords of JSON Schema that narrow the values of a type.

use smol_str::{SmolStr, format_smolstr};

use super::document::Node;
use super::schemas::Parts;
use crate::model::{Bound, Limit};

/// They say nothing of a value.
const ANNOTATIONS: [&str; 6] = ["$comment", "deprecated", "description", "example", "examples", "title"];

pub(super) fn limits(type_name: &str, parts: &Parts<'_>) -> Vec<Limit> {
    let mut limits = Vec::new();
    let mut add = |what, keyword, bound: &dyn Fn(Node<'_>) -> Option<Bound>| {
        limits.extend(parts.all(keyword).filter_map(|it| Some(Limit { what, bound: bound(it)?, place: it.place() })));
    };
    let at_most = |node: Node<'_>| node.number().map(Bound::AtMost);
    let at_least = |node: Node<'_>| node.number().filter(|least| *least > 0.0).map(Bound::AtLeast);
    let when = |truth| move |node: Node<'_>| (node.truth() == Some(truth)).then(|| Bound::Exactly(SmolStr::default()));
    let exactly = |node: Node<'_>| Some(Bound::Exactly(spelled(node)));
    add("a value other than", "not", &exactly);
    match type_name {
        "string" => {
            add("a length", "maxLength", &at_most);
            add("a length", "minLength", &at_least);
            add("a match of", "pattern", &|node| Some(Bound::Exactly(node.text()?.into())));
        }
        "array" => {
            add("a length", "maxItems", &at_most);
            add("a length", "minItems", &at_least);
            add("items that all differ", "uniqueItems", &when(true));
            add("an item like", "contains", &exactly);
        }
        "object" => {
            add("a number of fields", "maxProperties", &at_most);
            add("a number of fields", "minProperties", &at_least);
            add(Limit::CLOSED, "additionalProperties", &when(false));
            add(Limit::CLOSED, "unevaluatedProperties", &when(false));
            add("names of fields like", "propertyNames", &exactly);
        }
        "integer" | "number" => {
            let is_whole = type_name == "integer";
            let below = |bound: f64| if is_whole { Bound::AtMost(bound.ceil() - 1.0) } else { Bound::Below(bound) };
            let above = |bound: f64| if is_whole { Bound::AtLeast(bound.floor() + 1.0) } else { Bound::Above(bound) };
            // In OpenAPI 3.0 these two are flags on the others.
            let (is_below, is_above) = (parts.is_set("exclusiveMaximum"), parts.is_set("exclusiveMinimum"));
            add("a value", "maximum", &|node| {
                node.number().map(|it| if is_below { below(it) } else { Bound::AtMost(it) })
            });
            add("a value", "minimum", &|node| {
                node.number().map(|it| if is_above { above(it) } else { Bound::AtLeast(it) })
            });
            add("a value", "exclusiveMaximum", &|node| node.number().map(below));
            add("a value", "exclusiveMinimum", &|node| node.number().map(above));
            add("a value", "multipleOf", &|node| node.number().map(Bound::MultipleOf));
        }
        _ => {}
    }
    limits.extend(dependencies(parts));
    limits.extend(parts.nodes().iter().copied().flat_map(conditions));
    limits
}

/// `dependentRequired`, with one limit for each field that brings another with it.
fn dependencies(parts: &Parts<'_>) -> Vec<Limit> {
    let pairs = parts.all("dependentRequired").flat_map(Node::entries).flat_map(|(name, needed)| {
        needed.items().map(move |other| (format_smolstr!("{name}: {}", other.text().unwrap_or_default()), other))
    });
    pairs.map(|(text, at)| Limit { what: "the dependency", bound: Bound::Exactly(text), place: at.place() }).collect()
}

/// `then` and `else`, each with its `if`.
fn conditions(schema: Node<'_>) -> impl Iterator<Item = Limit> {
    ["then", "else"].into_iter().filter_map(move |branch| {
        let (test, demand) = (schema.get("if")?, schema.get(branch)?);
        let text = format_smolstr!("if {} {branch} {}", spelled(test), spelled(demand));
        Some(Limit { what: "the condition", bound: Bound::Exactly(text), place: demand.place() })
    })
}

/// A schema that is compared as a whole.
fn spelled(schema: Node<'_>) -> SmolStr {
    schema.canonical_without(&ANNOTATIONS).into()
}
