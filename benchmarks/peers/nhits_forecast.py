"""NeuralForecast's NHITS with its default steps and a quantile loss, on the CPU, from file to file."""

import numpy as np
from neuralforecast import NeuralForecast
from neuralforecast.losses.pytorch import MQLoss
from neuralforecast.models import NHITS
from peer_files import DECILES, parser, read, write

if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    loss = MQLoss(quantiles=DECILES)
    model = NHITS(
        h=options.horizon,
        input_size=2 * max(options.horizon, options.season),
        loss=loss,
        scaler_type="standard",
        start_padding_enabled=True,  # or a series shorter than the window is refused
        accelerator="cpu",
        enable_progress_bar=False,
        enable_model_summary=False,
        logger=False,
    )
    engine = NeuralForecast([model], freq=options.frequency)
    engine.fit(read(options.data))
    forecast, deciles = engine.predict(), [f"NHITS{name}" for name in loss.output_names]
    forecast[deciles] = np.sort(forecast[deciles])  # the network's quantiles may cross
    write(forecast, deciles, options.out)
