//! Rules over tables in memory that call a Rust function: the shortest flights from Oslo.

use graphq::{Engine, Result, Series, Signature, Type, UserFunction};

/// Kilometres along the Earth's surface, from two pairs of latitude and longitude.
struct GreatCircle;

impl UserFunction for GreatCircle {
    fn signature(&self) -> Signature {
        Signature::new(vec![Type::Double; 4], [Type::Double])
    }

    fn call(&self, arguments: &[Series], rows: usize) -> Result<Vec<Series>> {
        const EARTH_RADIUS: f64 = 6371.0;
        let degrees: Vec<&[f64]> = arguments.iter().map(Series::as_slice).collect::<Result<_>>()?;
        let kilometres = |row: usize| {
            let [north1, east1, north2, east2] = [0, 1, 2, 3].map(|at| degrees[at][row].to_radians());
            EARTH_RADIUS
                * (north1.sin() * north2.sin() + north1.cos() * north2.cos() * (east1 - east2).cos()).acos()
        };
        Ok(vec![(0..rows).map(kilometres).collect()])
    }
}

const RULES: &str = "
    Leg(String from, String to, double km).
    Trip(String city, double km) sortby km.

    Leg(a, b, km) :- Flight(a, b), City(a, n1, e1), City(b, n2, e2), km = $greatCircle(n1, e1, n2, e2).
    Trip(c, $min(d)) :- c = $home, d = 0.0;
                     :- Trip(b, before), Leg(b, c, km), d = before + km.
";

fn main() -> Result<()> {
    let mut engine = Engine::new();
    engine.register("greatCircle", GreatCircle);
    engine.run("City(String name, double north, double east). Flight(String from, String to).")?;
    let names = vec!["Oslo", "Paris", "Rome", "Cairo"];
    engine.load(
        "City",
        [names.into(), vec![59.9, 48.9, 41.9, 30.0].into(), vec![10.8, 2.4, 12.5, 31.2].into()],
    )?;
    let (from, to) = (vec!["Oslo", "Oslo", "Paris", "Rome"], vec!["Paris", "Rome", "Cairo", "Cairo"]);
    engine.load("Flight", [from.into(), to.into()])?;

    engine.set("home", "Oslo");
    engine.run(RULES)?;
    for (city, km) in engine.table("Trip")?.rows::<(String, f64)>()? {
        println!("{city:<6} {km:>5.0} km");
    }
    Ok(())
}
