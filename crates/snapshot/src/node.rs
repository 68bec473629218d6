//! Names a node across frames and navigations.

/// Names one document for as long as the program runs.
pub type DocumentId = u64;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct NodeKey {
    pub document: DocumentId,
    /// Chromium's backend node id.
    pub node: i32,
}

impl NodeKey {
    /// A tool that the page offers is no element, and has a negative id.
    pub fn is_tool(self) -> bool {
        self.node < 0
    }
}
