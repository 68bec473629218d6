//! Gives files to a field, to a button that asks for them, or to a drop zone.

use crate::{Action, Click, Error, Result, Tab};
use marlin_cdp::commands::{DragEvent, SetFileInputFiles};
use marlin_snapshot::NodeKey;
use serde::Deserialize;
use std::path::PathBuf;

const COPY: u8 = 1;

#[derive(Deserialize)]
struct FileField {
    multiple: bool,
}

impl Tab {
    pub async fn upload(&self, node: NodeKey, paths: &[PathBuf], action: &mut Action) -> Result<()> {
        let target = self.resolve(node).await?;
        let files: Vec<_> = paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
        let (session, backend_node_id, multiple) = match target.call::<Option<FileField>>("takesFiles", []).await? {
            Some(field) => (target.world.session.clone(), node.node, field.multiple),
            None => {
                self.click_handle(&target, &Click::default()).await?;
                action.settle_step().await?;
                let mut chooser = None;
                self.state.send_modify(|state| chooser = state.chooser.take());
                let Some((session, opened)) = chooser else { return self.drop_files(&target, files).await };
                (session, opened.backend_node_id, opened.mode == "selectMultiple")
            }
        };
        if files.len() > 1 && !multiple {
            return Err(Error::SingleFile);
        }
        Ok(session.send(SetFileInputFiles { files, backend_node_id }).await.map(drop)?)
    }

    async fn drop_files(&self, target: &crate::page::world::Handle, files: Vec<String>) -> Result<()> {
        let point = self.aim(target, false).await?.point;
        let data = serde_json::json!({ "items": [], "files": files, "dragOperationsMask": COPY });
        let send = |r#type| self.session.send(DragEvent { r#type, x: point.x, y: point.y, data: data.clone() });
        send("dragEnter").await?;
        send("dragOver").await?;
        // The browser itself would open a file that the page does not take.
        let accepted = target.world.call("acceptsDrop", Vec::new()).await?;
        send(if accepted { "drop" } else { "dragCancel" }).await?;
        if accepted { Ok(()) } else { Err(Error::TakesNoFiles) }
    }
}
