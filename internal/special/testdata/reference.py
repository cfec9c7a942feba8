"""Writes reference.json with mpmath: python reference.py > reference.json"""

import json

import mpmath as mp

mp.mp.dps = 50


def log_density(t: mp.mpf, df: float | None) -> mp.mpf:
    if df is None:
        return -t * t / 2 - mp.log(2 * mp.pi) / 2
    nu = mp.mpf(df)
    return -(nu + 1) / 2 * mp.log1p(t * t / nu) - mp.log(nu) / 2 - mp.log(mp.beta(nu / 2, 0.5))


def log_survival(t: mp.mpf, df: float | None) -> mp.mpf:
    """Integrates the density over ln u from ln t, which shares nothing with the continued fraction."""
    at = log_density(t, df)
    cuts = [0] + [mp.mpf(2) ** k for k in range(-34, 10)]
    return at + mp.log(t * mp.quad(lambda s: mp.exp(s + log_density(t * mp.exp(s), df) - at), cuts))


rows = [{"df": df, "t": t, "log_density": float(log_density(mp.mpf(t), df)), "log_survival": float(log_survival(mp.mpf(t), df))}
        for df in (0.5, 1, 2, 7.5, 46, 1e3, 1e6, 1e10, None) for t in (1e-3, 0.5, 1.7, 1.8, 4, 9, 37, 1e3)]
print("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]")
