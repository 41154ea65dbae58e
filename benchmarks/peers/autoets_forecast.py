"""statsforecast's AutoETS with its defaults, from file to file."""

from peer_statsforecast import run
from statsforecast.models import AutoETS

if __name__ == "__main__":
    run(AutoETS, __doc__)
