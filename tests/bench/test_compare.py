"""The verdicts of `bench.compare`, on fixed samples."""

import pytest

from bench import compare

STEADY = [1.0, 1.0, 1.0, 1.0]


@pytest.mark.parametrize(
    ("base", "head", "ratio"),
    [
        pytest.param(STEADY, [1.2, 1.2, 1.2, 1.2], 1.2, id="slower"),
        pytest.param(STEADY, [0.5, 0.5, 0.5, 0.5], 0.5, id="faster"),
        pytest.param(STEADY, [1.0, 1.5, 1.5, 1.5], 1.0, id="a disturbed head"),
        pytest.param([0.7, 1.0, 1.0, 1.0], STEADY, 1.0, id="one lucky run of the base"),
        pytest.param([1.0, 2.0, 3.0, 4.0], [1.2, 2.4, 3.6, 4.8], 1.2, id="a slowing machine"),
    ],
)
def test_slowdown(base, head, ratio):
    assert compare.slowdown(base, head) == pytest.approx(ratio)


def test_only_a_case_past_the_limit_is_slower(monkeypatch):
    times = {
        "base": {"same": 1.0, "within": 1.0, "planted": 1.0, "removed": 1.0},
        "head": {"same": 1.0, "within": 1.04, "planted": 1.14, "added": 9.0},
    }
    turns = []

    def run_suite(site, selection, *, must_pass):
        turns.append((site, must_pass))
        return times[site]

    monkeypatch.setattr(compare, "run_suite", run_suite)
    comparison = compare.Comparison("base", "head", 1.1)
    comparison.take_turns(["bench"], rounds=2)
    assert turns == [("base", False), ("head", True), ("head", True), ("base", False)]
    assert comparison.slower() == ["planted"]
    rows = {line.split("`")[1]: line for line in comparison.markdown().splitlines() if "`" in line}
    assert [case for case, row in rows.items() if "**slower**" in row] == ["planted"]
    assert "+14.0%" in rows["planted"]
    assert "new" in rows["added"]
