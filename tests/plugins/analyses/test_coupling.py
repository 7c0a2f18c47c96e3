"""`coupling` against brute force and SciPy, and on synthetic histories with no coupling."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from reducta.plugins.analyses.coupling.pairs import assign_strata, count_pairs
from reducta.plugins.analyses.coupling.routine import is_routine

KEYS = "by commit; item file\n"


def noise(seed, commits=1500, files=80, skew=1.0):
    """Synthetic commits of very uneven sizes, over unrelated files of very uneven popularity."""
    random = np.random.default_rng(seed)
    sizes = np.minimum(random.zipf(1.7, commits), min(30, files - 2))
    keys = random.gumbel(size=(commits, files)) - skew * np.log(np.arange(1, files + 1))
    return (np.argsort(np.argsort(-keys)) < sizes[:, None]).astype(int)


def as_commits(matrix, prefix="f"):
    return [[f"{prefix}{file}" for file in np.flatnonzero(row)] for row in matrix]


def as_frame(commits):
    rows = [(f"c{number}", file) for number, files in enumerate(commits) for file in files]
    return pd.DataFrame(rows, columns=["commit", "file"])


def coupled(result):
    return [(row["a"], row["b"]) for row in result.tables["pairs"] if row["beyond_chance"]]


def test_a_planted_pair_is_the_answer_and_every_count_matches_brute_force(bench):
    commits = as_commits(noise(0, 400)) + [["x", "y", "y"]] * 18 + [["x"]] * 2 + [["y"]] * 6
    result = bench.analyse(as_frame(commits), "coupling", KEYS)
    assert coupled(result) == [("x", "y")]
    assert result.findings[:3] == [
        "One pair of files changes together often, and more than chance explains.",
        "Of the 20 commits that changed `x`, 18 also changed `y`.",
        "This counts only commits of up to 30 files. "
        "A pair's share is of its first file's commits.",
    ]
    singles = Counter(file for files in commits for file in set(files))
    both = Counter(pair for files in commits for pair in combinations(sorted(set(files)), 2))
    for row in result.tables["pairs"]:
        a, b = row["a"], row["b"]
        assert row["together"] == both[min(a, b), max(a, b)]
        assert row["confidence"] == pytest.approx(row["together"] / singles[a])
        assert row["lift"] == pytest.approx(row["confidence"] / (singles[b] / len(commits)))
    common = sum(count >= 3 for count in singles.values())
    first = result.tables["pairs"][0]
    assert first["p_adjusted"] / first["p"] == pytest.approx(common * (common - 1) / 2)


def test_p_is_never_below_the_exact_stratified_test():
    matrix = noise(1, 150, 10)
    matrix[:40, 9] = matrix[:40, 3]
    strata = np.arange(150) % 3
    pairs = count_pairs(sparse.csr_array(matrix), strata, 3)
    assert pairs.p.min() < 0.01
    for index, (a, b) in enumerate(zip(pairs.first, pairs.second, strict=True)):
        exact = np.ones(1)
        for stratum in range(3):
            counts = matrix[strata == stratum].sum(axis=0)
            exact = np.convolve(exact, stats.hypergeom.pmf(range(51), 50, counts[a], counts[b]))
        assert pairs.expected[index] == pytest.approx(exact @ np.arange(exact.size))
        assert pairs.p[index] >= exact[pairs.together[index] :].sum() - 1e-12


@pytest.mark.parametrize(("files", "skew"), [(12, 1.0), (80, 0.0), (80, 1.5)])
def test_unrelated_files_are_seldom_paired(files, skew):
    alarms = 0
    for seed in range(20):
        members = sparse.csr_array(noise(seed, files=files, skew=skew))
        alarms += count_pairs(members, assign_strata(members, None), 3).p_adjusted.min() <= 0.05
    assert alarms <= 1


def test_a_pair_is_found_where_all_other_commits_have_one_file(bench):
    commits = [[f"f{number % 20}"] for number in range(200)] + [["x", "y"]] * 10
    assert coupled(bench.analyse(as_frame(commits), "coupling", KEYS)) == [("x", "y")]


def test_large_commits_and_sweeps_make_no_pairs(bench):
    commits = as_commits(noise(2, 300)) + [[f"g{n}" for n in range(40)]] * 20 + [["x", "y"]] * 30
    frame = as_frame(commits)
    frame["sweep"] = frame["file"] == "x"
    result = bench.analyse(frame, "coupling", KEYS)
    assert coupled(result) == []
    assert result.tables["summary"][0]["left_out"] == 50
    assert result.findings[0].startswith("No two files change together")


def test_files_of_the_same_years_are_not_paired(bench):
    eras = [as_commits(noise(era, 500, 12), f"era{era}_") for era in range(4)]
    frame = as_frame([files for era in eras for files in era])
    assert coupled(bench.analyse(frame, "coupling", KEYS))
    frame["time"] = pd.to_datetime(frame["commit"].str[1:].astype(int), unit="D")
    assert coupled(bench.analyse(frame, "coupling", KEYS)) == []


def test_data_with_nothing_to_pair(bench):
    assert bench.analyse("commit,file\nc1,a\nc2,\n,b\n", "coupling", KEYS).tables["pairs"] == []
    large = as_frame([["a", "b", "c"]])
    assert bench.analyse(large, "coupling", KEYS + "max_size 2").tables["pairs"] == []
    message = bench.fault(bench.analyse, "commit,file\nc1,\n,b\n", "coupling", KEYS)
    assert "no row has both `commit` and `file`" in message


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ("src/cart.py tests/test_cart.py", True),
        ("cart.go cart_test.go", True),
        ("main/Cart.java test/CartTest.java", True),
        ("cart.ts cart.spec.ts", True),
        ("include/api.h src/loop.c", True),
        ("logger.h logger-inl.h", True),
        ("ICart.cs Cart.cs", True),
        ("package.json package-lock.json", True),
        ("Cargo.toml Cargo.lock", True),
        ("CHANGELOG.md lib/version.rb", True),
        ("unix/udp.c win/udp.c", False),
        ("history.py lock.py", False),
        ("parser.h printer.h", False),
    ],
)
def test_names_tell_a_routine_pair(pair, expected):
    assert is_routine(*pair.split()) is expected


def test_a_routine_pair_and_one_that_has_stopped_are_not_notable(bench):
    commits = [[f"f{number % 20}"] for number in range(200)]
    commits[:20] = [["old_a", "old_b"]] * 20
    commits += [["x.c", "x.h"], ["cart.py", "tax.py"]] * 15
    frame = as_frame(commits)
    frame["time"] = pd.to_datetime(frame["commit"].str[1:].astype(int) * 10, unit="D")
    result = bench.analyse(frame, "coupling", KEYS)
    assert len(coupled(result)) == 3
    assert [row["pair"] for row in result.tables["pairs"] if row["notable"]] == ["cart.py, tax.py"]
    assert "`cart.py` in the last two years, 15 also changed `tax.py`" in result.findings[1]
    assert "1 is routine" in result.findings[3]
