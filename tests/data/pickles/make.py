"""How 0.1.0.pickle was written, by that version of bocpd. It is never written again."""

import pickle
from pathlib import Path

import numpy as np

import bocpd
from bocpd.models import PAIRS

HAZARD, CUT = bocpd.ConstantHazard(60), 40
streams, results = [], []
for make in PAIRS.values():
    rng = np.random.default_rng(0)
    model = make(rng)
    data = np.concatenate([model.draw_segment(rng, 30, np.empty(0)) for _ in range(3)])
    for backend in "c", "reference":
        f = bocpd.BOCPD(model, HAZARD, max_hypotheses=16, backend=backend)
        detector = bocpd.OnlineChangeDetector(f, 0.6)
        for each in f, detector:
            each.batch_update(data[:CUT])
            streams.append((pickle.dumps(each), data[CUT:], each.batch_update(data[CUT:])))
    forecast, found = f.predict(), bocpd.detect(data, model=model, hazard=HAZARD)
    scores = forecast.logpdf(data[-1]), forecast.quantile(0.9)
    results.append((pickle.dumps((forecast, found)), scores, found.changes.to_dict("list")))

data, detector = rng.normal(size=400) + np.repeat([0, 9] * 2, 100), bocpd.OnlineChangeDetector()
detector.batch_update(data[:150])
with open(Path(__file__).with_name("0.1.0.pickle"), "xb") as file:
    pickle.dump((streams, results, (pickle.dumps(detector), data[150:])), file)
