//! The browser's warning about a site's certificate. Going on from it is the only way to make the
//! browser accept one certificate for one host.

use crate::error::{Error, Result};
use crate::page::world::{World, parse_result, returned};

use crate::tab::frames::Frames;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use marlin_cdp::commands::Evaluate;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::sync::Arc;

/// The warning's own data. It cannot be overridden where the site has asked for HSTS.
const READ: &str = "(({ overridable, errorCode, pem, subject, issuer }) =>
    overridable && pem ? { errorCode, pem, subject, issuer } : null)(window.loadTimeDataRaw ?? {})";

pub struct CertificateWarning<'t> {
    /// Such as `net::ERR_CERT_AUTHORITY_INVALID`.
    pub problem: String,
    pub subject: String,
    pub issuer: String,
    /// SHA-256, as OpenSSL prints it.
    pub fingerprint: String,
    /// Of the address that failed.
    pub url: String,
    frames: &'t Frames,
    world: Arc<World>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shown {
    error_code: String,
    pem: String,
    subject: String,
    issuer: String,
}

impl<'t> CertificateWarning<'t> {
    /// `None` unless the top document is such a warning, and offers a way on.
    pub(crate) async fn read(
        frames: &'t Frames,
        unreachable_url: impl Fn() -> Option<String>,
    ) -> Result<Option<Self>> {
        let world = frames.read(|tree| {
            let top = tree.top();
            top.world
                .clone()
                .filter(|_| top.url.starts_with("chrome-error:"))
        });
        let Some((world, url)) = world.zip(unreachable_url()) else {
            return Ok(None);
        };
        // This fails if the document has gone since, so the address is that of this warning.
        let shown: Option<Shown> = parse_result(evaluate(&world, READ).await?)?;
        Ok(shown.and_then(|shown| {
            Some(Self {
                fingerprint: fingerprint_of(&shown.pem)?,
                problem: shown.error_code,
                subject: shown.subject,
                issuer: shown.issuer,
                url,
                frames,
                world,
            })
        }))
    }

    /// The browser stores the exception, and loads the page.
    pub async fn proceed(self) -> Result<()> {
        self.frames.expect_navigation();
        evaluate(&self.world, "certificateErrorPageController.proceed()").await?;
        Ok(())
    }
}

async fn evaluate(world: &World, expression: &str) -> Result<Value> {
    let context = world.main_context.get().ok_or(Error::DocumentReplaced)?;
    let command = Evaluate {
        expression: expression.into(),
        return_by_value: true,
        unique_context_id: Some(context.clone()),
        ..Evaluate::default()
    };
    Ok(returned(world.session.send(command).await)?.value)
}

/// Of the first certificate in a chain, which is the site's own.
fn fingerprint_of(pem: &str) -> Option<String> {
    let body: String = pem.split("-----").nth(2)?.split_whitespace().collect();
    let digest = Sha256::digest(STANDARD.decode(body).ok()?);
    let pairs: Vec<_> = digest.iter().map(|byte| format!("{byte:02X}")).collect();
    Some(pairs.join(":"))
}
