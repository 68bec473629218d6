//! The command line's grammar.

use clap::{Parser, Subcommand};

/// A real, signed-in browser for any AI agent.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 on success, 1 when the work failed, 2 for a wrong call.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// The desk to use: a separate browser, profile and log
    #[arg(long, global = true, env = "MARLIN_DESK", value_name = "NAME")]
    pub desk: Option<String>,
    /// Who is calling. Each agent has its own current tab
    #[arg(long, global = true, env = "MARLIN_AGENT", value_name = "NAME")]
    pub agent: Option<String>,
    /// Print one JSON object: ok, text, and perhaps code and data
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve MCP on standard input and output
    Mcp,
    /// Call one tool
    Tool {
        name: String,
        /// A JSON object, or - to read one from standard input
        arguments: Option<String>,
    },
    /// List the tools with their arguments
    Tools {
        /// Print the reference page
        #[arg(long)]
        markdown: bool,
    },
    /// Start the desk. The first tool call does this by itself
    Start,
    /// Stop the desk, keeping its sign-ins and tabs
    Stop,
    /// Say whether the desk is running, without starting it
    Status,
    /// Print the end of the desk's log
    Logs {
        #[arg(short = 'n', long, default_value_t = 100)]
        lines: usize,
    },
    /// Read the settings, or change one
    Config {
        key: Option<String>,
        #[arg(allow_hyphen_values = true)]
        value: Option<String>,
    },
    /// Open the console, to watch the browser and take it over
    Open {
        /// Open its read-only form
        #[arg(long)]
        view: bool,
        /// Print its address, which holds its key
        #[arg(long)]
        print: bool,
    },
    /// Use the desk's profile in a visible window with no automation, for sign-ins that refuse it
    Browse { url: Option<String> },
    /// Show and answer what agents are waiting for
    Approvals,
    /// List or remove desks
    #[command(subcommand)]
    Desk(DeskCommand),
    /// Work through a small built-in site on a throwaway desk
    Demo,
    /// Print the version
    Version,
    #[command(hide = true)]
    Daemon,
}

#[derive(Subcommand)]
pub enum DeskCommand {
    /// List the desks, and say which are running
    List,
    /// Stop a desk and delete it, with its sign-ins and downloads
    Remove { name: String },
}
