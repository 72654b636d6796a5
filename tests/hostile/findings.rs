//! What the fuzzers have found.

use crate::common::folder::Folder;

#[test]
fn a_kernel_over_an_empty_table_is_explained() {
    let program =
        "Step(int a, int b). Far(int v, int d). Far(v, $min(d)) :- Far(u, e), Step(u, v), d = e + 1.";
    assert!(Folder::new().with("p.dl", program).output("explain p.dl").contains("propagate"));
}

#[test]
fn a_pass_that_is_read_in_a_loop_is_read_anew_outside_it() {
    let start = "P(int pass:iter, int x). P(0, 5). P(1, 6). Seen(int x). Last(int x).";
    for (rest, expected) in [
        ("for t in range(1) { Seen(x) :- P($t, x). } Last(x) :- P($t, x).", "x\n6\n"),
        (
            "for t in range(1) { } Seen(x) :- P(1 * $t, x). for t in range(1) { Last(x) :- P(1 * $t, x). }",
            "x\n5\n",
        ),
    ] {
        assert_eq!(Folder::new().with("p.dl", format!("{start} {rest}")).output("run p.dl"), expected);
    }
}
