"""Maximum-likelihood parameters of a nonlinear Wiener process that is measured with noise."""

from dataclasses import dataclass

import numpy as np

from gearwatch.core.arrays import Floats

EXPONENTS = np.array([1.0, 1.25, 1.5, 2.0, 2.5, 3.0])
DIFFUSION_TO_NOISE = np.logspace(-3, 5, 33)  # diffusion over the whole record, in variances of one measurement
EXPONENT_LOG_SD = 0.3
LEAST_VARIANCE = 1e-8


@dataclass(frozen=True)
class WienerFit:
    """Y(t) = x0 + λt^b + σB(t^b) + ε, where ε has the variance `noise_variance`."""

    time_exponent: float
    drift: float
    diffusion_variance: float
    noise_variance: float


def fit_wiener(hours: Floats, levels: Floats, counts: Floats, *, usual_exponent: float) -> WienerFit:
    """Fit at least four points, each the mean of `counts` measurements, at rising `hours` since onset.

    The covariance is σ² min(Λi, Λj) + r diag(1/n). One eigendecomposition for each b makes it diagonal for every
    ratio σ²/r, and x0, λ and r then have closed forms. The likelihood is the restricted one, which allows for x0 and
    λ having been estimated. A log-normal prior about `usual_exponent` decides b while the record cannot.
    """
    wear = (hours / hours[-1]) ** EXPONENTS[:, None]
    root = np.sqrt(counts)
    eigenvalues, vectors = np.linalg.eigh(np.minimum(wear[:, :, None], wear[:, None, :]) * np.outer(root, root))
    columns = np.stack(np.broadcast_arrays(root, root * wear, root * levels), axis=-1)
    rotated = vectors.mT @ columns
    variances = 1 + DIFFUSION_TO_NOISE[:, None] * np.maximum(eigenvalues, 0)[:, None, :]
    products = (rotated.mT[:, None] / variances[:, :, None, :]) @ rotated[:, None]

    ones = products[..., 0, 0]
    centred = products[..., 1:, 1:] - products[..., 1:, :1] * products[..., :1, 1:] / ones[..., None, None]
    drift = centred[..., 0, 1] / centred[..., 0, 0]
    freedom = len(hours) - 2
    noise = np.maximum((centred[..., 1, 1] - drift * centred[..., 0, 1]) / freedom, LEAST_VARIANCE)
    deviance = freedom * np.log(noise) + np.log(variances).sum(axis=-1) + np.log(ones * centred[..., 0, 0])
    deviance += (np.log(EXPONENTS / usual_exponent)[:, None] / EXPONENT_LOG_SD) ** 2

    best = np.unravel_index(deviance.argmin(), deviance.shape)
    exponent = float(EXPONENTS[best[0]])
    whole = float(hours[-1]) ** exponent
    return WienerFit(
        time_exponent=exponent,
        drift=float(drift[best]) / whole,
        diffusion_variance=float(DIFFUSION_TO_NOISE[best[1]] * noise[best]) / whole,
        noise_variance=float(noise[best]),
    )
