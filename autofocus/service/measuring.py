"""Measuring a new lens unasked, at moments when that gets in nobody's way."""

import logging
import time
from collections.abc import Callable

from autofocus.control.routine import Interrupted
from autofocus.errors import AutofocusError, CameraError
from autofocus.service.replies import describe, stops_frames
from autofocus.service.requests import Focus
from autofocus.service.session import Session

QUIET_S = 5.0
"""A client that has just focused is about to use the picture, so measuring waits this long."""
_LIMIT_S = 120.0
_REFOCUS_LIMIT_S = 3.0
_TEXTURE_RETRY_S = 1.0
_FIRST_RETRY_S, _LONGEST_RETRY_S = 5.0, 600.0

_log = logging.getLogger(__name__)


class _Superseded(Exception):
    """Ends a measurement on the spot, where an interruption would put the lens back."""


class Measurer:
    def __init__(self, session: Session) -> None:
        self._session, self._board = session, session.workspace.board
        self._due_s = 0.0
        self._retry_s = _FIRST_RETRY_S

    def is_due(self, awake: bool) -> bool:
        """A lens is tried once even if Live View would rest, and after that only while it is on."""
        now = self._board.now
        wanted = not now.lens_measured and (awake or now.lens_problem is None)
        return wanted and time.monotonic() >= self._due_s

    def hold_still(self) -> None:
        self._due_s = max(self._due_s, time.monotonic() + QUIET_S)

    def measure(self, cancelled: Callable[[], bool]) -> None:
        session, before = self._session, self._board.now
        moves = session.focuser.moves

        def has_moved() -> bool:
            return session.focuser.moves > moves

        try:
            session.measure(_LIMIT_S, lambda: self._is_over(cancelled(), has_moved()), unasked=True)
        except _Superseded:
            return
        except Interrupted as interruption:
            if interruption.reason == "cancelled":
                return
            self._put_off(AutofocusError(f"Measuring ended early: {interruption.reason}."), True)
        except AutofocusError as error:
            if stops_frames(error):
                raise
            self._put_off(error, has_moved() or isinstance(error, CameraError))
        # The lens comes back only as nearly as backlash allows.
        if has_moved() and before.state == "focused" and self._board.now.mode == "single":
            jobs = session.workspace.jobs
            session.focus(session.subject, _REFOCUS_LIMIT_S, False, lambda: jobs.wait(0))

    def _is_over(self, is_cancelled: bool, has_moved: bool) -> bool:
        if has_moved:
            self._board.update(state="idle", reason=None)
        # A search can start anywhere, and needs the time that the way back would take.
        if is_cancelled and isinstance(self._session.workspace.jobs.next_request, Focus):
            raise _Superseded
        return is_cancelled

    def _put_off(self, error: AutofocusError, back_off: bool) -> None:
        """Waiting for texture costs nothing. Running the motor again and again would wear it."""
        if self._board.now.lens_problem != describe(error):
            _log.warning("The lens is not measured yet. %s", error)
        self._board.update(lens_problem=describe(error))
        self._due_s = time.monotonic() + (self._retry_s if back_off else _TEXTURE_RETRY_S)
        if back_off:
            self._retry_s = min(2 * self._retry_s, _LONGEST_RETRY_S)
