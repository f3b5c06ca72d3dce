"""The test error of ``oofkit run`` on sets that have answers.

    python benchmarks/run.py SECONDS [SET ...]

It runs the command as a user would, and times the whole process. Only the candidates that need
no extra package are used. ``run_autogluon.py`` measures the peer.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import scored

NO_EXTRAS = "[candidates]\n" + "".join(
    f'{name} = {{ preset = "lgbm", promise = 0 }}\n'
    for name in ("catboost", "catboost_deep", "realmlp", "tabm")
)


def measure(name, seconds):
    root, metric = scored.folder(name), scored.metric(name)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "required.toml").write_text(NO_EXTRAS)
        options = ["--metric", metric, "--time-limit", seconds, "--candidates", "required.toml"]
        command = [
            sys.executable,
            "-m",
            "oofkit",
            "run",
            root.resolve() / "data",
            *options,
            "--json",
        ]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
        took = time.perf_counter() - start
        pred = pd.read_csv(Path(folder, "submission.csv"), index_col=0).sort_index(axis=1)
    result = json.loads(done.stdout)
    heaviest = list(result["ensemble"]["weights"].items())[:8]
    print(*(f"{member} {weight:.2f}" for member, weight in heaviest), sep=", ", file=sys.stderr)
    return scored.error(metric, scored.answers(root), pred), took, len(result["trained"])


if __name__ == "__main__":
    for name in sys.argv[2:] or scored.METRICS:
        error, took, models = measure(name, sys.argv[1])
        print(f"{name:12}{error:12.6g}{took:7.1f} s{models:4} models", flush=True)
