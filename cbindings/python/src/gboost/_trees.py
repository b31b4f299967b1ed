"""A fitted model's trees as scikit-learn's, for `estimators_`."""

import json
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF, TREE_UNDEFINED

from ._library import Array
from ._model import Model
from ._params import to_text

_TREE_PARAMS = (
    "ccp_alpha",
    "max_depth",
    "max_features",
    "max_leaf_nodes",
    "min_impurity_decrease",
    "min_samples_leaf",
    "min_samples_split",
    "min_weight_fraction_leaf",
)


def tree_params(model: Model) -> str:
    """Only these, since a loaded model may name some that only a later release knows."""
    params = model.fitted_params
    names = (*_TREE_PARAMS, "learning_rate")
    return to_text({name: params[name] for name in names if name in params})


def _tree_state(nodes: list[dict[str, Any]], rate: float) -> dict[str, Any]:
    count = len(nodes)
    order, depth = [0], [0] * count
    for index in order:
        if "left" in (node := nodes[index]):
            order += node["left"], node["right"]
            depth[node["left"]] = depth[node["right"]] = depth[index] + 1

    # Models keep neither inner values nor impurities. The gains below a node stand in
    # for its impurity, which gives each tree its true feature_importances_.
    value = [
        np.array(node["values"]) if "values" in node else node.get("value", 0.0)
        for node in nodes
    ]
    gains = [0.0] * count
    for index in reversed(order):
        if "left" in (node := nodes[index]):
            sides = (node["left"], node["right"])
            gains[index] = node["gain"] + sum(gains[side] for side in sides)
            total = sum(value[side] * nodes[side]["weight"] for side in sides)
            value[index] = total / (node["weight"] or 1)

    table = np.zeros(count, NODE_DTYPE)
    for field, key, at_leaf in (
        ("left_child", "left", TREE_LEAF),
        ("right_child", "right", TREE_LEAF),
        ("feature", "feature", TREE_UNDEFINED),
        ("threshold", "threshold", TREE_UNDEFINED),
        ("missing_go_to_left", "missing_left", False),
        ("weighted_n_node_samples", "weight", 0),
    ):
        table[field] = [float(node.get(key, at_leaf)) for node in nodes]
    if "split_kind" in NODE_DTYPE.fields:
        table["split_kind"] = np.where(table["left_child"] == TREE_LEAF, -1, 0)
    weight = table["weighted_n_node_samples"]
    table["n_node_samples"] = np.rint(np.minimum(weight, 2.0**62))
    table["impurity"] = gains / np.where(weight > 0, weight, 1)
    values = np.reshape(value, (count, -1, 1)) / (rate or 1)
    return {
        "max_depth": max(depth),
        "node_count": count,
        "nodes": table,
        "values": values,
    }


def decision_trees(model: Model, fits: tuple[tuple[int, str], ...]) -> Array:
    """Stages x trees. `fits` has the first stage and the parameters of each fit."""
    if model.get("is_categorical").any():
        raise AttributeError(
            "estimators_ cannot show categorical splits: use model_.export('json')"
        )
    document = json.loads(model.export("json"))
    if "derived_features" in document:
        raise AttributeError(
            "estimators_ cannot show derived_features: use model_.export('json')"
        )
    per_stage, features = int(model.get("n_trees_per_stage")[0]), model.n_features
    leaf = np.zeros((1, model.n_outputs // per_stage))
    # A fitted stump supplies whatever else this release of scikit-learn keeps.
    stump = DecisionTreeRegressor().fit(np.zeros((1, features)), leaf)
    tree_type, arguments, blank = stump.tree_.__reduce__()
    trees = np.empty(len(document["trees"]), object)
    ends = [first for first, _ in fits[1:]] + [model.n_stages]
    for (first, fit), end in zip(fits, ends, strict=True):
        param = Model(fit).param
        shown, rate = (
            {name: param(name) for name in _TREE_PARAMS},
            param("learning_rate"),
        )
        for index in range(first * per_stage, min(end * per_stage, len(trees))):
            trees[index] = tree = DecisionTreeRegressor()
            vars(tree).update(vars(stump), **shown, tree_=tree_type(*arguments))
            state = _tree_state(document["trees"][index], rate)
            tree.tree_.__setstate__(blank | state)
    return trees.reshape(-1, per_stage)
