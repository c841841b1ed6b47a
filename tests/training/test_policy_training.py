import numpy as np
import pytest

from autofocus.control.belief import facts_of
from autofocus.control.policy import Policy, shipped_policy
from autofocus.estimation.estimator import Estimator
from autofocus.training.descent import network_gradients, random_network
from autofocus.training.policy import fitting
from autofocus.training.policy.ablation import ABLATIONS, mask, without
from autofocus.training.policy.outfits import Outfit
from autofocus.training.policy.practice import Lessons, practise
from autofocus.training.policy.rendering import render_sweep
from autofocus.training.policy.tables import Library, tabulate


@pytest.fixture(scope="module")
def library():
    rng, estimator = np.random.default_rng(0), Estimator.load()
    outfit = Outfit.random(rng)
    return Library([tabulate(render_sweep([], outfit, rng), estimator) for _ in range(6)])


def surprise(policy, lessons):
    """The cross-entropy of the policy's belief that the lens is in focus."""
    beside = lessons.gaps.cumsum() - lessons.gaps + lessons.beside
    believed = facts_of(policy.reader(lessons.rows), beside)[:, 0]
    return -np.log(np.where(lessons.facts[:, 0], believed, 1 - believed) + 1e-6).mean()


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    network, inputs = random_network((3, 5, 2), rng), rng.normal(size=(7, 3))
    gradient = network_gradients(network, inputs, lambda outputs: outputs)[0][1, 2]
    losses = []
    for nudge in (0.01, -0.02):
        network.weights[0][1, 2] += nudge
        losses.append((network(inputs) ** 2).sum() / 2 / len(inputs))
    assert gradient == pytest.approx((losses[0] - losses[1]) / 0.02, rel=0.02)


def test_practice_teaches_a_new_policy_and_it_survives_saving(library, monkeypatch, tmp_path):
    monkeypatch.setattr(fitting, "_RIGS_PER_ROUND", 40)
    rng = np.random.default_rng(0)
    policy = fitting.untrained_policy(library, rng)
    unseen = Lessons.join(practise(policy, library, 30, seed=1))
    before = surprise(policy, unseen)
    fitting.fit_policy(policy, library, 1, rng, lambda: None)
    policy.save(tmp_path / "policy.npz")
    assert surprise(Policy.load(tmp_path / "policy.npz"), unseen) < 0.6 * before


@pytest.mark.parametrize("hidden", ABLATIONS)
def test_an_ablated_policy_is_blind_to_what_is_hidden(library, hidden):
    rows = Lessons.join(practise(shipped_policy(), library, 3, seed=0)).rows.astype(np.float32)
    network = without(shipped_policy(), hidden).reader
    assert network(rows) == pytest.approx(network(rows + 1 - mask(hidden)), abs=1e-4)
    assert network(rows) != pytest.approx(
        shipped_policy().reader(rows + 1 - mask(hidden)), abs=1e-4
    )
