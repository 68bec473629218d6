//! Windows. The standard library cannot start a process on another desktop, so that is done here.
#![expect(unsafe_code)]

use crate::HiddenDesktop;
use crate::process::ChildEnds;
use std::ffi::OsStr;
use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Console::{
    GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::*;

pub fn is_root() -> bool {
    false
}

/// The user's own data folder is private already, and what is made in it inherits that.
pub fn private_dir(builder: &mut DirBuilder) -> &mut DirBuilder {
    builder
}

pub fn private_file(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

/// That a file is open is mark enough, and a lock would keep readers out after it is renamed.
pub fn mark_in_use(_file: &File) {}

pub fn is_unused(path: &std::path::Path) -> bool {
    OpenOptions::new()
        .read(true)
        .share_mode(0)
        .open(path)
        .is_ok()
}

pub fn join_owners_session(_command: &mut Command) {}

pub fn use_one_heap() {}

pub fn return_free_memory() {}

/// An allocation past the limit ends this process.
pub fn limit_own_memory(bytes: usize) -> io::Result<()> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_PROCESS_MEMORY;
    limits.ProcessMemoryLimit = bytes;
    let job = job_with(limits)?;
    // SAFETY: both handles are open. A job lasts as long as a process is in it.
    check(unsafe { AssignProcessToJobObject(job.as_raw_handle(), GetCurrentProcess()) })
}

pub(crate) fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

pub(crate) fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// Starts a process with no console, outside the job that an agent's host may end along with the
/// agent.
pub fn spawn_detached(mut command: Command) -> io::Result<Child> {
    // A daemon that inherited our pipes would keep the agent waiting for them to close.
    for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        // SAFETY: both calls take any handle value, and fail harmlessly on a missing stream.
        unsafe { SetHandleInformation(GetStdHandle(stream), HANDLE_FLAG_INHERIT, 0) };
    }
    let detached = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
    match command
        .creation_flags(detached | CREATE_BREAKAWAY_FROM_JOB)
        .spawn()
    {
        // The job forbids leaving it. The daemon then lives as long as that job, and the next call
        // starts another.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            command.creation_flags(detached).spawn()
        }
        other => other,
    }
}

/// Listens from now on. The future ends when the user asks this process to stop.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

/// A process with all that it started, in a job. Dropping this kills them, and so does the end of
/// this process.
pub struct ProcessTree {
    id: u32,
    process: Arc<OwnedHandle>,
    job: OwnedHandle,
    _lock: File,
}

impl ProcessTree {
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Ends when the first process has exited.
    pub fn exited(&self) -> impl Future<Output = ()> + use<> {
        let process = self.process.clone();
        crate::process::when_done(move || wait_for(&process, INFINITE))
    }
}

fn wait_for(process: &OwnedHandle, milliseconds: u32) {
    // SAFETY: the handle is open for as long as it is borrowed.
    unsafe { WaitForSingleObject(process.as_raw_handle(), milliseconds) };
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        // SAFETY: the job's handle is open until this value is gone.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
        wait_for(&self.process, 5000);
    }
}

fn job_that_kills_on_close() -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    job_with(limits)
}

fn job_with(limits: JOBOBJECT_EXTENDED_LIMIT_INFORMATION) -> io::Result<OwnedHandle> {
    // SAFETY: the new handle is checked and then owned once, and the size is that of the structure
    // given.
    unsafe {
        let job = CreateJobObjectW(null(), null());
        check(i32::from(!job.is_null()))?;
        let job = OwnedHandle::from_raw_handle(job);
        let class = JobObjectExtendedLimitInformation;
        let size = size_of_val(&limits) as u32;
        check(SetInformationJobObject(
            job.as_raw_handle(),
            class,
            (&raw const limits).cast(),
            size,
        ))
        .map(|()| job)
    }
}

/// Chromium is told the numbers of the two handles that it inherits. It inherits no others but its
/// error stream.
pub(crate) fn spawn_with_debugging_pipe(
    mut command: Command,
    ends: ChildEnds,
    desktop: Option<&HiddenDesktop>,
) -> io::Result<ProcessTree> {
    let handles = [
        ends.reads.as_raw_handle(),
        ends.writes.as_raw_handle(),
        ends.errors.as_raw_handle(),
    ];
    command.arg("--remote-debugging-pipe=cbor").arg(format!(
        "--remote-debugging-io-pipes={},{}",
        handles[0] as usize, handles[1] as usize
    ));
    let program = which::which(command.get_program())
        .map_err(|_| io::Error::from(io::ErrorKind::NotFound))?;
    let mut line = command_line(std::iter::once(program.as_os_str()).chain(command.get_args()));
    let mut desktop_name = desktop.map(|desktop| wide(&desktop.name));
    let job = job_that_kills_on_close()?;

    let mut startup = STARTUPINFOEXW::default();
    startup.StartupInfo.cb = size_of_val(&startup) as u32;
    startup.StartupInfo.lpDesktop = desktop_name
        .as_mut()
        .map_or(null_mut(), |name| name.as_mut_ptr());
    startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    startup.StartupInfo.hStdError = handles[2];
    let mut started = PROCESS_INFORMATION::default();
    // SAFETY: every pointer is to a local that outlives its use, the attribute list has the size
    // that Windows asked for, and each returned handle is owned once.
    unsafe {
        handles.iter().try_for_each(|&handle| {
            check(SetHandleInformation(
                handle,
                HANDLE_FLAG_INHERIT,
                HANDLE_FLAG_INHERIT,
            ))
        })?;
        let mut size = 0;
        InitializeProcThreadAttributeList(null_mut(), 1, 0, &mut size);
        let mut attributes = vec![0usize; size.div_ceil(size_of::<usize>())];
        startup.lpAttributeList = attributes.as_mut_ptr().cast();
        check(InitializeProcThreadAttributeList(
            startup.lpAttributeList,
            1,
            0,
            &mut size,
        ))?;
        let list = startup.lpAttributeList;
        let kind = PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize;
        // It starts suspended, so that it is in the job before it can start anything.
        let flags = EXTENDED_STARTUPINFO_PRESENT | CREATE_SUSPENDED | CREATE_NO_WINDOW;
        let created = check(UpdateProcThreadAttribute(
            list,
            0,
            kind,
            handles.as_ptr().cast(),
            size_of_val(&handles),
            null_mut(),
            null(),
        ))
        .and_then(|()| {
            check(CreateProcessW(
                null(),
                line.as_mut_ptr(),
                null(),
                null(),
                TRUE,
                flags,
                null(),
                null(),
                &startup.StartupInfo,
                &mut started,
            ))
        });
        DeleteProcThreadAttributeList(list);
        created?;
        let process = OwnedHandle::from_raw_handle(started.hProcess);
        let _thread = OwnedHandle::from_raw_handle(started.hThread);
        if let Err(error) = check(AssignProcessToJobObject(
            job.as_raw_handle(),
            started.hProcess,
        )) {
            TerminateProcess(started.hProcess, 1);
            return Err(error);
        }
        ResumeThread(started.hThread);
        Ok(ProcessTree {
            id: started.dwProcessId,
            process: Arc::new(process),
            job,
            _lock: ends.lock,
        })
    }
}

/// Quotes each word so that a program's start-up code reads it back unchanged. Backslashes count
/// only before a quote.
fn command_line<'a>(words: impl Iterator<Item = &'a OsStr>) -> Vec<u16> {
    let [quote, backslash, space] = [b'"', b'\\', b' '].map(u16::from);
    let mut line = Vec::new();
    for word in words {
        line.push(quote);
        let mut backslashes = 0;
        for unit in word.encode_wide() {
            line.extend(std::iter::repeat_n(
                backslash,
                if unit == quote { backslashes + 1 } else { 0 },
            ));
            backslashes = if unit == backslash {
                backslashes + 1
            } else {
                0
            };
            line.push(unit);
        }
        line.extend(std::iter::repeat_n(backslash, backslashes).chain([quote, space]));
    }
    line.push(0);
    line
}

/// Chromium's lock here is an open file, which names nobody and ends with its holder.
pub fn profile_holder(_profile: &std::path::Path) -> Option<crate::ProfileHolder> {
    None
}
