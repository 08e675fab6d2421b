//! Text that is kept as base64 or hexadecimal, or compressed.

use std::io::Read;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use flate2::read::{DeflateDecoder, GzDecoder, ZlibDecoder};

/// Shorter runs of the alphabet are ordinary words.
const SHORTEST_RUN: usize = 24;
pub const MOST_INFLATED_BYTES: usize = 16 << 20;

/// What each stretch of base64 or hexadecimal in a text decodes to, with the offset at which it starts.
///
/// A stretch may be broken over lines, and into strings that are joined.
pub fn decoded(text: &str) -> Vec<(usize, String)> {
    let is_digit = |each: char| each.is_ascii_alphanumeric() || "+/-_".contains(each);
    let mut stretches: Vec<(usize, String)> = Vec::new();
    let mut is_open = false;
    for run in text.split(|each| !is_digit(each)).filter(|run| run.contains(char::is_alphanumeric)) {
        let offset = run.as_ptr() as usize - text.as_ptr() as usize;
        let run = run.strip_prefix(['n', 'r']).filter(|_| text[..offset].ends_with('\\')).unwrap_or(run);
        // The prefix of a literal, as in `b"…"`.
        if run.is_empty() || (run.len() == 1 && text[offset + 1..].starts_with(['"', '\''])) {
            continue;
        }
        match stretches.last_mut() {
            Some((_, stretch)) if is_open => stretch.push_str(run),
            _ if run.len() >= SHORTEST_RUN => stretches.push((offset, run.to_owned())),
            _ => {}
        }
        is_open = run.len() >= SHORTEST_RUN && !text[offset..].trim_start_matches(is_digit).starts_with('=');
    }
    stretches.into_iter().filter_map(|(offset, stretch)| Some((offset, decode(&stretch)?))).collect()
}

fn decode(stretch: &str) -> Option<String> {
    const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let digits = stretch.bytes().take_while(u8::is_ascii_hexdigit).count();
    let (base64, standard) =
        (GeneralPurpose::new(&alphabet::STANDARD, LENIENT), stretch.replace('-', "+").replace('_', "/"));
    // A long name may stand just before the data, and shift it. One digit that is left over makes no byte.
    let shifted = (0..4).filter_map(|shift| standard.get(shift..));
    let shifted = shifted.filter_map(|it| base64.decode(&it[..it.len() - usize::from(it.len() % 4 == 1)]).ok());
    hex::decode(&stretch[..digits - digits % 2]).into_iter().chain(shifted).find_map(|bytes| {
        let bytes = inflated(&bytes).unwrap_or(bytes);
        let printable = bytes.iter().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()).count();
        (bytes.len() * 3 > stretch.len() && printable * 5 > bytes.len() * 4)
            .then(|| String::from_utf8_lossy(&bytes).into_owned())
    })
}

/// The start of what gzip or zlib data holds, or the entries of a zip archive.
pub fn inflated(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    let field = |at: usize| Some(usize::from(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?)));
    match bytes {
        [0x1f, 0x8b, ..] => inflate(GzDecoder::new(bytes), &mut out),
        [0x78, ..] => inflate(ZlibDecoder::new(bytes), &mut out),
        [b'P', b'K', 3, 4, ..] => {
            for at in (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"PK\x03\x04")) {
                let data = field(at + 26).zip(field(at + 28)).and_then(|it| bytes.get(at + 30 + it.0 + it.1..));
                inflate(DeflateDecoder::new(data.filter(|_| field(at + 8) == Some(8)).unwrap_or_default()), &mut out);
            }
        }
        _ => {}
    }
    (!out.is_empty()).then_some(out)
}

/// Appends as much as can be read.
fn inflate(stream: impl Read, out: &mut Vec<u8>) {
    _ = stream.take(MOST_INFLATED_BYTES.saturating_sub(out.len()) as u64).read_to_end(out);
}

#[cfg(test)]
mod tests {
    #[test]
    fn encoded_text_is_found_however_it_is_broken_up() {
        let expected = "def tag_prefix():\n    return 'version'\n";
        for text in [
            "DATA = (b'ZGVmIHRhZ19wcmVmaXgoKToKICAgIH'\n  b'JldHVybiAndmVyc2lvbicK')",
            "{\"a\": \"ZGVmIHRhZ19wcmVmaXgoKToKICAg\\nIHJldHVybiAndmVyc2lvbicK\"}",
            "646566207461675f70726566697828293a0a2020202072657475726e202776657273696f6e270a",
            "H4sIAAAAAAAAA0tJTVMoSUyPLyhKTcus0NC04lIAgqLUktKiPAX1stSi4sz8PHUuAIuFlUYnAAAA",
        ] {
            assert!(super::decoded(text).iter().any(|(_, each)| each.starts_with(expected)), "{text}");
        }
        assert_eq!(super::decoded("let a_long_and_ordinary_name_of_a_variable = 1;"), []);
    }
}
