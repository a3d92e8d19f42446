//! Our figures against those of scikit-learn, SciPy, statsmodels and Python itself.
//! `scripts/reference_statistics.py` writes the file.

use serde_json::{Value, from_value};
use skilltrial_stats::sample::{Generator, python_sample};
use skilltrial_stats::{
    Confusion, Figure, Observation, ObservedLabel, Paired, Range, Series, holm, interval,
    pass_at_k, pass_hat_k, sample_sd,
};

fn rows(of: &str) -> Vec<Value> {
    let lines = include_str!("reference.jsonl").lines();
    let rows: Vec<Value> = lines
        .map(|line| line.parse().expect("JSON"))
        .filter(|row: &Value| row["of"] == of)
        .collect();
    assert!(!rows.is_empty(), "no rows of {of}");
    rows
}

fn numbers(value: &Value) -> Vec<f64> {
    from_value(value.clone()).expect("numbers")
}

#[track_caller]
fn assert_near(ours: Option<f64>, theirs: &Value, tolerance: f64) {
    match (ours, theirs.as_f64()) {
        (Some(ours), Some(theirs)) => {
            assert!((ours - theirs).abs() < tolerance, "{ours} is not {theirs}")
        }
        (ours, theirs) => assert_eq!(ours, theirs),
    }
}

#[track_caller]
fn assert_ends(ours: Option<Range>, row: &Value, tolerance: f64) {
    assert_near(ours.map(|range| range.low), &row["ends"][0], tolerance);
    assert_near(ours.map(|range| range.high), &row["ends"][1], tolerance);
}

#[test]
fn classification_metrics_match_scikit_learn() {
    for row in rows("labels") {
        let [expected, observed] = ["expected", "observed"].map(|key| row[key].as_str().unwrap());
        let mut confusion = Confusion::default();
        for at in 0..expected.len() {
            confusion.add(
                at,
                &expected[at..=at],
                ObservedLabel::Label(&observed[at..=at]),
            );
        }
        let check = |figure: Figure, theirs: &Value| assert_near(figure.value, theirs, 1e-12);
        check(confusion.accuracy(), &row["accuracy"]);
        check(confusion.macro_f1(), &row["macro"]);
        check(confusion.weighted_f1(), &row["weighted"]);
        check(confusion.micro_f1(), &row["micro"]);
        let labels: Vec<&str> = confusion.labels().collect();
        for (at, label) in labels.iter().enumerate() {
            check(confusion.precision(label), &row["precision"][at]);
            check(confusion.recall(label), &row["recall"][at]);
            check(confusion.f1(label), &row["f1"][at]);
            check(
                confusion.false_positive_rate(label),
                &row["false_positive_rate"][at],
            );
            check(
                confusion.false_negative_rate(label),
                &row["recall"][at].as_f64().map(|recall| 1.0 - recall).into(),
            );
        }
        let mut matrix = vec![vec![0; labels.len()]; labels.len()];
        for (expected, observed, count) in confusion.cells() {
            matrix[labels.binary_search(&expected).unwrap()]
                [labels.binary_search(&observed.unwrap()).unwrap()] = count;
        }
        assert_eq!(Value::from(matrix), row["matrix"]);
    }
}

#[test]
fn descriptive_metrics_match_numpy() {
    for row in rows("series") {
        let values = numbers(&row["values"]);
        let mut series = Series::default();
        for &value in &values {
            series.add(0, Observation::Measured(value));
        }
        let ours = [
            series.mean(),
            series.median(),
            series.std(),
            series.min(),
            series.max(),
        ]
        .map(|figure| figure.value);
        for (at, figure) in ours.into_iter().chain([sample_sd(&values)]).enumerate() {
            assert_near(figure, &row["figures"][at], 1e-12);
        }
    }
}

#[test]
fn intervals_match_statsmodels_and_scipy() {
    for row in rows("rate") {
        let rate = row["rate"].as_f64().unwrap();
        let cases = from_value(row["cases"].clone()).unwrap();
        assert_ends(interval::clopper_pearson(rate, cases), &row, 1e-8);
    }
    for row in rows("agresti_caffo") {
        let counts: [usize; 4] = from_value(row["counts"].clone()).unwrap();
        let arm = |passed, trials| {
            (0..trials)
                .map(|trial| f64::from(trial < passed))
                .collect::<Vec<_>>()
        };
        assert_ends(
            interval::agresti_caffo(&arm(counts[0], counts[1]), &arm(counts[2], counts[3])),
            &row,
            1e-8,
        );
    }
    for row in rows("new_cases") {
        assert_ends(
            interval::new_cases(&numbers(&row["differences"])),
            &row,
            1e-8,
        );
    }
    for row in rows("bootstrap") {
        // The resamples differ, so the ends agree only to within sampling error.
        assert_ends(
            interval::bootstrap(&numbers(&row["differences"])),
            &row,
            0.015,
        );
    }
}

fn paired(cases: &[[Vec<f64>; 2]]) -> Paired {
    let readings = |values: &[f64]| {
        values
            .iter()
            .copied()
            .map(Observation::Measured)
            .collect::<Vec<_>>()
    };
    let mut paired = Paired::default();
    for [arm, other] in cases {
        paired.add(&readings(arm), &readings(other));
    }
    paired
}

#[test]
fn the_permutation_test_matches_scipy_and_a_full_listing() {
    for row in rows("permutation") {
        let cases: Vec<[Vec<f64>; 2]> = from_value(row["cases"].clone()).unwrap();
        assert_near(Some(paired(&cases).test().p()), &row["p"], 1e-10);
    }
}

#[test]
fn a_suite_too_large_for_the_exact_test_gets_nearly_its_p_value() {
    // One repeat makes it a sign test: scipy.stats.binomtest(5100, 10000) gives 0.046586.
    let cases: Vec<_> = (0..10_000)
        .map(|case| [case < 5100, case >= 5100].map(|won| vec![f64::from(won)]))
        .collect();
    assert_near(Some(paired(&cases).test().p()), &0.046586.into(), 1e-4);
}

#[test]
fn holms_correction_matches_statsmodels() {
    for row in rows("holm") {
        for (at, p) in holm(&numbers(&row["raw"])).into_iter().enumerate() {
            assert_near(Some(p), &row["corrected"][at], 1e-12);
        }
    }
}

#[test]
fn samples_match_python() {
    for row in rows("sample") {
        let [population, count] = from_value(row["size"].clone()).unwrap();
        assert_eq!(
            Value::from(&python_sample(population, count)[count.saturating_sub(20)..]),
            row["last_rows"]
        );
    }
    assert_eq!(python_sample(0, 3), Vec::<usize>::new());
    assert_eq!(python_sample(3, 9).len(), 3);
}

#[test]
fn the_generator_is_splitmix64_and_its_shuffle_is_even() {
    let mut generator = Generator::new(0);
    assert_eq!(
        [generator.next_u64(), generator.next_u64()],
        [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]
    );
    let mut orders = std::collections::HashMap::new();
    for _ in 0..6000 {
        let mut items = [1, 2, 3];
        generator.shuffle(&mut items);
        *orders.entry(items).or_insert(0) += 1;
    }
    assert_eq!(orders.len(), 6);
    assert!(
        orders.values().all(|count| (900..1100).contains(count)),
        "{orders:?}"
    );
}

#[test]
fn pass_at_k_counts_subsets() {
    // Of the 10 pairs among 5 trials of which 2 passed, 7 hold a pass and 1 holds two.
    assert_near(pass_at_k(2, 5, 2), &0.7.into(), 1e-12);
    assert_near(pass_hat_k(2, 5, 2), &0.1.into(), 1e-12);
    assert_eq!((pass_at_k(1, 2, 3), pass_hat_k(0, 0, 1)), (None, None));
}
