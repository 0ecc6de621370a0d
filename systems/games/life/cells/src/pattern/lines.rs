//! A file as numbered lines. They stay bytes, because comments come in any encoding.

use super::{PatternError, quoted};
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    /// The white space that the line starts with.
    pub indent: &'a [u8],
    /// The rest, with no white space at either end.
    pub bytes: &'a [u8],
}

/// A line ends with LF, CRLF or CR.
pub fn lines(mut file: &[u8]) -> impl Iterator<Item = Line<'_>> {
    (1..).map_while(move |number| {
        if file.is_empty() {
            return None;
        }
        let end = memchr::memchr2(b'\n', b'\r', file).unwrap_or(file.len());
        let (line, rest) = file.split_at(end);
        file = match rest {
            // The first is CRLF that went through a text-mode write once more.
            [b'\r', b'\r', b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | [_, rest @ ..] | rest => rest,
        };
        let (indent, bytes) = line.split_at(line.len() - line.trim_ascii_start().len());
        Some(Line { number, indent, bytes: bytes.trim_ascii_end() })
    })
}

impl<'a> Line<'a> {
    pub fn is_comment(&self) -> bool {
        matches!(self.bytes, [b'#' | b'!', ..])
    }

    pub fn has_content(&self) -> bool {
        !self.bytes.is_empty() && !self.is_comment()
    }

    pub fn text(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.bytes)
    }

    /// What follows `word`, if the line starts with it in either case. `#P` is not the start of `#Pulsar`.
    pub fn after(&self, word: &str) -> Option<Cow<'a, str>> {
        let (start, rest) = self.bytes.split_at_checked(word.len())?;
        let goes_on =
            start.last().zip(rest.first()).is_some_and(|(a, b)| a.is_ascii_alphabetic() && b.is_ascii_alphabetic());
        (start.eq_ignore_ascii_case(word.as_bytes()) && !goes_on).then(|| String::from_utf8_lossy(rest.trim_ascii()))
    }

    /// The character that starts at byte `index`, for a message.
    pub fn character_at(&self, index: usize) -> String {
        let bytes = &self.bytes[index..self.bytes.len().min(index + 4)];
        format!("{:?}", String::from_utf8_lossy(bytes).chars().next().unwrap_or_default())
    }

    pub fn quoted(&self) -> String {
        quoted(&String::from_utf8_lossy(&self.bytes[..self.bytes.len().min(200)]))
    }

    pub fn error(&self, cause: impl ToString) -> PatternError {
        PatternError { line: Some(self.number), cause: cause.to_string() }
    }
}

/// Two whole numbers, with white space or a comma between them.
pub fn point(text: &str) -> Option<(i64, i64)> {
    let (x, y) = text.split_once(',').or_else(|| text.split_once(char::is_whitespace))?;
    x.trim().parse().ok().zip(y.trim().parse().ok())
}
