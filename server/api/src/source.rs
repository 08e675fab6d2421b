//! The schema files of one state, each parsed once.

use std::any::Any;
use std::sync::Arc;

use uphold_db::FileId;
use uphold_semantic::Program;
use uphold_syntax::Text;

/// How deeply a schema may nest. The parsers recurse.
pub const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub program: &'a Program,
    /// It has parsed the files that the two states share.
    pub baseline: Option<&'a Program>,
}

/// Why a file does not parse.
#[derive(Debug, Clone)]
pub struct Malformed {
    pub line: u32,
    /// A clause that can follow "because".
    pub cause: String,
}

impl Malformed {
    pub fn syntax(line: u32, error: impl std::fmt::Display) -> Malformed {
        Malformed { line, cause: format!("it does not parse: {error}") }
    }

    pub fn too_deep(line: u32) -> Malformed {
        Malformed { line, cause: format!("it nests more than {MAX_DEPTH} levels deep") }
    }
}

/// The syntax of a file, which holds lines and no [`FileId`].
pub trait Parse: Any + Send + Sync + Sized {
    fn parse(path: &str, text: &Text) -> Result<Self, Malformed>;
}

pub type Parsed<T> = Arc<Result<T, Malformed>>;

impl<'a> Source<'a> {
    pub fn parsed<T: Parse>(self, file: FileId) -> Parsed<T> {
        let (program, file) = self.in_baseline(file).unwrap_or((self.program, file));
        let view = program.view();
        view.memo(("schema", file), || match view.text(file) {
            Ok(text) => T::parse(program.path(file), text),
            Err(cause) => Err(Malformed { line: 1, cause: cause.to_string() }),
        })
    }

    /// The same file with the same content.
    pub fn in_baseline(self, file: FileId) -> Option<(&'a Program, FileId)> {
        let baseline = self.baseline?;
        let same = baseline.file(self.program.path(file))?;
        (baseline.content_id(same) == self.program.content_id(file)).then_some((baseline, same))
    }

    /// Nothing if the file is not text.
    pub fn text(self, file: FileId) -> &'a str {
        self.program.view().text(file).map_or("", |text| text.as_str())
    }
}

/// How many parts two rows share at their start.
pub fn shared_parts<'p>(left: impl Iterator<Item = &'p str>, right: impl Iterator<Item = &'p str>) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).count()
}
