//! The password prompt for a request that is not held, of which no event tells. Holding every
//! request would pass each upload through the pipe. The prompt takes all input, and closes only
//! when its request ends.

use crate::page::api::ExplainsProbe;
use crate::tab::frames::Frames;
use marlin_cdp::commands::{KeyEvent, StopLoading};

/// Stops the page's open requests if the tab takes no input, and tells whether it did. In doubt it
/// does nothing, since one of them may be an order.
pub(crate) async fn close_if_open(frames: &Frames) -> bool {
    let probe = KeyEvent {
        r#type: "keyUp",
        key: "Soft8".into(),
        ..KeyEvent::default()
    };
    let session = frames.session();
    // A key that is lost once, as when the focus moves, proves nothing.
    for _ in 0..2 {
        let is_sent = session.send(probe.clone()).await.is_ok();
        let answers = frames.ask_all(|_| ExplainsProbe {}).await;
        if !is_sent
            || answers.is_empty()
            || answers.iter().any(|(_, answer)| *answer != Some(false))
        {
            return false;
        }
    }
    session.send(StopLoading {}).await.is_ok()
}
