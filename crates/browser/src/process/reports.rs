//! Takes in what documents report unasked, through Marlin's world in each.

use crate::event::Event;
use crate::page::api::AnswerLocation;
use crate::page::types::Report;
use crate::process::prompting::announce;
use crate::prompts::kind::RequestKind;
use crate::prompts::news::Prompt;
use crate::prompts::requests::Audience;
use crate::settle::activity::Phase;
use crate::tab::Tab;
use marlin_cdp::Session;
use marlin_cdp::events::BindingCalled;

/// Passes a report on to the service that it concerns, and gives what the engine must know of it.
pub(super) fn handle_report(
    tab: &Tab,
    session: &Session,
    called: &BindingCalled,
    audience: Audience,
) -> Option<Event> {
    let frames = tab.frames();
    let world = frames.read(|tree| tree.world_in(session, called.execution_context_id))?;
    let origin = frames.origin_of(&world.frame_id)?;
    match serde_json::from_str(&called.payload).ok()? {
        // These are about the sign-ins and the storage of the profile.
        Report::Message { .. } | Report::Named | Report::StorageChanged if tab.is_private() => None,
        Report::Password { value, is_public } => {
            let by_agent = tab.activity().is_agent_typing();
            tab.passwords().note_typed(&world, &value, by_agent);
            (!is_public).then_some(Event::PasswordTyped {
                content: value,
                by_agent,
            })
        }
        Report::Input => {
            let is_persons = tab.activity().phase() == Phase::Idle;
            if is_persons {
                tab.activity().note_persons_input();
            }
            is_persons.then_some(Event::UsedByPerson {
                tab: tab.id,
                origin,
            })
        }
        Report::Edited => {
            world.set_edited(true);
            None
        }
        Report::Submitted => {
            world.set_edited(false);
            None
        }
        Report::Prompt { id, prompt, detail } => {
            // A permission would hold for every tab of the origin, and give the others the real
            // place.
            if prompt == RequestKind::Location
                && let Some(location) = tab.emulator().emulation().location
            {
                world.call_no_reply(AnswerLocation {
                    id: Some(id),
                    location,
                });
                return None;
            }
            let prompt = tab
                .prompts()
                .requests()
                .receive(&world, id, prompt, detail, audience)?;
            announce(tab, &world.frame_id, prompt)
        }
        Report::PromptEnded { id } => {
            tab.prompts().requests().end(world.document, id);
            None
        }
        Report::Invalid { fields } => announce(tab, &world.frame_id, Prompt::Invalid(fields)),
        Report::GetForm { action } => {
            tab.prompts().note_get_form(action);
            None
        }
        Report::Message { origin: from } => Some(Event::Passed { from, to: origin }),
        Report::Arrived { items } => {
            let document = frames
                .documents()
                .into_iter()
                .find(|document| document.id == world.document)?;
            let is_served = frames.take_navigation(&world.frame_id) && document.has_own_address();
            Some(Event::Arrived {
                document,
                is_served,
                items,
            })
        }
        Report::Named => Some(Event::Passed {
            from: tab.location().previous_url(),
            to: origin,
        }),
        Report::Showed { text } => {
            // An extension's page can show a wallet's keys, which only a capture knows to hide.
            tab.extension().is_none().then(|| Event::Showed {
                tab: tab.id,
                address: tab.url(),
                text,
            })
        }
        Report::Parting { texts } => {
            if tab.extension().is_none() && origin.starts_with("http") {
                tab.effects().note_parting(world.document, texts);
            }
            None
        }
        Report::StorageChanged => Some(Event::StorageChanged { origin }),
        Report::Copied(content) => {
            tab.effects().note_copy();
            Some(Event::Copied {
                tab: tab.id,
                content,
                is_late: tab.activity().phase() == Phase::Idle,
            })
        }
    }
}
