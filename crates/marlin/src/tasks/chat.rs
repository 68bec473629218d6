//! `marlin chat`.

use super::wire::Order;
use crate::answer::{Answer, Outcome};
use crate::lines;
use marlin_engine::tasks::{Event, Remark};
use marlin_engine::{Desk, Failure};
use std::io::{self, IsTerminal, Write};
use tokio::signal::ctrl_c;

/// Apart from the console's agent, so that neither breaks into the other's conversation.
const AGENT: &str = "chat-cli";

/// Shows work as it happens. With `--json` that goes to standard error, and leaves standard output to the answer.
pub struct Printer {
    out: Box<dyn Write>,
    is_mid_line: bool,
}

impl Printer {
    pub fn new(json: bool) -> Self {
        Self { out: if json { Box::new(io::stderr()) } else { Box::new(io::stdout()) }, is_mid_line: false }
    }

    /// A reader that has gone, such as `head`, does not stop the work.
    pub fn write(&mut self, text: &str) {
        self.is_mid_line = text.chars().next_back().map_or(self.is_mid_line, |last| last != '\n');
        drop(self.out.write_all(text.as_bytes()).and_then(|()| self.out.flush()));
    }

    pub fn begin(&mut self, text: &str) {
        self.write(&format!("{}{text}", if self.is_mid_line { "\n" } else { "" }));
    }

    pub fn line(&mut self, text: &str) {
        self.begin(&format!("{text}\n"));
    }

    pub fn show(&mut self, event: &Event) {
        match event {
            Event::Waiting { .. } => self.line("Waiting for you: answer with `marlin approvals`, or in the console"),
            Event::Agent(Remark::Text { text }) => self.write(text),
            Event::Agent(Remark::Call { text }) => self.line(&format!("> {text}")),
            Event::Agent(Remark::Result { text, .. } | Remark::Notice { text }) => self.line(&format!("  {text}")),
            _ => {}
        }
    }
}

pub async fn run(desk: &Desk, agent: Option<String>, message: String, continues: bool, json: bool) -> Outcome {
    let (agent, mut printer, mut remarks) = (agent.unwrap_or(AGENT.into()), Printer::new(json), Vec::new());
    let is_typed = message.is_empty() && io::stdin().is_terminal();
    let (sender, mut messages) = tokio::sync::mpsc::unbounded_channel();
    std::thread::spawn(move || match message.is_empty() {
        true => io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line)),
        false => sender.send(message),
    });
    if is_typed {
        printer.line("Say what to do in the browser. Ctrl+C stops the agent, /new starts afresh, and Ctrl+D leaves.");
    }
    let mut is_new = !continues;
    loop {
        printer.begin(if is_typed { "you: " } else { "" });
        let message = tokio::select! {
            message = messages.recv() => message,
            _ = ctrl_c() => None,
        };
        let Some(message) = message else { break };
        printer.is_mid_line = false;
        let message = message.trim_start_matches('\u{feff}').trim();
        is_new |= message == "/new";
        if matches!(message, "" | "/new") {
            continue;
        }
        let order = Order::new(message.into(), agent.clone(), std::mem::take(&mut is_new));
        let hear = |event: Event| {
            printer.show(&event);
            if let Event::Agent(remark) = event {
                remark.add_to(&mut remarks);
            }
            Ok(())
        };
        let followed = tokio::select! {
            followed = lines::follow(desk, "/owner/chat", &order, hear) => followed.map(drop),
            _ = ctrl_c() => Err(Failure::Cancelled.into()),
        };
        printer.begin("");
        match followed {
            Err(failure) if is_typed => printer.line(&failure.text),
            other => other?,
        }
    }
    printer.begin("");
    let last = remarks.last().and_then(|last| if let Remark::Text { text } = last { Some(text.clone()) } else { None });
    Ok(if json { Answer::success(last.unwrap_or_default()).with_data(remarks) } else { Answer::success("") })
}
