//! Fills a secret into one field, and tells whether a site's idea of its visitor has changed.

use crate::page::world::value;
use crate::{Error, Result, Tab};
use marlin_cdp::commands::GetCookies;
use marlin_snapshot::NodeKey;
use serde::Deserialize;
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Filled {
    Filled,
    WrongField,
    /// The field did not hold it afterwards, and has been cleared.
    Differs,
}

impl Tab {
    /// The security origin of a node's document. A sandboxed one has `://`.
    pub fn origin_at(&self, node: NodeKey) -> Option<String> {
        self.origin_of(&self.world_of(node).ok()?.frame_id)
    }

    pub fn mark_password_in(&self, node: NodeKey) {
        self.world_of(node).iter().for_each(|world| self.note_typed_password(world, "", false));
    }

    /// The text goes to this node's document or nowhere, since the call is addressed to that document's own world.
    pub async fn fill_secret(&self, node: NodeKey, text: &str, is_code: bool, was_asked: bool) -> Result<Filled> {
        let field = self.resolve(node).await?;
        self.while_aiming(self.enter_field(&field)).await?;
        let filling = field.call(if is_code { "fillCode" } else { "fillPassword" }, [value(text), value(was_asked)]);
        match self.unless_leaving(filling).await {
            // A complete code may submit itself.
            None | Some(Err(Error::Obstructed(..))) if is_code => Ok(Filled::Filled),
            None => Err(Error::DocumentReplaced),
            // Some forms enable their button only when a key comes up.
            Some(Ok(Filled::Filled)) => self.press_named("Shift").await.map(|()| Filled::Filled),
            Some(other) => other,
        }
    }

    pub async fn form_around<T: serde::de::DeserializeOwned>(&self, node: NodeKey) -> Result<T> {
        self.resolve(node).await?.call("describeForm", []).await
    }

    /// What the focused field or editor holds, for each frame. It is not scrubbed.
    pub async fn focused_texts(&self) -> Vec<String> {
        let answers = self.unless_leaving(self.ask_all(|world| world.call::<String>("focusedText", Vec::new()))).await;
        answers.into_iter().flatten().filter_map(|(_, text)| text).collect()
    }

    pub fn move_caret_to_end(&self) {
        self.worlds().iter().for_each(|world| world.call_no_reply("moveCaretToEnd"));
    }

    pub async fn clear_field(&self, node: NodeKey) -> Result<()> {
        self.resolve(node).await?.call("clearField", []).await
    }

    /// A number for each cookie and stored key of the page that is named like a session's. None of them leaves here.
    pub async fn session_marks(&self) -> Result<HashSet<u64>> {
        let cookies = self.session.send(GetCookies {}).await?.cookies;
        let cookies = cookies.into_iter().filter(|cookie| names_a_session(&cookie.name));
        let cookies = cookies.map(|cookie| cookie.name + &cookie.value);
        let keys = self
            .ask_all(|world| {
                world.call::<Vec<String>>("() => [localStorage, sessionStorage].flatMap(Object.keys)", Vec::new())
            })
            .await;
        let marks = cookies
            .chain(keys.into_iter().flat_map(|(_, keys)| keys.unwrap_or_default()).filter(|key| names_a_session(key)));
        Ok(marks.map(|mark| BuildHasherDefault::<DefaultHasher>::default().hash_one(mark)).collect())
    }
}

fn names_a_session(name: &str) -> bool {
    let name = name.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    has(&["sess", "sid", "auth", "token", "jwt", "login", "logged", "user"])
        && !has(&["csrf", "xsrf", "fail", "attempt"])
}
