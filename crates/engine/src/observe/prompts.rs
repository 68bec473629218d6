//! Words what the browser would have shown over a page.

use marlin_browser::{InvalidField, PageRequest, Prompt, RequestKind, TabId};
use marlin_snapshot::text::{counted, quote_up_to};
use marlin_vault::Scrubber;

const MOST_FIELDS: usize = 5;

pub(crate) fn describe_request(request: &PageRequest) -> String {
    format!(
        "the request of {} to {}",
        request.origin,
        request.kind.purpose()
    )
}

pub(super) fn describe_prompt(tab: TabId, prompt: &Prompt, scrubber: &Scrubber) -> String {
    let quote_address = |address: &str| quote_up_to(&scrubber.scrub_address(address), 300);
    match prompt {
        Prompt::Waiting(PageRequest { kind, .. }) => {
            let owner = if kind.is_harmless() {
                ""
            } else {
                ", where accepting asks the owner"
            };
            format!(
                "{tab} asks to {}; answer it with handle_dialog{owner}",
                kind.purpose()
            )
        }
        Prompt::Cancelled { kind, detail } => {
            let detail = if detail.is_empty() {
                String::new()
            } else {
                format!(" {}", quote_address(detail))
            };
            let advice = match kind {
                RequestKind::Program | RequestKind::Share | RequestKind::ProtocolHandler => "",
                RequestKind::WriteFile => "; look for a way to download",
                RequestKind::OpenFile => "; use upload on the control that asks for it",
                _ => "; only the owner can answer that, in a visible window",
            };
            format!(
                "{tab} asked to {}{detail}, which Marlin cancelled{advice}",
                kind.purpose()
            )
        }
        Prompt::Password(challenge) => {
            let who = if challenge.is_proxy { "the proxy " } else { "" };
            let origin = &challenge.origin;
            if challenge.was_rejected {
                return format!(
                    "{tab}: {who}{origin} rejected the stored password; login asks the owner for another"
                );
            }
            let realm = quote_up_to(&scrubber.scrub(&challenge.realm), 80);
            let part = if challenge.is_top {
                ""
            } else {
                " for a part of the page"
            };
            format!(
                "{tab}: {who}{origin} asks for HTTP authentication{part}, realm {realm}; login answers it"
            )
        }
        Prompt::Escaped { address } => format!(
            "{tab} asked to open another program at {}, and the browser's prompt may now take all input; if it does, open the page in a new tab",
            quote_address(address)
        ),
        Prompt::Invalid(fields) => {
            let describe = |InvalidField { label, message }: &InvalidField| {
                let quote = |text: &str, most| quote_up_to(&scrubber.scrub(text), most);
                let field = if label.is_empty() {
                    "a field with no label".into()
                } else {
                    quote(label, 80)
                };
                format!("{field} says {}", quote(message, 200))
            };
            let mut parts: Vec<_> = fields.iter().take(MOST_FIELDS).map(describe).collect();
            if fields.len() > MOST_FIELDS {
                parts.push(format!(
                    "and {}",
                    counted(fields.len() - MOST_FIELDS, "more field")
                ));
            }
            format!(
                "{tab}: the browser found the form invalid: {}",
                parts.join("; ")
            )
        }
    }
}
