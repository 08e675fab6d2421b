//! The id that `git add` would give a file of the work tree.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use gix::bstr::ByteSlice;
use gix::filter::plumbing::Pipeline;
use gix::filter::plumbing::pipeline::CrlfRoundTripCheck;
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::worktree::Stack;
use gix::worktree::stack::state::attributes::Source;
use uphold_engine::ContentId;

use super::{Git, Index, blob_id};
use crate::Result;

/// Git's own conversions (line ends, `ident`, `working-tree-encoding`), and none of its filter programs.
pub(crate) struct Filter {
    git: Arc<Git>,
    index: Arc<Index>,
    pipeline: OnceLock<Option<Mutex<(Pipeline, Stack)>>>,
}

impl Filter {
    pub(crate) fn new(git: Arc<Git>, index: Arc<Index>) -> Self {
        Filter { git, index, pipeline: OnceLock::new() }
    }

    pub(crate) fn id(&self, path: &str, bytes: &[u8]) -> ContentId {
        let id = blob_id(self.git.hash(), bytes);
        let is_staged = Index::find(&self.index.entries, path).is_some_and(|entry| entry.id == Some(id));
        let may_convert = || bytes.find_byteset(b"\r\0").is_some() || bytes.contains_str("$Id:");
        if is_staged || !may_convert() {
            return id;
        }
        self.convert(path, bytes).map_or(id, |converted| blob_id(self.git.hash(), &converted))
    }

    fn convert(&self, path: &str, bytes: &[u8]) -> Option<Vec<u8>> {
        let pipeline = self.pipeline.get_or_init(|| {
            self.pipeline().inspect_err(|error| tracing::warn!(%error, "cannot read git's attributes")).ok()
        });
        let (pipeline, attributes) = &mut *pipeline.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        self.git.with(|repository| {
            let attributes = attributes.at_entry(path, None, &repository.objects).ok()?;
            let outcome = pipeline.convert_to_git(
                bytes,
                Path::new(path),
                &mut |_, found| _ = attributes.matching_attributes(found),
                &mut |staged| {
                    let entry = self.index.state.entry_by_path(path.into());
                    let blob = entry.and_then(|entry| repository.find_object(entry.id).ok());
                    Ok(blob.map(|blob| staged.clone_from(&blob.data)))
                },
            );
            match outcome.ok()? {
                ToGitOutcome::Buffer(converted) => Some(converted.to_vec()),
                _ => None,
            }
        })
    }

    fn pipeline(&self) -> Result<Mutex<(Pipeline, Stack)>> {
        self.git.with(|repository| {
            let mut options = gix::filter::Pipeline::options(repository)?;
            options.drivers.clear();
            options.crlf_roundtrip_check = CrlfRoundTripCheck::Skip;
            let attributes = repository.attributes_only(&self.index.state, Source::WorktreeThenIdMapping)?.detach();
            Ok(Mutex::new((Pipeline::new(Default::default(), repository.object_hash(), options), attributes)))
        })
    }
}
