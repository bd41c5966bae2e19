import os
import numpy as np
W = dict(np.load(os.environ["SCORE"])) if "SCORE" in os.environ else None
def score(cues, rigid):
    if W is None:
        z = 12 * cues[:, 0] + 4 * cues[:, 3] + 3 * cues[:, 18] - 12 * cues[:, 14] + 0.8 * cues[:, 15] - 4 * cues[:, 11] - 8
    else:
        z = np.maximum(cues @ W["hidden"] + W["hidden_bias"], 0) @ W["output"] + cues @ W["direct"] + W["bias"]
    return 1 / (1 + np.exp(-z.astype(np.float64)))
