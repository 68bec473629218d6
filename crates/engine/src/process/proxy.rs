//! Gives a proxy the password that is bound to it. No agent has to ask, since no page loads
//! without.

use crate::agents::Notice;
use crate::calls::{CallRecord, Milestone};
use crate::reply::Code;
use crate::services::Services;
use marlin_browser::{Challenge, HeldChallenge, Prompt, Tab};
use marlin_vault::Entry;
use std::sync::Arc;

pub(super) async fn answer_proxy(
    services: Arc<Services>,
    tab: Option<Arc<Tab>>,
    held: HeldChallenge,
) {
    match (take_secret(&services, &held.challenge).await, tab) {
        (Some(entry), _) => held.provide(services.vault.note_sent(&entry), &entry.password),
        (None, Some(tab)) => {
            let prompt = Prompt::Password(held.challenge.clone());
            services
                .agents
                .notify_about(tab.id, Notice::Prompt(tab.id, prompt));
            tab.prompts().authentication().postpone(held);
        }
        (None, None) => held.cancel(),
    }
}

/// The only secret for the proxy, once its use is in the audit log.
async fn take_secret(services: &Services, challenge: &Challenge) -> Option<Entry> {
    let entries = services.vault.refresh().await;
    let mut bound = entries
        .iter()
        .filter(|entry| entry.binding.origins.contains(&challenge.origin));
    let entry = bound.next().filter(|_| bound.next().is_none())?;
    let record = CallRecord {
        origin: Some(challenge.origin.clone()),
        subject: Some(entry.binding.name.clone()),
        ..CallRecord::new("desk", "proxy")
    };
    let is_allowed = !services.raw_clients.any();
    let outcome = if is_allowed {
        Milestone::Allowed
    } else {
        Milestone::Failed(Code::Refused)
    };
    record.audit(&services.desk, outcome).await.ok()?;
    is_allowed.then(|| entry.clone())
}
