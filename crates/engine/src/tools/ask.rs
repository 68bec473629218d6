//! Handing a page to the owner.

use super::prelude::*;

/// Hand a CAPTCHA, a sign-in or a choice to the owner. Returns the page when they are done.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct AskHuman {
    message: String,
}

impl Tool for AskHuman {
    const NAME: &str = "ask_human";
    const EFFECT: Effect = Effect::Harmless;
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        super::read::searchable("message", &self.message)
            .map(|()| Intent::AskOwner(self.message.clone()))
    }
}

impl TabTool for AskHuman {
    /// The pipeline has asked the owner by now.
    async fn run(&mut self, cx: &mut TabContext<'_>, (): ()) -> Result<Show> {
        cx.reply.say("owner: done");
        Ok(Show::Page)
    }
}
