"""A simulated camera over a plane. Its lens follows the division model, which is not one of OpenCV's."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from sketchdet_native.world import board

SQUARE_MM = 15


def _turn(axis, degrees):
    return cv2.Rodrigues(np.radians(degrees) * np.eye(3)[axis])[0]


@dataclass(frozen=True)
class Camera:
    """It looks at `target` on the plane from `distance` mm. `barrel` moves the frame's corners by 5%."""

    target: tuple = (112, 75)
    tilt: tuple = (20, 0)
    roll: float = 4
    distance: float = 330
    size: tuple = (800, 600)
    focal: float = 900
    barrel: float = -0.17

    def to_world(self, pixels):
        x, y = np.moveaxis((pixels - np.divide(self.size, 2) - (7, -5)) / self.focal, -1, 0)
        rotation = _turn(2, self.roll) @ _turn(0, self.tilt[0]) @ _turn(1, self.tilt[1])
        rays = np.stack([x, y, 1 + self.barrel * (x * x + y * y)], -1) @ rotation.T
        centre = np.array([*self.target, 0]) - self.distance * rotation[:, 2]
        return centre[:2] - rays[..., :2] * centre[2] / rays[..., 2:]

    def pixel_mm(self, pixels):
        """The shorter side of a pixel on the plane."""
        steps = [self.to_world(pixels + step) - self.to_world(pixels) for step in ((1, 0), (0, 1))]
        return np.linalg.norm(steps, axis=-1).min(0)

    def photo(self, picture, pixels_per_mm, corner_mm, seed=0):
        """Of a flat grey picture whose top left corner lies at `corner_mm`, with blur and noise."""
        places = self.to_world(
            (np.indices((2 * self.size[1], 2 * self.size[0]))[::-1].transpose(1, 2, 0) + 0.5) / 2
        )
        where = ((places - corner_mm) * pixels_per_mm - 0.5).astype(np.float32)
        smooth = cv2.GaussianBlur(picture, (0, 0), pixels_per_mm * self.distance / self.focal / 3)
        fine = cv2.remap(smooth, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        image = cv2.resize(fine.astype(np.float32), self.size, interpolation=cv2.INTER_AREA)
        image = 30 + 0.75 * cv2.GaussianBlur(image, (0, 0), 0.6)
        return np.rint(image + np.random.default_rng(seed).normal(0, 2, image.shape)).astype(np.uint8)


def printed_board():
    """The picture, its pixels to the millimetre, and where its corner lies."""
    picture = cv2.resize(board.board_picture(), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    pixels_per_mm = board.SQUARE_PX / 2 / SQUARE_MM
    return picture, pixels_per_mm, -SQUARE_MM - board.MARGIN_PX / 2 / pixels_per_mm


def chessboard(columns=14, rows=10):
    squares = np.pad(np.indices((rows, columns)).sum(0) % 2, 1, constant_values=1)
    return np.kron(squares * 255, np.ones((100, 100))).astype(np.uint8), 100 / SQUARE_MM, -2 * SQUARE_MM


def board_photos(camera, sheet, reach=(75, 55), seed=0):
    """The first as the camera stands. In the others the board is tilted, towards each corner of the frame."""
    rng = np.random.default_rng(seed)
    others = [
        replace(
            camera,
            target=np.add(camera.target, np.multiply(reach, side)),
            tilt=rng.uniform(-25, 25, 2),
            roll=rng.uniform(-12, 12),
        )
        for side in ((1, 1), (1, -1), (-1, 1), (-1, -1))
    ]
    return [view.photo(*sheet, seed=seed + k) for k, view in enumerate([camera, *others])]


def bought_board(squares, marker, dictionary, legacy=False, first_id=0):
    """As OpenCV draws it, in the form that `printed_board` gives."""
    ids = first_id + np.arange(squares[0] * squares[1] // 2)
    layout = cv2.aruco.CharucoBoard(squares, 1, marker, cv2.aruco.getPredefinedDictionary(dictionary), ids)
    layout.setLegacyPattern(legacy)
    picture = layout.generateImage((squares[0] * 120, squares[1] * 120))
    return np.pad(picture, 120, constant_values=255), 120 / SQUARE_MM, -2 * SQUARE_MM
