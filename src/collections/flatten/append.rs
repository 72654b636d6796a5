//! One list after another, as a union of rows that are tagged with their side.

use super::Flattener;
use super::materialize::Carried;
use super::value::Comprehension;
use crate::plan::{Expr, Function, Plan};

impl Flattener<'_> {
    pub(super) fn append(&mut self, first: Comprehension, second: Comprehension) -> Comprehension {
        if first.is_surely_empty() || second.is_surely_empty() {
            return if first.is_surely_empty() { second } else { first };
        }
        // The sides share the columns of the tag and the items' scalars. The rest are each side's own.
        let tagged = |tag: bool, list: &Comprehension| {
            [vec![Expr::Constant(tag.into())], list.item.scalars()].concat()
        };
        let shared =
            self.variables.fresh_for(&tagged(false, &first).iter().map(Expr::ty).collect::<Vec<_>>());
        let is_second = self.variables.expr(shared[0]);
        let mut order = vec![(is_second.clone(), false)];
        let [(own_first, first_item), (own_second, second_item)] = [&first, &second].map(|list| {
            let mut carried = Carried::of(list);
            order.extend(carried.order(&list.order, &mut self.variables));
            let item = carried.inner_lists(&list.item, &mut self.variables);
            (carried, item.with_scalars(self.variables.exprs(&shared[1..])))
        });
        let blanks =
            |carried: &Carried| carried.values.iter().map(|value| Expr::blank(&value.ty())).collect();
        let sides = [
            (&first, [tagged(false, &first), own_first.values.clone(), blanks(&own_second)].concat()),
            (&second, [tagged(true, &second), blanks(&own_first), own_second.values].concat()),
        ];
        let mut segment: Vec<usize> =
            sides.iter().flat_map(|(list, row)| self.segment(&list.clauses, row)).collect();
        segment.sort_unstable();
        segment.dedup();
        let parts = sides.map(|(list, row)| self.rows(&segment, &list.clauses, &row, false));
        let rows = Plan::union(parts[0].schema.clone(), parts.into());

        self.context.enter(self.each(
            rows,
            segment,
            [shared, own_first.variables, own_second.variables].concat(),
        ));
        let item = self.choose(&Expr::condition(Function::Not, [is_second]), &first_item, &second_item);
        let list = Comprehension::new(self.context.leave(), order, item);
        Comprehension { is_nonempty: first.is_nonempty || second.is_nonempty, ..list }
    }
}
