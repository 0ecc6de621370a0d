//! Sends the two parts of Luau that differ between runs through functions of the prelude. Lines keep their numbers.
//!
//! ```text
//! for k, v in t do     for k, v in __iterate(t) do     a table's own order depends on addresses
//! a ^ b                a ^__power^ b                   the C library's pow differs between systems
//! ```
//!
//! `^` groups from the right, so the second needs no parser: `__power ^ b` wraps `b`, and `a ^ wrapped` is then a metamethod.

/// The length of the long string or comment that `text` begins with, such as `[==[ ... ]==]`.
fn long_length(text: &[u8]) -> Option<usize> {
    let level = text.strip_prefix(b"[")?.iter().take_while(|byte| **byte == b'=').count();
    if text.get(1 + level) != Some(&b'[') {
        return None;
    }
    let mut at = level + 2;
    while let Some(offset) = text[at..].iter().position(|byte| *byte == b']') {
        let signs = text[at + offset + 1..].iter().take_while(|byte| **byte == b'=').count();
        at += offset + 1 + signs;
        if signs == level && text.get(at) == Some(&b']') {
            return Some(at + 1);
        }
    }
    Some(text.len())
}

/// The length of a string that begins `text`, up to and including the first of `ends` that is not escaped.
fn string_length(text: &[u8], ends: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && !ends.contains(&text[at]) {
        at += match &text[at..] {
            [b'\\', b'u', b'{', ..] => 3,
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
    (at + 1).min(text.len())
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// A square is one multiplication in Luau, and so is exact already.
fn is_plain_square(after: &[u8]) -> bool {
    let Some(rest) = after.trim_ascii_start().strip_prefix(b"2") else { return false };
    let goes_on = rest.first().is_some_and(|byte| is_in_word(byte) || *byte == b'.');
    !goes_on && ![&b"^"[..], b"--", b"::"].iter().any(|start| rest.trim_ascii_start().starts_with(start))
}

/// An error has its line.
pub fn rewrite(source: &str) -> Result<String, (usize, &'static str)> {
    let text = source.as_bytes();
    let mut out = Vec::with_capacity(text.len());
    // For each open bracket: whether it is the brace of an interpolated string.
    let mut brackets = Vec::new();
    // For each loop that has yet to reach its `do`: how many brackets were open, and whether it has had an `in`.
    let mut loops: Vec<(usize, bool)> = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let rest = &text[at..];
        let length = match rest {
            [b'-', b'-', comment @ ..] => {
                2 + long_length(comment).unwrap_or_else(|| comment.iter().take_while(|byte| **byte != b'\n').count())
            }
            [b'[', ..] if let Some(length) = long_length(rest) => length,
            [quote @ (b'"' | b'\''), ..] => string_length(rest, &[*quote]),
            [first @ (b'`' | b'}'), ..] if *first == b'`' || brackets.pop() == Some(true) => {
                let length = string_length(rest, b"`{");
                brackets.extend((rest[length - 1] == b'{').then_some(true));
                length
            }
            [b'(' | b'[' | b'{', ..] => {
                brackets.push(false);
                1
            }
            [b')' | b']', ..] => {
                brackets.pop();
                1
            }
            _ => rest.iter().take_while(|byte| is_in_word(byte)).count().max(1),
        };
        let replacement: &[u8] = match &rest[..length] {
            word @ (b"for" | b"while") => {
                loops.push((brackets.len(), false));
                word
            }
            b"in" if let Some((_, has_in)) = loops.last_mut() => {
                *has_in = true;
                b"in __iterate("
            }
            b"do" if loops.pop_if(|(depth, _)| *depth == brackets.len()).is_some_and(|(_, has_in)| has_in) => b") do",
            b"^" if rest.starts_with(b"^=") => {
                let line = 1 + text[..at].iter().filter(|byte| **byte == b'\n').count();
                return Err((line, "`^=` differs between systems: write `a = a ^ b`, which does not"));
            }
            b"^" if !is_plain_square(&rest[1..]) => b"^__power^",
            token => token,
        };
        out.extend_from_slice(replacement);
        at += length;
    }
    Ok(String::from_utf8_lossy(&out).into_owned())
}

#[cfg(test)]
mod tests {
    use super::rewrite;

    #[test]
    fn code_is_rewritten_and_strings_and_comments_are_not() {
        let changed = [
            ("for k, v in t do end", "for k, v in __iterate( t ) do end"),
            (
                "for _ in f(function() do end while a do end end) do end",
                "for _ in __iterate( f(function() do end while a do end end) ) do end",
            ),
            ("x = `a^b {a^b} \\u{5e} ^ {({1})[1]^3}^`", "x = `a^b {a^__power^b} \\u{5e} ^ {({1})[1]^__power^3}^`"),
            ("x = a^2.5 + b^2^c", "x = a^__power^2.5 + b^__power^2^__power^c"),
        ];
        for (source, expected) in changed {
            assert_eq!(rewrite(source).unwrap(), expected);
        }
        for same in
            ["for i = 1, 2 do end", "x = a^2 + b ^ 2", "x = 'é^\\'^' -- for a in b do", "--[=[ ]] ^ ]=] x = [[a^b]]"]
        {
            assert_eq!(rewrite(same).unwrap(), same);
        }
        assert_eq!(rewrite("\na ^= 3").unwrap_err().0, 2);
    }
}
