//! Reaches the owner on their own desktop.

use crate::join_owners_session;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

const TOAST: &str = "$kit = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]; \
    $toast = $kit::GetTemplateContent('ToastText02'); $texts = $toast.GetElementsByTagName('text'); \
    $texts.Item(0).InnerText = 'Marlin'; $texts.Item(1).InnerText = $env:MARLIN_NOTICE; \
    $kit::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe').Show($toast)";

/// Shows a desktop notification. The text goes as an argument or a variable, never into a script or
/// markup.
pub fn notify(text: &str) -> io::Result<()> {
    let (program, arguments) = match std::env::consts::OS {
        "macos" => (
            "osascript",
            vec![
                "-e",
                "display notification (system attribute \"MARLIN_NOTICE\") with title \"Marlin\"",
            ],
        ),
        "windows" => (
            "powershell",
            vec!["-NoProfile", "-NonInteractive", "-Command", TOAST],
        ),
        // The summary, unlike the body, is never read as markup.
        _ => ("notify-send", vec!["--app-name=Marlin", "--", text]),
    };
    let mut command = Command::new(program);
    command
        .args(arguments)
        .env("MARLIN_NOTICE", text)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    join_owners_session(&mut command);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    let mut notifier = command.spawn()?;
    std::thread::spawn(move || notifier.wait());
    Ok(())
}

/// Opens a page in the owner's everyday browser.
pub fn open_in_browser(page: &Path) -> io::Result<()> {
    open::that_detached(page)
}
