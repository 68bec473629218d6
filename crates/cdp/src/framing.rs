//! The pipe's wire format, to and from JSON. It is Chromium's own dialect of CBOR, which spares the
//! browser a conversion that takes about a quarter of a large capture's time.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minicbor::data::Type;
use minicbor::decode::Error;
use minicbor::{Decoder, Encoder};
use serde_json::Value;
use std::io::{self, Read};

/// Every map is wrapped: tag 24, and a byte string whose length takes the next four bytes.
const ENVELOPE: [u8; 3] = [0xd8, 24, 0x5a];
const HEADER: usize = ENVELOPE.len() + 4;
/// Untagged bytes are UTF-16.
const BINARY_TAG: u64 = 22;

/// A longer message is read only if it is wanted, since a page can make a string of 500 MB in one
/// line.
const LONG_MESSAGE: usize = 16 << 20;

/// The message of the refusal that stands in for a reply which was not read.
pub const TOO_LONG: &str = "its answer is longer than 16 MB";

/// What the first bytes of a message tell.
pub enum Subject<'m> {
    Reply(u64),
    Event(&'m str),
}

/// The next message as JSON. An error means that the browser has closed the pipe, or is not to be
/// understood. A long reply that is not wanted becomes an error reply, and a long event an empty
/// message.
pub fn read_message(
    pipe: &mut impl Read,
    wants_long: impl Fn(&Subject) -> bool,
) -> io::Result<Vec<u8>> {
    let mut header = [0; HEADER];
    pipe.read_exact(&mut header)?;
    let length = header
        .strip_prefix(&ENVELOPE)
        .and_then(|length| length.try_into().ok());
    let length = u32::from_be_bytes(length.ok_or(io::ErrorKind::InvalidData)?) as usize;
    let start = length.min(64);
    let mut body = vec![0; start];
    pipe.read_exact(&mut body)?;
    if length > LONG_MESSAGE
        && let Some(subject) = subject_of(&body).filter(|subject| !wants_long(subject))
    {
        io::copy(&mut pipe.take((length - start) as u64), &mut io::sink())?;
        return Ok(match subject {
            Subject::Reply(id) => serde_json::json!({ "id": id, "error": { "message": TOO_LONG } })
                .to_string()
                .into(),
            Subject::Event(_) => b"{}".into(),
        });
    }
    body.resize(length, 0);
    pipe.read_exact(&mut body[start..])?;
    let mut json = Vec::with_capacity(body.len() + body.len() / 4);
    to_json(&mut Decoder::new(&body), &mut json).map_err(io::Error::other)?;
    Ok(json)
}

fn subject_of(start: &[u8]) -> Option<Subject<'_>> {
    let mut cbor = Decoder::new(start);
    cbor.map().ok()?;
    match cbor.str().ok()? {
        "id" => cbor.u64().ok().map(Subject::Reply),
        "method" => cbor.str().ok().map(Subject::Event),
        _ => None,
    }
}

fn to_json(cbor: &mut Decoder, json: &mut Vec<u8>) -> Result<(), Error> {
    let written = match cbor.datatype()? {
        kind @ (Type::MapIndef | Type::ArrayIndef) => {
            let is_map = kind == Type::MapIndef;
            cbor.set_position(cbor.position() + 1);
            json.push(if is_map { b'{' } else { b'[' });
            let mut count = 0;
            while cbor.datatype()? != Type::Break {
                json.extend((count > 0).then_some(if is_map && count % 2 == 1 {
                    b':'
                } else {
                    b','
                }));
                to_json(cbor, json)?;
                count += 1;
            }
            cbor.set_position(cbor.position() + 1);
            json.push(if is_map { b'}' } else { b']' });
            Ok(())
        }
        Type::Tag if cbor.tag()?.as_u64() == BINARY_TAG => {
            serde_json::to_writer(json, &STANDARD.encode(cbor.bytes()?))
        }
        Type::Tag => return to_json(&mut Decoder::new(cbor.bytes()?), json),
        // JavaScript strings may hold half a surrogate pair, and a server's may be no UTF-8. Rust
        // strings may not.
        Type::Bytes => {
            let units: Vec<_> = cbor
                .bytes()?
                .as_chunks()
                .0
                .iter()
                .map(|&unit| u16::from_le_bytes(unit))
                .collect();
            serde_json::to_writer(json, &String::from_utf16_lossy(&units))
        }
        Type::String => serde_json::to_writer(json, cbor.str().unwrap_or("\u{fffd}")),
        Type::Bool => serde_json::to_writer(json, &cbor.bool()?),
        Type::Null => serde_json::to_writer(json, &cbor.null()?),
        Type::F64 => match cbor.f64()? {
            whole if whole as i64 as f64 == whole => serde_json::to_writer(json, &(whole as i64)),
            other => serde_json::to_writer(json, &other),
        },
        _ => serde_json::to_writer(json, &cbor.i64()?),
    };
    written.map_err(Error::custom)
}

pub fn to_wire(message: &Value) -> Vec<u8> {
    let mut cbor = Encoder::new(Vec::new());
    encode(message, &mut cbor).expect("a vector takes any bytes");
    cbor.into_writer()
}

fn encode(
    value: &Value,
    cbor: &mut Encoder<Vec<u8>>,
) -> Result<(), minicbor::encode::Error<std::convert::Infallible>> {
    let start = cbor.writer().len();
    if value.is_array() || value.is_object() {
        cbor.writer_mut().extend(ENVELOPE.into_iter().chain([0; 4]));
    }
    match value {
        Value::Null => return cbor.null().map(drop),
        Value::Bool(value) => return cbor.bool(*value).map(drop),
        Value::String(text) => return cbor.str(text).map(drop),
        // Chromium's integers have 32 bits.
        Value::Number(number) => {
            let number = number.as_f64().unwrap_or_default();
            return if f64::from(number as i32) == number {
                cbor.i32(number as i32)
            } else {
                cbor.f64(number)
            }
            .map(drop);
        }
        Value::Array(items) => {
            cbor.begin_array()?;
            for item in items {
                encode(item, cbor)?;
            }
        }
        Value::Object(members) => {
            cbor.begin_map()?;
            for (key, member) in members {
                encode(member, cbor.str(key)?)?;
            }
        }
    }
    let bytes = cbor.end()?.writer_mut();
    let length = (bytes.len() - start - HEADER) as u32;
    bytes[start + ENVELOPE.len()..start + HEADER].copy_from_slice(&length.to_be_bytes());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    fn read(content: &[u8]) -> Value {
        let wire = [
            &ENVELOPE,
            &(content.len() as u32).to_be_bytes()[..],
            content,
        ]
        .concat();
        serde_json::from_slice(&read_message(&mut &*wire, |_| true).unwrap()).unwrap()
    }

    #[test]
    fn binary_is_base64_and_what_json_lacks_is_replaced() {
        assert_eq!(
            read(b"\xbf\x61a\xd6\x43abc\x61b\x61\xff\x61c\xfb\x7f\xf0\0\0\0\0\0\0\xff"),
            json!({ "a": "YWJj", "b": "\u{fffd}", "c": null })
        );
    }

    #[test]
    fn a_long_reply_that_nobody_wants_is_passed_over() {
        let wire = [
            json!({ "id": 7, "result": "x".repeat(LONG_MESSAGE) }),
            json!({ "id": 8 }),
        ]
        .map(|message| to_wire(&message));
        let wire = wire.concat();
        let mut pipe = wire.as_slice();
        let mut next = || {
            serde_json::from_slice::<Value>(&read_message(&mut pipe, |_| false).unwrap()).unwrap()
        };
        assert_eq!(next(), json!({ "id": 7, "error": { "message": TOO_LONG } }));
        assert_eq!(next(), json!({ "id": 8 }));
    }

    fn values() -> impl Strategy<Value = Value> {
        let number = prop_oneof![
            (-1i64 << 40..1 << 40).prop_map(Value::from),
            (-99..99).prop_map(|n| json!(f64::from(n) + 0.5))
        ];
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            ".{0,30}".prop_map(Value::from),
            number
        ];
        leaf.prop_recursive(3, 20, 4, |inner| {
            let members =
                prop::collection::vec((".{0,3}", inner.clone()), 0..4).prop_map(Value::from_iter);
            prop_oneof![
                members,
                prop::collection::vec(inner, 0..4).prop_map(Value::from)
            ]
        })
    }

    proptest! {
        #[test]
        fn a_message_comes_back_whole_or_not_at_all(value in values(), cut: prop::sample::Index) {
            let message = json!({ "value": value });
            let wire = to_wire(&message);
            prop_assert_eq!(serde_json::from_slice::<Value>(&read_message(&mut &*wire, |_| true).unwrap()).unwrap(), message);
            prop_assert!(read_message(&mut &wire[..cut.index(wire.len())], |_| true).is_err());
        }

        #[test]
        fn any_javascript_string_is_read(units in prop::collection::vec(prop_oneof![0xd7f0..0xe010u16, any::<u16>()], 0..11)) {
            let bytes = units.iter().flat_map(|unit| unit.to_le_bytes());
            let content: Vec<_> = std::iter::once(0x40 + 2 * units.len() as u8).chain(bytes).collect();
            prop_assert_eq!(read(&content), String::from_utf16_lossy(&units));
        }
    }
}
