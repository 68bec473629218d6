//! Runs a browser with its debugging pipe.

use crate::{Lock, system};
use std::io::{self, PipeReader, PipeWriter};
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub struct PipedChild {
    pub commands: PipeWriter,
    pub replies: PipeReader,
    /// What the process prints as errors. It must be drained.
    pub errors: PipeReader,
    pub tree: system::ProcessTree,
}

/// The process and its helpers inherit `lock` and hold it until the last of them has exited.
pub fn spawn_piped(mut command: Command, lock: Lock) -> io::Result<PipedChild> {
    let (child_reads, commands) = io::pipe()?;
    let (replies, child_writes) = io::pipe()?;
    let (errors, child_errors) = io::pipe()?;
    command.stdin(lock.0).stdout(Stdio::null()).stderr(child_errors);
    let tree = system::spawn_with_debugging_pipe(command, child_reads, child_writes)?;
    Ok(PipedChild { commands, replies, errors, tree })
}

/// This program's path, also after its file has been replaced by a newer one.
pub fn own_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    let replaced = path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from);
    Ok(replaced.unwrap_or(path))
}
