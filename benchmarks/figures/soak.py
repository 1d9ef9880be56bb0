"""Speed, memory and drift over 100 million steps of one detector, with a regime of 50 million."""

import math
import sys
import time

import numpy as np

import bocpd
from bocpd.workbench.bench.machine import peak_bytes

CHUNK, CHUNKS, LONG = 1_000_000, 100, range(25, 75)


def main() -> None:
    rng = np.random.default_rng(0)
    model = bocpd.GaussianNIG(0, 1e-3, 1, 1)
    detector = bocpd.OnlineChangeDetector(bocpd.BOCPD(model, bocpd.ConstantHazard(1e9)))
    short = np.resize(np.repeat([-5.0, 5.0], 1000), CHUNK)
    alarms, sums, squares = [], [], []
    print("steps, millions | regime | ns a step | peak MiB | alarms")
    for i in range(CHUNKS):
        chunk = rng.normal(20 if i in LONG else short, size=CHUNK)
        start = time.process_time()
        found = detector.batch_update(chunk)
        seconds = time.process_time() - start
        if i in LONG:
            sums.append(math.fsum(chunk - 20))
            squares.append(math.fsum((chunk - 20) ** 2))
        if i in range(LONG.start, LONG.stop + 1):
            alarms += found if i in LONG else found[:1]
        if i % 10 == 6:
            peak = peak_bytes() / 2**20
            kind = "long" if i in LONG else "short"
            print(f"{i + 1} | {kind} | {seconds / CHUNK * 1e9:.0f} | {peak:.0f} | {len(found)}")

    # The closed-form posterior of the long regime, from exactly rounded sums.
    n, total = len(LONG) * CHUNK, math.fsum(sums)
    offset = (total - 20 * model.kappa0) / (n + model.kappa0)
    scatter = math.fsum(squares) + 400 * model.kappa0 - (n + model.kappa0) * offset**2
    sd = math.sqrt((model.beta0 + scatter / 2) / (model.alpha0 + n / 2))
    got = alarms[-1].estimates_before
    drift = max(abs(got["mean"] - 20 - offset), abs(got["sd"] - sd))
    onsets = [alarm.index for alarm in alarms]
    print(f"Onsets around the long regime: {onsets}. Its estimates are off by {drift:.0e} sd.")
    if onsets != [LONG.start * CHUNK, LONG.stop * CHUNK] or not drift < 1e-9:
        sys.exit("the long regime was split, or its estimates drifted")


if __name__ == "__main__":
    main()
