"""Runs the chosen sections, prints their tables and writes their results as JSON."""

import argparse
import importlib
import json
import time
from pathlib import Path

from .harness import ROOT, Options, Results, isolated, machine

# Section name: "module:function". A function takes Options and returns Results.
SECTIONS = {
    "train": "training:run",
    "cliffs": "cliffs:run",
    "threads": "scaling:threads",
    "scale": "scaling:sizes",
    "ranks": "ranks:run",
    "accuracy": "accuracy:run",
    "shortcuts": "shortcuts:run",
    "teams": "teams:run",
    "classes": "classes:run",
    "outputs": "outputs:run",
    "score": "scoring:run",
    "score-numeric": "scoring:run_numeric",
    "score-shared": "scoring:run_shared",
    "live": "live:run",
    "records": "records:run",
    "shap": "scoring:run_shap",
    "interactions": "interactions:run",
    "survival": "survival:run",
    "load": "load:run",
    "csv": "reading:run_csv",
    "streams": "reading:run_streams",
    "size": "size:run",
    "search": "search:run",
    "waits": "waits:run",
    "preset": "preset:run",
    "intervals": "intervals:run",
    "cpp-go": "cpp_go:run",
    "python": "from_python:run",
    "requests": "requests_from_python:run",
    "dask": "on_dask:run",
    "r": "r_binding:run",
}


def names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def parse_arguments() -> tuple[list[str], Options]:
    parser = argparse.ArgumentParser(prog="benches/run.sh", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", choices=list(SECTIONS), help="default: all")
    add("--data", type=Path, help="folder of real tables, with manifest.json")
    add("--only", type=names, default=(), help="workloads or tables, as a,b")
    add("--libraries", type=names, default=(), help="libraries, as a,b")
    add("--seed", type=int, default=0, help="of generated tables and splits")
    add("--size", type=float, default=1.0, help="factor on the number of rows")
    add("--threads", type=int, default=2)
    add("--repeats", type=int, default=5, help="most runs of one timing")
    add("--out", type=Path, default=ROOT / "target/bench", help="for JSON and charts")
    arguments = vars(parser.parse_args())
    if arguments["data"] and not (arguments["data"] / "manifest.json").is_file():
        parser.error(f"--data: {arguments['data']} has no manifest.json")
    return arguments.pop("sections") or list(SECTIONS), Options(**arguments)


def run_section(name: str, options: Options) -> Results:
    module, function = SECTIONS[name].split(":")
    section = getattr(importlib.import_module(f".{module}", __package__), function)
    results: Results = section(options)
    return results


def main() -> None:
    sections, options = parse_arguments()
    options.out.mkdir(parents=True, exist_ok=True)
    host = machine()
    print(", ".join(f"{name} {value}" for name, value in host.items()))
    for name in sections:
        started = time.perf_counter()
        results = isolated(run_section, name, options)
        report = {"machine": host, "options": vars(options), "results": results}
        path = options.out / f"{name}.json"
        path.write_text(json.dumps(report, indent=1, default=str) + "\n")
        print(f"[{name}: {time.perf_counter() - started:.0f} s, written to {path}]")


if __name__ == "__main__":
    main()
