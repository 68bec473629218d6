//! Gathers rows on disk, and writes them as CSV or JSON. A later row may bring a new column, so the
//! header is known only at the end.

use marlin_snapshot::text::length;
use marlin_snapshot::{Column, Row};
use marlin_vault::Scrubber;
use serde_json::{Map, Value};
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use tempfile::NamedTempFile;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    /// For a file, which a spreadsheet may open.
    GuardedCsv,
    Csv,
    Json,
}

/// A scrubbed row: for each column of its sheet, the text and then the link.
pub(crate) struct Record(Vec<String>);

pub(crate) struct Sheet {
    spool: BufWriter<NamedTempFile>,
    keeps_links: bool,
    /// Each with whether any row has a link there.
    columns: Vec<(Column, bool)>,
    rows: usize,
    formulas: usize,
}

/// A sheet's rows so far, which can be written on another thread.
pub(crate) struct Export {
    spool: File,
    rows: usize,
    /// The name of each column, and its place in a record.
    columns: Vec<(String, usize)>,
    has_header: bool,
}

impl Sheet {
    pub fn new(folder: &Path, keeps_links: bool) -> io::Result<Self> {
        Ok(Self {
            spool: BufWriter::new(marlin_os::temporary_file_in(folder)?),
            keeps_links,
            columns: Vec::new(),
            rows: 0,
            formulas: 0,
        })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// How many cells a spreadsheet would run.
    pub fn formulas(&self) -> usize {
        self.formulas
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Fits rows to the sheet's columns, and adds the columns that are new.
    pub fn records<'r>(
        &mut self,
        columns: &[Column],
        rows: impl Iterator<Item = &'r Row>,
        scrubber: &Scrubber,
    ) -> Vec<Record> {
        let mut places = Vec::new();
        for column in columns {
            let known = self
                .columns
                .iter()
                .position(|(other, _)| other.key == column.key);
            places.push(known.unwrap_or(self.columns.len()));
            if known.is_none() {
                let name = scrubber.scrub(&column.name).into_owned();
                self.columns.push((
                    Column {
                        name,
                        ..column.clone()
                    },
                    false,
                ));
            }
        }
        let record = |row: &Row| {
            let mut values = vec![String::new(); 2 * self.columns.len()];
            for (field, &place) in row.fields.iter().zip(&places) {
                values[2 * place] = scrubber.scrub(&field.text).into_owned();
                if self.keeps_links && !field.link.is_empty() {
                    values[2 * place + 1] = scrubber.scrub_address(&field.link);
                    self.columns[place].1 = true;
                }
            }
            Record(values)
        };
        rows.map(record).collect()
    }

    /// At most how many characters the header takes in a reply.
    pub fn header_length(&self) -> usize {
        self.names().iter().map(|(name, _)| length(name) + 3).sum()
    }

    /// The same for a row.
    pub fn length_of(&self, record: &Record) -> usize {
        let quoted = |value: &String| match value.matches(['"', ',', '\n']).count() {
            0 => length(value),
            signs => length(value) + 2 + 2 * signs,
        };
        let commas: usize = self
            .columns
            .iter()
            .map(|(_, has_links)| 1 + usize::from(*has_links))
            .sum();
        record.0.iter().map(quoted).sum::<usize>() + commas + "> ".len()
    }

    pub fn push(&mut self, record: &Record) -> io::Result<()> {
        serde_json::to_writer(&mut self.spool, &record.0)?;
        self.spool.write_all(b"\n")?;
        self.rows += 1;
        self.formulas += record.0.iter().filter(|text| is_formula(text)).count();
        Ok(())
    }

    /// Forgets the rows, and keeps the columns.
    pub fn clear(&mut self, folder: &Path) -> io::Result<()> {
        self.spool = BufWriter::new(marlin_os::temporary_file_in(folder)?);
        self.rows = 0;
        self.formulas = 0;
        Ok(())
    }

    pub fn export(&mut self) -> io::Result<Export> {
        self.spool.flush()?;
        Ok(Export {
            spool: self.spool.get_ref().reopen()?,
            rows: self.rows,
            columns: self.names(),
            has_header: self
                .columns
                .iter()
                .any(|(column, _)| !column.name.is_empty()),
        })
    }

    /// No two are alike, since they are the keys of JSON objects.
    fn names(&self) -> Vec<(String, usize)> {
        let mut used = HashSet::new();
        let mut unique = |name: &str| {
            let numbered = (2..).map(|number| format!("{name} {number}"));
            let mut names = std::iter::once(name.to_owned()).chain(numbered);
            names
                .find(|name| used.insert(name.clone()))
                .expect("the numbers do not end")
        };
        let mut names = Vec::new();
        for (place, (column, has_links)) in self.columns.iter().enumerate() {
            let name = match column.name.as_str() {
                "" => unique(&format!("column {}", place + 1)),
                name => unique(name),
            };
            let link = has_links.then(|| (unique(&format!("{name} link")), 2 * place + 1));
            names.push((name, 2 * place));
            names.extend(link);
        }
        names
    }
}

impl Export {
    pub fn first(self, rows: usize) -> Self {
        Self {
            rows: self.rows.min(rows),
            ..self
        }
    }

    pub fn write(self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let names = || self.columns.iter().map(|(name, _)| name.clone());
        let lines = BufReader::new(&self.spool).lines().take(self.rows);
        let rows = lines.map(|line| -> io::Result<Vec<String>> {
            let mut values: Vec<String> = serde_json::from_str(&line?)?;
            let mut take = |place: usize| values.get_mut(place).map(std::mem::take);
            let columns = self.columns.iter();
            Ok(columns
                .map(|(_, place)| take(*place).unwrap_or_default())
                .collect())
        });
        if format == Format::Json {
            out.write_all(b"[")?;
            for (number, row) in rows.enumerate() {
                out.write_all(if number == 0 { b"\n" } else { b",\n" })?;
                let object: Map<_, _> = names().zip(row?.into_iter().map(Value::from)).collect();
                serde_json::to_writer(&mut *out, &object)?;
            }
            return out.write_all(b"\n]\n");
        }
        let mut csv = csv::Writer::from_writer(out);
        let header = self.has_header.then(|| Ok(names().collect()));
        for row in header.into_iter().chain(rows) {
            csv.write_record(row?.into_iter().map(|text| {
                match format == Format::GuardedCsv && is_formula(&text) {
                    true => format!("'{text}"),
                    false => text,
                }
            }))?;
        }
        csv.flush()
    }
}

/// Whether a spreadsheet would work it out. A signed amount and a lone sign are only values.
fn is_formula(text: &str) -> bool {
    let mut signs = text.trim_start().chars();
    let (first, rest) = (signs.next(), signs.as_str());
    let is_number = |separators: &str| {
        let amount = rest.trim_matches(['$', '€', '£', '¥', '%', ' ']);
        let is_plain = |sign: char| sign.is_ascii_digit() || separators.contains(sign);
        amount.chars().all(is_plain) || amount.parse::<f64>().is_ok_and(f64::is_finite)
    };
    match first {
        Some('=' | '@' | '＝' | '＠' | '＋' | '－') => !rest.is_empty(),
        Some('-') => !is_number("., "),
        // With spaces, it is a phone number.
        Some('+') => !is_number(".,"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::is_formula;

    #[test]
    fn a_formula_is_told_from_a_signed_number() {
        for text in [
            "=1+1",
            " =A1",
            "@SUM(A1)",
            "-2+3",
            "+47 22 33",
            "-A1",
            "-1-1",
            "＝1",
            "-inf",
        ] {
            assert!(is_formula(text), "{text}");
        }
        for text in [
            "-5",
            "-1,234.50",
            "-1 234,5 €",
            "-$5",
            "+3.5%",
            "-1e-5",
            "-",
            "",
            "a=b",
        ] {
            assert!(!is_formula(text), "{text}");
        }
    }
}
