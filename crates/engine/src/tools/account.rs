//! Checks whether an account is still signed in.

use super::navigate::{go, visit};
use super::prelude::*;
use crate::secrets::evidence::sign_of_a_session;
use crate::secrets::sign_in::Form;

/// Not in the catalog. It is the owner's, and goes through the same pipeline.
pub struct CheckAccount {
    pub page: String,
    pub account: String,
}

impl Tool for CheckAccount {
    const NAME: &str = "check_account";
    const EFFECT: Effect = Effect::Harmless;
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        visit(&self.page)
    }
}

impl InputTool for CheckAccount {
    const START: Start = Start::InNewTab;

    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        let visiting = async {
            go(cx).await?;
            cx.action.settle_fully(true).await?;
            let failed = cx
                .action
                .document_exchange()
                .and_then(|page| page.status)
                .filter(|&status| status >= 500);
            if failed.is_some() {
                return Err(Failure::SignInUnknown("the server answered with an error"));
            }
            cx.observer.look(tab).await
        };
        let page = visiting.await?;
        let is_signed_in = Form::on(&page).password.is_none()
            && sign_of_a_session(&page, Some(&self.account)).is_some();
        cx.reply.data = Some(if is_signed_in { "ok" } else { "expired" }.into());
        Ok(Show::Nothing)
    }
}
