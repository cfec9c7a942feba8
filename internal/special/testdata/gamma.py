"""Writes gamma.json: the gamma and beta functions' tails and derivatives, by mpmath."""

import json
from pathlib import Path

import mpmath as mp

mp.mp.dps = 60


def gamma_tails(a: float, x: float) -> dict[str, float]:
    """Finds the smaller tail; for a large shape by quadrature outwards from x."""
    s, t = mp.mpf(a), mp.mpf(x)
    if a <= 1000:
        small = mp.gammainc(s, *((0, t) if x < a else (t, mp.inf)), regularized=True)
    else:
        width = t / max(abs(t - s), mp.sqrt(s))
        ends = [max(t / 4, t + mp.sign(t - s + 0.1) * width * k) for k in (0, 1, 2, 4, 8, 16, 32, 64, 128)]
        area = mp.quad(lambda u: mp.exp((s - 1) * mp.log(u / t) - (u - t)), ends)
        small = abs(area) * mp.exp((s - 1) * mp.log(t) - t - mp.loggamma(s))
    logs = float(mp.log(small)), float(mp.log1p(-small))
    lower, upper = logs if x < a else logs[::-1]
    return {"a": a, "x": x, "lower": lower, "upper": upper}


def beta_tail(a: float, b: float, x: float) -> dict[str, float]:
    return {"a": a, "b": b, "x": x, "lower": float(mp.log(mp.betainc(a, b, 0, x, regularized=True)))}


def derivatives(x: float) -> dict[str, float]:
    t = mp.mpf(x)
    return {
        "x": x,
        "digamma": float(mp.psi(0, t)),
        "trigamma": float(mp.psi(1, t)),
        "excess": float(mp.psi(1, t) - 1 / t),
    }


shapes = [1e-9, 5e-4, 0.01, 0.5, 1, 3.7, 29.5, 499, 501, 1e4, 1e6, 1e9]
points = [(a, a * r) for a in shapes for r in (1e-9, 0.5, 0.87, 0.88, 1, 1.12, 1.13, 3, 1e3)]
points += [(a, a + z * a**0.5) for a in shapes for z in (-20, -2, -0.3, 1, 9, 30) if z > -(a**0.5)]
points += [(a, x) for a in shapes[:4] for x in (0.9, 1.6, 800)]
tables = {
    "gamma": [gamma_tails(a, x) for a, x in points],
    "beta": [beta_tail(a, b, x) for a in (0.5, 7, 300) for b in (0.5, 40) for x in (1e-30, 0.01, 0.4, 0.9)],
    "derivatives": [derivatives(x) for x in (1e-8, 0.3, 1, 2.5, 29.9, 30, 1e3, 1e12)],
}
Path(__file__).with_suffix(".json").write_text(json.dumps(tables, separators=(",", ":")).replace("},", "},\n") + "\n")
