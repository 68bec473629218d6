//! What each command does.

mod account;
mod config;
mod demo;
pub mod desk;
pub mod extension;
pub mod owner;
mod pdf;
mod reference;
mod secret;
pub mod site;

use crate::answer::{Answer, Outcome, REQUEST_LIMIT, ServerError, parse_arguments};
use crate::cli::{Cli, Command, DeskCommand};
use crate::client::Client;
use crate::server::DEFAULT_AGENT;
use crate::version::VERSION;
use crate::{daemon, mcp};
use clap::CommandFactory;
use marlin_engine::{Desk, check_name};
use serde_json::json;
use std::io::Read;
use std::sync::Arc;

pub async fn run(cli: Cli) -> Outcome {
    let named = |name: Option<String>| name.filter(|name| !name.is_empty());
    let desk = Desk::locate(named(cli.desk).as_deref())?;
    let agent = named(cli.agent).map(|name| check_name(&name)).transpose()?;
    match cli.command {
        Command::Mcp => serve_mcp(desk, agent).await,
        Command::Tool { name, arguments } => {
            let arguments = match cli.flags.is_empty() {
                true => parse_arguments(&read_arguments(arguments)?)?,
                false => cli.flags.into(),
            };
            Ok(Client::new(desk, agent.unwrap_or(DEFAULT_AGENT.into()))
                .call(&name, &arguments)
                .await)
        }
        Command::Tools { markdown: true } => Ok(Answer::success(reference::markdown())),
        Command::Tools { markdown: false } => {
            Ok(Answer::success(reference::listing()).with_data(mcp::tool_list()))
        }
        Command::Start => desk::start(&desk).await,
        Command::Stop => desk::stop(&desk).await,
        Command::Status => desk::status(&desk).await,
        Command::Logs { lines } => desk::logs(&desk, lines),
        Command::Config { key, value } => config::run(&desk, key, value).await,
        Command::Open { view, print } => owner::open(&desk, view, print).await,
        Command::Browse { url } => owner::browse(desk, url).await,
        Command::Approvals => owner::approvals(&desk).await,
        Command::Desk(DeskCommand::List) => desk::list(&desk).await,
        Command::Desk(DeskCommand::Remove { name }) => {
            desk::remove(&Desk::within(desk.home, Some(&name))?).await
        }
        Command::Secret(command) => secret::run(&desk, command),
        Command::Extension(command) => extension::run(&desk, command).await,
        Command::Account(command) => account::run(&desk, command).await,
        Command::Site(command) => site::run(&desk, command).await,
        Command::Audit { lines } => desk::audit(&desk, lines),
        Command::Tasks(command) => crate::tasks::run(command, desk, agent, cli.json).await,
        Command::Install(command) => crate::install::run(command, desk, agent, Cli::command).await,
        Command::Demo => demo::run(&desk).await,
        Command::Version => {
            Ok(Answer::success(format!("marlin {VERSION}"))
                .with_data(json!({ "version": VERSION })))
        }
        Command::Daemon => daemon::run(desk).await,
        Command::PdfText => std::process::exit(pdf::print_text().is_err().into()),
    }
}

/// An agent that gave a name may come back to its tabs. One that gave none leaves them to the next.
async fn serve_mcp(desk: Desk, agent: Option<String>) -> Outcome {
    let client = Arc::new(match agent {
        Some(name) => Client::new(desk, name),
        None => Client::nameless(desk),
    });
    mcp::serve_stdio(client.clone()).await?;
    client.leave().await;
    Ok(Answer::success(""))
}

fn read_arguments(given: Option<String>) -> Result<Vec<u8>, ServerError> {
    if given.as_deref() != Some("-") {
        return Ok(given.unwrap_or_default().into_bytes());
    }
    let mut json = Vec::new();
    std::io::stdin()
        .take(REQUEST_LIMIT as u64 + 1)
        .read_to_end(&mut json)?;
    if json.len() > REQUEST_LIMIT {
        Err(ServerError::TooLarge)
    } else {
        Ok(json)
    }
}
