//! Maven and Gradle, whose packages are `group:artifact`.

use super::{Found, entries};
use crate::Tree;

pub fn maven(tree: &Tree) -> Found {
    let mut found = Vec::new();
    for (key, value) in tree.entries().iter().filter(|(key, _)| key != "exclusions") {
        if matches!(key.as_str(), "dependencies" | "plugins" | "annotationProcessorPaths") {
            found.extend(value.entries().iter().filter_map(|(_, each)| {
                let (group, artifact) = (each.text_at("groupId"), each.get("artifactId")?);
                Some((format!("{}:{}", group.unwrap_or("org.apache.maven.plugins"), artifact.text()?), artifact.line))
            }));
        }
        found.extend(maven(value));
    }
    found
}

pub fn gradle(tree: &Tree) -> Found {
    let mut found = Vec::new();
    for (key, value) in tree.entries() {
        match key.as_str() {
            "dependencies" => declarations(value, &mut found),
            "plugins" => {
                let ids = value.entries().iter().filter(|(key, _)| key == "id").map(|(_, id)| id);
                found.extend(ids.filter_map(|id| Some((id.texts().next()?.to_owned(), id.line))));
            }
            "configurations" | "resolutionStrategy" => {}
            // A variable, or an entry of a map, that a declaration refers to.
            _ => {
                let versioned = value.texts().filter(|text| text.split(':').count() == 3 && !text.contains([' ', '/']));
                found.extend(versioned.filter_map(coordinates).map(|name| (name, value.line)));
                found.extend(gradle(value));
            }
        }
    }
    found
}

fn declarations(block: &Tree, found: &mut Found) {
    for (key, value) in block.entries().iter().filter(|(key, _)| !matches!(key.as_str(), "exclude" | "constraints")) {
        let texts: Vec<&str> = value.texts().collect();
        match texts[..] {
            [group, artifact, ..] if key == "group" => found.push((format!("{group}:{artifact}"), value.line)),
            // A declaration that has a block of its own is a key.
            _ => {
                found.extend(texts.into_iter().chain([key.as_str()]).filter_map(coordinates).map(|it| (it, value.line)))
            }
        }
        declarations(value, found);
    }
}

/// `group:artifact`, without the version.
fn coordinates(text: &str) -> Option<String> {
    let mut parts = text.split(':');
    let (group, artifact) = (parts.next().filter(|group| !group.is_empty())?, parts.next()?);
    Some(format!("{group}:{artifact}"))
}

/// A version catalog of Gradle.
pub fn catalog(tree: &Tree) -> Found {
    let name = |entry: &Tree| {
        let in_parts = || Some(format!("{}:{}", entry.text_at("group")?, entry.text_at("name")?));
        let whole = entry.text().or(entry.text_at("module")).and_then(coordinates);
        whole.or_else(in_parts).or(entry.text_at("id").map(str::to_owned))
    };
    entries(tree, &["libraries", "plugins"]).filter_map(|(_, entry)| Some((name(entry)?, entry.line))).collect()
}
