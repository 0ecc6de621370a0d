//! Reads a list of accounts to make, from CSV as spreadsheets save it.

use crate::check_password;
use csv::{ReaderBuilder, StringRecord};
use std::cmp::Reverse;
use std::collections::HashMap;
use vivarium_base::error::{ErrorKind, Refusal, ServerResult, require};
use vivarium_base::names::Name;

const MAX_ROWS: usize = 5000;
/// This many rows may stand above the header, not counting blank ones.
const MAX_TITLE_ROWS: usize = 20;

/// One row of a list of accounts.
#[derive(Debug, PartialEq, Eq)]
pub struct ListedAccount {
    pub name: Name,
    pub password: Option<String>,
}

/// A row that is not blank.
struct Row {
    /// The row's number in a spreadsheet, which counts blank rows too.
    number: usize,
    cells: Vec<String>,
    /// True if a quote that is never properly closed has drawn the next lines into one of its cells.
    has_stray_quote: bool,
}

impl Row {
    fn columns(&self, title: &str) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(move |at| self.cells[*at].eq_ignore_ascii_case(title))
    }

    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn check_quotes(&self) -> ServerResult<()> {
        require!(
            !self.has_stray_quote,
            Invalid,
            "a cell begins with a quote (\") that is not closed: remove it, or put another at the end of the cell"
        );
        Ok(())
    }

    fn locate(&self, why: Refusal) -> Refusal {
        ErrorKind::Invalid.because(format!("row {}: {why}", self.number))
    }
}

/// Reads the rows under a header that has `name`, and perhaps `password`. Other columns are ignored, and so is a title
/// above the header.
pub fn read_accounts(file: &[u8]) -> ServerResult<Vec<ListedAccount>> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(file);
    let is_text = !has_errors && !text.contains('\0');
    require!(is_text, Invalid, "the file is not UTF-8 text: save it from the spreadsheet as \"CSV UTF-8\"");
    let text = text.replace("\r\n", "\n").replace('\r', "\n");

    // The separator is the one that makes the most columns of the header.
    let readings = [b'\t', b';', b','].into_iter().filter_map(|delimiter| {
        let mut rows = rows(&text, delimiter);
        let header = rows.by_ref().take(MAX_TITLE_ROWS + 1).find(|row| row.columns("name").next().is_some())?;
        Some((header, rows))
    });
    let no_header = "a row at the top must name the columns: one is \"name\", and another may be \"password\"";
    let best = readings.max_by_key(|(header, _)| (Reverse(header.number), header.cells.len()));
    let (header, rows) = best.ok_or(ErrorKind::Invalid.because(no_header))?;
    let column = |title| {
        header.check_quotes()?;
        require!(header.columns(title).count() <= 1, Invalid, "two columns are called \"{title}\": rename one");
        Ok(header.columns(title).next())
    };
    let names = column("name").map_err(|why| header.locate(why))?.unwrap_or_default();
    let passwords = column("password").map_err(|why| header.locate(why))?;

    let mut accounts = Vec::new();
    let mut row_of_folded = HashMap::new();
    let mut row_of_look = HashMap::new();
    // Lists that were pasted together repeat their header.
    for row in rows.filter(|row| row.cells != header.cells) {
        let mut read = || {
            row.check_quotes()?;
            let is_within = row.cells.iter().skip(header.cells.len()).all(String::is_empty);
            require!(is_within, Invalid, "it has more cells than the header; put a name with a comma in quotes");
            let is_header = row.columns("name").next().is_some();
            require!(!is_header, Invalid, "it names the columns, but so does row {}: remove one", header.number);
            let name = Name::permanent(row.cell(names))?;
            if let Some(other) = row_of_folded.insert(name.folded.clone(), row.number) {
                return Err(ErrorKind::Invalid.because(format!("{} is in row {other} too", name.shown)));
            }
            if let Some(other) = row_of_look.insert(name.look.clone(), row.number) {
                return Err(ErrorKind::Invalid.because(format!("{} looks like the name in row {other}", name.shown)));
            }
            let password = passwords.map(|column| row.cell(column)).filter(|cell| !cell.is_empty());
            if let Some(password) = password {
                check_password(password)?;
            }
            Ok(ListedAccount { name, password: password.map(Into::into) })
        };
        accounts.push(read().map_err(|why| row.locate(why))?);
        require!(accounts.len() <= MAX_ROWS, TooLarge, "a file can have at most {MAX_ROWS} accounts");
    }
    require!(!accounts.is_empty(), Invalid, "the file has no row under its header");
    Ok(accounts)
}

/// `text` ends its lines with line feeds alone. Excel's first line `sep=;` is no row.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let has_hint = text.trim_start_matches('"').get(..4).is_some_and(|start| start.eq_ignore_ascii_case("sep="));
    let text = if has_hint { text.split_once('\n').map_or("", |(_, rest)| rest) } else { text };
    let mut reader =
        ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let mut record = StringRecord::new();
    let mut number = 0;
    let all = std::iter::from_fn(move || {
        let start = reader.position().byte() as usize;
        reader.read_record(&mut record).ok().filter(|has_more| *has_more)?;
        let written = text.get(start..reader.position().byte() as usize)?;
        // The reader passes over empty lines, and it takes any quoting without complaint.
        number += 1 + written.bytes().take_while(|byte| *byte == b'\n').count();
        let is_well_quoted = |cell: &str| written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        let has_stray_quote = record.iter().any(|cell| cell.contains('\n') && !is_well_quoted(cell));
        Some(Row { number, cells: record.iter().map(|cell| cell.trim().into()).collect(), has_stray_quote })
    });
    // A list that was copied from a chat may still have its Markdown fences.
    all.filter(|row| row.cells.iter().any(|cell| !cell.is_empty() && !cell.starts_with("```")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_the_same_however_it_was_saved() {
        let clean = read_accounts("name,password\nZoë,correct horse\n\"Li, Wei\",\n".as_bytes()).unwrap();
        assert_eq!((&*clean[1].name.shown, clean[0].password.as_deref()), ("Li, Wei", Some("correct horse")));
        let tabs = "\u{feff}Name\tPassword\r\nZoë\tcorrect horse\r\nLi, Wei\r\n";
        for saved in [
            "\u{feff}Class;NAME ; Password\r\n7b;Zoë;correct horse\r\n;;\r\n7b;Li, Wei;\r\n\r\n".into(),
            "Class 7b, autumn term\n\nTeacher:,Room 4\nname,password\nZoë,correct horse\n\"Li, Wei\"".into(),
            "name;password;note\nZoë;correct horse;\"two\r\nlines, \"\"quoted\"\"\"\nname;password;note\nLi, Wei"
                .into(),
            "```csv\nname,password\nZoë,correct horse\n\"Li, Wei\"\n```".into(),
            "sep=;\r\nname;password\rZoë;correct horse\rLi, Wei".into(),
            "\n\n\"password\",\"name\"\n\"correct horse\", Zoë \n,\"Li, Wei\",,\n".into(),
            Vec::from_iter(tabs.encode_utf16().flat_map(u16::to_le_bytes)),
        ] {
            assert_eq!(read_accounts(&saved).unwrap(), clean);
        }
    }

    #[test]
    fn a_list_that_cannot_be_read_names_the_cause() {
        for (file, cause) in [
            (&b"name\nZo\xeb\n"[..], "CSV UTF-8"),
            (b"ada\nbob\n", "must name the columns"),
            (b"name\nada\nADA\n", "row 3: ADA is in row 2 too"),
            (b"name\nLi, Wei\n", "row 2: it has more cells"),
            (b"name,password\nada,short\n", "row 2: a password has"),
            (b"name,password\n,correct horse\n", "row 2: a name has"),
            (b"name\n", "no row"),
            (b"name,class\nKim,\"7b\nLee,7b\nMax,7b\n", "row 2: a cell begins with a quote"),
            (b"name,class\nKim,\"7b\nLee,7b\nMax,\"7b", "row 2: a cell begins with a quote"),
            (b"name,\"class\nKim,7b", "row 1: a cell begins with a quote"),
            (b"\r\nname\r\n\r\nada\r\n\r\n\r\nADA\r\n", "row 7: ADA is in row 4 too"),
            (b"name,note\nada,\"two\nlines\"\nADA\n", "row 3: ADA is in row 2 too"),
            (b"name\nIan\nlan\n", "row 3: lan looks like the name in row 2"),
            (b"name,Name\nada,bob\n", "row 1: two columns"),
            (b"Name,Class 7b\nname,class\nada,7b\n", "row 2: it names the columns, but so does row 1"),
        ] {
            let why = read_accounts(file).unwrap_err().why;
            assert!(why.contains(cause), "{why}");
        }
    }
}
