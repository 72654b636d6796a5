//! `error` and `note`, and how the bundled programs use them.

use graphq::algorithms::*;
use graphq::{Engine, ErrorKind, Program, Series};

use crate::rules::support::{Notes, answer, assert_answer, assert_refused, engines, graph, weighted};

#[test]
fn an_error_has_the_least_message_of_its_matches() {
    for (_, mut engine) in engines() {
        let text = r#"T(int x). T(3). T(2). T(0). error "found " + x :- T(x), x > $most."#;
        engine.set("most", 1);
        let error = answer(&mut engine, text).unwrap_err();
        assert_eq!((error.kind(), error.message()), (ErrorKind::Program, "found 2"));
        assert_eq!(engine.tables().count(), 0);
        engine.set("most", 3);
        assert_answer(&mut engine, text, "0; 2; 3");
    }
}

#[test]
fn an_error_comes_before_the_work_that_follows_it() {
    let text = r#"error "no". T(int x). T(0). for t in range($unlimited) { T(x) :- T(x), 1 / x > 0. }"#;
    assert_eq!(answer(&mut Engine::new(), text).unwrap_err().message(), "no");
}

#[test]
fn an_error_ends_a_loop_whose_tables_nothing_reads() {
    let text = r#"for t in range($unlimited) { for s in range(2) { error "pass " + $t :- $t + $s == 4. } }"#;
    for (_, mut engine) in engines() {
        assert_eq!(answer(&mut engine, text).unwrap_err().message(), "pass 3");
    }
}

#[test]
fn a_note_is_given_once_in_each_run_that_it_matches() {
    let notes = Notes::default();
    let mut engine = notes.engine();
    let text = r#"note(int x). note(1). note(2). note "over " + $least :- note(x), x > $least."#;
    for (least, said) in [(0, "over 0"), (2, ""), (0, "over 0")] {
        engine.set("least", least);
        assert_answer(&mut engine, text, "1; 2");
        assert_eq!(notes.take(), said);
    }
}

#[test]
fn parameters_out_of_range_are_refused() {
    let ranking =
        [("damping", 85.0), ("damping", -0.1), ("damping", 1.0), ("tolerance", -1.0), ("iterations", -1.0)];
    let cases: [(Algorithm, &[(&str, f64)]); 7] = [
        (PAGERANK, &ranking),
        (WEIGHTED_PAGERANK, &ranking),
        (PERSONALIZED_PAGERANK, &ranking),
        (LABEL_PROPAGATION, &[("iterations", -1.0)]),
        (KMEANS, &[("k", 0.0), ("iterations", -1.0)]),
        (LOGISTIC_REGRESSION, &[("rate", 0.0), ("tolerance", 0.0)]),
        (COLLABORATIVE_FILTERING, &[("factors", 0.0), ("rate", 2.0), ("regularization", -1.0)]),
    ];
    for (algorithm, parameters) in cases {
        for (name, value) in parameters {
            let mut engine = Engine::new();
            engine.bind_graph(graph(&[(1, 2)]));
            engine.set("source", 1);
            engine.set_text(name, &value.to_string());
            let error = answer(&mut engine, algorithm).unwrap_err();
            assert!(error.message().contains(&format!("`{name}`")), "{error}");
        }
    }
}

#[test]
fn pagerank_converges_at_any_damping_and_says_when_it_is_cut_short() {
    let notes = Notes::default();
    for algorithm in [PAGERANK, WEIGHTED_PAGERANK] {
        let mut engine = notes.engine();
        engine.bind_graph(graph(&[(1, 2), (2, 1), (3, 1)]));
        for (damping, tolerance) in [(0.99, 1e-6), (0.9, 0.0), (0.0, 1e-6)] {
            engine.set("damping", damping);
            engine.set("tolerance", tolerance);
            engine.run(algorithm).unwrap();
            let (_, rank) =
                engine.table("Rank").unwrap().rows::<(i64, f32)>().unwrap().find(|row| row.0 == 1).unwrap();
            assert!((f64::from(rank) - (1.0 + 2.0 * damping) / (3.0 + 3.0 * damping)).abs() < 1e-5, "{rank}");
        }
        assert_eq!(notes.take(), "");
        engine.unset("damping");
        engine.set("iterations", 3);
        engine.run(algorithm).unwrap();
        assert_eq!(notes.take(), "the ranks did not converge in 3 passes");
    }
}

#[test]
fn weights_that_cannot_be_divided_by_are_refused() {
    for weight in [f64::INFINITY, 1e308, 1e-320] {
        let mut engine = Engine::new();
        engine.bind_graph(weighted(&[(1, 2, weight), (1, 3, weight)]));
        assert_refused(&mut engine, WEIGHTED_PAGERANK, "the weights out of 1");
    }
}

#[test]
fn labels_spread_until_they_settle_or_only_swap() {
    let notes = Notes::default();
    let mut engine = notes.engine();
    engine.bind_graph(graph(&Vec::from_iter((0..29).map(|vertex| (vertex, vertex + 1)))));
    let alternating =
        |first: i32| Vec::from_iter((0..30).map(|v| format!("{v} {}", (v + first) % 2))).join("; ");
    assert_answer(&mut engine, LABEL_PROPAGATION, &alternating(0));
    engine.set("iterations", 1001);
    assert_answer(&mut engine, LABEL_PROPAGATION, &alternating(1));
    assert_eq!(notes.take(), "");
    engine.set("iterations", 10);
    engine.run(LABEL_PROPAGATION).unwrap();
    assert_eq!(notes.take(), "the labels did not converge in 10 passes");
}

/// Samples named by their position, with one feature.
fn samples(values: &[f64]) -> [Series; 3] {
    let ids = (0..values.len()).map(|id| id.to_string()).collect();
    [ids, values.iter().map(|_| "x").collect(), values.to_vec().into()]
}

#[test]
fn logistic_regression_converges_where_the_rate_is_too_high() {
    let program = |scale: f64| {
        let [ids, ..] = samples(&[0.0; 8]);
        Program::from(LOGISTIC_REGRESSION)
            .with_input("Sample", samples(&[-1.0, -1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0].map(|x| x * scale)))
            .with_input("Label", [ids, vec![0, 0, 0, 1, 0, 1, 1, 1].into()])
    };
    let mut engine = Engine::new();
    engine.run(program(10.0)).unwrap();
    let weights = engine.table("Weight").unwrap().rows::<(String, f64)>().unwrap();
    let slope = weights.into_iter().find(|row| row.0 == "x").unwrap().1;
    assert!((slope - 3_f64.ln() / 10.0).abs() < 1e-4, "{slope}");
    assert_refused(&mut engine, program(1e4), "scale them");
}

#[test]
fn kmeans_needs_as_many_points_as_clusters() {
    let program = Program::from(KMEANS).with_input("Point", samples(&[1.0, 2.0]));
    assert_refused(&mut Engine::new(), program, "only 2 points");
}

#[test]
fn an_id_cannot_be_both_a_user_and_an_item() {
    let mut engine = Engine::new();
    engine.bind_graph(weighted(&[(1, 2, 5.0), (2, 3, 3.0)]));
    assert_refused(&mut engine, COLLABORATIVE_FILTERING, "the id 2 is both a user and an item");
}

#[test]
fn a_route_that_does_not_exist_is_noted() {
    let notes = Notes::default();
    let mut engine = notes.engine();
    engine.bind_graph(graph(&[(1, 2)]));
    engine.set("source", 2);
    engine.set("target", 1);
    assert_answer(&mut engine, ROUTE, "");
    assert_eq!(notes.take(), "no path leads from the source to 1");
}
