//! Finds and signals a daemon. The kernel names the holder of a record lock, so no file's content
//! has to be believed.

use crate::{Signal, append_private};
use rustix::fs::FlockOperation;
use rustix::process::{self, Flock, FlockType, Pid, kill_process};
use std::fs::File;
use std::io;
use std::path::Path;
use tokio::signal::unix::{self, SignalKind};

/// Makes this process the one that [`Daemon::find`] finds. It must not open the file again, which
/// would end the lock.
pub struct PidFile {
    _file: File,
}

impl PidFile {
    pub fn hold(path: &Path) -> io::Result<Self> {
        let file = append_private(path)?;
        rustix::fs::fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive)?;
        Ok(Self { _file: file })
    }
}

pub struct Daemon(Pid);

impl Daemon {
    /// `None` also for one in another PID namespace.
    pub fn find(pid_file: &Path) -> Option<Self> {
        let file = File::open(pid_file).ok()?;
        let held = process::fcntl_getlk(&file, &Flock::from(FlockType::WriteLock)).ok()??;
        // A negative id would signal a whole group.
        held.pid
            .filter(|pid| pid.as_raw_nonzero().get() > 0)
            .map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.as_raw_nonzero().get().unsigned_abs()
    }

    /// A suspended daemon is resumed, so that it can answer.
    pub fn signal(&self, signal: Signal) -> io::Result<()> {
        let signal = match signal {
            Signal::Stop => process::Signal::TERM,
            Signal::Wake => process::Signal::USR1,
        };
        kill_process(self.0, process::Signal::CONT)?;
        Ok(kill_process(self.0, signal)?)
    }

    pub fn kill(&self) -> io::Result<()> {
        Ok(kill_process(self.0, process::Signal::KILL)?)
    }
}

/// The daemon's end of one kind of signal.
pub struct Signals(unix::Signal);

impl Signals {
    pub fn listen(signal: Signal) -> io::Result<Self> {
        let kind = match signal {
            Signal::Stop => SignalKind::terminate(),
            Signal::Wake => SignalKind::user_defined1(),
        };
        unix::signal(kind).map(Self)
    }

    pub async fn next(&mut self) {
        self.0.recv().await;
    }
}

/// Whether any process has this id.
pub fn is_alive(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}
