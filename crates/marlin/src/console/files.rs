//! The console's files, which are built into the program.

macro_rules! files {
    ($($path:literal $name:literal $kind:literal,)*) => {
        [$(($path, concat!($kind, "; charset=utf-8"), include_str!(concat!("../../console/", $name)))),*]
    };
}

/// Each file's path, type and content.
pub(super) const FILES: &[(&str, &str, &str)] = &files! {
    "/ctl" "index.html" "text/html",
    "/view" "index.html" "text/html",
    "/console/style.css" "style.css" "text/css",
    "/console/icon.svg" "icon.svg" "image/svg+xml",
    "/console/main.js" "main.js" "text/javascript",
    "/console/chat.js" "chat.js" "text/javascript",
    "/console/dom.js" "dom.js" "text/javascript",
    "/console/input.js" "input.js" "text/javascript",
    "/console/link.js" "link.js" "text/javascript",
    "/console/cards.js" "cards.js" "text/javascript",
    "/console/activity.js" "activity.js" "text/javascript",
    "/console/settings.js" "settings.js" "text/javascript",
    "/console/screen.js" "screen.js" "text/javascript",
    "/console/side-panel.js" "side-panel.js" "text/javascript",
    "/console/vault.js" "vault.js" "text/javascript",
    "/console/update.js" "update.js" "text/javascript",
    "/console/wallet.js" "wallet.js" "text/javascript",
    "/console/words.js" "words.js" "text/javascript",
};
