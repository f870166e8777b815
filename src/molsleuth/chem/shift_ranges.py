"""Which shifts are possible at all."""


def can_be_bonded(c: float, h: float) -> bool:
    """Whether a proton and its own carbon can have these shifts, in ppm."""
    return (-2 < h < 11.5 and -15 < c < 215) and not (
        (c > 95 and h < 3.3)
        or (c > 112 and h < 4.2)
        or (c > 165 and h < 6.8)
        or (c < 60 and h > 6.5)
        or (c < 25 and h > 4.5)
    )
