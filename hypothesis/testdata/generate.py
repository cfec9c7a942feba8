"""Writes reference.json from each test's definition, by other routes than the package's.

Run with Python, mpmath and SciPy: python generate.py > reference.json
Each entry has its inputs, then p and ln BF for two-sided, less and greater.
"""

import json
from collections.abc import Callable
from typing import Any

import mpmath as mp
import numpy as np
from scipy import integrate, special, stats

mp.mp.dps = 30
Entry = dict[str, Any]
HALF = mp.mpf(1) / 2


def entry(inputs: list[float], p: list[Any], less: Any, greater: Any, prior_less: Any = HALF) -> Entry:
    """`less` and `greater` are the Bayes factors of the prior cut to each side."""
    factors = [prior_less * less + (1 - prior_less) * greater, less, greater]
    return {"in": inputs, "p": [float(v) for v in p], "log_bf": [float(mp.log(v)) for v in factors]}


def t_tails(t: float, df: float) -> list[Any]:
    tail = mp.betainc(mp.mpf(df) / 2, HALF, 0, df / (df + mp.mpf(t) ** 2), regularized=True) / 2
    return [2 * tail, 1 - tail, tail]


def t_test(t: float, n: int, scale: float) -> Entry:
    """Mixes the noncentral t over the Cauchy prior. With s² ~ χ²ₙ/n, the likelihood ratio of a
    noncentrality d is E[exp(−d²/2 + d·t·s·√(n/(df+t²)))]; the mean over d is taken first."""
    df, gamma = n - 1, scale * np.sqrt(n)
    pull = t * np.sqrt(n / (df + t * t))
    s = np.exp(np.linspace(-40 / n - 9 / np.sqrt(n), np.log1p(t * t / df) / 2 + 9 / np.sqrt(n), 2001))
    log_weight = stats.chi2.logpdf(n * s * s, n) + np.log(2 * n * s * s * np.log(s[1] / s[0]))

    def side(sign: int) -> Any:
        logs = []
        for m in sign * pull * s:
            top = max(m, 0)
            value = integrate.quad(lambda d: np.exp(m * d - d * d / 2 - top * top / 2) * 2 * gamma / np.pi / (gamma**2 + d * d),
                                   max(0, m - 12), top + min(12, 60 / max(-m, 1)), epsabs=0, epsrel=1e-10)[0]
            logs.append(np.log(value) + top * top / 2)
        return mp.exp(special.logsumexp(np.array(logs) + log_weight))

    return entry([t, n, scale], t_tails(t, df), side(-1), side(1))


def correlation(r: float, n: int) -> Entry:
    def ratio(rho: Any) -> Any:
        return (mp.mpf(15) / 8 * (1 - rho**2) ** (2 + mp.mpf(n - 1) / 2) * (1 - rho * r) ** (1.5 - n)
                * mp.hyp2f1(HALF, HALF, n - HALF, (1 + rho * r) / 2) / mp.hyp2f1(HALF, HALF, n - HALF, HALF))

    z, width = mp.atanh(r), 1 / mp.sqrt(n)
    cuts = sorted({0, 1, *(mp.tanh(abs(z + k * width)) for k in range(-8, 9, 2)), *(min(1, mp.mpf(4) ** k / n) for k in range(5))})
    t = mp.mpf(r) * mp.sqrt((n - 2) / (1 - mp.mpf(r) ** 2))
    return entry([r, n], t_tails(t, n - 2), mp.quad(lambda x: ratio(-x), cuts), mp.quad(ratio, cuts))


def exact_tails(k: int, least: int, most: int, log_mass: Callable[[int], Any], ratio: Callable[[int], Any]) -> list[Any]:
    masses = {k: mp.exp(log_mass(k))}
    for step in (1, -1):
        at = k
        while least <= at + step <= most and masses[at] > masses[k] * 1e-25:
            masses[at + step] = masses[at] * ratio(at) if step > 0 else masses[at] / ratio(at - 1)
            at += step
    return [mp.fsum(m for m in masses.values() if m <= masses[k] * (1 + mp.mpf(1e-20))),
            mp.fsum(m for at, m in masses.items() if at <= k), mp.fsum(m for at, m in masses.items() if at >= k)]


def log_choose(n: int, k: int) -> Any:
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


def share(k: int, n: int, null: float) -> Entry:
    q = mp.mpf(null)
    p = exact_tails(k, 0, n, lambda i: log_choose(n, i) + i * mp.log(q) + (n - i) * mp.log(1 - q), lambda i: (n - i) * q / (i + 1) / (1 - q))

    def ratio(angle: Any) -> Any:  # Jeffreys's prior is uniform in the angle
        return (mp.sin(angle) ** 2 / q) ** k * (mp.cos(angle) ** 2 / (1 - q)) ** (n - k)

    cut, peak = mp.asin(mp.sqrt(q)), mp.asin(mp.sqrt(mp.mpf(k) / n))
    cuts = sorted({0, cut, mp.pi / 2, *(peak + j / mp.sqrt(n) for j in range(-6, 7)), *(cut + s * mp.mpf(4) ** j / n for j in range(8) for s in (1, -1))})
    less = mp.quad(ratio, [c for c in cuts if 0 <= c <= cut]) / cut
    greater = mp.quad(ratio, [c for c in cuts if cut <= c <= mp.pi / 2]) / (mp.pi / 2 - cut)
    return entry([k, n, null], p, less, greater, 2 * cut / mp.pi)


def shares(ka: int, na: int, kb: int, nb: int) -> Entry:
    events = ka + kb
    p = exact_tails(kb, max(0, events - na), min(events, nb), lambda i: log_choose(nb, i) + log_choose(na, events - i) - log_choose(na + nb, events),
                    lambda i: mp.mpf(nb - i) * (events - i) / (i + 1) / (na - events + i + 1))
    a, b = (np.log((k + 0.5) / (n - k + 0.5)) for k, n in ((ka, na), (kb, nb)))
    width = np.sqrt(sum(1 / (c + 0.5) for c in (ka, na - ka, kb, nb - kb)))
    theta = np.linspace(min(a, b) - 40 * width, max(a, b) + 40 * width, 20001)

    def log_evidence(psi: float) -> float:
        return special.logsumexp(sum(k * special.log_expit(eta) + (n - k) * special.log_expit(-eta)
                                     for k, n, eta in ((ka, na, theta - psi / 2), (kb, nb, theta + psi / 2), (0.5, 1, theta))))

    nodes, weights = np.polynomial.legendre.leggauss(12)
    cuts = np.unique(np.concatenate([[0], np.geomspace(1e-7, 30, 90), np.abs(b - a + width * np.arange(-10, 11))]))
    psi = (cuts[:-1, None] + np.diff(cuts)[:, None] * (nodes + 1) / 2).ravel()
    log_s, s_weights = np.polynomial.legendre.leggauss(400)
    log_prior = special.logsumexp(stats.norm.logpdf(psi[:, None], scale=0.01 ** ((log_s + 1) / 2)), b=s_weights, axis=1)
    log_weight = np.log((np.diff(cuts)[:, None] * weights / 2).ravel()) + log_prior - log_evidence(0)
    less, greater = (mp.exp(special.logsumexp([log_evidence(sign * v) for v in psi] + log_weight)) for sign in (-1, 1))
    return entry([ka, na, kb, nb], p, less, greater)


def independence(groups: list[list[int]]) -> Entry:
    def log_evidence(counts: list[int]) -> Any:
        return mp.loggamma(len(counts) * HALF) - mp.loggamma(sum(counts) + len(counts) * HALF) + sum(mp.loggamma(c + HALF) - mp.loggamma(HALF) for c in counts)

    test = stats.chi2_contingency(np.array(groups, dtype=float), correction=False)
    p = mp.gammainc(test.dof * HALF, test.statistic / 2, mp.inf, regularized=True)
    log_bf = sum(map(log_evidence, groups)) - log_evidence([sum(level) for level in zip(*groups)])
    return {"in": [len(groups[0]), *sum(groups, [])], "p": [float(p)] * 3, "log_bf": [float(log_bf)] * 3}


def anova(*groups: tuple[int, float, float]) -> Entry:
    n, mean, sd = (np.array(v, dtype=float) for v in zip(*groups))
    k, total, w = len(n), n.sum(), n / sd**2
    lam = np.sum((1 - w / w.sum()) ** 2 / (n - 1)) / (k * k - 1)
    f, df2 = np.sum(w * (mean - np.average(mean, weights=w)) ** 2) / (k - 1) / (1 + 2 * (k - 2) * lam), 1 / (3 * lam)
    p = mp.betainc(df2 / 2, (k - 1) * HALF, 0, df2 / (df2 + (k - 1) * mp.mpf(f)), regularized=True)
    within = mp.mpf(np.sum((n - 1) * sd**2))
    rss = within / (within + np.sum(n * (mean - np.average(mean, weights=n)) ** 2))

    def integrand(u: Any) -> Any:
        g = mp.exp(u)
        return (1 + g) ** ((total - k) / 2) * (1 + g * rss) ** ((1 - total) / 2) * mp.sqrt(total / (2 * mp.pi * g)) * mp.exp(-total / (2 * g))

    log_bf = mp.log(mp.quad(integrand, mp.linspace(mp.log(total) - 8, mp.log(total) + 52, 61)))
    return {"in": [v for g in groups for v in g], "p": [float(p)] * 3, "log_bf": [float(log_bf)] * 3}


print(json.dumps({
    "mean": [t_test(*c) for c in [(0.0, 10, 0.707), (1.5, 2, 0.707), (2.2, 30, 1.0), (4.9, 20, 0.707), (5.1, 20, 0.707), (15.0, 8, 0.1),
                                  (50.0, 5, 0.707), (50.0, 200, 0.707), (54.2, 1000, 0.707), (3.0, 100000, 0.707)]],
    "correlation": [correlation(*c) for c in [(0.0, 10), (0.5, 3), (0.999999, 4), (0.9999, 9), (0.3, 50), (0.865, 1000), (0.002, 1000000)]],
    "share": [share(*c) for c in [(0, 1, 0.5), (3, 10, 0.5), (0, 40, 0.1), (40, 40, 0.9), (13, 32, 0.25), (1005, 1006, 0.5),
                                  (2, 1000000, 1e-5), (5004000, 10000000, 0.5), (3053000, 10000000, 0.3)]],
    "shares": [shares(*c) for c in [(0, 1, 1, 1), (0, 30, 0, 20), (3, 4, 1, 4), (12, 200, 0, 40), (0, 500, 500, 500), (1, 10, 30000, 100000),
                                    (1500, 50000, 1650, 50000), (150000, 5000000, 151500, 5000000), (900000, 3000000, 2190000, 7000000)]],
    "independence": [independence(g) for g in [[[10, 0, 3], [4, 7, 5]], [[700, 10], [10, 700], [5, 5]],
                                               [[10**11, 2 * 10**11], [10**11 + 900000, 2 * 10**11]]]],
    "anova": [anova(*g) for g in [[(5, 1.0, 1.0), (9, 2.0, 3.0), (3, 0.5, 0.2)], [(400, 0.0, 1.0), (400, 2.0, 1.0), (400, 4.0, 1.1), (300, 1.0, 1.0)]]],
}).replace('{"in"', '\n {"in"'))
