//! Recognises an unchanged file of Git LFS without running its filter.

use std::fs::File;
use std::io::{self, Seek};

use sha2::{Digest, Sha256};
use uphold_engine::ContentId;

use super::{Git, object_id};

/// The format's own limit.
const LARGEST_POINTER: u64 = 1024;

impl Git {
    /// Whether a blob is an LFS pointer to exactly this file. The file is left at its start.
    pub(crate) fn points_to(&self, blob: ContentId, mut file: &File, size: u64) -> io::Result<bool> {
        let Some(pointer) = self.lfs_pointer(blob) else { return Ok(false) };
        if !pointer.lines().any(|line| line == format!("size {size}")) {
            return Ok(false);
        }
        let mut hasher = Sha256::new();
        io::copy(&mut file, &mut hasher)?;
        file.rewind()?;
        let wanted = format!("oid sha256:{:x}", hasher.finalize());
        Ok(pointer.lines().any(|line| line == wanted))
    }

    fn lfs_pointer(&self, blob: ContentId) -> Option<String> {
        let id = object_id(blob);
        let bytes = self.with(|repository| {
            let is_small = repository.find_header(id).ok()?.size() < LARGEST_POINTER;
            is_small.then(|| repository.find_object(id).ok().map(|object| object.data.clone()))?
        })?;
        String::from_utf8(bytes).ok().filter(|text| text.starts_with("version https://git-lfs.github.com/spec/"))
    }
}
