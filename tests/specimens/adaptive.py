import nncontrol as nc
from tests.specimens import LIMITS

CONTROLLERS = {
    "AdaptivePID": lambda dtype: nc.AdaptivePID(
        1.5, 0.3, 0.5, dt=1, limits=LIMITS, delay=2, dtype=dtype
    )
}
