//! A desktop object of the desk's own. Windows on it are never shown and cannot take the user's
//! focus.
#![expect(unsafe_code)]

use crate::system::wide;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;
use std::ptr::null;
use windows_sys::Win32::Foundation::GENERIC_ALL;
use windows_sys::Win32::System::StationsAndDesktops::{CloseDesktop, CreateDesktopW};

pub struct HiddenDesktop {
    pub(crate) name: String,
    /// An address-sized number, which unlike a pointer may move between threads.
    handle: usize,
}

impl HiddenDesktop {
    /// `folder` gives the desktop its name, so that each desk has its own.
    pub fn create(folder: &Path) -> io::Result<Self> {
        let mut hasher = DefaultHasher::new();
        folder.hash(&mut hasher);
        let name = format!("Marlin-{:x}", hasher.finish());
        // SAFETY: the name ends in NUL and outlives the call, and the other pointers may be null.
        let handle =
            unsafe { CreateDesktopW(wide(&name).as_ptr(), null(), null(), 0, GENERIC_ALL, null()) };
        if handle.is_null() {
            Err(io::Error::last_os_error())
        } else {
            Ok(Self {
                name,
                handle: handle as usize,
            })
        }
    }
}

impl Drop for HiddenDesktop {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and this is its only close.
        unsafe { CloseDesktop(self.handle as _) };
    }
}
