//! Questions that stop a tab until somebody answers them.

pub(crate) mod resend;
