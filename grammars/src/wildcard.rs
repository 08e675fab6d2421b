//! Wildcards, in names and in paths.

/// Whether `text` fits `pattern`, in which `*` is any run of characters and `?` is any one.
pub fn matches(pattern: &str, text: &str) -> bool {
    // Nearly every pattern is a name or an extension, and every file of a repository is tried against it.
    let ending = pattern.strip_prefix('*').unwrap_or(pattern);
    if !ending.bytes().any(|byte| matches!(byte, b'*' | b'?')) {
        return if ending.len() == pattern.len() { text == pattern } else { text.ends_with(ending) };
    }
    matches_items(pattern.chars(), text.chars(), |wanted| *wanted == '*', |wanted, got| *wanted == '?' || wanted == got)
}

/// Whether `items` fit `pattern`, in which an element that `is_run` stands for any number of items.
///
/// Only the latest run is ever extended, so the work is at most the product of the two lengths.
pub fn matches_items<P, T>(
    mut pattern: impl Iterator<Item = P> + Clone,
    mut items: impl Iterator<Item = T> + Clone,
    is_run: impl Fn(&P) -> bool,
    fits: impl Fn(&P, &T) -> bool,
) -> bool {
    let mut after_run = None;
    loop {
        let wanted = pattern.next();
        if wanted.as_ref().is_some_and(&is_run) {
            after_run = Some((pattern.clone(), items.clone()));
            continue;
        }
        match (wanted, items.next()) {
            (None, None) => return true,
            (Some(wanted), Some(item)) if fits(&wanted, &item) => {}
            _ => {
                let Some((rest_of_pattern, rest_of_items)) = &mut after_run else { return false };
                if rest_of_items.next().is_none() {
                    return false;
                }
                (pattern, items) = (rest_of_pattern.clone(), rest_of_items.clone());
            }
        }
    }
}
