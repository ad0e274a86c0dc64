"""Operator projects from Python, against numpy and torch."""

import json
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import belay

PROJECT = Path(__file__).parents[2] / "examples/scaled_add"


def run(inputs, **options):
    return belay.run_operator(PROJECT, inputs, {"alpha": -0.5}, flags="-O0", strict=True, **options)


def test_numpy_in_any_layout(tmp_path):
    x1, x2 = np.random.default_rng(1).normal(size=(2, 37, 37)).astype(ml_dtypes.bfloat16)
    y = run({"x1": x1, "x2": x2.T}, outputs={"y": (x1.dtype, x1.shape)}, profile=tmp_path)["y"]
    assert y.dtype == x1.dtype
    np.testing.assert_array_equal(y, (x1.astype(np.float32) - x2.T.astype(np.float32) / 2).astype(x1.dtype))
    assert json.loads((tmp_path / "summary.json").read_text())["launches"][0]["total_us"] > 0


def test_torch():
    torch = pytest.importorskip("torch")
    x1, x2 = torch.randn(2, 5, 77, dtype=torch.bfloat16, requires_grad=True)
    torch.testing.assert_close(run({"x1": x1, "x2": x2})["y"], (x1.float() - x2.float() / 2).bfloat16(), rtol=0, atol=0)


def test_a_wrong_name_gets_the_right_ones():
    with pytest.raises(belay.Error, match="(?s)no input named 'x'.*x1.*x2"):
        run({"x": np.zeros(8, np.float32)})


def test_findings_are_raised(tmp_path):
    project = shutil.copytree(PROJECT, tmp_path / "scaled_add")
    tiling = project / "op_host/scaled_add_tiling.cpp"
    tiling.write_text(tiling.read_text().replace("shape.GetShapeSize()", "shape.GetShapeSize() + 64"))
    x = np.zeros(64, np.float32)
    with pytest.raises(belay.KernelError, match=r"scaled_add.cpp:\d+: error: .* of input x1") as caught:
        belay.run_operator(project, {"x1": x, "x2": x}, flags="-O0")
    assert caught.value.findings[0]["kind"] == "out-of-bounds"
