//! Reads a CSV table by its column names, however an editor or a spreadsheet has saved it.

mod numbers;
mod update;

pub use update::Update;

use crate::format::on_one_line;
use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::{Reader, ReaderBuilder, StringRecord};
use numbers::{Marks, could_be_thousands};
use std::cell::RefCell;
use std::path::Path;

const SEPARATORS: [u8; 4] = *b",;\t|";

/// One row under the header.
pub struct Cells<'a> {
    header: &'a [String],
    record: &'a StringRecord,
    separator: u8,
    marks: &'a RefCell<Marks>,
}

/// Gives each row of a table that has all of `columns` to `parse_row`.
pub fn read<T>(
    path: &Path,
    columns: &[&str],
    parse_row: impl FnMut(&Cells) -> Result<T>,
) -> Result<Vec<T>> {
    let read = || parse(&std::fs::read(path)?, columns, parse_row);
    read().with_context(|| format!("cannot use the table '{}'", path.display()))
}

pub fn parse<T>(
    bytes: &[u8],
    columns: &[&str],
    mut parse_row: impl FnMut(&Cells) -> Result<T>,
) -> Result<Vec<T>> {
    let text = with_line_feeds(&encoding_rs::UTF_8.decode(bytes).0);
    let (separator, header_index, header) = find_header(&text, columns)?;
    let (mut rows, marks, mut unclear) = (Vec::new(), RefCell::<Marks>::default(), None);
    for record in records(&text, separator).skip(header_index + 1) {
        let record = record?;
        if record.iter().all(str::is_empty) || column_names(&record) == header {
            continue;
        }
        let row = if is_left_open(&text, &record, separator) {
            Err(anyhow!("it opens a quote that is never closed"))
        } else if fits(&record, header.len(), separator) {
            parse_row(&Cells { header: &header, record: &record, separator, marks: &marks })
        } else {
            Err(anyhow!("it has {} cells, and the header has {}", record.len(), header.len()))
        };
        let place = || format!("row {}", row_number(&text, &record));
        rows.push(row.with_context(place)?);
        unclear = unclear.or_else(|| Some(marks.borrow_mut().unclear.take()?.context(place())));
    }
    unclear.filter(|_| !marks.borrow().is_point_decimal(separator)).map_or(Ok(rows), Err)
}

pub fn has_column(bytes: &[u8], column: &str) -> bool {
    find_header(&with_line_feeds(&encoding_rs::UTF_8.decode(bytes).0), &[column]).is_ok()
}

/// The csv crate takes all later rows for a part of that cell.
fn is_left_open(text: &str, record: &StringRecord, separator: u8) -> bool {
    let position = record.position().expect("a record that was read has a position");
    let rest = || &text.as_bytes()[position.byte() as usize..];
    record.iter().next_back().is_some_and(|cell| cell.contains('\n'))
        && reader(rest(), separator).records().count() == 1
        && rest().iter().filter(|&&byte| byte == b'"').count() % 2 == 1
}

/// The csv crate counts rows by their line feeds.
fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Empty cells may follow the last column, unless a number such as `1,250` has pushed them there.
fn fits(record: &StringRecord, columns: usize, separator: u8) -> bool {
    let mut pairs = record.iter().zip(record.iter().skip(1));
    let may_be_split = separator == b',' && pairs.any(|(one, next)| could_be_thousands(one, next));
    record.len() <= columns || (record.iter().skip(columns).all(str::is_empty) && !may_be_split)
}

fn reader(text: &[u8], separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    reader(text.as_bytes(), separator).into_records().map(|record| {
        let mut record = record?;
        record.trim();
        Ok(record)
    })
}

/// As an editor shows it. A record's position is that of the empty lines before it.
fn row_number(text: &str, record: &StringRecord) -> u64 {
    let position = record.position().expect("a record that was read has a position");
    let rest = text.bytes().skip(position.byte() as usize);
    position.line() + rest.take_while(|&byte| byte == b'\n').count() as u64
}

fn column_names(record: &StringRecord) -> Vec<String> {
    record.iter().map(|name| name.to_lowercase().replace([' ', '-'], "_")).collect()
}

/// The separator and the row that name the most of `columns`. A title may stand above that row.
fn find_header(text: &str, columns: &[&str]) -> Result<(u8, usize, Vec<String>)> {
    const TITLE_ROWS: usize = 20;
    let candidates = SEPARATORS.into_iter().flat_map(|separator| {
        let top = records(text, separator).take(TITLE_ROWS).map_while(Result::ok).enumerate();
        top.map(move |(index, record)| (separator, index, column_names(&record)))
    });
    let count =
        |names: &[String], column: &str| names.iter().filter(|&name| name == column).count();
    let missing = |names: &[String]| -> Vec<&str> {
        columns.iter().copied().filter(|column| count(names, column) == 0).collect()
    };
    let (separator, index, header) =
        candidates.min_by_key(|(.., names)| missing(names).len()).context("it is empty")?;
    let missing = missing(&header);
    ensure!(missing.is_empty(), "its header has no column '{}'", missing.join("', '"));
    if let Some(column) = columns.iter().find(|column| count(&header, column) > 1) {
        bail!("its header has the column '{column}' twice");
    }
    Ok((separator, index, header))
}

impl Cells<'_> {
    /// The header's names in lower case, with `_` for each space and dash.
    pub fn columns(&self) -> &[String] {
        self.header
    }

    /// Empty where the table has no such column, or the row stops short of it.
    pub fn text(&self, column: &str) -> &str {
        let index = self.header.iter().position(|name| name == column);
        index.and_then(|index| self.record.get(index)).unwrap_or_default()
    }

    pub fn required_text(&self, column: &str) -> Result<&str> {
        let text = self.text(column);
        ensure!(!text.is_empty(), "column '{column}' is empty");
        Ok(text)
    }

    pub fn check_version(&self, known: u32) -> Result<()> {
        let version = self.count("version")?;
        ensure!(version == known, "it is version {version}, and this release reads {known}");
        Ok(())
    }

    /// The error for a cell that is not what `expected` describes.
    pub fn mistake(&self, column: &str, expected: &str) -> anyhow::Error {
        anyhow!(
            "column '{column}' has '{}', which is not {expected}",
            on_one_line(self.text(column))
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(bytes: &[u8]) -> Result<Vec<(String, f64)>> {
        parse(bytes, &["ir_file", "ns"], |cells| {
            Ok((cells.required_text("ir_file")?.to_owned(), cells.number("ns")?))
        })
    }

    #[test]
    fn an_open_quote_swallows_no_rows() {
        let count = |text: &str| parse(text.as_bytes(), &["a"], |_| Ok(())).map(|rows| rows.len());
        assert_eq!(count("a,note\n1,x\n2,\"two\nlines\"\n").unwrap(), 2);
        let error = count("a,note\n1,\"open\n2,x\n3,y\n").unwrap_err();
        assert_eq!(format!("{error:#}"), "row 2: it opens a quote that is never closed");
    }

    #[test]
    fn a_saved_table_reads_like_a_clean_one() {
        let clean = "ir_file,ns\nä.bc,1.5\nb.bc,2000\n";
        let utf16: Vec<u8> =
            format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [
            clean.as_bytes(),
            &utf16,
            "\u{feff}IR File;NS\r\nä.bc;1,5\r\n;\r\n\r\nb.bc;2E+03\r\n".as_bytes(),
            "Monday's run\n\nnote\tns\tir_file\nx, y\t 1.5 \t\"ä.bc\"\n\t2000\tb.bc\t\t".as_bytes(),
            "ir_file,ns\rä.bc,1.5\rir_file,ns\rb.bc,2000".as_bytes(),
        ] {
            assert_eq!(pairs(saved).unwrap(), [("ä.bc".into(), 1.5), ("b.bc".into(), 2000.0)]);
        }
    }

    #[test]
    fn a_point_is_decimal_where_the_table_shows_it() {
        for table in ["ir_file,ns\na,1.250", "ir_file;ns\na;1.250\nb;0.980", "ir_file;ns\na;1,2500"]
        {
            assert_eq!(pairs(table.as_bytes()).unwrap()[0].1, 1.25, "{table}");
        }
        let counts = parse(b"n,ns\n1.000,0.5", &["n"], |cells| cells.count("n"));
        assert!(format!("{:#}", counts.unwrap_err()).contains("write 1000"));
    }

    #[test]
    fn a_mistake_is_named_with_its_place() {
        for (table, named) in [
            ("", "it is empty"),
            ("ir_file;time\na;1", "no column 'ns'"),
            ("ir_file,ns,NS\na,1,2", "'ns' twice"),
            ("ir_file,ns\r\na,1\r\n\r\nb,fast", "row 4: column 'ns' has 'fast'"),
            ("ir_file,ns\na,NaN", "row 2: column 'ns' has 'NaN'"),
            ("ir_file,ns\na,-1", "row 2: column 'ns' has '-1'"),
            ("ir_file;ns\na;1,234", "row 2: column 'ns' has '1,234'"),
            ("ir_file;ns\na;1.250\nb;980,5", "row 2: column 'ns' has '1.250', which may"),
            ("ir_file;ns\na;980\nb;1.250", "write 1250 or 1.2500"),
            ("ir_file\tns\tnote\na\t1.250\t2.5", "row 2: column 'ns' has '1.250'"),
            ("ir_file|ns\na|0.5\nb|0,5\nc|+1.250", "row 4: column 'ns' has '+1.250'"),
            ("ir_file,ns\na,\"1,250\"", "row 2: column 'ns' has '1,250'"),
            ("ir_file;ns\na;1 250", "has '1 250'"),
            ("ir_file;ns\na;1\u{202f}250", "no thousands mark"),
            ("ir_file,ns\na,1'250", "has '1'250'"),
            ("ir_file;ns\na;1.250,5", "has '1.250,5'"),
            ("ir_file,ns,note\na,1,250,", "row 2: it has 4 cells"),
            ("ir_file,ns\na,1,5", "row 2: it has 3 cells"),
            ("ir_file,ns\na", "row 2: column 'ns' is empty"),
        ] {
            let message = format!("{:#}", pairs(table.as_bytes()).unwrap_err());
            assert!(message.contains(named), "{message}");
        }
    }
}
