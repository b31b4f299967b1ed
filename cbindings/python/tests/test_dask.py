"""Fits on a local cluster of four workers, held to the bytes of one process."""

import gc
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import forkserver

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, Event, LocalCluster, get_worker, wait
from distributed.comm import inproc
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone

import gboost
from gboost import GradientBoostingClassifier, GradientBoostingRegressor

PARAMS = {"tree_method": "hist", "n_estimators": 4, "subsample": 0.8}
ENDLESS = GradientBoostingRegressor(n_estimators=10**7, max_depth=1)
FEATURES = ["a", "b", "town", "chain", "day"]


def local_cluster(workers, **options):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=60,
        **options,
    )


@pytest.fixture(scope="module")
def cluster():
    # Imports take seconds, so all workers share them.
    forkserver.set_forkserver_preload(["dask.dataframe", "gboost._dask.fitting"])
    forkserver.ensure_running()
    settings = {
        "distributed.worker.multiprocessing-method": "forkserver",
        # Partitions must stay where a test puts them.
        "distributed.scheduler.work-stealing": False,
        "distributed.scheduler.active-memory-manager.start": False,
    }
    with dask.config.set(settings), local_cluster(4, host="127.0.0.1") as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(4, 120)
        yield client
        assert_idle(client)


def assert_idle(client):
    deadline = time.monotonic() + 30
    while any(client.run(lambda dask_worker: len(dask_worker.active_keys)).values()):
        assert time.monotonic() < deadline, "a worker is still fitting"
        time.sleep(0.05)


@pytest.fixture
def table(random):
    """Sorted so that a partition lacks levels and classes."""
    rows = 1200
    frame = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "b"])
    frame.loc[::9, "b"] = np.nan
    frame["town"] = np.sort(random.choice(["Bern", "Cork", "Århus"], rows))
    frame["chain"] = np.sort(random.choice([30, 10, 20], rows))
    frame["day"] = pd.to_datetime(random.integers(0, 99, rows), unit="D")
    frame["y"] = frame["a"] + 2 * (frame["town"] == "Cork") + random.normal(size=rows)
    frame["grade"] = np.where(frame["y"] > 1, "high", "low")
    frame.loc[frame["town"] == "Århus", "grade"] = "away"
    frame["weight"] = random.uniform(0.5, 2, rows)
    frame["query"] = np.arange(rows) // 70
    return frame.astype({"chain": "category"})


def place(client, frame, places):
    """A Dask frame whose partition i lies on worker places[i], and its partitions."""
    workers = sorted(client.nthreads())
    cuts = np.array_split(np.arange(len(frame)), len(places))
    parts = [frame.iloc[rows] for rows in cuts]
    # As in files that are read one by one, each has only its own levels.
    parts = [p.assign(chain=p["chain"].cat.remove_unused_categories()) for p in parts]
    futures = [
        client.scatter([part], workers=[workers[at]], hash=False)[0]
        for part, at in zip(parts, places, strict=True)
    ]
    return dd.from_delayed(futures, meta=frame[:0], verify_meta=False), cuts


def in_worker_order(frame, cuts, fitted):
    order = [number for held in fitted.partitions_.values() for number in held]
    return frame.iloc[np.concatenate([cuts[number] for number in order])]


def assert_same(shared, alone):
    assert shared.model_.to_bytes() == alone.model_.to_bytes()
    assert shared.get_params() == alone.get_params()
    assert vars(shared).keys() - vars(alone).keys() == {"partitions_"}


@pytest.mark.parametrize("method", ["hist", "fast"])
@pytest.mark.parametrize(
    "places", [[2, 2], [1, 0, 1], [0, 1, 3, 0, 1], [3, 2, 1, 0, 2, 3]], ids=str
)
def test_the_model_is_that_of_one_process(client, table, places, method):
    frame, cuts = place(client, table, places)
    model = GradientBoostingClassifier(**PARAMS | {"tree_method": method})
    shared = clone(model).fit(frame[FEATURES], frame["grade"], frame["weight"])

    workers, expected = sorted(client.nthreads()), {}
    for number, at in enumerate(places):
        expected.setdefault(workers[at], []).append(number)
    assert list(shared.partitions_.items()) == list(expected.items())
    rows = in_worker_order(table, cuts, shared)
    assert_same(shared, model.fit(rows[FEATURES], rows["grade"], rows["weight"]))
    assert list(shared.classes_) == ["away", "high", "low"]


def test_no_rows_reach_the_client(client):
    def only_on_workers(block):
        class Guarded(np.ndarray):
            def __reduce_ex__(self, protocol):
                raise AssertionError("a partition left its worker")

        get_worker()
        return block.view(Guarded)

    X = da.random.default_rng(0).normal(size=(400_000, 5), chunks=(50_000, 5))
    X = X.map_blocks(only_on_workers, meta=np.empty((0, 0))).persist()
    wait(X)
    y = X.map_blocks(lambda block: np.array(block[:, 0]), drop_axis=1, dtype=float)
    model = GradientBoostingRegressor(n_estimators=20).fit(X, y)
    assert model.score(X, y) > 0.9


def test_validation_rows_on_other_workers_stop_the_fit(client, table):
    train, valid = table[table.index % 4 > 0], table[::4]
    frame, _ = place(client, train, [0, 1])
    held, _ = place(client, valid, [1, 2, 2])
    model = GradientBoostingClassifier(
        tree_method="hist", learning_rate=1, n_iter_no_change=2
    )

    def fit(train, valid):
        rest = {"X_val": valid[FEATURES], "sample_weight_val": valid["weight"]}
        return clone(model).fit(
            train[FEATURES], train["grade"], 2, y_val=valid["grade"], **rest
        )

    shared, alone = fit(frame, held), fit(train, valid)
    assert list(shared.partitions_.values()) == [[0], [1], []]
    assert_same(shared, alone)
    assert alone.n_estimators_ < 100
    assert_same(fit(frame, valid), alone)


def test_empty_partitions_offsets_and_a_warm_start(client, table):
    frame, _ = place(client, table, [0, 1, 2, 3])
    frame, rows = frame[frame["query"] > 5], table[table["query"] > 5]
    models = []
    for source in (frame, rows):
        model = GradientBoostingRegressor(**PARAMS, warm_start=True)
        for stages in (2, 5):
            model.set_params(n_estimators=stages)
            model.fit(source[FEATURES], source["y"], offset=source["weight"])
        models.append(model)
    assert_same(*models)
    lazy = models[0].predict(frame[FEATURES], offset=frame["weight"])
    expected = models[1].predict(rows[FEATURES], offset=rows["weight"])
    assert_array_equal(lazy.compute(), expected)


@pytest.mark.parametrize("rows_each", [70, 500])
def test_a_query_that_spans_partitions_is_kept_whole(client, table, rows_each):
    table["query"] = np.arange(len(table)) // rows_each
    table["y"] = table["y"].round().clip(0, 3)
    frame, _ = place(client, table, [0, 0, 1, 2, 2, 3])
    model = GradientBoostingRegressor(loss="lambdarank", tree_method="hist")
    model.set_params(n_estimators=4)
    shared = clone(model).fit(frame[FEATURES], frame["y"], group=frame["query"])
    assert_same(shared, model.fit(table[FEATURES], table["y"], group=table["query"]))


def test_a_group_that_is_strewn_over_workers_is_refused(client, table):
    frame, _ = place(client, table.assign(query=table.index % 7), [0, 1])
    with pytest.raises(gboost.DataError, match="group 0 has rows on 2 workers"):
        GradientBoostingRegressor().fit(frame[["a"]], frame["y"], group=frame["query"])


def test_rows_in_time_order_stay_so(client, table):
    frame, _ = place(client, table, [0, 1, 0, 1, 0])
    model = GradientBoostingRegressor(**PARAMS, ordered=True, n_iter_no_change=2)
    shared = clone(model).fit(frame[FEATURES], frame["y"])
    assert list(shared.partitions_.values()) == [[0, 1, 2], [3, 4]]
    assert_same(shared, model.fit(table[FEATURES], table["y"]))


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
def test_arrays_with_several_targets_and_any_chunks(client, numbers, convert):
    X, y = numbers
    y = np.column_stack([y, -X[:, 3]])
    blocks = da.from_array(X, (100, 3 if convert is np.asarray else 4))
    blocks = blocks.map_blocks(convert)
    model = GradientBoostingRegressor(**PARAMS)
    shared = clone(model).fit(blocks, da.from_array(y, (77, 1)))
    order = [number for held in shared.partitions_.values() for number in held]
    rows = np.arange(300).reshape(3, -1)[order].ravel()
    assert_same(shared, model.fit(convert(X[rows]), y[rows]))
    lazy = shared.predict(blocks)
    assert lazy.chunks == ((100, 100, 100), (2,))
    assert_array_equal(lazy.compute(), model.predict(X))


def test_parquet_files_and_a_custom_loss(client, table, tmp_path):
    for number, rows in enumerate(np.array_split(np.arange(len(table)), 6)):
        table.iloc[rows].to_parquet(tmp_path / f"{number}.parquet")
    frame = dd.read_parquet(tmp_path)
    params = {"n_estimators": 3, "tree_method": "hist"}
    model = GradientBoostingRegressor(loss=lambda y, raw: (raw - y, 1), **params)
    columns = ["a", "town"]
    shared = clone(model).fit(frame[columns], frame["y"])
    expected = model.fit(table[columns], table["y"]).predict(table[columns])
    scored = frame.assign(score=shared.predict(frame[columns]))
    assert_array_equal(scored["score"].compute(), expected)


def test_predictions_are_lazy_and_need_no_cluster(table):
    model = GradientBoostingClassifier(**PARAMS).fit(table[FEATURES], table["grade"])
    reads = []
    frame = dd.from_pandas(table, 3)
    X = frame[FEATURES].map_partitions(
        lambda part: reads.append(1) or part, meta=frame[FEATURES]._meta
    )
    methods = ["predict", "predict_proba", "predict_log_proba", "decision_function"]
    methods += ["apply", "shap_values", "shap_interaction_values"]
    lazy = [getattr(model, method)(X) for method in methods]
    expected = [getattr(model, method)(table[FEATURES]) for method in methods]
    accuracy = model.score(table[FEATURES], table["grade"], table["weight"])
    assert not reads
    assert model.score(X, frame["grade"], frame["weight"]) == accuracy

    model.fit(table[["a"]], table["grade"])
    for array, values in zip(lazy, expected, strict=True):
        assert (array.dtype, array.shape[1:]) == (values.dtype, values.shape[1:])
        assert_array_equal(array.compute(), values, strict=True)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(X)
    with pytest.raises(gboost.DataError, match="Dask collection"):
        model.model_.predict(frame[["a"]])
    with pytest.raises(gboost.ParameterError, match="distributed.Client"):
        model.fit(X, frame["grade"])


def test_rows_that_do_not_pair_up_are_refused(client, table):
    frame, _ = place(client, table, [0, 1])
    X, y = frame[["a"]], frame["y"]
    for labels, cause in (
        (table["y"], "only one is a Dask collection"),
        (None, "requires y"),
        (y.repartition(npartitions=1), "y has 1 partitions, but X has 2"),
        (y[y > 0], r"partition 0 has \d+ rows of y, but 600 of X"),
        (y.map_partitions(lambda part: part[::-1]), "in different orders"),
    ):
        with pytest.raises(gboost.DataError, match=cause):
            GradientBoostingRegressor().fit(X, labels)


def test_a_failure_on_one_worker_is_raised_and_changes_nothing(client, table):
    frame, _ = place(client, table, [0, 1, 2])
    X, y, last = frame[["a"]], frame["y"], sorted(client.nthreads())[2]
    model = GradientBoostingRegressor(**PARAMS).fit(X, y)
    before = model.model_.to_bytes(), model.partitions_

    def loss(y, raw):
        return raw - y, 1 / (get_worker().address != last)

    with pytest.raises(ZeroDivisionError, match=last):
        clone(model).set_params(loss=loss).fit(X, y)
    with pytest.raises(gboost.DataError, match=f"(?s)label of row 320 .*{last}"):
        model.fit(X, y.where(frame["query"] < 16))
    with pytest.raises(KeyError, match="unreadable"):
        model.fit(X.map_partitions(lambda _: {}["unreadable"], meta=X._meta), y)
    with pytest.raises(gboost.ParameterError, match="preset"):
        GradientBoostingRegressor(preset="auto").fit(X, y)
    assert (model.model_.to_bytes(), model.partitions_) == before
    assert model.fit(X, y, monitor=lambda stage, *_: stage == 1).n_estimators_ == 2


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("failure", [None, "label", "partition"])
def test_a_fit_leaves_no_rows_on_the_workers(client, table, no_collector, failure):
    table["y"] = table["y"].round().clip(0, 3)
    frame, _ = place(client, table, [0, 0, 1, 2])
    held, _ = place(client, table, [3])
    X, y = frame[["a"]], frame["y"]
    if failure == "label":
        y = y.where(frame["query"] < 16)
    if failure == "partition":
        X = X.map_partitions(lambda _: {}["unreadable"], meta=X._meta)
    model = GradientBoostingRegressor(loss="lambdarank", n_estimators=4)
    rest = {"X_val": held[["a"]], "y_val": held["y"], "group_val": held["query"]}

    def stored():
        return set().union(*client.has_what().values())

    before, error = stored(), None
    try:
        # Slow enough that the client's waits time out, which makes reference cycles.
        model.fit(
            X, y, group=frame["query"], monitor=lambda *_: time.sleep(0.1), **rest
        )
    except (gboost.DataError, KeyError) as raised:
        error = raised  # A notebook keeps the last one, with its frames.
    assert (error is None) == (failure is None)
    deadline = time.monotonic() + 10
    while left := stored() - before:
        assert time.monotonic() < deadline, left
        time.sleep(0.05)


def test_fits_from_several_threads_do_not_block_each_other(client, table):
    frame, _ = place(client, table, [0, 1, 2])
    X, y = frame[["a"]], frame["y"]
    with ThreadPoolExecutor(4) as pool:
        models = [GradientBoostingRegressor(**PARAMS) for _ in range(4)]
        fitted = list(pool.map(lambda model: model.fit(X, y), models))
    assert len({model.model_.to_bytes() for model in fitted}) == 1


@pytest.mark.parametrize("places", [[0], [0, 1, 2]], ids=str)
def test_ctrl_c_frees_the_workers(client, table, places):
    frame, _ = place(client, table, places)
    started = Event()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt():
        started.wait(60)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        ENDLESS.fit(frame[["a"]], frame["y"], monitor=lambda *_: started.set() and 0)
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("places", [[1], [0, 1, 2, 3]], ids=str)
def test_a_worker_that_dies_fails_the_fit(client, table, places):
    frame, _ = place(client, table, places)
    victim = sorted(client.nthreads())[1]

    def loss(y, raw):
        if get_worker().address == victim and raw.std() > 0:
            os._exit(1)
        return raw - y, 1

    with pytest.raises(ConnectionError, match=f"{victim} was lost"):
        clone(ENDLESS).set_params(loss=loss).fit(frame[["a"]], frame["y"])


@pytest.mark.parametrize("protocol", ["inproc", "tls"])
def test_the_links_are_of_the_clusters_own_kind(table, protocol, monkeypatch):
    # Dask would look for a route to the internet, to name this machine.
    monkeypatch.setattr(inproc.global_manager, "_ip", "127.0.0.1")
    options = {"host": "127.0.0.1", "security": True} if protocol == "tls" else {}
    with (
        local_cluster(3, processes=False, protocol=protocol, **options) as cluster,
        Client(cluster) as client,
    ):
        frame, _ = place(client, table, [0, 1, 2])
        model = GradientBoostingRegressor(**PARAMS)
        shared = clone(model).fit(frame[FEATURES], frame["y"])
    assert_same(shared, model.fit(table[FEATURES], table["y"]))
