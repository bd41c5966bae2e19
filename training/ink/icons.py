"""Everyday things from the Lucide icons (ISC licence): far more kinds than the generators know."""

import tempfile
import zipfile
from importlib.resources import files
from pathlib import Path

from sketchdet_native.io.vector import read_drawings

# The first words of the icons' names. None is a built-in category, or looks like one or like a diagram.
THINGS = """
amphora anchor antenna anvil archive armchair award axe baggage balloon banana barrel bath beaker bean bed
beef beer bell bike binoculars bird blender blinds bomb bone book boom bottle bow box boxes brain brick
broccoli brush bus cable cake camera candy caravan carrot cassette cctv chef cherry chess cigarette citrus
clapperboard cloud compass computer concierge cone construction cookie cooking croissant crown cuboid cylinder
dessert dices dna donut door drill drone drum drumstick dumbbell earth eraser fan feather fence ferris fire
fish fishing flag flashlight flask footprints forklift fuel gamepad gavel gem gift glass glasses globe
graduation grape guitar ham hamburger hammer hand hard hat headphones heater helicopter hourglass joystick
kayak key keyboard lamp laptop lectern library lightbulb lollipop magnet mailbox map martini medal megaphone
mic microscope microwave milk monitor motorbike mountain mouse newspaper origami package paint paintbrush
palette paperclip parasol pencil piano pickaxe pizza plug popcorn popsicle presentation printer projector
puzzle rabbit radio rainbow rat refrigerator rocket rocking roller ruler sailboat salad sandwich satellite
scale scissors scooter scroll shell shelving ship shirt shovel shower shrimp shrub signpost snail snowflake
sofa solar soup speaker spray squirrel stamp star stethoscope sun sunrise sword syringe telescope tent toilet
tractor traffic train trash tree trees trophy turntable turtle tv umbrella utensils volleyball wallet washing
wine worm wrench
"""


def icons():
    """For each word of THINGS, a list of its icons, each as its strokes."""
    found = {word: [] for word in THINGS.split()}
    with zipfile.ZipFile(files("lucide") / "lucide.zip") as archive, tempfile.TemporaryDirectory() as folder:
        for name in sorted(archive.namelist()):
            if (word := Path(name).stem.split("-")[0]) in found:
                found[word].append(read_drawings(archive.extract(name, folder))[0].strokes)
    return list(found.values())
