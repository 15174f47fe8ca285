"""The Hessian's spectrum during or after training."""

import lightning as L

from datamodules.errors import require
from zoo.callbacks.base import Probing
from zoo.callbacks.probe import Probe, flat
from zoo.callbacks.spectrum import Spectrum, hessian_spectrum

DISTANCES = [i**3 / 12**3 for i in range(-12, 13)]  # at which the loss is taken along the escape direction


class HessianSpectrum(Probing):
    """Tells a minimum from a saddle, by the training loss's Hessian in evaluation mode. `spectrum` holds the latest.

    Args:
        samples: Training samples over which the loss is taken.
        exact_up_to: The most parameters for which the spectrum is exact. Beyond it, Lanczos's method estimates it.
        steps: Lanczos steps.
        tolerance: Eigenvalues within this share of the largest magnitude count as zero.
        every_n_epochs: Measure this often, and not only at the end.
    """

    prefix = "hessian"

    def __init__(
        self,
        samples: int = 512,
        exact_up_to: int = 1000,
        steps: int = 30,
        tolerance: float = 1e-4,
        every_n_epochs: int | None = None,
    ) -> None:
        super().__init__(every_n_epochs)
        require(samples >= 1 and steps >= 1, "samples and steps must be at least 1.")
        self.samples, self.exact_up_to, self.steps, self.tolerance = samples, exact_up_to, steps, tolerance
        self.spectrum: Spectrum | None = None

    def measure(self, trainer: L.Trainer, probe: Probe) -> None:
        probe.module.eval()
        parts = probe.fixed_parts(self.samples)
        spectrum = self.spectrum = hessian_spectrum(
            lambda: (share * probe.loss(part) for share, part in parts),
            probe.parameters,
            self.exact_up_to,
            self.steps,
            tolerance=self.tolerance,
        )
        here, escape = flat(probe.parameters).detach(), []
        for distance in DISTANCES if spectrum.escape_direction is not None else []:
            probe.move_to(here + distance * spectrum.lowest_direction)
            escape.append([distance, probe.mean_loss(parts)])
        self.record(
            trainer,
            verdict=spectrum.verdict,
            method="exact" if spectrum.exact else "Lanczos",
            smallest=spectrum.eigenvalues[0].item(),
            largest=spectrum.eigenvalues[-1].item(),
            positive_share=spectrum.positive_share,
            gradient_norm=spectrum.gradient_norm,
            tolerance=spectrum.tolerance,
            eigenvalues=spectrum.eigenvalues.tolist(),
            weights=spectrum.weights.tolist(),
            escape=escape,
        )
