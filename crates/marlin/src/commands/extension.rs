//! `marlin extension`. The daemon does the work, since it has the browser.

use super::owner::{prompt, require_terminal};
use crate::answer::{Answer, Outcome};
use crate::cli::ExtensionCommand;
use crate::lines;
use crate::server::Shared;
use axum::Json;
use axum::body::Body;
use marlin_engine::{Desk, Failure, OwnerDesk, Progress};
use std::path::Path;

pub async fn run(desk: &Desk, mut command: ExtensionCommand) -> Outcome {
    match &mut command {
        ExtensionCommand::List => {
            let all = desk.extensions()?;
            let text = all
                .iter()
                .map(ToString::to_string)
                .reduce(|text, line| format!("{text}\n{line}"));
            return Ok(
                Answer::success(text.unwrap_or("No extension is installed".into())).with_data(all),
            );
        }
        ExtensionCommand::Install { source, .. } => {
            require_terminal("installing an extension as the owner")?;
            if Path::new(source).exists() {
                *source = std::path::absolute(&*source)?
                    .to_string_lossy()
                    .into_owned();
            }
        }
        // An update can bring new permissions, and a folder's content may be an agent's.
        ExtensionCommand::Update { .. } => require_terminal("updating extensions")?,
        ExtensionCommand::Remove { extension } => {
            require_terminal("removing an extension")?;
            let found = desk.extension(extension)?;
            if found.is_wallet()
                && prompt(&format!(
                    "This erases the keys of {found}. Remove it? [y/n]"
                ))? != Some(true)
            {
                return Ok(Answer::success("Nothing was removed"));
            }
        }
    }
    let bar = crate::install::progress::bar("Downloading".into());
    let show = |(received, total)| {
        bar(received, total);
        Ok(())
    };
    lines::follow(desk, "/owner/extensions", &command, show).await
}

pub async fn serve(server: Shared, Json(command): Json<ExtensionCommand>) -> Body {
    lines::stream(|_, on_event| async move {
        let done = carry_out(&server.engine.for_owner(), command, |received, total| {
            on_event((received, total))
        })
        .await;
        done.map_or_else(|failure| failure, Answer::success)
    })
}

async fn carry_out(
    owner: &OwnerDesk,
    command: ExtensionCommand,
    mut progress: impl Progress,
) -> Outcome<String> {
    Ok(match command {
        ExtensionCommand::Install { source, wallet } => {
            format!(
                "Installed {}",
                owner
                    .install_extension(&source, wallet.as_deref(), progress)
                    .await?
            )
        }
        ExtensionCommand::Remove { extension } => {
            format!("Removed {}", owner.remove_extension(&extension).await?)
        }
        ExtensionCommand::Update { extension } => {
            let ids = extension.map_or_else(
                || owner.extensions().into_iter().map(|one| one.id).collect(),
                |one| vec![one],
            );
            let mut lines = Vec::new();
            let mut failed = None;
            // One that fails does not hold the others back.
            for id in ids {
                match owner.update_extension(&id, &mut progress).await {
                    Ok(updated) => {
                        lines.extend(updated.map(|extension| format!("Updated {extension}")))
                    }
                    Err(failure) => {
                        lines.push(format!("{id} was not updated: {failure}"));
                        failed.get_or_insert(failure.code());
                    }
                }
            }
            if let Some(code) = failed {
                return Err(Answer::failure(code, lines.join("\n")));
            }
            if lines.is_empty() {
                "Nothing is newer".into()
            } else {
                lines.join("\n")
            }
        }
        ExtensionCommand::List => {
            return Err(Failure::BadArgument("the list is read from its file".into()).into());
        }
    })
}
