use super::feed;

/// A parser that refused its sample would be fuzzed no further than that refusal.
#[test]
fn each_sample_is_accepted() {
    for sample in include_str!("../../fuzz/samples.txt").split("=== ").skip(1) {
        assert_eq!(feed(sample.trim_end().as_bytes()), Some(true), "{sample}");
    }
}
