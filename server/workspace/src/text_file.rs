//! Edits a file and leaves the way it was saved alone: its encoding, byte-order mark, stray bytes and line ends.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, iter};

use similar::{DiffTag, TextDiff};
use uphold_engine::Text;

use crate::{Error, Result, disk};

/// A file as it was read, and as it will be saved.
pub struct TextFile {
    path: PathBuf,
    read: Vec<u8>,
    bytes: Vec<u8>,
    encoding: Encoding,
    text: Text,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Utf8,
    /// It has bytes that are not UTF-8, and no sequence that is.
    Latin1,
    Utf16 {
        big_endian: bool,
    },
}

impl TextFile {
    pub fn read(path: &Path) -> Result<TextFile> {
        let (path, mut bytes) = (&disk::locate(path.to_owned()), Vec::new());
        disk::open(path).and_then(|(mut file, _)| file.read_to_end(&mut bytes)).map_err(Error::io("read", path))?;
        TextFile::new(path, bytes)
    }

    fn new(path: &Path, bytes: Vec<u8>) -> Result<TextFile> {
        let text = Text::decode(&bytes).ok_or_else(|| Error::io("read", path)(io::Error::other("it is not text")))?;
        let encoding = match bytes[..] {
            [0xff, 0xfe, ..] => Encoding::Utf16 { big_endian: false },
            [0xfe, 0xff, ..] => Encoding::Utf16 { big_endian: true },
            _ if !bytes.is_ascii() && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) => Encoding::Latin1,
            _ => Encoding::Utf8,
        };
        Ok(TextFile { path: path.to_owned(), read: bytes.clone(), bytes, encoding, text })
    }

    pub fn text(&self) -> &Text {
        &self.text
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn is_edited(&self) -> bool {
        self.bytes != self.read
    }

    /// Replaces ranges of [`TextFile::text`], which are in order and do not overlap.
    pub fn edit(&mut self, edits: &[(Range<usize>, &str)]) {
        let places = self.places();
        let place = |offset: usize| places.get(offset).copied().unwrap_or(self.bytes.len());
        let crlf = self.encode("\r\n");
        let (mut bytes, mut done) = (Vec::with_capacity(self.bytes.len()), 0);
        for (range, replacement) in edits {
            let start = place(range.start).max(done);
            bytes.extend_from_slice(&self.bytes[done..start]);
            let (before, after) = self.text.as_str().split_at_checked(range.start).unwrap_or_default();
            let nearest_end = after.find('\n').map(|offset| range.start + offset).or_else(|| before.rfind('\n'));
            let line_end = match nearest_end.map(|offset| &self.bytes[place(offset)..place(offset + 1)]) {
                Some(saved) if saved == crlf => "\r\n",
                Some(saved) if saved == self.encode("\r") => "\r",
                _ => "\n",
            };
            bytes.extend(self.encode(&replacement.replace('\n', line_end)));
            done = place(range.end).max(start);
        }
        bytes.extend_from_slice(&self.bytes[done..]);
        self.text = Text::decode(&bytes).unwrap_or_default();
        self.bytes = bytes;
    }

    /// Gives the file a new text. The lines that stay keep their bytes.
    pub fn replace(&mut self, text: &str) {
        let diff = TextDiff::from_lines(self.text.as_str(), text);
        let starts = |text: &str| -> Vec<usize> {
            let ends = text.split_inclusive('\n').scan(0, |end, line| {
                *end += line.len();
                Some(*end)
            });
            iter::once(0).chain(ends).collect()
        };
        let (old, new) = (starts(self.text.as_str()), starts(text));
        let changes = diff.ops().iter().map(|op| op.as_tag_tuple()).filter(|(tag, _, _)| *tag != DiffTag::Equal);
        let edits: Vec<_> =
            changes.map(|(_, from, to)| (old[from.start]..old[from.end], &text[new[to.start]..new[to.end]])).collect();
        self.edit(&edits);
    }

    /// Refuses to overwrite what somebody else has written since the file was read.
    pub fn save(&self) -> Result<()> {
        if fs::read(&self.path).map_err(Error::io("read", &self.path))? != self.read {
            return Err(Error::io("write", &self.path)(io::Error::other("it has just changed; run the command again")));
        }
        write_atomically(&self.path, &self.bytes)
    }

    /// For each byte of the text, where its character starts in the file.
    fn places(&self) -> Vec<usize> {
        let mut characters = self.characters().into_iter().peekable();
        let mut place = characters.next_if(|&(character, _)| character == '\u{feff}').map_or(0, |(_, size)| size);
        let mut places = Vec::with_capacity(self.bytes.len() + 1);
        while let Some((character, size)) = characters.next() {
            places.extend(iter::repeat_n(place, character.len_utf8()));
            place += size + characters.next_if(|&(next, _)| character == '\r' && next == '\n').map_or(0, |it| it.1);
        }
        places.push(place);
        places
    }

    /// Each character as [`Text::decode`] reads it, and how many bytes it takes in the file.
    fn characters(&self) -> Vec<(char, usize)> {
        let Encoding::Utf16 { big_endian } = self.encoding else {
            let chunks = self.bytes.utf8_chunks().flat_map(|chunk| {
                let stray = chunk.invalid().iter().map(|&byte| (char::from(byte), 1));
                chunk.valid().chars().map(|character| (character, character.len_utf8())).chain(stray)
            });
            return chunks.collect();
        };
        let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        char::decode_utf16(self.bytes.as_chunks().0.iter().map(|&pair| unit(pair)))
            .map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER))
            .map(|character| (character, 2 * character.len_utf16()))
            .collect()
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        match self.encoding {
            Encoding::Utf8 => text.into(),
            Encoding::Latin1 => {
                text.chars().map(u8::try_from).collect::<std::result::Result<_, _>>().unwrap_or_else(|_| text.into())
            }
            Encoding::Utf16 { big_endian: true } => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Encoding::Utf16 { big_endian: false } => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

/// Bytes that are never taken for text, to stand for a binary file whose content is not at hand.
pub(crate) fn binary_stand_in(identity: &[u8]) -> Arc<[u8]> {
    [b"\0\0\xff", identity].concat().into()
}

/// Replaces a file in one step, so that a kill leaves the old content or the new. It keeps its permissions and owner.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let metadata = fs::metadata(path)?;
        if metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut temporary = tempfile::Builder::new().prefix(".uphold-").suffix(".tmp").tempfile_in(folder)?;
        temporary.write_all(bytes)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and for anybody else it is usually theirs already.
            _ = fchown(temporary.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        }
        temporary.as_file().set_permissions(metadata.permissions())?;
        temporary.as_file().sync_all()?;
        temporary.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::io("write", path))
}

/// Makes a file, and the folders above it, so that a kill leaves all of it or none. It fails if the file exists.
#[cfg_attr(windows, expect(unused_variables, reason = "no file is marked executable"))]
pub fn create_atomically(path: &Path, bytes: &[u8], executable: bool) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if executable { 0o777 } else { 0o666 }));
        let mut temporary = builder.prefix(".uphold-").suffix(".tmp").tempfile_in(folder)?;
        temporary.write_all(bytes)?;
        temporary.as_file().sync_all()?;
        temporary.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::io("write", path))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(bytes: &[u8]) -> TextFile {
        TextFile::new(Path::new("x"), bytes.to_vec()).unwrap()
    }

    #[test]
    fn edits_keep_the_way_a_file_was_saved() {
        let savers: [fn(&str) -> Vec<u8>; 6] = [
            |text| text.into(),
            |text| format!("\u{feff}{text}").replace('\n', "\r\n").into(),
            |text| text.replace('\n', "\r").into(),
            |text| text.chars().map(|character| character as u8).collect(),
            |text| format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for save in savers {
            let mut edited = file(&save("a é\nold\nend"));
            edited.edit(&[(0..1, "b"), (5..8, "né\nw"), (12..12, "\n")]);
            assert_eq!(edited.bytes(), save("b é\nné\nw\nend\n"));
            edited.replace("né\nw\né\n");
            assert_eq!(edited.bytes(), save("né\nw\né\n"));
        }
    }

    #[test]
    fn untouched_lines_keep_stray_bytes_and_mixed_line_ends() {
        let mut edited = file(b"\xc3\xa9 \xe9\r\nb\nc\r\n");
        edited.replace("é é\nB\nc\n");
        assert_eq!(edited.bytes(), b"\xc3\xa9 \xe9\r\nB\nc\r\n");
    }

    #[test]
    fn saving_does_not_overwrite_a_newer_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("x");
        fs::write(&path, "one").unwrap();
        let mut edited = TextFile::read(&path).unwrap();
        edited.replace("two");
        fs::write(&path, "three").unwrap();
        assert!(edited.save().unwrap_err().to_string().contains("has just changed"));
        assert_eq!(fs::read(&path).unwrap(), b"three");
    }
}
