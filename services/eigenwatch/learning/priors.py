"""What is assumed of an encoder until a site's own faces say otherwise."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Prior:
    is_neural: bool
    mean: float
    spread: float
    """With `mean`, the normal curve that fits the upper side of the cosines of different people's clear faces."""
    tail: float
    """How much farther out than a normal curve's the rarest scores lie: z becomes z (1 + tail z^2)."""
    fewest_people: int
    """A smaller gallery is treated as this large, since one person may have a common type of face."""
    excess: float
    """Standard deviations by which two poor faces score higher than two clear ones."""
    least_excess: float
    """What is added to a measured excess, since the rarest pairs of poor faces lie beyond the curve of the rest."""
    genuine: float
    """The usual likeness of two clear photos of one person."""
    fading: float = 0
    floor: float = 0
    """Blur takes up to the share `fading` of what a face has in common with strangers, counted from `floor`."""


NEURAL = Prior(
    is_neural=True,
    mean=0.083,  # on LFW, SFace has 0.09 and MobileFaceNet 0
    spread=0.0955,  # 0.092 and 0.096
    tail=0.002,  # with none, half as many strangers again are named
    fewest_people=3,  # at 30 a household names 64 in 100 at night, for 80
    excess=1.3,  # with none, 2.7% of strangers are named at night; they need 0.9 (SFace) or 1.1 (MobileFaceNet)
    least_excess=0.11,  # the 99.99th percentile of night pairs lies 4 to 6% beyond the curve
    genuine=0.53,  # on LFW, at a strength of 1
    fading=0.4,  # SFace's mean is 0.056 between a night face and a clear one
    floor=-0.055,  # after centring, such pairs still lie 0.015 lower at the threshold
)
GRADIENT = Prior(
    is_neural=False,
    mean=0.871,
    spread=0.019,  # near the curve through ORL's 93rd to 99.9th percentile
    tail=0,  # cosines this near 1 have no room for one
    fewest_people=10,
    excess=1.3,  # Yale B's 99.97th percentile is 0.952, and ORL's 0.937
    least_excess=2.6,  # centring leaves harsh faces alike: at 1.8, a retrain names up to three times the strangers
    genuine=0.65,  # on ORL, and between two clips of one signer
)


def prior_of(encoder: str, dimensions: int) -> Prior:
    if encoder.startswith("gradient:"):
        return GRADIENT
    # Both measured networks have 128 dimensions. A longer vector is not assumed to use more.
    return replace(NEURAL, spread=NEURAL.spread * max(1, 128 / dimensions) ** 0.5)
