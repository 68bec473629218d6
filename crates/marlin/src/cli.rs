//! The command line's grammar.

use crate::flags;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;

/// A real, signed-in browser for any AI agent.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 on success, 1 when the work failed, 2 for a wrong call."
)]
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
    /// Those of `marlin tool`.
    #[arg(skip)]
    pub flags: serde_json::Map<String, serde_json::Value>,
}

impl Cli {
    pub fn read() -> Self {
        let Some(spec) = flags::tool_with_flags() else {
            return Self::parse();
        };
        let matches = flags::add_flags(Self::command(), spec).get_matches();
        let cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        Self {
            flags: flags::given(&matches, spec),
            ..cli
        }
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve MCP on standard input and output
    Mcp,
    /// Call one tool
    Tool {
        name: String,
        /// A JSON object, or - to read one from standard input. Or give flags, such as --name Save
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
    /// Show agents' pending requests, and approve or decline them
    Approvals,
    /// Store passwords that agents can use and never see
    #[command(subcommand)]
    Secret(SecretCommand),
    /// Install, list, update or remove extensions and wallets
    #[command(subcommand)]
    Extension(ExtensionCommand),
    /// Record which desk is signed in as whom, and what agents may do there
    #[command(subcommand)]
    Account(AccountCommand),
    /// See and change where agents may run script
    #[command(subcommand)]
    Site(SiteCommand),
    /// Print the end of the audit log
    Audit {
        #[arg(short = 'n', long, default_value_t = 50)]
        lines: usize,
    },
    /// List or remove desks
    #[command(subcommand)]
    Desk(DeskCommand),
    #[command(flatten)]
    Tasks(crate::tasks::Command),
    #[command(flatten)]
    Install(crate::install::Command),
    /// Run a demo on a small built-in site, using a temporary desk
    Demo,
    /// Print the version
    Version,
    #[command(hide = true)]
    Daemon,
    #[command(hide = true)]
    PdfText,
}

#[derive(Subcommand)]
pub enum DeskCommand {
    /// List the desks, and say which are running
    List,
    /// Stop a desk and delete it, with its sign-ins and downloads
    Remove { name: String },
}

#[derive(Subcommand, serde::Serialize, serde::Deserialize)]
pub enum ExtensionCommand {
    /// Install from a Web Store ID or URL, a known wallet's name, a folder, a .crx or a .zip
    Install {
        source: String,
        /// Treat it as this wallet: a profile's name, generic, or none. SOURCE may then be an
        /// installed extension
        #[arg(long, value_name = "KIND")]
        wallet: Option<String>,
    },
    /// List the extensions
    List,
    /// Install newer versions from where each came, keeping their data
    Update { extension: Option<String> },
    /// Remove an extension and erase its data
    Remove { extension: String },
}

#[derive(Subcommand, serde::Serialize, serde::Deserialize)]
pub enum SiteCommand {
    /// List what you have allowed or declined for each site
    List,
    /// Let agents run script on a site without asking. Script can read your session there
    Trust { site: String },
    /// Take back what you have allowed or declined for a site
    Forget { site: String },
    /// Close a site's tabs, and erase its cookies and storage
    Clear { site: String },
    /// Take cookies and local storage from Playwright's storage state or a Netscape cookie file
    Import { file: PathBuf },
}

#[derive(Subcommand)]
pub enum SecretCommand {
    /// Store a password, from a hidden prompt or standard input
    Set(SecretSet),
    /// List names, usernames and origins
    List,
    /// Delete a secret
    Remove { name: String },
    /// Take entries from a CSV export of Chrome, Bitwarden or 1Password
    Import(SecretImport),
}

#[derive(Args)]
pub struct SecretSet {
    pub name: String,
    /// An origin where it may be filled in. Give several if the sign-in spans several origins
    #[arg(long = "origin", value_name = "URL", num_args = 1..)]
    pub origins: Vec<String>,
    /// The extension that it unlocks. A secret that has a known wallet's name needs no flag
    #[arg(long, value_name = "NAME", conflicts_with = "origins")]
    pub extension: Option<String>,
    #[arg(long)]
    pub username: Option<String>,
    /// Also take a one-time-code seed: base32, or an otpauth address
    #[arg(long)]
    pub totp: bool,
    /// Read the password as one line, and with --totp the seed as a second
    #[arg(long)]
    pub stdin: bool,
}

#[derive(Args)]
pub struct SecretImport {
    pub file: PathBuf,
    /// The entries to take, such as 1,3-5 or all, in place of the question
    #[arg(long)]
    pub choose: Option<String>,
}

#[derive(Subcommand)]
pub enum AccountCommand {
    /// Record an account of this desk
    Add {
        #[arg(long)]
        platform: String,
        #[arg(long)]
        account: String,
        /// The site, or the page on it that `check` is to visit
        #[arg(long, value_name = "URL")]
        origin: String,
        /// What agents may do. Without `post`, anything but reading, following links and signing in
        /// needs your approval
        #[arg(
            long,
            value_delimiter = ',',
            default_value = "read",
            ignore_case = true
        )]
        actions: Vec<Permission>,
    },
    /// List the accounts of all desks
    List,
    /// Visit each account's page, and record whether it is still signed in
    Check(AccountName),
    /// Remove one of this desk's accounts from the list
    Remove(AccountName),
}

#[derive(Clone, PartialEq, ValueEnum)]
pub enum Permission {
    Read,
    Post,
}

#[derive(Args)]
pub struct AccountName {
    #[arg(long)]
    pub platform: Option<String>,
    #[arg(long)]
    pub account: Option<String>,
}
