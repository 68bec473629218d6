//! One open console: it gets the desk's state and one tab's video, and may send back what the owner does.

use crate::http::Door;
use crate::state::same_secret;
use axum::extract::ws::{Message, WebSocket};
use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use marlin_engine::settings::Settings;
use marlin_engine::{Caller, Engine, Failure, NewSecret, Remote, RemoteInput, Response, Screencast, Tab, TabId, tasks};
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
    #[serde(untagged)]
    Input(RemoteInput),
}

enum Done {
    Quietly,
    Tell(Value),
    Ready(Arc<Tab>),
}

struct Session {
    door: Arc<Door>,
    id: u64,
    may_control: bool,
    wanted: Option<TabId>,
    film: Option<Screencast>,
    remote: Option<Remote>,
    undrawn: u8,
    /// Slow requests, which must not hold up the video.
    work: FuturesUnordered<BoxFuture<'static, Result<Done, Failure>>>,
}

/// The first message is the key, and it alone decides what this console may do.
pub async fn serve(door: Arc<Door>, origin: String, mut socket: WebSocket) {
    let Ok(Some(Ok(Message::Text(key)))) = timeout(GREETING_LIMIT, socket.recv()).await else { return };
    let may_control = same_secret(&key, &door.keys.control) || super::panel::is_panel(&door, &origin, &key);
    if !may_control && !same_secret(&key, &door.keys.view) {
        return drop(socket.send(json!({ "refused": true }).to_string().into()).await);
    }
    let (id, work) = (getrandom::u64().expect("the system has randomness"), FuturesUnordered::new());
    let mut session =
        Session { door: door.clone(), id, may_control, wanted: None, film: None, remote: None, undrawn: 0, work };
    door.stop.run_until_cancelled(session.run(&mut socket)).await;
    drop(session);
    door.engine.console_closed(id);
}

impl Session {
    async fn run(&mut self, socket: &mut WebSocket) -> Result<(), axum::Error> {
        let engine = self.door.engine.clone();
        socket.send(json!({ "mayControl": self.may_control, "settings": self.settings() }).to_string().into()).await?;
        let (mut sent_state, mut sent_at, mut due) = (String::new(), Instant::now(), Instant::now());
        let mut news = engine.next_news().boxed();
        loop {
            let has_room = self.undrawn < MOST_UNDRAWN;
            let filming = OptionFuture::from(
                self.film.as_mut().filter(|_| has_room).map(async |film| (film.tab.id, film.next().await)),
            );
            let message = tokio::select! {
                received = socket.recv() => match received {
                    Some(Ok(Message::Text(text))) => self.receive(&text).err().map(problem),
                    Some(Ok(Message::Close(_)) | Err(_)) | None => return Ok(()),
                    Some(Ok(_)) => None,
                },
                Some((tab, picture)) = filming => {
                    self.undrawn += 1;
                    let header = [(tab.0 as u32).to_be_bytes(), (u32::from(picture.width) << 16 | u32::from(picture.height)).to_be_bytes()];
                    Some([header.as_flattened(), &picture.jpeg].concat().into())
                }
                Some(done) = self.work.next() => match done {
                    Ok(Done::Quietly) => None,
                    Ok(Done::Tell(news)) => Some(news.to_string().into()),
                    Ok(Done::Ready(tab)) => {
                        if self.wanted == Some(tab.id) {
                            (self.film, self.remote) = (Some(Screencast::start(tab.clone())), Some(Remote::new(tab)));
                        }
                        None
                    }
                    Err(failure) => Some(problem(failure)),
                },
                () = &mut news => {
                    (news, due) = (engine.next_news().boxed(), due.min(sent_at + STATE_GAP));
                    None
                }
                () = sleep_until(due) => {
                    let chat = self.may_control.then(|| engine.transcript(CHAT_AGENT));
                    let state = json!({ "state": engine.overview().await, "chat": chat }).to_string();
                    (sent_at, due) = (Instant::now(), Instant::now() + RECHECK);
                    (std::mem::replace(&mut sent_state, state) != sent_state).then(|| sent_state.as_str().into())
                }
            };
            OptionFuture::from(message.map(|message| socket.send(message))).await.transpose()?;
        }
    }

    fn settings(&self) -> Option<Value> {
        Settings::load(&self.door.desk).ok().filter(|_| self.may_control).map(|settings| settings.entries().into())
    }

    fn start(&mut self, work: impl Future<Output = Result<Done, Failure>> + Send + 'static) {
        self.work.push(work.boxed());
    }

    fn receive(&mut self, text: &str) -> Result<(), Failure> {
        let refuse = |reason: &str| Failure::BadArgument(reason.into());
        let engine = self.door.engine.clone();
        match serde_json::from_str(text).map_err(|_| refuse("the console sent something that is not understood"))? {
            Request::Drawn => self.undrawn = self.undrawn.saturating_sub(1),
            Request::Watch { tab } => {
                (self.wanted, self.film, self.remote) = (tab, None, None);
                tab.into_iter()
                    .for_each(|tab| self.start(engine.clone().tab_for_owner(tab).map(|tab| tab.map(Done::Ready))));
            }
            Request::Control(_) if !self.may_control => return Err(refuse("this console is read-only")),
            Request::Control(Control::Answer { id, response }) => {
                engine
                    .answer_card(&id, response)
                    .then_some(())
                    .ok_or_else(|| refuse("that request has expired or been withdrawn"))?;
            }
            Request::Control(Control::Set { key, value }) => {
                Settings::store(&self.door.desk, &key, &value)?;
                let saved = json!({ "settings": self.settings(), "saved": if Settings::needs_restart(&key) { "savedForLater" } else { "saved" } });
                self.start(async { Ok(Done::Tell(saved)) });
            }
            Request::Control(Control::ListSecrets) => self.start(list_secrets(engine)),
            Request::Control(Control::SetSecret { secret }) => self.start(async move {
                let entry = secret.into_entry()?;
                engine.edit_vault(|vault| vault.add(vec![entry], false).map(drop)).await?;
                list_secrets(engine).await
            }),
            Request::Control(Control::RemoveSecret { name }) => self.start(async move {
                engine.edit_vault(move |vault| vault.remove(&name)).await?;
                list_secrets(engine).await
            }),
            Request::Control(Control::ReadAudit) => {
                let audit = json!({ "audit": self.door.desk.audit_entries(AUDIT_SHOWN)? });
                self.start(async { Ok(Done::Tell(audit)) });
            }
            Request::Control(Control::Chat { message, tab }) => {
                // It goes on when this console closes, and the transcript tells how it ended.
                let caller = Caller { agent: CHAT_AGENT.into(), working_folder: None };
                let message = tasks::Message { text: message, tab, is_new: false };
                tokio::spawn(engine.chat(caller, message, self.door.stop.child_token(), drop));
            }
            Request::Control(Control::StopChat { forget }) => {
                self.start(async move { engine.stop_chat(CHAT_AGENT, forget).map(|()| Ok(Done::Quietly)).await })
            }
            Request::Control(Control::Install { id }) => self.start(async move {
                let outcome = engine.install_for_owner(&id, None, |_, _| {}).await;
                let note = outcome.map_or_else(|failure| failure.to_string(), |added| format!("✓ {added}"));
                Ok(Done::Tell(json!({ "installed": note })))
            }),
            Request::Control(Control::NewTab) => {
                self.start(async move { Ok(Done::Tell(json!({ "opened": engine.open_tab_for_owner().await? }))) })
            }
            Request::Control(Control::OnTab { tab, action }) => {
                self.act(tab, action).ok_or_else(|| refuse("that tab is not the one on screen"))?
            }
        }
        Ok(())
    }

    fn act(&mut self, id: TabId, action: TabAction) -> Option<()> {
        let remote = self.remote.as_mut().filter(|remote| remote.tab.id == id)?;
        let (engine, tab) = (self.door.engine.clone(), remote.tab.clone());
        if !matches!(action, TabAction::HandBack | TabAction::Input(RemoteInput::Move { .. })) {
            engine.note_owner_input(&tab);
        }
        match action {
            TabAction::TakeOver => engine.take_over(id, self.id),
            TabAction::HandBack => engine.hand_back(id),
            TabAction::Input(input) => {
                let opened = remote.send(input);
                self.start(opened.map(|choices| {
                    Ok(choices.map_or(Done::Quietly, |choices| Done::Tell(json!({ "choices": choices }))))
                }));
            }
            TabAction::Close => {
                self.start(async move { engine.close_tab_for_owner(&tab).await.map(|()| Done::Quietly) })
            }
            TabAction::Go { address } => {
                self.start(async move { engine.navigate_for_owner(&tab, &address).await.map(|()| Done::Quietly) })
            }
            TabAction::Dialog { accept, text } => {
                self.start(async move { Ok(tab.prompts().answer_dialog(accept, text).await.map(|_| Done::Quietly)?) })
            }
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

async fn list_secrets(engine: Arc<Engine>) -> Result<Done, Failure> {
    Ok(Done::Tell(json!({ "secrets": engine.bindings().await? })))
}
