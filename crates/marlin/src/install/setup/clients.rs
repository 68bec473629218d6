//! The agents that `marlin setup` knows, and where each keeps its settings.

use super::document::Format;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Client {
    Claude,
    Codex,
    Cursor,
    Hermes,
}

pub struct Profile {
    pub title: &'static str,
    pub program: &'static str,
    folder: PathBuf,
    pub settings: PathBuf,
    pub format: Format,
    /// The key of the table of MCP servers.
    pub servers: &'static str,
}

impl Client {
    pub fn profile(self) -> Profile {
        let home = std::env::home_dir().unwrap_or_default();
        let moved = |variable| {
            std::env::var_os(variable)
                .filter(|folder| !folder.is_empty())
                .map(PathBuf::from)
        };
        let hermes_on_windows = if std::env::consts::OS == "windows" {
            moved("LOCALAPPDATA").map(|data| data.join("hermes"))
        } else {
            None
        };
        let (title, program, moved, file, format) = match self {
            Self::Claude => (
                "Claude Code",
                "claude",
                moved("CLAUDE_CONFIG_DIR"),
                ".claude.json",
                Format::Json,
            ),
            Self::Codex => (
                "Codex",
                "codex",
                moved("CODEX_HOME"),
                "config.toml",
                Format::Toml,
            ),
            Self::Cursor => ("Cursor", "cursor", None, "mcp.json", Format::Json),
            Self::Hermes => (
                "Hermes",
                "hermes",
                moved("HERMES_HOME").or(hermes_on_windows),
                "config.yaml",
                Format::Yaml,
            ),
        };
        let folder = moved
            .clone()
            .unwrap_or_else(|| home.join(format!(".{program}")));
        // Claude Code's file is beside its folder, unless that has been moved.
        let settings = if self == Self::Claude && moved.is_none() {
            &home
        } else {
            &folder
        }
        .join(file);
        let servers = if matches!(format, Format::Json) {
            "mcpServers"
        } else {
            "mcp_servers"
        };
        Profile {
            title,
            program,
            folder,
            settings,
            format,
            servers,
        }
    }

    /// Those that are on the path, or have been used.
    pub fn found() -> Vec<Self> {
        let is_found = |client: &Self| {
            let Profile {
                program,
                folder,
                settings,
                ..
            } = client.profile();
            folder.exists() || settings.exists() || which::which(program).is_ok()
        };
        <Self as clap::ValueEnum>::value_variants()
            .iter()
            .copied()
            .filter(is_found)
            .collect()
    }
}

impl Profile {
    pub fn skill(&self) -> PathBuf {
        self.folder.join("skills").join("marlin").join("SKILL.md")
    }
}
