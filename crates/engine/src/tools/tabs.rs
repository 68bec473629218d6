//! Listing, choosing and closing tabs.

use super::prelude::*;
use crate::pipeline::arguments::TabName;
use marlin_snapshot::text::{counted, length};
use serde_json::json;

/// List the open tabs and who has each.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Tabs {}

impl Tool for Tabs {
    const NAME: &str = "tabs";
    const EFFECT: Effect = Effect::Reads;
    type Uses = ();
}

impl DeskTool for Tabs {
    async fn run(&mut self, cx: &mut DeskContext<'_>, (): ()) -> Result<Next> {
        cx.browser.refresh_titles().await?;
        cx.observer.collect_events(cx.reply).await;
        let current = cx.tabs.current().map(|tab| tab.id);
        let mut data = Vec::new();
        let mut left_out = 0;
        let mut tabs = cx.browser.tabs();
        tabs.retain(|tab| cx.observer.may_read(&tab.url()));
        // The caller's own tabs are the last to be left out.

        let mut tabs: Vec<_> = tabs
            .into_iter()
            .map(|tab| (cx.tabs.holder_of(&tab), tab))
            .collect();
        tabs.sort_by_key(|(holder, _)| holder.as_deref() != Some(cx.principal.agent()));
        for (holder, tab) in tabs {
            let states = [
                ("current", current == Some(tab.id)),
                ("dialog", tab.dialog().is_some()),
                ("crashed", tab.health().has_crashed()),
                ("unresponsive", tab.health().is_stuck()),
                ("taken-over", cx.tabs.is_with_owner(&tab)),
                ("asleep", tab.power().is_asleep()),
            ];
            let mut line = cx.observer.header(&tab, &cx.observer.title_of(&tab));
            line.extend(
                states
                    .iter()
                    .filter(|(_, holds)| *holds)
                    .map(|(state, _)| format!(" {state}")),
            );
            line.extend(
                holder
                    .as_ref()
                    .filter(|holder| *holder != cx.principal.agent())
                    .map(|holder| format!(" agent={holder}")),
            );
            if length(&line) + 60 < cx.reply.room() {
                cx.reply.say(line);
            } else {
                left_out += 1;
            }
            let title = cx.observer.title_of(&tab);
            let url = cx.observer.address_of(&tab);
            data.push(json!({ "tab": tab.id.to_string(), "title": title, "url": url, "agent": holder, "current": current == Some(tab.id) }));
        }
        if left_out > 0 {
            cx.reply.say(format!(
                "... {}: wait_for_tab finds one",
                counted(left_out, "more tab")
            ));
        } else if data.is_empty() {
            cx.reply.say("No tab is open");
        }
        cx.reply.data = Some(data.into());
        Ok(Next::Nothing)
    }
}

/// Make a tab your current one and return its page.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct SwitchTab {
    tab: TabName,
}

impl Tool for SwitchTab {
    const NAME: &str = "switch_tab";
    const EFFECT: Effect = Effect::Harmless;
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::Arrange)
    }
}

impl DeskTool for SwitchTab {
    async fn run(&mut self, cx: &mut DeskContext<'_>, (): ()) -> Result<Next> {
        let tab = cx.tabs.get(self.tab.0)?;
        cx.tabs.move_to(&tab);
        Ok(Next::ShowPage(tab))
    }
}

/// Close a tab.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct CloseTab {}

impl Tool for CloseTab {
    const NAME: &str = "close_tab";
    const EFFECT: Effect = Effect::Acts;
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::Arrange)
    }
}

impl TabTool for CloseTab {
    async fn run(&mut self, cx: &mut TabContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        cx.tabs.close(tab).await?;
        let place = cx
            .tabs
            .current()
            .map_or("you have no tab now".into(), |current| {
                format!(
                    "your tab is {}",
                    cx.observer
                        .header(&current, &cx.observer.title_of(&current))
                )
            });
        cx.reply.say(format!("Closed {}; {place}", tab.id));
        Ok(Show::Nothing)
    }
}
