//! Listing, choosing and closing tabs.

use super::prelude::*;
use crate::arguments::TabName;
use crate::events::Notice;
use marlin_snapshot::text::{counted, length};
use serde_json::json;

/// List the open tabs and who has each.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Tabs {}

impl Tool for Tabs {
    const NAME: &str = "tabs";
    const EFFECT: Effect = Effect::Reads;
    const SCOPE: Scope = Scope::Desk;

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let call = &mut *grant.call;
        call.browser.refresh_titles().await?;
        call.collect_events().await;
        let current = call.agents().agent(call.agent()).current;
        let (mut data, mut left_out) = (Vec::new(), 0);
        let mut tabs = call.browser.tabs();
        tabs.retain(|tab| call.engine.may_read(&tab.url()));
        // The caller's own tabs are the last to be left out.
        let owner = |id| call.engine.agents.lock().tabs.get(&id).and_then(|used| used.owner.clone());
        let mut tabs: Vec<_> = tabs.into_iter().map(|tab| (owner(tab.id), tab)).collect();
        tabs.sort_by_key(|(owner, _)| owner.as_deref() != Some(call.agent()));
        for (owner, tab) in tabs {
            let states = [
                ("current", current == Some(tab.id)),
                ("dialog", tab.dialog().is_some()),
                ("crashed", tab.health().has_crashed()),
                ("unresponsive", tab.health().is_stuck()),
                ("taken-over", call.engine.owner_has(tab.id).is_some()),
                ("asleep", tab.power().is_asleep()),
            ];
            let mut line = call.header(&tab, &call.engine.title_of(&tab));
            line.extend(states.iter().filter(|(_, holds)| *holds).map(|(state, _)| format!(" {state}")));
            line.extend(owner.as_ref().filter(|owner| *owner != call.agent()).map(|owner| format!(" agent={owner}")));
            if length(&line) + 60 < call.room() {
                call.say(line);
            } else {
                left_out += 1;
            }
            let title = call.engine.title_of(&tab);
            let url = call.engine.address_of(&tab);
            data.push(json!({ "tab": tab.id.to_string(), "title": title, "url": url, "agent": owner, "current": current == Some(tab.id) }));
        }
        if left_out > 0 {
            call.say(format!("... {}: wait_for_tab finds one", counted(left_out, "more tab")));
        } else if data.is_empty() {
            call.say("No tab is open");
        }
        call.data = Some(data.into());
        Ok(Show::Nothing)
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
    const SCOPE: Scope = Scope::Desk;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(Intent::Arrange)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let tab = grant.call.tab(self.tab.0)?;
        grant.call.agents().move_to(grant.call.agent(), tab.id);
        Ok(Show::PageOf(tab))
    }
}

/// Close a tab.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct CloseTab {}

impl Tool for CloseTab {
    const NAME: &str = "close_tab";
    const EFFECT: Effect = Effect::Acts;
    const SCOPE: Scope = Scope::Aside;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(Intent::Arrange)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let (tab, call) = (grant.tab(), &mut *grant.call);
        call.browser.close_tab(tab).await?;
        let current = {
            let mut agents = call.agents();
            let agent = agents.agent(call.agent());
            agent.notices.retain(|notice| !matches!(notice, Notice::Closed { tab: closed, .. } if *closed == tab.id));
            agent.current
        };
        let current = current.and_then(|current| call.browser.tab(current));
        let place = current.map_or("you have no tab now".into(), |current| {
            format!("your tab is {}", call.header(&current, &call.engine.title_of(&current)))
        });
        call.say(format!("Closed {}; {place}", tab.id));
        Ok(Show::Nothing)
    }
}
