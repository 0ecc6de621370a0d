//! CSV files, as spreadsheets save and open them.

use crate::login::check_password;
use crate::names::Name;
use crate::refused::{Answer, Ground, require};
use csv::{ReaderBuilder, StringRecord, Trim};
use std::collections::HashMap;

pub const MAX_ROWS: usize = 5000;

/// One row of a list of accounts.
#[derive(Debug, PartialEq, Eq)]
pub struct Applicant {
    pub name: Name,
    pub password: Option<String>,
}

/// The rows under a heading that has `name`, and perhaps `password`. Other columns are passed over.
pub fn read_accounts(file: &[u8]) -> Answer<Vec<Applicant>> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(file);
    let is_text = !has_errors && !text.contains('\0');
    require!(is_text, Invalid, "the file is not UTF-8 text: save it from the spreadsheet as \"CSV UTF-8\"");
    let column = |heading: &StringRecord, name| heading.iter().position(|it| it.eq_ignore_ascii_case(name));
    let readings = [b'\t', b';', b','].into_iter().filter_map(|delimiter| {
        let mut rows = rows(&text, delimiter);
        let (_, heading) = rows.next()?;
        Some((column(&heading, "name")?, heading, rows))
    });
    let no_heading = "the first row must name the columns: one is \"name\", and another may be \"password\"";
    let (names, heading, rows) =
        readings.max_by_key(|(_, heading, _)| heading.len()).ok_or(Ground::Invalid.because(no_heading))?;
    let (passwords, mut applicants, mut seen) = (column(&heading, "password"), Vec::new(), HashMap::new());
    for (number, row) in rows {
        let mut read = || {
            let is_within = row.iter().skip(heading.len()).all(str::is_empty);
            require!(is_within, Invalid, "it has more cells than the first row; put a name with a comma in quotes");
            let name = Name::lasting(row.get(names).unwrap_or_default())?;
            if let Some(other) = seen.insert(name.folded.clone(), number) {
                return Err(Ground::Invalid.because(format!("{} is in row {other} too", name.shown)));
            }
            let password = passwords.and_then(|at| row.get(at)).filter(|it| !it.is_empty());
            password.map(check_password).transpose()?;
            Ok(Applicant { name, password: password.map(Into::into) })
        };
        applicants.push(read().map_err(|why| Ground::Invalid.because(format!("row {number}: {why}")))?);
        require!(applicants.len() <= MAX_ROWS, TooLarge, "a file can have at most {MAX_ROWS} accounts");
    }
    require!(!applicants.is_empty(), Invalid, "the file has no row under its heading");
    Ok(applicants)
}

/// Those that are not blank, each with its number. Excel's line `sep=;` is no row.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
    let rows = builder.from_reader(text.as_bytes()).into_records().flatten();
    let rows = rows.skip_while(|row| row.get(0).is_some_and(|it| it.to_ascii_lowercase().starts_with("sep=")));
    (1..).zip(rows).filter(|(_, row)| row.iter().any(|cell| !cell.is_empty()))
}

/// With the mark by which Excel knows UTF-8, and with no cell that a spreadsheet would take for a formula.
pub fn write(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    let inert =
        |cell: String| if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell };
    rows.into_iter().for_each(|row| writer.write_record(row.into_iter().map(inert)).expect("the rows are alike"));
    String::from_utf8(writer.into_inner().expect("a vector takes any bytes")).expect("it was made of text")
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
        ] {
            let why = read_accounts(file).unwrap_err().why;
            assert!(why.contains(cause), "{why}");
        }
    }

    #[test]
    fn no_written_cell_is_a_formula() {
        assert_eq!(write([vec!["=1+1".into(), "a,b".into()]]), "\u{feff}'=1+1,\"a,b\"\n");
    }
}
