"""graymem damage"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from ..images import writable_suffix, write_image
from ..model import damage
from ..model.errors import GraymemError
from ..output import check_outputs
from .common import add_output, add_seed, progress, report, size
from .pictures import add_reading, output_paths, pictures_in, reader_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE|FOLDER")
    add_output(parser, "OUT", "the picture, or the folder, to write", required=True)
    parser.add_argument("--size", type=size, metavar="WxH", help="scale first; give the memory's size")
    parser.add_argument("--levels", type=int, default=16, metavar="L")
    parser.add_argument("--noise", "--sigma", type=float, metavar="σ", help="in sixteenths of full scale (default 1.7)")
    parser.add_argument("--truncate", action="store_true", help="cut the noise toward zero in place of rounding it")
    parser.add_argument("--salt-and-pepper", type=float, metavar="SHARE", help="such as 0.3")
    parser.add_argument("--black-out", type=float, metavar="SHARE", help="one rectangle of this share of the area")
    parser.add_argument("--missing", type=float, metavar="SHARE", help="lose the same pixels of every image")
    parser.add_argument("--mask", type=Path, metavar="IMAGE", help="where to write the mask of what --missing leaves")
    add_seed(parser)
    add_reading(parser)


def run(arguments: Namespace) -> int:
    if (arguments.missing is None) != (arguments.mask is None):
        raise GraymemError("--missing and --mask go together")
    paths, levels, reader = pictures_in(arguments.images), arguments.levels, reader_of(arguments)
    outputs = output_paths(arguments.output, paths)
    check_outputs([*outputs, *filter(None, [arguments.mask])], paths, force=arguments.force)
    if arguments.mask:
        writable_suffix(arguments.mask)
    kinds = (arguments.noise, arguments.salt_and_pepper, arguments.black_out, arguments.missing)
    sigma = 1.7 if kinds == (None,) * 4 else arguments.noise or 0
    rng, known = np.random.default_rng(arguments.seed), None
    for path, output in zip(progress(paths, "damaging"), outputs, strict=True):
        image = reader.image(path, arguments.size, levels)
        image = damage.gaussian(image, sigma, levels, seed=rng, truncate=arguments.truncate)
        image = damage.salt_and_pepper(image, arguments.salt_and_pepper or 0, levels, seed=rng)
        image = damage.black_out(image, arguments.black_out or 0, levels, seed=rng)
        if arguments.mask:
            if known is None:
                _, known = damage.drop_pixels(image, arguments.missing, levels, seed=rng)
                write_image(arguments.mask, known, 2)
            if known.shape != image.shape:
                raise GraymemError(f"one mask cannot serve both {paths[0]} and {path}; give --size")
            image *= known
        write_image(output, image, levels)
        report(arguments, {"image": str(path), "output": str(output)}, f"{path} -> {output}")
    return 0
