"""Pairing the visits that two sites saw in the same footage."""

SLACK_SECONDS, SLACK_WIDTHS = 1, 1


def paired(ours, theirs):
    """By camera, place and time since the camera's first visit; never by name."""

    def placed(visits):
        first = {visit.camera: visit.start for visit in sorted(visits, key=lambda visit: -visit.start)}
        return [(visit.start - first[visit.camera], visit.box[0] + visit.box[2] / 2, visit) for visit in visits]

    pairs, left = [], placed(theirs)
    for start, x, visit in placed(ours):
        near = [
            other
            for other in left
            if other[2].camera == visit.camera
            and abs(other[0] - start) <= SLACK_SECONDS
            and abs(other[1] - x) <= SLACK_WIDTHS * visit.box[2]
        ]
        if near:
            left.remove(best := min(near, key=lambda other: abs(other[0] - start)))
            pairs.append((visit, best[2]))
    return pairs
