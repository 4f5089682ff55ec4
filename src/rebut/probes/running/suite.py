"""Run the probes that run the project's code."""

from collections.abc import Callable

from rebut.core.signal import RUNNING_PROBES
from rebut.probes.probe import Scene
from rebut.probes.running import broke, imports, mutant, old_tests, untested, vacuous
from rebut.probes.running.command import detect
from rebut.probes.running.trial import NotCheckedError, Trial
from rebut.probes.static import Probed
from rebut.sandbox.runner import Runner
from rebut.target.repo import Repo

_CHECKS = (imports.check, broke.check, old_tests.check, vacuous.check, untested.check, mutant.check)
__all__ = ["RUNNING_PROBES", "run_probes"]


def run_probes(
    scene: Scene, repo: Repo, runner: Runner, test_command: str | None, tell: Callable[[str], None]
) -> Probed:
    """A probe that could not do all of its work is not in `ran`, though what it found until then counts."""
    if not scene.diff.files:
        return Probed(ran=list(RUNNING_PROBES))
    if obstacle := runner.unavailable or runner.misloaded(scene.diff.head.id, [file.path for file in scene.files]):
        return Probed(not_checked=[f"No tests ran: {obstacle}."])
    probed = Probed()
    trial = Trial(scene, repo, runner, test_command or runner.policy.test or detect(scene, runner), tell, probed)
    for name, check in zip(RUNNING_PROBES, _CHECKS, strict=True):
        try:
            for signal in check(trial):
                probed.signals.append((name, signal))
            probed.ran.append(name)
        except NotCheckedError as reason:
            probed.not_checked += [str(reason)] if str(reason) else []
        except Exception as error:
            probed.failed[name] = f"{type(error).__name__}: {error}"
    if unfinished := [name for name in RUNNING_PROBES if name not in (*probed.ran, *probed.failed)]:
        probed.not_checked.append(f"Probes that could not do all of their work: {', '.join(unfinished)}.")
    return probed
