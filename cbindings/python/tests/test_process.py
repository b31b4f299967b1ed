"""Signals, threads and forks."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gboost import Data, GradientBoostingRegressor, Model

ENDLESS = 10**8


@pytest.fixture
def ctrl_c():
    """Gives a function that sends this process a SIGINT shortly afterwards."""
    # A shell starts background jobs with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    yield timer.start
    timer.cancel()
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_fit_and_keeps_the_earlier_one(numbers, ctrl_c, capfd):
    X, y = numbers
    model = GradientBoostingRegressor(n_estimators=5).fit(X, y)
    expected = model.predict(X)
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()
        model.set_params(n_estimators=ENDLESS).fit(X, y)
    assert_array_equal(model.predict(X), expected)
    assert capfd.readouterr() == ("", "")


def test_ctrl_c_stops_a_search(numbers, ctrl_c):
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()
        Model(n_estimators=ENDLESS).search(Data(*numbers), {"max_depth": [2, 3]})


def test_ctrl_c_stops_explaining(numbers, ctrl_c):
    X, y = numbers
    model = Model(n_estimators=500, max_depth=8).fit(X, y)
    many = np.broadcast_to(X[0], (10**7, 4))
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()
        model.predict(many, "shap")


def test_threads_share_a_model_and_keep_their_own_errors(numbers):
    X, y = numbers
    model = Model(n_estimators=20).fit(X, y)

    def work(row):
        with pytest.raises(KeyError, match=f"^{row}$"):
            Model().fit(X, y, progress=lambda _: {}[row])
        return model.predict(X[row : row + 1])[0]

    with ThreadPoolExecutor(8) as pool:
        assert_array_equal(list(pool.map(work, range(100))), model.predict(X[:100]))


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_child_fits(numbers):
    model = Model(n_estimators=5, n_jobs=2).fit(*numbers)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert pool.submit(model.fit, *numbers).result().to_bytes() == model.to_bytes()


def test_python_exits_cleanly_while_a_daemon_thread_fits():
    script = (
        "import gboost, threading, time\n"
        f"fit = gboost.Model(n_estimators={ENDLESS}).fit\n"
        "rows = [[i % 7, i % 11] for i in range(999)], range(999)\n"
        "threading.Thread(target=fit, args=rows, daemon=True).start()\n"
        "time.sleep(0.2)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, check=True
    )
    assert done.stderr == b""
