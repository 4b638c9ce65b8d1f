//! Puts a sweep's rows in a table that its user may have edited.
//!
//! The file keeps its title, its other rows and its own columns byte for byte, and new rows are
//! spelt as it is. If a measurement would still be lost, the earlier file is backed up.

use super::numbers::could_be_thousands;
use super::{column_names, find_header, reader, with_line_feeds};
use crate::files::{back_up, held_by, write_whole};
use anyhow::Result;
use csv::{ByteRecord, StringRecord, Terminator, WriterBuilder};
use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::path::Path;

pub struct Update<'a> {
    /// Those that `rows` have. A table that lacks one gains it.
    pub columns: &'a [&'a str],
    /// A row that agrees with a new one in these columns is replaced.
    pub owner: &'a [&'a str],
    /// These tell an owner's rows apart, and a new row inherits its namesake's other cells. Every
    /// such table has the first.
    pub key: &'a [&'a str],
    /// Those whose numbers need not be whole.
    pub fractions: &'a [&'a str],
    pub rows: Vec<Vec<String>>,
}

/// One record of the earlier file.
struct Line {
    /// Without its line end.
    span: Range<usize>,
    raw: ByteRecord,
    trimmed: StringRecord,
}

/// How the earlier file is spelt.
struct Dialect {
    separator: u8,
    line_end: &'static [u8],
    has_decimal_comma: bool,
}

impl Update<'_> {
    /// Tells how many rows were replaced.
    pub fn apply(&self, path: &Path) -> Result<usize> {
        let saved = held_by(path)?.unwrap_or_else(|| (self.columns.join(",") + "\n").into_bytes());
        let (text, encoding, _) = UTF_8.decode(&saved);
        let earlier = if encoding == UTF_8 { &saved } else { text.as_bytes() };
        let (separator, header_index, known) =
            find_header(&with_line_feeds(&text), &self.key[..1])?;
        let lines = lines(earlier, separator)?;
        let is_new = |column: &&&str| !known.iter().any(|name| name == **column);
        let added: Vec<&str> = self.columns.iter().filter(is_new).copied().collect();
        let header: Vec<String> =
            known.iter().cloned().chain(added.iter().map(|&name| name.to_owned())).collect();

        let lines = &lines[header_index..];
        let has_comma =
            |line: &Line| self.fractions.iter().any(|it| line.text(&header, it).contains(','));
        let dialect = Dialect {
            separator,
            line_end: line_end(&earlier[lines[0].span.end..]),
            has_decimal_comma: lines.iter().any(has_comma),
        };

        let owners =
            HashSet::<_>::from_iter(self.rows.iter().map(|row| self.values(row, self.owner)));
        let mut replaced: HashMap<Vec<String>, VecDeque<&Line>> = HashMap::new();
        let (mut table, mut copied, mut count) = (Vec::new(), 0, 0);
        for line in lines {
            let owner =
                Vec::from_iter(self.owner.iter().map(|it| line.text(&header, it).to_owned()));
            let is_header = column_names(&line.trimmed) == known;
            if !is_header && owners.contains(&owner) {
                let key = self.key.iter().map(|column| comparable(line.text(&header, column)));
                replaced.entry(key.collect()).or_default().push_back(line);
                table.extend(&earlier[copied..line.span.start]);
                copied =
                    earlier.len().min(line.span.end + line_end(&earlier[line.span.end..]).len());
                count += 1;
                continue;
            }
            table.extend(&earlier[copied..line.span.end]);
            copied = line.span.end;
            for name in &added {
                table.push(separator);
                table.extend(if is_header { name.as_bytes() } else { b"" });
            }
        }
        table.extend(&earlier[copied..]);
        if !table.ends_with(b"\n") && !table.ends_with(b"\r") {
            table.extend(dialect.line_end);
        }

        let mut loses_cells = false;
        for row in &self.rows {
            let key = Vec::from_iter(self.values(row, self.key).iter().map(|it| comparable(it)));
            let namesake = replaced.get_mut(&key).and_then(VecDeque::pop_front);
            let mut record = ByteRecord::new();
            for (index, column) in header.iter().enumerate() {
                let old = namesake.and_then(|line| line.raw.get(index)).unwrap_or_default();
                let is_first = !header[..index].contains(column);
                let Some(new) = self.cell(row, column).filter(|_| is_first) else {
                    record.push_field(old);
                    continue;
                };
                loses_cells |= new.is_empty() && !old.trim_ascii().is_empty();
                match self.fractions.contains(&column.as_str()) {
                    true => record.push_field(dialect.number(new).as_bytes()),
                    false => record.push_field(new.as_bytes()),
                }
            }
            table.extend(dialect.line(&record)?);
        }
        if loses_cells || replaced.values().any(|lines| !lines.is_empty()) {
            back_up(path)?;
        }
        write_whole(path, &encoded(table, encoding)).map(|()| count)
    }

    fn cell<'a>(&self, row: &'a [String], column: &str) -> Option<&'a str> {
        Some(&row[self.columns.iter().position(|&name| name == column)?])
    }

    fn values(&self, row: &[String], columns: &[&str]) -> Vec<String> {
        columns.iter().map(|column| self.cell(row, column).unwrap_or_default().into()).collect()
    }
}

impl Line {
    fn text(&self, header: &[String], column: &str) -> &str {
        let index = header.iter().position(|name| name == column);
        index.and_then(|index| self.trimmed.get(index)).unwrap_or_default()
    }
}

impl Dialect {
    fn number(&self, text: &str) -> String {
        let Some((whole, fraction)) = text.split_once('.') else { return text.to_owned() };
        let mark = if self.has_decimal_comma { ',' } else { '.' };
        let is_unclear = self.separator != b',' && could_be_thousands(whole, fraction);
        format!("{whole}{mark}{fraction}{}", if is_unclear { "0" } else { "" })
    }

    fn line(&self, record: &ByteRecord) -> Result<Vec<u8>> {
        let mut builder = WriterBuilder::new();
        builder.delimiter(self.separator).terminator(match self.line_end {
            &[byte] => Terminator::Any(byte),
            _ => Terminator::CRLF,
        });
        let mut writer = builder.from_writer(Vec::new());
        writer.write_byte_record(record)?;
        Ok(writer.into_inner()?)
    }
}

fn lines(text: &[u8], separator: u8) -> Result<Vec<Line>> {
    let (mut reader, mut raw, mut lines) = (reader(text, separator), ByteRecord::new(), Vec::new());
    let is_line_end = |byte: &&u8| b"\r\n".contains(byte);
    while reader.read_byte_record(&mut raw)? {
        let start = raw.position().expect("a record that was read has a position").byte() as usize;
        let end = reader.position().byte() as usize;
        let start = start + text[start..end].iter().take_while(is_line_end).count();
        let end = end - text[start..end].iter().rev().take_while(is_line_end).count();
        let mut trimmed = StringRecord::from_byte_record_lossy(raw.clone());
        trimmed.trim();
        lines.push(Line { span: start..end, raw: raw.clone(), trimmed });
    }
    Ok(lines)
}

/// The one that `text` starts with.
fn line_end(text: &[u8]) -> &'static [u8] {
    match text {
        [b'\r', b'\n', ..] => b"\r\n",
        [b'\r', ..] => b"\r",
        _ => b"\n",
    }
}

/// The same for each way in which a spreadsheet may spell the cell.
fn comparable(cell: &str) -> String {
    match cell.replace(',', ".").parse::<f64>() {
        Ok(number) => number.to_string(),
        Err(_) => cell.to_lowercase().replace([' ', '_'], "-"),
    }
}

fn encoded(table: Vec<u8>, encoding: &Encoding) -> Vec<u8> {
    if encoding == UTF_8 {
        return table;
    }
    let bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
    format!("\u{feff}{}", String::from_utf8_lossy(&table)).encode_utf16().flat_map(bytes).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The table after a sweep of `a`, and its backup.
    fn swept(earlier: &[u8]) -> (Vec<u8>, Option<Vec<u8>>) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("runs.csv");
        std::fs::write(&path, earlier).unwrap();
        let rows = [["a", "1000", "1.125"], ["a", "2000", "2.5"]];
        let rows = rows.map(|row| row.map(String::from).into()).into();
        let columns = &["program", "size", "ns"];
        let update =
            Update { columns, owner: &["program"], key: &["size"], fractions: &["ns"], rows };
        update.apply(&path).unwrap();
        (std::fs::read(path).unwrap(), std::fs::read(folder.path().join("runs.csv.~1~")).ok())
    }

    #[test]
    fn all_that_a_user_added_stays_as_it_was_saved() {
        let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        let cases: [(&[u8], &[u8]); 5] = [
            (b"", b"program,size,ns\na,1000,1.125\na,2000,2.5\n"),
            (
                b"\xef\xbb\xbfMine\r\n\r\nNote;NS;Size;Program\r\n\"x;\ny\";0,5;1E+03;a\r\n\r\nz; 7 ;5;b",
                b"\xef\xbb\xbfMine\r\n\r\nNote;NS;Size;Program\r\n\r\nz; 7 ;5;b\r\n\
                  \"x;\ny\";1,1250;1000;a\r\n;2,5;2000;a\r\n",
            ),
            (
                b"program,size,ns,note,note\ra,2000,9,caf\xe9,two\rb,1,1,\xe9\r",
                b"program,size,ns,note,note\rb,1,1,\xe9\ra,1000,1.125,,\ra,2000,2.5,caf\xe9,two\r",
            ),
            (
                b"size,program\n1,b\nsize,program\n2,c\n",
                b"size,program,ns\n1,b,\nsize,program,ns\n2,c,\n1000,a,1.125\n2000,a,2.5\n",
            ),
            (
                &utf16("\u{feff}program\tsize\tns\nä\t1\t1\n"),
                &utf16("\u{feff}program\tsize\tns\nä\t1\t1\na\t1000\t1.1250\na\t2000\t2.5\n"),
            ),
        ];
        for (earlier, expected) in cases {
            let (table, backup) = swept(earlier);
            assert_eq!(table.escape_ascii().to_string(), expected.escape_ascii().to_string());
            assert_eq!(backup, None);
        }
    }

    #[test]
    fn a_row_that_nothing_replaces_is_backed_up() {
        let earlier = b"program,size,ns\na,3000,7\n";
        assert_eq!(swept(earlier).1.unwrap(), earlier);
    }
}
