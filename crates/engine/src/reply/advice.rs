//! Words for what the browser reports, each with the caller's next move.

use marlin_browser::{Dialog, Error as BrowserError, Obstacle};
use marlin_snapshot::text::{clean, counted, cut, quote, quote_up_to};

pub(super) fn obstacle_advice(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Gone => "is gone from the page; use a ref from a newer reply".into(),
        Obstacle::ForScreenReaders => {
            "is only for screen readers, and takes nothing but a plain click".into()
        }
        Obstacle::Hidden => {
            "cannot be brought on screen; open or hover over what holds it first".into()
        }
        Obstacle::Disabled => "is disabled; do what enables it first".into(),
        Obstacle::Readonly => "is read-only; if it opens a picker, choose there".into(),
        Obstacle::NotField => {
            "takes no text; use click, select_option or upload, or for a slider drag or press"
                .into()
        }
        Obstacle::Unfocusable => {
            "does not take the focus; first close the dialog or menu that has the focus".into()
        }
        Obstacle::Moving => {
            "kept moving away from the pointer, so nothing was clicked; try again".into()
        }
        Obstacle::Covered { role, name, .. } => {
            let name = Some(clean(name))
                .filter(|name| !name.is_empty())
                .map(|name| format!(" {}", quote(cut(&name, 80))));
            let role: String = role
                .chars()
                .filter(|&letter| letter.is_ascii_alphanumeric() || "#-_".contains(letter))
                .take(40)
                .collect();
            format!(
                "is under {role}{}; close it first",
                name.unwrap_or_default()
            )
        }
    }
}

pub(super) fn choices_advice(choices: &[String]) -> String {
    let listed: Vec<_> = choices
        .iter()
        .take(40)
        .map(|choice| quote_up_to(choice, 50))
        .collect();
    match choices.len() - listed.len() {
        _ if choices.is_empty() => ", and opening it showed none; use click or type".into(),
        0 => format!("; the choices are {}", listed.join(", ")),
        more => format!(
            "; the choices are {} and {}",
            listed.join(", "),
            counted(more, "other")
        ),
    }
}

pub(crate) fn describe_dialog(dialog: &Dialog) -> String {
    match dialog.kind.as_str() {
        "beforeunload" => "a dialog that asks whether to leave the page".into(),
        marlin_browser::RESEND => {
            "a dialog that asks whether to send the form again (accepting would repeat its effect, such as an order)".into()
        }
        kind => {
            format!(
                "{} {kind} dialog {}",
                if kind == "alert" { "an" } else { "a" },
                quote_up_to(&dialog.message, 400)
            )
        }
    }
}

pub(super) fn browser_advice(error: &BrowserError) -> String {
    let advice = match error {
        BrowserError::Spawn { .. } => {
            return format!(
                "{error}; correct the browser setting or MARLIN_BROWSER, or install one with {}",
                marlin_os::INSTALL_ADVICE
            );
        }
        BrowserError::NotStarted { .. } => "check the browser and display settings",
        BrowserError::BrowserClosed | BrowserError::BrowserHung => "the next call starts it again",
        BrowserError::FormResultLost => "navigate elsewhere to check what it did",
        BrowserError::Crashed => {
            "the next call on it loads its page again, unless a form led there"
        }
        BrowserError::TabClosed => "tabs lists those that are open",
        BrowserError::NoDialog => "a dialog that the page draws itself has refs to click",
        BrowserError::Unresponsive => {
            "try again, or leave it with navigate or history reload; if that fails too, use close_tab"
        }
        BrowserError::NavigationTimeout => {
            "loading was stopped, though the server may have got the request"
        }
        BrowserError::ScriptTimeout => "a script has 9 s",
        BrowserError::UnknownKey(_) => {
            "use a character or a name such as Enter, ArrowDown or Control+a, and type for text"
        }
        BrowserError::Format(kind) => match kind.as_str() {
            "date" => "write it as 2027-01-31",
            "time" => "write it as 14:30",
            "datetime-local" => "write it as 2027-01-31T14:30",
            "month" => "write it as 2027-01",
            "week" => "write it as 2027-W05",
            "color" => "write it as #336699",
            _ => "give a number",
        },
        BrowserError::SingleFile => "give one path",
        BrowserError::TakesNoFiles => {
            "it was clicked, so check the page and use the ref of a file field, its button or a drop zone"
        }
        BrowserError::OutsideViewport { .. } => "scroll first, or click a ref",
        BrowserError::Dialog(dialog) => {
            return format!(
                "the page is waiting on {}; answer it with handle_dialog, or use close_tab if more keep coming",
                describe_dialog(dialog)
            );
        }
        BrowserError::Extension(message) => {
            return format!(
                "the browser refused the extension: {}",
                quote_up_to(message, 400)
            );
        }
        BrowserError::Script(message) => {
            return format!("the script threw {}", quote_up_to(message, 1000));
        }
        BrowserError::NavigationFailed { url, reason } => {
            return format!(
                "{} did not load ({reason}); {}",
                quote_up_to(url, 200),
                network_advice(reason)
            );
        }
        _ => "try again",
    };
    format!("{error}; {advice}")
}

/// Chromium's network errors have stable names.
fn network_advice(reason: &str) -> &'static str {
    match reason.trim_start_matches("net::ERR_") {
        "NAME_NOT_RESOLVED" => "no such host was found, so check the address",
        "CONNECTION_REFUSED" => "nothing listens there, so check the host and port",
        "INVALID_AUTH_CREDENTIALS" => "the site asks for HTTP authentication, which login answers",
        "SSL_PROTOCOL_ERROR" => "the server may not speak https, so try http://",
        "BLOCKED_BY_CLIENT" => {
            "unless an event below says why, an extension blocked it, it is a file outside fileFolders, or it posts to \
            an account that may only read"
        }
        "CACHE_MISS" => {
            "it was the answer to a form, and history reload asks whether to send that again"
        }
        "EMPTY_RESPONSE" | "CONNECTION_RESET" | "CONNECTION_CLOSED" => {
            "the server hung up, and the browser may have sent the request more than once before it gave up"
        }
        "UNSAFE_PORT" => "browsers refuse that port",
        "ABORTED" => "the server sent no page, or the navigation was cancelled",
        name if name.starts_with("CERT_") => {
            "the site's certificate is not trusted; accept with handle_dialog to ask the owner to trust it"
        }
        "BAD_SSL_CLIENT_AUTH_CERT" | "SSL_CLIENT_AUTH_CERT_NEEDED" => {
            "the site wants a client certificate, which only the owner can choose, in a visible window"
        }
        _ => "check the address, or go back with history",
    }
}
