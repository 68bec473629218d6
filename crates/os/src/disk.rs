//! How full a disk is.

use std::io;
use std::path::Path;

#[derive(Debug, Clone, Copy)]
pub struct DiskSpace {
    /// Bytes that an ordinary user can still write.
    pub free: u64,
    pub total: u64,
}

impl DiskSpace {
    /// Of the disk that holds a path, or would hold it.
    pub fn at(path: &Path) -> io::Result<Self> {
        let disk = fs4::statvfs(path.ancestors().find(|path| path.exists()).unwrap_or(path))?;
        // Some network file systems give zero for both.
        if disk.total_space() == 0 {
            return Err(io::ErrorKind::Unsupported.into());
        }
        Ok(Self {
            free: disk.available_space(),
            total: disk.total_space(),
        })
    }
}
