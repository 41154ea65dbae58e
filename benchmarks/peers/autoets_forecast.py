"""statsforecast's AutoETS with its defaults, from file to file."""

from peer_files import parser, read, write
from statsforecast import StatsForecast
from statsforecast.models import AutoETS

LEVELS = [20, 40, 60, 80]  # the central intervals whose bounds are the deciles

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--jobs", type=int, default=-1, help="processes; by default one a core, or one a series")
    options = arguments.parse_args()
    engine = StatsForecast([AutoETS(season_length=options.season)], freq=options.frequency, n_jobs=options.jobs)
    forecast = engine.forecast(df=read(options.data), h=options.horizon, level=LEVELS)
    lower, upper = [f"AutoETS-lo-{level}" for level in LEVELS[::-1]], [f"AutoETS-hi-{level}" for level in LEVELS]
    write(forecast, [*lower, "AutoETS", *upper], options.out)
