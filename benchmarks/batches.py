"""A year of flights as daily batches: ordinary days vary a lot, and broken ones must stand out."""

import numpy as np
import pandas as pd


def _some(rng, day, share):
    return rng.random(len(day)) < share


def wrong_unit(rng, day):
    return day.assign(distance=np.where(_some(rng, day, 0.05), 1609 * day.distance, day.distance))


def went_missing(rng, day):
    return day.assign(distance=day.distance.mask(_some(rng, day, 0.05)))


def feed_lost(rng, day):
    return day[day.carrier != rng.choice(["AA", "MQ", "US", "WN"])]


def respelled(rng, day):
    return day.assign(origin=day.origin.mask(_some(rng, day, 0.05), day.origin.str.lower()))


def zero_filled(rng, day):
    return day.assign(air_time=day.air_time.mask(_some(rng, day, 0.05), 0))


def bad_join(rng, day):
    rows, distance = _some(rng, day, 0.15), day.distance.to_numpy(copy=True)
    distance[rows] = rng.permutation(distance[rows])
    return day.assign(distance=distance)


FAULTS = {
    f.__name__: f for f in (wrong_unit, went_missing, feed_lost, respelled, zero_filled, bad_join)
}


def draw(rng, flights, past=120, ordinary=100, each=10):
    """Random days as the reference, other days as the batches, and each batch's fault."""
    days = dict(list(flights.groupby("date")))
    dates = [list(days)[i] for i in rng.permutation(len(days))]
    faults = dict(zip(dates[120:], [None] * ordinary + list(FAULTS) * each, strict=False))
    later = [FAULTS[f](rng, days[date]) if f else days[date] for date, f in sorted(faults.items())]
    reference = pd.concat([days[date] for date in sorted(dates[:past])], ignore_index=True)
    return reference, pd.concat(later, ignore_index=True), faults
