//! What the fuzzers have found.

use crate::folder::Folder;

#[test]
fn a_kernel_over_an_empty_table_is_explained() {
    let program =
        "Step(int a, int b). Far(int v, int d). Far(v, $min(d)) :- Far(u, e), Step(u, v), d = e + 1.";
    assert!(Folder::new().with("p.dl", program).output("explain p.dl").contains("propagate"));
}
