//! A tab's console and network logs.

use super::har::{self, scrub_body, scrub_header};
use super::prelude::*;
use super::save::{SaveAs, say_saved};
use crate::desk::Desk;
use crate::reply::Draft;
use marlin_browser::{Content, Exchange, Message};
use marlin_snapshot::text::{self, clean, count, counted, quote_up_to};
use marlin_vault::{MASK, Scrubber, tokens};

/// So many of an archive's requests are listed in the reply.
const FIRST_REQUESTS: usize = 3;
/// An archive takes no more bodies once it has this many bytes of them.
const ARCHIVED_BODIES: usize = 32 << 20;

/// Return the page's console messages and errors.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Console {
    filter: Option<String>,
    /// Earlier pages too
    #[serde(default)]
    all: bool,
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
        let scrubber = cx.observer.strict_scrubber(cx.tab).await;
        let mut listing = Listing::new("message", self.filter.as_deref(), self.all);
        for message in cx.tab.console().messages() {
            let text = quote_up_to(&scrubber.scrub(message.text.trim_end()), 600);
            listing.add(
                message.number,
                message.is_earlier,
                format!("{} {text}", message.level),
            );
        }
        cx.observer.collect_events(cx.reply).await;
        listing.say(cx.reply);
        Ok(Show::Nothing)
    }
}

/// List the page's requests. With an id, return that one's headers and bodies, or a socket's messages.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Network {
    filter: Option<String>,
    id: Option<Text>,
    /// Earlier pages too
    #[serde(default)]
    all: bool,
    /// As HAR
    save: Option<SaveAs>,
}

impl Tool for Network {
    const NAME: &str = "network";
    const EFFECT: Effect = Effect::Reads;
    type Uses = Arc<Desk>;

    fn intent(&self, _: &Principal) -> Result<Intent> {
        Ok(Intent::Inspect)
    }
}

impl TabTool for Network {
    async fn run(&mut self, cx: &mut TabContext<'_>, desk: Self::Uses) -> Result<Show> {
        let tab = cx.tab;
        let exchanges = tab.network().exchanges();
        let scrubber = cx.observer.strict_scrubber(tab).await;
        let Some(Text(id)) = &self.id else {
            let mut listing = Listing::new("request", self.filter.as_deref(), self.all);
            let mut listed = Vec::new();
            for exchange in &exchanges {
                let summary = summary(&scrubber, exchange, 200);
                if listing.add(exchange.number, exchange.is_earlier, summary) {
                    listed.push(exchange);
                }
            }
            cx.observer.collect_events(cx.reply).await;
            if let Some(save) = &self.save {
                save_archive(cx, &desk, save, &scrubber, &listed).await?;
                listing.lines.truncate(FIRST_REQUESTS);
            }
            listing.say(cx.reply);
            return Ok(Show::Nothing);
        };
        let exchange = exchanges
            .iter()
            .find(|exchange| exchange.number.to_string() == id.trim());
        let exchange = exchange.ok_or_else(|| {
            Failure::argument("id is not in the log; network without an id lists those that are")
        })?;
        cx.observer.check_address(&judged_address(exchange))?;
        cx.tabs.wake(tab);
        cx.observer.collect_events(cx.reply).await;
        cx.reply.say(format!(
            "{} {}",
            exchange.number,
            summary(&scrubber, exchange, 1000)
        ));
        if let Some(save) = &self.save {
            save_archive(cx, &desk, save, &scrubber, &[exchange]).await?;
        } else if exchange.has_messages() {
            let mut listing = Listing::new("message", self.filter.as_deref(), true);
            let messages = tab.network().messages(exchange);
            let scrubber = scrubber.and(&tokens_named_in(&messages));
            for message in messages {
                listing.add(
                    message.number,
                    false,
                    describe_message(&scrubber, exchange, &message),
                );
            }
            listing.say(cx.reply);
        } else {
            say_headers(cx.reply, &scrubber, exchange);
            say_bodies(cx, &scrubber, exchange).await?;
        }
        Ok(Show::Nothing)
    }
}

/// A socket is judged as the HTTP address of its handshake.
fn judged_address(exchange: &Exchange) -> String {
    let rest = exchange.url.strip_prefix("ws");
    rest.map_or_else(|| exchange.url.clone(), |rest| format!("http{rest}"))
}

/// The browser knows a redirect and its target by one id, and would give the target's body.
fn is_redirect(exchange: &Exchange) -> bool {
    matches!(exchange.status, Some(300..400)) && exchange.response_headers.contains_key("location")
}

async fn save_archive(
    cx: &mut TabContext<'_>,
    desk: &Desk,
    save: &SaveAs,
    scrubber: &Scrubber,
    exchanges: &[&Exchange],
) -> Result<()> {
    let tab = cx.tab;
    cx.tabs.wake(tab);
    let mut room = ARCHIVED_BODIES;
    let mut gathered = Vec::new();
    for &exchange in exchanges {
        if !cx.observer.may_read(&judged_address(exchange)) {
            continue;
        }
        let body = if is_redirect(exchange) || exchange.has_messages() {
            Err("it has no body")
        } else if room == 0 {
            Err("the archive has no room for more bodies")
        } else {
            let body = tab.unless_blocked(tab.network().response_body(exchange));
            body.await?.ok_or("it is not text, or is no longer kept")
        };
        room = room.saturating_sub(body.as_ref().map_or(0, String::len));
        gathered.push((exchange.clone(), body, tab.network().messages(exchange)));
    }
    let archived = gathered.len();
    let scrubber = scrubber.clone();
    let write = move |file: &mut dyn std::io::Write| {
        let entries = gathered.into_iter().map(|(exchange, body, messages)| {
            let mut entry = har::entry(&scrubber, &exchange, body.as_deref().map_err(|why| *why));
            if exchange.has_messages() {
                let scrubber = scrubber.clone().and(&tokens_named_in(&messages));
                let listed = messages
                    .iter()
                    .map(|message| har::message(&scrubber, &exchange, message));
                entry["_messages"] = listed.collect();
            }
            entry
        });
        Ok(serde_json::to_writer_pretty(
            file,
            &har::archive(entries.collect()),
        )?)
    };
    let saved = desk
        .save_capture(save.file_name(&["har", "json"]), write)
        .await?;
    say_saved(cx.reply, &saved);
    cx.reply
        .say(format!("It has {}", counted(archived, "request")));
    if archived < exchanges.len() {
        let closed = counted(exchanges.len() - archived, "request");
        cx.reply.say(format!(
            "... left out {closed} to addresses that tools cannot use"
        ));
    }
    if room == 0 {
        cx.reply
            .say("... it has no room for the later bodies: use filter");
    }
    Ok(())
}

fn say_headers(reply: &mut Draft, scrubber: &Scrubber, exchange: &Exchange) {
    for (side, headers) in [
        ("Request", &exchange.request_headers),
        ("Response", &exchange.response_headers),
    ] {
        let mut lines = Vec::new();
        for (name, value) in headers {
            lines.push(format!("{name}: {}", scrub_header(scrubber, name, value)));
        }
        reply.say(format!(
            "{side} headers {}",
            quote_up_to(&lines.join("\n"), 1000)
        ));
    }
}

async fn say_bodies(
    cx: &mut TabContext<'_>,
    scrubber: &Scrubber,
    exchange: &Exchange,
) -> Result<()> {
    if let Some(body) = &exchange.request_body {
        cx.reply.say(format!(
            "Request body {}",
            quote_body(scrubber, exchange, body, 1000)
        ));
    }
    if is_redirect(exchange) {
        cx.reply.say("... the browser keeps no body of a redirect");
        return Ok(());
    }
    let Some(body) = cx
        .tab
        .unless_blocked(cx.tab.network().response_body(exchange))
        .await?
    else {
        cx.reply
            .say("... the response body is not text, or is no longer kept");
        return Ok(());
    };
    // Quoting can double the length.
    let body = quote_body(
        scrubber,
        exchange,
        &body,
        cx.reply.room().saturating_sub(120) / 2,
    );
    cx.reply.say(format!("Response body {body}"));
    if exchange.is_streaming() {
        cx.reply.say("... the response has not ended");
    }
    Ok(())
}

fn quote_body(scrubber: &Scrubber, exchange: &Exchange, body: &str, most: usize) -> String {
    quote_up_to(&scrub_body(scrubber, exchange, body), most)
}

/// A token that one message names may stand in another with no name.
fn tokens_named_in(messages: &[Message]) -> Scrubber {
    let mut named = Vec::new();
    for message in messages {
        if let Content::Text(text) = &message.content {
            named.extend(
                tokens::find(text)
                    .into_iter()
                    .map(|span| text[span].to_owned()),
            );
        }
    }
    named.retain(|value| tokens::is_worth_keeping("token", value));
    Scrubber::of_tokens(&named)
}

fn describe_message(scrubber: &Scrubber, exchange: &Exchange, message: &Message) -> String {
    let content = match &message.content {
        Content::Text(text) => quote_body(scrubber, exchange, text, 600),
        Content::Binary(size) => counted(*size, "byte"),
        Content::Hidden => MASK.into(),
    };
    format!(
        "{} {content}",
        if message.is_sent { "sent" } else { "received" }
    )
}

fn summary(scrubber: &Scrubber, exchange: &Exchange, longest_url: usize) -> String {
    let outcome = match (exchange.status, &exchange.failure) {
        (Some(status), None) if exchange.is_cached => format!("{status} cached"),
        (Some(status), None) if !exchange.finished => format!("{status} (body still open)"),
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
    let messages = if exchange.has_messages() {
        format!(", {}", counted(exchange.message_count as usize, "message"))
    } else {
        String::new()
    };
    format!(
        "{method} {} {outcome} {}{messages}",
        quote_up_to(&scrubber.scrub(&exchange.url), longest_url),
        exchange.kind.to_lowercase()
    )
}

/// The entries of a log, of which the newest that fit are said and the others are counted.
struct Listing {
    noun: &'static str,
    filter: String,
    has_earlier_pages: bool,
    lines: Vec<String>,
    /// The number of the oldest entry that the log still has, and whether it is from an earlier page.
    oldest: Option<(u64, bool)>,
    from_earlier_pages: usize,
}

impl Listing {
    fn new(noun: &'static str, filter: Option<&str>, has_earlier_pages: bool) -> Self {
        Self {
            noun,
            filter: filter.unwrap_or_default().to_lowercase(),
            has_earlier_pages,
            lines: Vec::new(),
            oldest: None,
            from_earlier_pages: 0,
        }
    }

    /// The text must have been scrubbed, or the filter could probe a secret. Gives whether the entry is listed.
    fn add(&mut self, number: u64, is_earlier: bool, text: String) -> bool {
        self.oldest.get_or_insert((number, is_earlier));
        let line = format!("{number} {text}");
        if !line.to_lowercase().contains(&self.filter) {
            return false;
        }
        if is_earlier && !self.has_earlier_pages {
            self.from_earlier_pages += 1;
            return false;
        }
        self.lines.push(line);
        true
    }

    fn say(self, reply: &mut Draft) {
        let Self { noun, lines, .. } = self;
        let fitting = text::fitting(lines.iter().rev(), reply.room().saturating_sub(220));
        if let Some((oldest @ 2.., is_earlier)) = self.oldest
            && (self.has_earlier_pages || !is_earlier)
        {
            reply.say(format!(
                "... the first {} {noun}s are no longer kept",
                count(oldest as usize - 1)
            ));
        }
        match lines.len() - fitting {
            0 if lines.is_empty() => reply.say(format!("No {noun}s")),
            0 => {}
            earlier => reply.say(format!(
                "... {} earlier {noun}s: use filter",
                count(earlier)
            )),
        }
        for line in &lines[lines.len() - fitting..] {
            reply.say(line);
        }
        if self.from_earlier_pages > 0 {
            reply.say(format!(
                "... {} of earlier pages: use all",
                counted(self.from_earlier_pages, noun)
            ));
        }
    }
}
