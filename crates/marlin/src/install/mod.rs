//! Getting Marlin onto a machine, connected to other programs, and up to date.

mod browser;
mod doctor;
pub mod progress;
mod setup;
mod throwaway;
mod update;

pub use throwaway::Throwaway;

use crate::answer::{Answer, Outcome};
use crate::cdp;
use crate::server::{Server, Shared};
use axum::Router;
use axum::routing::{get, post};
use marlin_engine::Desk;
use std::sync::Arc;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Connect agents: give each an MCP entry and the skill
    #[command(display_order = 0)]
    Setup {
        /// With none, those found on this machine
        #[arg(ignore_case = true)]
        clients: Vec<setup::Client>,
        /// Show what would be written, and change nothing
        #[arg(long)]
        print: bool,
    },
    /// Check the browser, the desk and the agents' entries, and say how to fix what is wrong
    Doctor,
    /// Get a browser for a machine that has none
    #[command(subcommand)]
    Browser(BrowserCommand),
    /// Print the raw DevTools endpoint, for Playwright, Puppeteer and the like
    Cdp,
    /// Look for a new release
    Update {
        /// Verify it, replace this program, and restart the desks that are running
        #[arg(long)]
        install: bool,
    },
    /// Print a completion script for a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(clap::Subcommand)]
pub enum BrowserCommand {
    /// Fetch the stable Chrome for Testing. An interrupted download goes on where it stopped
    Install {
        /// A mirror's list of downloads
        #[arg(long, value_name = "URL", default_value = browser::LIST, hide_default_value = true)]
        from: marlin_web::reqwest::Url,
    },
}

/// `grammar` is that of the whole command line.
pub async fn run(
    command: Command,
    desk: Desk,
    agent: Option<String>,
    grammar: fn() -> clap::Command,
) -> Outcome {
    match command {
        Command::Setup { clients, print } => setup::run(&desk, agent, clients, print),
        Command::Doctor => doctor::run(&desk).await,
        Command::Browser(BrowserCommand::Install { from }) => browser::install(&desk, from).await,
        Command::Cdp => cdp::print_endpoint(&desk).await,
        Command::Update { install } => update::run(&desk, install).await,
        Command::Completions { shell } => Ok(Answer::success(completions(shell, grammar()))),
    }
}

/// The generator would offer hidden commands too.
fn completions(shell: clap_complete::Shell, all: clap::Command) -> String {
    let mut script = Vec::new();
    let shown = all
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    let mut grammar = clap::Command::new("marlin")
        .version(crate::version::VERSION)
        .args(all.get_arguments())
        .subcommands(shown);
    clap_complete::generate(shell, &mut grammar, "marlin", &mut script);
    String::from_utf8_lossy(&script).trim_end().into()
}

/// These need the owner's token.
pub fn owner_routes() -> Router<Arc<Server>> {
    let endpoint = Arc::new(cdp::Endpoint::default());
    Router::new()
        .route(
            "/owner/cdp",
            post(async move |server: Shared| endpoint.open(server.0).await),
        )
        .route(
            "/owner/work",
            get(async |server: Shared| {
                Answer::success("").with_data(Vec::from_iter(server.engine.busy()))
            }),
        )
}

/// These need no token.
pub fn open_routes() -> Router<Arc<Server>> {
    let lookout = Arc::new(update::Lookout::default());
    Router::new().route(
        "/console/release",
        get(async move |server: Shared| lookout.news(&server.desk).await),
    )
}
