//! Has a PDF read by a process of its own, `marlin pdf-text`, which limits its own time and memory.

use serde::{Deserialize, Serialize};
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

/// One line of what that process prints.
#[derive(Serialize, Deserialize)]
pub enum PdfPart {
    Unreadable(String),
    /// How many pages there are. They follow in order.
    Count(usize),
    Page(String),
}

#[derive(Default)]
pub(crate) struct PdfText {
    pub count: usize,
    /// Fewer than `count` if the reader gave up. They have not been scrubbed.
    pub pages: Vec<String>,
}

/// It blocks. An error says why the file cannot be read.
pub(super) fn read(path: &Path) -> Result<PdfText, String> {
    let file = File::open(path).or(Err("its file has been moved or deleted"))?;
    let run = |program| {
        Command::new(program)
            .arg("pdf-text")
            .stdin(file)
            .stderr(Stdio::null())
            .output()
    };
    let output = marlin_os::own_program()
        .and_then(run)
        .map_err(|error| format!("the reader did not start ({error})"))?;
    let mut text = PdfText::default();
    for part in serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter()
        .map_while(Result::ok)
    {
        match part {
            PdfPart::Unreadable(reason) => return Err(reason),
            PdfPart::Count(count) => text.count = count,
            PdfPart::Page(page) => text.pages.push(page),
        }
    }
    if text.pages.is_empty() {
        return Err("it is damaged, or takes too much time or memory".into());
    }
    Ok(text)
}
