//! Cookies and storage: reading a site's, watching it, erasing it, and getting cookies onto the
//! disk.

pub(crate) mod cookies;
pub(crate) mod site_data;
pub(crate) mod watched;
