//! A client for the update protocol that Chromium speaks with the Chrome Web Store.

use crate::error::MOST_BYTES;
use crate::{Error, Package, Result, Signer};
use marlin_web::get;
use sha2::{Digest, Sha256};
use std::path::PathBuf;
use url::Url;

pub const WEB_STORE: &str = "https://clients2.google.com/service/update2/crx";
const NAMESPACE: &str = "http://www.google.com/update2/response";

pub struct Store<'s> {
    pub address: &'s str,
    /// The store offers the newest package that this version can run.
    pub browser_version: &'s str,
}

#[derive(Debug, PartialEq)]
pub struct Offer {
    pub version: String,
    address: String,
    sha256: Option<String>,
}

/// The ID in a typed ID or in the address of a store's page.
pub fn id_in(typed: &str) -> Option<String> {
    let typed = typed.trim().to_ascii_lowercase();
    let is_id =
        |text: &&str| text.len() == 32 && text.bytes().all(|digit| (b'a'..=b'p').contains(&digit));
    let page = typed
        .trim_start_matches("https://")
        .trim_start_matches("http://");
    let path = ["chromewebstore.google.com/", "chrome.google.com/webstore/"]
        .iter()
        .find_map(|site| page.strip_prefix(site));
    let in_path = || path?.split(['?', '#']).next()?.split('/').rfind(is_id);
    Some(typed.as_str())
        .filter(is_id)
        .or_else(in_path)
        .map(str::to_owned)
}

impl Store<'_> {
    /// `None` if the store has nothing newer than `installed`.
    pub async fn offer(&self, id: &str, installed: Option<&str>) -> Result<Option<Offer>> {
        let wanted = format!(
            "id={id}&v={}&installsource=ondemand&uc",
            installed.unwrap_or("0.0.0.0")
        );
        let query = [
            ("prod", "chromecrx"),
            ("prodversion", self.browser_version),
            ("acceptformat", "crx3"),
            ("x", &wanted),
        ];
        let address =
            Url::parse_with_params(self.address, query).map_err(|_| Error::StoreAnswer)?;
        let answer = get(address.as_str(), 1 << 20, |_, _| {}).await?;
        read_offer(&String::from_utf8_lossy(&answer), id)
    }

    /// The Web Store's packages must bear its signature. Another service's need only their
    /// developer's.
    pub async fn fetch(
        &self,
        id: &str,
        offer: Offer,
        scratch: PathBuf,
        progress: impl FnMut(u64, Option<u64>),
    ) -> Result<Package> {
        let crx = get(&offer.address, MOST_BYTES, progress).await?;
        let unpack = move || {
            let is_whole = offer
                .sha256
                .is_none_or(|hash| hash.eq_ignore_ascii_case(&hex::encode(Sha256::digest(&crx))));
            if is_whole {
                Package::from_bytes(&crx, &[], &scratch)
            } else {
                Err(Error::Signature)
            }
        };
        let package = tokio::task::spawn_blocking(unpack)
            .await
            .map_err(std::io::Error::other)??;
        let is_signed = package.signer == Signer::Store
            || package.signer == Signer::Developer && self.address != WEB_STORE;
        if is_signed && package.id == id {
            Ok(package)
        } else {
            Err(Error::NotFromStore)
        }
    }
}

fn read_offer(xml: &str, id: &str) -> Result<Option<Offer>> {
    let answer = roxmltree::Document::parse(xml).map_err(|_| Error::StoreAnswer)?;
    let app = answer
        .descendants()
        .find(|node| node.has_tag_name((NAMESPACE, "app")) && node.attribute("appid") == Some(id));
    let app = app.ok_or(Error::StoreAnswer)?;
    let check = app
        .children()
        .find(|node| node.has_tag_name((NAMESPACE, "updatecheck")));
    let statuses = [
        app.attribute("status"),
        check.and_then(|check| check.attribute("status")),
    ];
    match statuses
        .into_iter()
        .flatten()
        .find(|status| *status != "ok")
    {
        Some("noupdate") => Ok(None),
        Some(status) => Err(Error::NotInStore(
            status
                .chars()
                .filter(char::is_ascii_graphic)
                .take(60)
                .collect(),
        )),
        None => {
            let attribute =
                |name| Some(check?.attribute(name)?.to_owned()).filter(|value| !value.is_empty());
            let (address, version) = attribute("codebase")
                .zip(attribute("version"))
                .ok_or(Error::StoreAnswer)?;
            Ok(Some(Offer {
                version,
                address,
                sha256: attribute("hash_sha256"),
            }))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn an_id_is_found_as_people_paste_it(id in "[a-p]{32}", name in "[a-z-]{1,20}") {
            for typed in [
                format!(" {} ", id.to_uppercase()),
                format!("https://chromewebstore.google.com/detail/{name}/{id}?hl=en"),
                format!("chrome.google.com/webstore/detail/{name}/{id}/reviews"),
            ] {
                prop_assert_eq!(id_in(&typed), Some(id.clone()));
            }
            prop_assert_eq!(id_in(&format!("https://example.org/{id}")), None);
        }

        #[test]
        fn only_an_ok_with_an_address_is_an_offer(app in "ok|error-unknownApplication", check in "ok|noupdate|error", address in "(https://a/b)?") {
            let xml = format!(r#"<gupdate xmlns="{NAMESPACE}"><app appid="a" status="{app}"><updatecheck status="{check}" codebase="{address}" version="2"/></app></gupdate>"#);
            prop_assert_eq!(matches!(read_offer(&xml, "a"), Ok(Some(_))), app == "ok" && check == "ok" && !address.is_empty());
            prop_assert!(read_offer(&xml, "b").is_err());
        }
    }
}
