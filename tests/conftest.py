import pytest
import synthetic

import kinemote


@pytest.fixture(scope="session")
def model():
    """A default model of `synthetic.LABELS`, from five wearers."""
    return kinemote.train(synthetic.sessions())
