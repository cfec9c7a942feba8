"""evidence, for a nonlinear curve, against nested sampling."""

from pathlib import Path
from typing import Any

import numpy as np

from .job import JSON, Job, read, workload, write


@workload
def evidence(folder: Path, rng: np.random.Generator, scale: float, wider: int) -> Job:
    import dynesty  # here, so that the other races run without it

    n = int(200 * scale) + 10 * wider
    t = np.linspace(0, 10, n)
    path = write(folder / "in.csv", t[:, None], y=3 * np.exp(-0.4 * t) + 1 + 0.3 * rng.normal(size=n))

    def peer() -> tuple[float, float]:
        t, y = read(path)

        def log_likelihood(p: np.ndarray) -> float:
            return -0.5 * np.sum(((y - p[0] * np.exp(-p[1] * t[:, 0]) - p[2]) / p[3]) ** 2) - n * np.log(p[3] * np.sqrt(2 * np.pi))

        sampler = dynesty.NestedSampler(log_likelihood, lambda u: u * [10, 2, 10, 2] + [0, 0, -5, 0.01], 4, rstate=np.random.default_rng(0))
        sampler.run_nested(print_progress=False)
        return sampler.results.logz[-1], sampler.results.logzerr[-1]

    def agrees(out: Any, answer: tuple[float, float]) -> bool:
        best = out["tables"]["models"][0]
        return best["error"] <= answer[1] and abs(best["log_evidence"] - answer[0]) < 4 * answer[1]

    model = "decay: y ~ normal(a*exp(-b*x0) + c, s); a ~ uniform(0, 10); b ~ uniform(0, 2); c ~ uniform(-5, 5); s ~ uniform(0.01, 2.01)"
    return Job(f"4 parameters, {n} rows", 20, ["evidence", "in.csv", "--model", model, *JSON], "dynesty", peer, agrees)
