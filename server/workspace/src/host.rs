//! What a long-running server needs to know about the machine: where projects are, and whether its editor lives.

use std::path::{Path, PathBuf};

use crate::repository::canonical;

/// A path with its symbolic links resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let resolve = |existing: &Path| {
        let (mut real, rest) = (canonical(existing).ok()?, path.strip_prefix(existing).ok()?);
        real.extend(rest);
        Some(real)
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}

/// The root of the innermost git work tree or jj workspace that holds a folder.
pub fn work_tree_around(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find(|root| has_git(root) || is_jujutsu_only(root)).map(Path::to_owned)
}

fn has_git(root: &Path) -> bool {
    root.join(".git").is_file() || root.join(".git/HEAD").exists()
}

pub(crate) fn is_jujutsu_only(root: &Path) -> bool {
    root.join(".jj/working_copy").is_dir() && !root.join(".git").exists()
}

/// Whether a folder is the user's home or holds it. Nobody who opens an editor there wants all of it read.
pub fn is_too_wide(folder: &Path) -> bool {
    folder.parent().is_none() || std::env::home_dir().is_some_and(|home| real_path(&home).starts_with(folder))
}

/// A test for whether the process that started this one, or the one that it named as its `editor`, has ended.
#[cfg(unix)]
pub fn parent_is_gone(editor: Option<i32>) -> impl Fn() -> bool + Send {
    use std::os::unix::process::parent_id;

    let exists = |id: i32| {
        // SAFETY: signal 0 is never delivered; it only asks whether the process exists.
        let answer = unsafe { libc::kill(id, 0) };
        answer == 0 || std::io::Error::last_os_error().raw_os_error() != Some(libc::ESRCH)
    };
    let parent = parent_id();
    // An editor outside this container has an id that means nothing here.
    let editor = editor.filter(|&id| id > 0 && id as u32 != parent && exists(id));
    move || editor.map_or_else(|| parent_id() != parent, |id| !exists(id))
}

/// Windows keeps no live link to a parent, so this watches only the `editor`.
#[cfg(windows)]
pub fn parent_is_gone(editor: Option<i32>) -> impl Fn() -> bool + Send {
    use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};

    use windows_sys::Win32::Foundation::{FALSE, WAIT_OBJECT_0};
    use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject};

    // SAFETY: the answer is null, or a handle that nothing else owns.
    let open = |id: i32| unsafe { HandleOrNull::from_raw_handle(OpenProcess(PROCESS_SYNCHRONIZE, FALSE, id as u32)) };
    let editor = editor.and_then(|id| OwnedHandle::try_from(open(id)).ok());
    // SAFETY: the handle is open, and a wait of no time only asks for the process's state.
    move || editor.as_ref().is_some_and(|it| unsafe { WaitForSingleObject(it.as_raw_handle(), 0) } == WAIT_OBJECT_0)
}
