"""Series like the user's, but with no change: its innovations, permuted, through its own filter.

This is the sieve bootstrap (Buehlmann 1997). Where no dependence shows, it permutes the rows.
"""

from dataclasses import dataclass

import numpy as np

from twosample_cli.core.arrays import Array

FITTED = 20_000


@dataclass(frozen=True)
class Sieve:
    filters: Array  # series x lags: innovation_t = sum_k filter_k * value_(t-k)
    innovations: Array  # series x time

    @classmethod
    def fit(cls, series: Array, most_lags: int) -> "Sieve":
        centred = series - series.mean(axis=1, keepdims=True)
        filters = _burg(centred[:, :FITTED].astype(float), most_lags)
        lags, length = filters.shape[1] - 1, series.shape[1]
        innovations = np.zeros((len(series), length - lags), np.float32)
        for lag, weights in enumerate(filters.T.astype(np.float32)):
            innovations += weights[:, None] * centred[:, lags - lag : length - lag]
        return cls(filters, innovations)

    @property
    def persistence(self) -> Array:
        """Of each series: 0 for independent rows, and 1 for a random walk."""
        return np.maximum(-self.filters[:, 1:].sum(axis=1), 0)

    def draw(self, count: int, length: int, rng: np.random.Generator) -> Array:
        """Series x `count` x `length`. Innovations of one moment stay together."""
        have = self.innovations.shape[1]
        # The filter is circular, and a run-in keeps the two ends apart.
        total = 2 ** int(np.ceil(np.log2(1.25 * length)))
        if have > 4 * total:
            moments = rng.integers(have, size=(count, total))
        else:
            laps = np.broadcast_to(np.arange(have), (count, -(-total // have), have))
            moments = rng.permuted(laps, axis=2).reshape(count, -1)[:, :total]
        drawn = self.innovations.take(moments, axis=1)
        dependent = self.filters[:, 1:].any(axis=1)
        if dependent.any():
            response = np.fft.rfft(self.filters[dependent], total)
            gain = (1 / np.where(np.abs(response) > 1e-9, response, np.inf)).astype(np.complex64)
            gain[:, 0] = 0
            drawn[dependent] = np.fft.irfft(np.fft.rfft(drawn[dependent]) * gain[:, None])
        return drawn[..., :length]


def _burg(centred: Array, most_lags: int) -> Array:
    """Burg's stable autoregressions, each of the order that Hannan and Quinn's rule picks."""
    count, length = centred.shape
    most = min(most_lags, length // 8 + 1)
    filters = np.eye(1, most + 1).repeat(count, axis=0)
    best, least, loss = filters.copy(), np.zeros(count), np.zeros(count)
    forward = backward = centred
    for lag in range(1, most + 1):
        forward, backward = forward[:, 1:], backward[:, :-1]
        energy = np.vecdot(forward, forward) + np.vecdot(backward, backward) + 1e-300
        partial = (2 * np.vecdot(forward, backward) / energy).clip(-0.9999, 0.9999)[:, None]
        forward, backward = forward - partial * backward, backward - partial * forward
        # Taking out the mean biases every partial correlation downward.
        unbiased = (partial + (1 + 3 * (lag == 1) * partial) / length).clip(-0.9999, 0.9999)
        filters[:, : lag + 1] -= unbiased * filters[:, lag::-1]
        loss += length * np.log1p(-(unbiased[:, 0] ** 2)) + 2 * np.log(np.log(length))
        better = loss < least
        best[better], least[better] = filters[better], loss[better]
    return best[:, : np.flatnonzero(best.any(axis=0))[-1] + 1]
