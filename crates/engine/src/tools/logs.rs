//! A tab's console and network logs.

use super::prelude::*;
use crate::call::Call;
use marlin_browser::{Exchange, Tab};
use marlin_snapshot::text::{self, clean, count, quote_up_to};
use marlin_vault::{MASK, Scrubber, tokens};

/// Return the tab's recent console messages and errors.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Console {
    filter: Option<String>,
}

impl Tool for Console {
    const NAME: &str = "console";
    const EFFECT: Effect = Effect::Reads;
    const SCOPE: Scope = Scope::Aside;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(Intent::Inspect)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let tab = grant.tab();
        let messages = tab.console().messages();
        let call = &mut *grant.call;
        let scrubber = strict_scrubber(call, tab).await;
        let lines = messages.iter().map(|message| {
            format!(
                "{} {} {}",
                message.number,
                message.level,
                quote_up_to(&scrubber.scrub(message.text.trim_end()), 600)
            )
        });
        let lines = lines.collect();
        say_latest(call, lines, self.filter.as_deref(), "messages", messages.first().map(|first| first.number)).await;
        Ok(Show::Nothing)
    }
}

/// List the tab's recent requests. With an id, return that one's headers and bodies.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Network {
    filter: Option<String>,
    id: Option<Text>,
}

impl Tool for Network {
    const NAME: &str = "network";
    const EFFECT: Effect = Effect::Reads;
    const SCOPE: Scope = Scope::Aside;

    fn intent(&self, _: &Caller) -> Result<Intent> {
        Ok(Intent::Inspect)
    }

    async fn act(&self, grant: &mut Grant<'_, '_>) -> Result<Show> {
        let (tab, call) = (grant.tab(), &mut *grant.call);
        let exchanges = tab.network().exchanges();
        let scrubber = strict_scrubber(call, tab).await;
        let Some(Text(id)) = &self.id else {
            let lines = exchanges.iter().map(|exchange| summary(&scrubber, exchange, 200)).collect();
            say_latest(call, lines, self.filter.as_deref(), "requests", exchanges.first().map(|first| first.number))
                .await;
            return Ok(Show::Nothing);
        };
        let exchange = exchanges.iter().find(|exchange| exchange.number.to_string() == id.trim());
        let exchange = exchange
            .ok_or_else(|| Failure::argument("id is not in the log; network without an id lists those that are"))?;
        call.engine.check_address(&exchange.url)?;
        call.touch(tab);
        call.collect_events().await;
        call.say(summary(&scrubber, exchange, 1000));
        for (side, headers) in [("Request", &exchange.request_headers), ("Response", &exchange.response_headers)] {
            let shown = |(name, value): (&String, &String)| {
                format!(
                    "{name}: {}",
                    if tokens::is_secret_header(name, value) { MASK.into() } else { scrubber.scrub(value) }
                )
            };
            let headers: Vec<_> = headers.iter().map(shown).collect();
            call.say(format!("{side} headers {}", quote_up_to(&headers.join("\n"), 1000)));
        }
        let quote_body = |body: &str, most| {
            let scrubbed = scrubber.scrub(body);
            quote_up_to(&tokens::hide_if_issued(&exchange.url, &scrubbed), most)
        };
        if let Some(body) = &exchange.request_body {
            call.say(format!("Request body {}", quote_body(body, 1000)));
        }
        match tab.unless_blocked(tab.network().response_body(exchange)).await? {
            // Quoting can double the length.
            Some(body) => call.say(format!("Response body {}", quote_body(&body, call.room().saturating_sub(60) / 2))),
            None => call.say("... the response body is not text, or is no longer kept"),
        }
        Ok(Show::Nothing)
    }
}

/// Knows the tokens that the tab has sent or stored, and hides what only looks like one too.
async fn strict_scrubber(call: &Call<'_>, tab: &Tab) -> Scrubber {
    if let Some(top) = tab
        .frames()
        .documents()
        .first()
        .filter(|_| tab.dialog().is_none() && !tab.health().is_stuck() && !tab.power().is_asleep())
    {
        let stored = tab.site_data().stored_items(top.id).await.unwrap_or_default();
        call.engine.secrets.lock().saw_stored(tab.id, &stored);
    }
    Scrubber::clone(&call.scrubber()).and_by_form()
}

fn summary(scrubber: &Scrubber, exchange: &Exchange, longest_url: usize) -> String {
    let outcome = match (exchange.status, &exchange.failure) {
        (Some(status), None) => status.to_string(),
        (Some(status), Some(failure)) => format!("{status} {failure}"),
        (None, Some(failure)) => failure.clone(),
        (None, None) => (if exchange.finished { "ended" } else { "pending" }).into(),
    };
    let method: String = clean(&exchange.method).chars().take(16).collect();
    format!(
        "{} {method} {} {outcome} {}",
        exchange.number,
        quote_up_to(&scrubber.scrub(&exchange.url), longest_url),
        exchange.kind.to_lowercase()
    )
}

/// Says the newest lines that fit, and counts the others. The filter sees scrubbed lines only, so it cannot probe a secret.
async fn say_latest(
    call: &mut Call<'_>,
    mut lines: Vec<String>,
    filter: Option<&str>,
    noun: &str,
    oldest_kept: Option<u64>,
) {
    call.collect_events().await;
    let filter = filter.unwrap_or_default().to_lowercase();
    lines.retain(|line| line.to_lowercase().contains(&filter));
    let fitting = text::fitting(lines.iter().rev(), call.room().saturating_sub(160));
    if let Some(oldest) = oldest_kept.filter(|&oldest| oldest > 1) {
        call.say(format!("... the first {} {noun} are no longer kept", count(oldest as usize - 1)));
    }
    match lines.len() - fitting {
        0 if lines.is_empty() => call.say(format!("No {noun}")),
        0 => {}
        earlier => call.say(format!("... {} earlier {noun}: use filter", count(earlier))),
    }
    lines[lines.len() - fitting..].iter().for_each(|line| call.say(line));
}
