//! Reads a `trace` clause.

use tree_sitter::Node;

use super::diagnose::excerpt;
use super::outline::children;
use super::values::{Reader, field, malformed, of_kind, only};
use crate::trace::scaled;
use crate::{Demand, Percentile, Problem, Trace};

pub fn read(reader: Reader, line: Node) -> Result<Trace, Problem> {
    let name = |string| reader.filled(string, "span's name").map(|name| name.value);
    let key = |string| reader.filled(string, "attribute's key").map(|key| key.value);
    let span = name(field(line, "span")?)?;
    let is_demand = |child: &Node| matches!(child.kind(), "requires" | "forbids" | "at_most" | "within");
    let node = children(line).into_iter().find(is_demand).ok_or_else(|| malformed(line))?;
    let demand = match (node.kind(), &of_kind(node, "string").collect::<Vec<_>>()[..]) {
        ("requires", &[required]) => Demand::Requires(name(required)?),
        ("requires", &[required, later]) => Demand::RequiresBefore { required: name(required)?, later: name(later)? },
        ("requires", &[required, own, subject]) => {
            Demand::RequiresEqual { required: name(required)?, key: key(own)?, subject_key: key(subject)? }
        }
        ("forbids", &[forbidden]) => Demand::Forbids(name(forbidden)?),
        ("at_most", &[counted]) => {
            let most = reader.whole_number(only(node, "number")?, "count", 3)?;
            Demand::AtMost { most, counted: name(counted)? }
        }
        ("within", []) => read_within(reader, node)?,
        _ => return Err(malformed(node)),
    };
    Ok(Trace { span, demand })
}

fn read_within(reader: Reader, node: Node) -> Result<Demand, Problem> {
    let (number, word) = (reader.spanned(only(node, "number")?), reader.spanned(only(node, "percentile")?));
    let decimals = if field(node, "unit")?.kind() == "ms" { 6 } else { 9 };
    let Some(nanoseconds) = scaled(&number, decimals) else {
        let message = "this time is too long, or finer than a nanosecond";
        return Err(Problem::new(number.span, message, "write a time such as `200 ms` or `1.5 s`"));
    };
    let Some(percentile) = Percentile::parse(&word) else {
        let message = format!("`{}` is not a percentile", excerpt(&word));
        return Err(Problem::new(
            word.span,
            message,
            "write one above `p0` and up to `p100`, such as `p95` or `p99.9`",
        ));
    };
    Ok(Demand::Within { nanoseconds, percentile })
}
