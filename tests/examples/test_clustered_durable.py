from tests.support.commands import run


def test_starts_its_own_nodes_which_take_turns():
    _, *lines = run("amqfast-clustered-durable", timeout=110).lines
    shares = [[int(line.split()[-1]) for line in lines if f"Node {n}" in line] for n in (0, 1)]
    assert sorted(shares) == [[0, 2, 4, 6, 8], [1, 3, 5, 7, 9]]


def test_needs_two_artemis_nodes(classic, classic5):
    assert "two nodes" in run("amqfast-clustered-durable", classic.url, code=2).stderr
    refused = run("amqfast-clustered-durable", classic.url, classic5.url, code=1)
    assert "only an Artemis cluster" in refused.stderr
