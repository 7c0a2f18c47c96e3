"""Measures how well `std:release-risk` ranks files, and refits the coefficients that it ships.

python benchmarks/release_risk.py measure CLONES
python benchmarks/release_risk.py refit CLONES

CLONES is a folder with the repositories that `repositories.py` lists. `measure` runs the recipe,
with no setting, on those that are held out. `refit` learns from the others, and rewrites
`prior.json` of the classifier `pretrained`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from repositories import HELD_OUT, LEARNED_FROM, clones
from scipy.stats import wilcoxon
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import reducta
from reducta.core.learning.benchmark.track_record import faulty_in_top_tenth
from reducta.plugins.models.pretrained.estimator import logarithms
from reducta.plugins.models.pretrained.prior import ATTRIBUTES, PRIOR_FILE, FilePrior

RISK_BANDS = [0, 0.05, 0.1, 0.2, 0.4, 0.6, 1]

HISTORY = f"""
param repo = ""
data history from git(repo, every: 180, closed: true, complexity: false) {{
  include "code"
  exclude "vendored", "generated", "tests", "documentation"
}}
table files on history {{ select faults, {", ".join(ATTRIBUTES)} }}
"""

RECIPE = """
param repo = ""
use "std:release-risk" { repo repo }
table files on history { select file, faults, loc_new, earlier_fixes }
"""


def run(spec, repository):
    params = {"repo": str(repository.resolve())}
    return reducta.run(reducta.Source("benchmark.reducta", spec), params=params, store=None)


def table(report, analysis, name):
    return pd.DataFrame(list(report[analysis].tables[name]))


def refit(folder):
    """A repository weighs as the root of its rows, so that the largest do not decide alone."""
    histories = [
        table(run(HISTORY, path), "files", "rows") for path in clones(folder, LEARNED_FROM).values()
    ]
    files = pd.concat(histories, ignore_index=True)
    weights = np.concatenate([np.full(len(rows), len(rows) ** -0.5) for rows in histories])
    logs = pd.DataFrame(logarithms(files[list(ATTRIBUTES)].to_numpy(float), list(ATTRIBUTES)))
    means = logs.groupby([files["project"], files["release"]]).transform("mean")
    usual_means = np.average(means, axis=0, weights=weights)
    predictors = np.column_stack([(logs - means).fillna(0), means - usual_means])
    model = LogisticRegression(C=1 / 30, tol=1e-8, max_iter=10_000)
    model.fit(predictors, files["faults"] > 0, weights / weights.mean())
    slopes, level_slopes = np.split(model.coef_[0].round(4), 2)
    prior = FilePrior(
        repositories=LEARNED_FROM,
        intercept=model.intercept_[0].round(4),
        slopes=slopes.tolist(),
        usual_means=usual_means.round(4).tolist(),
        level_slopes=level_slopes.tolist(),
    )
    Path(str(PRIOR_FILE)).write_text(prior.model_dump_json(indent=2) + "\n", "utf-8")
    print(f"Learned from {len(files):,} rows of {len(histories)} repositories.")


def tested_files(repository):
    """Returns the files of each snapshot that the recipe scored by the snapshots before it."""
    report = run(RECIPE, repository)
    scores = table(report, "forwards", "predictions").query("technique == 'pretrained'")
    return table(report, "files", "rows").merge(scores[["release", "file", "score"]])


def figures(snapshot):
    faults = snapshot["faults"].to_numpy()
    rankings = {"model": "score", "size": "loc_new", "past fixes": "earlier_fixes"}
    row = {}
    if 0 < (faults > 0).mean() < 1:
        for name, column in rankings.items():
            row["AUC", name] = roc_auc_score(faults > 0, snapshot[column])
    if faults.any():
        for name, column in rankings.items():
            found = faulty_in_top_tenth(snapshot[column].to_numpy(), faults)
            row["fixes in the top tenth", name] = found / faults.sum()
    return row


def measure(folder):
    """Each figure is a mean over a repository's snapshots, and then over the repositories."""
    tested = {name: tested_files(path) for name, path in clones(folder, HELD_OUT).items()}
    results = pd.DataFrame(
        {
            name: pd.DataFrame(figures(snapshot) for _, snapshot in files.groupby("release")).mean()
            for name, files in tested.items()
        }
    ).T
    results.columns = pd.MultiIndex.from_tuples(results.columns)
    print(results.round(3).to_string(), results.mean().round(3).to_string(), sep="\n\n")
    for figure, rival in results.columns:
        if rival != "model":
            lead = results[figure, "model"] - results[figure, rival]
            print(
                f"{figure}, lead over {rival}: {lead.mean():+.3f} (standard error {lead.sem():.3f},"
                f" ahead on {(lead > 0).sum()} of {len(lead)}, p = {wilcoxon(lead).pvalue:.2g})"
            )
    files = pd.concat(tested.values()).assign(fixed=lambda rows: rows["faults"] > 0)
    bands = files.groupby(pd.cut(files["score"], RISK_BANDS), observed=True)
    calibration = bands.agg(files=("score", "size"), said=("score", "mean"), was=("fixed", "mean"))
    print("", calibration.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    {"measure": measure, "refit": refit}[sys.argv[1]](sys.argv[2])
