//! The routes that `on route` names.

use std::fmt::{self, Display, Formatter};

use crate::parse::spelling::closest;
use crate::wildcard;

const METHODS: [&str; 9] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT"];

/// `POST /admin/**`, or `/admin/**` for all methods.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RoutePattern {
    /// In upper case.
    pub method: Option<String>,
    /// It starts with a slash, and ends with one only if it is the root.
    pub path: String,
}

impl RoutePattern {
    /// Reads a pattern, or gives what is wrong with it and what to write instead.
    pub fn parse(text: &str) -> Result<RoutePattern, (String, String)> {
        let form = || "write a path from its first `/`, after one method or none: \"POST /admin/**\"".to_owned();
        let (method, path) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [path] => (None, path),
            [method, path] if !method.starts_with('/') => (Some(method.to_uppercase()), path),
            _ => return Err(("a route is one path, with or without a method".to_owned(), form())),
        };
        if let Some(method) = method.as_deref().filter(|method| !METHODS.contains(method)) {
            let known = METHODS.map(str::to_lowercase);
            let remedy = match closest(method, known.iter().map(String::as_str)) {
                Some(meant) => format!("did you mean `{}`?", meant.to_uppercase()),
                None => format!("write one of {}, or leave the method out for all of them", METHODS.join(", ")),
            };
            return Err(("this route's method is not one of HTTP's".to_owned(), remedy));
        }
        if !path.starts_with('/') {
            return Err(("this route's path does not start with `/`".to_owned(), form()));
        }
        Ok(RoutePattern { method, path: format!("/{}", path.trim_matches('/')) })
    }

    pub fn segments(&self) -> impl Iterator<Item = &str> + Clone {
        segments(&self.path)
    }

    /// Whether this names a route. One without a `method` answers them all.
    pub fn matches(&self, method: Option<&str>, path: &str) -> bool {
        let fits_method = self.method.as_deref().zip(method).is_none_or(|(own, other)| own.eq_ignore_ascii_case(other));
        let fits = |wanted: &&str, segment: &&str| {
            wildcard::matches(wanted, segment) || (is_parameter(wanted) && is_parameter(segment))
        };
        fits_method && wildcard::matches_items(self.segments(), segments(path), |wanted| *wanted == "**", fits)
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> + Clone {
    path.split('/').filter(|segment| !segment.is_empty())
}

fn is_parameter(segment: &str) -> bool {
    segment.starts_with([':', '{', '<', '['])
}

impl Display for RoutePattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.method {
            Some(method) => write!(f, "{method} {}", self.path),
            None => f.write_str(&self.path),
        }
    }
}
