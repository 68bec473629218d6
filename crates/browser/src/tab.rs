//! A tab: its identity, and the services that each own one part of its state.
//!
//! No service knows `Tab`. Each is given the services that it needs, and those never need it in
//! turn.

pub(crate) mod console;
pub(crate) mod device;
pub(crate) mod document;
pub(crate) mod emulate;
pub(crate) mod frame_tree;
pub(crate) mod frames;
pub(crate) mod health;
pub(crate) mod id;
pub(crate) mod location;
pub(crate) mod navigation;
pub(crate) mod page_tools;
pub(crate) mod passwords;
pub(crate) mod power;
pub(crate) mod state_lock;
mod watchdog;

use crate::capture::Capturer;
use crate::error::Error;
use crate::input::drag::Drags;
use crate::input::fields::Fields;
use crate::input::keyboard::Keyboard;
use crate::input::lists::Lists;
use crate::input::mouse::Mouse;
use crate::input::pointer::Pointer;
use crate::input::scroll::Scroller;
use crate::input::secrets::SecretFields;
use crate::input::upload::Uploads;
use crate::network::Network;
use crate::page::evaluate::Evaluator;
use crate::page::wallet::WalletPage;
use crate::prompts::Prompts;
use crate::prompts::dialog::Dialog;
use crate::settle::action::Settler;
use crate::settle::activity::Activity;
use crate::settle::changes::PageChanges;
use crate::settle::effects::Effects;
use crate::storage::site_data::SiteData;
use crate::video::pdf::Printer;
use crate::video::screencaster::Screencaster;
use crate::video::screenshot::Camera;
use console::Console;
use emulate::Emulator;
use frames::Frames;
use health::Health;
use id::TabId;
use location::Location;
use marlin_cdp::Session;
use marlin_cdp::events::Event;
use marlin_cdp::types::TargetInfo;
use navigation::Navigator;
use page_tools::PageTools;
use passwords::Passwords;
use power::{IdleCheck, Power};
use state_lock::StateLock;
use std::sync::Arc;
use tokio::sync::{Mutex, MutexGuard};
use watchdog::Watchdog;

pub struct Tab {
    pub id: TabId,
    pub opener: Option<TabId>,
    /// The same for all tabs whose scripts can get hold of each other's windows.
    pub group: TabId,
    is_embedded: bool,
    private_context: Option<String>,
    turn: Mutex<()>,
    lock: StateLock,

    frames: Arc<Frames>,
    location: Location,
    health: Arc<Health>,
    prompts: Arc<Prompts>,
    passwords: Arc<Passwords>,
    network: Arc<Network>,
    console: Arc<Console>,
    activity: Arc<Activity>,
    effects: Arc<Effects>,
    pointer: Arc<Pointer>,
    drags: Arc<Drags>,
    emulator: Arc<Emulator>,
    screencaster: Arc<Screencaster>,
    power: Power,
    page_tools: PageTools,
}

impl Tab {
    pub(crate) fn new(
        id: TabId,
        session: Session,
        info: &TargetInfo,
        opener: Option<&Tab>,
        is_embedded: bool,
        is_private: bool,
    ) -> Self {
        let private_context = is_private.then(|| info.browser_context_id.clone());
        let lock = StateLock::default();
        let is_loading = opener.is_some() && info.url != "about:blank";
        let frames = Arc::new(Frames::new(
            &lock,
            id,
            session.clone(),
            &info.target_id,
            is_loading,
        ));
        let health = Arc::new(Health::new(&lock, frames.clone()));
        let prompts = Arc::new(Prompts::new(
            &lock,
            frames.clone(),
            health.clone(),
            private_context.clone(),
        ));
        let passwords = Arc::new(Passwords::new(frames.clone()));
        let activity = Arc::new(Activity::new(&lock));
        let effects = Arc::new(Effects::new(&lock));
        let network = Arc::new(Network::new(
            &lock,
            frames.clone(),
            passwords.clone(),
            effects.clone(),
        ));
        let emulator = Arc::new(Emulator::new(frames.clone()));
        let pointer = Arc::new(Pointer::new(
            frames.clone(),
            activity.clone(),
            emulator.clone(),
        ));
        let screencaster = Arc::new(Screencaster::new(session));
        let idle_check = IdleCheck {
            lock: lock.clone(),
            health: health.clone(),
            prompts: prompts.clone(),
            network: network.clone(),
            effects: effects.clone(),
        };
        Self {
            id,
            opener: opener.map(|opener| opener.id),
            group: match opener {
                Some(opener) if info.can_access_opener => opener.group,
                _ => id,
            },
            is_embedded,
            private_context,
            turn: Mutex::default(),
            location: Location::new(&lock, frames.clone(), info),
            console: Arc::new(Console::new(&lock)),
            drags: Arc::new(Drags::new(frames.clone(), pointer.clone())),
            emulator,
            page_tools: PageTools::new(&lock, frames.clone()),
            power: Power::new(frames.clone(), screencaster.clone(), idle_check),
            lock,
            frames,
            health,
            prompts,
            passwords,
            network,
            activity,
            effects,
            pointer,
            screencaster,
        }
    }

    /// Gives an event of one of the tab's sessions to all services, as one change.
    pub(crate) fn handle_event(&self, session: &Session, event: &Event) {
        self.lock.atomically(|| {
            let phase = self.activity.phase();
            self.frames.handle_event(session, event);
            self.location.handle_event(event);
            self.health.handle_event(session, event);
            self.prompts.handle_event(session, event);
            self.network.handle_event(event, &self.activity);
            self.console.handle_event(session, event);
            self.effects.handle_event(session, event, phase);
            self.drags.handle_event(event);
            self.page_tools.handle_event(event);
        });
    }

    /// What an address bar would show.
    pub fn url(&self) -> String {
        self.location.url()
    }

    pub fn title(&self) -> String {
        self.location.title()
    }

    pub fn is_blank(&self) -> bool {
        self.location.is_blank()
    }

    /// The extension whose page this is.
    pub fn extension(&self) -> Option<String> {
        self.location.extension()
    }

    /// A toolbar popup or a side panel, which is in no tab strip.
    pub fn is_embedded(&self) -> bool {
        self.is_embedded
    }

    /// The same for a private tab and all its popups.
    pub fn private_context(&self) -> Option<&str> {
        self.private_context.as_deref()
    }

    pub fn is_private(&self) -> bool {
        self.private_context.is_some()
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.prompts.dialog()
    }

    /// True of itself, its opener and its popups.
    pub fn is_linked_to(&self, other: &Tab) -> bool {
        other.id == self.id || other.opener == Some(self.id) || self.opener == Some(other.id)
    }

    /// Calls on one tab take turns, in the order in which they came.
    pub async fn take_turn(&self) -> MutexGuard<'_, ()> {
        self.turn.lock().await
    }

    pub fn try_turn(&self) -> Option<MutexGuard<'_, ()>> {
        self.turn.try_lock().ok()
    }

    /// Runs work that needs the page, and gives it up as soon as the page cannot answer.
    pub async fn unless_blocked<T, E: From<Error>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        Watchdog {
            lock: &self.lock,
            health: &self.health,
            prompts: &self.prompts,
        }
        .unless_blocked(work)
        .await
    }

    // The services that hold state.

    pub fn frames(&self) -> &Frames {
        &self.frames
    }

    pub(crate) fn location(&self) -> &Location {
        &self.location
    }

    pub fn health(&self) -> &Health {
        &self.health
    }

    pub fn prompts(&self) -> &Prompts {
        &self.prompts
    }

    pub fn passwords(&self) -> &Passwords {
        &self.passwords
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    pub fn console(&self) -> &Console {
        &self.console
    }

    pub fn activity(&self) -> &Activity {
        &self.activity
    }

    pub fn effects(&self) -> &Effects {
        &self.effects
    }

    pub fn drags(&self) -> &Arc<Drags> {
        &self.drags
    }

    pub fn emulator(&self) -> &Emulator {
        &self.emulator
    }

    pub fn page_tools(&self) -> &PageTools {
        &self.page_tools
    }

    pub fn screencaster(&self) -> &Screencaster {
        &self.screencaster
    }

    pub fn power(&self) -> &Power {
        &self.power
    }

    // Kinds of work that keep no state. Each is made from just the services that it uses.

    pub fn settler(&self) -> Settler<'_> {
        Settler {
            lock: &self.lock,
            frames: &self.frames,
            prompts: &self.prompts,
            network: &self.network,
            console: &self.console,
            activity: &self.activity,
            effects: &self.effects,
        }
    }

    pub fn navigator(&self) -> Navigator<'_> {
        Navigator {
            lock: &self.lock,
            frames: &self.frames,
            location: &self.location,
            health: &self.health,
            prompts: &self.prompts,
            network: &self.network,
            emulator: &self.emulator,
            settler: self.settler(),
        }
    }

    pub fn changes(&self) -> PageChanges<'_> {
        PageChanges::new(&self.frames, &self.effects)
    }

    pub fn capturer(&self) -> Capturer<'_> {
        Capturer::new(&self.frames, &self.location, &self.passwords)
    }

    pub fn keyboard(&self) -> Keyboard<'_> {
        Keyboard::new(&self.frames)
    }

    pub fn mouse(&self) -> Mouse<'_> {
        Mouse::new(&self.frames, &self.pointer)
    }

    pub fn scroller(&self) -> Scroller<'_> {
        Scroller::new(&self.frames, &self.pointer)
    }

    pub fn fields(&self) -> Fields<'_> {
        Fields::new(&self.frames, &self.activity, self.mouse())
    }

    pub fn secret_fields(&self) -> SecretFields<'_> {
        SecretFields::new(&self.frames, self.fields())
    }

    pub fn lists(&self) -> Lists<'_> {
        Lists::new(&self.frames, &self.pointer)
    }

    pub fn uploads(&self) -> Uploads<'_> {
        Uploads::new(&self.frames, &self.pointer)
    }

    pub fn camera(&self) -> Camera<'_> {
        Camera::new(&self.frames, &self.emulator)
    }

    pub fn printer(&self) -> Printer<'_> {
        Printer::new(&self.frames)
    }

    pub fn site_data(&self) -> SiteData<'_> {
        SiteData::new(&self.frames)
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(&self.frames, &self.health)
    }

    pub fn wallet_page(&self) -> WalletPage<'_> {
        WalletPage::new(&self.frames)
    }
}
