//! Just enough reading of source to see what it defines. The compiler is the judge of the rest.

/// Names, with their dots, and braces, from code that has the comments and strings of C, Java or JavaScript.
pub fn of_code(mut text: &str) -> Vec<&str> {
    let is_name = |c: char| c.is_alphanumeric() || "_$.".contains(c);
    let past =
        |text: &str, from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = match first {
            '/' if text.starts_with("//") => text.find(['\n', '\r']).unwrap_or(text.len()),
            '/' if text.starts_with("/*") => past(text, 2, "*/"),
            '"' if text.starts_with("\"\"\"") => past(text, 3, "\"\"\""),
            '"' | '\'' => quoted(text, first),
            _ if is_name(first) => text.find(|c| !is_name(c)).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        if is_name(first) || "{}".contains(first) {
            words.push(&text[..length]);
        }
        text = &text[length..];
    }
    words
}

/// The length of the string that `text` opens with. It ends with the line at the latest.
fn quoted(text: &str, quote: char) -> usize {
    let mut escaped = false;
    for (at, c) in text.char_indices().skip(1) {
        if !escaped && (c == quote || c == '\n') {
            return at + 1;
        }
        escaped = !escaped && c == '\\';
    }
    text.len()
}
