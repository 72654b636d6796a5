//! Rules and MyriaL from Rust: data in, data out, and calls back.

use graphq::{Engine, Program, Result, Series, Signature, Type, UserFunction};

use crate::nested_revenue::Item;

const ITEMS: &str = "Items(long purchase, double price, double discount) multiset.";
const LOOK_UPS: i64 = 100;

struct Net;

impl UserFunction for Net {
    fn signature(&self) -> Signature {
        Signature::new(vec![Type::Double; 2], [Type::Double])
    }

    fn call(&self, arguments: &[Series], _rows: usize) -> Result<Vec<Series>> {
        let (prices, discounts) = (arguments[0].as_slice::<f64>()?, arguments[1].as_slice::<f64>()?);
        Ok(vec![prices.iter().zip(discounts).map(|(price, discount)| price * (1.0 - discount)).collect()])
    }
}

pub struct Programs {
    engine: Engine,
    items: [Series; 3],
}

impl Programs {
    pub fn new(mut engine: Engine, items: &[Item]) -> Result<Self> {
        engine.register("net", Net);
        let items = [
            items.iter().map(|item| item.order).collect(),
            items.iter().map(|item| item.price).collect(),
            items.iter().map(|item| item.discount).collect(),
        ];
        let mut programs = Self { engine, items };
        programs.load().map(|_| programs)
    }

    /// The digest of a job's result, or `None` if there is no such job.
    pub fn run(&mut self, job: &str) -> Option<Result<f64>> {
        Some(match job {
            "a_table_from_vectors" => self.load(),
            "rows_as_tuples" => self.prices(),
            "rules" => self.total("T(long o, double p). T(o, $sum(p)) :- Items(o, p, _). ?- T(o, p)."),
            "MyriaL" => {
                self.total(Program::myrial("t = select purchase, sum(price) from scan(Items) i; dump(t);"))
            }
            "a_function_of_each_row" => {
                self.total("T(int o, double p). T(0, $sum(n)) :- Items(_, p, d), n = $net(p, d). ?- T(o, p).")
            }
            "a_hundred_look-ups" => self.look_ups(),
            _ => return None,
        })
    }

    fn load(&mut self) -> Result<f64> {
        self.engine.drop_tables();
        self.engine.run(ITEMS)?;
        self.engine.load("Items", self.items.clone())?;
        Ok(self.engine.table("Items")?.len() as f64)
    }

    fn prices(&self) -> Result<f64> {
        Ok(self.engine.table("Items")?.rows::<(i64, f64, f64)>()?.map(|(_, price, _)| price).sum())
    }

    /// Of the second column of a program's answer.
    fn total(&mut self, program: impl Into<Program>) -> Result<f64> {
        let answer = self.engine.run(program)?.answers[0].to_columns()?;
        if self.engine.table("T").is_ok() {
            self.engine.run("drop T.")?;
        }
        Ok(answer[1].as_slice::<f64>()?.iter().sum())
    }

    fn look_ups(&mut self) -> Result<f64> {
        let mut found = 0;
        for purchase in 0..LOOK_UPS {
            self.engine.set("purchase", purchase);
            found = self.engine.run("?- Items($purchase, price, _).")?.answers[0].len();
        }
        Ok(found as f64)
    }
}
