//! The tools. Each is listed once, in `catalog`.

mod account;
mod ask;
pub mod catalog;
mod choose;
mod emulate;
mod extensions;
mod extract;
mod har;
mod login;
mod logs;
mod markdown;
mod navigate;
mod page;
mod page_tool;
mod pictures;
mod pointer;
mod prelude;
mod read;
mod save;
mod secrets;
mod selection;
mod spec;
mod tabs;
mod typed;
mod typing;
mod unlock;
mod upload;
mod wait;

pub use account::CheckAccount;
pub use spec::Spec;
pub use wait::looks_again;
