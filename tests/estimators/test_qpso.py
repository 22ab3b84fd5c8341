import numpy as np
import pytest

from kinemote.estimators.qpso import qpso


def sphere(swarm):
    return ((swarm - 1) ** 2).sum(axis=1)


def rosenbrock(swarm):
    x, y = swarm.T
    return 100 * (y - x**2) ** 2 + (1 - x) ** 2


def rastrigin(swarm):
    return sphere(swarm) + 10 * (1 - np.cos(2 * np.pi * swarm)).sum(axis=1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("function", "dimensions"), [(sphere, 10), (rosenbrock, 2), (rastrigin, 2)]
)
def test_finds_known_minima(function, dimensions, seed):
    result = qpso(function, [(-5, 5)] * dimensions, particles=30, iterations=300, random_state=seed)
    np.testing.assert_allclose(result.position, 1, atol=0.05)
    assert result.loss == function(result.position[None])[0] == result.history[-1]


def test_spends_its_budget_inside_the_bounds():
    swarms = []

    def objective(swarm):
        swarms.append(swarm.copy())
        return sphere(swarm)

    result = qpso(objective, [(2, 3), (-4, -4)], particles=5, iterations=7)
    assert np.shape(swarms) == (7, 5, 2)
    assert (np.array(swarms) >= [2, -4]).all() and (np.array(swarms) <= [3, -4]).all()
    best_so_far = np.minimum.accumulate([sphere(swarm).min() for swarm in swarms])
    np.testing.assert_array_equal(result.history, best_so_far)


def test_a_start_that_nothing_beats_wins():
    result = qpso(lambda swarm: np.zeros(len(swarm)), [(0, 1)] * 2, start=[[0.25, 0.5]])
    assert result.position.tolist() == [0.25, 0.5]


def test_nan_never_wins():
    result = qpso(lambda swarm: np.where(swarm[:, 0] < 2, np.nan, sphere(swarm)), [(-5, 5)])
    assert result.position[0] == pytest.approx(2, abs=0.01)


def test_the_seed_decides():
    first, again, other = (qpso(sphere, [(-5, 5)] * 3, random_state=s).loss for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("bounds", [[(1, 0)], [(0, np.inf)], [0, 1], []])
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(ValueError, match="bounds"):
        qpso(sphere, bounds)


def test_one_loss_for_the_whole_swarm_is_refused():
    with pytest.raises(ValueError, match="20 particles"):
        qpso(np.sum, [(0, 1)])
