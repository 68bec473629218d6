//! Tells the program which target it was built for, so that it updates itself from the right
//! archive.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!(
        "cargo::rustc-env=MARLIN_TARGET={}",
        std::env::var("TARGET").expect("Cargo sets it")
    );
}
