//! Gives files to a field, to a button that asks for them, or to a drop zone.

use crate::error::{Error, Result};
use crate::input::mouse::{Click, Mouse};
use crate::input::pointer::{Pointer, Purpose};
use crate::page::api::{AcceptsDrop, TakesFiles};
use crate::page::world::Handle;
use crate::settle::action::Action;
use crate::tab::frames::Frames;
use marlin_cdp::Session;
use marlin_cdp::commands::{DragEvent, SetFileInputFiles};
use marlin_cdp::types::BackendNodeId;
use marlin_snapshot::NodeKey;
use std::path::PathBuf;

/// The drag operation that copies.
const COPY: u8 = 1;

#[derive(Clone, Copy)]
pub struct Uploads<'t> {
    frames: &'t Frames,
    pointer: &'t Pointer,
}

impl<'t> Uploads<'t> {
    pub(crate) fn new(frames: &'t Frames, pointer: &'t Pointer) -> Self {
        Self { frames, pointer }
    }

    pub async fn upload(self, node: NodeKey, paths: &[PathBuf], action: &mut Action) -> Result<()> {
        let target = self.frames.resolve(node).await?;
        let files: Vec<_> = paths
            .iter()
            .map(|path| path.to_string_lossy().into_owned())
            .collect();
        if let Some(field) = target
            .call(TakesFiles {
                node: target.node(),
            })
            .await?
        {
            return set_files(&target.world.session, node.node, field.multiple, files).await;
        }
        Mouse::new(self.frames, self.pointer)
            .click_handle(&target, &Click::default())
            .await?;
        action.settle_step().await?;
        match action.take_file_chooser() {
            Some((session, chooser)) => {
                set_files(
                    &session,
                    chooser.backend_node_id,
                    chooser.mode == "selectMultiple",
                    files,
                )
                .await
            }
            None => self.drop_files(&target, files).await,
        }
    }

    async fn drop_files(self, target: &Handle, files: Vec<String>) -> Result<()> {
        let point = match self.pointer.aim(target, Purpose::Point).await {
            // It could be reached for the click, so that has brought up something else.
            Err(Error::Obstructed(..)) => return Err(Error::TakesNoFiles),
            aimed => aimed?.point,
        };
        let data = serde_json::json!({ "items": [], "files": files, "dragOperationsMask": COPY });
        let send = |r#type| {
            self.frames.session().send(DragEvent {
                r#type,
                x: point.x,
                y: point.y,
                data: data.clone(),
            })
        };
        send("dragEnter").await?;
        send("dragOver").await?;
        // The browser itself would open a file that the page does not take.
        if !target.world.call(AcceptsDrop {}).await? {
            send("dragCancel").await?;
            return Err(Error::TakesNoFiles);
        }
        send("drop").await?;
        Ok(())
    }
}

async fn set_files(
    session: &Session,
    field: BackendNodeId,
    takes_several: bool,
    files: Vec<String>,
) -> Result<()> {
    if files.len() > 1 && !takes_several {
        return Err(Error::SingleFile);
    }
    session
        .send(SetFileInputFiles {
            files,
            backend_node_id: field,
        })
        .await?;
    Ok(())
}
