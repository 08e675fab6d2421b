//! The ways in which Windows spells one path. These work on text, so that they are tested on every platform.

/// `C:\code` for `\\?\C:\code`, and `\\host\share` for `\\?\UNC\host\share`. No editor or shell uses the long form.
pub(crate) fn without_verbatim_prefix(path: &str) -> Option<String> {
    let rest = path.strip_prefix(r"\\?\")?;
    match rest.strip_prefix(r"UNC\") {
        Some(share) => Some(format!(r"\\{share}")),
        None => starts_with_drive(rest).then(|| rest.to_owned()),
    }
}

/// `c:/code` for `/c:/code`, which is how a URI's path has it.
pub fn without_slash_before_drive(path: &str) -> &str {
    path.strip_prefix('/').filter(|rest| starts_with_drive(rest)).unwrap_or(path)
}

fn starts_with_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verbatim_path_is_spelled_as_a_shell_would() {
        assert_eq!(without_verbatim_prefix(r"\\?\C:\code\shop").as_deref(), Some(r"C:\code\shop"));
        assert_eq!(without_verbatim_prefix(r"\\?\UNC\host\share\shop").as_deref(), Some(r"\\host\share\shop"));
        for other in [r"\\?\Volume{1}\shop", r"C:\code", r"\\host\share", "/home/me"] {
            assert_eq!(without_verbatim_prefix(other), None, "{other}");
        }
    }

    #[test]
    fn only_a_drive_loses_its_slash() {
        for (given, native) in [("/c:/code", "c:/code"), (r"/D:\code", r"D:\code"), ("/c:", "c:"), ("c:/a", "c:/a")] {
            assert_eq!(without_slash_before_drive(given), native);
        }
        for other in ["/code", "/c:d/e", "/1:/a", "/é:/a", "//host/share"] {
            assert_eq!(without_slash_before_drive(other), other);
        }
    }
}
