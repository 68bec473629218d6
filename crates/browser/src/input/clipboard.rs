//! Pasting for agents, who never use the system's clipboard. `page/clipboard.js` diverts what they copy.

use crate::page::world::value;
use crate::{Chord, Result, Tab};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Copied {
    pub text: String,
    pub html: String,
}

impl Tab {
    /// Presses a paste key, which by itself pastes nothing, and gives the focused element this content.
    pub async fn paste(&self, key: &Chord, content: &Copied) -> Result<()> {
        self.press(key).await?;
        self.unless_leaving(self.ask_all(|world| world.call::<()>("paste", vec![value(content)]))).await;
        Ok(())
    }
}
