"""`autofocus calibrate`."""

from cyclopts import App

from autofocus.cli.calibrate_lens import lens
from autofocus.cli.calibrate_sensor import noise, spectral
from autofocus.cli.calibrate_star import star

app = App(
    name="calibrate",
    help="Measure a lens or sensor into a profile.\n\n"
    "Example: `autofocus calibrate noise flats/*.nef --profile my-50mm`",
)
app.command(lens)
app.command(star)
app.command(noise)
app.command(spectral)
