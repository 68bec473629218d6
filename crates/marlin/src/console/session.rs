//! One open console: it gets the desk's state and one tab's video, and may send back what the owner
//! does.

use crate::server::Server;
use crate::state::same_secret;
use axum::extract::ws::{Message, WebSocket};
use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use marlin_engine::settings::Settings;
use marlin_engine::{
    Credentials, Engine, Failure, NewSecret, Principal, Remote, RemoteInput, Response, Screencast,
    Tab, TabId,
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, sleep_until, timeout};

const GREETING_LIMIT: Duration = Duration::from_secs(5);
/// The state goes out at most this often, however busy the agents are.
const STATE_GAP: Duration = Duration::from_millis(60);
/// Titles change without a sign, so the state is looked at this often while a console is open.
const RECHECK: Duration = Duration::from_millis(500);
/// Frames that the console has not drawn yet. More would only add delay.
const MOST_UNDRAWN: u8 = 2;
/// All consoles of a desk share one conversation.
const CHAT_AGENT: &str = "chat";
const AUDIT_SHOWN: usize = 300;

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase")]
enum Request {
    /// With no tab, the video stops.
    Watch {
        tab: Option<TabId>,
    },
    Drawn,
    #[serde(untagged)]
    Control(Control),
}

/// All that a read-only console may not do.
#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase")]
enum Control {
    Answer {
        id: String,
        #[serde(flatten)]
        response: Response,
    },
    ListSecrets,
    SetSecret {
        secret: NewSecret,
    },
    RemoveSecret {
        name: String,
    },
    ReadAudit,
    Set {
        key: String,
        value: String,
    },
    /// From the Web Store.
    Install {
        id: String,
    },
    NewTab,
    Chat {
        message: String,
        tab: Option<TabId>,
    },
    StopChat {
        forget: bool,
    },
    /// The tab must be the one whose video this console is getting.
    OnTab {
        tab: TabId,
        action: TabAction,
    },
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum TabAction {
    TakeOver,
    HandBack,
    Close,
    Go {
        address: String,
    },
    /// Zero steps reload.
    History {
        steps: isize,
    },
    Dialog {
        accept: bool,
        text: Option<String>,
    },
    /// Answers the HTTP authentication of the origin that the console showed.
    Password {
        origin: String,
        credentials: Credentials,
    },
    #[serde(untagged)]
    Input(RemoteInput),
}

enum Done {
    Quietly,
    Send(Value),
    Ready(Arc<Tab>),
}

struct Session {
    server: Arc<Server>,
    id: u64,
    may_control: bool,
    wanted: Option<TabId>,
    screencast: Option<Screencast>,
    remote: Option<Remote>,
    undrawn: u8,
    /// Slow requests, which must not hold up the video.
    work: FuturesUnordered<BoxFuture<'static, Result<Done, Failure>>>,
}

/// The first message is the key, and it alone decides what this console may do.
pub async fn serve(server: Arc<Server>, origin: String, mut socket: WebSocket) {
    let Ok(Some(Ok(Message::Text(key)))) = timeout(GREETING_LIMIT, socket.recv()).await else {
        return;
    };
    let may_control =
        same_secret(&key, &server.keys.control) || server.keys.is_panel(&origin, &key);
    if !may_control && !same_secret(&key, &server.keys.view) {
        return drop(
            socket
                .send(json!({ "refused": true }).to_string().into())
                .await,
        );
    }
    let id = getrandom::u64().expect("the system has randomness");
    let work = FuturesUnordered::new();
    let mut session = Session {
        server: server.clone(),
        id,
        may_control,
        wanted: None,
        screencast: None,
        remote: None,
        undrawn: 0,
        work,
    };
    server
        .stop
        .run_until_cancelled(session.run(&mut socket))
        .await;
    drop(session);
    server.engine.for_owner().takeovers().console_closed(id);
}

impl Session {
    async fn run(&mut self, socket: &mut WebSocket) -> Result<(), axum::Error> {
        let engine = self.server.engine.clone();
        socket
            .send(
                json!({ "mayControl": self.may_control, "settings": self.settings() })
                    .to_string()
                    .into(),
            )
            .await?;
        let mut sent_state = String::new();
        let mut sent_at = Instant::now();
        let mut due = Instant::now();
        let mut news = engine.wakeups().next_change().boxed();
        loop {
            let watched = if self.undrawn < MOST_UNDRAWN {
                self.screencast.as_mut()
            } else {
                None
            };
            let next_frame = OptionFuture::from(
                watched.map(async |screencast| (screencast.tab.id, screencast.next().await)),
            );
            let message = tokio::select! {
                received = socket.recv() => match received {
                    Some(Ok(Message::Text(text))) => self.receive(&text).err().map(problem),
                    Some(Ok(Message::Close(_)) | Err(_)) | None => return Ok(()),
                    Some(Ok(_)) => None,
                },
                Some((tab, picture)) = next_frame => {
                    self.undrawn += 1;
                    let header = [(tab.0 as u32).to_be_bytes(), (u32::from(picture.width) << 16 | u32::from(picture.height)).to_be_bytes()];
                    Some([header.as_flattened(), &picture.jpeg].concat().into())
                }
                Some(done) = self.work.next() => match done {
                    Ok(Done::Quietly) => None,
                    Ok(Done::Send(news)) => Some(news.to_string().into()),
                    Ok(Done::Ready(tab)) => {
                        if self.wanted == Some(tab.id) {
                            self.screencast = Some(Screencast::start(tab.clone()));
                            self.remote = Some(Remote::new(tab));
                        }
                        None
                    }
                    Err(failure) => Some(problem(failure)),
                },
                () = &mut news => {
                    news = engine.wakeups().next_change().boxed();
                    due = due.min(sent_at + STATE_GAP);
                    None
                }
                () = sleep_until(due) => {
                    let chat = self.may_control.then(|| self.server.dispatcher.transcript(CHAT_AGENT));
                    let state = json!({ "state": engine.for_owner().overview().await, "chat": chat }).to_string();
                    sent_at = Instant::now();
                    due = Instant::now() + RECHECK;
                    (std::mem::replace(&mut sent_state, state) != sent_state).then(|| sent_state.as_str().into())
                }
            };
            OptionFuture::from(message.map(|message| socket.send(message)))
                .await
                .transpose()?;
        }
    }

    fn settings(&self) -> Option<Value> {
        if !self.may_control {
            return None;
        }
        Settings::load(&self.server.desk)
            .ok()
            .map(|settings| settings.entries().into())
    }

    fn start(&mut self, work: impl Future<Output = Result<Done, Failure>> + Send + 'static) {
        self.work.push(work.boxed());
    }

    fn receive(&mut self, text: &str) -> Result<(), Failure> {
        let refuse = |reason: &str| Failure::BadArgument(reason.into());
        let engine = self.server.engine.clone();
        let owner = engine.for_owner();
        match serde_json::from_str(text)
            .map_err(|_| refuse("the console sent something that is not understood"))?
        {
            Request::Drawn => self.undrawn = self.undrawn.saturating_sub(1),
            Request::Watch { tab } => {
                self.wanted = tab;
                self.screencast = None;
                self.remote = None;
                if let Some(tab) = tab {
                    self.start(async move { owner.tab(tab).await.map(Done::Ready) });
                }
            }
            Request::Control(_) if !self.may_control => {
                return Err(refuse("this console is read-only"));
            }
            Request::Control(Control::Answer { id, response }) => {
                owner
                    .approvals()
                    .answer(&id, response)
                    .then_some(())
                    .ok_or_else(|| refuse("that request has expired or been withdrawn"))?;
            }
            Request::Control(Control::Set { key, value }) => {
                tokio::task::block_in_place(|| Settings::store(&self.server.desk, &key, &value))?;
                let saved = json!({ "settings": self.settings(), "saved": if Settings::needs_restart(&key) { "savedForLater" } else { "saved" } });
                self.start(async { Ok(Done::Send(saved)) });
            }
            Request::Control(Control::ListSecrets) => self.start(list_secrets(engine)),
            Request::Control(Control::SetSecret { secret }) => self.start(async move {
                let entry = secret.into_entry()?;
                engine
                    .vault()
                    .edit(|vault| vault.add(vec![entry], false).map(drop))
                    .await?;
                list_secrets(engine).await
            }),
            Request::Control(Control::RemoveSecret { name }) => self.start(async move {
                engine
                    .vault()
                    .edit(move |vault| vault.remove(&name))
                    .await?;
                list_secrets(engine).await
            }),
            Request::Control(Control::ReadAudit) => {
                let audit = json!({ "audit": self.server.desk.audit_entries(AUDIT_SHOWN)? });
                self.start(async { Ok(Done::Send(audit)) });
            }
            Request::Control(Control::Chat { message, tab }) => {
                // It goes on when this console closes, and the transcript tells how it ended.
                let server = self.server.clone();
                let message = marlin_tasks::Message {
                    text: message,
                    tab,
                    is_new: false,
                };
                tokio::spawn(async move {
                    server
                        .dispatcher
                        .chat(
                            Principal::remote(CHAT_AGENT),
                            message,
                            server.stop.child_token(),
                            drop,
                        )
                        .await
                });
            }
            Request::Control(Control::StopChat { forget }) => {
                let server = self.server.clone();
                self.start(async move {
                    server
                        .dispatcher
                        .stop_chat(CHAT_AGENT, forget)
                        .map(|()| Ok(Done::Quietly))
                        .await
                })
            }
            Request::Control(Control::Install { id }) => self.start(async move {
                let outcome = owner.install_extension(&id, None, |_, _| {}).await;
                let note = outcome
                    .map_or_else(|failure| failure.to_string(), |added| format!("✓ {added}"));
                Ok(Done::Send(json!({ "installed": note })))
            }),
            Request::Control(Control::NewTab) => self
                .start(async move { Ok(Done::Send(json!({ "opened": owner.open_tab().await? }))) }),
            Request::Control(Control::OnTab { tab, action }) => self
                .act(tab, action)
                .ok_or_else(|| refuse("that tab is not the one on screen"))?,
        }
        Ok(())
    }

    fn act(&mut self, id: TabId, action: TabAction) -> Option<()> {
        let remote = self.remote.as_mut().filter(|remote| remote.tab.id == id)?;
        let owner = self.server.engine.for_owner();
        let tab = remote.tab.clone();
        if !matches!(
            action,
            TabAction::HandBack | TabAction::Input(RemoteInput::Move { .. })
        ) {
            owner.note_input(&tab);
        }
        match action {
            TabAction::TakeOver => owner.takeovers().take_over(id, self.id),
            TabAction::HandBack => owner.takeovers().hand_back(id),
            TabAction::Input(input) => {
                let opened = remote.send(input);
                self.start(opened.map(|choices| {
                    Ok(choices.map_or(Done::Quietly, |choices| {
                        Done::Send(json!({ "choices": choices }))
                    }))
                }));
            }
            TabAction::Close => {
                self.start(async move { owner.close_tab(&tab).await.map(|()| Done::Quietly) })
            }
            TabAction::Go { address } => self
                .start(async move { owner.navigate(&tab, &address).await.map(|()| Done::Quietly) }),
            TabAction::Dialog { accept, text } => self.start(async move {
                owner
                    .answer_dialog(&tab, accept, text)
                    .await
                    .map(|()| Done::Quietly)
            }),
            TabAction::Password {
                origin,
                credentials,
            } => self.start(async move {
                owner
                    .answer_challenge(&tab, &origin, &credentials)
                    .await
                    .map(|()| Done::Quietly)
            }),
            TabAction::History { steps } => self.start(async move {
                match tab.navigator().history_entry(steps).await? {
                    _ if steps == 0 => tab.navigator().reload().await?,
                    Some(visit) => tab.navigator().go_to(&visit).await?,
                    None => {}
                }
                Ok(Done::Quietly)
            }),
        }
        Some(())
    }
}

fn problem(failure: Failure) -> Message {
    json!({ "problem": failure.to_string() }).to_string().into()
}

async fn list_secrets(engine: Engine) -> Result<Done, Failure> {
    Ok(Done::Send(
        json!({ "secrets": engine.vault().bindings().await? }),
    ))
}
