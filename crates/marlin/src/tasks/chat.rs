//! `marlin chat`.

use super::follow::{UnderWay, follow};
use super::printer::Printer;
use super::wire::Order;
use crate::answer::{Answer, Outcome};
use marlin_engine::Desk;
use marlin_tasks::{Ending, Event, Remark};
use std::io::{self, IsTerminal};
use tokio::signal::ctrl_c;

/// Apart from the console's agent, so that neither breaks into the other's conversation.
const AGENT: &str = "chat-cli";

pub async fn run(
    desk: &Desk,
    agent: Option<String>,
    message: String,
    continues: bool,
    json: bool,
) -> Outcome {
    let agent = agent.unwrap_or(AGENT.into());
    let mut printer = Printer::new(json);
    let mut remarks = Vec::new();
    let is_typed = message.is_empty() && io::stdin().is_terminal();
    let (sender, mut messages) = tokio::sync::mpsc::unbounded_channel();
    std::thread::spawn(move || match message.is_empty() {
        true => io::stdin()
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line)),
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
        let mut under_way = UnderWay::default();
        let on_event = |event: Event| {
            under_way.on_event(&event);
            printer.show(&event);
            if let Event::Agent(remark) = event {
                remark.add_to(&mut remarks);
            }
            Ok(())
        };
        let followed = follow(desk, "/client/chat", &order, ctrl_c(), on_event).await;
        if let Some(doubt) = under_way.cut_short(&mut Ending::default()) {
            printer.show(&doubt);
        }
        printer.begin("");
        match followed {
            Err(failure) if is_typed => printer.line(&failure.text),
            other => other?,
        }
    }
    printer.begin("");
    let last = remarks.last().and_then(|last| {
        if let Remark::Text { text } = last {
            Some(text.clone())
        } else {
            None
        }
    });
    Ok(if json {
        Answer::success(last.unwrap_or_default()).with_data(remarks)
    } else {
        Answer::success("")
    })
}
