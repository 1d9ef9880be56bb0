"""How 0.1.0-results.pickle was written, by that version of bocpd. It is never written again."""

import pickle
from pathlib import Path

from bocpd.models.poisson_gamma import COUNTS

import bocpd
from bocpd import metrics, regimes
from bocpd.validation import validate

regime, model = regimes.mean_shift(300), bocpd.GaussianNIG(0, 1, 1, 1)
found = bocpd.detect(regime.data)
assert len(found.changes)  # which the result then keeps
study = bocpd.study({"gaussian": model}, {"shift": regimes.mean_shift}, seeds=2)
try:
    bocpd.detect_many([["text"]])
except bocpd.SeriesError as raised:
    error = raised

results = {
    "Accuracy": metrics.accuracy([100], [101]),
    "Calibration": metrics.calibration([0.2, 0.9], [False, True]),
    "Comparison": bocpd.compare(regime.data, [model]),
    "Delays": metrics.detection_delay([100], [103]),
    "Fit": bocpd.fit(regime.data, model),
    "PairCheck": bocpd.check_pair(model, regime.data[:20]),
    "Regime": regime,
    "Report": validate("bernoulli_beta", steps=600),
    "Segmentation": found,
    "SeriesError": error,
    "Study": study,
    "Support": COUNTS,
    "Table": study.table("f1"),
}
with open(Path(__file__).with_name("0.1.0-results.pickle"), "xb") as file:
    pickle.dump({name: pickle.dumps(result) for name, result in results.items()}, file)
