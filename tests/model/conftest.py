import pytest
import synthetic

from kinemote.cli import main


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command line in this process; give its standard output and error."""

    def call(*arguments, fails=False):
        monkeypatch.setattr("sys.argv", ["kinemote", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert bool(stop.value.code) == fails, (stop.value.code, err)
        return out, str(stop.value.code) if fails else err

    return call


@pytest.fixture(scope="session")
def stranger(tmp_path_factory):
    """A file from a wearer whom `model` has not seen."""
    folder = tmp_path_factory.mktemp("stranger")
    return synthetic.write_csv(folder / "z.csv", synthetic.session("z"))
