//! PDFs that an action has downloaded, and their text. The browser shows none itself.

mod open;
mod reader;

pub(crate) use open::OpenPdf;
pub use reader::PdfPart;
