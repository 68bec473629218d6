//! The side panel.

use crate::http::Door;

pub async fn offer(_door: &Door) {}

pub fn admits(_door: &Door, _origin: &str, _path: &str) -> bool {
    false
}
