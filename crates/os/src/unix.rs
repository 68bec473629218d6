//! Linux and macOS.

use crate::process::ChildEnds;
use crate::{HiddenDesktop, ProfileHolder};
use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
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

/// Lasts until the file is closed. On a file system without locks, no file counts as unused.
pub fn mark_in_use(file: &File) {
    drop(file.lock());
}

pub fn is_unused(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock().is_ok())
}

/// Starts a process that outlives its parent and its parent's terminal.
#[expect(unsafe_code)]
pub fn spawn_detached(mut command: Command) -> io::Result<Child> {
    // SAFETY: `setsid` is async-signal-safe, and the closure touches no memory.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }.spawn()
}

/// Listens from now on. The future ends when the system or the user asks this process to stop.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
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
    pub(crate) fn spawn(mut command: Command) -> io::Result<Self> {
        command.process_group(0).spawn().map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// Ends when the first process has exited.
    pub fn exited(&self) -> impl Future<Output = ()> + use<> {
        let pid = Pid::from_child(&self.0);
        crate::process::when_done(move || wait_for(pid))
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn terminate(&self) {
        let _ = rustix::process::kill_process(Pid::from_child(&self.0), Signal::TERM);
        wait_for(Pid::from_child(&self.0));
    }
}

/// The process is not reaped, so its id stays ours until the tree is dropped.
fn wait_for(pid: Pid) {
    let _ = rustix::process::waitid(
        WaitId::Pid(pid),
        WaitIdOptions::EXITED | WaitIdOptions::NOWAIT,
    );
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

/// Chromium reads commands from descriptor 3 and answers on 4. Its helpers inherit the lock as
/// their standard input.
pub(crate) fn spawn_with_debugging_pipe(
    mut command: Command,
    ends: ChildEnds,
    desktop: Option<&HiddenDesktop>,
) -> io::Result<ProcessTree> {
    let pipes = [(ends.reads.into(), 3), (ends.writes.into(), 4)];
    command
        .fd_mappings(
            pipes
                .map(|(parent_fd, child_fd)| FdMapping {
                    parent_fd,
                    child_fd,
                })
                .into(),
        )
        .map_err(io::Error::other)?;
    command
        .arg("--remote-debugging-pipe=cbor")
        .stdin(ends.lock)
        .stdout(Stdio::null())
        .stderr(ends.errors);
    if let Some(desktop) = desktop {
        desktop.receive(&mut command);
    }
    ProcessTree::spawn(command)
}

/// Some agent hosts strip the variables that lead to the user's screen and message bus. This puts
/// back the usual ones.
pub fn join_owners_session(command: &mut Command) {
    let is_set = |name: &str| std::env::var_os(name).is_some();
    let runtime = std::env::var_os("XDG_RUNTIME_DIR").map_or_else(
        || format!("/run/user/{}", rustix::process::geteuid().as_raw()).into(),
        PathBuf::from,
    );
    if runtime.exists() {
        command.env("XDG_RUNTIME_DIR", &runtime);
    }
    if !is_set("DBUS_SESSION_BUS_ADDRESS") && runtime.join("bus").exists() {
        command.env(
            "DBUS_SESSION_BUS_ADDRESS",
            format!("unix:path={}/bus", runtime.display()),
        );
    }
    if is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") {
    } else if runtime.join("wayland-0").exists() {
        command
            .env("WAYLAND_DISPLAY", "wayland-0")
            .env("XDG_SESSION_TYPE", "wayland");
    } else if cfg!(target_os = "linux") {
        command.env("DISPLAY", ":0");
    }
}

/// Chromium's lock is a link to `HOST-PID`.
pub fn profile_holder(profile: &Path) -> Option<ProfileHolder> {
    let lock = profile.join("SingletonLock");
    let target = std::fs::read_link(&lock).ok()?;
    let (host, pid) = target.to_str()?.rsplit_once('-')?;
    if host.as_bytes() != rustix::system::uname().nodename().to_bytes() {
        return Some(ProfileHolder::OtherMachine {
            host: host.into(),
            lock,
        });
    }
    let pid: u32 = pid.parse().ok()?;
    rustix::process::test_kill_process(Pid::from_raw(pid.try_into().ok()?)?)
        .ok()
        .map(|()| ProfileHolder::Process(pid))
}

/// glibc gives back the end of its first heap only. Call this before any thread starts.
pub fn use_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    // SAFETY: no other thread is allocating.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// An allocation past the limit ends this process, and leaves no core file. macOS does not enforce
/// it.
pub fn limit_own_memory(bytes: usize) -> io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    for (resource, most) in [(Resource::Core, 0), (Resource::Data, bytes as u64)] {
        let most = Some(
            getrlimit(resource)
                .maximum
                .map_or(most, |given| given.min(most)),
        );
        match setrlimit(
            resource,
            Rlimit {
                current: most,
                maximum: most,
            },
        ) {
            Err(error) if cfg!(target_os = "linux") => return Err(error.into()),
            _ => {}
        }
    }
    Ok(())
}

/// glibc keeps what a large page took, unless it is asked to give it back.
pub fn return_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    // SAFETY: it has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}
