"""Writes reference.json: powers by mpmath, on other routes than the package's.

The t tests sum the Poisson mixture of incomplete betas, and the product
statistic integrates its Bessel density.
"""

import itertools
import json
from collections.abc import Callable
from pathlib import Path

import mpmath as mp
from scipy import stats

mp.mp.dps = 30


def upper_point(tail: Callable[[mp.mpf], mp.mpf], p: mp.mpf, guess: float) -> mp.mpf:
    start = mp.log(guess)
    return mp.exp(mp.findroot(lambda u: mp.log(tail(mp.exp(u)) / p), (start, start + 1e-3), tol=1e-28))


def student(alpha: float, df: int, shift: mp.mpf) -> mp.mpf:
    def beyond(t: mp.mpf, j: int) -> mp.mpf:
        return mp.betainc(df / 2, j + 0.5, 0, df / (df + t * t), regularized=True)

    t, mean = upper_point(lambda t: beyond(t, 0), mp.mpf(alpha), stats.t.isf(alpha / 2, df)), shift**2 / 2
    return mp.fsum(mp.exp(j * mp.log(mean) - mean - mp.loggamma(j + 1)) * beyond(t, j) for j in range(int(mean + 30 * mp.sqrt(mean) + 150)))


def squares(alpha: float, n: int, rho: mp.mpf) -> mp.mpf:
    def below(x: mp.mpf) -> mp.mpf:
        return mp.gammainc(n / 2, 0, x / 2, regularized=True)

    def above(x: mp.mpf) -> mp.mpf:
        return mp.gammainc(n / 2, x / 2, regularized=True)

    low, high = upper_point(below, mp.mpf(alpha) / 2, stats.chi2.ppf(alpha / 2, n)), upper_point(above, mp.mpf(alpha) / 2, stats.chi2.isf(alpha / 2, n))
    return below(low / (1 - rho)) + above(high / (1 - rho))


def product_above(c: mp.mpf, n: int, rho: mp.mpf) -> mp.mpf:
    order, rest = mp.mpf(n - 1) / 2, 1 - rho**2
    scale = mp.gamma(n / 2) * 2**order * mp.sqrt(mp.pi * rest)
    return mp.quad(lambda w: w**order * mp.exp(rho * w / rest) * mp.besselk(order, w / rest),
                   [c + step for step in (0, 0.1, 1, 5, 20, 80, 400)], method="gauss-legendre") / scale


def cases() -> list[dict[str, object]]:
    found: list[dict[str, object]] = []

    def add(design: str, statistic: str, alpha: float, n: int, effect: float, power: mp.mpf) -> None:
        found.append({"Design": design, "Statistic": statistic, "Alpha": alpha, "N": n, "Effect": effect, "Power": float(power)})

    for alpha, n, shift in itertools.product((0.5, 0.05, 5e-8, 1e-40), (2, 3, 12, 300, 20000), (0.1, 3, 14)):
        effect = shift / n**0.5
        add("one-sample", "", alpha, n, effect, student(alpha, n - 1, mp.mpf(effect) * mp.sqrt(n)))
        add("t", "", alpha, n, effect, student(alpha, 2 * n - 2, mp.mpf(effect) * mp.sqrt(n / 2)))
    for alpha, n, rho in itertools.product((0.05, 1e-30), (1, 2, 40, 3000), (-0.9, 0.05, 0.999)):
        add("rho", "squares", alpha, n, rho, squares(alpha, n, mp.mpf(rho)))
    for alpha, n in itertools.product((0.05, 1e-9), (1, 2, 8, 40)):
        c = upper_point(lambda c: product_above(c, n, mp.mpf(0)), mp.mpf(alpha) / 2, stats.norm.isf(alpha / 2) * (n + 4) ** 0.5)
        for rho in (0.1, -0.6, 0.99):
            add("rho", "product", alpha, n, rho, product_above(c, n, mp.mpf(rho)) + product_above(c, n, -mp.mpf(rho)))
    return found


Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(map(json.dumps, cases())) + "\n]\n")
