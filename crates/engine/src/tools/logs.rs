//! A tab's console and network logs.

use super::prelude::*;
use marlin_browser::Exchange;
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
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::Inspect)
    }
}

impl TabTool for Console {
    async fn run(&mut self, cx: &mut TabContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        let messages = tab.console().messages();
        let scrubber = cx.observer.strict_scrubber(tab).await;
        let lines = messages.iter().map(|message| {
            format!(
                "{} {} {}",
                message.number,
                message.level,
                quote_up_to(&scrubber.scrub(message.text.trim_end()), 600)
            )
        });
        let lines = lines.collect();
        say_latest(
            cx,
            lines,
            self.filter.as_deref(),
            "messages",
            messages.first().map(|first| first.number),
        )
        .await;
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
    type Uses = ();

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::Inspect)
    }
}

impl TabTool for Network {
    async fn run(&mut self, cx: &mut TabContext<'_>, (): ()) -> Result<Show> {
        let tab = cx.tab;
        let exchanges = tab.network().exchanges();
        let scrubber = cx.observer.strict_scrubber(tab).await;
        let Some(Text(id)) = &self.id else {
            let lines = exchanges
                .iter()
                .map(|exchange| summary(&scrubber, exchange, 200))
                .collect();
            say_latest(
                cx,
                lines,
                self.filter.as_deref(),
                "requests",
                exchanges.first().map(|first| first.number),
            )
            .await;
            return Ok(Show::Nothing);
        };
        let exchange = exchanges
            .iter()
            .find(|exchange| exchange.number.to_string() == id.trim());
        let exchange = exchange.ok_or_else(|| {
            Failure::argument("id is not in the log; network without an id lists those that are")
        })?;
        cx.observer.check_address(&exchange.url)?;
        cx.tabs.wake(tab);
        cx.observer.collect_events(cx.reply).await;
        cx.reply.say(summary(&scrubber, exchange, 1000));
        for (side, headers) in [
            ("Request", &exchange.request_headers),
            ("Response", &exchange.response_headers),
        ] {
            let shown = |(name, value): (&String, &String)| {
                format!(
                    "{name}: {}",
                    if tokens::is_secret_header(name, value) {
                        MASK.into()
                    } else {
                        scrubber.scrub(value)
                    }
                )
            };
            let headers: Vec<_> = headers.iter().map(shown).collect();
            cx.reply.say(format!(
                "{side} headers {}",
                quote_up_to(&headers.join("\n"), 1000)
            ));
        }
        let quote_body = |body: &str, most| {
            let scrubbed = scrubber.scrub(body);
            quote_up_to(&tokens::hide_if_issued(&exchange.url, &scrubbed), most)
        };
        if let Some(body) = &exchange.request_body {
            cx.reply
                .say(format!("Request body {}", quote_body(body, 1000)));
        }
        // The browser knows a redirect and its target by one id, and would give the target's body.
        if matches!(exchange.status, Some(300..400))
            && exchange.response_headers.contains_key("location")
        {
            cx.reply.say("... the browser keeps no body of a redirect");
            return Ok(Show::Nothing);
        }
        match tab
            .unless_blocked(tab.network().response_body(exchange))
            .await?
        {
            // Quoting can double the length.
            Some(body) => cx.reply.say(format!(
                "Response body {}",
                quote_body(&body, cx.reply.room().saturating_sub(60) / 2)
            )),
            None => cx
                .reply
                .say("... the response body is not text, or is no longer kept"),
        }
        Ok(Show::Nothing)
    }
}

fn summary(scrubber: &Scrubber, exchange: &Exchange, longest_url: usize) -> String {
    let outcome = match (exchange.status, &exchange.failure) {
        (Some(status), None) => status.to_string(),
        (Some(status), Some(failure)) => format!("{status} {failure}"),
        (None, Some(failure)) => failure.clone(),
        (None, None) => (if exchange.finished {
            "ended"
        } else {
            "pending"
        })
        .into(),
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
    cx: &mut TabContext<'_>,
    mut lines: Vec<String>,
    filter: Option<&str>,
    noun: &str,
    oldest_kept: Option<u64>,
) {
    cx.observer.collect_events(cx.reply).await;
    let filter = filter.unwrap_or_default().to_lowercase();
    lines.retain(|line| line.to_lowercase().contains(&filter));
    let fitting = text::fitting(lines.iter().rev(), cx.reply.room().saturating_sub(160));
    if let Some(oldest) = oldest_kept.filter(|&oldest| oldest > 1) {
        cx.reply.say(format!(
            "... the first {} {noun} are no longer kept",
            count(oldest as usize - 1)
        ));
    }
    match lines.len() - fitting {
        0 if lines.is_empty() => cx.reply.say(format!("No {noun}")),
        0 => {}
        earlier => cx
            .reply
            .say(format!("... {} earlier {noun}: use filter", count(earlier))),
    }
    for line in &lines[lines.len() - fitting..] {
        cx.reply.say(line);
    }
}
