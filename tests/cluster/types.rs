//! Each type crosses the cluster as a key and as a value, with and without nulls.

use graphq::{Engine, Program, Series, Type, Value};

use crate::cluster::Workers;

const ROWS: i32 = 600;

/// A type as a declaration spells it, and its n-th value.
type Sample = (&'static str, fn(i32) -> Value);

const TYPES: [Sample; 10] = [
    ("bool", |n| (n % 2 == 0).into()),
    ("int", |n| (n - 50).into()),
    ("double", |n| (f64::from(n) / 4.0).into()),
    ("String", |n| "é".repeat(n as usize * 2).into()),
    ("date", |n| Value::Date(n * 400 - 9_000)),
    ("timestamp", |n| Value::Timestamp(i64::from(n - 9) * 86_400_000_001, None)),
    ("timestamp(Europe/Paris)", |n| Value::Timestamp(i64::from(n) << 43, Some("Europe/Paris".into()))),
    ("duration", |n| Value::Duration(i64::from(n - 9) * 1_000_001)),
    ("decimal(3)", |n| Value::Decimal(i64::from(n - 9) << 50, 3)),
    ("long[]", |n| Value::List(Type::Long, (0..i64::from(n % 3)).map(Value::Long).collect())),
];

fn sorted_rows(engine: &mut Engine, program: Program) -> Vec<(Vec<Type>, Vec<Vec<Value>>)> {
    engine.drop_tables();
    let sorted = |table: &graphq::Table| {
        let mut rows = Vec::from_iter(table.rows::<Vec<Value>>().unwrap());
        rows.sort();
        (table.types(), rows)
    };
    engine.run(program).unwrap().answers.iter().map(sorted).collect()
}

#[test]
fn each_type_comes_back_as_it_went() {
    let workers = Workers::start(3);
    let (mut cluster, mut alone) = (workers.engine(Default::default()), Engine::new());
    for (name, value) in
        TYPES.into_iter().flat_map(|(name, value)| [(name.to_owned(), value), (format!("{name}?"), value)])
    {
        let ty: Type = name.parse().unwrap();
        let is_null = |row: i32| ty.is_optional() && row % 7 == 0;
        let value = |row| if is_null(row) { Value::Null(ty.required().clone()) } else { value(row % 100) };
        let column = Series::from_values(&ty, &Vec::from_iter((0..ROWS).map(value))).unwrap();
        let text = format!(
            "T(int id, {name} x). Same(int id, {name} x). Group({name} x, int n). Pairs(int n).
            Same(id, x) :- T(id, x), T(other, _), other == id.
            Group(x, $inc(1)) :- T(_, x).
            Pairs($inc(1)) :- T(_, x), T(_, x).
            ?- Same(id, x).  ?- Group(x, n).  ?- Pairs(n)."
        );
        let program = Program::from(text).with_input("T", vec![(0..ROWS).collect(), column]);
        let found = sorted_rows(&mut cluster, program.clone());
        let given = Vec::from_iter((0..ROWS).map(|row| vec![row.into(), value(row)]));
        assert_eq!(found[0], (vec![Type::Int, ty.clone()], given), "{name}");
        assert_eq!(found, sorted_rows(&mut alone, program), "{name}");
    }
}
