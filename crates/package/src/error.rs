//! Why a package is refused.

use std::path::PathBuf;

pub(crate) const MOST_FILES: usize = 50_000;
pub(crate) const MOST_BYTES: u64 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not a folder, a .crx or a .zip")]
    Kind,
    #[error("it is a CRX{0} package, and only CRX3 is safe; get a newer one")]
    Version(u32),
    #[error("its signature does not hold, so it is damaged or has been altered")]
    Signature,
    #[error("the store sent something other than the package that it signed under that ID")]
    NotFromStore,
    #[error("it has more than {} files or {} MB", MOST_FILES, MOST_BYTES >> 20)]
    TooLarge,
    #[error("{0:?} is a link or leads out of its folder")]
    Path(PathBuf),
    #[error("its manifest.json {0}")]
    Manifest(String),
    #[error("it is a Manifest V2 extension, which the browser no longer runs")]
    ManifestV2,
    #[error("the store has no such extension for this browser ({0})")]
    NotInStore(String),
    #[error("the store's answer was not understood")]
    StoreAnswer,
    #[error("the store could not be reached: {0}")]
    Web(#[from] marlin_web::Error),
    #[error("its archive is damaged: {0}")]
    Zip(#[from] zip::result::ZipError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
