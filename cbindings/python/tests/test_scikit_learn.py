"""scikit-learn's own checks and tests, run from where it is installed."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sklearn import ensemble
from sklearn.utils import estimator_checks

import gboost

TESTS = Path(__file__).resolve().parent
PAGE = TESTS.parents[2] / "docs/python.md"

# The tests that may fail, with how they fail. The page gives the reasons.
DIFFERENCES = {
    "test_exponential_n_classes_gt_2": "loss=exponential takes two",
    "test_raise_if_init_has_no_predict_proba": "estimator with fit and predict_proba",
    "test_single_class_with_sample_weight": "which is one class",
    "test_max_feature_regression": "no attribute '_loss'",
    "test_huber_overfit": "no attribute '_loss'",
    "test_oob_improvement": "not almost equal to 2 decimals",
    "test_verbose_output": "Iter .* == ''",
    "test_more_verbose_output": "Iter .* == ''",
    "test_gradient_boosting_validation_fraction": r"assert (\d+) < \1\b",
    "test_early_stopping_stratified": "DID NOT RAISE",
    "test_early_stopping_n_classes": "DID NOT RAISE",
    "test_squared_error_exact_backward_compat": r"absolute difference.*e-0[6-9]",
    "test_multinomial_error_exact_backward_compat": r"relative difference.*e-08",
    "test_criterion_param_deprecation": "DID NOT WARN",
}


def passed_checks(estimator):
    results = estimator_checks.check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {x["check_name"] for x in results if x["status"] != "passed"}
    return {x["check_name"] for x in results} - failed


@pytest.mark.parametrize(
    "name", ["GradientBoostingClassifier", "GradientBoostingRegressor"]
)
def test_every_check_that_their_estimator_passes(name):
    theirs = passed_checks(getattr(ensemble, name)(n_estimators=20))
    ours = passed_checks(getattr(gboost, name)())
    assert len(theirs) > 40
    # This one demands that NaN be refused, and is not run on an estimator that takes it.
    assert theirs - ours == {"check_estimators_nan_inf"}


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dont_overwrite_parameters,
        estimator_checks.check_estimators_overwrite_params,
        estimator_checks.check_estimators_pickle,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_set_params,
    ],
)
def test_the_checks_of_parameters_pass_under_the_preset(check):
    estimator = gboost.GradientBoostingRegressor(preset="auto", n_estimators=100)
    check(type(estimator).__name__, estimator)


def test_their_gradient_boosting_tests(tmp_path):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "stand_in",
        "--junitxml=report.xml",
    ]
    command += ["-p", "no:cacheprovider", "--tb=line", "--pyargs"]
    command += ["sklearn.ensemble.tests.test_gradient_boosting"]
    environment = os.environ | {"PYTHONPATH": str(TESTS)}
    subprocess.run(command, cwd=tmp_path, env=environment, check=False)

    cases = list(ElementTree.parse(tmp_path / "report.xml").iter("testcase"))
    assert len(cases) > 100
    failures = [
        (case.get("name").split("[")[0], outcome.get("message"))
        for case in cases
        for outcome in (*case.iter("failure"), *case.iter("error"))
    ]
    assert failures, "the tests did not run on our estimators"
    page = PAGE.read_text(encoding="utf-8")
    for name, message in failures:
        assert name in DIFFERENCES, f"{name}: {message}"
        assert re.search(DIFFERENCES[name], message), f"{name}: {message}"
        assert f"`{name}`" in page
