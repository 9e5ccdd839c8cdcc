"""The part of a camera's view that counts: inside its zones and outside its masks."""

from collections.abc import Sequence

import cv2
import numpy as np

from eigenwatch.common.types import Pixels, Polygon


def counts(point: tuple[float, float], zones: Sequence[Polygon], masks: Sequence[Polygon]) -> bool:
    def inside(polygons: Sequence[Polygon]) -> bool:
        return any(cv2.pointPolygonTest(np.array(polygon, np.float32), point, False) >= 0 for polygon in polygons)

    return (not zones or inside(zones)) and not inside(masks)


def area_mask(shape: tuple[int, ...], zones: Sequence[Polygon], masks: Sequence[Polygon]) -> Pixels:
    mask = np.full(shape, 0 if zones else 255, np.uint8)
    for polygons, value in ((zones, 255), (masks, 0)):
        for polygon in polygons:
            cv2.fillPoly(mask, [np.round(np.array(polygon) * shape[::-1]).astype(np.int32)], (value,))
    return mask
