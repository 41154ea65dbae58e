"""Chronos-2, zero-shot on the CPU, from file to file. It needs no season.

Time it with the weights in the cache and HF_HUB_OFFLINE=1, so that it does not wait for the network.
"""

from chronos import Chronos2Pipeline
from peer_files import DECILES, parser, read, write

if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    forecast = pipeline.predict_df(
        read(options.data),
        id_column="unique_id",
        timestamp_column="ds",
        target="y",
        prediction_length=options.horizon,
        quantile_levels=DECILES,
        freq=options.frequency,
    )
    write(forecast, map(str, DECILES), options.out)
