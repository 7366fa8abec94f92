//! Lines, words and numbers of the text formats. They stay bytes, so that names in a legacy
//! encoding still compare as their writer meant.

use std::io::Read as _;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Read, files};

/// Without a byte order mark, and in UTF-8 if that said UTF-16. Other bytes stay as they are.
pub fn unmarked(bytes: Vec<u8>) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    let mut reader =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&bytes[..]);
    reader.read_to_end(&mut text).expect("a slice can be read");
    text
}

/// Splits off the first line. It ends in LF, CRLF or CR.
#[inline]
pub fn next_line<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    if text.is_empty() {
        return None;
    }
    let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
    *text = match rest {
        // CR CR LF comes from converting a file to Windows line ends twice.
        [b'\r', b'\r', b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => rest,
        [] => rest,
    };
    Some(line.trim_ascii())
}

/// Trimmed lines, with their numbers.
pub fn lines(mut text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    (1..).zip(std::iter::from_fn(move || next_line(&mut text)))
}

/// What lies between spaces, no-break spaces and control characters.
#[derive(Clone)]
pub struct Words<'a>(pub &'a [u8]);

impl<'a> Words<'a> {
    #[inline]
    fn skip_gap(&mut self) {
        while let [0..=b' ', rest @ ..] | [0xc2, 0xa0, rest @ ..] = self.0 {
            self.0 = rest;
        }
    }

    /// All that is left, such as a name with spaces.
    pub fn rest(mut self) -> &'a [u8] {
        self.skip_gap();
        self.0.trim_ascii_end()
    }

    /// The words before a comment.
    pub fn uncommented(self) -> impl Iterator<Item = &'a [u8]> + Clone {
        self.take_while(|word| word[0] != b'#')
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.skip_gap();
        let all = self.0;
        let mut end = 0;
        while !matches!(all[end..], [] | [0..=b' ', ..] | [0xc2, 0xa0, ..]) {
            end += 1;
        }
        self.0 = &all[end..];
        (end > 0).then_some(&all[..end])
    }
}

/// A whole number of up to 18 digits.
#[inline]
pub fn integer(word: &[u8]) -> Option<i64> {
    let (sign, digits) = match word {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    if !(1..=18).contains(&digits.len()) {
        return None;
    }
    let mut value = 0;
    for &digit in digits {
        value = value * 10 + i64::from(digit.is_ascii_digit().then(|| digit - b'0')?);
    }
    Some(sign * value)
}

/// A number, which may not be finite.
#[inline]
pub fn number(word: &[u8]) -> Read<f64> {
    match str::from_utf8(word).ok().and_then(|text| text.parse().ok()) {
        Some(value) => Ok(value),
        None => odd_number(word),
    }
}

#[cold]
fn odd_number(word: &[u8]) -> Read<f64> {
    // Microsoft's C library prints 1.#INF, -1.#IND00 and -nan(ind).
    let text = String::from_utf8_lossy(word).to_lowercase();
    if text.contains("1.#") || text.trim_start_matches('-').starts_with("nan(") {
        return Ok(f64::NAN);
    }
    let hint = if has_decimal_comma(word) { " (write decimals with a point)" } else { "" };
    Err(format!("{} is not a number{hint}", quoted(word)))
}

/// Such a word is no stray fault: the whole file was written that way.
pub fn has_decimal_comma(word: &[u8]) -> bool {
    word.contains(&b',')
}

/// A finite number.
#[inline]
pub fn finite(word: &[u8]) -> Read<f64> {
    match number(word)? {
        value if value.is_finite() => Ok(value),
        _ => Err(format!("{} is not a finite number", quoted(word))),
    }
}

/// The start of a user's text, safe to print.
pub fn quoted(text: &[u8]) -> String {
    files::quoted(&String::from_utf8_lossy(&text[..text.len().min(240)]))
}
