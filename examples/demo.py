"""Reduces a real photograph with ndfold and with NumPy, compares the answers, and times both."""

import sys
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from skimage import data

import ndfold as nf

Call = Callable[[], Any]
Job = tuple[str, Call, Call]
"""A title, ndfold's call and NumPy's."""

PIXELS = (0, 1)


def jobs() -> Iterator[Job]:
    photo = data.hubble_deep_field()
    print(f"The Hubble Deep Field: {photo.shape} {photo.dtype}\n")
    light = photo.astype(np.float32) / 255
    sky = np.where(light < 0.2, light, np.nan)

    # NumPy adds float32 down an axis one term at a time, so it needs float64 to get these right.
    yield "channel means", lambda: nf.mean(photo, PIXELS), lambda: np.mean(photo, PIXELS)
    yield "channel spreads", lambda: nf.std(light, PIXELS), lambda: np.std(light, PIXELS, np.float64)
    yield "channel ranges", lambda: nf.ptp(photo, PIXELS), lambda: np.ptp(photo, PIXELS)
    yield (
        "sky level, galaxies as NaN",
        lambda: nf.nanmean(sky, PIXELS),
        lambda: np.nanmean(sky, PIXELS, float),
    )
    yield (
        "brightest pixel of a channel",
        lambda: nf.argmax(light, PIXELS),
        lambda: light.reshape(-1, 3).argmax(0),
    )
    yield "brightest row of each column", lambda: nf.argmax(light, 0), lambda: np.argmax(light, 0)
    yield (
        "strongest channel, one-hot",
        lambda: nf.ismax(light, 2),
        lambda: light.argmax(2)[..., None] == range(3),
    )

    green = light[..., 1].copy()
    frames = green + np.random.default_rng(0).standard_normal((15, *green.shape), np.float32) / 20
    yield "median of 15 noisy frames", lambda: nf.median(frames, 0), lambda: np.median(frames, 0)
    yield (
        "brightest 10 of each row",
        lambda: nf.top_k(green, 10).values,
        lambda: np.sort(np.partition(green, -10)[:, -10:])[:, ::-1],
    )
    dark = np.ma.masked_greater(green, 0.2)
    yield "sky by row, galaxies masked", lambda: nf.median(dark, 1), lambda: np.ma.median(dark, 1)


def milliseconds(call: Call) -> float:
    return 1e3 * min(timeit.repeat(call, number=1, repeat=7))


def main() -> int:
    print(nf.info())
    all_agree = True
    for title, ours, numpys in jobs():
        answer, expected = ours(), numpys()
        tolerance = 1e-6 if answer.dtype.kind == "f" else 0
        agrees = answer.shape == expected.shape and np.allclose(answer, expected, tolerance, 0)
        all_agree &= agrees
        fast, slow = milliseconds(ours), milliseconds(numpys)
        shown = np.array2string(answer, precision=4) if answer.size <= 3 else f"{answer.shape} {answer.dtype}"
        print(
            f"{title:<30} {shown:<28} {'agrees' if agrees else 'DIFFERS'}"
            f"  ndfold {fast:6.2f} ms  NumPy {slow:6.2f} ms  {slow / fast:5.1f}x"
        )
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
