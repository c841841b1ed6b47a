"""Continuous focus: watch, and move only on evidence. States and pauses are libcamera's."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Literal

from autofocus.control.controller import Outcome
from autofocus.control.keyframe import Softening
from autofocus.control.motor import FAR, NEAR
from autofocus.control.pursuit import Pursuit, Sighting
from autofocus.control.regain import Regain
from autofocus.control.routine import Interrupted, Routine, Seen, drive, look
from autofocus.control.scan import Scan
from autofocus.control.searcher import Searcher
from autofocus.control.trim import can_trim, trim
from autofocus.control.vigil import HOLD_S, FailedView, Verdict, Vigil, is_blank
from autofocus.region import Region, Subject

State = Literal["idle", "scanning", "focused", "failed"]
PauseState = Literal["running", "pausing", "paused"]

_RETRIES = 2
_LONGEST_BACKOFF_S = 30.0
_FINAL_REASONS = ("low_contrast", "out_of_range")
_WORTH_A_MOVE_PX = 0.45
_PURSUIT_LINGERS_S = 0.6
_PURSUIT_PATIENCE_S = 1.2


@dataclass
class _Streak:
    """How long something has been so without a break."""

    since_s: float = inf

    def lasted(self, is_so: bool, now_s: float) -> float:
        self.since_s = min(self.since_s, now_s) if is_so else inf
        return now_s - self.since_s


class ContinuousFocus:
    """Keeps one subject in focus. `pause`, `resume` and `aim` may be called from any thread."""

    def __init__(
        self,
        focuser: Searcher,
        subject: Subject = Region(),
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self._focuser = focuser
        self._subject = subject
        self._on_change = on_change
        self.state: State = "idle"
        self.reason: str | None = None
        self.pause_state: PauseState = "running"
        self._must_search = True
        self._sharp: Region | None = None
        self._interrupted = False
        self._region = Region()
        self._vigil: Vigil | None = None
        self._failed_view: FailedView | None = None
        self._failures = 0
        self._cycle_s = 0.13

    def aim(self, subject: Subject, sharp: Region | None = None) -> None:
        """Follow this subject: from a new search, or from `sharp` if that was just focused on."""
        self._subject, self._sharp, self._failures, self._must_search = subject, sharp, 0, True

    def pause(self, deferred: bool = False) -> None:
        """Hold the lens still: at once, or if `deferred` when the scan under way has ended."""
        waits = deferred and self.state == "scanning" and self.pause_state != "paused"
        self._set_pause("pausing" if waits else "paused")

    def resume(self) -> None:
        self._set_pause("running")

    def follow(self) -> Routine[None]:
        """Runs until it is interrupted. Running it again carries on from there."""
        self._interrupted = False
        if self.state == "scanning" and not self._vigil:  # a camera fault cut the last search off
            self._must_search = True
        try:
            while not self._interrupted:
                seen = yield from look()
                if self.pause_state != "running":
                    self._set_pause("paused")
                elif self._must_search:
                    yield from self._search(seen)
                elif self._vigil:
                    yield from self._keep(self._vigil, seen)
                else:
                    yield from self._wait_for_change(seen)
        except Interrupted:
            return

    def _undisturbed(self) -> bool:
        return self.pause_state == "running" and not (self._must_search or self._interrupted)

    def _is_cancelled(self) -> bool:
        return self.pause_state == "paused" or self._must_search

    def _search(self, seen: Seen) -> Routine[None]:
        regain = None
        if self._vigil and not self._must_search and self._subject == self._region:
            regain = Regain(self._focuser, self._region, self._vigil.in_focus)
        self._must_search, self._vigil, self._failed_view = False, None, None
        if self._sharp:
            outcome, self._sharp = Outcome(True, None, self._sharp, []), None
            self._vigil = Vigil(self._focuser.estimator, outcome.region, seen.pixels)
        else:
            self._set_state("scanning")
            scan = Scan(self._focuser, regain, self._is_cancelled, self._undisturbed)
            outcome, self._vigil = yield from scan.run(self._subject, seen)
            self._interrupted = scan.interrupted
        self._conclude(outcome)

    def _conclude(self, outcome: Outcome) -> None:
        self._region = outcome.region
        if outcome.focused:
            self._failures = 0
            self._set_state("focused")
        elif self._interrupted or outcome.reason == "cancelled":
            self._must_search = True
            self._set_state("idle")
        else:
            self._failures += 1
            self._set_state("failed", outcome.reason)

    def _keep(self, vigil: Vigil, seen: Seen) -> Routine[None]:
        """Holds focus, and follows the subject while that takes no more than small moves."""
        blurred, blank, not_sharp = _Streak(), _Streak(), _Streak()
        pursuit, pursued_s = Pursuit(), -inf
        while self._undisturbed():
            now_s, verdict = seen.time_s, vigil.judge(seen)
            if blank.lasted(verdict is Verdict.BLANK, now_s) >= HOLD_S:
                self._set_state("failed", "low_contrast")
            elif verdict is Verdict.SHARP:
                self._set_state("focused")
            unsharp_s = not_sharp.lasted(verdict in (Verdict.SOFTER, Verdict.BLURRED), now_s)
            drifting = verdict is Verdict.SOFTER and unsharp_s >= HOLD_S
            # Blur that follows a move on an already soft subject is the move's doing.
            misstep = verdict is Verdict.BLURRED and pursued_s == now_s and unsharp_s >= HOLD_S
            if (
                blurred.lasted(verdict is Verdict.BLURRED, now_s) >= HOLD_S
                or unsharp_s >= HOLD_S + _PURSUIT_PATIENCE_S
                or (drifting and not self._can_pursue())
                or (misstep and not vigil.softening)
            ):
                yield from self._search(seen)
                return
            moved = False
            if vigil.softening and (misstep or verdict is not Verdict.BLURRED):
                pursuit.add(Sighting(now_s, self._focuser.odometer.reading, vigil.softening))
                if self._gives_up(pursuit, verdict, now_s - pursued_s):
                    yield from self._search(seen)
                    return
                if drifting or now_s - pursued_s < _PURSUIT_LINGERS_S:
                    moved = yield from self._pursue(pursuit, vigil, seen)
            if not moved and (slip := self._doubt(vigil, verdict, now_s - pursued_s)):
                sighting = Sighting(now_s, self._focuser.odometer.reading, slip)
                yield from trim(self._focuser, vigil, [sighting], seen, self._undisturbed)
                return
            seen = yield from look()
            if moved:
                pursued_s = seen.time_s
                self._cycle_s += (seen.time_s - now_s - self._cycle_s) / 4

    def _gives_up(self, pursuit: Pursuit, verdict: Verdict, since_pursuit_s: float) -> bool:
        if pursuit.is_lost:
            if verdict is not Verdict.SHARP:
                return True
            pursuit.start_afresh()  # a search could only leave a sharp subject worse off
        # Where no trim can check the end of a pursuit, a search must.
        return pursuit.is_in_doubt and since_pursuit_s >= HOLD_S and not can_trim(self._focuser)

    def _doubt(self, vigil: Vigil, verdict: Verdict, since_pursuit_s: float) -> Softening | None:
        """What to trim from: a new subject, or slight blur that came at once or after a pursuit."""
        if since_pursuit_s < HOLD_S or not can_trim(self._focuser):
            return None
        if verdict is Verdict.REPLACED:
            return vigil.softening
        slip = vigil.slip.softening
        is_defocus = slip and (since_pursuit_s < _PURSUIT_PATIENCE_S or vigil.slip.is_sudden)
        return slip if is_defocus else None

    def _can_pursue(self) -> bool:
        known = self._focuser.blur_px_per_step, self._focuser.odometer.backlash
        return None not in known

    def _pursue(self, pursuit: Pursuit, vigil: Vigil, seen: Seen) -> Routine[bool]:
        odometer, px_per_step = self._focuser.odometer, self._focuser.blur_px_per_step
        if not (px_per_step and vigil.softening):
            return False
        if vigil.softening.px2 < 0:
            pursuit.rebase(-vigil.softening.px2)
            vigil.rekey(seen.pixels)
        # Positive LPMR means focused too near, so the subject lies farther.
        lpmr = float(self._focuser.estimator.estimate(seen.pixels, [self._region]).lpmr[0])
        room = odometer.room(NEAR)[1], odometer.room(FAR)[1]
        # The frame is one lag old, the move takes the rest of a cycle, and it must serve for the
        # next cycle too.
        distance = pursuit.forecast(1.4 * self._cycle_s, px_per_step, lpmr, room)
        steps = odometer.steps_by(distance) if abs(distance) * px_per_step > _WORTH_A_MOVE_PX else 0
        if steps:
            if vigil.softening.exceeds(1.0):
                self._set_state("scanning")
            yield from drive(steps)
        return bool(steps)

    def _wait_for_change(self, seen: Seen) -> Routine[None]:
        """After a failure. A view that has been tried is not tried again, nor is a blank one."""
        view = self._failed_view or FailedView(self._focuser.estimator, self._region, seen)
        self._failed_view, changed = view, _Streak()
        retry = self.reason not in _FINAL_REASONS and self._failures <= _RETRIES
        retry = retry or self.reason == "drive_fault"  # no frame shows that a drive is mended
        backoff_s = min(2.0 ** min(self._failures - 1, 10) - 1, _LONGEST_BACKOFF_S)
        not_before_s = view.time_s + backoff_s
        while self._undisturbed():
            seen = yield from look()
            blank = is_blank(seen.pixels, self._region)
            worth_trying = not blank and (retry or view.has_changed(seen.pixels))
            if changed.lasted(worth_trying, seen.time_s) >= HOLD_S and seen.time_s >= not_before_s:
                self._must_search = True

    def _set_state(self, state: State, reason: str | None = None) -> None:
        if (state, reason) != (self.state, self.reason):
            self.state, self.reason = state, reason
            self._on_change()

    def _set_pause(self, pause_state: PauseState) -> None:
        if pause_state != self.pause_state:
            self.pause_state = pause_state
            self._on_change()
