"""Everything that one lens's searches share, and the routines that callers ask for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from math import exp, inf, log

from autofocus.control.checks import LEAST_PEAK
from autofocus.control.cues import SHARPNESS
from autofocus.control.evidence import Evidence
from autofocus.control.magnified import useful_scale
from autofocus.control.memory import LensMemory
from autofocus.control.motor import Motor, Odometer
from autofocus.control.pace import Pace
from autofocus.control.policy import Policy, shipped_policy
from autofocus.control.routine import Interrupted, Magnify, Moved, Routine
from autofocus.control.search import Decision, Search
from autofocus.control.sight import cues_of_all, cues_of_each
from autofocus.control.surfaces import nearer_part
from autofocus.control.survey import AUTO_REGIONS, Survey
from autofocus.errors import BadInput
from autofocus.estimation.estimator import Estimator
from autofocus.region import Region, Subject

MOST_REGIONS = 256
_MOST_SUBJECTS = 3
# The usual circle of confusion, 30 um on a 36 mm frame, less a margin for the last frame's noise.
_TOLERANCE_OF_WIDTH = 0.9 / 1200
_MAGNIFIED_SUBJECT = Region(0.3, 0.25, 0.4, 0.5)
_MAGNIFIED_REACH_PX = 14
_MAGNIFIED_TOLERANCE_PX = 0.9


@dataclass(frozen=True)
class Outcome:
    focused: bool
    reason: str | None
    region: Region
    """What was focused on; the heaviest, if there were several."""
    decisions: list[Decision]


@dataclass
class Controller:
    """Whoever runs its routines records each move in `odometer`."""

    estimator: Estimator
    odometer: Odometer
    memory: LensMemory = field(default_factory=LensMemory)
    policy: Policy = field(default_factory=shipped_policy)

    def search(
        self, subject: Subject, deadline_s: float = inf, precise: bool = False
    ) -> Routine[Outcome]:
        pace = Pace(deadline_s)
        if isinstance(subject, str) and subject == "auto":
            region, search, reason = yield from self._search_nearest(pace)
        else:
            regions = _checked(subject)
            search = self._search(regions, self._evidence(), pace)
            reason = yield from search.run()
            region = max(regions, key=lambda region: region.weight)
            if reason is None and len(regions) == 1:
                region, reason = yield from self._prefer_nearer(region, search)
        if precise and reason is None:
            reason = yield from self._refine(region, search)
        return Outcome(reason is None, reason, region, search.decisions)

    @property
    def tolerance_px(self) -> float | None:
        profile = self.estimator.profile
        view = profile.live_view if profile.has_optics else None
        return view.width_px * _TOLERANCE_OF_WIDTH if view else None

    def _evidence(self) -> Evidence:
        return Evidence(self.odometer, self.memory, self.tolerance_px)

    def _search(self, regions: Sequence[Region], evidence: Evidence, pace: Pace) -> Search:
        return Search(self.policy, evidence, partial(cues_of_all, self.estimator, regions), pace)

    def _search_nearest(self, pace: Pace) -> Routine[tuple[Region, Search, str | None]]:
        """Focus on the region that seems nearest, and again if those frames show a nearer one."""
        measure = partial(cues_of_each, self.estimator, AUTO_REGIONS)
        survey = Survey(self.policy, [self._evidence() for _ in AUTO_REGIONS], measure, pace)
        chosen = len(AUTO_REGIONS) // 2
        search = self._search([AUTO_REGIONS[chosen]], survey.evidence[chosen], pace)
        try:
            nearest = yield from survey.nearest()
        except Interrupted as interruption:
            yield from search.retreat()
            return AUTO_REGIONS[chosen], search, interruption.reason
        for _ in range(_MOST_SUBJECTS):
            chosen = chosen if nearest is None else nearest
            search = self._search([AUTO_REGIONS[chosen]], survey.evidence[chosen], pace)
            reason = yield from search.run()
            if reason or (nearest := survey.nearer_than(chosen, search.frames)) is None:
                break
        return AUTO_REGIONS[chosen], search, reason

    def _prefer_nearer(self, region: Region, far: Search) -> Routine[tuple[Region, str | None]]:
        """Go on to a nearer surface in the region, if one is sharp enough to count."""
        found = nearer_part(self.estimator, region, far.evidence, far.frames)
        if found is None:
            return region, None
        near = self._search([found[0]], found[1], far.pace)
        reason = yield from near.run()
        far.include(near)
        if not near.frames:
            return region, None
        if reason is None:
            sharpness = far.measure(near.frames[-1][1])[SHARPNESS]
            if sharpness - far.evidence.samples[-1].sharpness > LEAST_PEAK:
                return found[0], None
        yield from far.retreat()
        if reason in ("timeout", "cancelled"):
            return region, reason
        return region, (yield from far.run(afresh=True))

    def _refine(self, region: Region, search: Search) -> Routine[str | None]:
        """Search again in magnified Live View, if that shows more, and restore the view."""
        try:
            whole = yield from search.pace.look()
            if not (yield Magnify(region)):
                return None
            magnified = yield from search.pace.look()
            scale = useful_scale(whole.pixels, magnified.pixels, region)
            reason = (yield from self._search_magnified(scale, search)) if scale else None
        except Interrupted as interruption:
            reason = interruption.reason
        yield Magnify(None)
        return reason

    def _search_magnified(self, scale: float, coarse: Search) -> Routine[str | None]:
        """The same search, on a lens whose whole travel is a short way either side of here."""
        known = self.memory.log_blur_per_step if self.memory.trust else coarse.log_blur_per_step
        memory = LensMemory(log_blur_per_step=known + log(scale), measured=self.memory.measured)
        lens = self.odometer
        reach = round(
            max(_MAGNIFIED_REACH_PX / exp(memory.log_blur_per_step), 3 * (lens.min_step or 1))
        )
        if lens.backlash is None:
            # Room enough for the backlash to be a small share of it, as it is of a real travel.
            reach = max(reach, round(coarse.evidence.span / 8))
        backlash = lens.backlash and min(lens.backlash, reach)
        window = Odometer(Motor(2 * reach, reach, lens.min_step, backlash), play=lens.play)
        evidence = Evidence(window, memory, _MAGNIFIED_TOLERANCE_PX)
        routine = self._search([_MAGNIFIED_SUBJECT], evidence, coarse.pace).run()
        return (yield from _recorded_in(window, routine))


def _recorded_in(odometer: Odometer, routine: Routine[str | None]) -> Routine[str | None]:
    """Pass a routine's requests on, and show its moves to a second odometer."""
    try:
        request = next(routine)
        while True:
            try:
                answer = yield request
            except Interrupted as interruption:
                request = routine.throw(interruption)
                continue
            if isinstance(answer, Moved):
                odometer.record(answer)
            request = routine.send(answer)
    except StopIteration as finished:
        reason: str | None = finished.value
        return reason


def _checked(subject: Subject) -> list[Region]:
    regions = list(subject) if isinstance(subject, Sequence) else [subject]
    checked = [region for region in regions if isinstance(region, Region)]
    if not 0 < len(checked) == len(regions) <= MOST_REGIONS:
        raise BadInput(f'Focus on a Region, a list of 1 to {MOST_REGIONS} of them, or "auto".')
    return checked
