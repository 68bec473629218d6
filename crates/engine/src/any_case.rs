//! Names as people type them.

use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};

/// Reads one of an enum's names, in any letter case.
pub fn in_any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(text: D) -> Result<T, D::Error> {
    T::deserialize(
        String::deserialize(text)?
            .trim()
            .to_ascii_lowercase()
            .into_deserializer(),
    )
}
