"""The competing methods, each at its best settings. This runs in their own environment, without our package.

It answers pickled (method, arguments) requests on standard input with (CPU seconds, result).
"""

import pickle
import sys
import time

import cv2
import numpy as np
import openfdcm

SIZE_STEP = 1.1  # The ratio between the sizes of two consecutive templates.
LINE_2D_THRESHOLD = 70  # In percent. A lower one finds no more at 1 FPPI, and is slower.
MOST_BOXES = 30


def scaled(polygons, diagonal, margin):
    """A silhouette whose box has this diagonal, with a margin around it."""
    all_points = np.concatenate(polygons)
    points = [
        (p - all_points.min(axis=0)) * diagonal / np.hypot(*np.ptp(all_points, axis=0)) for p in polygons
    ]
    width, height = np.concatenate(points).max(axis=0).astype(int) + 1
    mask = np.zeros((height + 2 * margin, width + 2 * margin), np.uint8)
    cv2.fillPoly(mask, [np.int32(p + margin) for p in points], 255)
    return mask, width, height


def silhouettes(polygons, margin):
    """A silhouette at each size from a tenth of the diagonal of 640x480 to the largest that fits it."""
    for diagonal in 80 * SIZE_STEP ** np.arange(25):
        mask, width, height = scaled(polygons, diagonal, margin)
        if width < 640 and height < 480:
            yield mask, width, height


def suppressed(boxes, scores):
    kept = np.ravel(cv2.dnn.NMSBoxes(boxes, scores, 0.0, 0.3)).astype(int)[:MOST_BOXES]
    corners = np.array(boxes, float).reshape(-1, 4)[kept]
    return np.c_[corners[:, :2], corners[:, :2] + corners[:, 2:]], np.array(scores)[kept]


class Peers:
    def __init__(self):
        self.line_2d_models, self.hough_models, self.matches = {}, {}, None

    def teach(self, label, polygons):
        detector = self.line_2d_models[label] = cv2.linemod.getDefaultLINE()
        for mask, _, _ in silhouettes(polygons, 20):
            detector.addTemplate(
                [cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR)], label, cv2.dilate(mask, np.ones((3, 3)))
            )
        self.hough_models[label] = []
        for mask, width, height in silhouettes(polygons, 3):
            hough, outline = cv2.createGeneralizedHoughBallard(), np.count_nonzero(cv2.Canny(mask, 50, 100))
            hough.setLevels(36)
            hough.setDp(max(2, np.hypot(width, height) / 60))
            hough.setMinDist(min(width, height) / 2)
            hough.setVotesThreshold(outline // 8)
            hough.setTemplate(mask)
            self.hough_models[label].append((hough, width, height, outline))

    def line_2d(self, label, image):
        """Only the match is timed: turning its result into boxes is a separate request."""
        self.matches = self.line_2d_models[label].match([image], LINE_2D_THRESHOLD)[0]

    def line_2d_boxes(self, label):
        sizes = {
            k: self.line_2d_models[label].getTemplates(label, k)[0]
            for k in {m.template_id for m in self.matches}
        }
        boxes = [(m.x, m.y, sizes[m.template_id].width, sizes[m.template_id].height) for m in self.matches]
        return suppressed(boxes, [m.similarity / 100 for m in self.matches])

    def hough(self, label, image):
        grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (0, 0), 1.5)
        edges, dx, dy = (
            cv2.Canny(grey, 50, 100),
            cv2.Sobel(grey, cv2.CV_32F, 1, 0),
            cv2.Sobel(grey, cv2.CV_32F, 0, 1),
        )
        boxes, scores = [], []
        for hough, width, height, outline in self.hough_models[label]:
            places, votes = hough.detect(edges, dx, dy)
            if places is not None:
                boxes += [
                    (int(x - width / 2), int(y - height / 2), int(width), int(height))
                    for x, y, _, _ in places.reshape(-1, 4)
                ]
                scores += (votes.reshape(-1, 3)[:, 0] / outline).tolist()
        return suppressed(boxes, scores)

    def tensor(self, lines, orientations):
        options = openfdcm.Dt3CpuParameters(orientations, 5.0, 1.0, openfdcm.distance.L1)
        return tuple(
            openfdcm.build_cpu_featuremap(lines.T, options, openfdcm.ThreadPool(1)).get_feature_size()
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    peers = Peers()
    while sys.stdin.buffer.peek(1):
        method, arguments = pickle.load(sys.stdin.buffer)
        start = time.process_time()
        result = getattr(peers, method)(*arguments)
        pickle.dump((time.process_time() - start, result), sys.stdout.buffer)
        sys.stdout.buffer.flush()
