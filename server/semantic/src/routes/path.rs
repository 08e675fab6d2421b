//! Paths as frameworks spell them, and their HTTP methods.

use uphold_contract::wildcard;

/// Stands for text that is computed at run time.
pub const COMPUTED: &str = "…";

pub const METHODS: [&str; 9] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT"];

/// The HTTP method in a name such as `get`, `MethodPost`, `PutMapping` or `require_GET`.
pub fn method_in(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_uppercase();
    METHODS.into_iter().find(|method| name.starts_with(method) || name.ends_with(method))
}

pub fn method_named(name: &str) -> Option<&'static str> {
    METHODS.into_iter().find(|method| *method == name)
}

/// Takes the method off a pattern such as `GET /files/{name}`.
pub fn split_method(pattern: &str) -> (Option<&'static str>, &str) {
    let split = pattern.split_once(' ').and_then(|(first, rest)| Some((method_named(first)?, rest.trim())));
    split.map_or((None, pattern), |(method, path)| (Some(method), path))
}

fn segments(path: &str) -> impl Iterator<Item = &str> + Clone {
    path.split('/').filter(|segment| !segment.is_empty() && *segment != "{$}")
}

pub fn join(prefix: &str, path: &str) -> String {
    format!("/{}", segments(prefix).chain(segments(path)).collect::<Vec<_>>().join("/"))
}

/// The prefix that a router gets where it is mounted on `/admin/*`.
pub fn without_rest(path: &str) -> &str {
    path.trim_end_matches('*')
}

fn is_parameter(segment: &str) -> bool {
    segment.starts_with([':', '{', '<', '['])
}

/// Whether a segment stands for all the rest of a path.
fn is_rest(segment: &str) -> bool {
    let ends = ["...}", "*}", "*", "+"];
    segment.starts_with('*')
        || segment == "(.*)"
        || ["{*", "[...", "[[...", "<path:"].iter().any(|start| segment.starts_with(start))
        || (is_parameter(segment) && ends.iter().any(|end| segment.ends_with(end)))
}

pub fn has_rest(path: &str) -> bool {
    segments(path).any(is_rest)
}

pub fn shape(path: &str) -> String {
    let nameless = |segment| if is_rest(segment) { "{*}".to_owned() } else { without_parameters(segment) };
    format!("/{}", segments(path).map(nameless).collect::<Vec<_>>().join("/"))
}

/// A segment with `{}` for each of its parameters, and with the text around them, as in `{}.json` or `{}:cancel`.
fn without_parameters(segment: &str) -> String {
    let (mut kept, mut depth, mut is_in_name) = (String::new(), 0usize, false);
    for character in segment.chars() {
        match character {
            '{' | '<' | '[' | '(' => {
                kept.push_str(if depth == 0 && !is_in_name { "{}" } else { "" });
                depth += 1;
            }
            '}' | '>' | ']' | ')' => depth = depth.saturating_sub(1),
            _ if depth > 0 || (is_in_name && (character.is_alphanumeric() || "_?".contains(character))) => {}
            ':' if kept.is_empty() || kept.ends_with(['-', '.', '@']) => {
                kept.push_str("{}");
                is_in_name = true;
            }
            _ => {
                kept.push(character);
                is_in_name = false;
            }
        }
    }
    kept
}

/// The path that limits some middleware, with `**` for any number of segments.
pub fn as_filter(path: &str, star_is_segment: bool) -> String {
    let count = segments(path).count();
    let spell = |(index, segment): (usize, &str)| match segment {
        "*" if star_is_segment || index + 1 < count => "*".to_owned(),
        _ if is_rest(segment) => "**".to_owned(),
        _ => match segment.strip_suffix("(.*)").or(segment.strip_suffix('*').filter(|_| !star_is_segment)) {
            Some(start) => format!("{start}*/**"),
            None => segment.to_owned(),
        },
    };
    format!("/{}", segments(path).enumerate().map(spell).collect::<Vec<_>>().join("/"))
}

/// What a filter such as `/((?!api|_next).*)` covers, and what it leaves out.
pub fn split_lookahead(filter: &str) -> Option<(String, Vec<String>)> {
    let (prefix, rest) = filter.split_once("((?!")?;
    let alternatives = rest.rsplit_once(").*)")?.0.split('|').filter(|each| !each.contains(['(', ')', '[']));
    let left_out = |each: &str| match each.replace("\\.", ".").replace(".*", "*") {
        whole if whole.ends_with('$') => join(prefix, whole.trim_end_matches('$')),
        folder if folder.ends_with('/') => join(prefix, &format!("{folder}*/**")),
        start => join(prefix, &format!("{start}*/**")),
    };
    Some((join(prefix, "**"), alternatives.map(left_out).collect()))
}

/// Whether every request for a route's path fits a filter.
pub fn covers(filter: &str, path: &str) -> bool {
    let fits = |wanted: &&str, segment: &&str| is_parameter(wanted) || wildcard::matches(wanted, segment);
    wildcard::matches_items(segments(filter), segments(path), |wanted| *wanted == "**", fits)
}

/// Whether two paths could fit each other, for some value of their computed parts.
pub fn may_match(pattern: &str, path: &str) -> bool {
    let is_open = |segment: &&str| segment.contains(COMPUTED) || *segment == "**";
    let agree =
        |(left, right): (&str, &str)| wildcard::matches(left, right) || (is_parameter(left) && is_parameter(right));
    let sides = [pattern, path].map(|each| segments(each).collect::<Vec<_>>());
    let [left, right] = sides.each_ref().map(|each| each.iter().copied().take_while(|it| !is_open(it)));
    let [left_end, right_end] = sides.each_ref().map(|each| each.iter().copied().rev().take_while(|it| !is_open(it)));
    let is_computed = pattern.contains(COMPUTED) || path.contains(COMPUTED);
    is_computed && left.zip(right).all(agree) && left_end.zip(right_end).all(agree)
}

pub fn serves(path: &str, url_path: &str) -> bool {
    let is_run = |segment: &&str| is_rest(segment) || segment.contains(COMPUTED);
    let fits = |own: &&str, segment: &&str| is_parameter(own) || own == segment;
    wildcard::matches_items(segments(path), segments(url_path), is_run, fits)
}

/// A regular expression as a path: `^users/(?P<id>\d+)/$` is `users/<id>/`.
pub fn from_regex(regex: &str) -> String {
    let (mut path, mut depth) = (String::new(), 0usize);
    let mut characters = regex.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => path.extend(characters.next().map(|(_, escaped)| escaped).filter(|_| depth == 0)),
            '(' => {
                if depth == 0 {
                    let name = regex[at..].strip_prefix("(?P<").and_then(|rest| rest.split('>').next());
                    path.extend(["<", name.unwrap_or("_"), ">"]);
                }
                depth += 1;
            }
            ')' => depth = depth.saturating_sub(1),
            '^' | '$' | '?' => {}
            _ if depth == 0 => path.push(character),
            _ => {}
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_covers_whole_segments() {
        assert!(covers(&as_filter("/admin/*", false), "/admin"));
        assert!(covers(&as_filter("/admin/:path*", false), "/admin/users/[id]"));
        assert!(!covers(&as_filter("/admin/*", true), "/admin/users/{id}"));
        assert!(!covers("/admin/**", "/administrators"));
        assert!(!covers("/users/me", "/users/:id"));
    }

    #[test]
    fn a_lookahead_leaves_paths_out() {
        let (all, left_out) = split_lookahead("/((?!api|favicon\\.ico).*)").unwrap();
        assert_eq!((all.as_str(), &left_out[..]), ("/**", &["/api*/**", "/favicon.ico*/**"].map(String::from)[..]));
    }

    #[test]
    fn a_computed_part_may_be_anything() {
        assert!(may_match("/admin/**", "/…/users"));
        assert!(!may_match("/admin/**", "/public/…"));
        assert!(!may_match("/admin/users", "/…/health"));
        assert!(!may_match("/admin/**", "/public"));
    }

    #[test]
    fn groups_of_a_regex_are_parameters() {
        assert_eq!(from_regex(r"^users/(?P<id>(\d|-)+)/feed\.xml/?$"), "users/<id>/feed.xml/");
        assert_eq!(shape("/users/<id>/{rest...}"), "/users/{}/{*}");
        assert_eq!(shape(r"/{id:[0-9]{2}}:cancel/:from-:to/:id(\d+)/v{n}.json"), "/{}:cancel/{}-{}/{}/v{}.json");
    }
}
