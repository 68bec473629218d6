//! Talks to an OpenAI-compatible server, and tries again where that can help.

use super::stream::{Turn, settled_length};
use crate::events::Remark;
use crate::problem::Problem;
use crate::runner::Runner;
use futures_util::StreamExt;
use marlin_engine::settings::Settings;
use marlin_engine::{Engine, Failure, Result};
use marlin_snapshot::text::quote_up_to;
use marlin_vault::Entry;
use marlin_web::reqwest::{self, Response, header};
use serde_json::{Value, json};
use std::time::Duration;
use url::{Host, Url};

/// The name of the vault's entry that holds the key.
const KEY_NAME: &str = "chat";
const MOST_ATTEMPTS: u32 = 5;
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const LARGEST_ANSWER: usize = 16 << 20;

pub(super) struct Model {
    client: reqwest::Client,
    address: String,
    name: String,
    key: Option<Entry>,
    /// Every stored value, to keep one from being shown piece by piece.
    secrets: Vec<String>,
}

/// Why an attempt failed. The text follows "the model's server".
struct Setback {
    what: String,
    /// In the server's own words.
    message: String,
    may_pass: bool,
    pause: Option<Duration>,
}

impl Setback {
    fn passing(what: &str, message: impl ToString) -> Self {
        Self {
            what: what.into(),
            message: message.to_string(),
            may_pass: true,
            pause: None,
        }
    }

    /// An error can come as the response's status, or inside a response that began well.
    fn reported(status: Option<u64>, error: &Value) -> Self {
        let what = match status {
            Some(401) => "refused the key (HTTP 401)".into(),
            Some(402) => "wants more credit (HTTP 402)".into(),
            Some(429) => "limits the rate (HTTP 429)".into(),
            Some(status) => format!("answered with HTTP {status}"),
            None => "reported an error".into(),
        };
        let message = error["message"]
            .as_str()
            .or(error.as_str())
            .unwrap_or_default()
            .to_owned();
        Self {
            what,
            message,
            may_pass: status.is_none_or(|status| matches!(status, 408 | 429 | 500..)),
            pause: None,
        }
    }
}

impl Model {
    pub async fn new(
        engine: &Engine,
        Settings {
            chat_url,
            chat_model,
            ..
        }: Settings,
    ) -> Result<Self> {
        let url = Url::parse(&chat_url)
            .map_err(|error| Failure::argument(format!("chatUrl: {error}")))?;
        let origin = marlin_policy::origin_of(&url);
        let entries = engine.vault().entries().await?;
        // The key goes only to the origin that it was stored for, whatever the setting has become
        // since.
        let is_key = |entry: &&Entry| {
            entry.binding.name.eq_ignore_ascii_case(KEY_NAME)
                && entry.binding.origins.contains(&origin)
        };
        let key = entries.iter().find(is_key).cloned();
        let is_local = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if key.is_none() && !is_local {
            return Err(Problem::NoKey(origin).into());
        }
        let base = chat_url
            .trim()
            .trim_end_matches('/')
            .trim_end_matches("/chat/completions");
        Ok(Self {
            client: marlin_web::client()
                .map_err(|error| Problem::Model(format!("cannot be called: {error}")))?,
            address: format!("{base}/chat/completions"),
            name: chat_model,
            key,
            secrets: entries.iter().flat_map(Entry::values).collect(),
        })
    }

    /// No call of a turn is made before the whole turn has come, so trying again repeats nothing on
    /// a page.
    pub async fn ask(
        &self,
        messages: &[Value],
        tools: &[Value],
        runner: &Runner,
        report: &(dyn Fn(Remark) + Sync),
    ) -> Result<Turn> {
        let body =
            json!({ "model": self.name, "stream": true, "messages": messages, "tools": tools });
        for attempt in 1.. {
            let Setback {
                mut what,
                message,
                may_pass,
                pause,
            } = match self.attempt(&body, runner, report).await {
                Ok(turn) => return Ok(turn),
                Err(setback) => setback,
            };
            if !message.is_empty() {
                what = format!("{what}: {}", quote_up_to(&runner.scrub(&message), 400));
            }
            let pause = pause.unwrap_or(Duration::from_millis(500) * 2u32.pow(attempt));
            if pause > LONGEST_PAUSE {
                return Err(
                    Problem::Model(format!("{what}; try again in {} s", pause.as_secs())).into(),
                );
            } else if !may_pass || attempt == MOST_ATTEMPTS {
                return Err(Problem::Model(what).into());
            }
            report(Remark::Notice {
                text: format!(
                    "The model's server {what}; trying again in {} s",
                    pause.as_secs()
                ),
            });
            tokio::time::sleep(pause).await;
        }
        unreachable!("the attempts end")
    }

    async fn attempt(
        &self,
        body: &Value,
        runner: &Runner,
        report: &(dyn Fn(Remark) + Sync),
    ) -> std::result::Result<Turn, Setback> {
        let mut request = self
            .client
            .post(&self.address)
            .header("x-title", "Marlin")
            .json(body);
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.password.trim());
        }
        let response = request.send().await.map_err(|error| Setback {
            may_pass: !error.is_connect() && !error.is_builder(),
            ..Setback::passing("was not reached", marlin_web::Error::from(error))
        })?;
        let mut turn = Turn::default();
        let mut shown = 0;
        let mut show = |text: &str, settled: usize| {
            // A secret that has just become whole may begin before the point that seemed safe.
            let spans = runner.session().scrubber(None).find(&text[shown..]);
            let cut_short = spans
                .iter()
                .find(|span| shown + span.start < settled && settled < shown + span.end);
            let settled = cut_short.map_or(settled, |span| shown + span.start);
            if settled > shown {
                report(Remark::Text {
                    text: printable(&runner.scrub(&text[shown..settled])),
                });
                shown = settled;
            }
        };
        let kind = response
            .headers()
            .get(header::CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok());
        if response.status().is_success()
            && kind.is_some_and(|kind| kind.starts_with("text/event-stream"))
        {
            let mut events =
                std::pin::pin!(sse_stream::SseStream::from_bytes_stream(pieces(response)));
            while let Some(event) = events.next().await {
                match event
                    .map_err(|error| Setback::passing("broke off", error))?
                    .data
                    .as_deref()
                    .map(str::trim)
                {
                    None | Some("") => {}
                    Some("[DONE]") => {
                        turn.finish_reason.get_or_insert_default();
                        break;
                    }
                    Some(data) => turn.add(&chunk(data.as_bytes())?),
                }
                show(&turn.text, settled_length(&turn.text, &self.secrets));
            }
            turn.finish_reason
                .as_ref()
                .ok_or_else(|| Setback::passing("broke off", ""))?;
        } else {
            turn.add(&whole(response).await?);
        }
        show(&turn.text, turn.text.len());
        turn.text = runner.scrub(&turn.text);
        match turn.finish_reason.as_deref() {
            Some("error") => return Err(Setback::reported(None, &Value::Null)),
            _ if turn.text.trim().is_empty() && turn.calls.is_empty() => {
                return Err(Setback::passing("sent an empty answer", ""));
            }
            Some("length") => report(Remark::Notice {
                text: "The model reached its limit of length".into(),
            }),
            _ => {}
        }
        Ok(turn)
    }
}

/// The model repeats what pages say, so its text must not control a terminal.
fn printable(text: &str) -> String {
    let reorders =
        |letter: char| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(
        |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t') || reorders(letter),
        "",
    )
}

fn pieces(
    response: Response,
) -> impl futures_util::Stream<Item = std::result::Result<std::io::Cursor<Vec<u8>>, marlin_web::Error>>
{
    futures_util::stream::try_unfold(
        (response, 0),
        async |(mut response, received): (Response, usize)| {
            if received > LARGEST_ANSWER {
                return Err(marlin_web::Error::TooLarge(LARGEST_ANSWER as u64));
            }
            Ok(response.chunk().await?.map(|piece| {
                (
                    std::io::Cursor::new(piece.to_vec()),
                    (response, received + piece.len()),
                )
            }))
        },
    )
}

fn chunk(json: &[u8]) -> std::result::Result<Value, Setback> {
    let not_json = |_| Setback {
        may_pass: false,
        ..Setback::passing("does not answer with chat completions; check chatUrl", "")
    };
    let chunk: Value = serde_json::from_slice(json).map_err(not_json)?;
    let error = [&chunk["error"], &chunk["choices"][0]["error"]]
        .into_iter()
        .find(|error| !error.is_null());
    error
        .map(|error| Setback::reported(error["code"].as_u64(), error))
        .map_or(Ok(chunk), Err)
}

/// A response that is no stream: an error, or the answer of a server that does not stream.
async fn whole(response: Response) -> std::result::Result<Value, Setback> {
    let status = response.status();
    let mut body = Vec::new();
    let pause = response
        .headers()
        .get(header::RETRY_AFTER)
        .and_then(|seconds| seconds.to_str().ok()?.trim().parse().ok());
    let mut pieces = std::pin::pin!(pieces(response));
    while let Some(piece) = pieces.next().await {
        body.extend(
            piece
                .map_err(|error| Setback::passing("broke off", error))?
                .into_inner(),
        );
    }
    if status.is_success() {
        return chunk(&body);
    }
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    Err(Setback {
        pause: pause.map(Duration::from_secs),
        ..Setback::reported(Some(status.as_u16().into()), &body["error"])
    })
}
