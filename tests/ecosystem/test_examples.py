"""The examples give the same answers under `frit run` as under `python`, with no fallback."""

import numpy
import pytest
from cli.running import REPOSITORY, output
from engines import GPU
from PIL import Image

EXAMPLES = REPOSITORY / "examples"
KMEANS = EXAMPLES / "kmeans_colours.py"


def under_frit(project, device, *command):
    return output(project.frit("--device", device, *command, FRIT_FALLBACK="error", FRIT_JIT="always"))


def noise(*shape):
    return Image.fromarray(numpy.random.default_rng(0).integers(0, 256, shape, dtype="uint8"))


def pixels_of(path):
    with Image.open(path) as image:
        return numpy.array(image)


def test_examples_do_not_mention_frit():
    assert [path.name for path in EXAMPLES.glob("*.py") if "frit" in path.read_text().lower()] == []


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("command", ["heat.py --size 37 --steps 12", "nbody.py --stars 45 --steps 5"])
def test_simulations(project, device, command):
    name, *options = command.split()
    expected = output(project.python(EXAMPLES / name, *options))
    assert under_frit(project, device, EXAMPLES / name, *options) == expected


@pytest.mark.parametrize("device", ["cpu", GPU])
def test_kmeans(project, device):
    noise(23, 31, 3).save(project.folder / "small.png")
    image = ["small.png"] if device == "sim" else []  # The simulator is too slow for the default photograph.
    expected = output(project.python(KMEANS, *image, "-o", "python.png"))
    assert under_frit(project, device, KMEANS, *image, "-o", "frit.png") == expected
    picture = pixels_of(project.folder / "frit.png")
    assert numpy.array_equal(picture, pixels_of(project.folder / "python.png"))
    assert len(numpy.unique(picture.reshape(-1, 3), axis=0)) == 16


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "CMYK", "I;16", "F"])
def test_kmeans_keeps_a_picture_of_few_colours(project, mode):
    grey = numpy.array([[0, 255, 255], [255, 0, 0 if mode == "1" else 102]], "uint8")
    image = Image.fromarray(grey.astype("uint16") * 257) if mode == "I;16" else Image.fromarray(grey).convert(mode)
    image.save(project.folder / "a picture's name.tiff")
    assert "error 0.000" in output(project.frit("--device", "cpu", KMEANS, "a picture's name.tiff"))
    assert numpy.array_equal(pixels_of(project.folder / "sixteen_colours.png"), numpy.dstack([grey] * 3))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["missing.png"], "cannot read missing.png"),
        (["notes.txt"], "cannot read notes.txt"),
        (["cut.png"], "cannot read cut.png"),
        (["good.png", "-o", "missing/out.png"], "cannot write missing/out.png"),
        (["good.png", "-o", "out.unknown"], "cannot write out.unknown"),
    ],
)
def test_kmeans_explains_a_bad_path(project, arguments, complaint):
    project.write("notes.txt", "not a picture")
    noise(20, 20, 3).save(project.folder / "good.png")
    (project.folder / "cut.png").write_bytes((project.folder / "good.png").read_bytes()[:200])
    done = project.python(KMEANS, *arguments)
    assert done.returncode == 2
    assert complaint in done.stderr
    assert "Traceback" not in done.stderr
