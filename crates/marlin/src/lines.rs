//! Both ends of a route for long work, which answers with one event a line and then an [`Answer`].

use crate::answer::{Answer, Outcome, ServerError};
use crate::launcher;
use axum::body::Body;
use http_body_util::BodyExt;
use hyper::Request;
use marlin_engine::Desk;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::convert::Infallible;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line<E> {
    Event(E),
    Last(Answer),
}

/// The token is cancelled when the client goes.
pub fn stream<E, F>(work: impl FnOnce(CancellationToken, Box<dyn Fn(E) + Send + Sync>) -> F) -> Body
where
    E: Serialize + Send + 'static,
    F: Future<Output = Answer> + Send + 'static,
{
    let cancel = CancellationToken::new();
    let (sender, mut lines) = mpsc::unbounded_channel();
    let events = sender.clone();
    let working = work(
        cancel.clone(),
        Box::new(move |event| drop(events.send(Line::Event(event)))),
    );
    tokio::spawn(async move { sender.send(Line::Last(working.await)).is_ok() });
    let guard = cancel.drop_guard();
    Body::from_stream(futures_util::stream::poll_fn(move |context| {
        let _lives_as_long_as_the_body = &guard;
        lines.poll_recv(context).map(|line| {
            line.map(|line| Ok::<_, Infallible>(format!("{}\n", serde_json::json!(line))))
        })
    }))
}

/// Starts the desk if need be. Dropping the future cancels the work.
pub async fn follow<E: DeserializeOwned>(
    desk: &Desk,
    route: &str,
    order: &impl Serialize,
    mut on_event: impl FnMut(E) -> Outcome<()>,
) -> Outcome {
    let mut link = launcher::connect_or_start(desk).await?;
    let mut body = link
        .stream(
            Request::post(route),
            serde_json::json!(order).to_string().into(),
        )
        .await?;
    let mut unread = Vec::new();
    loop {
        let frame = body.frame().await.and_then(Result::ok);
        // A refusal is one answer with no line end.
        unread.extend(frame.as_ref().map_or(&b"\n"[..], |frame| {
            frame.data_ref().map_or(&[], |data| data)
        }));
        while let Some(end) = unread.iter().position(|&byte| byte == b'\n') {
            match serde_json::from_slice(unread.drain(..=end).as_slice())
                .map_err(|_| ServerError::DaemonLost)?
            {
                Line::Event(event) => on_event(event)?,
                Line::Last(answer) => return if answer.ok { Ok(answer) } else { Err(answer) },
            }
        }
    }
}
