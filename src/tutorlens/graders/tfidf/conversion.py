"""Turn a fitted estimator of scikit-learn or XGBoost into plain arrays."""

import json
from typing import Any

import numpy as np

from tutorlens.core.arrays import Array

_NEVER = -30.0  # the logit of a label with no examples


def as_arrays(estimator: Any, place: Array) -> dict[str, Array]:
    """`place` maps the estimator's classes to the task's labels."""
    unseen = _NEVER * (1 - place.sum(axis=0))
    if hasattr(estimator, "estimators_"):
        return _join([_forest_tree(member.tree_, place) for member in estimator.estimators_])
    outputs = place[1:] if len(place) == 2 else place  # with two classes, one logit stands for the second
    if hasattr(estimator, "get_booster"):
        model = json.loads(estimator.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]
        pairs = zip(model["trees"], model["tree_info"], strict=True)
        return _join([_boosted_tree(tree, outputs[output]) for tree, output in pairs]) | {"bias": unseen}
    return {
        "weights": (estimator.coef_.T @ outputs).astype(np.float32),
        "bias": estimator.intercept_ @ outputs + unseen,
    }


def _forest_tree(tree: Any, place: Array) -> dict[str, Array]:
    left, right = tree.children_left, tree.children_right
    nodes = {"left": left, "right": right, "absent": np.where(tree.threshold >= 0, left, right)}
    return nodes | {"feature": tree.feature, "threshold": tree.threshold, "value": tree.value[:, 0] @ place}


def _boosted_tree(tree: dict[str, Any], output: Array) -> dict[str, Array]:
    """XGBoost goes left on strictly less, and keeps a leaf's value in its split condition."""
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    conditions = np.array(tree["split_conditions"], np.float32)
    nodes = {"left": left, "right": right, "absent": np.where(tree["default_left"], left, right)}
    below = np.nextafter(conditions, np.float32(-np.inf))
    return nodes | {
        "feature": np.array(tree["split_indices"]),
        "threshold": below,
        "value": conditions[:, None] * output,
    }


def _join(trees: list[dict[str, Array]]) -> dict[str, Array]:
    roots = np.cumsum([0, *(len(tree["left"]) for tree in trees[:-1])])
    for tree, root in zip(trees, roots, strict=True):
        tree |= {name: np.where(tree[name] >= 0, tree[name] + root, -1) for name in ("left", "right", "absent")}
    kinds = {"threshold": np.float64, "value": np.float32}
    joined = {
        name: np.concatenate([tree[name] for tree in trees]).astype(kinds.get(name, np.int32)) for name in trees[0]
    }
    return joined | {"roots": roots}
