//! Starts real processes on the system that the tests run on. This program is also the child that
//! they start.

use marlin_os::{HiddenDesktop, Lock, spawn_detached, spawn_piped, write_atomically};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

const AWKWARD: [&str; 5] = ["two words", "\"quoted\"", "ends in \\", "\\\\\"", "报告"];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.first().map(String::as_str) {
        Some("browser") => pretend_to_be_a_browser(&arguments),
        Some("helper") => std::thread::park(),
        Some("launcher") => drop(
            spawn_detached(child("daemon", |command| command.stdin(Stdio::inherit()))).unwrap(),
        ),
        Some("daemon") => println!(
            "alive: {}",
            std::io::stdin().lines().next().unwrap().unwrap()
        ),
        _ => run_tests(),
    }
}

fn run_tests() {
    let folder = tempfile::tempdir().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    files_are_replaced_whole_and_locks_exclude(folder.path());
    runtime.block_on(a_browser_gets_its_pipe_and_desktop_and_dies_with_its_helpers(folder.path()));
    a_daemon_outlives_its_launcher();
    #[cfg(windows)]
    windows::app_paths_name_the_browser();
    #[cfg(windows)]
    windows::a_key_is_protected_for_the_user(folder.path());
    println!("{} passed, 0 failed", 3 + 2 * usize::from(cfg!(windows)));
}

fn child(role: &str, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    adjust(command.arg(role));
    command
}

fn files_are_replaced_whole_and_locks_exclude(folder: &Path) {
    for content in ["first", "second"] {
        write_atomically(&folder.join("file"), content.as_bytes()).unwrap();
        assert_eq!(
            std::fs::read_to_string(folder.join("file")).unwrap(),
            content
        );
    }
    let held = Lock::try_take(&folder.join("lock")).unwrap();
    assert!(held.is_some() && Lock::try_take(&folder.join("lock")).unwrap().is_none());
    drop(held);
    assert!(Lock::try_take(&folder.join("lock")).unwrap().is_some());
}

async fn a_browser_gets_its_pipe_and_desktop_and_dies_with_its_helpers(folder: &Path) {
    let desktop = (!cfg!(target_os = "macos")).then(|| HiddenDesktop::create(folder).unwrap());
    let lock = Lock::take(&folder.join("lock")).await.unwrap();
    let mut browser = spawn_piped(
        child("browser", |command| command.args(AWKWARD)),
        lock,
        desktop.as_ref(),
    )
    .unwrap();
    browser.commands.write_all(b"ping\n").unwrap();
    let answer = BufReader::new(&browser.replies)
        .lines()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(
        answer,
        format!("ping {AWKWARD:?} hidden={}", desktop.is_some())
    );
    assert!(Lock::try_take(&folder.join("lock")).unwrap().is_none());

    drop(browser.tree);
    // The helper holds the error stream too, so this ends only when both have died.
    browser.errors.read_to_end(&mut Vec::new()).unwrap();
    Lock::take(&folder.join("lock")).await.unwrap();
}

fn a_daemon_outlives_its_launcher() {
    let mut launcher = child("launcher", |command| {
        command.stdin(Stdio::piped()).stdout(Stdio::piped())
    })
    .spawn()
    .unwrap();
    let mut input = launcher.stdin.take().unwrap();
    let output = launcher.stdout.take().unwrap();
    assert!(launcher.wait().unwrap().success());
    input.write_all(b"yes\n").unwrap();
    assert_eq!(
        BufReader::new(output).lines().next().unwrap().unwrap(),
        "alive: yes"
    );
}

fn pretend_to_be_a_browser(arguments: &[String]) {
    #[cfg(unix)]
    let (commands, mut replies, is_hidden) = {
        let replies = std::fs::OpenOptions::new()
            .write(true)
            .open("/dev/fd/4")
            .unwrap();
        let is_hidden = std::env::var("XAUTHORITY").is_ok_and(|path| path.ends_with("/xauthority"));
        (
            std::fs::File::open("/dev/fd/3").unwrap(),
            replies,
            is_hidden,
        )
    };
    #[cfg(windows)]
    let (commands, mut replies, is_hidden) = windows::inherited(arguments);
    let mut helper = child("helper", |command| {
        command.stdin(Stdio::null()).stdout(Stdio::null())
    })
    .spawn()
    .unwrap();
    let command = BufReader::new(commands).lines().next().unwrap().unwrap();
    writeln!(
        replies,
        "{command} {:?} hidden={is_hidden}",
        &arguments[1..=AWKWARD.len()]
    )
    .unwrap();
    helper.wait().unwrap();
}

#[cfg(windows)]
#[expect(unsafe_code)]
mod windows {
    use std::fs::File;
    use std::os::windows::io::FromRawHandle;
    use windows_sys::Win32::System::StationsAndDesktops::{
        GetThreadDesktop, GetUserObjectInformationW, UOI_NAME,
    };
    use windows_sys::Win32::System::Threading::GetCurrentThreadId;

    /// The pipe's two ends, and whether this process is on one of Marlin's desktops.
    pub fn inherited(arguments: &[String]) -> (File, File, bool) {
        let numbers = arguments.iter().find_map(|argument| {
            argument
                .strip_prefix("--remote-debugging-io-pipes=")?
                .split_once(',')
        });
        let (reads, writes) = numbers.unwrap();
        let mut name = [0u16; 64];
        // SAFETY: the parent passed these handles for this process to own, and the buffer has the
        // size given.
        unsafe {
            let open = |number: &str| File::from_raw_handle(number.parse::<usize>().unwrap() as _);
            GetUserObjectInformationW(
                GetThreadDesktop(GetCurrentThreadId()),
                UOI_NAME,
                name.as_mut_ptr().cast(),
                128,
                std::ptr::null_mut(),
            );
            (
                open(reads),
                open(writes),
                String::from_utf16_lossy(&name).starts_with("Marlin-"),
            )
        }
    }

    pub fn a_key_is_protected_for_the_user(folder: &std::path::Path) {
        let store = marlin_os::KeyStore::of_this_system().unwrap();
        let key = b"a key that is long enough to look for";
        assert_eq!(store, marlin_os::KeyStore::Dpapi);
        store.save(folder, "01", key).unwrap();
        assert_eq!(store.load(folder, "01").unwrap(), key);
        let protected = std::fs::read(folder.join("vault-01.key")).unwrap();
        assert!(!protected.windows(key.len()).any(|part| part == key));
        std::fs::write(folder.join("vault-02.key"), protected).unwrap();
        assert!(store.load(folder, "02").is_err());
    }

    pub fn app_paths_name_the_browser() {
        let path = r"Software\Microsoft\Windows\CurrentVersion\App Paths\chrome.exe";
        let program = std::env::current_exe().unwrap();
        let key = windows_registry::CURRENT_USER.create(path).unwrap();
        let earlier = key.get_string("").ok();
        key.set_string("", format!("\"{}\"", program.display()))
            .unwrap();
        let found = marlin_os::find_browser();
        earlier
            .map_or_else(
                || key.remove_value(""),
                |earlier| key.set_string("", earlier),
            )
            .unwrap();
        assert_eq!(found, Some(program));
    }
}
