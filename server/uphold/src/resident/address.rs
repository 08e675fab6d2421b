//! Where a work tree's resident process listens, and who may use it.

use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::SocketAddr;
use std::path::PathBuf;
use std::{env, io};

use uphold_db::hash_of;
use uphold_workspace::Repository;

pub const SOCKET: &str = "socket";
/// The size of git's index at about a thousand files. In a smaller repository there is little to save.
const LARGE_INDEX: u64 = 100_000;

/// `None` where no resident process is to be used.
pub fn socket_of(repository: &Repository) -> Option<PathBuf> {
    let git_dir = repository.git_dirs().into_iter().next()?;
    let is_set = |name: &str| env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_wanted = match env::var("UPHOLD_RESIDENT").unwrap_or_default().as_str() {
        "0" => false,
        "1" => true,
        _ => !is_set("CI") && fs::metadata(git_dir.join("index")).is_ok_and(|index| index.len() >= LARGE_INDEX),
    };
    // These are about one command: where its log goes, and paths that may start at its folder.
    if !is_wanted || ["UPHOLD_LOG", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"].into_iter().any(is_set) {
        return None;
    }
    let folder = git_dir.join("uphold/resident");
    let socket = folder.join(SOCKET);
    SocketAddr::from_pathname(&socket).ok()?;
    fs::create_dir_all(folder.parent()?).ok()?;
    _ = DirBuilder::new().mode(0o700).create(&folder);
    // SAFETY: `geteuid` takes nothing and cannot fail.
    let user = unsafe { libc::geteuid() };
    let found = fs::symlink_metadata(&folder).ok()?;
    (found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0).then_some(socket)
}

/// Equal for two processes that give the same answers: they run one binary, and read the same settings of git.
pub fn identity() -> io::Result<u64> {
    let binary = fs::metadata(env::current_exe()?)?;
    let matters = |(name, _): &(OsString, OsString)| {
        let name = name.to_string_lossy();
        let is_for_people = ["EDITOR", "PAGER", "ASKPASS"].iter().any(|ending| name.ends_with(ending));
        ["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"].contains(&&*name) || (name.starts_with("GIT_") && !is_for_people)
    };
    let mut variables = Vec::from_iter(env::vars_os().filter(matters));
    variables.sort();
    Ok(hash_of((binary.dev(), binary.ino(), binary.len(), binary.modified()?, variables)))
}
