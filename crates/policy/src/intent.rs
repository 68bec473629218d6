//! What a call means to do, whichever tool it came through.

use std::path::PathBuf;
use url::Url;

#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    /// List, choose or close tabs, without seeing into them.
    Arrange,
    /// Leave the page for an address. Links in a `file:` address are resolved.
    Visit(Url),
    Read,
    /// Send the page input, as a person could.
    Input,
    RunScript,
    /// Hand the page to the owner, with a message.
    AskOwner(String),
    /// Give local files to the page. Links in the paths are resolved.
    Upload {
        files: Vec<PathBuf>,
        working_folder: Option<PathBuf>,
    },
}

/// What is known of the page that the call is aimed at.
#[derive(Debug, Clone)]
pub struct PageFacts {
    /// Links in a `file:` address are resolved.
    pub url: Url,
    /// The frame that the call's input goes to.
    pub frame: Url,
    /// A document that the page's script could reach holds a password, or could not be asked.
    pub near_password: bool,
}
