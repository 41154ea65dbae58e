"""statsforecast's AutoARIMA with its defaults, from file to file."""

from peer_statsforecast import run
from statsforecast.models import AutoARIMA

if __name__ == "__main__":
    run(AutoARIMA, __doc__)
