//! Shows the work of a task or a chat as it happens.

use marlin_tasks::{Event, Remark};
use std::io::{self, Write};

/// With `--json` it writes to standard error, and leaves standard output to the answer.
pub struct Printer {
    out: Box<dyn Write>,
    pub is_mid_line: bool,
}

impl Printer {
    pub fn new(json: bool) -> Self {
        Self {
            out: if json {
                Box::new(io::stderr())
            } else {
                Box::new(io::stdout())
            },
            is_mid_line: false,
        }
    }

    /// A reader that has gone, such as `head`, does not stop the work.
    pub fn write(&mut self, text: &str) {
        self.is_mid_line = text
            .chars()
            .next_back()
            .map_or(self.is_mid_line, |last| last != '\n');
        drop(
            self.out
                .write_all(text.as_bytes())
                .and_then(|()| self.out.flush()),
        );
    }

    pub fn begin(&mut self, text: &str) {
        self.write(&format!(
            "{}{text}",
            if self.is_mid_line { "\n" } else { "" }
        ));
    }

    pub fn line(&mut self, text: &str) {
        self.begin(&format!("{text}\n"));
    }

    pub fn show(&mut self, event: &Event) {
        match event {
            Event::Waiting { .. } => {
                self.line("Waiting for you: answer with `marlin approvals`, or in the console")
            }
            Event::Agent(Remark::Text { text }) => self.write(text),
            Event::Agent(Remark::Call { text }) => self.line(&format!("> {text}")),
            Event::Agent(Remark::Result { text, .. } | Remark::Notice { text }) => {
                self.line(&format!("  {text}"))
            }
            _ => {}
        }
    }
}
