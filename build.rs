//! Rebuilds the binary when a file that is built into it changes.

fn main() {
    // `fuzz/instrument` sets it.
    println!("cargo::rustc-check-cfg=cfg(fuzzing)");
    for folder in [
        "suites", "prompts", "models", "games", "schemas", "examples",
    ] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
