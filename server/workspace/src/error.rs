//! What can go wrong, each with its cause and its remedy.

use std::io;
use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },

    #[error("cannot read the git repository: {0}\nhelp: see what `git status` and `git fsck` say about it")]
    Git(String),

    #[error(
        "this repository keeps its references in a reftable, and git cannot be run to read it: {0}\n\
         help: put git 2.45 or later on the path"
    )]
    Reftable(io::Error),

    #[error(
        "this jj workspace has no `.git`, so there is no baseline to compare it with\n\
         help: work in one that has (`jj git colocation enable`), or hold all the code to its contracts with `check --all`"
    )]
    Jujutsu,

    #[error("`{0}` needs a git repository, and this folder is not in one\nhelp: leave it out, or run `git init`")]
    NotGit(&'static str),

    #[error(
        "this repository is bare, so it has no work tree or index\n\
         help: work in a clone of it, or name a commit where the command takes `--head REV`"
    )]
    Bare,

    #[error("`{revision}` is not a commit of this repository\nhelp: {}", fetch_or(*shallow, "check the spelling, or fetch it first"))]
    UnknownRevision { revision: String, shallow: bool },

    #[error("`{base}` and `{head}` have no commit in common\nhelp: {}", fetch_or(*shallow, "name a revision that this branch started from"))]
    NoMergeBase { base: String, head: String, shallow: bool },

    #[error(
        "the parent of `{0}` is not in this shallow clone\n\
         help: fetch it with `git fetch --deepen=1` (`fetch-depth: 2` in actions/checkout)"
    )]
    ShallowBoundary(String),

    #[error("cannot sign with {}: {cause}\nhelp: name a private SSH key, or the public half of one in your agent", key.display())]
    Signing { key: PathBuf, cause: String },

    #[error("cannot run `ssh-keygen`: {0}\nhelp: signatures need OpenSSH 8.2 or later on the path")]
    NoSshKeygen(io::Error),

    #[error(
        "this clone is shallow, so its history ends before the range does\nhelp: {}{}",
        "fetch the rest with `git fetch --unshallow` (`fetch-depth: 0` in actions/checkout)",
        if *commits > 1 { format!(", or follow what is here with `-n {}`", commits - 1) } else { String::new() }
    )]
    ShallowHistory { commits: usize },

    #[error("there is no history here\nhelp: start in a git repository that has a commit")]
    NoHistory,

    #[error("`{0}` is not one line of commits\nhelp: write it with two dots, as in `v1.0..HEAD`")]
    SymmetricRange(String),

    #[error(transparent)]
    Patch(#[from] crate::PatchError),

    #[error("cannot tell which branch is the default one\nhelp: name it, or run `git remote set-head origin --auto`")]
    NoDefaultBranch,

    #[error(
        "{} is not in a git repository, and holds more than {bound}\n\
         help: start in the project's own folder, or run `git init` there",
        folder.display()
    )]
    HugeFolder { folder: PathBuf, bound: String },
}

fn fetch_or(shallow: bool, otherwise: &'static str) -> &'static str {
    if shallow {
        "this clone is shallow: fetch the history with `git fetch --unshallow` (`fetch-depth: 0` in actions/checkout)"
    } else {
        otherwise
    }
}

impl Error {
    pub(crate) fn io(action: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::Io { action, path: path.into(), cause }
    }
}

impl From<gix::Error> for Error {
    fn from(error: gix::Error) -> Self {
        let mut causes: Vec<String> = error.iter_errors().map(|cause| cause.to_string()).collect();
        causes.dedup();
        Error::Git(causes.join(": "))
    }
}
