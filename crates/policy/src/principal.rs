//! Who is calling, as far as the caller's token vouches for it.

use std::path::{Path, PathBuf};

/// Every verdict takes one. A door makes it from the token that came with the call.
#[derive(Debug, Clone, PartialEq)]
pub struct Principal {
    agent: String,
    working_folder: Option<PathBuf>,
}

impl Principal {
    /// A caller with the agents' token. It has no files of its own here.
    pub fn remote(agent: impl Into<String>) -> Self {
        Self {
            agent: agent.into(),
            working_folder: None,
        }
    }

    /// One of Marlin's own clients, which is believed about the folder that it runs in. Links in
    /// that are resolved.
    pub fn local(agent: impl Into<String>, working_folder: Option<PathBuf>) -> Self {
        Self {
            agent: agent.into(),
            working_folder,
        }
    }

    /// The caller chooses this name. It keeps agents' tabs apart, and is no boundary.
    pub fn agent(&self) -> &str {
        &self.agent
    }

    /// Files below it may be uploaded or installed without asking.
    pub fn working_folder(&self) -> Option<&Path> {
        self.working_folder.as_deref()
    }
}
