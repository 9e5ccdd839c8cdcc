"""The recognize service. Its only state is a cache."""

from collections import OrderedDict
from collections.abc import Iterator

from eigenwatch.actions.current_model import CurrentModel
from eigenwatch.common.types import Embedding
from eigenwatch.messages import Crop, Faces, TrackMessage, Visit
from eigenwatch.vision.features import embed
from eigenwatch.vision.quality import flaw

CACHED_VISITS = 1000
SETTLED = 3  # seconds, after which somebody who stays in view is judged on all their crops
DECISIVE = 2  # standard deviations from the threshold; the lesser crops could not move a verdict so far


class Recognize:
    def __init__(self, current: CurrentModel) -> None:
        self._current, self._encoder = current, current.in_use[1]
        self._embeddings: OrderedDict[str, dict[int, Embedding]] = OrderedDict()

    def handle(self, faces: Faces) -> Iterator[Visit]:
        """Judges by the best crop and those that are encoded already, and by the rest only if that is close."""
        published, encoder = self._current.in_use
        if encoder is not self._encoder:
            self._encoder, self._embeddings = encoder, OrderedDict()
        known = self._known(faces)
        is_early = faces.in_view and not faces.ended and (faces.revision == 1 or faces.end - faces.start < SETTLED)
        embeddings: list[Embedding] = []
        if usable := [crop for crop in faces.crops[: encoder.most_crops] if not flaw(crop.traits)]:
            cheap = [crop for crop in usable if crop is usable[0] or crop.frame in known or crop.vector is not None]
            for crops in (cheap, usable):
                embeddings = [self._embedding(faces, crop, known) for crop in crops]
                judgement = published.judge(embeddings, early=is_early)
                if is_early or len(crops) == len(usable) or abs(judgement.score - judgement.threshold) >= DECISIVE:
                    break
        else:
            judgement = published.unusable(flaw(faces.crops[0].traits) or "")
        track = {field: getattr(faces, field) for field in TrackMessage.__struct_fields__}
        track["encoder"] = self._encoder.fingerprint
        yield Visit(**track, judgement=judgement, crop=faces.crops[0], embeddings=embeddings)

    def _known(self, faces: Faces) -> dict[int, Embedding]:
        """The visit's embeddings so far, by frame."""
        known = self._embeddings.pop(faces.id, {})
        if not faces.ended:
            self._embeddings[faces.id] = known
        if len(self._embeddings) > CACHED_VISITS:  # their endings went to another replica
            self._embeddings.popitem(last=False)
        return known

    def _embedding(self, faces: Faces, crop: Crop, known: dict[int, Embedding]) -> Embedding:
        if crop.frame not in known:
            if crop.vector is not None:
                crop.picture.vectors[faces.encoder] = crop.vector
            known[crop.frame] = embed(self._encoder, crop.picture, crop.traits, faces.camera)
        return known[crop.frame]
