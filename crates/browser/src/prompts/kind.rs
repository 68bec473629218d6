//! What a page can ask the browser for.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RequestKind {
    Location,
    Camera,
    Microphone,
    CameraAndMicrophone,
    Notifications,
    Midi,
    Idle,
    Fonts,
    Screens,
    Passkey,
    NewPasskey,
    Usb,
    Bluetooth,
    Serial,
    Hid,
    ScreenCapture,
    Color,
    Identity,
    Payment,
    Share,
    Install,
    ProtocolHandler,
    OpenFile,
    SaveFile,
    Folder,
    WriteFile,
    Program,
    LocalNetwork,
}

impl RequestKind {
    /// The names under which the browser keeps the answer. A chooser has none.
    pub(super) fn permissions(self) -> &'static [&'static str] {
        match self {
            Self::Location => &["geolocation"],
            Self::Camera => &["camera"],
            Self::Microphone => &["microphone"],
            Self::CameraAndMicrophone => &["camera", "microphone"],
            Self::Notifications => &["notifications"],
            Self::Midi => &["midi"],
            Self::Idle => &["idle-detection"],
            Self::Fonts => &["local-fonts"],
            Self::Screens => &["window-management"],
            _ => &[],
        }
    }

    pub fn is_permission(self) -> bool {
        !self.permissions().is_empty()
    }

    /// Whether a yes can lead anywhere. A chooser needs a window that somebody sees, but a security
    /// key is touched without one.
    pub(super) fn can_be_allowed(self, is_visible: bool) -> bool {
        match self {
            Self::Passkey | Self::NewPasskey => true,
            Self::Usb | Self::Bluetooth | Self::Serial | Self::Hid | Self::ScreenCapture => {
                is_visible
            }
            other => other.is_permission(),
        }
    }

    /// Whether it gives the page nothing of the owner's or of the machine's.
    pub fn is_harmless(self) -> bool {
        self == Self::Notifications
    }

    /// The words after "asks to".
    pub fn purpose(self) -> &'static str {
        match self {
            Self::Location => "know the location",
            Self::Camera => "use the camera",
            Self::Microphone => "use the microphone",
            Self::CameraAndMicrophone => "use the camera and the microphone",
            Self::Notifications => "show notifications",
            Self::Midi => "use MIDI devices",
            Self::Idle => "know when the computer is in use",
            Self::Fonts => "list the installed fonts",
            Self::Screens => "manage windows on all screens",
            Self::Passkey => "use a passkey",
            Self::NewPasskey => "create a passkey",
            Self::Usb => "connect to a USB device",
            Self::Bluetooth => "connect to a Bluetooth device",
            Self::Serial => "connect to a serial port",
            Self::Hid => "connect to a HID device",
            Self::ScreenCapture => "capture the screen",
            Self::Color => "pick a colour from the screen",
            Self::Identity => "sign in through the browser's account chooser",
            Self::Payment => "open the browser's payment sheet",
            Self::Share => "share",
            Self::Install => "install itself as an app",
            Self::ProtocolHandler => "handle all links to",
            Self::OpenFile => "open a file",
            Self::SaveFile => "save a file through the system's picker",
            Self::Folder => "open a folder",
            Self::WriteFile => "write to the uploaded file",
            Self::LocalNetwork => "reach this machine or its network",
            Self::Program => "open another program at",
        }
    }
}
