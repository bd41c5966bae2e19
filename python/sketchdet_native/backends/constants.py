"""The numbers that are compiled into the C++, for the NumPy backend and the rest of the package to read.

They size arrays, fix the layout of bits, or define what a trained network reads, so the kernels do not take
them as options. The numbers that can be tuned freely are in tuning.py and detect/exact/settings.py.

Each group names the C++ files that hold its numbers. There, a number has the same name in lower case, perhaps
without its first words. tests/kernels/test_constants.py fails if the two values differ.
"""

# cpp/bindings/arrays.h, cpp/bindings/kernels.cpp
MAX_COORDINATE = 1e6  # No number in an array argument may be larger, of either sign.
MAX_SIDE_PX = 1 << 15  # The longest side of a picture.
MAX_TENSOR_COST = 16000  # The greatest cost in a distance tensor. The sum of two fits 16 bits.
MAX_TENSOR_CELLS = 1 << 28  # The most cells in a distance tensor.

# cpp/pixels/resample.cpp
RESAMPLING_WEIGHT_ONE = 256  # The whole-number weights of one output pixel sum to this.
TONE_STRIDE_PX = 4  # The range of a picture's tones is estimated from pixels this far apart.
CLIPPED_ONE_IN = 1000  # Stretching the contrast may clip one sample in so many, at each end of the range.
CONTRAST_MAX_GAIN = 5  # The greatest factor by which the contrast is stretched.

# cpp/boundaries/network.cpp, cpp/boundaries/filters.h, cpp/boundaries/input_rows.h
COARSEST_PX = 16  # The picture's pixels per pixel of the coarsest layer. Sides are padded to a multiple.
GREATEST_ACTIVATION = 127  # A layer's outputs are bytes from 0 to this.
MIDDLE_ACTIVATION = 64  # The byte that stands for zero in an output that is added to an earlier layer's.
GAIN_BITS = 9  # A layer's gains are fixed-point numbers with so many binary places.

# cpp/contours/thin.cpp
LOGIT_ZERO = 84  # The byte in a boundary map that stands for log odds of 0.
LOGIT_GAIN = 12  # Levels of that byte per unit of log odds.
NORMAL_ZERO = 64  # The byte that stands for 0 in the two channels that give a boundary's direction.

# cpp/propose/edgelet_maps.h, cpp/propose/edgelet_maps.cpp
EDGELET_ORIENTATIONS = 12  # Bins in half a turn.
EDGELET_MAX_OFFSET = 30  # The farthest that an edgelet may lie from its template's centre, in cells.
EDGELET_MARGIN = 3  # Positions outside the frame that the scan may read. Positions are two cells apart.
EDGELET_CELL_BORDER = 4  # Empty cells around the frame while the maps are made.
EDGELET_FULL_STRENGTH = 50  # What an edgel of strength 1 puts into its cell. The sum of five fits a byte.
EDGELET_NEUTRAL = 14  # The evidence for an edgelet in an empty area, or outside the frame.
EDGELET_CEILING = 63  # The greatest evidence for an edgelet. The sum of four fits a byte.

# cpp/propose/scan.h, cpp/propose/template_sums.h, cpp/propose/stored_maps.h
MAX_LIMBS = 8  # The most limbs in a sketch's templates.
MAX_LIMB_SHIFT = 8  # The farthest that a variant of its parent may move a limb's joint, in positions.
SCAN_FULL_SCORE = 4 * 50 * 256  # The weighted sum of evidence that counts as a score of 1.
VARIANT_BITS = 31  # A mask for the low bits of such a sum, which hold the number of its variant.
BEST_GRADE = 3  # An index stores the evidence for an edgelet as a grade from 0 to this.
GRADE_EVIDENCE = 13  # The evidence that each grade stands for.

# cpp/match/part_model.h, cpp/match/match.cpp, cpp/match/subsegment.h, cpp/match/subsegment.cpp
WINDOW_CELLS = 64  # The side of the window in which a proposal's parts are matched.
WINDOW_CELLS_PER_UNIT = 42  # The sketch's diagonal in that window, in cells.
WINDOW_ORIENTATIONS = 12  # The bins in half a turn, in the window's distance tensor.
WINDOW_STEP_COST = 32  # That tensor's cost for a distance of one cell.
WINDOW_TURN_COST = 24  # Its cost for a turn by one bin.
WINDOW_MAX_COST = 128  # The cost at which it is cut off.
SUBSEGMENT_SIDE = 24  # The side of the square in which a subsegment is searched for, in cells.
SUBSEGMENT_BLOCK = 3  # The side of the blocks of that square, in cells. A block gives at most one match.
SUBSEGMENT_MOST_MATCHES = 12  # The most matches that are kept for a subsegment.
SUBSEGMENT_MOST_TURNS = 7  # The most bins by which it may turn, either way. The turn must fit four bits.

# cpp/trace/outline.h, cpp/trace/best_path.h, cpp/trace/trace.cpp, cpp/trace/edge_grid.h
MODES = 32  # The number of ways in which the tracer may deform a sketch.
MAX_OUTLINE_POINTS = 256  # The most points in an outline, and the most probes in each of its sets.
MAX_PARTS = 16  # The most parts in a sketch.
MAX_SWERVE = 3  # The most offsets by which a traced path may move sideways from one point to the next.
TRACE_OFFSETS = 16  # The places along each point's normal that are read.
TRACE_CENTRE = 7  # The index of the offset that lies on the outline. There are as many on either side.
MAX_EDGELS = 1 << 20  # The most edgels in a level. An edgel's index must fit 20 bits.
GRID_ANGLES = 64  # The bins in half a turn, in the tracer's grid of edgels.
GRID_BORDER = 2  # The empty cells around that grid.

# cpp/verify/verifier.h, cpp/verify/figure_network.h, cpp/verify/chroma.h
VERIFIER_WIDTH = 32  # The units in each hidden layer of the verifier.
FIGURE_OUTPUT_STEP = 8  # The figure network's outputs. Each of its layers has a multiple of this.
CHROMA_STEPS_PER_AXIS = 5  # The bins of a colour histogram along each of its two axes of chroma.

# cpp/verify/crop.h, cpp/verify/crop.cpp
CROP_SIDE = 32  # The cells along each side of the crop that the figure network reads.
CROP_FULL = 127  # The byte that stands for 1 in a crop.
CROP_COLOUR_GAIN = 32  # The byte for a colour that differs from the figure's by the crop's contrast.
CROP_LEAST_CONTRAST = 8  # Grey levels added to that contrast, so that the noise in a plain crop stays small.
CROP_CHROMA_WEIGHT = 1.3  # The weight of chroma in those colours, against 1 for brightness.
CROP_INK_PER_LENGTH = 24  # What an outline as long as the sketch's diagonal adds to the cells under it.
CROP_BRIGHTNESSES = 16  # The bins of the crop's colour histograms along brightness.
CROP_UNSEEN_SHARE = 0.002  # Added to each bin's share, so that a rare colour counts for neither side.
CROP_OFF_FRAME_WEIGHT = 0.125  # The weight in those histograms of a cell outside the photo.

# cpp/cut/colour_cut.cpp, cpp/cut/raster.cpp
CUT_STEPS = 16  # The bins of a colour histogram along brightness, and along each of two chromas.
CUT_MOST_CHROMA_STEP = 7  # The bins of chroma on either side of grey.
CUT_FARTHEST_CELLS = 1000  # Distances to a fit's border are cut off here.

# cpp/bindings/exact_tables.h
MAX_EXACT_SIDE_PX = 1 << 24  # The longest side of a photo. A float holds every whole number up to this.
MAX_EXACT_PIXELS = 1 << 30  # The most pixels in a photo, with its padding.
RESPONSE_MOST_MARGIN = 1024  # The most empty cells around a response map.

# cpp/exact/edge_model.h, cpp/exact/model.h, cpp/exact/model.cpp, cpp/exact/gradient.h
POINT_BLOCK = 8  # A model's points come in multiples of this, which fills whole vectors.
LEAST_DEPTH = 0.1  # The least divisor in a homography. It keeps every point in front of the camera.
BESIDE_COUNT = 32  # The points that are moved off their edges, to see how often an edge turns up by chance.
BESIDE_PX = 5  # How far they are moved, which puts their own edge out of a profile's reach.
SAMPLE_COUNT = 64  # The number of a model's probes, and of its swatches.
GRADIENT_DIRECTIONS = 16  # Bins in a whole turn.
SOBEL_GAIN = 8  # The Sobel gradient of a slope of one grey level per pixel.

# cpp/appearance/appearance.h
APPEARANCE_CELL_PX = 4  # The side of the cells over which gradient directions are pooled.

# cpp/exact/responses.h, cpp/exact/scan.h, cpp/exact/peaks.cpp
RESPONSE_FULL = 15  # The response of a clear edge. The sum of sixteen fits a byte.
RESPONSE_BLOCK = 64  # The cells of a row that are scanned or skipped together.
FEATURE_GROUP = 16  # The features whose responses are summed in one byte.
FEATURE_GROUPS = 4  # The groups of features that the scan takes from a model.
MOST_VARIANTS = 256  # The most poses in a family. The number of the best must fit a byte.
MASK_BLOCK_PX = 8  # Peaks are checked against a mask in square blocks of this side.

# cpp/exact/profile.cpp, cpp/exact/cues.cpp, cpp/exact/clutter.h, cpp/exact/regression.h
PROFILE_REACH = 3  # The steps on either side of a model point in which its edge is looked for.
COARSE_POINTS = 192  # The most points that are judged at the coarse level.
CLUTTER_CELLS = 8  # Clutter is summed in a grid of so many cells each way, over the model's map.
BYTE_ROUNDING_VARIANCE = 1 / 12  # In squared grey levels. It is added to the variance of any tones.

# cpp/exact/cover.h, cpp/exact/cover.cpp
MOST_COVER_PLACES = 192  # The most points from which a cover is inferred. Each judged level gives half.
COVER_MOST_BANDS = 2  # The most straight bands in a cover.
COVER_BAND_DIRECTIONS = 8  # The directions that are tried for a band, in half a turn.
COVER_SLICES = 16  # The model is cut into so many slices along each direction. A band is a run of them.
COVER_RIM_SHARE = 0.05  # How far outside its band a cover may end, as a share of the model's diagonal.
COVER_ROUNDING = 1e-3  # Bands whose gains differ by less than this are equal, and the first is kept.

# cpp/exact/match.h, cpp/exact/compete.cpp
SURE_SCORE = 0.5  # From this score on, a match is likelier right than wrong.
CLAIMED_POINTS = 64  # The points by which matches compete for the photo's edges. Each is one bit of a word.
