//! Finds and signals a daemon. Nobody can change a file that it keeps open, and named events stand
//! in for signals.
#![expect(unsafe_code)]

use crate::Signal;
use crate::system::{check, wide};
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null;
use std::time::{Duration, Instant};
use tokio::sync::mpsc;
use windows_sys::Win32::Foundation::{
    ERROR_INVALID_PARAMETER, ERROR_SHARING_VIOLATION, FALSE, HANDLE, WAIT_OBJECT_0,
};
use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;
use windows_sys::Win32::System::Threading::{
    CreateEventW, EVENT_MODIFY_STATE, INFINITE, OpenEventW, OpenProcess, PROCESS_SYNCHRONIZE,
    PROCESS_TERMINATE, SetEvent, TerminateProcess, WaitForSingleObject,
};

const OPEN_LIMIT: Duration = Duration::from_secs(1);

/// Makes this process the one that [`Daemon::find`] finds.
pub struct PidFile {
    _file: File,
}

impl PidFile {
    pub fn hold(path: &Path) -> io::Result<Self> {
        let began = Instant::now();
        let mut file = loop {
            match OpenOptions::new()
                .write(true)
                .create(true)
                .truncate(true)
                .share_mode(FILE_SHARE_READ)
                .open(path)
            {
                // A client has it open for a moment, to see whether it is held.
                Err(error) if is_in_use(&error) && began.elapsed() < OPEN_LIMIT => {
                    std::thread::yield_now()
                }
                opened => break opened?,
            }
        };
        file.write_all(std::process::id().to_string().as_bytes())?;
        Ok(Self { _file: file })
    }
}

pub struct Daemon {
    id: u32,
    /// While this is open, no other process can be given the id.
    process: OwnedHandle,
}

impl Daemon {
    pub fn find(pid_file: &Path) -> Option<Self> {
        let id = holder(pid_file)?;
        let process = open_process(id, PROCESS_TERMINATE).ok()?;
        // It might have ended, and its id been given to another, before the handle was opened.
        (holder(pid_file) == Some(id)).then_some(Self { id, process })
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    /// Fails for a daemon in another logon session.
    pub fn signal(&self, signal: Signal) -> io::Result<()> {
        let name = event_name(self.id, signal);
        // SAFETY: the name ends in a zero and outlives the call, and the new handle is owned once.
        unsafe {
            let event = owned(OpenEventW(EVENT_MODIFY_STATE, FALSE, name.as_ptr()))?;
            check(SetEvent(event.as_raw_handle()))
        }
    }

    pub fn kill(&self) -> io::Result<()> {
        // SAFETY: the handle is open for as long as it is borrowed.
        check(unsafe { TerminateProcess(self.process.as_raw_handle(), 1) })
    }
}

/// The id in the file, if its writer still has it open.
fn holder(pid_file: &Path) -> Option<u32> {
    let refusal = OpenOptions::new().write(true).open(pid_file).err()?;
    if !is_in_use(&refusal) {
        return None;
    }
    std::fs::read_to_string(pid_file).ok()?.parse().ok()
}

fn is_in_use(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32)
}

/// The daemon's end of one kind of signal.
pub struct Signals(mpsc::UnboundedReceiver<()>);

impl Signals {
    pub fn listen(signal: Signal) -> io::Result<Self> {
        let name = event_name(std::process::id(), signal);
        // SAFETY: the name ends in a zero and outlives the call, and the new handle is owned once.
        let event = unsafe { owned(CreateEventW(null(), FALSE, FALSE, name.as_ptr())) }?;
        let (sender, receiver) = mpsc::unbounded_channel();
        std::thread::spawn(
            move || while is_signalled(&event, INFINITE) && sender.send(()).is_ok() {},
        );
        Ok(Self(receiver))
    }

    pub async fn next(&mut self) {
        if self.0.recv().await.is_none() {
            std::future::pending::<()>().await;
        }
    }
}

/// Whether any process has this id.
pub fn is_alive(pid: u32) -> bool {
    match open_process(pid, PROCESS_SYNCHRONIZE) {
        Ok(process) => !is_signalled(&process, 0),
        Err(error) => error.raw_os_error() != Some(ERROR_INVALID_PARAMETER as i32),
    }
}

fn event_name(pid: u32, signal: Signal) -> Vec<u16> {
    wide(format!("Local\\marlin-{pid}-{signal:?}"))
}

fn is_signalled(object: &OwnedHandle, milliseconds: u32) -> bool {
    // SAFETY: the handle is open for as long as it is borrowed.
    unsafe { WaitForSingleObject(object.as_raw_handle(), milliseconds) == WAIT_OBJECT_0 }
}

fn open_process(pid: u32, access: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call takes any id, and the new handle is owned once.
    unsafe { owned(OpenProcess(access, FALSE, pid)) }
}

/// # Safety
/// `handle` is null, or open and owned by nothing else.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    check(i32::from(!handle.is_null()))?;
    // SAFETY: the caller promises it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}
