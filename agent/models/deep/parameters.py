"""The parameters of the deep active inference agent. The defaults differ from the published values."""

from typing import Annotated, Literal

from pydantic import Field

from ...vision.parameters import SightParameters


class DeepParameters(SightParameters):
    """Parameters of `DeepAgent`."""

    gradient: Literal["lattice", "autograd"] = Field(
        default="lattice", description="The lattice is a cache of autograd."
    )
    lattice_deg: float = Field(default=0.125, ge=0.05, le=5, description="The spacing of the lattice nodes.")
    lattice_aspect: float = Field(
        default=1.0, ge=1, le=10, description="The ratio of the elbow spacing to `lattice_deg`."
    )
    interpolation: Literal["linear", "cubic"] = Field(
        default="linear", description="Between the lattice nodes."
    )

    error_scales_px: tuple[Annotated[float, Field(ge=0, le=128)], ...] = Field(
        default=(12.0, 24.0, 48.0),
        max_length=8,
        description="The blur scales at which the visual error is computed; empty for raw pixels.",
    )
    precision_scaled: bool = Field(default=True, description="Multiply visual gradients by (JᵀWJ)⁻¹.")
    proprioceptive_variance: float = Field(default=1.0, gt=0, description="Σ_p, eq. 8.")
    visual_variance: float = Field(default=6.0, gt=0, description="Σ_μ of eq. 6.")
    goal_variance: float = Field(default=0.2, gt=0, description="Σ_μ / β of eq. 7.")

    action_gain: float = Field(default=12.0, ge=0, description="The factor on eq. 10, in 1/s².")
    action_damping: float = Field(default=5.0, ge=0, description="The factor on sensed velocity, in 1/s.")
    max_speed_deg_s: float = Field(default=60.0, gt=0)

    ownership_prior: float = Field(default=0.2, gt=0, le=1, description="The initial and minimum value of γ.")
    synchrony_sd_s: float = Field(default=0.2, gt=0, description="σ of eq. 12.")
    asynchrony_density: float = Field(default=0.5, gt=0, description="The uniform density of eq. 13, in 1/s.")
    ownership_decay: float = Field(default=1 / 80, ge=0, description="r_decay of eq. 14.")

    proprioceptive_noise_deg: float = Field(
        default=0.25, ge=0, le=20, description="SD of the noise, which is resampled every 0.1 s."
    )
    timing_noise_s: float = Field(default=0.03, ge=0, le=10, description="SD of each sensed asynchrony.")
