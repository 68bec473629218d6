//! The bar that shows a download, on standard error if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Takes the bytes that have come and those that will. The bar goes when this is dropped.
pub fn bar(name: String) -> impl Fn(u64, Option<u64>) {
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {bytes} of {total_bytes}, {eta} left");
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    let bar = bar.with_message(name).with_finish(ProgressFinish::AndClear);
    move |received, total| {
        if let Some(total) = total {
            bar.set_length(total);
        }
        bar.set_position(received);
    }
}
