import signal
import time

import pytest

from symcheck.errors import Unsupported
from symcheck.hooks.step_limits import guard
from symcheck.running.watchdog import (
    DEADLINE,
    STEP,
    Limits,
    Overdue,
    Watchdog,
    one_allowance,
    watched,
)


class Hasty(Limits):
    file_seconds = 0.2


def spin():
    while True:
        pass


def test_outside_a_run_the_guard_does_nothing():
    with pytest.raises(MemoryError), guard():
        raise MemoryError


def test_a_step_past_its_limit_is_unsupported_and_the_next_one_runs():
    losses = {}
    watchdog = Watchdog(Limits(seconds=0.05), on_loss=losses.__setitem__)
    with watched(watchdog):
        with pytest.raises(Unsupported, match="time limit of 0.05 s"), guard():
            spin()
        with guard():
            pass
    assert (list(losses), watchdog.steps) == ([1], 2)


def test_time_spent_off_the_processor_is_not_counted():
    watchdog = Watchdog(Hasty(seconds=0.1))
    with watched(watchdog):
        time.sleep(0.3)
        with guard():
            time.sleep(0.3)
    assert watchdog.steps == 1


def test_code_inside_a_step_cannot_swallow_the_limit():
    with watched(Watchdog(Limits(seconds=0.05))), pytest.raises(Unsupported), guard():
        try:
            with guard():
                spin()
        except Exception:
            pytest.fail("the inner guard took the limit for its own")


def test_a_step_out_of_memory_is_unsupported():
    with watched(Watchdog(Limits())), pytest.raises(Unsupported, match="memory limit"), guard():
        raise MemoryError


def test_a_lost_step_is_not_tried_again():
    tried = []
    with watched(Watchdog(Limits(), lost={2: "killed"})):
        for step in (1, 2, 3):
            try:
                with guard():
                    tried.append(step)
            except Unsupported as reason:
                tried.append(str(reason))
    assert tried == [1, "killed", 3]


def test_a_loop_of_quick_steps_in_a_users_file_ends():
    with pytest.raises(Overdue), watched(Watchdog(Hasty())), one_allowance():
        while True:
            with guard():
                pass


def test_the_files_alarm_at_the_end_of_a_step_earns_the_file_no_time():
    class Unlucky(Watchdog):
        def allow(self, seconds):
            super().allow(seconds)
            if self.board[STEP] and seconds < self.limits.seconds - 1:
                self.on_alarm()

    watchdog = Unlucky(Limits(seconds=1000))
    with watched(watchdog), one_allowance():
        watchdog.allow(100)
        with guard():
            pass
        assert watchdog.board[DEADLINE] <= time.process_time() + 100


def test_the_previous_alarm_handler_comes_back():
    before = signal.getsignal(signal.SIGPROF)
    with watched(Watchdog(Limits())):
        assert signal.getsignal(signal.SIGPROF) != before
    assert signal.getsignal(signal.SIGPROF) == before
