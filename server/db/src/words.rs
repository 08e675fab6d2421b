//! The words that a file mentions: a cheap way to rule out nearly every file without parsing it.

use std::{iter, mem};

use uphold_syntax::{Language, shared_ends};

/// The hash of a word. A collision only makes a file look worth parsing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Word(u32);

/// The default stands for a file that could not be read. Any text has at least the empty word.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Words(Box<[Word]>);

const IS_WORD_BYTE: [bool; 256] = {
    let mut table = [true; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte == b'_' as usize;
        byte += 1;
    }
    table
};

#[inline]
fn is_word_byte(byte: &u8) -> bool {
    IS_WORD_BYTE[*byte as usize]
}

fn runs(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut edges = edges(text);
    iter::from_fn(move || Some(&text[edges.next()?..edges.next().unwrap_or(text.len())]))
}

/// Where words start and end, in turn. Bit masks spare a mispredicted branch at each.
fn edges(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut last_bit = 0;
    (0..).step_by(64).zip(text.chunks(64)).flat_map(move |(start, block)| {
        let in_word = block.iter().rev().fold(0, |bits, byte| bits << 1 | u64::from(is_word_byte(byte)));
        let mut changes = in_word ^ (in_word << 1 | mem::replace(&mut last_bit, in_word >> 63));
        iter::from_fn(move || {
            let rest = changes.checked_sub(1)?;
            let at = start + changes.trailing_zeros() as usize;
            changes &= rest;
            Some(at)
        })
    })
}

fn word(run: &[u8]) -> Word {
    Word(xxhash_rust::xxh3::xxh3_64(run) as u32)
}

fn words(text: &str) -> impl Iterator<Item = Word> {
    runs(text.as_bytes()).map(word)
}

fn has_run(text: &[u8], run: &[u8]) -> bool {
    let is_whole =
        |at: usize| !text[..at].last().is_some_and(is_word_byte) && !text.get(at + run.len()).is_some_and(is_word_byte);
    memchr::memmem::find_iter(text, run).any(is_whole)
}

/// What is left of two texts without the whole words and gaps that they share at both ends.
fn differing<'t>(old: &'t [u8], new: &'t [u8]) -> [&'t [u8]; 2] {
    let (start, end) = shared_ends(old, new);
    let start = start - old[..start].iter().rev().take_while(|byte| is_word_byte(byte)).count();
    let end = end - old[old.len() - end..].iter().take_while(|byte| is_word_byte(byte)).count();
    [old, new].map(|text| &text[start..text.len() - end])
}

/// A word that stands for being in a namespace. A search for it is disturbed by no edit but one of a file's heading.
pub fn namespace_word(namespace: &str) -> String {
    format!("in_namespace_{}", namespace.replace('`', "").replace('.', "_"))
}

/// The word before a file's heading, in a language where that one line names the namespace of all that it declares.
pub(crate) fn heading_keyword(language: Language) -> Option<&'static str> {
    language.data().words.namespace_keyword.as_deref().filter(|_| !language.data().nested_namespaces)
}

fn namespace_words(text: &str, keyword: &str) -> Vec<Word> {
    let name_after = |(at, _): (usize, &str)| {
        let rest = text[at + keyword.len()..].trim_start();
        rest.split(|it: char| it.is_whitespace() || matches!(it, ';' | '/')).next().unwrap_or_default()
    };
    let has_heading = text.lines().any(|line| line.split_whitespace().next() == Some(keyword));
    let names = text.match_indices(keyword).map(name_after).chain((!has_heading).then_some(""));
    names.map(|name| Word::of(&namespace_word(name))).collect()
}

impl Word {
    /// The last word of a name, so that `#secret` and `info!` are found.
    pub fn of(name: &str) -> Word {
        words(name).last().unwrap_or(Word(0))
    }

    pub fn number(self) -> usize {
        self.0 as usize
    }
}

impl Words {
    pub fn of(text: &str) -> Words {
        Words::collect(words(text))
    }

    /// With those that stand for its namespace.
    pub fn of_source(text: &str, language: Option<Language>) -> Words {
        let namespaces = language.and_then(heading_keyword).map(|keyword| namespace_words(text, keyword));
        Words::collect(words(text).chain(namespaces.into_iter().flatten()))
    }

    /// The words of `new`, where these are those of `old`. A small edit costs a search for each word near it.
    pub fn edited(&self, old: &str, new: &str) -> Words {
        const SMALL_EDIT: usize = 500;
        let [removed, added] = differing(old.as_bytes(), new.as_bytes());
        if removed.len().max(added.len()) > SMALL_EDIT {
            return Words::of(new);
        }
        let is_gone = |run: &&[u8]| !has_run(added, run) && !has_run(new.as_bytes(), run);
        let mut found = self.0.to_vec();
        for gone in runs(removed).filter(is_gone).map(word) {
            if let Ok(index) = found.binary_search(&gone) {
                found.remove(index);
            }
        }
        for come in runs(added).map(word) {
            if let Err(index) = found.binary_search(&come) {
                found.insert(index, come);
            }
        }
        Words(found.into())
    }

    /// The words that may name a member: those after a dot, an arrow or a quote.
    pub fn selected_in(text: &str) -> Words {
        let rests = text.match_indices(['.', '"', '\'', '>']).map(|(at, _)| text[at + 1..].trim_start());
        let named = rests.filter(|rest| rest.starts_with(|first: char| first.is_alphabetic() || "_#$".contains(first)));
        Words::collect(named.filter_map(|rest| words(rest).next()))
    }

    fn collect(words: impl Iterator<Item = Word>) -> Words {
        // Dropping most repeats before the sort makes it several times faster. Taking one back needs no branch.
        let (mut recent, mut found) = ([Word(0); 2048], vec![Word(0)]);
        for word in words {
            let is_repeat = mem::replace(&mut recent[word.number() % 2048], word) == word;
            found.push(word);
            found.truncate(found.len() - usize::from(is_repeat));
        }
        found.sort_unstable();
        found.dedup();
        Words(found.into())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Word> {
        self.0.iter().copied()
    }

    /// Hashes are spread evenly, so a word lies near its share of the list. A binary search would miss the cache more.
    pub fn contains(&self, word: Word) -> bool {
        let (below, above) = self.0.split_at(((u64::from(word.0) * self.0.len() as u64) >> 32) as usize);
        let nearest = match above.first() {
            Some(&guess) if guess <= word => above.iter().find(|each| **each >= word),
            _ => below.iter().rfind(|each| **each <= word),
        };
        nearest == Some(&word)
    }

    pub fn symmetric_difference<'a>(&'a self, other: &'a Words) -> impl Iterator<Item = Word> {
        let (mut ours, mut theirs) = (self.iter().peekable(), other.iter().peekable());
        iter::from_fn(move || {
            while ours.peek().is_some() && ours.peek() == theirs.peek() {
                ours.next();
                theirs.next();
            }
            let is_ours = ours.peek().is_some_and(|own| theirs.peek().is_none_or(|other| own < other));
            if is_ours { ours.next() } else { theirs.next() }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_found() {
        let words = Words::of("this.#größe = info!(read_all)");
        assert!(["#größe", "info!", "read_all"].iter().all(|name| words.contains(Word::of(name))));
        assert!(!words.contains(Word::of("read")));
    }

    #[test]
    fn a_word_is_found_however_unevenly_the_hashes_fall() {
        let all = [0, 1, 2, 1 << 30, 1 << 31, u32::MAX - 1, u32::MAX].map(Word);
        for chosen in 0..1 << all.len() {
            let words = Words((0..all.len()).filter(|bit| chosen >> bit & 1 == 1).map(|bit| all[bit]).collect());
            assert!(all.iter().all(|word| words.contains(*word) == words.0.contains(word)), "{words:?}");
        }
    }

    #[test]
    fn a_word_is_whole_wherever_it_falls_in_a_block() {
        for (gap, length, end) in (0..130).flat_map(|gap| [(gap, 1, ""), (gap, 64, ""), (gap, 70, "."), (gap, 3, " y")])
        {
            let text = [&" ".repeat(gap), &"x".repeat(length), end].concat();
            let expected = text.split([' ', '.']).filter(|run| !run.is_empty()).map(str::as_bytes);
            assert!(runs(text.as_bytes()).eq(expected), "{text:?}");
        }
    }

    #[test]
    fn the_words_after_an_edit_are_those_of_the_new_text() {
        let old: String = (0..60).map(|line| format!("name{line} = name{} + x\n", line % 7)).collect();
        let before = Words::of(&old);
        for (at, length, typed) in (0..old.len() - 20).flat_map(|at| [(at, 0, "x"), (at, 1, " "), (at, 20, "")]) {
            let new = [&old[..at], typed, &old[at + length..]].concat();
            let after = before.edited(&old, &new);
            assert_eq!(after, Words::of(&new), "{new}");
            let changed =
                before.iter().chain(after.iter()).filter(|word| before.contains(*word) != after.contains(*word));
            assert_eq!(before.symmetric_difference(&after).count(), changed.count());
        }
    }
}
