"""The saved-model format: an uncompressed zip of `manifest.json` and `weights.safetensors`.

The same model always gives the same bytes. This is version 3, whose manifest is strict JSON with these keys:

    format, version, kind   "foretell", 3, "forecaster"
    sha256                  of `content` as json.dumps writes it with separators=(",", ":"), followed by the bytes of
                            the weights. It detects damage, and is no signature
    content
        label, model        the model as the user gave it, and its spec with every default written out
        horizon, seed       as trained
        columns             how to read new data: `schema` (each column's role), `calendar`, `seasons`, the reading
                            `options` (never a query), `date_format`, and the `markers` of missing values
        output              the options level, quantiles, point, floor, ceiling, totals, subtotals, per and paths
        experience          what it was trained on: the `horizon`, covariates' `ranges` and `categories`, checksums of
                            the `ids` with their `scales`, and the `shortest` series' length
        calibrated          whether held-out errors set the intervals
        calibration         under `steps`: `factors`, the multiplier of each step's 95, 90, 80, 60, 40 and 20% interval
                            for ordinary and for sparse series, and `borrowed`, true if it has no spread of its own
        dependence          how its errors moved together: the fields of `Dependence`, in predict/sums/dependence
        profile             for a network, the series' `names` and `statistics` of their history, which export needs
        fitted              what the model learned

What JSON cannot hold is an object with one key, and an ordinary key that starts with `$` gets a second `$`:

    {"$array": "/calibration/steps/factors"}   that tensor, whose name is its place in `content` as a JSON Pointer
    {"$spec": "Theta()"}                       a model
    {"$number": "nan"}                         nan, inf or -inf

The keys of `fitted` are those of the model's `state`. A model that had too little data to train has none.

    local models   none, since they are fitted again to whatever series they are given
    networks       `shape`, `encoder`, and `networks`: for each, its `weights` and its log of `epochs`. The weights'
                   names, such as hidden.0.bias, are part of the format. A dense layer's `weight` is inputs by outputs
    Pretrained     `weights` and `epochs`; where the long network is used, `long_weights` and `long_epochs`; at steps
                   under a day, `daily_decoder` and any `known` columns. Weights are stored even if not fine-tuned, so
                   that an upgrade does not change the forecasts
    Trees          `encoder`, `features`, `feature_count`, the linear `start`, and the forests `median`, `below` and
                   `above`
    Chronos2       `static`. Its weights are not stored
    Ensemble       `members`, each with `model`, `fitted` and `calibration`; their `weights` by kind of series and by
                   step; and the `mix` of kinds
    Regressed      `regression`, the covariates `passed` on, and under `rest` the keys of the model inside it
    Linear         as Regressed, with `encoder`, `design` and `ridge` under `rest`
    Auto           as Regressed, with an Ensemble's under `rest`. Where they apply, also `days_off`, `leads` (under
                   `rest`), and `second_opinion`: Chronos-2's `model`, `fitted` and `shares` at the effort "best"
    Prepared       those of the model inside it

Versions 1 and 2 have no `dependence`, and their `calibration.totals` is not read, so the intervals of their sums come
from a default. Version 1 has no `output` or `experience` either. There Auto has an Ensemble's keys, and Linear and
Regressed have `encoder` and `effects` in place of `regression`. Such a regression is kept when the model is saved
again, and --update does not learn it afresh inside Regressed. tests/store/fixtures keeps files of each version, with
the forecasts that every release must get from them.
"""

from foretell.store.container import VERSION, opened, write

__all__ = ["VERSION", "opened", "write"]
