//! Reads the CSV files that Chrome, Bitwarden and 1Password export.

use crate::Error;

const TITLE: &[&str] = &["name", "title"];
const ADDRESS: &[&str] = &["url", "login_uri", "website"];
const USERNAME: &[&str] = &["username", "login_username"];
const PASSWORD: &[&str] = &["password", "login_password"];
const SEED: &[&str] = &["login_totp", "otpauth"];

#[derive(PartialEq)]
pub struct Exported {
    /// Counted from 1, with the header, as a spreadsheet shows it.
    pub row: u64,
    pub title: String,
    /// Bitwarden puts several in one cell, with commas between them.
    pub addresses: Vec<String>,
    pub username: String,
    pub password: String,
    pub seed: String,
}

fn row_at(position: Option<&csv::Position>) -> u64 {
    position.map_or(0, csv::Position::record) + 1
}

fn damaged(row: u64, problem: &str) -> Error {
    Error::Invalid(format!(
        "row {row} of the file {problem}; export it again, and do not save it from a spreadsheet"
    ))
}

/// Rows with neither a password nor a seed, such as notes and cards, are left out.
pub fn read_export(csv: &[u8]) -> Result<Vec<Exported>, Error> {
    // The library's own messages can quote a cell.
    let unreadable = |error: csv::Error| damaged(row_at(error.position()), "is not UTF-8");
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(csv);
    let header: Vec<_> = reader
        .headers()
        .map_err(unreadable)?
        .iter()
        .map(|title| title.trim().to_lowercase())
        .collect();
    let column = |titles: &[&str]| {
        header
            .iter()
            .position(|title| titles.contains(&title.as_str()))
    };
    if column(ADDRESS).is_none() || column(PASSWORD).is_none() {
        return Err(Error::Invalid(
            "the first line is not a CSV header with url and password columns and commas between them".into(),
        ));
    }
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(unreadable)?;
        let row = row_at(record.position());
        if record.len() != header.len() && record.iter().any(|cell| !cell.trim().is_empty()) {
            return Err(damaged(row, "has another number of cells than the header"));
        }
        let cell = |titles| {
            column(titles)
                .and_then(|column| record.get(column))
                .unwrap_or_default()
        };
        let addresses = cell(ADDRESS).replace(",http", "\nhttp");
        rows.push(Exported {
            row,
            title: cell(TITLE).trim().into(),
            addresses: addresses
                .lines()
                .map(|address| address.trim().to_owned())
                .collect(),
            username: cell(USERNAME).trim().into(),
            password: cell(PASSWORD).into(),
            seed: cell(SEED).trim().into(),
        });
    }
    rows.retain(|row| !row.password.is_empty() || !row.seed.is_empty());
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn any_password_comes_through_each_export(password in "[ -~é]{1,20}", export in 0..3usize, windows in any::<bool>()) {
            let cell = format!("\"{}\"", password.replace('"', "\"\""));
            let csv = [
                format!("name,url,username,password,note\nShop,https://a.example/in,kit,{cell},\n"),
                format!("folder,favorite,type,name,notes,fields,reprompt,login_uri,login_username,login_password,login_totp\n,,note,Memo,\"x\ny\",,0,,,,\n,,login,Shop,,,0,https://a.example/in,kit,{cell},\n"),
                format!("Title,Url,Username,Password,OTPAuth,Favorite,Archived,Tags,Notes\n\n  \nShop,https://a.example/in,kit,{cell},,false,false,,\n"),
            ][export].clone();
            let csv = if windows { format!("\u{feff}{}", csv.replace('\n', "\r\n")) } else { csv };
            let rows = read_export(csv.as_bytes()).unwrap();
            prop_assert_eq!(rows.len(), 1);
            prop_assert_eq!([&rows[0].title, &rows[0].addresses[0], &rows[0].username, &rows[0].password], ["Shop", "https://a.example/in", "kit", &password]);
        }
    }
}
