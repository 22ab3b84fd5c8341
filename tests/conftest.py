import pytest
import synthetic

import kinemote


@pytest.fixture(scope="session")
def model():
    """A default model of `synthetic.LABELS`, from five wearers."""
    return kinemote.train(synthetic.sessions())


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    model.save(path)
    return path
