import ctypes
import json
import subprocess

import lightgbm as lgb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.utils import murmurhash3_32

import ramet

DEVICES = [
    {"device_type": "cpu", "num_threads": 3},
    {"device_type": "opencl"},
    {"device_type": "opencl", "gpu_disable": "fp64", "gpu_max_buffer_mb": 0.05},
]
KINDS = {
    "regression": {},
    "zeros missing": {"zero_as_missing": True},
    "nothing missing": {"use_missing": False},
    "binary": {"objective": "binary", "num_leaves": 200, "min_data_in_leaf": 2},
    "multiclass": {"objective": "multiclass", "num_class": 3},
    "poisson": {"objective": "poisson"},
    "forest": {"boosting": "rf", "bagging_fraction": 0.5, "bagging_freq": 1},
    "linear": {"linear_tree": True},
}


def lightgbm_model(table, kind):
    x = table.drop(columns="y").to_numpy().copy()
    x[:, 5] = np.floor(np.abs(x[:, 5]) * 20)
    y = table.y.to_numpy() + x[:, 5] % 3
    steps = {"binary": [1], "multiclass": [0, 2], "poisson": [0, 1, 2, 3]}.get(kind)
    data = lgb.Dataset(x, y if steps is None else np.digitize(y, steps), categorical_feature=[5])
    peer = lgb.train(KINDS[kind] | {"verbose": -1, "min_data_per_group": 5}, data, 12)
    return peer, ramet.Booster(model_str=peer.model_to_string()), x


def awkward_rows(peer, x):
    """Each threshold and its neighbours as doubles and floats, and values that are no numbers."""
    nodes = peer.trees_to_dataframe().query("decision_type == '<='")
    rows = []
    for i, (name, edge) in enumerate(zip(nodes.split_feature, nodes.threshold, strict=True)):
        for value in (np.float64(edge), np.float32(np.clip(edge, -1e38, 1e38))):
            for near in (value, np.nextafter(value, -np.inf), np.nextafter(value, np.inf)):
                rows.append(x[i % len(x)].copy())
                rows[-1][int(name.removeprefix("Column_"))] = near
    odd = [np.nan, np.inf, -np.inf, 0, -0.0, 1e-36, -1e-36, -0.5, -1, 2.7, 31, 32, 1e6, 1e9]
    draws = np.random.default_rng(0).choice(odd, (600, x.shape[1]))
    return np.vstack([*rows, np.where(np.arange(3600).reshape(600, 6) % 5 < 2, draws, x[:600])])


def everywhere(model, data, **options):
    first, *others = (model.predict(data, **options, **device) for device in DEVICES)
    for other in others:
        np.testing.assert_array_equal(other, first)
    return first


@pytest.mark.parametrize("kind", KINDS)
def test_lightgbms_models_predict_the_same(table, kind):
    peer, ours, x = lightgbm_model(table, kind)
    rows = awkward_rows(peer, x)
    with np.errstate(over="ignore"):
        floats = rows.astype(np.float32)
    for options in (
        {},
        {"raw_score": True, "start_iteration": 2, "num_iteration": 7},
        {"pred_leaf": True},
    ):
        for data in (rows, floats):
            expected = peer.predict(data, **options)
            np.testing.assert_allclose(everywhere(ours, data, **options), expected, 1e-12, 1e-12)
    np.testing.assert_array_equal(
        [ours.predict(row[None])[0] for row in rows[-50:]], ours.predict(rows[-50:])
    )


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "linear"])
def test_contributions_equal_lightgbms(table, kind):
    peer, ours, x = lightgbm_model(table, kind)
    rows = awkward_rows(peer, x)[-700:-500]
    expected = peer.predict(rows, pred_contrib=True)
    if kind == "forest":
        expected /= peer.current_iteration()  # LightGBM's add up to the trees' sum, not their mean
    np.testing.assert_allclose(everywhere(ours, rows, pred_contrib=True), expected, 0, 1e-9)


def test_linear_leaves_have_no_contributions(table):
    _, ours, x = lightgbm_model(table, "linear")
    with pytest.raises(ValueError, match="linear"):
        ours.predict(x, pred_contrib=True)


def chain(depth, features):
    """The text of one tree in which each split has a leaf on its left."""

    def line(key, values):
        return f"{key}={' '.join(map(str, values))}\n"

    levels = range(depth)
    return (
        f"tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n"
        f"max_feature_idx={features - 1}\nobjective=regression\n"
        + line("feature_names", (f"Column_{i}" for i in range(features)))
        + line("feature_infos", ["[-9:9]"] * features)
        + f"\nTree=0\nnum_leaves={depth + 1}\nnum_cat=0\n"
        + line("split_feature", (i % features for i in levels))
        + line("threshold", (i / depth / 2 - 2.8 for i in levels))
        + line("decision_type", [2] * depth)
        + line("left_child", (~i for i in levels))
        + line("right_child", [*range(1, depth), ~depth])
        + line("leaf_value", np.sin(range(depth + 1)))
        + line("leaf_count", [3] * (depth + 1))
        + line("internal_count", (3 * (depth + 1 - i) for i in levels))
        + "shrinkage=1\n\n\nend of trees\n"
    )


@pytest.mark.parametrize(("depth", "features"), [(200, 3), (25, 25), (200, 200)])
def test_deep_trees(depth, features):
    text = chain(depth, features)
    peer, ours = lgb.Booster(model_str=text), ramet.Booster(model_str=text)
    rows = np.random.default_rng(0).normal(size=(100, features)) - 2 * (features < 9)
    scores = everywhere(ours, rows)
    np.testing.assert_array_equal(scores, peer.predict(rows))
    shares = everywhere(ours, rows, pred_contrib=True)
    np.testing.assert_allclose(shares.sum(axis=1), scores, 0, 1e-6)
    if features <= 25 and depth <= 25:
        np.testing.assert_allclose(shares, peer.predict(rows, pred_contrib=True), 0, 1e-9)


@pytest.mark.parametrize("kind", ["binary", "multiclass"])
def test_early_exit_and_margins(table, kind):
    peer, ours, x = lightgbm_model(table, kind)
    options = {"pred_early_stop": True, "pred_early_stop_freq": 3, "pred_early_stop_margin": 0.8}
    stopped = everywhere(ours, x, **options)
    np.testing.assert_allclose(stopped, peer.predict(x, **options), 0, 1e-12)
    assert not np.allclose(stopped, ours.predict(x))
    margins = ours.predict(x, raw_score=True, num_iteration=5)
    np.testing.assert_array_equal(
        everywhere(ours, x, start_iteration=5, base_margin=margins), ours.predict(x)
    )


def test_every_layout_gives_the_same(table):
    _, ours, x = lightgbm_model(table, "multiclass")
    x = x.astype(np.float32)
    expected = ours.predict(x.astype(float))
    types = [pa.float32(), pa.float64(), pa.float32(), pa.int8(), pa.float64(), pa.uint16()]
    columns = [pa.array(c, from_pandas=True).cast(t) for c, t in zip(x.T, types, strict=True)]
    for data in (
        np.asfortranarray(x),
        np.repeat(x[::-1], 2, axis=1)[::-1, ::2],
        scipy.sparse.csr_matrix(x),
        scipy.sparse.csc_array(x),
        pa.table(columns, names=list("abcdef")),
    ):
        np.testing.assert_array_equal(everywhere(ours, data), expected)
    sentinels = np.nan_to_num(x, nan=-999)
    np.testing.assert_array_equal(everywhere(ours, sentinels, missing=-999), expected)
    assert everywhere(ours, x[:0]).shape == (0, 3)


def test_a_binned_dataset_keeps_up_with_a_growing_model(flights):
    y = flights.pop("delayed")
    data = ramet.Dataset(flights, y)
    model = ramet.Booster({"objective": "binary", "verbose": -1}, data)
    for _ in range(4):
        model.update()
        np.testing.assert_array_equal(everywhere(model, data), model.predict(flights))
    early = model.predict(flights, num_iteration=2)
    np.testing.assert_array_equal(model.predict(data, num_iteration=2), early)


def test_files_stream_to_the_same_results(cli, table):
    peer, ours, x = lightgbm_model(table, "multiclass")
    peer.save_model(cli.folder / "model.txt")
    margins = np.sin(x[:, [0, 1, 3]])
    np.savetxt(cli.folder / "x.csv", x, delimiter=",")
    np.savetxt(cli.folder / "margins", margins, delimiter="\t")
    for device in DEVICES:
        found = cli.predict("x.csv", base_margin="margins", **device)
        np.testing.assert_array_equal(found, ours.predict(x, base_margin=margins))


@pytest.mark.parametrize("kind", ["zeros missing", "multiclass", "forest", "linear"])
def test_generated_code_predicts_the_same(cli, table, kind):
    peer, ours, x = lightgbm_model(table, kind)
    peer.save_model(cli.folder / "model.txt")
    assert cli.run("convert_model", input_model="model.txt", convert_model="m.c").returncode == 0
    build = "cc -std=c99 -Wall -Werror -pedantic -O1 -shared -fPIC m.c -o m.so"
    subprocess.run(build.split(), cwd=cli.folder, check=True)
    rows = awkward_rows(peer, x)[-1500:]
    expected = ours.predict(rows).reshape(len(rows), -1)
    found = np.empty_like(expected)
    compiled = ctypes.CDLL(cli.folder / "m.so")
    for row, target in zip(rows, found, strict=True):
        compiled.model_predict(row.ctypes, target.ctypes)
    np.testing.assert_array_equal(found, expected)


def leaves_of(value, path=()):
    if not isinstance(value, dict | list):
        return [(path, value)]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for key, item in items for leaf in leaves_of(item, (*path, key))]


@pytest.mark.parametrize("kind", ["multiclass", "linear"])
def test_the_dump_equals_lightgbms(cli, table, kind):
    peer, _, _ = lightgbm_model(table, kind)
    peer.save_model(cli.folder / "model.txt")
    found = json.loads(cli.run("dump", input_model="model.txt").stdout)
    expected = lgb.Booster(model_file=cli.folder / "model.txt").dump_model()
    # LightGBM holds gains as floats, and reads the ranges of features loosely.
    assert dict(leaves_of(found)) == {
        path: pytest.approx(value, rel=1e-7 if "split_gain" in path else 1e-14)
        if isinstance(value, float)
        else value
        for path, value in leaves_of(expected)
        if path != ("pandas_categorical",)
    }


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_hashes_equal_scikit_learns(device):
    random = np.random.default_rng(0)
    integers = np.r_[
        0, 2**63 - 1, -(2**63), random.integers(-(2**63), 2**63, 500) >> np.arange(500) % 64
    ]
    texts = ["größe€"[: i % 7] + "x" * (i % 40) + str(i) for i in range(500)]
    for values in (
        integers,
        integers.astype(np.uint64),
        integers.astype(np.int8),
        texts,
        pa.array(texts)[7:],
    ):
        words = [str(value) for value in values]
        expected = [murmurhash3_32(word, 5, positive=True) % 1000 for word in words]
        assert ramet.hash_buckets(values, 1000, 5, device).tolist() == expected
    found = ramet.hash_buckets(np.array([12.0, np.nan]), 99, device_type=device)
    assert found.tolist() == [murmurhash3_32("12", positive=True) % 99, -1]
    with pytest.raises(ValueError, match="row 0: only text, integers"):
        ramet.hash_buckets(np.array([1.5]), 9, device_type=device)


def test_hashed_features_train_like_their_buckets(cli):
    random = np.random.default_rng(0)
    users = 2**62 + random.integers(40, size=2000)
    items = np.array([f"item {i}" for i in random.integers(30, size=2000)])
    frame = pd.DataFrame(
        {"y": users % 3 + np.char.endswith(items, "7"), "user": users, "item": items}
    )
    hashing = {"hash_feature": "name:user,item", "hash_buckets": 64, "hash_seed": 3}
    cli.train(cli.save("ids.csv", frame), num_trees=5, device_type="opencl", **hashing)
    hashed = ramet.Booster(model_str=cli.model)
    buckets = frame[["user", "item"]].map(lambda v: murmurhash3_32(str(v), 3, positive=True) % 64)
    data = ramet.Dataset(buckets, frame.y, categorical_feature=["user", "item"])
    expected = ramet.train({"verbose": -1}, data, 5).predict(buckets)
    np.testing.assert_array_equal(everywhere(hashed, frame), expected)
    np.testing.assert_array_equal(cli.predict("ids.csv", device_type="opencl"), expected)
    np.testing.assert_array_equal(everywhere(hashed, frame.astype({"user": str})), expected)
