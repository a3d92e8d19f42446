"""Prints the values that the stats crate's tests compare against.

pip install scikit-learn scipy statsmodels
python scripts/reference_statistics.py > crates/stats/tests/it/reference.jsonl
"""

import json
import math
import random
from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
from scipy import stats
from sklearn import metrics
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

Row = dict[str, object]
RANDOM = random.Random(1)


def defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def classifications() -> Iterator[Row]:
    pairs = [("yyynn", "yynny"), ("yynn", "nnnn"), ("yyy", "yyy"), ("aab", "acb")]
    for labels, size in [("yn", 40), ("abc", 12), ("abcde", 60)]:
        expected = RANDOM.choices(labels, k=size)
        observed = [
            label if RANDOM.random() < 0.7 else RANDOM.choice(labels + "z")
            for label in expected
        ]
        pairs.append(("".join(expected), "".join(observed)))
    for truth, guess in pairs:
        both = list(truth), list(guess)
        names = sorted({*truth, *guess})
        row: Row = {"accuracy": metrics.accuracy_score(*both)}
        for average in ("macro", "weighted", "micro"):
            row[average] = metrics.f1_score(*both, average=average)
        scores = metrics.precision_recall_fscore_support(*both, zero_division=np.nan)
        for name, values in zip(("precision", "recall", "f1"), scores, strict=False):
            row[name] = [defined(value) for value in values]
        tables = metrics.multilabel_confusion_matrix(*both, labels=names)
        row["false_positive_rate"] = [
            fp / (fp + tn) if fp + tn else None for (tn, fp), _ in tables.tolist()
        ]
        row["matrix"] = metrics.confusion_matrix(*both, labels=names).tolist()
        yield {"of": "labels", "expected": truth, "observed": guess, **row}


def descriptions() -> Iterator[Row]:
    for size in (2, 5, 8):
        values = [round(RANDOM.random(), 2) for _ in range(size)]
        figures = [f(values) for f in (np.mean, np.median, np.std, np.min, np.max)]
        figures.append(np.std(values, ddof=1))
        yield {"of": "series", "values": values, "figures": figures}


def intervals() -> Iterator[Row]:
    for cases, rate in product((1, 5, 50, 100_000), (0, 0.002, 1 / 3, 0.9, 1)):
        ends = proportion_confint(rate * cases, cases, method="beta")
        yield {"of": "rate", "rate": rate, "cases": cases, "ends": ends}
    for counts in [(13, 15, 6, 15), (12, 12, 0, 12), (0, 1, 1, 1), (40, 90, 20, 30)]:
        ends = confint_proportions_2indep(*counts, method="agresti-caffo")
        clipped = np.clip(ends, -1, 1).tolist()
        yield {"of": "agresti_caffo", "counts": counts, "ends": clipped}
    for cases in (1, 5, 20, 50):
        differences = [RANDOM.randint(-1, 3) / 3 for _ in range(cases)]
        ends = stats.ttest_1samp([*differences, 1, -1], 0).confidence_interval()
        clipped = np.clip(ends, -1, 1).tolist()
        yield {"of": "new_cases", "differences": differences, "ends": clipped}
    differences = [round(RANDOM.uniform(-0.4, 1), 2) for _ in range(30)]
    result = stats.bootstrap([differences], np.mean, method="percentile", rng=0)
    ends = list(result.confidence_interval)
    yield {"of": "bootstrap", "differences": differences, "ends": ends}


def permutation_tests() -> Iterator[Row]:
    def row(cases: list[list[list[float]]], tails: list[float]) -> Row:
        return {"of": "permutation", "cases": cases, "p": min(1, 2 * min(tails))}

    sides = ("greater", "less")
    for won, size, other_won, other_size in [
        (5, 5, 0, 5),
        (2, 9, 6, 7),
        (9, 60, 2, 60),
    ]:
        table = [[won, size - won], [other_won, other_size - other_won]]
        arms = [[1.0] * passed + [0.0] * failed for passed, failed in table]
        yield row([arms], [stats.fisher_exact(table, side).pvalue for side in sides])

    arm, other = ([RANDOM.randint(low, 4) / 4 for _ in range(10)] for low in (2, 0))
    tests = (
        stats.permutation_test(
            (arm, other),
            lambda a, b: np.mean(a - b),
            permutation_type="samples",
            alternative=side,
        )
        for side in sides
    )
    pairs = [[[a], [b]] for a, b in zip(arm, other, strict=True)]
    yield row(pairs, [test.pvalue for test in tests])

    # SciPy has no test within strata, so these list every split.
    for steps in (1, 1, 3, 5):
        cases = [
            [[RANDOM.randint(low, steps) / steps for _ in range(3)] for low in lows]
            for lows in [(1, 0), (0, 0), (1, 0), (1, 0)]
        ]
        splits = [map(sum, combinations(a + b, 3)) for a, b in cases]
        totals = np.array([sum(split) for split in product(*splits)])
        excess = totals - sum(sum(a) for a, _ in cases)
        yield row(cases, [np.mean(excess > -1e-9), np.mean(excess < 1e-9)])


def corrections() -> Iterator[Row]:
    for raw in ([0.01, 0.04, 0.03], [0.5, 0.001, 0.5, 0.02, 0.9], [0.04]):
        corrected = multipletests(raw, method="holm")[1].tolist()
        yield {"of": "holm", "raw": raw, "corrected": corrected}


def samples() -> Iterator[Row]:
    sizes = [(1, 1), (10, 3), (21, 5), (22, 5), (85, 6), (86, 6), (200, 20), (64, 64)]
    for population, count in [*sizes, (100_000, 700), (2**40, 3)]:
        rows = random.Random(0).sample(range(population), count)
        yield {"of": "sample", "size": [population, count], "last_rows": rows[-20:]}


if __name__ == "__main__":
    parts = [classifications, descriptions, intervals, permutation_tests]
    for part in [*parts, corrections, samples]:
        for line in part():
            print(json.dumps(line, separators=(",", ":"), allow_nan=False))
