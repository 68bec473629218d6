//! Reads a task's inputs from a CSV file, as people and spreadsheets save one.

use crate::format::{Template, Values};
use csv::StringRecord;
use marlin_engine::{Failure, Result};
use serde::{Deserialize, Serialize};

pub const LARGEST_TABLE: usize = 4 << 20;
const SEPARATORS: [u8; 4] = *b",;\t|";
/// A title and the like may come before the header, in up to so many rows.
const LAST_HEADER_ROW: usize = 20;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The line of the file that it starts in.
    pub line: u64,
    pub values: Values,
}

/// `fixed` are values for all rows. No message quotes the file, which may be no table at all.
pub fn read_rows(file: &[u8], template: &Template, fixed: &Values) -> Result<Vec<Row>> {
    let refuse = |problem: String| Failure::argument(format!("the CSV file {problem}"));
    if file.len() > LARGEST_TABLE {
        return Err(refuse(format!(
            "has more than {} MB; split it",
            LARGEST_TABLE >> 20
        )));
    }
    let text =
        str::from_utf8(file).map_err(|_| refuse("is not UTF-8; save it as CSV UTF-8".into()))?;
    let fixed = template.accept(fixed)?;
    let (header, records) = split(text, template).ok_or_else(|| {
        let names: Vec<_> = template.names().collect();
        refuse(format!(
            "has no header that names an input of the task, which takes: {}",
            names.join(", ")
        ))
    })?;
    let columns: Vec<_> = header
        .iter()
        .map(|title| template.input_named(title))
        .collect();
    let has_other_column = header
        .iter()
        .zip(&columns)
        .any(|(title, input)| input.is_none() && !title.trim().is_empty());
    for name in template.names() {
        match columns
            .iter()
            .filter(|column| **column == Some(name))
            .count()
        {
            1 if fixed.contains_key(name) => {
                return Err(refuse(format!(
                    "has a column {name}, which is also given for all rows"
                )));
            }
            0 if fixed.contains_key(name) => {}
            0 if !template.has_default(name) => {
                return Err(refuse(format!("has no column {name}")));
            }
            0 if has_other_column => {
                return Err(refuse(format!(
                    "has no column {name}, but one that is no input; rename that, or give {name} for all rows"
                )));
            }
            0 | 1 => {}
            _ => return Err(refuse(format!("has two columns {name}"))),
        }
    }
    let needed = columns
        .iter()
        .rposition(Option::is_some)
        .unwrap_or_default()
        + 1;
    // Whoever types a space after each separator of the header does so in the rows too.
    let is_spaced = header.len() > 1 && header.iter().skip(1).all(|title| title.starts_with(' '));
    let row = |mut record: StringRecord| {
        let line = record
            .position()
            .map_or(0, |position| line_at(file, position));
        if is_spaced {
            record.trim();
        }
        if is_total(&record) {
            return Err(refuse(format!(
                "has what looks like a row of totals in line {line}; remove it"
            )));
        }
        if record.len() < needed
            || record
                .iter()
                .skip(header.len())
                .any(|cell| !cell.trim().is_empty())
        {
            return Err(refuse(format!(
                "has {} cells in line {line}, and {} in its header; put quotes around a cell that holds the separator",
                record.len(),
                header.len()
            )));
        }
        let cells = columns
            .iter()
            .zip(&record)
            .filter_map(|(input, cell)| Some(((*input)?, cell)));
        let given = cells.filter(|(input, cell)| !cell.is_empty() || !template.has_default(input));
        let mut values = fixed.clone();
        values.extend(given.map(|(input, cell)| (input.to_owned(), cell.replace("\r\n", "\n"))));
        template.fill(&values).map_err(|failure| {
            refuse(format!("does not fit the task in line {line}: {failure}"))
        })?;
        Ok(Row { line, values })
    };
    let rows = records
        .filter(|record| record.iter().any(|cell| !cell.trim().is_empty()))
        .map(row)
        .collect::<Result<Vec<_>>>()?;
    if rows.is_empty() {
        return Err(refuse("has a header and no rows".into()));
    }
    Ok(rows)
}

/// It starts with the word alone, and has nothing else but numbers and gaps.
fn is_total(record: &StringRecord) -> bool {
    const WORDS: [&str; 7] = [
        "total",
        "totals",
        "grand total",
        "sum",
        "summe",
        "合计",
        "总计",
    ];
    let mut cells = record.iter().map(str::trim).filter(|cell| !cell.is_empty());
    let first = cells
        .next()
        .unwrap_or_default()
        .trim_end_matches(':')
        .to_lowercase();
    let has_gap = record.iter().any(|cell| cell.trim().is_empty());
    WORDS.contains(&first.as_str())
        && has_gap
        && cells.all(|cell| !cell.contains(char::is_alphabetic))
}

/// A record's position is before the line breaks that lead up to it.
fn line_at(file: &[u8], position: &csv::Position) -> u64 {
    let breaks = file
        .iter()
        .skip(position.byte() as usize)
        .take_while(|byte| b"\r\n".contains(byte));
    position.line() + breaks.filter(|&&byte| byte == b'\n').count() as u64
}

/// The row and the separator that name the most inputs are the header's.
fn split<'t>(
    text: &'t str,
    template: &Template,
) -> Option<(StringRecord, impl Iterator<Item = StringRecord> + use<'t>)> {
    let records = move |separator: u8| {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        reader.into_records().flatten()
    };
    let candidates = SEPARATORS.into_iter().flat_map(|separator| {
        records(separator)
            .take(LAST_HEADER_ROW)
            .enumerate()
            .map(move |(index, record)| (separator, index, record))
    });
    let score = |record: &StringRecord| {
        record
            .iter()
            .filter(|title| template.input_named(title).is_some())
            .count()
    };
    let (separator, index, header) = candidates
        .filter(|(.., record)| score(record) > 0)
        .min_by_key(|(_, index, record)| (std::cmp::Reverse(score(record)), *index))?;
    Some((header, records(separator).skip(index + 1)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn read(file: &str) -> Result<Vec<[String; 2]>> {
        let task = r#"{"inputs": {"ship": {}, "port": {"default": "Oslo"}}, "goal": "{{ship}} to {{port}}", "done_when": [{"type": "url", "value": "/"}]}"#;
        let rows = read_rows(
            file.as_bytes(),
            &Template::parse(task.as_bytes())?,
            &Values::new(),
        )?;
        Ok(rows
            .iter()
            .map(|row| {
                ["ship", "port"].map(|name| row.values.get(name).cloned().unwrap_or_default())
            })
            .collect())
    }

    #[test]
    fn a_file_as_a_spreadsheet_saves_it_reads_like_a_clean_one() {
        for file in [
            "ship,port\n\"Tern, II\",Kiel\n",
            "\u{feff}Port; SHIP \r\n\r\nKiel;Tern, II\r\n;\r\n",
            "ship; port\nTern, II; Kiel",
            "sep=\t\nFleet of 2027\nship\tport\tnote\nTern, II\tKiel\tlate",
        ] {
            assert_eq!(read(file).unwrap(), [["Tern, II", "Kiel"]], "{file}");
        }
    }

    #[test]
    fn what_could_be_read_in_two_ways_is_refused() {
        for (file, problem) in [
            ("ship,prot\nTern,Kiel", "no column port"),
            ("port\nKiel", "no column ship"),
            ("ship,Ship\na,b", "two columns"),
            ("ship,port\nTern, II,Kiel", "3 cells in line 2"),
            ("Tern,Kiel", "no header"),
            ("ship,port,tons\nTern,Kiel,4\nTotal,,4", "totals in line 3"),
        ] {
            assert!(
                read(file).unwrap_err().to_string().contains(problem),
                "{file}"
            );
        }
    }

    proptest! {
        #[test]
        fn any_cell_comes_back_as_it_was_written(cells in prop::collection::vec("[a,;\"\n é]{0,6}x", 1..5), separator in prop::sample::select(SEPARATORS.to_vec())) {
            let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
            writer.write_record(["ship", "port"]).unwrap();
            let rows: Vec<_> = cells.into_iter().map(|cell| [cell.clone(), cell]).collect();
            rows.iter().try_for_each(|row| writer.write_record(row)).unwrap();
            prop_assert_eq!(read(&String::from_utf8(writer.into_inner().unwrap()).unwrap()).unwrap(), rows);
        }
    }
}
