//! Fills a secret into one field, and into no other.

use crate::error::{Error, Result};
use crate::input::fields::Fields;
use crate::input::keyboard::Keyboard;
use crate::page::api::{DescribeForm, FillCode, FillPassword};
use crate::page::types::Filled;
use crate::page::world::parse_result;
use crate::tab::frames::Frames;
use marlin_snapshot::NodeKey;
use serde::de::DeserializeOwned;

#[derive(Clone, Copy)]
pub struct SecretFields<'t> {
    frames: &'t Frames,
    fields: Fields<'t>,
}

impl<'t> SecretFields<'t> {
    pub(crate) fn new(frames: &'t Frames, fields: Fields<'t>) -> Self {
        Self { frames, fields }
    }

    /// The text goes to this node's document or nowhere, since the call is addressed to that
    /// document's own world.
    pub async fn fill_secret(
        self,
        node: NodeKey,
        text: &str,
        is_code: bool,
        was_asked: bool,
    ) -> Result<Filled> {
        let field = self.frames.resolve(node).await?;
        self.fields.enter(&field).await?;
        let filling = async {
            if is_code {
                field
                    .call(FillCode {
                        field: field.node(),
                        code: text.to_owned(),
                    })
                    .await
            } else {
                field
                    .call(FillPassword {
                        field: field.node(),
                        password: text.to_owned(),
                        was_asked,
                    })
                    .await
            }
        };
        match self.frames.unless_leaving(filling).await {
            // A complete code may submit itself.
            None | Some(Err(Error::Obstructed(..))) if is_code => Ok(Filled::Filled),
            None => Err(Error::DocumentReplaced),
            Some(Ok(Filled::Filled)) => {
                // Some forms enable their button only when a key comes up.
                Keyboard::new(self.frames).press_named("Shift").await?;
                Ok(Filled::Filled)
            }
            Some(other) => other,
        }
    }

    /// Where a field's form is sent, and its other text fields. `FormDescription` in
    /// `page/api.d.ts` has the shape.
    pub async fn form_around<T: DeserializeOwned>(self, node: NodeKey) -> Result<T> {
        let field = self.frames.resolve(node).await?;
        parse_result(
            field
                .call(DescribeForm {
                    field: field.node(),
                })
                .await?,
        )
    }
}
