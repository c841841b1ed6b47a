"""What training photographs: the user's pictures, and generated ones."""

from collections.abc import Sequence

import numpy as np

from autofocus.arrays import Array
from autofocus.optics.scenery import SIDE_PX, Scenery
from autofocus.optics.textures import generated_scene
from autofocus.training.crops import random_crops
from autofocus.training.photos import shrink

_PHOTO_SCALES = (1.0, 1.0, 1.0, 1.0, 0.85, 0.7)
_SCENES_PER_STOCK = 16


class Scenes:
    """Photographs at several sizes, and generated scenes for what so few photographs miss."""

    def __init__(self, photos: Sequence[Array], generated: int, rng: np.random.Generator) -> None:
        self.photos = photos
        sizes = {scale: [shrink(photo, scale) for photo in photos] for scale in set(_PHOTO_SCALES)}
        self._resized = [photo for scale in _PHOTO_SCALES for photo in sizes[scale]]
        self._scenery = Scenery(generated // _SCENES_PER_STOCK + 1, rng)
        # Scenery stands in for photographs, so beside real ones it gives way to crisp patterns.
        crisp_every = 2 if photos else 10
        self.generated = [
            self._scenery.scene() if n % crisp_every else generated_scene(rng, SIDE_PX, SIDE_PX)
            for n in range(generated)
        ]

    def crops(
        self,
        count: int,
        margin_px: int,
        rng: np.random.Generator,
        *,
        from_photos: bool,
        least_sharpness: float = 0.0,
    ) -> tuple[Array, Array]:
        """Squares, turned and flipped at random, and the number of each one's scene."""
        pictures = self._resized if from_photos else self.generated
        crops, sources = random_crops(
            pictures, count, margin_px, rng, least_sharpness=least_sharpness
        )
        # Swapping red with blue also hides whatever colour error the photographs' own lenses had.
        flips = tuple(axis for axis in (1, 2, 3) if rng.random() < 0.5)
        crops = np.flip(crops.swapaxes(1, 2) if rng.random() < 0.5 else crops, flips)
        return crops, sources % len(self.photos) if from_photos else sources + len(self.photos)

    def covers(self, count: int, side_px: int) -> Array:
        """Shapes to cut squares to: the share of each pixel that is kept, in one channel."""
        return np.array([self._scenery.outline()[:side_px, :side_px, None] for _ in range(count)])
