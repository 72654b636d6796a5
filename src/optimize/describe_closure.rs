//! A closure in words.

use crate::plan::{Chain, Closure, Link, Matrix};

/// As equations of matrices, such as `r0 = #1 + r0 * #1`. `given` names an input.
pub(super) fn describe_closure(closure: &Closure, given: &dyn Fn(usize) -> String) -> String {
    let link = |link: &Link| {
        let name = match link.matrix {
            Matrix::Given(index) => given(index),
            Matrix::Derived(relation) => format!("r{relation}"),
        };
        if link.transposed { format!("reverse({name})") } else { name }
    };
    let chain = |chain: &Chain| {
        let product = Vec::from_iter(chain.links.iter().map(link)).join(" * ");
        if chain.distinct_ends { format!("without_loops({product})") } else { product }
    };
    let equation = |(relation, chains): (usize, &Vec<Chain>)| {
        format!("r{relation} = {}", Vec::from_iter(chains.iter().map(chain)).join(" + "))
    };
    Vec::from_iter(closure.relations.iter().enumerate().map(equation)).join(", ")
}
