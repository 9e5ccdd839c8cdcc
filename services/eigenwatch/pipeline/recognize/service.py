"""The recognize service. Its only state is a cache."""

from collections import OrderedDict
from collections.abc import Iterator

from msgspec.structs import replace

from eigenwatch.actions.current_model import CurrentModel, Published
from eigenwatch.common.types import Embedding
from eigenwatch.messages import Crop, Faces, Judgement, TrackMessage, Visit
from eigenwatch.vision.features import Encoder, embed
from eigenwatch.vision.quality import flaw

CACHED_VISITS = 1000
SETTLED = 3  # seconds, after which an open visit is judged on all its crops
EARLY_MARGIN = 0.25  # standard deviations, so that early looks add few chances of a false name
DECISIVE = 2  # standard deviations from the threshold; the lesser crops could not move a verdict so far


class Recognize:
    def __init__(self, encoder: Encoder, current: CurrentModel) -> None:
        self._encoder, self._current = encoder, current
        self._embeddings: OrderedDict[str, dict[int, Embedding]] = OrderedDict()

    def handle(self, faces: Faces) -> Iterator[Visit]:
        published = self._current.published
        crops = [crop for crop in faces.crops if not flaw(crop.traits)]
        if not crops:
            judgement = published.unusable(flaw(faces.crops[0].traits) or "")
        elif faces.ended:
            judgement = self._judge_finally(faces, crops, published)
        else:
            judgement = self._judge_early(faces, crops, published)
        track = {field: getattr(faces, field) for field in TrackMessage.__struct_fields__}
        encoded = self._embeddings.pop(faces.id, {}) if faces.ended else self._embeddings.get(faces.id, {})
        embeddings = [encoded[crop.frame] for crop in crops if crop.frame in encoded]
        yield Visit(
            **track, judgement=judgement, crop=faces.crops[0], embeddings=embeddings, encoder=self._encoder.fingerprint
        )

    def _judge_early(self, faces: Faces, crops: list[Crop], published: Published) -> Judgement:
        is_settled = faces.end - faces.start >= SETTLED and faces.revision > 1
        judgement = published.judge([self._embedding(faces, crop) for crop in (crops if is_settled else crops[:1])])
        if judgement.person and not is_settled and judgement.score < judgement.threshold + EARLY_MARGIN:
            return replace(judgement, verdict="unknown", person=None, reason="waiting for a better look")
        return judgement

    def _judge_finally(self, faces: Faces, crops: list[Crop], published: Published) -> Judgement:
        embeddings = [self._embedding(faces, crops[0])]
        judgement = published.judge(embeddings)
        if crops[1:] and abs(judgement.score - judgement.threshold) < DECISIVE:
            embeddings += [self._embedding(faces, crop) for crop in crops[1:]]
            judgement = published.judge(embeddings)
        return judgement

    def _embedding(self, faces: Faces, crop: Crop) -> Embedding:
        embeddings = self._embeddings.setdefault(faces.id, {})
        if crop.frame not in embeddings:
            embeddings[crop.frame] = embed(self._encoder, crop.picture, crop.traits, faces.camera)
            if len(self._embeddings) > CACHED_VISITS:  # their endings went to another replica
                self._embeddings.popitem(last=False)
        return embeddings[crop.frame]
