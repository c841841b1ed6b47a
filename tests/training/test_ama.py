import numpy as np
import pytest
from scipy.stats import multivariate_normal

from autofocus.estimation.gaussians import Gaussians
from autofocus.training.ama import ResponseNoise, Task, full_decoder, gauss_decoder, learn_filters

DECODERS = pytest.mark.parametrize("decoder", [full_decoder, gauss_decoder])
VALUES = np.array([-1.0, 0.0, 2.0])


@pytest.mark.real_data
def test_full_ama_matches_the_burge_labs_engine(data):
    reference = np.load(data / "optics" / "ama_reference.npz")
    noise = ResponseNoise(*(float(reference[key]) for key in ("r_max", "fano", "var0")))
    given = reference["stimuli"], reference["labels"], noise, full_decoder
    filters = reference["filters"]
    np.testing.assert_allclose(Task(*given).posterior(filters), reference["posterior"], atol=1e-10)
    assert Task(*given).cost(filters)[0] == pytest.approx(reference["cost_map"])
    assert Task(*given, reference["values"]).cost(filters)[0] == pytest.approx(
        reference["cost_mse"]
    )


@DECODERS
@pytest.mark.parametrize("cost", [(), (VALUES,), (VALUES, 0.3)], ids=["map", "mse", "both"])
def test_gradients_match_finite_differences(decoder, cost):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=50)
    stimuli = rng.normal(size=(50, 5)) + labels[:, None] * 0.4
    task = Task(stimuli, labels, ResponseNoise(1.7, 0.5, 0.23), decoder, *cost)
    filters = rng.normal(size=(5, 3))
    numerical = [
        (task.cost(filters + nudge)[0] - task.cost(filters - nudge)[0]) / 2e-6
        for nudge in 1e-6 * np.eye(15).reshape(15, 5, 3)
    ]
    np.testing.assert_allclose(task.cost(filters)[1].ravel(), numerical, atol=1e-7)


@DECODERS
def test_filters_are_ranked_by_use_and_not_by_variance(decoder):
    rng = np.random.default_rng(1)
    labels = np.repeat(np.arange(4), 80)
    stimuli = rng.normal(size=(320, 5)) * [0.3, 0.3, 1, 1, 4]
    stimuli[:, 0] += 3.0 * (labels // 2)
    stimuli[:, 1] += 0.6 * (labels % 2)
    task = Task(stimuli, labels, ResponseNoise(var0=0.05), decoder)
    filters = learn_filters(task, 2, group=1)
    np.testing.assert_allclose(np.linalg.norm(filters, axis=0), 1)
    assert np.linalg.norm(filters[:2, 0]) > 0.99
    assert task.cost(filters)[0] <= task.cost(filters[:, :1])[0] < task.cost(filters[:, 1:])[0]
    assert (task.posterior(filters).argmax(axis=1) == labels).mean() > 0.8


def test_likelihoods_are_gaussian_densities():
    rng = np.random.default_rng(2)
    responses = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 3))
    gaussians = Gaussians.fit(responses, np.arange(60) % 2)
    for level in range(2):
        members = responses[level::2]
        density = multivariate_normal(members.mean(axis=0), np.cov(members.T, bias=True))
        np.testing.assert_allclose(
            gaussians.log_likelihood(responses)[:, level] - 1.5 * np.log(2 * np.pi),
            density.logpdf(responses),
        )
