//! Linux and macOS.

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, PipeReader, PipeWriter};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn private_dir(builder: &mut DirBuilder) -> &mut DirBuilder {
    builder.mode(0o700)
}

pub fn private_file(options: &mut OpenOptions) -> &mut OpenOptions {
    options.mode(0o600)
}

/// Starts a process that outlives its parent and its parent's terminal.
#[expect(unsafe_code)]
pub fn spawn_detached(mut command: Command) -> io::Result<Child> {
    // SAFETY: `setsid` is async-signal-safe, and the closure touches no memory.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }.spawn()
}

/// Listens from now on. The future ends when the system or the user asks this process to stop.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// A process with all that it started. Dropping this kills them.
pub struct ProcessTree(Child);

impl ProcessTree {
    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// Ends when the first process has exited. It is not reaped, so its id stays ours until the drop.
    pub fn exited(&self) -> impl Future<Output = ()> + use<> {
        let pid = Pid::from_child(&self.0);
        let (done, exited) = tokio::sync::oneshot::channel::<()>();
        std::thread::spawn(move || {
            let _done = done;
            rustix::process::waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)
        });
        async move { drop(exited.await) }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

/// Chromium reads commands from descriptor 3 and answers on 4.
pub fn spawn_with_debugging_pipe(
    mut command: Command,
    reads: PipeReader,
    writes: PipeWriter,
) -> io::Result<ProcessTree> {
    let pipes =
        vec![FdMapping { parent_fd: reads.into(), child_fd: 3 }, FdMapping { parent_fd: writes.into(), child_fd: 4 }];
    command.fd_mappings(pipes).map_err(io::Error::other)?;
    command.arg("--remote-debugging-pipe").process_group(0).spawn().map(ProcessTree)
}
