"""How 0.1.0-functions.pickle was written, by that version of bocpd. It is never written again."""

import pickle
from inspect import isfunction
from pathlib import Path

import bocpd

functions = {
    f"{module.__name__}.{name}": pickle.dumps(getattr(module, name))
    for module in (
        bocpd,
        bocpd.metrics,
        bocpd.plots,
        bocpd.reading,
        bocpd.regimes,
        bocpd.validation,
    )
    for name in module.__all__
    if isfunction(getattr(module, name))
}
with open(Path(__file__).with_name("0.1.0-functions.pickle"), "xb") as file:
    pickle.dump(functions, file)
