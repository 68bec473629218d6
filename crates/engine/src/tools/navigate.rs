//! Going to pages.

use super::prelude::*;

const LONGEST_ADDRESS: usize = 2_000_000;

pub(super) fn visit(address: &str) -> Result<Intent> {
    if address.len() > LONGEST_ADDRESS {
        return Err(Failure::argument(
            "url is longer than the 2 MB that a browser takes",
        ));
    }
    marlin_policy::parse_address(address)
        .map(Intent::Visit)
        .map_err(|error| Failure::argument(format!("url: {error}")))
}

/// Goes to the address that policy saw, not to the text that it was read from.
pub(super) async fn go(cx: &mut InputContext<'_>) -> Result<Show> {
    if let Intent::Visit(url) = cx.intent {
        cx.tab.navigator().navigate(url.as_str()).await?;
    }
    Ok(Show::Page)
}

/// Open an address and return the page.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Navigate {
    url: String,
}

impl Tool for Navigate {
    const NAME: &str = "navigate";
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        visit(&self.url)
    }
}

impl InputTool for Navigate {
    const START: Start = Start::Leaving;

    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        go(cx).await
    }
}

/// Open a tab and make it your current one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct NewTab {
    url: Option<String>,
    /// No sign-ins; its data goes when it closes
    #[serde(default)]
    private: bool,
}

impl Tool for NewTab {
    const NAME: &str = "new_tab";
    const EFFECT: Effect = Effect::Harmless;
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        visit(self.url.as_deref().unwrap_or("about:blank"))
    }
}

impl InputTool for NewTab {
    const START: Start = Start::InNewTab;

    fn start(&self) -> Start {
        if self.private {
            Start::InPrivateTab
        } else {
            Self::START
        }
    }

    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        go(cx).await
    }
}

/// Go back or forward, or reload.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct History {
    action: Move,
    /// Reload past the cache
    #[serde(default)]
    fresh: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Move {
    Back,
    Forward,
    Reload,
}

impl Tool for History {
    const NAME: &str = "history";
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        if self.fresh && self.action != Move::Reload {
            return Err(Failure::argument("fresh goes only with reload"));
        }
        Ok(if self.action == Move::Reload {
            Intent::Input
        } else {
            Intent::Arrange
        })
    }
}

impl InputTool for History {
    const START: Start = Start::Leaving;

    async fn run(&mut self, cx: &mut InputContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        let (steps, direction) = match self.action {
            Move::Reload => {
                if self.fresh {
                    tab.navigator().reload_past_cache().await?;
                } else {
                    tab.navigator().reload().await?;
                }
                if let Some(question) = tab
                    .dialog()
                    .filter(|dialog| dialog.kind == marlin_browser::RESEND)
                {
                    cx.tabs.announce_dialog(tab, question);
                }
                return Ok(Show::Page);
            }
            Move::Back if cx.observer.pdf_in_front(tab).is_some() => return Ok(Show::Page),
            Move::Back => (-1, "back"),
            Move::Forward => (1, "forward"),
        };
        let visit = tab
            .navigator()
            .history_entry(steps)
            .await?
            .ok_or(Failure::NoHistory(direction))?;
        cx.observer.check_address(&visit.url)?;
        tab.navigator().go_to(&visit).await?;
        Ok(Show::Changes)
    }
}
