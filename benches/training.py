"""The headline: nine workloads, against every peer that can run each."""

from collections.abc import Callable
from dataclasses import asdict, replace

from . import chart, synthetic, tables
from .harness import Options, Report, Results, check, mean_ratio, times
from .measure import Measurement, measure
from .problem import Problem
from .trainers import SHORTCUTS, TRAINERS, Settings

Maker = Callable[[Options], Problem | None]
Field = dict[str, Measurement]
PEERS = tuple(
    name
    for name in TRAINERS
    if "gboost" not in name.split("-") and name not in SHORTCUTS
)


def dense(rows: int, columns: int, target: str = "binary", classes: int = 0) -> Maker:
    return lambda o: synthetic.dense(o.seed, o.rows(rows), columns, target, classes)


def real(name: str) -> Maker:
    def make(options: Options) -> Problem | None:
        table = tables.load(options, name)
        return table.split(options.seed) if table else None

    return make


EXACT = Settings(
    "squared_error", 3, leaf_rows=1, l2=0.0, criterion="squared_error", method="exact"
)
WORKLOADS: dict[str, tuple[Maker, Settings]] = {
    "tall": (dense(1_000_000, 28), Settings(depth=8)),
    "medium": (dense(100_000, 28), Settings()),
    "small": (dense(10_000, 28), Settings()),
    "wide": (dense(15_000, 700), Settings()),
    "sparse": (
        lambda o: synthetic.scattered(o.seed, o.rows(150_000), 4_000, 32),
        Settings(),
    ),
    "quantile": (dense(250_000, 18, "real"), Settings("quantile")),
    "multiclass": (real("covertype"), Settings()),
    "categorical": (real("flights_late"), Settings(depth=8)),
    "exact": (dense(20_000, 20, "real"), EXACT),
}


def counts(field: Field, library: str) -> bool:
    """A time counts if its loss matches LightGBM's (for exact trees, scikit-learn's)."""
    reference = field.get("lightgbm") or field.get("scikit-learn")
    return library in field and (not reference or field[library].matches(reference))


def speedup(
    field: Field, ours: str, peers: tuple[str, ...], any_loss: bool = False
) -> float | None:
    """How many times as fast as the fastest of these peers whose time counts."""
    rivals = [p for p in peers if p in field and (any_loss or counts(field, p))]
    if not rivals or ours not in field or not (any_loss or counts(field, ours)):
        return None
    return min(field[peer].seconds for peer in rivals) / field[ours].seconds


def summarize(fields: dict[str, Field]) -> Results:
    binned = {name: field for name, field in fields.items() if name != "exact"}

    def ratios(ours: str, peers: tuple[str, ...], any_loss: bool = False) -> Results:
        found = {n: speedup(f, ours, peers, any_loss) for n, f in binned.items()}
        return {name: ratio for name, ratio in found.items() if ratio}

    fastest = ratios("gboost", PEERS)
    any_loss = ratios("gboost", PEERS, any_loss=True)
    usual = ratios("gboost", ("lightgbm", "xgboost"))
    avx2 = ratios("gboost-avx2", PEERS)
    hurried = ratios("gboost", (*PEERS, *SHORTCUTS))
    hist = ratios("gboost-hist", PEERS)
    hist_avx2 = ratios("gboost-hist-avx2", PEERS)
    baseline = ratios("gboost-baseline", ("lightgbm",))
    if fastest:
        print(f"\nSpeed-ups, over {len(fastest)} of 8 histogram workloads:")
        print(", ".join(f"{name} {times(ratio)}" for name, ratio in fastest.items()))
    for name, field in fields.items():
        if "gboost" in field and not counts(field, "gboost"):
            print(f"MISSED: gboost's loss on {name} is too high for its time to count")
    exact = fields.get("exact", {})
    headline = [usual[name] for name in ("tall", "medium", "small") if name in usual]
    figures = {
        "mean against the fastest peer": (mean_ratio(fastest.values()), 4),
        "mean against the fastest peer, loss ignored": (
            mean_ratio(any_loss.values()),
            4,
        ),
        "worst against the fastest peer": (min(fastest.values(), default=None), 3),
        "mean against the peers' shortcuts": (mean_ratio(hurried.values()), 2.5),
        "worst against the peers' shortcuts": (min(hurried.values(), default=None), 2),
        "hist, mean against the fastest peer": (mean_ratio(hist.values()), 2),
        "hist with AVX2, worst against the fastest peer": (
            min(hist_avx2.values(), default=None),
            1.8,
        ),
        "mean against LightGBM or XGBoost": (mean_ratio(usual.values()), 3),
        "worst of those on tall, medium and small": (min(headline, default=None), 2),
        "AVX2, mean against the fastest peer": (mean_ratio(avx2.values()), 3.5),
        "baseline, worst against LightGBM": (min(baseline.values(), default=None), 1),
        "exact against hessboost": (speedup(exact, "gboost", ("hessboost",)), 2),
        "exact against scikit-learn": (speedup(exact, "gboost", ("scikit-learn",)), 30),
    }
    for claim, (value, target) in figures.items():
        check(claim, value, target)
    return {claim: value for claim, (value, _) in figures.items()}


def run(options: Options) -> Results:
    report = Report(
        f"Training on {options.threads} threads. Ratio: time over gboost's."
        " *: loss over 1% above the reference, so the time does not count.",
        ["workload   ", "library".ljust(20), "seconds ", "test loss", "MB   ", "ratio"],
    )
    fields: dict[str, Field] = {}
    for name, (make, settings) in WORKLOADS.items():
        if not options.wants(name) or not (problem := make(options)):
            continue
        settings = replace(settings, threads=options.threads)
        found = {lib: measure(lib, problem, settings, options) for lib in TRAINERS}
        field = fields[name] = {lib: result for lib, result in found.items() if result}
        ours = field.get("gboost")
        for library, result in field.items():
            ratio = times(result.seconds / ours.seconds if ours else None)
            mark = "" if counts(field, library) else " *"
            report.row(name, library, *result.cells(), ratio + mark)
    workloads = {
        name: {
            lib: asdict(field[lib]) | {"counts": counts(field, lib)} for lib in field
        }
        for name, field in fields.items()
    }
    if workloads:
        chart.draw(workloads, options.threads, options.out / "train.svg")
    return {"workloads": workloads, "summary": summarize(fields)}
