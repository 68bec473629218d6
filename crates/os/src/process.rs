//! Runs a browser with its debugging pipe.

use crate::{HiddenDesktop, Lock, system};
use std::io::{self, PipeReader, PipeWriter};
use std::path::PathBuf;
use std::process::Command;

/// What a daemon can be told without its port or token.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Signal {
    Stop,
    /// A client cannot reach it.
    Wake,
}

pub struct PipedChild {
    pub commands: PipeWriter,
    pub replies: PipeReader,
    /// What the process prints as errors. It must be drained.
    pub errors: PipeReader,
    pub tree: system::ProcessTree,
}

pub(crate) struct ChildEnds {
    pub reads: PipeReader,
    pub writes: PipeWriter,
    pub errors: PipeWriter,
    pub lock: std::fs::File,
}

/// `lock` is held until the process and all its helpers have exited.
pub fn spawn_piped(
    command: Command,
    lock: Lock,
    desktop: Option<&HiddenDesktop>,
) -> io::Result<PipedChild> {
    let (reads, commands) = io::pipe()?;
    let (replies, writes) = io::pipe()?;
    let (errors, child_errors) = io::pipe()?;
    let tree = system::spawn_with_debugging_pipe(
        command,
        ChildEnds {
            reads,
            writes,
            errors: child_errors,
            lock: lock.0,
        },
        desktop,
    )?;
    Ok(PipedChild {
        commands,
        replies,
        errors,
        tree,
    })
}

/// Runs a blocking wait on a thread of its own, which unlike a pooled one cannot hold up the
/// program's end.
pub(crate) fn when_done(wait: impl FnOnce() + Send + 'static) -> impl Future<Output = ()> {
    let (done, ended) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || {
        wait();
        done.send(())
    });
    async move { ended.await.unwrap_or_default() }
}

/// This program's path, also after its file has been replaced by a newer one.
pub fn own_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    let replaced = path
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"))
        .map(PathBuf::from);
    Ok(replaced.unwrap_or(path))
}
