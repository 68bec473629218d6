//! A question that stops a tab until somebody answers it.

/// The kind of Marlin's own dialog, which asks whether to send a form again.
pub const RESEND: &str = "resend";

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt`, `beforeunload`, or `resend` with the form's address as its
    /// message.
    pub kind: String,
    pub message: String,
    pub suggestion: String,
}

impl Dialog {
    pub(crate) fn of_page(opened: &marlin_cdp::events::DialogOpened) -> Self {
        Self {
            kind: opened.r#type.clone(),
            message: opened.message.clone(),
            suggestion: opened.default_prompt.clone(),
        }
    }

    pub(crate) fn resend(address: &str) -> Self {
        Self {
            kind: RESEND.into(),
            message: address.into(),
            suggestion: String::new(),
        }
    }
}
