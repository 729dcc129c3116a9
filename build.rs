//! Rebuilds the binary when a file that is built into it changes.

fn main() {
    for folder in ["suites", "prompts", "models", "games", "schemas"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
