//! The packages that a manifest declares.

/// The direct dependencies, or why the file does not parse.
pub type Manifest = Result<Vec<Dependency>, String>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dependency {
    pub ecosystem: Ecosystem,
    /// The package's own name, whatever alias the manifest gives it.
    pub name: String,
    pub line: u32,
}

/// Decides which spellings are one name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ecosystem {
    /// Case does not matter, and `-`, `_` and `.` are the same.
    Python,
    /// `-` and `_` are the same.
    Cargo,
    /// A path may end in a major version.
    Go,
    /// `group:artifact`, or the artifact alone.
    Maven,
    /// Case does not matter.
    NuGet,
    Exact,
}

impl Dependency {
    /// Whether a contract that says `name` means this package.
    pub fn is(&self, name: &str) -> bool {
        let folded = |name: &str, separators: &[char]| name.to_lowercase().replace(separators, "-");
        self.name == name
            || match self.ecosystem {
                Ecosystem::Python => folded(&self.name, &['_', '.']) == folded(name, &['_', '.']),
                Ecosystem::Cargo => folded(&self.name, &['_']) == folded(name, &['_']),
                Ecosystem::Go => self.name.strip_prefix(name).is_some_and(|rest| {
                    let version = rest.strip_prefix("/v").or(rest.strip_prefix(".v"));
                    version.is_some_and(|version| version.parse::<u32>().is_ok())
                }),
                Ecosystem::Maven => self.name.split_once(':').is_some_and(|(_, artifact)| artifact == name),
                Ecosystem::NuGet => self.name.eq_ignore_ascii_case(name),
                Ecosystem::Exact => false,
            }
    }
}
