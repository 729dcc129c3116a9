use super::feed;

/// A parser that refused its sample would be fuzzed no further than that refusal.
#[test]
fn each_sample_is_accepted() {
    let samples = include_str!("../../fuzz/samples.txt").split("=== ").skip(1);
    let is_refused = |sample: &&str| feed(sample.trim_end().as_bytes()) != Some(true);
    assert_eq!(Vec::from_iter(samples.filter(is_refused)), [""; 0]);
    let search = include_str!("../../tests/fixtures/search/search.json");
    assert_eq!(feed(format!("search\n{search}").as_bytes()), Some(true));
}
