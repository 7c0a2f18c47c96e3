"""Refits the prior of `change_risk`, and measures `std:change-risk` on other repositories.

python benchmarks/change_risk.py refit CLONES
python benchmarks/change_risk.py measure CLONES
python benchmarks/change_risk.py speed CLONES

CLONES is a folder of clones, as `repositories.py` describes. `refit` reads those in `LEARNED_FROM`,
and rewrites the plugin's `prior.json`. `measure` reads those in `HELD_OUT`.
"""

import dataclasses
import json
import re
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
from mining import seconds
from repositories import HELD_OUT, LEARNED_FROM, clones
from sklearn.metrics import roc_auc_score

import reducta
from reducta.core.learning.statistics.logistic.ridge import fit_logistic
from reducta.plugins.analyses.change_risk import model
from reducta.plugins.analyses.change_risk.reading import missing_companions

WINDOW = 180
SHUFFLES = 5
TIMED = ["vitejs/vite", "apache/commons-lang", "scrapy/scrapy"]
LATEST = 300
"""Companions are learned before so many of the latest changes, and are looked for in those."""

MINING = f"""
param repo = ""
data commits from git(repo, rows: commits, window: {WINDOW}, pending: true)
data changes from git(repo, rows: changes, window: {WINDOW}, pending: true)
table commit_rows on commits {{
  select *, commit, time, base, sweep, pending, most_fixed_file, window_faults, window_end
}}
table change_rows on changes {{
  select *, commit, time, file, line, current_file, deleted_test, tests, removed_cases,
    sweep, pending
}}
"""
JUDGING = "change_risk risk on commits { changes changes }"
COUPLING = "coupling together on changes { by commit; item current_file; skip sweep or bot }"


def run(text, **options):
    return reducta.run(reducta.Source("change.reducta", text), store=None, jobs=1, **options)


def mine(repository):
    """Returns the rows of commits and of changes, as frames."""
    report = run(MINING, params={"repo": repository})
    frames = [report[name]["rows"] for name in ("commit_rows", "change_rows")]
    return [frame.drop(columns="project") for frame in frames]


def fit_prior(histories):
    """Each project has an intercept of its own, and weighs as much as any other."""
    tables = []
    for name, commits in histories.items():
        known = commits[model.changes_code(commits) & commits["window_faults"].notna()]
        values = model.attributes(known.select_dtypes(["number", "bool", "boolean"]).astype(float))
        about = {"project": name, "fixed": (known["window_faults"] > 0).astype(float)}
        tables.append(pd.DataFrame(values | about | {"weight": 1 / len(known)}))
    table, names = pd.concat(tables), list(values)
    weights, fixed = 1000 * table["weight"].to_numpy(), table["fixed"].to_numpy()
    means = np.average(table[names], axis=0, weights=weights)
    centred = table[names].to_numpy() - means
    X = np.column_stack([centred, pd.get_dummies(table["project"])]).astype(float)
    level, coefficients = fit_logistic(X, fixed, weights, np.zeros(1 + X.shape[1]), penalty=0.1)
    slopes, offsets = np.split(coefficients, [len(names)])

    # The shipped cuts and rates serve young projects, so they come from the first changes alone.
    is_early = (table.groupby("project").cumcount() < model.MIN_CHANGES).to_numpy()
    scores, fixed = centred[is_early] @ slopes, fixed[is_early]
    cuts = np.quantile(scores, model.CUT_QUANTILES)
    levels = model.assign_levels(scores, cuts)
    return model.ChangePrior(
        learned_from=list(histories),
        window=WINDOW,
        means=dict(zip(names, means.round(3).tolist(), strict=True)),
        slopes=dict(zip(names, slopes.round(3).tolist(), strict=True)),
        intercept=round(float(level + offsets.mean()), 3),
        cuts=cuts.round(3).tolist(),
        rates=[round(float(fixed[levels == level].mean()), 3) for level in range(3)],
        base_rate=round(float(fixed.mean()), 3),
    )


def refit(folder):
    histories = {name: mine(path)[0] for name, path in clones(folder, LEARNED_FROM).items()}
    text = json.dumps(dataclasses.asdict(fit_prior(histories)), indent=2)
    model.PRIOR_PATH.write_text(text + "\n", encoding="utf-8")
    print(text)


def judge(commits, changes):
    """Returns the replayed changes, and the statement of trust about the last change to code."""
    last = commits[model.changes_code(commits)].index[-1]
    commits = commits.loc[:last].assign(pending=lambda rows: rows.index == last)
    changes = changes[changes["commit"] == commits["commit"][last]].assign(pending=True)
    risk = run(JUDGING, data={"commits": commits, "changes": changes})["risk"]
    (trust,) = (finding for finding in risk.finding_details if finding.importance == "trust")
    return risk["replay"], trust.text


def companion_share(changes):
    """Returns the share of the latest changes that leave a usual companion untouched."""
    is_latest = changes["commit"].isin(changes["commit"].unique()[-LATEST:])
    pairs = run(COUPLING, data={"changes": changes[~is_latest]})["together"].tables["pairs"]
    pairs = [pair for pair in pairs if pair["beyond_chance"]]
    latest = changes[is_latest].assign(file=changes["current_file"]).groupby("commit")
    return np.mean([bool(missing_companions(pairs, rows.to_dict("records"))) for _, rows in latest])


def false_claims(commits, changes, random):
    """Returns in how many shuffles of the outcomes the score or size is said to beat chance."""
    known = model.changes_code(commits) & commits["window_faults"].notna()
    claims = 0
    for _ in range(SHUFFLES):
        shuffled = commits.copy()
        shuffled.loc[known, "window_faults"] = random.permutation(commits["window_faults"][known])
        claims += bool(re.search("scored high|alone set", judge(shuffled, changes)[1]))
    return claims


def figures(commits, changes, random):
    replay, trust = judge(commits, changes)
    known = replay[replay["needed_fix"].notna()].astype({"needed_fix": bool})
    code = known[known["score"].notna()]
    high = code[(code["level"] == "high") & code["rate"].notna()]
    any_score = known["score"].fillna(code["score"].min() - 1)
    return {
        "to code": len(code),
        "AUC": roc_auc_score(code["needed_fix"], code["score"]),
        "by size": roc_auc_score(code["needed_fix"], code["code_added"]),
        "AUC, all": roc_auc_score(known["needed_fix"], any_score),
        "by size, all": roc_auc_score(known["needed_fix"], known["added"]),
        "share high": (replay["level"] == "high").mean(),
        "stated": high["rate"].mean(),
        "observed": high["needed_fix"].mean(),
        "error": high["needed_fix"].sem(),
        "low, stated": code["rate"][code["level"] == "low"].mean(),
        "low, observed": code["needed_fix"][code["level"] == "low"].mean(),
        "says better": "them better than lines added" in trust,
        "companions": companion_share(changes),
        "false claims": false_claims(commits, changes, random) / SHUFFLES,
    }


def measure(folder):
    random, paths = np.random.default_rng(0), clones(folder, HELD_OUT)
    table = pd.DataFrame({name: figures(*mine(path), random) for name, path in paths.items()})
    table = table.T.astype(float)
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())
    for suffix, which in (("", "changes to code"), (", all", "all changes")):
        gain = table[f"AUC{suffix}"] - table[f"by size{suffix}"]
        print(
            f"AUC above lines added, on {which}: {gain.mean():.3f} (standard error "
            f"{gain.sem():.3f}; target: 0.01), and above 0 in {(gain > 0).sum()} of {len(gain)}"
        )
    print(f"The level high takes at most {table['share high'].max():.1%} (target: 15%)")
    gap = table["stated"] - table["observed"]
    print(
        f"Its stated rate is {100 * gap.mean():+.1f} points from the observed one on average, and "
        f"{100 * gap.abs().mean():.1f} without the sign. It is within 5 points in "
        f"{(gap.abs() <= 0.05).sum()}, and within two standard errors in "
        f"{(gap.abs() <= 2 * table['error']).sum()}, of {len(gap)}"
    )


def speed(folder):
    for name, repository in clones(folder, TIMED).items():
        with tempfile.TemporaryDirectory() as store:
            command = [sys.executable, "-m", "reducta", "run", "std:change-risk", "--store", store]
            command += ["--set", f"repo={repository}"]

            def time_with(base, command=command):
                arguments = [*command, "--set", f"base={base}"]
                return seconds(
                    lambda: subprocess.run(arguments, check=True, capture_output=True), 1
                )

            # Each base is new to the store, so only the diffs of the history are reused.
            cold, warm = time_with("HEAD~4"), min(time_with(f"HEAD~{n}") for n in (3, 2, 1))
        print(f"{name}: {cold:.1f} s at first, and {warm:.1f} s with the store (target: 5)")


if __name__ == "__main__":
    {"refit": refit, "measure": measure, "speed": speed}[sys.argv[1]](*sys.argv[2:])
