//! The state that guards need between calls. `marlin-policy` gives the verdicts.

mod documents;
mod editors;
mod markup;
mod outgoing;
mod planted;
mod policy;
mod posts;
mod private;
mod restore;
mod script;
mod sites;
mod survey;
mod taint;
mod uploads;

pub(crate) use editors::EditorGuard;
pub(crate) use markup::{Given, has_markup_in_address};
pub(crate) use outgoing::{FilledPasswords, Outgoing};
pub(crate) use policy::{Policy, judged_url};
pub(crate) use posts::PostGuard;
pub(crate) use restore::RestoreGuard;
pub(crate) use script::{ScriptGuard, Visitor};
pub use sites::ScriptRule;
pub(crate) use sites::Sites;
pub(crate) use survey::{survey_for_script, survey_for_secret};
pub(crate) use uploads::{Digest, Uploads, locate_file};
