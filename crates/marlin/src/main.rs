//! Marlin's doors: the command line, the daemon with its HTTP server, and MCP.

mod answer;
mod cdp;
mod cli;
mod client;
mod commands;
mod console;
mod daemon;
mod flags;
mod http;
mod install;
mod launcher;
mod lines;
mod link;
mod mcp;
mod server;
mod state;
mod stdio;
mod tasks;
mod version;

use std::process::ExitCode;

fn main() -> ExitCode {
    marlin_os::use_one_heap();
    let cli = cli::Cli::read();
    // One thread starts fastest, and only the daemon has work for more.
    let mut runtime = match cli.command {
        cli::Command::Daemon => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = runtime
        .worker_threads(2)
        .enable_all()
        .build()
        .expect("the system can run threads");
    let json = cli.json;
    let answer = runtime
        .block_on(commands::run(cli))
        .unwrap_or_else(|failure| failure);
    answer.print(json)
}
