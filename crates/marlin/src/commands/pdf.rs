//! The process in which the daemon has a PDF read. Whatever the file does to it ends only this
//! process.
//!
//! It takes the file on standard input, and prints one `PdfPart` on each line.

use marlin_engine::PdfPart;
use marlin_pdf::Pdf;
use std::io::{self, Read, Write};
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(12);
const MEMORY_LIMIT: usize = 1 << 30;
const LARGEST_FILE: usize = 200 << 20;
/// In bytes, of all pages.
const MOST_TEXT: usize = 8 << 20;
const MOST_PAGES: usize = 20_000;

pub fn print_text() -> io::Result<()> {
    marlin_os::limit_own_memory(MEMORY_LIMIT)?;
    std::thread::spawn(|| {
        std::thread::sleep(TIME_LIMIT);
        std::process::exit(1);
    });
    let mut bytes = Vec::new();
    io::stdin()
        .take(LARGEST_FILE as u64 + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() > LARGEST_FILE {
        return print(&PdfPart::Unreadable(format!(
            "it is larger than {} MB",
            LARGEST_FILE >> 20
        )));
    }
    let pdf = match Pdf::open(bytes) {
        Ok(pdf) => pdf,
        Err(reason) => return print(&PdfPart::Unreadable(reason.to_string())),
    };
    let pages = pdf.pages();
    print(&PdfPart::Count(pages.len()))?;
    let mut size = 0;
    for page in pages.take(MOST_PAGES) {
        size += page.len();
        if size > MOST_TEXT {
            break;
        }
        print(&PdfPart::Page(page))?;
    }
    Ok(())
}

fn print(part: &PdfPart) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(part)?)
}
