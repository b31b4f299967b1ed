"""Cuts Dask collections into matching partitions, and joins those of one worker."""

from collections.abc import Mapping, Sequence
from typing import Any

import dask
import dask.array
import numpy as np
from dask.delayed import Delayed
from dask.task_spec import Alias

from .._features import is_dask
from .._fields import as_array
from .._library import DataError

Part = dict[str, Any]
"""One partition's piece of X, y and so on, by the argument's name: values or futures."""


def _has_known_rows(collection: Any) -> bool:
    is_array = isinstance(collection, dask.array.Array)
    return is_array and not np.isnan(collection.shape[0])


def _array_pieces(array: Any, X: Any) -> list[Any]:
    chunks: dict[int, Any] = dict.fromkeys(range(1, array.ndim), -1)
    if _has_known_rows(array) and _has_known_rows(X):
        chunks[0] = X.chunks[0]
    whole_rows = array.rechunk(chunks) if chunks else array
    return list(whole_rows.to_delayed(optimize_graph=False).ravel())


def _frame_pieces(frame: Any) -> list[Any]:
    # from_delayed makes aliases that do not know their keys, which an array cannot fuse.
    graph = {
        key: Alias(key, node.target) if isinstance(node, Alias) else node
        for key, node in frame.__dask_graph__().items()
    }
    return [Delayed(key, graph) for key in frame.__dask_keys__()]


def _pieces(value: Any, X: Any) -> list[Any]:
    """Not optimised: X and y would be read twice, and might be cut or ordered unalike."""
    if isinstance(value, dask.array.Array):
        return _array_pieces(value, X)
    return (
        _frame_pieces(value)
        if is_dask(value)
        else [dask.delayed(value, traverse=False)]
    )


def cut(given: Mapping[str, Any]) -> list[Part]:
    """Delayed partitions of the arguments, of which the first is X."""
    given = {name: value for name, value in given.items() if value is not None}
    (first, X), columns = next(iter(given.items())), {}
    for name, value in given.items():
        if is_dask(value) != is_dask(X):
            raise DataError(
                f"of {first} and {name}, only one is a Dask collection: make both so"
            )
        if _has_known_rows(value) and _has_known_rows(X) and len(value) != len(X):
            raise DataError(f"{name} has {len(value)} rows, but {first} has {len(X)}")
        columns[name] = pieces = _pieces(value, X)
        if len(pieces) != len(columns[first]):
            raise DataError(
                f"{name} has {len(pieces)} partitions, but {first} has "
                f"{len(columns[first])}: take both from one frame, or cut them alike"
            )
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, pieces, strict=True)) for pieces in rows]


def _length(piece: Any) -> int:
    return int(piece.shape[0]) if hasattr(piece, "shape") else len(piece)


def checked(part: Part, number: int) -> Part:
    """Equal totals would hide rows that are paired wrongly."""
    (first, X), *others = part.items()
    for name, piece in others:
        if _length(piece) != _length(X):
            raise DataError(
                f"partition {number} has {_length(piece)} rows of {name}, but "
                f"{_length(X)} of {first}: take both from one frame, or cut them alike"
            )
        if (
            hasattr(X, "iloc")
            and hasattr(piece, "iloc")
            and not X.index.equals(piece.index)
            and X.index.sort_values().equals(piece.index.sort_values())
        ):
            raise DataError(
                f"partition {number} has the rows of {name} and {first} in different "
                "orders: persist the frame before taking them from it"
            )
    return part


def sliced(part: Part, rows: slice) -> Part:
    return {
        name: piece.iloc[rows] if hasattr(piece, "iloc") else piece[rows]
        for name, piece in part.items()
    }


def concatenate(pieces: Sequence[Any]) -> Any:
    # An empty partition's types may be guesses.
    pieces = [piece for piece in pieces if _length(piece)] or pieces[:1]
    if len(pieces) == 1:
        return pieces[0]
    if hasattr(pieces[0], "iloc"):
        # Unlike pandas, it keeps a column categorical when the partitions' levels differ.
        from dask.dataframe.dispatch import concat

        return concat(pieces, ignore_index=True)
    return dask.array.core.concatenate_lookup.dispatch(type(pieces[0]))(pieces, axis=0)


def joined(parts: Sequence[Part]) -> Part:
    return {name: concatenate([part[name] for part in parts]) for name in parts[0]}


def _leading_run(groups: Any) -> int:
    """The number of rows before the first change of group."""
    ids = as_array(groups, "group")
    return int(np.append(ids == ids[0], False).argmin())


def _group_ends(groups: Any) -> tuple[Any, Any, int, bool] | None:
    if not len(groups):
        return None
    ids, run = as_array(groups, "group"), _leading_run(groups)
    return ids[0], ids[-1], run, run == len(ids)


def _checked_slice(part: Part, number: int, start: int, stop: int | None) -> Part:
    return sliced(checked(part, number), slice(start, stop))


def _mended(part: Part, number: int, start: int, tails: list[Part]) -> Part:
    return joined([_checked_slice(part, number, start, None), *tails])


def with_whole_groups(client: Any, parts: list[Part], field: str) -> list[Part]:
    """Moves the rows of a group that runs on past its partition back into that one."""
    ends = client.gather(client.map(_group_ends, [part[field] for part in parts]))
    starts = [0] * len(parts)
    tails: list[list[Any]] = [[] for _ in parts]
    owner, running = None, None
    for number, found in enumerate(ends):
        if found is None:
            continue
        first, last, run, is_one_group = found
        if owner is not None and first == running:
            starts[number] = run
            tail = client.submit(_checked_slice, parts[number], number, 0, run)
            tails[owner].append(tail)
        if not (starts[number] and is_one_group):
            owner, running = number, last
    mended = list(parts)
    for number, part in enumerate(parts):
        if starts[number] or tails[number]:
            whole = client.submit(_mended, part, number, starts[number], tails[number])
            mended[number] = {
                name: client.submit(dict.get, whole, name) for name in part
            }
    return mended
