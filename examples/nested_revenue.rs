//! For each customer of a nation, the date and the revenue of each pending order.
//!
//! The query is the one in Alexander Ulrich's talk "Query Compilation Based on the Flattening
//! Transformation". It is written as small functions that loop over whole tables, and runs as joins.
//!
//!     cargo run --example nested_revenue

use graphq::collections::{List, Q, record};
use graphq::{Engine, Format, Result};

record! {
    /// A country.
    pub struct Nation {
        pub(crate) key: i64,
        pub(crate) name: String,
    }

    /// A buyer.
    pub struct Customer {
        pub(crate) key: i64,
        pub(crate) name: String,
        pub(crate) nation: i64,
    }

    /// One purchase. Its status is `P` while it is pending.
    pub struct Order {
        pub(crate) key: i64,
        pub(crate) customer: i64,
        pub(crate) status: String,
        pub(crate) date: i32,
    }

    /// One line of an order.
    pub struct Item {
        pub(crate) order: i64,
        pub(crate) price: f64,
        pub(crate) discount: f64,
    }
}

/// Four tables.
pub struct Shop {
    pub(crate) nations: Vec<Nation>,
    pub(crate) customers: Vec<Customer>,
    pub(crate) orders: Vec<Order>,
    pub(crate) items: Vec<Item>,
}

/// Each customer's name, with the date and the revenue of each pending order.
pub fn expected_revenue(shop: &Shop, nation: &str) -> List<(String, Vec<(i32, f64)>)> {
    let (nations, customers) = (List::from(&shop.nations[..]), List::from(&shop.customers[..]));
    let (orders, items) = (List::from(&shop.orders[..]), List::from(&shop.items[..]));

    let lives_there = |customer: Q<Customer>| nations.any(|n| n.name.eq(nation) & n.key.eq(customer.nation));
    let pending = |customer: &Q<Customer>| orders.filter(|o| o.customer.eq(&customer.key) & o.status.eq("P"));
    let revenue = |order: &Q<Order>| {
        items.filter(|item| item.order.eq(&order.key)).map(|item| item.price * (1.0 - item.discount)).sum()
    };
    customers.filter(lives_there).map(|customer| {
        let expected = pending(&customer).map(|order| (order.date.clone(), revenue(&order)));
        (customer.name, expected)
    })
}

impl Shop {
    /// A shop with 40 line items and 10 orders to a customer, on average.
    pub fn made_up(items: i64) -> Self {
        let (orders, customers) = ((items / 4).max(1), (items / 40).max(1));
        let draw = |row: i64, salt: i64, bound: i64| {
            let mixed = (row * 8 + salt).wrapping_mul(0x2545_f491_4f6c_dd1d);
            ((mixed ^ mixed >> 29).wrapping_mul(0x1b87_3593_cc9e_2d51) >> 20).rem_euclid(bound)
        };
        let customer = |key| Customer { key, name: format!("customer {key}"), nation: draw(key, 0, 25) };
        let order = |key| Order {
            key,
            customer: draw(key, 1, customers),
            status: ["P", "O", "O", "O", "O", "F", "F", "F", "F", "F"][draw(key, 2, 10) as usize].to_owned(),
            date: 20_000 + draw(key, 3, 2500) as i32,
        };
        let item = |row| Item {
            order: draw(row, 4, orders),
            price: draw(row, 5, 100_000) as f64,
            discount: draw(row, 6, 8) as f64 / 64.0,
        };
        Self {
            nations: (0..25).map(|key| Nation { key, name: format!("nation {key}") }).collect(),
            customers: (0..customers).map(customer).collect(),
            orders: (0..orders).map(order).collect(),
            items: (0..items).map(item).collect(),
        }
    }
}

/// Prints the plan, and then the answer.
pub fn main() -> Result<()> {
    let engine = Engine::new();
    let query = engine.prepare(expected_revenue(&Shop::made_up(10_000), "nation 7"))?;
    println!("{}", query.explain(Format::Text)?);
    for (customer, orders) in query.run()?.0 {
        println!("{customer}: {orders:?}");
    }
    Ok(())
}
