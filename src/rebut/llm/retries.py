"""Whether a request that failed is sent to the same provider again, with which key, and after how long."""

from collections.abc import Callable
from dataclasses import field

from rebut.config.provider import Provider
from rebut.core.record import dataclass
from rebut.core.routing import LONGEST_WAIT, route
from rebut.llm.concurrency import Slot
from rebut.llm.keys import KeyPool
from rebut.llm.request import Failure


@dataclass
class Retries:
    provider: Provider
    keys: KeyPool
    slot: Slot
    sleep: Callable[[float], None]
    tried: list[str] = field(default_factory=list, repr=False)
    """The keys that have failed."""
    _retried: list[str] = field(default_factory=list)
    _limited: dict[str, Failure] = field(default_factory=dict, repr=False)
    """By key, the last rate limit that it met."""
    _waited: float = 0
    _renewed: bool = False

    def wait_for_next(self, failure: Failure, key: str) -> bool:
        """False if there is to be no further attempt."""
        if failure.kind == "auth" and self.provider.api_key_command and not self._renewed:
            self.keys.printed.expire(self.provider, key)
            self._renewed = True
            return True
        if (failure.wait or 0) <= LONGEST_WAIT and self.slot.lower_limit_after(failure.kind):
            # rebut's own requests stood in its way, so this is not one of its attempts.
            with self.slot.set_aside():
                self.sleep(route(failure.kind, wait=failure.wait).pause)
            return True
        self.tried.append(key)
        self.keys.failed(self.provider, key, failure)
        usable = self.keys.usable(self.provider, self.tried)
        spare = any(other and other not in self.tried for other in usable)
        if failure.kind == "rate_limit":
            self._limited[key] = failure
        elif failure.kind in ("quota", "auth") and usable:
            # One key's end takes no attempts from another, which still has to wait out its own limit.
            if usable[0] not in self._limited:
                return True
            failure = self._limited[usable[0]]
        # A reply that was cut off has an allowance of its own, apart from the service's troubles.
        retries = sum((kind == "cut_off") == (failure.kind == "cut_off") for kind in self._retried)
        action, pause = route(failure.kind, retries, failure.wait, spare_key=spare, waited=self._waited)
        if (failure.kind, action) == ("rate_limit", "next_group"):
            self.slot.give_up()
        if action != "retry" or (failure.kind == "rate_limit" and self.slot.is_hopeless):
            return action == "next_key"
        self._retried.append(failure.kind)
        self._waited += pause
        self.sleep(pause)
        return True
