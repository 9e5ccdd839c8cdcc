"""What is assumed of an encoder until a site's own faces say otherwise."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prior:
    mean: float
    spread: float
    """With `mean`, the normal curve that fits the upper side of the cosines of different people."""
    soft_excess: float
    """Standard deviations by which two soft faces may score higher than that."""
    centred: bool
    """Whether faces lie around the origin. If not, nothing is fitted until a mean can be, and then all at once."""
    tail: float
    """How much farther out than a normal curve's the rarest scores lie: z becomes z (1 + tail z^2)."""
    tail_per_axis: float
    """Whitening narrows most pairs' scores, but not those of two people with one rare trait."""
    fewest_people: int
    """A smaller gallery is treated as this large: a few people are often relatives, or have a common type of face."""


def prior_of(encoder: str, dimensions: int) -> Prior:
    if encoder.startswith("gradient:"):
        return Prior(
            mean=0.868, spread=0.019, soft_excess=0.3, centred=False, tail=0, tail_per_axis=0.001, fewest_people=10
        )
    # Face networks use 100 to 200 dimensions, however many they return.
    return Prior(
        mean=0,
        spread=1.1 / min(dimensions, 200) ** 0.5,
        soft_excess=2.3,
        centred=True,
        tail=0.0035,
        tail_per_axis=0,
        fewest_people=30,
    )
