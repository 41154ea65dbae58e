"""AutoGluon's medium_quality models, with the full Chronos-2 in place of the small one and no Toto, from file to file.

Time it with the weights in the cache and HF_HUB_OFFLINE=1, so that it does not wait for the network.
"""

import tempfile

from autogluon.timeseries import TimeSeriesDataFrame, TimeSeriesPredictor
from peer_files import DECILES, parser, read, write

MODELS = {
    "SeasonalNaive": {},
    "ETS": {},
    "Theta": {},
    "RecursiveTabular": {},
    "DirectTabular": {},
    "Chronos2": {"model_path": "amazon/chronos-2"},
}

if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    data = TimeSeriesDataFrame.from_data_frame(read(options.data), id_column="unique_id", timestamp_column="ds")
    with tempfile.TemporaryDirectory() as folder:
        predictor = TimeSeriesPredictor(
            target="y",
            prediction_length=options.horizon,
            freq=options.frequency,
            quantile_levels=DECILES,
            eval_metric="SQL",
            eval_metric_seasonal_period=options.season,
            path=f"{folder}/predictor",
            verbosity=1,  # enough to see a member fail
        )
        forecast = predictor.fit(data, hyperparameters=MODELS, time_limit=600).predict(data)
    write(forecast.to_data_frame().rename_axis(["unique_id", "ds"]).reset_index(), map(str, DECILES), options.out)
