//! The pipe's wire format: JSON messages, each ended by NUL.

use std::io::{self, BufRead};

/// The next message, or `None` once the browser has closed the pipe.
pub fn read_message(pipe: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut message = Vec::new();
    pipe.read_until(0, &mut message)?;
    if message.pop() != Some(0) {
        return Ok(None);
    }
    replace_lone_surrogates(&mut message);
    Ok(Some(message))
}

/// JavaScript strings may hold half a surrogate pair, and Chromium passes it on. Rust strings may not.
fn replace_lone_surrogates(json: &mut [u8]) {
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match (escaped_unit(json, at), escaped_unit(json, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => {
                json[at + 2..at + 6].copy_from_slice(b"fffd");
                6
            }
            _ => 2,
        };
    }
}

fn escaped_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn splits_at_nul_and_drops_a_cut_message() {
        let mut pipe = &b"{\"a\":\"\\\\ud800\"}\0{}\0{\"cut"[..];
        assert_eq!(read_message(&mut pipe).unwrap().unwrap(), b"{\"a\":\"\\\\ud800\"}");
        assert_eq!(read_message(&mut pipe).unwrap().unwrap(), b"{}");
        assert_eq!(read_message(&mut pipe).unwrap(), None);
    }

    proptest! {
        #[test]
        fn any_javascript_string_parses(units in prop::collection::vec(prop_oneof![0xd7f0..0xe010u16, any::<u16>()], 0..12)) {
            let escaped: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
            let mut json = format!("\"{escaped}\"").into_bytes();
            replace_lone_surrogates(&mut json);
            prop_assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), String::from_utf16_lossy(&units));
        }
    }
}
