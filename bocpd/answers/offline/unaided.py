"""`detect` with no model: learn what is ordinary, and ask the engine about the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from bocpd_kernels import lib

from ...engine.backends import AUTO, DEFAULT_BUDGET, Budget
from ...engine.hazard import Hazard
from ...engine.models import (
    BinomialBeta,
    CategoricalDirichlet,
    GaussianNIG,
    PoissonGamma,
    RegressionNIG,
)
from ...engine.models.intake import whole_series
from ...engine.observations import REAL, as_floats
from ...engine.steps import Inputs
from ...plumbing.checks import Floats, Indices, distinct
from ..defaults.columns import useful_columns
from ..defaults.conditional import Conditional, as_counts, learn_rate, learn_regression
from ..defaults.learner import learn
from ..defaults.ordinary import Ordinary
from ..defaults.pooling import is_plain, joint_views
from ..defaults.timeline import Period, Timeline, place
from ..defaults.trials import LINES, best_path, default_hazard
from ..defaults.views import View, level_view, phase_view, placed, spike_view, turns_of
from ..defaults.words import conditional_words, ordinary_words
from .combined import Answer, Combined, Cyclic, combine
from .placing import at_kinks, at_steps, once_each
from .segmentation import Segmentation, segment

EMPTY = "the data is empty: give at least one observation"
_MISSING = "every value is missing: give at least one observation"
_FIELDS = [field.name for field in fields(Segmentation)]
_COMMON = "weights", "change_prior"
_FAMILIES: dict[str, Any] = {
    "trials": BinomialBeta,
    "exposure": PoissonGamma,
    "covariates": RegressionNIG,
}


def _checked(data: Any) -> Floats:
    """A copy of `data`, as steps that some model can explain."""
    values = as_floats(data)
    if not values.size:
        raise ValueError(EMPTY)
    if not 1 <= values.ndim <= 2 or values[0].size > lib.BOCPD_MAX_WIDTH:
        raise ValueError(
            f"the data has shape {values.shape}: give (steps,) or (steps, columns), with at most "
            f"{lib.BOCPD_MAX_WIDTH} columns; detect_many treats columns as separate series"
        )
    REAL.check(values, "detect")
    return values.flatten() if values[0].size == 1 else values.copy()


def _fields(found: Segmentation) -> dict[str, Any]:
    return {name: getattr(found, name) for name in _FIELDS}


def _noted(values: Floats, outliers: Indices, notes: list[str]) -> dict[str, Any]:
    """The fields for the data as it was given, less its outliers."""
    aside = values[outliers]
    if count := len(outliers):
        values[outliers] = np.nan
        notes.append(f"{count:,} outlier{'s' * (count != 1)} set aside")
        if np.isnan(values[outliers[-1] :]).all():
            notes.append("the last value is an outlier, and may yet prove to be a change")
    reason = "; ".join(notes)
    return {"data": values, "reason": reason, "outliers": outliers, "outlier_values": aside}


def _placed(view: View, found: Segmentation, o: Ordinary, positions: Floats) -> Segmentation:
    """With its changepoints placed by what the engine did not see."""
    at = found.changepoints
    if view.finds == "phase":
        at = positions.searchsorted(o.shifts.at[distinct(o.shifts.nearest(positions[at]))])
    elif view.finds == "change" and len(at):
        at = once_each(view.values, at, found.probability)
        if o.trial.kind == LINES and not o.wanders:
            kinks = at_kinks(view.values, positions, at, o.trial.lasting)
            at = np.sort(np.where(np.isin(at, o.segmented[o.trial.pinned]), at, kinks))
        at = at_steps(o, at)
    same = at.tolist() == found.changepoints.tolist()
    return found if same else replace(found, changepoints=at, records=found._records)


def _turns(
    x: Floats, o: Ordinary, positions: Floats, sensitivity: float, like: Segmentation
) -> Segmentation:
    """Each is certain where it stands, as it only describes the path."""
    x, probability = placed(x[o.segmented], o.segmented, len(x)), np.zeros(len(x))
    at = at_kinks(x, positions, turns_of(x, o, positions, sensitivity), 0)
    probability[at] = 1
    return replace(like, changepoints=at, probability=probability)


def is_categorical(data: Any) -> bool:
    """A pandas categorical of text. Other text is more often a mistake."""
    categories = getattr(getattr(data, "dtype", None), "categories", None)
    return categories is not None and categories.dtype.kind not in "fiub"


@dataclass(frozen=True)
class Unaided:
    """One call's settings. The data comes in time order, with its labels here."""

    hazard: Hazard | None
    sensitivity: float
    period: Period
    max_hypotheses: Budget
    backend: str
    index: Any
    names: Any
    inputs: Inputs

    def _common(self, n: int) -> dict[str, Floats]:
        """The user's own weights and change priors, checked."""
        if not self.inputs.keys() & _COMMON:
            return {}
        taken = GaussianNIG(0, 1, 1, 1).layout().taken
        return {k: taken[k].column(self.inputs[k], n)[:, 0] for k in _COMMON if k in self.inputs}

    def _answer(self, view: View) -> Segmentation:
        beside, common = dict(view.beside), self._common(len(view.values))
        if "weights" in common:
            beside["weights"] = common["weights"] * beside.get("weights", 1)
        if (prior := common.get("change_prior")) is not None:
            beside["change_prior"] = np.where(
                prior == prior, prior, beside.get("change_prior", np.nan)
            )
        records = (replace(view, beside=beside, joined=None) if common else view).records()
        hazard, labels = self.hazard or view.hazard, (self.index, self.names)
        beside.pop("elapsed", None)
        budget = self.max_hypotheses
        if budget == AUTO and view.budget and view.budget < DEFAULT_BUDGET:
            budget = view.budget
        return segment(records, view.model, hazard, budget, self.backend, *labels, beside)

    def _conditional(self, learnt: Conditional, values: Floats, timeline: Timeline) -> Segmentation:
        found = self._answer(learnt.view(len(values), self.sensitivity))
        noted = _noted(values, learnt.steps[learnt.aside], [conditional_words(learnt, timeline)])
        return replace(found, **noted, records=found._records)

    def _categories(self, data: Any) -> Segmentation:
        def evidence(view: View) -> float:
            return best_path(view.values, {}, view.model, view.hazard)[1]

        model = CategoricalDirichlet.from_data(data)
        codes, _ = whole_series(
            model, data, {k: v for k, v in self.inputs.items() if k not in _COMMON}
        )
        views = [View(codes, model, default_hazard(len(codes), self.sensitivity))]
        if len(model.alpha0) ** 2 < min(len(codes), 64**2) and not np.isnan(codes).any():
            views.append(replace(views[0], model=replace(model, order=1)))
        best = max(views, key=lambda view: evidence(view) - view.model.lags * np.log(len(codes)))
        return replace(
            self._answer(best), reason="categories" + ", each given the last" * best.model.lags
        )

    def _with_inputs(self, values: Floats, positions: Floats, timeline: Timeline) -> Segmentation:
        own = {k: v for k, v in self.inputs.items() if k not in (*_COMMON, "times")}
        if len(own) > 1:
            raise ValueError(f"no model takes both {' and '.join(own)}: give one of them")
        (name,) = own
        model = _FAMILIES[name].from_data(values, **own)
        column = model.layout().column(whole_series(model, values, own)[0], name)
        if isinstance(model, RegressionNIG):
            learnt = learn_regression(
                values, column, model, positions, timeline.periods(self.period)
            )
        elif not (column[values == values] > 0).any():
            raise ValueError(f"{name} is 0 at every step: give at least one observation")
        else:
            learnt = learn_rate(
                values, column[:, 0], name == "trials", positions, timeline.periods(self.period)
            )
        found = self._conditional(learnt, values, timeline)
        if learnt.cycles or learnt.drift[0]:
            return Cyclic(**_fields(found), learnt=[learnt], positions=positions)
        return found

    def _views(
        self, learnt: Sequence[Ordinary], positions: Floats
    ) -> list[tuple[View, int | None]]:
        """With each one's column. Every column may raise a false alarm, so they share the odds."""
        n, each = len(positions), self.sensitivity / len(learnt)
        plain = [j for j, o in enumerate(learnt) if is_plain(o)]
        pooled = plain if len(plain) > 1 else []
        joint = joint_views([learnt[j] for j in pooled], n, self.sensitivity) if pooled else []
        views: list[Any] = [(view, None) for view in joint]
        for j, o in enumerate(learnt):
            if j not in pooled or len(o.trial.cuts):
                views.append((level_view(o, positions, each).compact(), j))
            views += (spike_view(o, n, each), j), (phase_view(o, positions), j)
        return [(view.compact(), column) for view, column in views if view]

    def _combined(
        self,
        table: Floats,
        views: list[tuple[View, int | None]],
        learnt: Sequence[Ordinary],
        positions: Floats,
    ) -> dict[str, Any]:
        """The fields that do not depend on the data as it was given."""
        answers = []
        for view, column in views:
            found = self._answer(view)
            if column is not None:
                found = _placed(view, found, learnt[column], positions)
            answers.append(Answer(found, view.finds, column))
        if all(o.wanders for o in learnt):
            each, first = self.sensitivity / len(learnt), answers[0].found
            for j, o in enumerate(learnt):
                answers.append(Answer(_turns(table[:, j], o, positions, each, first), "turn", j))
        sources, probability, any_change = combine(answers, len(positions))
        return _fields(answers[0].found) | {
            "changepoints": np.array(sorted(sources), np.int64),
            "probability": probability,
            "any_change": any_change,
            "records": answers[0].found._records,
            "answers": answers,
            "sources": sources,
        }

    def __call__(self, data: Any) -> Segmentation:
        if is_categorical(data):
            return self._categories(data)
        values = _checked(data)
        if "weights" in self.inputs:
            values[self._common(len(values))["weights"] == 0] = np.nan
        if not np.count_nonzero(values == values):
            raise ValueError(_MISSING)
        positions, timeline = place(self.inputs.get("times"), values)
        if self.inputs.keys() - {*_COMMON, "times"}:
            return self._with_inputs(values, positions, timeline)

        table, notes, this = values.reshape(len(values), -1), [], self
        labels = list(range(table.shape[1]) if self.names is None else self.names)
        if values.ndim > 1:
            kept, left_out = useful_columns(table, positions)
            notes = [f"column {labels[j]} left out ({why})" for j, why in left_out.items()]
            table, labels = np.ascontiguousarray(table[:, kept]), [labels[j] for j in kept]
            values = table if kept[1:] else table[:, 0]
            this = replace(self, names=labels) if left_out else self
        periods = timeline.periods(self.period)
        learnt = [learn(np.ascontiguousarray(x), positions, periods) for x in table.T]
        if values.ndim == 1 and (counts := as_counts(values, learnt[0], positions)):
            found = this._conditional(counts, values, timeline)
            return replace(found, reason="; ".join([found.reason, *notes]))
        words = [ordinary_words(o, timeline) for o in learnt]
        if len(set(words)) > 1:
            words = [f"column {label}: {own}" for label, own in zip(labels, words, strict=True)]
        spikes = [o.steps[o.aside & (not o.rough)] for o in learnt]
        views = this._views(learnt, positions)
        learnt = [replace(o, trial=o.trial.spent(), curve=None, sawtooth=None) for o in learnt]
        found_by = this._combined(table, views, learnt, positions)
        found_by |= _noted(
            values, distinct(*spikes) if spikes[1:] else spikes[0], [*dict.fromkeys(words), *notes]
        )
        return Combined(**found_by, learnt=learnt, positions=positions)
