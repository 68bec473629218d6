//! The owner's settings that verdicts depend on.

use serde::{Deserialize, Serialize};

/// What an agent may confirm in a wallet by itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SignPolicy {
    #[default]
    Smart,
    Ask,
    Allow,
}

/// Whether the owner is asked before an extension with reach is installed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ExtensionPolicy {
    #[default]
    Ask,
    Allow,
}
