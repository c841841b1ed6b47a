"""Everything that one lens's searches share, and the routines that callers ask for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from math import exp, inf, log

from autofocus.control import surfaces
from autofocus.control.discs import has_grown_discs
from autofocus.control.evidence import LEAST_TOLERANCE_PX, Evidence
from autofocus.control.magnified import useful_scale
from autofocus.control.memory import LensMemory
from autofocus.control.motor import Motor, Odometer
from autofocus.control.pace import Pace
from autofocus.control.policy import Policy, shipped_policy
from autofocus.control.routine import Interrupted, Magnify, Moved, Routine
from autofocus.control.search import Decision, Search
from autofocus.control.sight import cues_of_all, cues_of_each, cues_of_lights, grey_of
from autofocus.control.survey import AUTO_REGIONS, Survey
from autofocus.errors import BadFrame, BadInput
from autofocus.estimation.estimator import Estimator
from autofocus.region import Region, Subject, heaviest, regions_of

MOST_REGIONS = 256
_MOST_SUBJECTS = 3
_LONGEST_PX = 1280
"""A pixel of blur is within the depth of field at this size, and more pixels only cost moves."""
_LEAST_FINE_STEPS = 50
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
        profile = self.estimator.profile
        # A profile made for the camera knows its frames only at their own size.
        pace = Pace(deadline_s, inf if profile.has_optics or profile.sign_known else _LONGEST_PX)
        regions = regions_of(subject)
        if subject == "auto":
            region, search, reason = yield from self._search_nearest(pace)
        else:
            if len(regions) > MOST_REGIONS:
                raise BadInput(f"Focus on at most {MOST_REGIONS} regions, not {len(regions)}.")
            region, search = heaviest(regions), self._search(regions, self._evidence(), pace)
            reason = yield from search.run()
        if reason or search.known_sharp:
            return Outcome(reason is None, reason, region, search.decisions)
        if has_grown_discs([pixels for _, pixels in search.frames], partial(grey_of, region)):
            reason = yield from self._shrink_discs(region, search)
        else:
            search.teach()
            if regions:
                region, reason = yield from self._choose_surface(regions, search)
        if precise and reason is None:
            reason = yield from self._refine(region, search)
        return Outcome(reason is None, reason, region, search.decisions)

    def _evidence(self) -> Evidence:
        profile = self.estimator.profile
        modelled = profile.has_optics and profile.input != "raw"
        tolerance_px = LEAST_TOLERANCE_PX if modelled or self._is_fine() else None
        return Evidence(self.odometer, self.memory, tolerance_px)

    def _is_fine(self) -> bool:
        """Whether the lens has been measured, and has steps small enough for the tolerance."""
        lens = self.odometer
        if not (self.memory.measured and lens.min_step and lens.travel):
            return False
        step_px = lens.min_step * exp(self.memory.log_blur_per_step)
        return step_px < LEAST_TOLERANCE_PX and lens.travel > _LEAST_FINE_STEPS * lens.min_step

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

    def _choose_surface(
        self, regions: Sequence[Region], first: Search
    ) -> Routine[tuple[Region, str | None]]:
        """Go on to a nearer or a heavier surface, and come back if that proves a mistake."""
        if not (found := surfaces.passed_over(self.estimator, regions, first)):
            return heaviest(regions), None
        rival, evidence = found
        second = self._search([rival], evidence, first.pace)
        reason = yield from second.run()
        first.include(second)
        kept = heaviest([region for region in regions if region != rival])
        if not second.has_moved:
            return kept, None
        if reason is None and surfaces.counts(regions, first, second):
            return rival, None
        yield from second.retreat()
        if reason not in ("timeout", "cancelled", BadFrame.code):
            reason = yield from first.run(afresh=True)
        return kept, reason

    def _shrink_discs(self, region: Region, coarse: Search) -> Routine[str | None]:
        """Go on from a peak of sharpness that lights have made, to where they are smallest."""
        measure = partial(cues_of_lights, region)
        evidence = coarse.evidence.reread(coarse.frames, measure)
        fine = Search(self.policy, evidence, measure, coarse.pace, climbing=True)
        reason = yield from fine.run()
        coarse.include(fine)
        return reason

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
        evidence = _WindowEvidence(window, memory, _MAGNIFIED_TOLERANCE_PX)
        return (yield from self._search([_MAGNIFIED_SUBJECT], evidence, coarse.pace).run())


class _WindowEvidence(Evidence):
    """Its odometer covers only part of the travel, so nobody else records moves in it."""

    def note(self, moved: Moved) -> None:
        self.odometer.record(moved)
        super().note(moved)
