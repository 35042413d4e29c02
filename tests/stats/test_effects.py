"""Regressions, formulas and the unbiased proportions, on arrays."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.sparse import csr_matrix

import textmodels as tm
from textmodels.stats import proportions
from textmodels.stats.effects import Observations, estimate_effects, estimate_prevalence
from textmodels.tables.table import Table

RNG = np.random.default_rng(0)
ROW_COUNT = 400
COLUMNS = {
    "group": RNG.choice(["a", "b", "c"], ROW_COUNT),
    "year": RNG.integers(1950, 2020, ROW_COUNT),
    "speech": np.arange(ROW_COUNT) // 4,
    "in office": RNG.random(ROW_COUNT) < 0.5,
}
SHARES = RNG.dirichlet([1, 1], ROW_COUNT)


def make_observations(shares, columns, relative_variance=0):
    return Observations(
        shares, np.full(shares.shape[1], relative_variance), np.ones(len(shares), bool), Table(columns)
    )


def regress(formula, cluster=None, **columns):
    """Return the rows of topic 0."""
    table = estimate_effects(make_observations(SHARES, COLUMNS | columns), formula, cluster, 0.95)
    return table.take(table["topic"] == 0)


def test_proportions_are_exact_for_expected_counts():
    rng = np.random.default_rng(0)
    topics, expected = rng.dirichlet([0.5] * 30, 4), rng.dirichlet([1] * 4, 6)
    word_counts = csr_matrix(topics.T * [1e4, 2e4, 5e4, 1e5])
    by_word = proportions.compute_word_responsibilities(word_counts)
    by_document = proportions.average_responsibilities(csr_matrix(10 * expected @ topics), by_word)
    np.testing.assert_allclose(
        proportions.estimate_proportions(by_document, word_counts), expected, atol=1e-5
    )


def test_identical_topics_are_nan_and_an_empty_topic_is_zero():
    word_counts = csr_matrix([[4.0, 2, 0, 0], [4, 2, 0, 0], [0, 0, 5, 0]])
    by_word = proportions.compute_word_responsibilities(word_counts)
    by_document = proportions.average_responsibilities(csr_matrix([[1.0, 2, 1]]), by_word)
    np.testing.assert_allclose(
        proportions.estimate_proportions(by_document, word_counts), [[np.nan, np.nan, 0.25, 0]]
    )


@pytest.mark.parametrize("cluster", [None, "speech"])
def test_intervals_equal_statsmodels(cluster):
    frame = pd.DataFrame(COLUMNS).assign(share=SHARES[:, 0])
    options = (
        {"cov_type": "cluster", "cov_kwds": {"groups": frame[cluster]}} if cluster else {"cov_type": "HC1"}
    )
    expected = smf.ols("share ~ group + year", frame).fit(use_t=True, **options)
    actual = regress("~ group + year", cluster)
    width_ratios = (actual["high"] - actual["low"]) / np.diff(expected.conf_int()).ravel()
    assert (width_ratios > 0.999).all() and (width_ratios < 1.025).all()  # We use fewer degrees of freedom.
    means = estimate_prevalence(make_observations(SHARES, COLUMNS), "group", cluster, 0.95)
    np.testing.assert_allclose(means["share"][:3], frame.groupby("group")["share"].mean())


@pytest.mark.parametrize(
    "formula",
    [
        "1", "0 + group", "group * year", "(group + year + speech)**2 - speech", "group / year",
        "Q('in office')", "C(group, Treatment(reference='b'))", "C(group, Sum)", "C(year // 10 * 10)",
        "C(group, levels=['c', 'b', 'a'])", "bs(year, df=4)", "bs(year, knots=[1970, 1990], degree=2)",
        "cr(year, df=3) - 1", "center(year) + standardize(speech)", "np.log(year) + np.sqrt(speech)",
        "np.square(year - np.mean(year))", "np.where(year > 1990, 1, 0)", "np.round(year / 7)",
        "cr(year, df=4, constraints='center')", "I((year > 1980) & ~(group == 'a'))",
        "I(-(year - 2000) ** 2 / 100)",
    ],
)  # fmt: skip
def test_terms_and_estimates_equal_statsmodels(formula):
    expected = smf.ols(f"share ~ {formula}", pd.DataFrame(COLUMNS).assign(share=SHARES[:, 0])).fit().params
    actual = regress(formula)
    assert actual["term"].tolist() == list(expected.index)
    np.testing.assert_allclose(actual["estimate"], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "equivalent"),
    [
        ("I(2 * year^2 + 1)", "I(2 * year**2 + 1)"),
        ("(group + year)^2", "group * year"),
        ("I(year**7)", "I((year / 1.0)**7)"),
        ("I(group in ['a', 'b'])", "I(group != 'c')"),
        ("I(1960 < year < 1990)", "I(year > 1960 and year < 1990)"),
    ],
)
def test_equivalent_formulas_give_equal_estimates(formula, equivalent):
    np.testing.assert_allclose(regress(formula)["estimate"], regress(equivalent)["estimate"])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("I(print('executed') or year)", "'print' is not among the functions"),
        ("np.load('file')", "'load' is not among the functions"),
        ("year.cumsum()", "not among the functions"),
        ("year.T", "not a column"),
        ("I([x for x in year])", "not a column"),
        ("I(year[::-1])", "not a column"),
        ("I(group * 1000000000)", "numeric operands"),
        ("log(year, speech)", "1 numeric operand"),
        ("I(year * 9**9**9)", "not finite"),
        ("I(3)", "a value for each document"),
        ("year + (1|speech)", "cluster="),
        ("I(year & speech)", "true or false"),
        ("year + year^2", r"I\(year\*\*2\)"),
        ("bs(year, df=1000000000)", "at most 100"),
        ("C(speech):C(year)", "the limit is 2,000"),
        ("in office", r"as Q\('in office'\)"),
        ("I(group in ['a', 'B'])", "no document has the value 'B'"),
        ("I(year == '1990')", "numeric column is compared with the string"),
        ("cr(year, df=4)", "constraints='center'"),
        ("party", "no column 'party'"),
        ("share ~ year", "only the covariates"),
        ("year +", "invalid"),
    ],
)
def test_invalid_formulas_are_rejected(formula, message, capsys):
    with pytest.raises(ValueError, match=message):
        regress(formula)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("formula", ["center(age)", "bs(age, df=4)", "I(age > 1990)", "C(age > 1990)"])
def test_missing_values_are_excluded_before_transforms(formula):
    age = np.where(np.arange(ROW_COUNT) < 10, np.nan, COLUMNS["year"])
    with pytest.warns(tm.DataWarning, match="10 of 400 documents lack a value"):
        actual = regress(formula, age=age)
    expected = smf.ols(f"share ~ {formula}", pd.DataFrame({"age": age, "share": SHARES[:, 0]}).dropna()).fit()
    np.testing.assert_allclose(actual["estimate"], expected.params)


def test_a_category_is_omitted_if_all_its_documents_lack_a_value():
    party = np.array(["Democrat", "Republican", "Whig", "Whig"] * 100)
    with pytest.warns(tm.DataWarning, match="200 of 400"):
        table = regress("party + poll", party=party, poll=np.where(party == "Whig", np.nan, COLUMNS["year"]))
    assert list(table["term"]) == ["Intercept", "party[T.Republican]", "poll"]


def test_intervals_cover_a_true_null_with_unequal_clusters():
    rng, speech = np.random.default_rng(0), np.repeat(np.arange(40), np.arange(40) % 9 + 2)
    shares = 0.3 + rng.normal(0, 0.04, (40, 2000))[speech] + rng.normal(0, 0.04, (len(speech), 2000))
    observations = make_observations(shares, {"x": speech % 4 == 0})
    for cluster, min_rate, max_rate in (speech, 0.935, 0.97), (None, 0.5, 0.85):
        slopes = estimate_effects(observations, "x", cluster, 0.95)
        means = estimate_prevalence(observations, "x", cluster, 0.95)
        assert min_rate < np.mean((slopes["low"] * slopes["high"] < 0)[1::2]) < max_rate
        assert min_rate < np.mean((means["low"] < 0.3) & (means["high"] > 0.3)) < max_rate


def test_the_error_in_the_topics_widens_an_interval():
    observations = make_observations(np.full((ROW_COUNT, 1), 0.5), COLUMNS, relative_variance=0.1**2)
    means = estimate_prevalence(observations, "group", None, 0.95)
    np.testing.assert_allclose(means["high"], 0.5 + 1.98 * 0.05, atol=1e-3)


def test_a_reordered_series_is_rejected():
    series, observations = pd.Series(COLUMNS["group"]), make_observations(SHARES, COLUMNS)
    assert estimate_prevalence(observations, series, None, 0.95) == estimate_prevalence(
        observations, "group", None, 0.95
    )
    with pytest.raises(ValueError, match="sort_index"):
        estimate_prevalence(observations, series.sort_values(), None, 0.95)


def test_a_cubic_in_the_year_does_not_depend_on_its_origin():
    raw, centred = (regress("t + I(t**2) + I(t**3)", t=COLUMNS["year"] - origin) for origin in (0, 1985))
    for name in "estimate", "low", "high":
        np.testing.assert_allclose(raw[name][3], centred[name][3], rtol=1e-4)


def test_a_difference_between_single_clusters_has_no_interval():
    table = regress("C(speaker) + year", "speaker", speaker=np.arange(ROW_COUNT) % 8)
    assert np.isnan(table["low"][["speaker" in term for term in table["term"]]]).all()
    assert np.isfinite(table["low"][table["term"] == "year"]).all()
