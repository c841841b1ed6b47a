"""`autofocus evaluate`: the paper's test, on any profile and method."""

from collections.abc import Sequence
from pathlib import Path

from autofocus.arrays import Array
from autofocus.cli.output import JsonFlag, print_json, print_table, progress, say
from autofocus.estimation.ama import AmaMethod
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.method import MethodName
from autofocus.estimation.trained import load_arrays
from autofocus.plots import new_figure, save_figure
from autofocus.training import figures
from autofocus.training.chromatic import POINTS, ChromaticPoint, sign_by_chromatic_defocus
from autofocus.training.evaluation import PATCHES, STAND_IN_OPTICS
from autofocus.training.findings import PAPER, STEPS, Findings
from autofocus.training.photos import load_photos

_TITLES = {"half_width_68": "precision (D)", "rmse": "RMSE (D)", "sign_accuracy": "sign"}


def evaluate(
    *,
    profile: str,
    photos: Path,
    method: MethodName = "best",
    patches: int = PATCHES,
    seed: int = 0,
    report: Path | None = None,
    json: JsonFlag = False,
) -> None:
    """Run the test of Burge & Geisler 2012: photographs, defocused through a profile's optics.

    Example: `autofocus evaluate --profile d700-sigma50-raw --photos holiday/ --report figures/`

    Parameters
    ----------
    profile
        A profile's name or path.
    photos
        A folder of sharp photographs that the profile was not trained on. Up to 250 are used.
    method
        The estimator.
    patches
        How many to test, each at 29 levels of defocus.
    seed
        Picks the patches and the noise.
    report
        Draw the paper's figures in this folder, and sign against chromatic defocus.
    """
    estimator = Estimator.load(profile, method)
    if report:
        new_figure()  # so that a missing matplotlib, or a bad folder, is named before any work
        report.mkdir(parents=True, exist_ok=True)
    pictures = load_photos(photos)
    with progress("Testing", STEPS) as advance:
        findings = Findings.measure(estimator, pictures, patches, seed, advance)
    curve = _draw(report, findings, estimator, pictures, seed) if report else []
    optics = estimator.profile.name if estimator.profile.has_optics else STAND_IN_OPTICS
    if json:
        print_json(
            {"profile": estimator.profile.name, "optics": optics, "method": method}
            | {"photos": len(pictures), "patches": patches}
            | findings.ours
            | {"calibration": findings.outcome.calibration(), "chromatic_curve": curve}
            | {"protocols": findings.protocols, "paper": PAPER}
        )
        return
    say(f"{patches} patches of {len(pictures)} photographs at 29 levels, simulated as {optics}.")
    _print(findings, method)
    if report:
        say(f"The figures are in {report}.")


def _print(findings: Findings, method: str) -> None:
    columns = {"paper (raw, f/10)": PAPER, method: findings.ours} | {
        f"ama trained on {name.replace('_', ' ')}": each
        for name, each in findings.protocols.items()
    }
    measured = (findings.ours, *findings.protocols.values())
    keys = dict.fromkeys(key for column in measured for key in column)
    rows = [
        [title + key.removeprefix(name).replace("_", " ")]
        + [_cell(key, column.get(key, "-")) for column in columns.values()]
        for name, title in _TITLES.items()
        for key in keys
        if key.startswith(name)
    ]
    print_table(["", *columns], rows)
    say("Trained levels are the paper's 15, and untrained ones the 14 between them.\n")
    print_table(
        ["LPMR's confidence", "trials", "predicted", "observed"],
        (
            [f"{b.low:.0%} to {b.high:.0%}", b.count, f"{b.predicted:.1%}", f"{b.observed:.1%}"]
            for b in findings.outcome.calibration()
        ),
    )


def _cell(key: str, value: float | str) -> str:
    if isinstance(value, float):
        return f"{value:.1%}" if key.startswith("sign") else f"{value:.3f}"
    return value


def _draw(
    folder: Path, findings: Findings, estimator: Estimator, photos: Sequence[Array], seed: int
) -> list[ChromaticPoint]:
    trials, profile = findings.trials, estimator.profile
    ama = load_arrays(profile, "ama", AmaMethod.from_arrays)
    drawn = {
        "figure-3-aberrations": figures.aberrations(trials.renderer),
        "figure-4-transfer": figures.transfer_functions(trials),
        "figure-7-filters": figures.filters_and_responses(trials, estimator, ama),
        "figure-8-posteriors": figures.posteriors(trials, estimator),
        "figure-9-performance": figures.performance(findings.outcome),
    }
    curve: list[ChromaticPoint] = []
    if profile.has_optics and len(photos) > 1:
        with progress("Varying chromatic defocus", POINTS) as advance:
            for point in sign_by_chromatic_defocus(profile, photos, len(trials.contrast), seed):
                curve.append(point)
                advance()
        drawn["sign-by-chromatic-defocus"] = figures.sign_curve(curve)
    for name, figure in drawn.items():
        save_figure(figure, folder / f"{name}.png")
    return curve
