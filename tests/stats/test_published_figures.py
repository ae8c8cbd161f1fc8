import csv
import json

import pandas as pd
import pytest

import evalkit as ek

STATISTICS = {
    "cohen_kappa": ek.stats.cohen_kappa,
    "cohen_kappa_linear": lambda ratings: ek.stats.cohen_kappa(ratings, weights="linear"),
    "fleiss_kappa": ek.stats.fleiss_kappa,
    "gwet_ac1": ek.stats.gwet_ac1,
}


def ratings_of(example):
    if "table" in example:
        return [(a, b) for a, row in enumerate(example["table"]) for b, count in enumerate(row) for _ in range(count)]
    if "counts" in example:
        return [[category for category, count in enumerate(row) for _ in range(count)] for row in example["counts"]]
    return example["ratings"]


@pytest.mark.parametrize("container", [list, pd.DataFrame])
def test_agreement_examples(shared, container):
    checked = 0
    for example in json.loads((shared / "data/agreement-examples/examples.json").read_text()):
        ratings = container(ratings_of(example))
        for name, published in example["expected"].items():
            if name.startswith("alpha_"):
                value = ek.stats.krippendorff_alpha(ratings, level=name.removeprefix("alpha_"))
            else:
                value = STATISTICS[name](ratings)
            assert f"{value:.{len(published.partition('.')[2])}f}" == published, (example["id"], name)
            checked += 1
    assert checked == 14


def test_tau_bench_pass_rates(shared, store):
    rows = csv.DictReader((shared / "data/tau-bench-airline/rewards.csv").read_text().splitlines())
    trials = [
        ek.Trial(case=ek.Case(test_id=row["task_id"], query="-"), index=int(row["trial"]), output=float(row["reward"]))
        for row in rows
    ]
    scores = ek.score(store(trials, "reward = ek.metric(lambda trial: trial.output)"))
    assert [round(scores.pass_hat(k).value, 3) for k in (1, 2, 3, 4)] == [0.420, 0.273, 0.220, 0.200]
    assert [round(scores.pass_at(k).value, 4) for k in (1, 2, 3, 4)] == [0.42, 0.5667, 0.66, 0.72]
