//! What a `request` check asks of a request, beside its address.

use marlin_browser::Exchange;
use marlin_engine::{Failure, Result};
use marlin_snapshot::text::{clean, cut, quote_up_to};
use serde::Deserialize;
use std::fmt;

const LONGEST_METHOD: usize = 16;

#[derive(Clone, Copy, Deserialize)]
#[serde(expecting = "status must be a number, or \"2xx\"")]
pub(crate) enum Status {
    #[serde(rename = "2xx")]
    Success,
    #[serde(untagged)]
    Exactly(u16),
}

#[derive(Clone)]
pub(crate) struct Wanted {
    method: Option<String>,
    status: Option<Status>,
    /// It need not be sent, but must fit if it is.
    pub is_optional: bool,
}

impl Wanted {
    pub fn new(method: Option<String>, status: Option<Status>, is_optional: bool) -> Result<Self> {
        let method = method.map(|method| method.trim().to_ascii_uppercase());
        let is_word = |method: &String| {
            (1..=LONGEST_METHOD).contains(&method.len())
                && method.bytes().all(|byte| byte.is_ascii_alphabetic())
        };
        if !method.as_ref().is_none_or(is_word) {
            return Err(Failure::argument("method must be a word such as POST"));
        }
        match status {
            Some(Status::Exactly(..100 | 600..)) => {
                Err(Failure::argument("status must be from 100 to 599"))
            }
            _ => Ok(Self {
                method,
                status,
                is_optional,
            }),
        }
    }

    pub fn has_method_of(&self, request: &Exchange) -> bool {
        self.method
            .as_ref()
            .is_none_or(|method| method.eq_ignore_ascii_case(&request.method))
    }

    pub fn fits(&self, request: &Exchange) -> bool {
        self.has_method_of(request)
            && match self.status {
                None => has_succeeded(request),
                Some(Status::Success) => has_succeeded(request) && request.status < Some(300),
                Some(Status::Exactly(status)) => request.status == Some(status),
            }
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(method) = &self.method {
            write!(out, "{method} ")?;
        }
        out.write_str("request")?;
        match self.status {
            None => {}
            Some(Status::Success) => out.write_str(" with status 2xx")?,
            Some(Status::Exactly(status)) => write!(out, " with status {status}")?,
        }
        out.write_str(" whose address")
    }
}

/// One that its page did not wait for, such as a beacon, can end with neither a status nor a
/// failure.
pub(crate) fn has_succeeded(request: &Exchange) -> bool {
    request
        .status
        .map_or(request.finished && request.failure.is_none(), |status| {
            status < 400
        })
}

/// `POST "https://shop.example/pay", answered with 500`
pub(crate) fn describe(request: &Exchange, scrub: &dyn Fn(&str) -> String) -> String {
    let outcome = match request.status {
        Some(status) => format!("answered with {status}"),
        None if request.failure.is_some() => "which failed".into(),
        None if request.finished => "which ended with no status".into(),
        None => "with no answer yet".into(),
    };
    let method = clean(&scrub(&request.method));
    format!(
        "{} {}, {outcome}",
        cut(&method, LONGEST_METHOD),
        quote_up_to(&scrub(&request.url), 200)
    )
}
