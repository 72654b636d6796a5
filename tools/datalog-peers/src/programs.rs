//! The programs in Ascent, each beside the FlowLog engine compiled from the file of its name.

use std::path::Path;

use crate::{Result, read, report};

/// Gives each program a module that runs it on any engine, and dispatches to those.
macro_rules! programs {
    ($($name:ident($($table:ident: $columns:literal by $insert:ident),*) { $($rules:tt)* })*) => {
        pub fn run(engine: &str, program: &str, folder: &Path) -> Result<()> {
            match program {
                $(stringify!($name) => $name::run(engine, folder),)*
                _ => Err(format!("there is no program `{program}`").into()),
            }
        }

        $(mod $name {
            use super::*;

            #[allow(clippy::all, reason = "FlowLog generates this")]
            mod flowlog {
                include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs"));
            }

            ascent::ascent! { struct Serial; $($rules)* }
            ascent::ascent_par! { struct Parallel; $($rules)* }

            pub fn run(engine: &str, folder: &Path) -> Result<()> {
                $(let $table = read::<$columns, _>(folder, stringify!($table))?;)*
                match engine {
                    "ascent" => {
                        let mut program = Serial { $($table,)* ..Serial::default() };
                        report(|| {
                            program.run();
                            program.answer.len()
                        });
                    }
                    "ascent-parallel" => {
                        let mut program = Parallel::default();
                        $(program.$table = $table.into_iter().collect();)*
                        report(|| {
                            program.run();
                            program.answer.len()
                        });
                    }
                    "flowlog" => {
                        let mut engine = flowlog::BatchEngine::new(std::thread::available_parallelism()?.get());
                        $(engine.$insert($table);)*
                        report(|| engine.run().answer_size);
                    }
                    _ => return Err(format!("there is no engine `{engine}`").into()),
                }
                Ok(())
            }
        })*
    };
}

programs! {
    transitive_closure(edge: 2 by insert_edge) {
        relation edge(i32, i32);
        relation answer(i32, i32);
        answer(x, y) <-- edge(x, y);
        answer(x, z) <-- answer(x, y), edge(y, z);
    }

    same_generation(edge: 2 by insert_edge) {
        relation edge(i32, i32);
        relation answer(i32, i32);
        answer(x, y) <-- edge(p, x), edge(p, y), if x != y;
        answer(x, y) <-- answer(a, b), edge(a, x), edge(b, y);
    }

    points_to(address: 2 by insert_address, assign: 2 by insert_assign, load: 2 by insert_load, store: 2 by insert_store) {
        relation address(i32, i32);
        relation assign(i32, i32);
        relation load(i32, i32);
        relation store(i32, i32);
        relation answer(i32, i32);
        answer(p, x) <-- address(p, x);
        answer(p, x) <-- assign(p, q), answer(q, x);
        answer(p, x) <-- load(p, q), answer(q, r), answer(r, x);
        answer(r, x) <-- store(p, q), answer(p, r), answer(q, x);
    }

    all_distances(road: 3 by insert_road) {
        relation road(i32, i32, i32);
        lattice answer(i32, i32, ascent::Dual<i32>);
        answer(x, y, ascent::Dual(*w)) <-- road(x, y, w);
        answer(x, z, ascent::Dual(d.0 + w)) <-- answer(x, y, d), road(y, z, w);
    }

    labelled_paths(link: 3 by insert_link) {
        relation link(i32, i32, i32);
        relation answer(i32, i32, i32);
        answer(x, y, l) <-- link(x, y, l);
        answer(x, z, l) <-- answer(x, y, l), link(y, z, l);
    }

    reaching_definitions(flow: 2 by insert_flow, writes: 2 by insert_writes) {
        relation flow(i32, i32);
        relation writes(i32, i32);
        relation answer(i32, i32);
        answer(b, d) <-- writes(d, _), flow(d, b);
        answer(b, d) <-- answer(a, d), writes(d, v), !writes(a, v), flow(a, b);
    }

    components(edge: 2 by insert_edge) {
        relation edge(i32, i32);
        lattice answer(i32, ascent::Dual<i32>);
        answer(x, ascent::Dual(*x)) <-- edge(x, _);
        answer(y, ascent::Dual(*y)) <-- edge(_, y);
        answer(y, *c) <-- answer(x, c), edge(x, y);
        answer(x, *c) <-- answer(y, c), edge(x, y);
    }
}
