//! An X server of the desk's own, which draws into memory.

use crate::{ProcessTree, write_atomically};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const PROTOCOL: &[u8] = b"MIT-MAGIC-COOKIE-1";

pub struct HiddenDesktop {
    display: String,
    authority: PathBuf,
    /// The server ends with its last client. This one makes it outlast the browser, and neither
    /// outlasts a killed daemon.
    client: Option<UnixStream>,
    server: ProcessTree,
}

impl HiddenDesktop {
    /// The cookie that clients must show is written into `folder`.
    pub fn create(folder: &Path) -> io::Result<Self> {
        let program =
            which::which("Xvfb").map_err(|_| io::Error::other("Xvfb is not installed"))?;
        let mut cookie = [0; 16];
        let authority = folder.join("xauthority");
        getrandom::fill(&mut cookie).map_err(|error| io::Error::other(error.to_string()))?;
        write_atomically(&authority, &authority_entry(&cookie))?;

        let (announcement, announce) = io::pipe()?;
        let mut command = Command::new(program);
        command.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-terminate",
            "-screen",
            "0",
            "1920x1200x24",
            "-auth",
        ]);
        command
            .arg(&authority)
            .stdin(Stdio::null())
            .stdout(announce)
            .stderr(Stdio::null());
        let server = ProcessTree::spawn(command)?;
        let number = BufReader::new(announcement)
            .lines()
            .next()
            .ok_or(io::Error::other("Xvfb did not start"))??;
        let mut client = connect(&number, &cookie)?;
        client.write_all(&warp_pointer_to_corner())?;
        Ok(Self {
            display: format!(":{number}"),
            authority,
            client: Some(client),
            server,
        })
    }

    pub(crate) fn receive(&self, command: &mut Command) {
        command
            .env("DISPLAY", &self.display)
            .env("XAUTHORITY", &self.authority)
            .env_remove("WAYLAND_DISPLAY");
        command.arg("--ozone-platform=x11");
    }
}

impl Drop for HiddenDesktop {
    /// Asked rather than killed, so that it removes its socket.
    fn drop(&mut self) {
        self.client = None;
        self.server.terminate();
    }
}

/// One entry for any host and display: a wildcard family, then four counted fields.
fn authority_entry(cookie: &[u8]) -> Vec<u8> {
    let field = |bytes: &[u8]| [&(bytes.len() as u16).to_be_bytes(), bytes].concat();
    [
        vec![0xff, 0xff],
        field(b""),
        field(b""),
        field(PROTOCOL),
        field(cookie),
    ]
    .concat()
}

/// The server's own pointer starts in the middle, where it would hover over the browser's page.
fn warp_pointer_to_corner() -> [u8; 24] {
    const WARP_POINTER: u8 = 41;
    let mut request = [0; 24];
    request[..4].copy_from_slice(&[WARP_POINTER, 0, 6, 0]);
    // With no window named, the last two numbers are a distance.
    request[20..].copy_from_slice(&[2000u16.to_le_bytes(); 2].concat());
    request
}

/// The opening exchange of the X protocol, version 11.
fn connect(number: &str, cookie: &[u8; 16]) -> io::Result<UnixStream> {
    let mut client = UnixStream::connect_addr(&SocketAddr::from_abstract_name(format!(
        "/tmp/.X11-unix/X{number}"
    ))?)?;
    let header = [
        b'l',
        0,
        11,
        0,
        0,
        0,
        PROTOCOL.len() as u8,
        0,
        cookie.len() as u8,
        0,
        0,
        0,
    ];
    client.write_all(&[&header, PROTOCOL, &[0, 0], cookie].concat())?;
    let mut verdict = [0];
    client.read_exact(&mut verdict)?;
    if verdict == [1] {
        Ok(client)
    } else {
        Err(io::Error::other("Xvfb refused its own cookie"))
    }
}
