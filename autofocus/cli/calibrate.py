"""`autofocus calibrate`. Each measurement loads when it is called."""

from cyclopts import App

app = App(
    name="calibrate",
    help="Measure a lens or sensor into a profile.\n\n"
    "Example: `autofocus calibrate noise flats/*.nef --profile my-50mm`",
)
app.command("autofocus.cli.calibrate_lens:lens", name="lens")
app.command("autofocus.cli.calibrate_star:star", name="star")
app.command("autofocus.cli.calibrate_sensor:noise", name="noise")
app.command("autofocus.cli.calibrate_sensor:spectral", name="spectral")
