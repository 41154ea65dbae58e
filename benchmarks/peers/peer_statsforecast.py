"""Runs one of statsforecast's automatic models."""

from peer_files import parser, read, write
from statsforecast import StatsForecast

LEVELS = [20, 40, 60, 80]  # the central intervals whose bounds are the deciles


def run(model, description):
    arguments = parser(description)
    arguments.add_argument("--jobs", type=int, default=-1, help="processes; by default one a core, or one a series")
    options = arguments.parse_args()
    engine = StatsForecast([model(season_length=options.season)], freq=options.frequency, n_jobs=options.jobs)
    forecast = engine.forecast(df=read(options.data), h=options.horizon, level=LEVELS)
    name = model.__name__
    lower, upper = [f"{name}-lo-{level}" for level in LEVELS[::-1]], [f"{name}-hi-{level}" for level in LEVELS]
    write(forecast, [*lower, name, *upper], options.out)
