//! A job's matrix, which runs the job once for each combination of some values.

use super::Limit;
use crate::config::{Tree, Value};

/// Past this many, a service refuses the job.
const MAX_COMBINATIONS: usize = 4096;

fn of(job: &Tree) -> Option<&Tree> {
    job.get("strategy").or(job.get("parallel")).unwrap_or(job).get("matrix")
}

/// The excuse of a job that its matrix never runs.
pub fn excuse(job: &Tree) -> Option<(String, u32)> {
    of(job).filter(|matrix| is_empty(matrix)).map(|matrix| ("its matrix is empty".to_owned(), matrix.line))
}

/// A matrix that is computed may come out empty.
pub fn limits(job: &Tree) -> Vec<Limit> {
    let values = of(job).into_iter().flat_map(|it| it.entries().iter().map(|(_, values)| values).chain([it]));
    let computed =
        values.filter(|values| values.text().is_some_and(|text| text.contains("${{") || text.contains("$[")));
    computed.map(|values| Limit::of_setting("matrix", values)).collect()
}

fn is_empty(matrix: &Tree) -> bool {
    match &matrix.value {
        Value::Scalar(_) => has_no_values(matrix),
        // GitLab's is a list of matrices.
        Value::List(parts) => parts.iter().all(is_empty),
        Value::Map(entries) => {
            let axes = Vec::from_iter(entries.iter().filter(|(key, _)| !matches!(key.as_str(), "include" | "exclude")));
            let excluded = matrix.get("exclude").map_or(&[][..], Tree::items);
            let has_none = axes.is_empty() || axes.iter().any(|(_, values)| has_no_values(values));
            matrix.get("include").is_none_or(has_no_values) && (has_none || excludes_all(&axes, excluded))
        }
    }
}

fn has_no_values(values: &Tree) -> bool {
    let Some(text) = values.text() else { return values.items().is_empty() };
    let plain = text.to_lowercase().replace(|it: char| it.is_whitespace() || "'\"".contains(it), "");
    matches!(
        plain.as_str(),
        "" | "~" | "null" | "${{fromjson([])}}" | "${{fromjson({})}}" | "${{fromjson({include:[]})}}"
    )
}

fn excludes_all(axes: &[&(String, Tree)], excluded: &[Tree]) -> bool {
    let count = axes.iter().fold(1_usize, |count, (_, values)| count.saturating_mul(values.items().len()));
    let is_excluded = |mut number: usize| {
        let mut combination = Vec::new();
        for (name, values) in axes {
            combination.push((name, values.items()[number % values.items().len()].text()));
            number /= values.items().len();
        }
        let is_chosen =
            |(name, value): &(String, Tree)| value.text().is_some() && combination.contains(&(name, value.text()));
        excluded.iter().any(|rule| !rule.entries().is_empty() && rule.entries().iter().all(is_chosen))
    };
    count <= MAX_COMBINATIONS && (0..count).all(is_excluded)
}
