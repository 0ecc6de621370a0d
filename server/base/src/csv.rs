//! Writes CSV for a spreadsheet to open.

/// The text begins with the byte order mark by which Excel knows UTF-8, and has no cell that a spreadsheet would take
/// for a formula. All rows must have the same number of cells.
pub fn write(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    for row in rows {
        writer.write_record(row.into_iter().map(escape_formula)).expect("the rows are alike");
    }
    String::from_utf8(writer.into_inner().expect("a vector takes any bytes")).expect("it was made of text")
}

fn escape_formula(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_written_cell_is_a_formula() {
        assert_eq!(super::write([vec!["=1+1".into(), "a,b".into()]]), "\u{feff}'=1+1,\"a,b\"\n");
    }
}
