"""The rivals. Each picks its size by free-run error on the last 30% of the training record."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

# From the inputs and the first outputs to all the outputs; every array is (samples, signals).
Simulator = Callable[[np.ndarray, np.ndarray], np.ndarray]
Fit = Callable[[np.ndarray, np.ndarray], Simulator]


def rmse(simulator: Simulator, u: np.ndarray, y: np.ndarray, known: int) -> float:
    """The free-run error after the first `known` samples; infinite if the run diverges."""
    with np.errstate(all="ignore"):
        errors = np.reshape(simulator(u, y[:known]), y.shape)[known:] - y[known:]
        return float(np.nan_to_num(np.sqrt(np.mean(errors**2)), nan=np.inf, posinf=np.inf))


def validated(fits: Iterable[Fit], u: np.ndarray, y: np.ndarray) -> Fit:
    cut = len(u) * 7 // 10
    held_out = slice(cut, cut + 5000)
    return min(fits, key=lambda fit: rmse(fit(u[:cut], y[:cut]), u[held_out], y[held_out], 10))


def arx(u: np.ndarray, y: np.ndarray, lags: int) -> Simulator:
    def regressors(u: np.ndarray, y: np.ndarray, k: np.ndarray) -> np.ndarray:
        past = [y[k - lag] for lag in range(1, lags + 1)]
        drive = [u[k - lag] for lag in range(1, lags + 1)]
        return np.hstack([*past, *drive, np.ones((len(k), 1))])

    weights = np.linalg.lstsq(regressors(u, y, np.arange(lags, len(u))), y[lags:])[0]

    def simulate(u: np.ndarray, y0: np.ndarray) -> np.ndarray:
        run = np.pad(y0, ((0, len(u) - len(y0)), (0, 0)))
        for k in np.arange(len(y0), len(u))[:, None]:
            run[k] = regressors(u, run, k) @ weights
        return run

    return simulate


def polynomial_narx(u: np.ndarray, y: np.ndarray, lags: int, degree: int) -> Simulator:
    """SysIdentPy's FROLS with least squares, its terms chosen by AIC."""
    from sysidentpy.basis_function import Polynomial
    from sysidentpy.model_structure_selection import FROLS
    from sysidentpy.parameter_estimation import LeastSquares

    model = FROLS(
        ylag=lags,
        xlag=lags,
        n_info_values=20,
        estimator=LeastSquares(),
        basis_function=Polynomial(degree=degree),
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(X=u, y=y)

    def simulate(u: np.ndarray, y0: np.ndarray) -> np.ndarray:
        skipped = len(y0) - model.max_lag
        return np.vstack([y0[:skipped], model.predict(X=u[skipped:], y=y0[skipped:])])

    return simulate


ARX_SIZES = [partial(arx, lags=lags) for lags in (1, 2, 3, 4, 6, 8, 10)]
NARX_SIZES = [
    partial(polynomial_narx, lags=lags, degree=degree)
    for lags, degree in ((2, 1), (2, 2), (2, 3), (4, 2), (4, 3), (8, 2))
]
