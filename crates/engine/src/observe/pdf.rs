//! Words a tab's open PDF for a reply.

use super::observer::Observer;
use super::portion::portion;
use crate::desk::blocking;
use crate::pdf::OpenPdf;
use crate::reply::{Code, Failure, Result};
use marlin_browser::Tab;
use marlin_snapshot::text::{block, clean, count, counted, cut, fitting, length, page_line};
use marlin_vault::Scrubber;
use marlin_vault::tokens::hide_in_links;

/// A PDF's text, after policy and the scrubber.
pub(crate) struct PdfView {
    /// `t2 PDF "Report.pdf" https://shop.example/report, 3 pages`
    header: String,
    /// Each has its heading, and ends with an empty line.
    pages: Vec<String>,
    /// What the text lacks.
    notes: String,
}

impl PdfView {
    pub async fn of(pdf: &OpenPdf, observer: &Observer, tab: &Tab) -> Result<Self> {
        observer.check_address(&tab.url())?;
        let url = &pdf.fetched.url;
        // These two are made by the page itself.
        if !url.starts_with("blob:") && !url.starts_with("data:") {
            observer.check_address(url)?;
        }
        let name = observer.quote(tab, &pdf.fetched.name, 100);
        let text = pdf.text().await.map_err(|reason| Failure::Other {
            code: Code::File,
            message: format!("the PDF {name} cannot be read: {reason}"),
        })?;
        let scrubber = observer.scrubber(tab);
        let address = observer.quote_address(tab, url, 200);
        let header = format!(
            "{} PDF {name} from {address}, {}",
            tab.id,
            counted(text.count, "page")
        );

        let mut notes = String::new();
        let empty = text.pages.iter().filter(|page| page.is_empty()).count();
        if empty > 0 {
            notes += &format!(
                "... no text on {}; pictures, such as scans, are not read\n",
                counted(empty, "page")
            );
        }
        if text.pages.len() < text.count {
            let first = count(text.pages.len() + 1);
            notes += &format!(
                "... from page {first} on it was not read: it is damaged, or too large or slow\n"
            );
        }
        let pages = text.pages.clone();
        let scrubber = Scrubber::clone(&scrubber).and_across_lines();
        let write = move |(number, page): (usize, String)| {
            let text = block(&hide_in_links(&scrubber.scrub(&block(&page))));
            format!("# Page {number}\n\n{text}").trim_end().to_owned() + "\n\n"
        };
        let pages = blocking(move || Ok((1..).zip(pages).map(write).collect())).await?;
        Ok(Self {
            header,
            pages,
            notes,
        })
    }

    pub fn text(&self) -> String {
        self.pages.concat().trim_end().to_owned()
    }

    pub fn opening(&self) -> String {
        format!("{}\n{}", self.header, self.notes)
    }

    pub fn print(&self, offset: usize, room: usize) -> Result<String> {
        let opening = self.opening();
        let room = room.saturating_sub(length(&opening));
        Ok(opening + &portion(&self.text(), offset, room)?)
    }

    /// The lines that hold a text, each with its page and its offset for `read_text`. The text may
    /// run on into the next line.
    pub fn find(&self, text: &str, room: usize) -> String {
        let wanted = clean(text).to_lowercase();
        let mut found = Vec::new();
        let mut offset = 0;
        for (number, page) in (1..).zip(&self.pages) {
            let lines: Vec<_> = page.split_inclusive('\n').collect();
            for (index, line) in lines.iter().enumerate() {
                let own = clean(line).to_lowercase();
                let both = clean(&lines[index..lines.len().min(index + 2)].concat());
                if both
                    .to_lowercase()
                    .find(&wanted)
                    .is_some_and(|at| at < own.len())
                {
                    let shown = if own.contains(&wanted) {
                        clean(line)
                    } else {
                        both
                    };
                    found.push(format!(
                        "page {number}, offset {offset}:\n{}",
                        page_line(cut(&shown, 600))
                    ));
                }
                offset += length(line);
            }
        }
        let outcome = match found.len() {
            0 => "no match".to_owned(),
            lines => format!("found in {}", counted(lines, "line")),
        };
        let opening = format!("{}: {outcome}\n{}", self.header, self.notes);
        let shown = fitting(&found, room.saturating_sub(length(&opening) + 100));
        let left = found.split_off(shown).len();
        if left > 0 {
            found.push(format!(
                "... {}: search for a longer text",
                counted(left, "more line")
            ));
        }
        (opening + &found.join("\n")).trim_end().to_owned()
    }
}
