"""The peer, mlrl, in an environment of its own. Run as a script, this file is the peer's side."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import sparse

PACKAGES = ("mlrl-boomer==0.15.6", "mlrl-seco==0.15.6")
ENVIRONMENT = Path(__file__).parent / ".peer"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def install() -> Path:
    """Return the peer's interpreter. It needs Python 3.12 or later, from micromamba or else from uv."""
    python, finished = ENVIRONMENT / "bin" / "python", ENVIRONMENT / "installed"
    if not finished.exists():
        print(f"Installing {' and '.join(PACKAGES)} in {ENVIRONMENT}", file=sys.stderr)
        shutil.rmtree(ENVIRONMENT, ignore_errors=True)
        if shutil.which("micromamba"):
            create = ["micromamba", "create", "-qy", "-p", ENVIRONMENT, "-c", "conda-forge", "python=3.13"]
        else:
            create = ["uv", "venv", "--no-project", "--python", "3.13", ENVIRONMENT]
        subprocess.run(create, check=True)
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", python, *PACKAGES], check=True)
        finished.touch()
    return python


def run(learner: str, parameters: dict, X, Y, X_test) -> tuple[float, float, np.ndarray]:
    """Return the peer's seconds to fit, its seconds to predict, and its predictions."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "Y.npy", Y)
        for stem, matrix in (("X", X), ("X_test", X_test)):
            (sparse.save_npz if sparse.issparse(matrix) else np.save)(folder / stem, matrix)
        command = [install(), "-I", __file__, folder, learner, json.dumps(parameters)]
        subprocess.run(command, check=True, env=os.environ | ONE_THREAD)
        with np.load(folder / "result.npz") as result:
            return float(result["fit"]), float(result["predict"]), result["predictions"]


def _read(folder: Path, stem: str, by_column: bool):
    """Hand the peer its data in the form that it works on, so that no conversion is timed."""
    if (folder / f"{stem}.npy").exists():
        return np.load(folder / f"{stem}.npy").astype(np.float32, order="F" if by_column else "C")
    return sparse.load_npz(folder / f"{stem}.npz").astype(np.float32).asformat("csc" if by_column else "csr")


def _serve(folder: Path, learner: str, parameters: dict) -> None:
    from mlrl.boosting import BoomerClassifier
    from mlrl.seco import SeCoClassifier

    serial = {"parallel_rule_refinement": "false", "parallel_prediction": "false"}
    if learner == "Boomer":
        model = BoomerClassifier(**serial, parallel_statistic_update="false", **parameters)
    else:
        model = SeCoClassifier(**serial, **parameters)
    X, X_test, Y = _read(folder, "X", True), _read(folder, "X_test", False), np.load(folder / "Y.npy")
    start = time.perf_counter()
    model.fit(X, Y)
    fitted = time.perf_counter()
    predictions = model.predict(X_test)
    end = time.perf_counter()
    predictions = predictions.toarray() if sparse.issparse(predictions) else predictions
    np.savez(folder / "result.npz", fit=fitted - start, predict=end - fitted, predictions=predictions)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3]))
